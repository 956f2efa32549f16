/*
 * instance_room.h - whether there is memory for one more instance.
 *
 * Its size cannot be chosen: it starts with a buffer for each CPU, and before Linux 6.6 with the
 * files of every event. The kernel finds the memory for those by killing a process if it must.
 */
#pragma once

#include "backend-tracefs/tracefs/files.h"

enum {
	NEW_INSTANCE_BUFFER = 1408 * 1024 /* for each CPU */
};

int check_room_for_instance(struct tracefs_instance *tracefs, struct diag *diag);
