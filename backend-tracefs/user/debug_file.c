#include "backend-tracefs/user/debug_file.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "backend-tracefs/user/sysroot.h"

enum {
	LARGEST_SUMMED_FILE = 1 << 30
};

struct search {
	const struct object *object;
	const char *section;
	const char *build_id; /* if it is empty, the link's checksum decides */
	GElf_Word checksum;
	struct object *found;
};

static bool has_checksum(const struct object *file, GElf_Word wanted)
{
	uint8_t block[1 << 14];
	uLong sum = 0;
	ssize_t size = 1;

	for (off_t at = 0; size > 0 && at < LARGEST_SUMMED_FILE; at += size) {
		size = pread(file->fd, block, sizeof(block), at);
		sum = size > 0 ? crc32(sum, block, size) : sum;
	}
	return !size && sum == wanted;
}

static void try_path(struct search *search, const char *path)
{
	if (search->found || !path)
		return;

	struct object *file = object_create(path, 0);

	object_open(file, path, false);
	if (object_holds(file, search->section) &&
	    (*search->build_id ? !strcmp(search->build_id, object_build_id(file))
			       : has_checksum(file, search->checksum)))
		search->found = file;
	else
		object_free(file);
}

/* Frees the path. */
static void try_under_roots(struct search *search, char *path)
{
	autofree char *rooted = xasprintf("/proc/%d/root%s", search->object->mapper, path);

	try_path(search, path);
	if (search->object->mapper)
		try_path(search, rooted);
	free(path);
}

static void try_build_id(struct search *search)
{
	const char *id = search->build_id;

	if (!*id)
		return;
	if (search->object->sysroot)
		try_path(search, sysroot_find(search->object->sysroot, id, search->section));
	try_under_roots(search, xasprintf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2));
}

static int folder_length(const struct object *object)
{
	return (int)(object->name - object->path);
}

struct object *debug_file_find(struct object *object, const char *section)
{
	static const char *const linked[][2] = { { "", "" },
						 { "", ".debug/" },
						 { DEBUG_FOLDER, "" } };
	struct search search = { object, section, .build_id = object_build_id(object) };
	const char *link = dwelf_elf_gnu_debuglink(object->elf, &search.checksum);

	try_build_id(&search);
	for (size_t i = 0; link && i < COUNT_OF(linked); i++)
		try_under_roots(&search,
				xasprintf("%s%.*s%s%s", linked[i][0], folder_length(object),
					  object->path, linked[i][1], link));
	return search.found;
}

struct object *debug_file_find_shared(const struct object *object, const struct object *holder,
				      const char *build_id, const char *link)
{
	struct search search = { object, ".debug_str", .build_id = build_id };

	try_build_id(&search);
	if (*build_id)
		try_under_roots(&search,
				xasprintf("%.*s%s", *link == '/' ? 0 : folder_length(holder),
					  holder->path, link));
	return search.found;
}
