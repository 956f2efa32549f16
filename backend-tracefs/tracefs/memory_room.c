#include "backend-tracefs/tracefs/memory_room.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "backend-tracefs/tracefs/cgroup_mounts.h"
#include "backend-tracefs/tracefs/files.h"
#include "dcore/base/text.h"

/* The files of the memory controller. */
struct cgroup_version {
	const char *limits[2], *usage;
	const char *caches[2]; /* lines of memory.stat: pages that the kernel can take back */
};

/* cgroup2's, and then those of an older hierarchy. */
static const struct cgroup_version versions[] = {
	{ { "memory.max", "memory.high" }, "memory.current", { "active_file ", "inactive_file " } },
	{ { "memory.limit_in_bytes" },
	  "memory.usage_in_bytes",
	  { "total_active_file ", "total_inactive_file " } },
};

/* Empty if it cannot be read. */
static char *read_text(const char *folder, const char *file)
{
	autofree char *path = xasprintf("%s/%s", folder, file);
	STRBUF(text);

	strbuf_read_file(&text, AT_FDCWD, path, LARGEST_KERNEL_FILE);
	return strbuf_take(&text);
}

/* The number on the first line that begins with `label`. -1 if there is none, as for "max". */
static int64_t read_number(const char *folder, const char *file, const char *label)
{
	autofree char *text = read_text(folder, file);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (!text_starts_with(line, label))
			continue;
		line += strlen(label);
		line += strspn(line, " ");
		return isdigit((unsigned char)*line) ? strtoll(line, NULL, 10) : -1;
	}
	return -1;
}

static void heed_cgroup(struct memory_room *room, const struct cgroup_version *version,
			const char *folder)
{
	for (size_t i = 0; i < COUNT_OF(version->limits) && version->limits[i]; i++) {
		int64_t limit = read_number(folder, version->limits[i], "");

		if (limit < 0)
			continue;

		int64_t used = read_number(folder, version->usage, "");

		for (size_t k = 0; k < COUNT_OF(version->caches); k++) {
			int64_t cached = read_number(folder, "memory.stat", version->caches[k]);

			used -= MAX(cached, 0);
		}

		int64_t left = MAX(limit - MAX(used, 0), 1);

		if (!room->bytes || left < room->bytes)
			*room = (struct memory_room){ left, true };
	}
}

static void heed_mount(struct memory_room *room, const char *root, const struct cgroup_mount *mount)
{
	bool is_older = mount->hierarchy != UNIFIED_HIERARCHY;

	if ((is_older && !is_listed(mount->controllers, "memory")) ||
	    !text_starts_with(mount->own, mount->top))
		return;

	autofree char *folder =
		xasprintf("%s%s/%s", root, mount->place, mount->own + strlen(mount->top));

	/* The limit of every cgroup above holds too. */
	for (char *end = strchr(folder, '\0');
	     end && end >= folder + strlen(root) + strlen(mount->place);
	     end = strrchr(folder, '/')) {
		*end = '\0';
		heed_cgroup(room, &versions[is_older], folder);
	}
}

int64_t memory_available(const char *root)
{
	int64_t kilobytes = read_number(root, "proc/meminfo", "MemAvailable:");

	return kilobytes < 0 ? 0 : MAX(kilobytes * 1024, 1);
}

struct memory_room memory_room_find(const char *root)
{
	struct memory_room room = { .bytes = memory_available(root) };
	struct arena arena = { 0 };
	cgroup_mount_list mounts = cgroup_mounts_read(root, &arena);

	vec_each(mount, &mounts)
		heed_mount(&room, root, mount);
	vec_free(&mounts);
	arena_free(&arena);
	return room;
}
