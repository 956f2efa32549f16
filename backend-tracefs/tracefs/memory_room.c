#include "backend-tracefs/tracefs/memory_room.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "backend-tracefs/tracefs/files.h"
#include "dcore/base/text.h"

/* The files of the memory controller. */
struct cgroup_version {
	const char *file_system;
	const char *controller; /* as /proc/self/cgroup and the mount's options name it */
	const char *limits[2], *usage;
	const char *caches[2]; /* lines of memory.stat: pages that the kernel can take back */
};

static const struct cgroup_version versions[] = {
	{ "cgroup2",
	  "",
	  { "memory.max", "memory.high" },
	  "memory.current",
	  { "active_file ", "inactive_file " } },
	{ "cgroup",
	  "memory",
	  { "memory.limit_in_bytes" },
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

static bool is_listed(const char *list, const char *word)
{
	autofree char *all = xasprintf(",%s,", list);
	autofree char *one = xasprintf(",%s,", word);

	return strstr(all, one);
}

/* From lines of "ID:CONTROLLERS:PATH". NULL if the process is in no such hierarchy. */
static char *own_cgroup(const char *root, const struct cgroup_version *version)
{
	autofree char *text = read_text(root, "proc/self/cgroup");

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");

		const char *controllers = strsep(&line, ":");

		if (line && is_listed(controllers, version->controller))
			return xstrdup(line);
	}
	return NULL;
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

/* A line of mountinfo: "ID PARENT DEVICE TOP PLACE ... - TYPE SOURCE OPTIONS". */
static void heed_mount(struct memory_room *room, const struct cgroup_version *version,
		       const char *root, const char *cgroup, char *line)
{
	char *tail = strstr(line, " - ");

	if (!tail)
		return;
	*tail = '\0';
	tail += strlen(" - ");
	for (int skipped = 0; skipped < 3; skipped++)
		strsep(&line, " ");

	const char *top = strsep(&line, " "), *place = strsep(&line, " ");
	const char *type = strsep(&tail, " "), *source = strsep(&tail, " ");

	if (!place || !source || !tail || strcmp(type, version->file_system) != 0 ||
	    (*version->controller && !is_listed(tail, version->controller)) ||
	    !text_starts_with(cgroup, top))
		return;

	autofree char *folder = xasprintf("%s%s/%s", root, place, cgroup + strlen(top));

	/* The limit of every cgroup above holds too. */
	for (char *end = strchr(folder, '\0'); end && end >= folder + strlen(root) + strlen(place);
	     end = strrchr(folder, '/')) {
		*end = '\0';
		heed_cgroup(room, version, folder);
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

	for (size_t i = 0; i < COUNT_OF(versions); i++) {
		autofree char *cgroup = own_cgroup(root, &versions[i]);
		autofree char *mounts = cgroup ? read_text(root, "proc/self/mountinfo") : NULL;

		for (char *rest = mounts, *line; (line = strsep(&rest, "\n"));)
			heed_mount(&room, &versions[i], root, cgroup, line);
	}
	return room;
}
