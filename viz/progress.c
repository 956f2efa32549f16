#include "viz/progress.h"

#include <errno.h>
#include <math.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "viz/history/pace.h"
#include "viz/text/human.h"
#include "viz/wrapper.h"

enum {
	PATIENCE = 500 * MILLISECOND, /* a replay that is over sooner shows nothing */
	PERIOD = 100 * MILLISECOND,
	BAR_WIDTH = 20,
};

struct meter {
	const char *task, *unit;
	uint64_t start, due;
	int shown; /* the line's length */
};

struct progress_watcher {
	struct parse_watcher watcher;
	struct meter meter;
	const volatile sig_atomic_t *interrupted;
	double share;
};

struct progress_printer {
	struct wrapper wrapper;
	bool results_go_to_terminal;
	struct meter meter;
};

static struct meter meter_start(const char *task, const char *unit)
{
	uint64_t now = pace_clock();

	return (struct meter){ task, unit, now, .due = now + PATIENCE };
}

static void meter_wipe(struct meter *meter)
{
	if (meter->shown)
		fprintf(stderr, "\r%*s\r", meter->shown, "");
	meter->shown = 0;
}

/* A line that wrapped could not be wiped. */
static int room_on_line(void)
{
	struct winsize size = { 0 };

	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	return (size.ws_col ?: 80) - 1;
}

static void meter_show(struct meter *meter, uint64_t count, double share)
{
	uint64_t now = pace_clock();
	int filled = (int)(share * BAR_WIDTH);
	STRBUF(line);

	if (now < meter->due)
		return;
	meter->due = now + PERIOD;
	if (tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	strbuf_printf(&line, "%s: %s%3d%% [", program_invocation_short_name, meter->task,
		      (int)(share * 100));
	strbuf_repeat(&line, '#', filled);
	strbuf_printf(&line, "%*s] %s %s", BAR_WIDTH - filled, "", human_count((double)count).text,
		      meter->unit);
	if (share > 0)
		strbuf_printf(&line, ", about %.0f s left",
			      ceil((double)(now - meter->start) / SECOND * (1 - share) / share));

	int room = room_on_line(), length = MIN(MAX((int)line.length, meter->shown), room);

	fprintf(stderr, "\r%-*.*s", length, length, line.bytes);
	meter->shown = length;
}

static bool note_parsing(struct parse_watcher *watcher, uint64_t bytes, double share)
{
	struct progress_watcher *progress = CONTAINER_OF(watcher, struct progress_watcher, watcher);

	/* The next file has begun. */
	if (share < progress->share)
		progress->meter.start = pace_clock();
	progress->share = share;
	meter_show(&progress->meter, bytes, share);
	return !*progress->interrupted;
}

struct parse_watcher *progress_watcher_create(const volatile sig_atomic_t *interrupted)
{
	struct progress_watcher *progress = xmalloc(sizeof(*progress));

	*progress = (struct progress_watcher){ { note_parsing },
					       meter_start("parsing ", "bytes"),
					       .interrupted = interrupted };
	return &progress->watcher;
}

void progress_watcher_free(struct parse_watcher *watcher)
{
	struct progress_watcher *progress = CONTAINER_OF(watcher, struct progress_watcher, watcher);

	meter_wipe(&progress->meter);
	free(progress);
}

static struct progress_printer *progress_of(struct printer *printer)
{
	return CONTAINER_OF(printer, struct progress_printer, wrapper.printer);
}

/* Returns the next printer. */
static struct printer *wipe(struct printer *printer)
{
	meter_wipe(&progress_of(printer)->meter);
	return progress_of(printer)->wrapper.next;
}

static void show(struct printer *printer, uint64_t records, double share)
{
	meter_show(&progress_of(printer)->meter, records, share);
}

static void begin_record(struct printer *printer, const struct clause_record *record)
{
	struct progress_printer *progress = progress_of(printer);

	if (progress->results_go_to_terminal)
		wipe(printer);
	progress->wrapper.next->begin_record(progress->wrapper.next, record);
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

static uint64_t advance(struct printer *printer, const struct moment *moment)
{
	struct printer *next =
		moment->kind == MOMENT_LAST ? wipe(printer) : progress_of(printer)->wrapper.next;

	return next->advance(next, moment);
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
	struct printer *printer = &progress->wrapper.printer;

	*progress = (struct progress_printer){ wrapper_around(next), results_go_to_terminal,
					       meter_start("", "records") };
	printer->progress = show;
	printer->begin_record = begin_record;
	printer->summary = next->summary ? print_summary : NULL;
	printer->advance = next->advance ? advance : NULL;
	printer->error = print_error;
	printer->drops = print_drops;
	printer->notice = print_notice;
	printer->flush = flush;
	return printer;
}
