/*
 * socket_owners.h - the process that each socket belongs to, by the socket's inode number.
 *
 * Linux keeps no such owner. Here it is the process that made or accepted the socket; or for one
 * that is older than the run, the lowest process id that had it open.
 */
#pragma once

#include "backend-tracefs/process/tasks.h"

struct model *socket_owners_create(struct tasks *tasks);
