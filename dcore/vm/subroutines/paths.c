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
