#include "cli/standard_streams.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dcore/output/stream.h"

/* What holds a closed stream's place can be neither read nor written. */
struct standard_streams standard_streams_open(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);
	return (struct standard_streams){ stdout, stderr };
}

void standard_streams_guard(const volatile sig_atomic_t *interrupted)
{
	stdout = output_guard(stdout, interrupted);
	stderr = output_guard(stderr, interrupted);
}

static int unguard(FILE **stream, FILE *plain)
{
	FILE *guarded = *stream;

	*stream = plain;
	return guarded != plain && fclose(guarded) == EOF ? -1 : 0;
}

int standard_streams_close(const struct standard_streams *streams, struct diag *diag)
{
	int result = output_flush(stdout, diag);

	if (diag_failed(diag))
		fprintf(stderr, "%s: %s", program_invocation_short_name, strbuf_text(&diag->text));
	unguard(&stdout, streams->plain_out);
	return unguard(&stderr, streams->plain_err) ?: result;
}

/* Many things may write to /dev/null. */
static bool is_output_file(const struct stat *file)
{
	struct stat out;

	return fstat(STDOUT_FILENO, &out) == 0 && !S_ISCHR(out.st_mode) &&
	       out.st_dev == file->st_dev && out.st_ino == file->st_ino;
}

bool is_standard_output(const char *path)
{
	struct stat file;

	return !strcmp(path, "-") || (stat(path, &file) == 0 && is_output_file(&file));
}

int standard_output_take(struct diag *diag)
{
	struct stat messages;

	if (isatty(STDOUT_FILENO))
		return diag_fail(diag,
				 "a recording cannot go through a terminal: redirect standard "
				 "output, or run ssh or adb shell with -T");
	if (fstat(STDERR_FILENO, &messages) == 0 && is_output_file(&messages))
		return diag_fail(diag, "standard error would be mixed into the recording: send it "
				       "elsewhere, as with 2> /dev/null");

	int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);

	if (fd < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return diag_errno(diag, "cannot record to standard output");
	return fd;
}
