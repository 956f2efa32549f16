#include "cli/tools/toolkit.h"

#include <string.h>

#include "dcore/base/nearest.h"
#include "dcore/base/vec.h"
#include "dcore/library/embedded.h"

/* mk/toolkit.mk lists the files. */
EMBED_FILES(tool_files, "toolkit", TOOL_FILES);

static bool next_tool(const char **cursor, struct arena *arena, struct tool *tool)
{
	struct source file;

	if (!embedded_next(tool_files, cursor, &file))
		return false;
	*tool = (struct tool){ .name = arena_strndup(arena, file.name, strcspn(file.name, ".")),
			       .text = file.text };
	return true;
}

const char *toolkit_find(const char *name, struct diag *diag)
{
	__attribute__((cleanup(arena_free))) struct arena names = { 0 };
	struct nearest nearest = { .word = name };
	struct tool tool;

	for (const char *cursor = NULL; next_tool(&cursor, &names, &tool);) {
		if (!strcmp(tool.name, name))
			return tool.text;
		nearest_offer(&nearest, tool.name);
	}
	diag_fail(diag, "there is no tool %s (dtracefs tools lists them)", name);
	if (nearest.best)
		diag_note(diag, NO_LOC, "did you mean %s?", nearest.best);
	return NULL;
}

const char *const *toolkit_names(struct arena *arena)
{
	VEC(const char *) names = { 0 };
	struct tool tool;

	for (const char *cursor = NULL; next_tool(&cursor, arena, &tool);)
		vec_push(&names, tool.name);
	vec_push(&names, NULL);

	const char *const *kept =
		arena_copy(arena, names.items, names.count * sizeof(*names.items));

	vec_free(&names);
	return kept;
}

const char *toolkit_index(struct arena *arena, struct diag *diag)
{
	STRBUF(index);
	struct tool tool;

	for (const char *cursor = NULL; next_tool(&cursor, arena, &tool);) {
		if (tool_read(&tool, arena, diag) < 0)
			return NULL;
		strbuf_printf(&index, "%-12s %s\n", tool.name, tool.summary);
	}
	return arena_strdup(arena, strbuf_text(&index));
}
