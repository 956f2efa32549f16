#include "backend-tracefs/tracefs/cgroup_mounts.h"

#include <fcntl.h>
#include <string.h>

#include "backend-tracefs/tracefs/files.h"

bool is_listed(const char *list, const char *word)
{
	autofree char *all = xasprintf(",%s,", list);
	autofree char *one = xasprintf(",%s,", word);

	return strstr(all, one);
}

char *mount_path_unescape(char *text)
{
	char *to = text;

	for (const char *from = text; *from; to++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to = (from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0');
			from += 4;
		} else {
			*to = *from++;
		}
	}
	*to = '\0';
	return text;
}

static char *read_own_file(const char *root, const char *name, struct arena *arena)
{
	autofree char *path = xasprintf("%s/proc/self/%s", root, name);
	STRBUF(text);

	strbuf_read_file(&text, AT_FDCWD, path, LARGEST_KERNEL_FILE);
	return arena_strdup(arena, strbuf_text(&text));
}

/* From lines of "HIERARCHY:CONTROLLERS:PATH". An older mount has its controllers as options. */
static bool find_hierarchy(struct cgroup_mount *mount, char *lines, const char *options)
{
	for (char *line; (line = strsep(&lines, "\n"));) {
		mount->hierarchy = strtol(strsep(&line, ":"), NULL, 10);
		mount->controllers = strsep(&line, ":");
		mount->own = line;
		if (line && is_listed(options, mount->controllers))
			return true;
	}
	return false;
}

/* A line of mountinfo: "ID PARENT DEVICE TOP PLACE ... - TYPE SOURCE OPTIONS". */
static bool read_mount(struct cgroup_mount *mount, char *line, const char *cgroups,
		       struct arena *arena)
{
	char *tail = strstr(line, " - cgroup");

	if (!tail)
		return false;
	*tail = '\0';
	tail += strlen(" - ");
	for (int skipped = 0; skipped < 3; skipped++)
		strsep(&line, " ");

	char *top = strsep(&line, " "), *place = strsep(&line, " ");
	const char *type = strsep(&tail, " "), *source = strsep(&tail, " ");

	if (!place || !source || !tail)
		return false;
	mount->top = mount_path_unescape(top);
	mount->place = mount_path_unescape(place);
	return find_hierarchy(mount, arena_strdup(arena, cgroups),
			      strcmp(type, "cgroup2") ? tail : "");
}

cgroup_mount_list cgroup_mounts_read(const char *root, struct arena *arena)
{
	const char *cgroups = read_own_file(root, "cgroup", arena);
	cgroup_mount_list mounts = { 0 };
	struct cgroup_mount mount;

	for (char *rest = read_own_file(root, "mountinfo", arena), *line;
	     (line = strsep(&rest, "\n"));)
		if (read_mount(&mount, line, cgroups, arena))
			vec_push(&mounts, mount);
	return mounts;
}
