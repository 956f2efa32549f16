#include "backend-tracefs/record/snapshots.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "backend-tracefs/stream/live_source.h"
#include "dcore/base/period.h"

static PRINTF_LIKE(2, 3) void say(const struct snapshots *snapshots, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	autofree char *text = xvasprintf(format, arguments);

	va_end(arguments);
	snapshots->printer->notice(snapshots->printer, text);
}

void snapshots_ask(struct snapshots *snapshots)
{
	int64_t limit = snapshots->run->plan->program->options->snapshots;

	if (snapshots->granted < limit) {
		snapshots->calls++;
		snapshots->run->pause_due = snapshots->next_time ?: 1;
	} else if (!snapshots->refused++) {
		say(snapshots,
		    "snapshot() saves no more: its limit is %" PRId64 " (-x snapshots=N raises it)",
		    limit);
	}
}

static int create_file(struct snapshots *snapshots, struct output_file *file)
{
	int result;

	do {
		free(snapshots->path);
		snapshots->path =
			xasprintf("%s.%" PRIu64, snapshots->original, ++snapshots->number);
		result = output_file_create(file, snapshots->path);
	} while (result < 0 && errno == EEXIST);
	return result;
}

static void end_turn(struct snapshots *snapshots, int error)
{
	if (error) {
		say(snapshots, "cannot save a snapshot in %s: %s", snapshots->path,
		    strerror(error));
		snapshots->number--;
	}
	if (snapshots->calls)
		snapshots->next_time = live_clock() + SECOND;
	snapshots->calls = 0;
	free(snapshots->path);
	snapshots->path = NULL;
}

struct dat_writer *snapshots_begin(struct snapshots *snapshots, const struct dat_writer *file,
				   const struct run_news *pause)
{
	struct output_file copy;

	snapshots->run->pause_due = 0;
	snapshots->granted += !pause->is_signalled;
	if (!snapshots->original) {
		say(snapshots, NO_SNAPSHOTS);
		return NULL;
	}
	if (create_file(snapshots, &copy) < 0) {
		end_turn(snapshots, errno);
		return NULL;
	}
	copy.attend = pause->attend;
	copy.context = pause->context;
	return dat_writer_copy(file, copy);
}

void snapshots_end(struct snapshots *snapshots, struct dat_writer *copy, uint64_t time)
{
	int error = dat_writer_error(copy);
	STRBUF(calls);

	block_writer_free(dat_writer_blocks(copy));
	if (snapshots->calls > 1)
		strbuf_printf(&calls, ", for %" PRIu64 " calls of snapshot()", snapshots->calls);
	if (error)
		unlink(snapshots->path);
	else
		say(snapshots, "saved a snapshot in %s, up to " SECONDS_FORMAT " s%s",
		    snapshots->path, SECONDS_ARGS(time), strbuf_text(&calls));
	end_turn(snapshots, error);
}

void snapshots_report(const struct snapshots *snapshots)
{
	if (snapshots->refused)
		say(snapshots, "%" PRIu64 " call%s of snapshot() saved nothing", snapshots->refused,
		    snapshots->refused == 1 ? "" : "s");
}
