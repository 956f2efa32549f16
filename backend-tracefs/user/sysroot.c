#include "backend-tracefs/user/sysroot.h"

#include <dirent.h>
#include <fts.h>
#include <string.h>

/* An offset that no file reaches. */
#define NOWHERE (UINT64_C(1) << 48)

/* A build may be one file, or a stripped one and a debug file. */
struct build {
	char *code, *symbols, *types; /* their paths, or NULL */
};

int sysroot_init(struct sysroot *sysroot, const char *folder, struct diag *diag)
{
	DIR *listing = opendir(folder);

	*sysroot = (struct sysroot){ folder, .by_build_id = TABLE_OF(struct build) };
	if (!listing)
		return diag_errno(diag, "cannot read the sysroot %s", folder);
	closedir(listing);
	return 0;
}

void sysroot_free(struct sysroot *sysroot)
{
	struct build *build;

	table_each(build, &sysroot->by_build_id) {
		free(build->code);
		free(build->symbols);
		free(build->types);
	}
	table_free(&sysroot->by_build_id);
}

static void replace(char **path, const char *other)
{
	free(*path);
	*path = xstrdup(other);
}

/* Returns whether it is an ELF file. */
static bool note_file(struct sysroot *sysroot, const char *path)
{
	struct object *file = object_create(path, 0);

	object_open(file, path, false);

	const char *id = object_build_id(file);
	bool is_elf = file->elf;

	if (*id) {
		struct build *build = table_insert(&sysroot->by_build_id, id, strlen(id), NULL);
		bool has_symbols = object_holds(file, ".symtab");

		if (!build->code && object_holds(file, ".text"))
			replace(&build->code, path);
		if (has_symbols && (!build->symbols || object_holds(file, ".debug_frame")))
			replace(&build->symbols, path);
		if (!build->types && object_holds(file, ".debug_info"))
			replace(&build->types, path);
	}
	object_free(file);
	return is_elf;
}

void sysroot_search(struct sysroot *sysroot)
{
	FTS *tree = fts_open((char *[]){ (char *)sysroot->folder, NULL },
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_XDEV, NULL);
	size_t count = 0;

	sysroot->was_searched = true;
	if (!tree)
		return;
	for (FTSENT *entry; !sysroot->is_too_large && (entry = fts_read(tree));) {
		sysroot->is_too_large = ++count > MOST_SYSROOT_FILES;
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			note_file(sysroot, entry->fts_path);
	}
	fts_close(tree);
}

const char *sysroot_find(const struct sysroot *sysroot, const char *build_id, const char *section)
{
	const struct build *build = table_find(&sysroot->by_build_id, build_id, strlen(build_id));

	if (!build)
		return NULL;
	return strcmp(section, ".symtab") ? build->types : build->symbols;
}

/* Returns whether it is the right build, since a file may have changed since it was noted. */
static bool open_build(struct object *object, const char *path, const char *build_id)
{
	object_open(object, path, false);
	if (!strcmp(object_build_id(object), build_id))
		return true;
	object_close(object);
	return false;
}

/* A debug file has the addresses of the segments, but none of their bytes. */
static void stand_in_for_code(struct object *object)
{
	vec_each(segment, &object->segments) {
		segment->p_offset = NOWHERE + segment->p_vaddr;
		segment->p_filesz = segment->p_memsz;
	}
}

enum sysroot_match sysroot_open(struct sysroot *sysroot, struct object *object,
				const char *build_id)
{
	size_t length = strlen(build_id);
	autofree char *path = xasprintf("%s%s", sysroot->folder, object->path);
	autofree char *debug_path =
		xasprintf("%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug", sysroot->folder, build_id,
			  build_id + strnlen(build_id, 2));
	bool has_path = note_file(sysroot, path);

	note_file(sysroot, debug_path);

	const struct build *build = table_find(&sysroot->by_build_id, build_id, length);

	if (length && !sysroot->was_searched && !(build && build->code && build->symbols)) {
		sysroot_search(sysroot);
		build = table_find(&sysroot->by_build_id, build_id, length);
	}
	if (!build || !(build->code || build->symbols) ||
	    !open_build(object, build->code ?: build->symbols, build_id))
		return has_path ? SYSROOT_HAS_OTHER_BUILD : SYSROOT_LACKS_FILE;
	if (!build->code)
		stand_in_for_code(object);
	object->debug_file = object_create(object->path, 0);
	if (build->symbols)
		open_build(object->debug_file, build->symbols, build_id);
	return SYSROOT_HAS_FILE;
}
