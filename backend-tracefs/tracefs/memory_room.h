/* memory_room.h - how much memory this process can take before something else has to give way. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct memory_room {
	int64_t bytes;	 /* 0 if that is not known */
	bool is_cgroups; /* a cgroup's limit leaves less than the machine has */
};

/* `root` comes before /proc and the cgroups' mount points: "" for this machine. */
struct memory_room memory_room_find(const char *root);
/* The same for the machine alone. */
int64_t memory_available(const char *root);
