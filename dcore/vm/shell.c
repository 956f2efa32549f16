#include "dcore/vm/shell.h"

#include <errno.h>
#include <paths.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define VARIABLE_PREFIX "DTRACE_TEXT_"

struct command {
	struct renderer renderer;
	struct arena arena;
	VEC(char *) environment;
};

/* The quote that the command's end is inside, a backslash that still waits, or anything else. */
static char open_quote(const char *command)
{
	STRBUF(open); /* quotes and command substitutions, outermost first */

	strbuf_putc(&open, ' ');
	for (const char *next = command; *next; next++) {
		char inside = open.bytes[open.length - 1];

		if (*next == inside && open.length > 1)
			strbuf_truncate(&open, open.length - 1);
		else if (inside == '\'')
			continue;
		else if (*next == '\\' && !next[1])
			return '\\';
		else if (*next == '\\')
			next++;
		else if (*next == '(' && (inside != '"' || next[-1] == '$'))
			strbuf_putc(&open, ')');
		else if (*next == '`' || *next == '"' || (*next == '\'' && inside != '"'))
			strbuf_putc(&open, *next);
	}
	return open.bytes[open.length - 1];
}

static void add_reference(struct renderer *renderer, const char *text, size_t length)
{
	struct command *command = CONTAINER_OF(renderer, struct command, renderer);

	/* It would take away the meaning of the reference's first character. */
	if (open_quote(strbuf_text(&renderer->out)) == '\\')
		strbuf_putc(&renderer->out, '\\');

	char quote = open_quote(strbuf_text(&renderer->out));
	const char *before = quote == '"' ? "" : quote == '\'' ? "'\"" : "\"";
	const char *after = quote == '\'' ? "\"'" : before;
	size_t number = command->environment.count;

	vec_push(&command->environment, arena_printf(&command->arena, VARIABLE_PREFIX "%zu=%.*s",
						     number, (int)length, text));
	strbuf_printf(&renderer->out, "%s${" VARIABLE_PREFIX "%zu}%s", before, number, after);
}

/* The tracer blocks and ignores signals for its own reasons, which are not the command's. */
static int spawn_shell(pid_t *child, const char *text, char *const *environment)
{
	char *const arguments[] = { "sh", "-c", (char *)text, NULL };
	posix_spawnattr_t attributes;
	sigset_t none, broken_pipe;

	sigemptyset(&none);
	sigemptyset(&broken_pipe);
	sigaddset(&broken_pipe, SIGPIPE);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &broken_pipe);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

	int error = posix_spawn(child, _PATH_BSHELL, NULL, &attributes, arguments, environment);

	posix_spawnattr_destroy(&attributes);
	return error;
}

int shell_run(struct host *host, const struct options *options, const struct format *format,
	      const struct datum *values, struct diag *diag)
{
	struct command command = {
		.renderer = { .host = host, .options = options, .add_traced = add_reference },
	};
	pid_t child;

	render_format(&command.renderer, format, values);
	for (char **variable = environ; *variable; variable++)
		if (strncmp(*variable, VARIABLE_PREFIX, strlen(VARIABLE_PREFIX)) != 0)
			vec_push(&command.environment, *variable);
	vec_push(&command.environment, NULL);

	int error =
		spawn_shell(&child, strbuf_text(&command.renderer.out), command.environment.items);

	strbuf_free(&command.renderer.out);
	vec_free(&command.environment);
	arena_free(&command.arena);
	if (error)
		return diag_fail(diag, "couldn't run %s: %s", _PATH_BSHELL, strerror(error));
	while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
		;
	return 0;
}
