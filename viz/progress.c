#include "viz/progress.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "viz/history/pace.h"
#include "viz/human.h"
#include "viz/relay.h"

enum {
	PATIENCE = 500 * MILLISECOND, /* a replay that is over sooner shows nothing */
	PERIOD = 100 * MILLISECOND,
	BAR_WIDTH = 20,
};

struct progress_printer {
	struct relay relay;
	bool results_go_to_terminal;
	uint64_t start, due;
	int shown; /* the line's length */
};

static struct progress_printer *progress_of(struct printer *printer)
{
	return CONTAINER_OF(printer, struct progress_printer, relay.printer);
}

/* Returns the next printer. */
static struct printer *wipe(struct printer *printer)
{
	struct progress_printer *progress = progress_of(printer);

	if (progress->shown)
		fprintf(stderr, "\r%*s\r", progress->shown, "");
	progress->shown = 0;
	return progress->relay.next;
}

/* A line that wrapped could not be wiped. */
static int room_on_line(void)
{
	struct winsize size = { 0 };

	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	return (size.ws_col ?: 80) - 1;
}

static void show(struct printer *printer, uint64_t records, double share)
{
	struct progress_printer *progress = progress_of(printer);
	uint64_t now = pace_clock();
	int filled = (int)(share * BAR_WIDTH);
	STRBUF(line);

	if (now < progress->due || tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	strbuf_printf(&line, "%s: %3d%% [", program_invocation_short_name, (int)(share * 100));
	strbuf_repeat(&line, '#', filled);
	strbuf_printf(&line, "%*s] %s records", BAR_WIDTH - filled, "",
		      human_count((double)records).text);
	if (share > 0)
		strbuf_printf(&line, ", about %.0f s left",
			      ceil((double)(now - progress->start) / SECOND * (1 - share) / share));

	int room = room_on_line(), length = MIN(MAX((int)line.length, progress->shown), room);

	fprintf(stderr, "\r%-*.*s", length, length, line.bytes);
	progress->shown = length;
	progress->due = now + PERIOD;
}

static void begin_record(struct printer *printer, const struct clause_record *record)
{
	struct progress_printer *progress = progress_of(printer);

	if (progress->results_go_to_terminal)
		wipe(printer);
	progress->relay.next->begin_record(progress->relay.next, record);
}

static void print_summary(struct printer *printer, struct aggregation_snapshot *const *snapshots,
			  size_t count)
{
	struct printer *next = wipe(printer);

	next->summary(next, snapshots, count);
}

static void print_error(struct printer *printer, const struct clause_error *error)
{
	struct printer *next = wipe(printer);

	next->error(next, error);
}

static void print_drops(struct printer *printer, enum drop_kind kind, int cpu, uint64_t count,
			const char *advice)
{
	struct printer *next = wipe(printer);

	next->drops(next, kind, cpu, count, advice);
}

static void print_notice(struct printer *printer, const char *text)
{
	struct printer *next = wipe(printer);

	next->notice(next, text);
}

/* It comes before the output of system(). */
static int flush(struct printer *printer, struct diag *diag)
{
	struct printer *next = wipe(printer);

	return next->flush(next, diag);
}

struct printer *progress_printer_create(struct printer *next, bool results_go_to_terminal)
{
	struct progress_printer *progress = xmalloc(sizeof(*progress));
	struct printer *printer = &progress->relay.printer;
	uint64_t now = pace_clock();

	*progress = (struct progress_printer){ relay_to(next), results_go_to_terminal, now,
					       .due = now + PATIENCE };
	printer->progress = show;
	printer->begin_record = begin_record;
	printer->summary = print_summary;
	printer->error = print_error;
	printer->drops = print_drops;
	printer->notice = print_notice;
	printer->flush = flush;
	return printer;
}
