/* paths.c - the subroutines on path names. None of them looks at a file system. */
#include <libgen.h>
#include <string.h>

#include "dcore/vm/subroutines/call.h"

static bool apply(struct call *call, char *(*part_of)(char *path))
{
	const char *path = call->arguments[0].text;
	const char *part = part_of(memory_copy_text(&call->vm->memory, path, strlen(path)));

	/* POSIX lets a path that starts with two slashes keep both. */
	call->result.text = strcmp(part, "//") ? part : "/";
	return true;
}

bool call_basename(struct call *call)
{
	return apply(call, basename);
}

bool call_dirname(struct call *call)
{
	return apply(call, dirname);
}

bool call_cleanpath(struct call *call)
{
	const char *path = call->arguments[0].text;
	char *clean = memory_temporary(&call->vm->memory, strlen(path) + 2), *end = clean;

	if (*path == '/')
		*end++ = '/';

	char *root = end, *floor = end; /* ".." cannot remove what lies before the floor */

	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");

		bool is_parent = length == 2 && !strncmp(path, "..", 2);

		if (is_parent && end > floor) {
			end = memrchr(floor, '/', end - floor) ?: floor;
		} else if (!(length == 1 && *path == '.') && !(is_parent && root > clean)) {
			if (end > root)
				*end++ = '/';
			end = mempcpy(end, path, length);
			floor = is_parent ? end : floor;
		}
	}
	if (end == clean && *call->arguments[0].text)
		*end++ = '.';
	*end = '\0';
	call->result.text = clean;
	return true;
}

/* A second argument asks for another of the path's parts. */
bool call_d_path(struct call *call)
{
	const struct firing *firing = call->vm->memory.firing;
	uint64_t address = call->arguments[0].bits;

	for (size_t i = 0; i < firing->snapshot_count; i++) {
		const struct snapshot *path = &firing->snapshots[i];
		const char *text = (const char *)path->bytes;
		size_t at = 0;

		if (path->space != SPACE_PATHS || path->address != address)
			continue;
		for (uint64_t part = call->count > 1 ? call->arguments[1].bits : 0;
		     part && at < path->size; part--)
			at += strnlen(text + at, path->size - at) + 1;
		if (at < path->size)
			return call_gives_text(call, text + at,
					       strnlen(text + at, path->size - at));
	}
	return fault_raise(&call->vm->fault, FAULT_BAD_ADDRESS, address,
			   firing->reads_live ? "a path is copied only at a probe in the kernel"
					      : NULL);
}
