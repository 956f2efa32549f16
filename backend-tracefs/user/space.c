#include "backend-tracefs/user/space.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "backend-tracefs/task/procfs.h"
#include "backend-tracefs/user/jit_map.h"
#include "backend-tracefs/user/sysroot.h"

#define VDSO "[vdso]"

void objects_free(struct objects *objects)
{
	struct object **object;

	table_each(object, &objects->by_identity)
		object_free(*object);
	table_free(&objects->by_identity);
	if (objects->sysroot)
		sysroot_free(objects->sysroot);
	free(objects->sysroot);
}

int objects_use_sysroot(struct objects *objects, const char *folder, struct diag *diag)
{
	objects->sysroot = xmalloc(sizeof(*objects->sysroot));
	if (sysroot_init(objects->sysroot, folder, diag) < 0)
		return -1;
	sysroot_search(objects->sysroot);
	if (objects->sysroot->is_too_large)
		return diag_fail(diag, "the sysroot %s has more than %d files: name a folder in it",
				 folder, MOST_SYSROOT_FILES);
	return 0;
}

/* Two containers can each have a file of their own with one path and one inode number. */
static struct object *intern(struct objects *objects, struct mapped_file file)
{
	autofree char *key =
		xasprintf("%ju %" PRIu64 " %s", (uintmax_t)file.device, file.inode, file.path);

	objects->by_identity.value_size = sizeof(struct object *);

	struct object **known = table_insert(&objects->by_identity, key, strlen(key), NULL);

	if (!*known)
		*known = object_create(file.path, file.inode);
	(*known)->sysroot = objects->sysroot;
	return *known;
}

struct object *objects_load(struct objects *objects, const char *path)
{
	autofree char *real = realpath(path, NULL);
	struct stat about;

	if (!real || stat(real, &about) < 0)
		return NULL;

	struct object *object =
		intern(objects, (struct mapped_file){ about.st_dev, about.st_ino, real });

	object_open(object, real, false);
	return object->elf ? object : NULL;
}

struct space *space_create(int32_t pid)
{
	struct space *space = xcalloc(1, sizeof(*space));

	space->pid = pid;
	return space;
}

struct space *space_copy(const struct space *space, int32_t pid)
{
	struct space *copy = space_create(pid);

	vec_each(mapping, &space->mappings)
		vec_push(&copy->mappings, *mapping);
	copy->parent = pid == space->pid ? space->parent : space->pid;
	copy->has_new_code = true;
	return copy;
}

void space_free(struct space *space)
{
	jit_map_free(space->jit_map);
	vec_free(&space->mappings);
	free(space);
}

struct mapping mapping_describe(struct objects *objects, struct mapping mapping,
				struct mapped_file file)
{
	/* A 32-bit process has another vDSO than this one. */
	bool is_vdso = !strcmp(file.path, VDSO) && mapping.start > UINT32_MAX;

	if (mapping.is_code && (is_vdso || (file.inode && *file.path == '/'))) {
		autofree char *name = xstrndup(file.path, procfs_path_length(file.path));

		file.path = name;
		mapping.object = intern(objects, file);
	}
	if (is_vdso)
		mapping.offset = 0;
	return mapping;
}

/* The first mapping that ends after the address. */
static size_t search(const struct space *space, uint64_t address)
{
	size_t first = 0;

	for (size_t end = space->mappings.count; first < end;) {
		size_t middle = first + (end - first) / 2;

		if (space->mappings.items[middle].end <= address)
			first = middle + 1;
		else
			end = middle;
	}
	return first;
}

/* Makes the address a border between mappings. Returns the index of the one after it. */
static size_t split(struct space *space, uint64_t address)
{
	size_t at = search(space, address);

	if (at == space->mappings.count || space->mappings.items[at].start >= address)
		return at;
	vec_push(&space->mappings, (struct mapping){ 0 });

	struct mapping *pair = space->mappings.items + at;

	memmove(pair + 1, pair, (space->mappings.count - at - 1) * sizeof(*pair));
	pair[1].offset += address - pair[1].start;
	pair[0].end = pair[1].start = address;
	return at + 1;
}

void space_map(struct space *space, struct mapping mapping)
{
	if (mapping.start >= mapping.end)
		return;

	size_t first = split(space, mapping.start), after = split(space, mapping.end);
	size_t later = space->mappings.count - after;

	vec_push(&space->mappings, mapping);
	memmove(space->mappings.items + first + 1, space->mappings.items + after,
		later * sizeof(mapping));
	space->mappings.items[first] = mapping;
	space->mappings.count = first + 1 + later;
	space->has_new_code |= mapping.is_code;
}

bool space_would_change(const struct space *space, struct mapping mapping)
{
	for (size_t i = search(space, mapping.start); i < space->mappings.count; i++) {
		const struct mapping *old = &space->mappings.items[i];

		if (old->start >= mapping.end)
			break;
		if (old->object && (old->object != mapping.object ||
				    old->start - old->offset != mapping.start - mapping.offset))
			return true;
	}
	return false;
}

struct maps_line {
	struct mapping mapping;
	struct mapped_file file;
	bool is_writable;
};

/* "7f10-7f20 r-xp 00026000 08:01 1234   /usr/lib/libc.so.6" */
static struct maps_line parse_line(char *line)
{
	uint64_t start = strtoull(line, &line, 16), end = strtoull(line + 1, &line, 16);
	bool is_writable = line[2] == 'w', is_code = line[3] == 'x';
	uint64_t offset = strtoull(line + strlen(" r-xp"), &line, 16);
	unsigned major = strtoul(line, &line, 16), minor = strtoul(line + 1, &line, 16);
	uint64_t inode = strtoull(line, &line, 10);

	line += strspn(line, " ");
	line[strcspn(line, "\n")] = '\0';
	return (struct maps_line){ { start, end, offset, .is_code = is_code },
				   { makedev(major, minor), inode, line },
				   is_writable };
}

static void each_line(int32_t pid, void (*visit)(void *context, struct maps_line line),
		      void *context)
{
	autofree char *path = xasprintf("/proc/%d/maps", pid), *line = NULL;
	FILE *maps = fopen(path, "re");
	size_t capacity = 0;

	if (!maps)
		return;
	while (getline(&line, &capacity, maps) > 0)
		visit(context, parse_line(line));
	fclose(maps);
}

struct reading {
	struct objects *objects;
	struct space *space;
};

static void add_code(void *context, struct maps_line line)
{
	struct reading *reading = context;

	if (line.mapping.is_code)
		space_map(reading->space,
			  mapping_describe(reading->objects, line.mapping, line.file));
}

struct space *space_read(struct objects *objects, int32_t pid)
{
	struct reading reading = { objects, space_create(pid) };

	each_line(pid, add_code, &reading);
	return reading.space;
}

struct data_search {
	uint64_t inode, offset, address;
};

static void find_data(void *context, struct maps_line line)
{
	struct data_search *search = context;
	uint64_t distance = search->offset - line.mapping.offset;

	if (line.is_writable && line.file.inode == search->inode &&
	    distance < line.mapping.end - line.mapping.start)
		search->address = line.mapping.start + distance;
}

uint64_t space_find_data(int32_t pid, const struct object *object, uint64_t offset)
{
	struct data_search search = { object->inode, .offset = offset };

	each_line(pid, find_data, &search);
	return search.address;
}

static void open_file(const struct space *space, const struct mapping *mapping)
{
	int32_t pid = space->pid;
	struct object *object = mapping->object;
	autofree char *rooted = xasprintf("/proc/%d/root%s", pid, object->path);
	autofree char *inherited = xasprintf("/proc/%d/root%s", space->parent, object->path);
	autofree char *mapped = xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
					  mapping->start, mapping->end);

	object->mapper = pid;
	/* The process may have run another program since, so no path is taken on trust. */
	if (!strcmp(object->path, VDSO))
		object_open_vdso(object);
	object_open(object, mapped, true);
	object_open(object, rooted, true);
	object_open(object, inherited, true);
	object_open(object, object->path, true);
}

void space_open_files(struct space *space)
{
	if (!space->has_new_code)
		return;
	space->has_new_code = false;
	vec_each(mapping, &space->mappings) {
		if (mapping->object && mapping->object->fd < 0)
			open_file(space, mapping);
		if (mapping->is_code && !(mapping->object && mapping->object->elf) &&
		    !space->jit_map)
			space->jit_map = jit_map_create(space->pid);
	}
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	size_t at = search(space, address);

	return at < space->mappings.count && space->mappings.items[at].start <= address
		       ? &space->mappings.items[at]
		       : NULL;
}

bool mapping_bias(const struct mapping *mapping, uint64_t *bias)
{
	if (!mapping->object)
		return false;
	vec_each(segment, &mapping->object->segments) {
		*bias = mapping->start - mapping->offset + segment->p_offset - segment->p_vaddr;
		if ((segment->p_flags & PF_X) &&
		    segment->p_offset < mapping->offset + (mapping->end - mapping->start) &&
		    mapping->offset < segment->p_offset + segment->p_filesz)
			return true;
	}
	return false;
}

static bool holds(const struct mapping *mapping, uint64_t address, uint64_t *within)
{
	uint64_t bias;

	if (!mapping_bias(mapping, &bias))
		return false;
	*within = address - bias;
	vec_each(segment, &mapping->object->segments)
		if (*within - segment->p_vaddr < segment->p_memsz)
			return true;
	return false;
}

struct object *space_locate(const struct space *space, uint64_t address, uint64_t *within)
{
	const struct mapping *found = space_find(space, address);

	if (found && found->is_code)
		return holds(found, address, within) ? found->object : NULL;
	vec_each(mapping, &space->mappings)
		if (holds(mapping, address, within))
			return mapping->object;
	return NULL;
}
