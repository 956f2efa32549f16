#include "backend-tracefs/capture/interference.h"

#include <string.h>

#include "backend-tracefs/capture/tap.h"
#include "backend-tracefs/tracefs/confinement.h"

/* A file that must keep each of its lines. */
struct setting {
	const char *path;
	const char *lines;
};

struct interference {
	struct tracefs_instance *tracefs;
	struct arena arena;
	VEC(struct setting) settings;
};

/* Each line is between two newlines. NULL if it cannot be read, as when debugfs is not mounted. */
static const char *read_lines(struct tracefs_instance *tracefs, const char *path,
			      struct strbuf *text)
{
	strbuf_putc(text, '\n');
	if (*path == '/' ? strbuf_read_file(text, AT_FDCWD, path, LARGEST_KERNEL_FILE)
			 : tracing_load(tracefs, path, text))
		return NULL;
	return text->bytes;
}

static void note(struct interference *interference, const char *path)
{
	STRBUF(text);
	const char *lines = read_lines(interference->tracefs, path, &text);

	if (lines)
		vec_push(&interference->settings,
			 (struct setting){ path, arena_strdup(&interference->arena, lines) });
}

static bool probes_functions(const struct plan *plan)
{
	vec_each(tap, &plan->taps)
		if (!(*tap)->event || (*tap)->tracer_instance)
			return true;
	return plan->miss_counts.count;
}

struct interference *interference_create(const struct plan *plan, struct tracefs_instance *tracefs)
{
	static const char *const files[] = { "set_event", "tracing_on", "current_tracer" };
	struct interference *interference = xcalloc(1, sizeof(*interference));

	interference->tracefs = tracefs;
	vec_each(instance, &plan->instances)
		for (size_t i = 0; i < COUNT_OF(files); i++)
			note(interference, arena_printf(&interference->arena, "%s/%s",
							(*instance)->path, files[i]));
	if (probes_functions(plan)) {
		note(interference, FUNCTION_TRACING_SWITCH);
		note(interference, KPROBES_SWITCH);
	}
	return interference;
}

void interference_free(struct interference *interference)
{
	if (!interference)
		return;
	vec_free(&interference->settings);
	arena_free(&interference->arena);
	free(interference);
}

static int check_setting(struct tracefs_instance *tracefs, const struct setting *setting,
			 struct diag *diag)
{
	STRBUF(text);
	const char *now = read_lines(tracefs, setting->path, &text);

	if (!now || !strcmp(now, setting->lines))
		return 0;
	for (const char *line = setting->lines, *end; (end = strchr(line + 1, '\n')); line = end)
		if (!memmem(now, text.length, line, end + 1 - line))
			return diag_fail(diag,
					 "something else has switched probes off (%s no longer has "
					 "'%.*s'): the results lack what came since; start again",
					 setting->path, (int)(end - line - 1), line + 1);
	return 0;
}

int interference_check(const struct interference *interference, struct diag *diag)
{
	vec_each(setting, &interference->settings)
		if (check_setting(interference->tracefs, setting, diag) < 0)
			return -1;
	return 0;
}
