/*
 * sysroot.h - finds, in a folder on this machine, the unstripped files of another machine.
 *
 * Only the build id counts. The file's own path and the usual place of a debug file are tried
 * first, and then the whole folder is searched, once.
 */
#pragma once

#include "backend-tracefs/user/object.h"
#include "dcore/base/diag.h"

enum {
	MOST_SYSROOT_FILES = 200000
};

enum sysroot_match {
	SYSROOT_HAS_FILE,
	SYSROOT_HAS_OTHER_BUILD, /* at the file's path, and no right one anywhere */
	SYSROOT_LACKS_FILE,
};

struct sysroot {
	const char *folder;
	struct table by_build_id; /* of the files that a search has found */
	bool was_searched;
	bool is_too_large; /* so only a part was searched */
};

int sysroot_init(struct sysroot *sysroot, const char *folder, struct diag *diag);
void sysroot_free(struct sysroot *sysroot);
/* Opens an object that has only its path. The build id is as object_build_id() gives it. */
enum sysroot_match sysroot_open(struct sysroot *sysroot, struct object *object,
				const char *build_id);
/* Searches the whole folder now. */
void sysroot_search(struct sysroot *sysroot);
/* After that, on any thread: the path of a build's file with .symtab or .debug_info, or NULL. */
const char *sysroot_find(const struct sysroot *sysroot, const char *build_id, const char *section);
