/*
 * renames.h - which thread a task_rename event is about, on kernels where it does not say.
 *
 * From Linux 6.14 to 6.19 the event has no pid. Its own thread is usually the one, but a thread can
 * rename any other of its process, as pthread_setname_np() does.
 */
#pragma once

#include "backend-tracefs/process/tasks.h"

/* Listens to what comes just before the event. */
int renames_plan(struct tasks *tasks, struct plan *plan, struct diag *diag);
/* The thread's id. If it may be one of several, they all lose their names, and it is UNKNOWN_ID. */
int32_t renamed_thread(struct tasks *tasks, int32_t renamer, const char *old_name);
