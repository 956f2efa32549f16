#include "viz/top/transcript.h"

#include <errno.h>
#include <unistd.h>

enum {
	MOST_HELD = 8192 /* bytes */
};

static ssize_t write_result(void *cookie, const char *bytes, size_t size)
{
	struct transcript *transcript = cookie;

	strbuf_add(&transcript->text, bytes, size);
	return (ssize_t)size;
}

static ssize_t write_message(void *cookie, const char *bytes, size_t size)
{
	struct transcript *transcript = cookie;

	if (!transcript->holds_messages)
		fwrite(bytes, 1, size, stderr);
	else if (transcript->held.length < MOST_HELD)
		strbuf_add(&transcript->held, bytes, size);
	else
		transcript->unheld_lines++;
	return write_result(cookie, bytes, size);
}

static FILE *open_stream(struct transcript *transcript, cookie_write_function_t *write)
{
	FILE *stream = fopencookie(transcript, "w", (cookie_io_functions_t){ .write = write });

	if (!stream)
		abort(); /* out of memory */
	return stream;
}

void transcript_open(struct transcript *transcript)
{
	*transcript = (struct transcript){
		.results = open_stream(transcript, write_result),
		.messages = open_stream(transcript, write_message),
		.holds_messages = isatty(STDERR_FILENO),
	};
	setlinebuf(transcript->messages);
}

void transcript_close(struct transcript *transcript)
{
	fclose(transcript->results);
	fclose(transcript->messages);
	fputs(strbuf_text(&transcript->held), stderr);
	if (transcript->unheld_lines)
		fprintf(stderr, "%s: and %zu more messages (redirect standard error to keep all)\n",
			program_invocation_short_name, transcript->unheld_lines);
	strbuf_free(&transcript->text);
	strbuf_free(&transcript->held);
}
