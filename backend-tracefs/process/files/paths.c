#include "backend-tracefs/process/files/paths.h"

#include <limits.h>

#include "backend-tracefs/process/files/file_capture.h"

struct reader {
	struct path_reader base;
	struct mounts *mounts;
};

struct copied_path {
	struct path_capture base;
	const struct file_capture *file;
	const struct capture *address;
	int64_t offset;
	char parts[PATH_PARTS * PATH_MAX];
};

/* The file system's name lies at the end of a chain through the dentry, and so is its witness. */
static bool take_snapshot(struct path_capture *capture, const struct hit *hit,
			  struct snapshot *snapshot)
{
	struct copied_path *path = CONTAINER_OF(capture, struct copied_path, base);
	struct file *file = hit_file(hit, path->file);
	const char *const parts[PATH_PARTS] = { file->path, file->folder, file->name, file->system,
						file->mount ?: UNKNOWN_FILE };
	bool was_read = *file->system;
	char *end = path->parts;

	for (size_t i = 0; i < PATH_PARTS; i++) {
		end = mempcpy(end, parts[i], strnlen(parts[i], PATH_MAX - 1));
		*end++ = '\0';
	}
	file_release(file);
	*snapshot = (struct snapshot){ SPACE_PATHS,
				       (uint64_t)hit_value(hit, path->address) + path->offset,
				       (const uint8_t *)path->parts, .size = end - path->parts };
	return was_read;
}

static struct path_capture *plan_path(struct path_reader *base, struct tap *tap, struct place place)
{
	struct reader *reader = CONTAINER_OF(base, struct reader, base);
	struct arena *arena = &tap->plan->arena;
	struct copied_path *path = arena_new(arena, struct copied_path);
	DIAG(cause);

	if (mounts_follow(reader->mounts, tap->plan, &cause) < 0)
		tap_refuse(tap,
			   arena_strndup(arena, cause.text.bytes, strcspn(cause.text.bytes, "\n")));
	place.space = SPACE_KERNEL;
	path->base.snapshot = take_snapshot;
	path->file = tap_path(tap, reader->mounts, place);
	path->address = tap_fetch(tap, AS_ADDRESS(place.base));
	path->offset = place.offset;
	return &path->base;
}

struct path_reader *path_reader_create(struct plan *plan, struct mounts *mounts)
{
	struct reader *reader = arena_new(&plan->arena, struct reader);

	*reader = (struct reader){ { plan_path }, mounts };
	return &reader->base;
}
