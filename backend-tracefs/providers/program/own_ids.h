/* own_ids.h - the id that a thread knows itself by, which differs in another pid namespace. */
#pragma once

#include "backend-tracefs/capture/plan.h"

struct own_ids {
	struct table *processes, *threads;
};

/* `pid` is a process to look at now, in case it is gone later; or 0. */
struct own_ids own_ids_create(struct plan *plan, int32_t pid);
/* 0 if the thread ended before it could be looked up. */
int32_t own_id(struct own_ids ids, int32_t pid, int32_t tid);
