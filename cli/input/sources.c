#include "cli/input/sources.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/input/preprocess.h"
#include "dcore/base/text.h"

int read_script(const char *path, struct strbuf *text, struct diag *diag)
{
	bool is_input = !strcmp(path, "-") || !strcmp(path, "/dev/stdin");

	if ((is_input ? strbuf_read_fd(text, STDIN_FILENO, LARGEST_SCRIPT)
		      : strbuf_read_file(text, AT_FDCWD, path, LARGEST_SCRIPT)) == 0)
		return 0;
	if (errno == EFBIG)
		return diag_fail(diag, "%s is longer than %d MiB", path, LARGEST_SCRIPT >> 20);
	return diag_errno(diag, "cannot read %s", path);
}

static int add_file(struct arguments *arguments, const char *path, enum source_role role,
		    source_list *sources, struct diag *diag)
{
	STRBUF(text);

	if (read_script(path, &text, diag) < 0)
		return -1;
	if (role == SOURCE_SCRIPT && arguments->options.cpp &&
	    preprocess(arguments, path, &text, diag) < 0)
		return -1;
	vec_push(sources,
		 (struct source){
			 .name = path,
			 .text = arena_copy(&arguments->arena, strbuf_text(&text), text.length + 1),
			 .length = text.length,
			 .role = role,
			 .part = PART_NAME,
		 });
	return 0;
}

static int is_d_file(const struct dirent *entry)
{
	return text_ends_with(entry->d_name, ".d");
}

static int add_library(struct arguments *arguments, const char *folder, source_list *sources,
		       struct diag *diag)
{
	autofree struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_d_file, alphasort);
	int result = count < 0 ? diag_errno(diag, "cannot read the library %s", folder) : 0;

	for (int i = 0; i < count; i++) {
		const char *path =
			arena_printf(&arguments->arena, "%s/%s", folder, entries[i]->d_name);

		if (!result)
			result = add_file(arguments, path, SOURCE_LIBRARY, sources, diag);
		free(entries[i]);
	}
	return result;
}

static struct source one_liner(struct arena *arena, const struct program_argument *program)
{
	static const char flags[] = {
		[PART_PROVIDER] = 'P', [PART_MODULE] = 'm', [PART_FUNCTION] = 'f',
		[PART_NAME] = 'n',     [PART_ID] = 'i',	    '\0'
	};

	return (struct source){
		.name = arena_printf(arena, "-%c", program->flag),
		.text = program->text,
		.length = strlen(program->text),
		.role = SOURCE_ONE_LINER,
		.part = strchr(flags, program->flag) - flags,
	};
}

int sources_load(struct arguments *arguments, source_list *sources, struct diag *diag)
{
	/* What a tool is told of its run is filled in once that is known: see tools/setting.h. */
	if (arguments_are_of_tool(arguments))
		vec_push(sources,
			 (struct source){ .name = "tools", .text = "", .role = SOURCE_LIBRARY });
	vec_each(folder, &arguments->library_folders)
		if (add_library(arguments, *folder, sources, diag) < 0)
			return -1;
	vec_each(program, &arguments->programs) {
		if (program->flag != 's')
			vec_push(sources, one_liner(&arguments->arena, program));
		else if (program->script)
			vec_push(sources, (struct source){ .name = program->text,
							   .text = program->script,
							   .length = strlen(program->script),
							   .role = SOURCE_SCRIPT,
							   .part = PART_NAME });
		else if (add_file(arguments, program->text, SOURCE_SCRIPT, sources, diag) < 0)
			return -1;
	}
	return 0;
}
