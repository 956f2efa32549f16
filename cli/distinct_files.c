#include "cli/distinct_files.h"

#include <string.h>
#include <sys/stat.h>

static bool is_same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool stat_folder(const char *path, struct stat *folder)
{
	autofree char *name = xasprintf("%.*s.", (int)(basename(path) - path), path);

	return stat(name, folder) == 0;
}

bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	if (stat(a, &first) == 0)
		return S_ISREG(first.st_mode) && stat(b, &second) == 0 &&
		       is_same_inode(&first, &second);
	return !strcmp(basename(a), basename(b)) && stat_folder(a, &first) &&
	       stat_folder(b, &second) && is_same_inode(&first, &second);
}

/* The flag by which the run reads the file, or NULL. */
static const char *reader_of(const struct arguments *arguments, const char *path)
{
	if (arguments->types && is_same_file(arguments->types, path))
		return "-x types";
	vec_each(replay, &arguments->replays)
		if (is_same_file(*replay, path))
			return "--replay";
	vec_each(program, &arguments->programs)
		if (program->flag == 's' && !program->script && is_same_file(program->text, path))
			return "-s";
	return NULL;
}

int check_distinct_files(const struct arguments *arguments, struct diag *diag)
{
	const struct {
		const char *flag, *path;
	} outputs[] = {
		{ "-o", arguments->output },
		{ "--record", arguments->record },
		{ "--flamegraph", arguments->flamegraph },
		{ "--heatmap", arguments->heatmap },
		{ "--timeline", arguments->timeline },
	};

	for (size_t i = 0; i < COUNT_OF(outputs); i++) {
		if (!outputs[i].path)
			continue;

		const char *other = reader_of(arguments, outputs[i].path);

		for (size_t j = 0; j < i; j++)
			if (outputs[j].path && is_same_file(outputs[j].path, outputs[i].path))
				other = outputs[j].flag;
		if (other)
			return diag_fail(diag, "%s and %s need different files, not both %s", other,
					 outputs[i].flag, outputs[i].path);
	}
	return 0;
}
