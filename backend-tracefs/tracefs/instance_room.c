#include "backend-tracefs/tracefs/instance_room.h"

#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>

#include "backend-tracefs/tracefs/memory_room.h"

#define MIB (1024.0 * 1024)

enum {
	EVENT_FILE_BYTES =
		(sizeof(long) == 4 ? 4 : 7) * 1024, /* the inodes and dentries of one event */
	PLENTY = 512 * 1024 * 1024,
	LEFT_FOR_OTHERS = 2 * 1024 * 1024
};

/* 0 where the kernel makes them on demand, since it then does not count a folder's links. */
static int64_t count_subfolders(struct tracefs_instance *tracefs, const char *folder)
{
	autofree char *path = tracing_path(tracefs, folder);
	struct stat about;

	return stat(path, &about) == 0 ? MAX((int64_t)about.st_nlink - 2, 0) : 0;
}

static int64_t size_of_files(struct tracefs_instance *tracefs)
{
	STRBUF(events);
	int64_t count = 0;

	if (count_subfolders(tracefs, "events"))
		tracing_load(tracefs, "available_events", &events);
	for (size_t i = 0; i < events.length; i++)
		count += events.bytes[i] == '\n';
	return count * EVENT_FILE_BYTES;
}

int check_room_for_instance(struct tracefs_instance *tracefs, struct diag *diag)
{
	int64_t available = memory_available("");
	int64_t buffers = (int64_t)NEW_INSTANCE_BUFFER * get_nprocs();

	if (!available || available > PLENTY + buffers)
		return 0;

	int64_t files = size_of_files(tracefs);
	/* MemAvailable counts the files of the top level and of each instance, which cannot go. */
	int64_t room = MAX(available - files * (1 + count_subfolders(tracefs, "instances")), 0);
	int64_t needed = files + buffers + LEFT_FOR_OTHERS;

	if (needed <= room)
		return 0;
	return diag_fail(
		diag,
		"there is too little memory to trace safely: a tracefs instance needs %.1f "
		"MiB, and %.1f MiB is free",
		(double)needed / MIB, (double)room / MIB);
}
