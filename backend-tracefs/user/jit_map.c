#include "backend-tracefs/user/jit_map.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "backend-tracefs/user/plain_file.h"

enum {
	ALLOWANCE = 512 << 20, /* of bytes read and entries kept, over all of a map's versions */
	LONGEST_LINE = 1 << 16,
	LARGEST_STATUS = 1 << 16
};

struct entry {
	uint64_t start, size;
	const char *name;
	off_t place; /* in the file */
};

typedef VEC(struct entry) entry_list;

struct jit_map {
	int32_t pid;
	int fd;
	uid_t user;    /* the process's, which may have gone when the file comes */
	off_t taken;   /* bytes of whole lines */
	int64_t spent; /* of the allowance */
	struct strbuf last_line;
	entry_list entries; /* by address, with no overlap */
	struct arena arena;
};

/* The last number of "NSpid:" is the one that the process knows itself by. */
static long own_pid(int32_t pid)
{
	autofree char *path = xasprintf("/proc/%d/status", pid);
	STRBUF(status);
	char *line = strbuf_read_file(&status, AT_FDCWD, path, LARGEST_STATUS) == 0
			     ? strstr(status.bytes, "\nNSpid:")
			     : NULL;
	const char *tab = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;

	return tab ? strtol(tab, NULL, 10) : pid;
}

/* Anyone can make a file of that name in /tmp. */
static bool is_credible(const struct jit_map *map, const struct stat *file)
{
	uid_t owner = file->st_uid;

	return owner == 0 || owner == geteuid() || owner == map->user;
}

static void try_path(struct jit_map *map, const char *path)
{
	struct stat about;

	if (map->fd >= 0)
		return;
	map->fd = open_plain_file(path, O_NOFOLLOW, &about);
	if (map->fd >= 0 && !is_credible(map, &about)) {
		close(map->fd);
		map->fd = -1;
	}
}

static void look_for_file(struct jit_map *map)
{
	autofree char *folder = xasprintf("/proc/%d", map->pid);
	struct stat process;

	if (stat(folder, &process) == 0)
		map->user = process.st_uid;

	autofree char *its =
		xasprintf("/proc/%d/root/tmp/perf-%ld.map", map->pid, own_pid(map->pid));
	autofree char *ours = xasprintf("/tmp/perf-%d.map", map->pid);

	try_path(map, its);
	try_path(map, ours);
}

struct jit_map *jit_map_create(int32_t pid)
{
	struct jit_map *map = xmalloc(sizeof(*map));

	*map = (struct jit_map){ pid, .fd = -1 };
	look_for_file(map);
	return map;
}

struct jit_map *jit_map_twin(const struct jit_map *map)
{
	autofree char *again = xasprintf("/proc/self/fd/%d", map->fd);
	struct jit_map *twin = xmalloc(sizeof(*twin));

	*twin = (struct jit_map){ map->pid, .fd = open(again, O_RDONLY | O_CLOEXEC),
				  .user = map->user };
	return twin;
}

void jit_map_free(struct jit_map *map)
{
	if (!map)
		return;
	if (map->fd >= 0)
		close(map->fd);
	vec_free(&map->entries);
	strbuf_free(&map->last_line);
	arena_free(&map->arena);
	free(map);
}

/* "7f31c4000180 a0 name of the function" */
static void add_entry(struct jit_map *map, char *line, entry_list *fresh)
{
	struct entry entry = { .place = map->taken };

	entry.start = strtoull(line, &line, 16);
	entry.size = strtoull(line, &line, 16);
	if (!entry.size || *line != ' ')
		return;
	entry.name = arena_strdup(&map->arena, line + 1);
	map->spent += sizeof(entry);
	vec_push(fresh, entry);
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return a->place < b->place ? -1 : 1;
}

/* Java writes the whole file again each time that it is asked. */
static void forget_if_rewritten(struct jit_map *map)
{
	ssize_t size = map->last_line.length;
	autofree char *now = xmalloc(size + 1);

	if (!size || (pread(map->fd, now, size, map->taken - size) == size &&
		      !memcmp(now, map->last_line.bytes, size)))
		return;
	map->taken = 0;
	map->entries.count = 0;
	strbuf_truncate(&map->last_line, 0);
}

/* Returns false if a limit stops it. */
static bool read_new_lines(struct jit_map *map, entry_list *fresh)
{
	autofree char *text = xmalloc(LONGEST_LINE);
	struct stat about;

	if (fstat(map->fd, &about) < 0 || about.st_size - map->taken > ALLOWANCE - map->spent)
		return false;
	while (map->spent <= ALLOWANCE) {
		ssize_t size = pread(map->fd, text, LONGEST_LINE, map->taken);
		char *line = text;

		for (char *end; size > 0 && (end = memchr(line, '\n', text + size - line));
		     line = end + 1) {
			strbuf_truncate(&map->last_line, 0);
			strbuf_add(&map->last_line, line, end + 1 - line);
			*end = '\0';
			add_entry(map, line, fresh);
			map->taken += end + 1 - line;
		}
		map->spent += line - text;
		if (size < LONGEST_LINE || line == text)
			return size >= 0 && size < LONGEST_LINE;
	}
	return false;
}

/* A runtime uses its memory again, so of two entries that overlap the later line holds. */
static void keep_entry(entry_list *kept, struct entry entry)
{
	struct entry *last = kept->count ? vec_last(kept) : NULL;

	if (!last || entry.start - last->start >= last->size)
		vec_push(kept, entry);
	else if (last->place < entry.place)
		*last = entry;
}

/* New code mostly lies above the old, which then need not be sorted again. */
static void merge_entries(entry_list *kept, entry_list *fresh)
{
	uint64_t lowest = UINT64_MAX;

	if (!fresh->count)
		return;
	vec_each(entry, fresh)
		lowest = MIN(lowest, entry->start);
	while (kept->count && vec_last(kept)->start >= lowest)
		vec_push(fresh, kept->items[--kept->count]);
	qsort(fresh->items, fresh->count, sizeof(*fresh->items), compare_entries);
	vec_each(entry, fresh)
		keep_entry(kept, *entry);
}

static bool catch_up(struct jit_map *map)
{
	entry_list fresh = { 0 };

	if (map->fd < 0)
		look_for_file(map);
	forget_if_rewritten(map);

	bool is_whole = read_new_lines(map, &fresh);

	merge_entries(&map->entries, &fresh);
	vec_free(&fresh);
	return is_whole;
}

bool jit_map_name(struct jit_map *map, uint64_t address, struct symbol_name *name)
{
	size_t after = 0;

	if (!catch_up(map))
		return false;
	for (size_t end = map->entries.count; after < end;) {
		size_t middle = after + (end - after) / 2;

		if (map->entries.items[middle].start <= address)
			after = middle + 1;
		else
			end = middle;
	}

	const struct entry *entry = after ? &map->entries.items[after - 1] : NULL;

	if (!entry || address - entry->start >= entry->size)
		return false;
	*name = (struct symbol_name){ "[jit]", entry->name, address - entry->start };
	return true;
}
