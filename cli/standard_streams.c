#include "cli/standard_streams.h"

#include <errno.h>
#include <fcntl.h>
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
