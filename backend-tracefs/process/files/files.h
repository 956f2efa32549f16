/* files.h - answers fds[], sockets[], cwd and root as of the event. */
#pragma once

#include "backend-tracefs/process/files/holdings.h"
#include "backend-tracefs/process/files/mounts.h"
#include "backend-tracefs/process/files/sockets.h"
#include "backend-tracefs/process/tasks.h"

/* Each costs some probes. */
enum file_detail {
	FILE_THREADS = 1 << 0,
	FILE_DESCRIPTORS = 1 << 1,
	FILE_FLAGS = 1 << 2,
	FILE_WORKING_DIRECTORY = 1 << 3,
	FILE_ROOT_DIRECTORY = 1 << 4,
	FILE_SOCKETS = 1 << 5,
};

struct files {
	struct model model;
	struct tasks *tasks;
	struct mounts *mounts;
	struct table threads;	 /* of holdings */
	struct table by_address; /* of open files */
	struct table sockets;	 /* see sockets.h */
	unsigned followed;
	/* The tracer's own are read from /proc, once for each firing that asks. */
	struct mounts *own_mounts;
	struct descriptors *own[HOLDING_COUNT];
	uint64_t own_time;
};

struct model *files_create(struct tasks *tasks, struct mounts *mounts);
/* Listens to the events that change some details, a set of file_detail. */
int file_events_plan(struct files *files, struct plan *plan, unsigned details, struct diag *diag);
/* What /proc says of one thread, and of all. */
struct descriptors *file_seed_table(struct mounts *mounts, int32_t tid, enum holding which);
void file_seed_all(struct files *files);
