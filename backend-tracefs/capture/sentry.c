#include "backend-tracefs/capture/sentry.h"

#include <string.h>

#include "backend-tracefs/capture/tap.h"
#include "backend-tracefs/kernel/features.h"
#include "backend-tracefs/kernel/tracefs.h"

/* A file that must keep each of its lines. */
struct setting {
	const char *path;
	const char *lines;
};

struct sentry {
	int tracefs;
	struct arena arena;
	VEC(struct setting) settings;
};

/* Each line is between two newlines. NULL if it cannot be read, as when debugfs is not mounted. */
static const char *read_lines(int tracefs, const char *path, struct strbuf *text)
{
	strbuf_putc(text, '\n');
	return strbuf_read_file(text, tracefs, path, LARGEST_KERNEL_FILE) < 0 ? NULL : text->bytes;
}

static void note(struct sentry *sentry, const char *path)
{
	STRBUF(text);
	const char *lines = read_lines(sentry->tracefs, path, &text);

	if (lines)
		vec_push(&sentry->settings,
			 (struct setting){ path, arena_strdup(&sentry->arena, lines) });
}

static bool probes_functions(const struct plan *plan)
{
	vec_each(tap, &plan->taps)
		if (!(*tap)->event || (*tap)->tracer_channel)
			return true;
	return plan->counting_kprobes.count;
}

struct sentry *sentry_create(const struct plan *plan)
{
	static const char *const files[] = { "set_event", "tracing_on", "current_tracer" };
	struct sentry *sentry = xcalloc(1, sizeof(*sentry));

	sentry->tracefs = plan->system->tracefs;
	vec_each(channel, &plan->channels)
		for (size_t i = 0; i < COUNT_OF(files); i++)
			note(sentry,
			     arena_printf(&sentry->arena, "%s/%s", (*channel)->path, files[i]));
	if (probes_functions(plan)) {
		note(sentry, FUNCTION_TRACING_SWITCH);
		note(sentry, KPROBES_SWITCH);
	}
	return sentry;
}

void sentry_free(struct sentry *sentry)
{
	if (!sentry)
		return;
	vec_free(&sentry->settings);
	arena_free(&sentry->arena);
	free(sentry);
}

static int check_setting(int tracefs, const struct setting *setting, struct diag *diag)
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

int sentry_check(const struct sentry *sentry, struct diag *diag)
{
	vec_each(setting, &sentry->settings)
		if (check_setting(sentry->tracefs, setting, diag) < 0)
			return -1;
	return 0;
}
