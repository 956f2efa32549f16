#include "cli/input/preprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dcore/base/text.h"

typedef VEC(const char *) word_list;

/*
 * A script might use `unix` and `linux` for itself. __GNUC__ would bring in much that D lacks, but
 * without it or __clang__ glibc defines __attribute__ away, and its packed structs come out wrong.
 */
static const char *const standard_flags[] = {
	"-xc",
	"-w",
	"-Uunix",
	"-Ulinux",
	"-U__GNUC__",
	"-D__clang__",
	"-D__inline__=inline",
	"-D__inline=inline",
	"-D__extension__=",
	"-D__SUNW_D=1",
	"-D__SUNW_D_64",
	"-D__SUNW_D_VERSION=0x02000000",
};

/* cpp would refuse a #! line, which some scripts have below their licence. */
static void add_without_interpreters(struct strbuf *input, const char *text, const char *end)
{
	while (text < end) {
		if (text_starts_with(text, "#!"))
			text += strcspn(text, "\r\n");

		const char *newline = memchr(text, '\n', end - text);
		const char *next = newline ? newline + 1 : end;

		strbuf_add(input, text, next - text);
		text = next;
	}
}

/* cpp would call the script "<stdin>". */
static int write_input(const char *path, const struct strbuf *script)
{
	const char *text = strbuf_text(script);
	const char *end = text + script->length;
	int fd = memfd_create("script", MFD_CLOEXEC);
	STRBUF(input);

	if (text_starts_with(text, "\xef\xbb\xbf"))
		text += 3;
	strbuf_puts(&input, "#line 1 \"");
	for (; *path; path++)
		strbuf_printf(&input, "\\%03o", (unsigned char)*path);
	strbuf_puts(&input, "\"\n");
	add_without_interpreters(&input, text, end);
	if (fd >= 0 && pwrite(fd, input.bytes, input.length, 0) < 0) {
		close_variable(&fd);
		return -1;
	}
	return fd;
}

static pid_t spawn_cpp(const struct arguments *arguments, const char *path, int input, int output)
{
	autofree char *folder = xstrdup(path);
	posix_spawn_file_actions_t actions;
	word_list words = { 0 };
	pid_t pid;

	vec_push(&words, arguments->cpp);
	for (size_t i = 0; i < COUNT_OF(standard_flags); i++)
		vec_push(&words, standard_flags[i]);
	vec_push(&words, "-iquote");
	vec_push(&words, dirname(folder));
	vec_each(flag, &arguments->cpp_flags)
		vec_push(&words, *flag);
	vec_push(&words, NULL);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);

	int error = posix_spawnp(&pid, arguments->cpp, &actions, NULL, (char *const *)words.items,
				 environ);

	posix_spawn_file_actions_destroy(&actions);
	vec_free(&words);
	errno = error;
	return error ? -1 : pid;
}

int preprocess(const struct arguments *arguments, const char *path, struct strbuf *text,
	       struct diag *diag)
{
	autoclose int input = write_input(path, text);
	int ends[2], status;

	if (input < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return diag_errno(diag, "cannot pass %s to the preprocessor", path);

	pid_t pid = spawn_cpp(arguments, path, input, ends[1]);

	if (pid < 0)
		diag_errno(diag, "-C needs a C preprocessor: cannot run %s", arguments->cpp);
	close(ends[1]);
	strbuf_truncate(text, 0);
	if (strbuf_read_fd(text, ends[0], LARGEST_SCRIPT) < 0)
		diag_errno(diag, "cannot read %s from the preprocessor", path);
	close(ends[0]);
	if (pid > 0 && (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || status))
		diag_fail(diag, "the preprocessor failed on %s", path);
	return diag_failed(diag) ? -1 : 0;
}

/* cpp ends the line that marks the start of a system header with these flags. */
int check_system_headers(const struct compile_request *request, struct diag *diag)
{
	for (size_t i = 0; i < request->source_count && request->word_size != sizeof(long); i++)
		if (strstr(request->sources[i].text, ".h\" 1 3") &&
		    strstr(request->sources[i].text, "typedef"))
			return diag_fail(
				diag,
				"%s includes this machine's headers, whose types are not those "
				"of a %u-bit system: declare the types in the script",
				request->sources[i].name, 8 * request->word_size);
	return 0;
}
