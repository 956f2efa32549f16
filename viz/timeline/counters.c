#include "viz/timeline/counters.h"

#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "backend-tracefs/offline/input/temporary_file.h"
#include "viz/text/human.h"
#include "viz/timeline/canvas.h"

enum {
	MOST_COUNTERS = 1 << 16,
	FIRST_TID = 4 * ID_STEP
};

/* A time in which a counter had one value. */
struct stretch {
	struct counter *counter;
	uint64_t start, end;
	int64_t value;
	uint64_t is_cut;
};

struct counter {
	struct track track;
	const char *name, *unit;
	struct stretch latest; /* its `counter` is NULL while the value is not known */
	bool is_interrupted, is_named;
};

void counters_init(struct counters *counters)
{
	*counters = (struct counters){ .by_name = TABLE_OF(struct counter) };
}

int counters_open(struct counters *counters, struct diag *diag)
{
	int fd = open_temporary_file(diag);

	if (fd < 0)
		return -1;
	counters->stretches = fdopen(fd, "w+");
	if (counters->stretches)
		return 0;
	diag_errno(diag, "cannot open a temporary file");
	close(fd);
	return -1;
}

void counters_free(struct counters *counters)
{
	if (counters->stretches)
		fclose(counters->stretches);
	table_free(&counters->by_name);
}

/* Returns whether it is in the window. */
static bool end_stretch(struct canvas *canvas, struct counter *counter, bool is_cut)
{
	struct stretch *latest = &counter->latest;
	bool is_shown =
		latest->counter && trace_events_shows(&canvas->events, latest->start, canvas->now);

	if (is_shown) {
		latest->end = canvas->now;
		latest->is_cut = is_cut;
		fwrite(latest, sizeof(*latest), 1, canvas->counters.stretches);
		canvas_process(canvas, counter->track.pid);
	}
	latest->counter = NULL;
	return is_shown;
}

bool counter_set(struct canvas *canvas, int32_t pid, const char *name, const char *unit,
		 int64_t value)
{
	struct table *table = &canvas->counters.by_name;
	autofree char *key = xasprintf("%d %s", pid, name);
	struct counter *counter = table_find(table, key, strlen(key));

	if (canvas->cpus_in_gap || (!counter && table->count == MOST_COUNTERS))
		return false;
	if (!counter) {
		counter = table_insert(table, key, strlen(key), NULL);
		counter->track = (struct track){ pid, FIRST_TID + (int32_t)table->count };
		counter->name = strchr(table_key(table, counter, NULL), ' ') + 1;
		counter->unit = unit;
	}
	end_stretch(canvas, counter, false);
	counter->latest = (struct stretch){ counter, canvas->now, .value = value };
	return true;
}

void counters_cut(struct canvas *canvas)
{
	struct counter *counter;

	table_each(counter, &canvas->counters.by_name)
		counter->is_interrupted |=
			end_stretch(canvas, counter, true) && canvas->now < canvas->events.to;
}

static void draw_stretch(struct trace_events *events, const struct stretch *stretch)
{
	struct counter *counter = stretch->counter;

	if (!counter->is_interrupted) {
		trace_counter(events, counter->track.pid, counter->name, counter->unit,
			      MAX(stretch->start, events->from), stretch->value);
		return;
	}
	if (!counter->is_named) {
		autofree char *title = xasprintf("%s %s", counter->name, counter->unit);

		trace_name_track(events, counter->track, title, counter->track.tid);
		counter->is_named = true;
	}
	trace_slice(events, counter->track,
		    &(struct slice){ "counter", phrase_of("%" PRId64, stretch->value).text,
				     stretch->start, stretch->end, .is_cut = stretch->is_cut });
}

int counters_draw(struct canvas *canvas, struct diag *diag)
{
	FILE *file = canvas->counters.stretches;
	struct counter *counter;

	table_each(counter, &canvas->counters.by_name)
		end_stretch(canvas, counter, true);
	if (ferror(file) || fseek(file, 0, SEEK_SET) < 0)
		return diag_errno(diag,
				  "cannot write the counters to a temporary file (set TMPDIR)");
	for (struct stretch stretch; fread(&stretch, sizeof(stretch), 1, file) == 1;)
		draw_stretch(&canvas->events, &stretch);
	return ferror(file) ? diag_errno(diag, "cannot read a temporary file") : 0;
}
