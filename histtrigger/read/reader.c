#include "histtrigger/read/reader.h"

#include <sys/param.h>

#include "backend-tracefs/capture/locate.h"
#include "backend-tracefs/system/live_system.h"
#include "histtrigger/lower/triggers.h"
#include "histtrigger/read/hist_file.h"

#define UNREADABLE_KEY "a kernel table cannot show their string: use -x pushdown=off"
#define COLLISION "two CPUs met a new key at once: -x pushdown=off avoids it"

/* With fewer events than this in a row, a sum of 32-bit values cannot have wrapped. */
#define MOST_AVERAGED (UINT64_C(1) << 31)

/* Filed under its cells: a number for each column, then the text of each, with a NUL. */
struct row {
	uint64_t count, value; /* as last read */
	uint64_t merged_count;
	struct int128 merged_total;
};

struct table_state {
	struct table rows;
	uint64_t hits, dropped, reported;
	bool is_full;
};

struct hist_file {
	counter_list counters;
	bool is_final;
};

struct reader {
	struct kernel_counts counts;
	const struct plan *plan;
	const struct run *run; /* that last asked */
	const counter_list *counters;
	struct table_state *states; /* by the counter's index */
	struct table files;	    /* by path */
	uint64_t unreadable;
	bool has_warned_of_wrap, has_checked_chains;
	struct diag *diag;
};

static void store_row(void *context, const struct hist_counter *counter,
		      const struct hist_row *read)
{
	struct reader *reader = context;
	STRBUF(key);

	reader->states[counter->index].hits += read->count;
	if (!counter->aggregation)
		return;
	for (unsigned i = 0; i < MOST_COLUMNS; i++)
		strbuf_add(&key, &read->cells[i].number, sizeof(uint64_t));
	for (unsigned i = 0; i < MOST_COLUMNS; i++) {
		strbuf_add(&key, read->cells[i].text ?: "", read->cells[i].length);
		strbuf_putc(&key, '\0');
	}

	struct row *row =
		table_insert(&reader->states[counter->index].rows, key.bytes, key.length, NULL);

	/* Each CPU may have a row of its own for the key. */
	row->count += read->count;
	row->value = counter_has_extreme(counter) ? MAX(row->value, read->value)
						  : row->value + read->value;
}

static void store_dropped(void *context, const struct hist_counter *counter, uint64_t count,
			  bool is_full)
{
	struct table_state *state = &((struct reader *)context)->states[counter->index];

	state->dropped = count;
	state->is_full = is_full;
}

static void read_file(struct reader *reader, struct hist_file *file)
{
	const struct hist_visitor visitor = { store_row, store_dropped, reader };
	const char *path = file->counters.items[0]->path;
	struct row *row;
	STRBUF(text);

	if (file->is_final ||
	    tracing_read(live_system_tracefs(reader->plan->system), path, &text, reader->diag) < 0)
		return;
	file->is_final = reader->run->has_stopped;
	vec_each(counter, &file->counters) {
		reader->states[(*counter)->index].hits = 0;
		table_each(row, &reader->states[(*counter)->index].rows)
			row->count = row->value = 0;
	}
	if (!hist_file_parse(strbuf_text(&text), file->counters.items, file->counters.count,
			     &visitor))
		diag_fail(reader->diag, "cannot understand %s in tracefs (use -x pushdown=off)",
			  path);
}

struct cells {
	uint64_t numbers[MOST_COLUMNS];
	const char *texts[MOST_COLUMNS];
};

static struct cells cells_of(const char *key)
{
	struct cells cells;

	memcpy(cells.numbers, key, sizeof(cells.numbers));
	key += sizeof(cells.numbers);
	for (unsigned i = 0; i < MOST_COLUMNS; key += strlen(key) + 1)
		cells.texts[i++] = key;
	return cells;
}

/* Returns false for text that the kernel may have cut short. */
static bool decode_key(struct reader *reader, struct arena *arena,
		       const struct hist_counter *counter, const struct key_rule *rule,
		       const struct cells *cells, union scalar_or_text *key)
{
	const uint64_t *number = &cells->numbers[rule->column];
	const char *text = cells->texts[rule->column];

	if (rule->operand.kind == OPERAND_NUMBER)
		key->integer = rule->operand.offset;
	else if (rule->operand.kind == OPERAND_STRING)
		key->text = rule->operand.text;
	else if (rule->operand.kind == OPERAND_SCALAR)
		key->integer = operand_value(&rule->operand, *number);
	else if (rule->operand.kind == OPERAND_CALL)
		key->text = variant_probe(counter->variant, *number)->function;
	else if (rule->words)
		key->text = arena_strndup(arena, (const char *)number,
					  strnlen((const char *)number, WORD_SIZE * rule->words));
	else
		key->text = arena_printf(arena, "%s%s", text, rule->ends_in_space ? " " : "");
	return rule->operand.kind != OPERAND_TEXT || strlen(key->text) < LONGEST_KERNEL_TEXT ||
	       longest_string(reader->plan->program->options) <= LONGEST_KERNEL_TEXT;
}

/* The value that stands for each of the row's events. */
static int64_t row_value(const struct hist_counter *counter, const struct cells *cells,
			 const struct row *row)
{
	uint64_t cell = cells->numbers[counter->value_column];

	switch (counter->reading) {
	case READ_COLUMN:
		return operand_value(&counter->value, cell);
	case READ_LOG2:
		/* Past 2^63 the kernel's rounding wraps to 2^0 on some processors. */
		return (int64_t)((UINT64_C(1) << ((cell - 1) & 63)) * counter->value.scale);
	case READ_MAX:
		return (int64_t)(row->value - INT64_MIN);
	case READ_MIN:
		return (int64_t)(INT64_MAX - row->value);
	default:
		return counter->value.offset;
	}
}

static struct int128 row_total(const struct hist_counter *counter, const struct cells *cells,
			       const struct row *row)
{
	const struct operand *value = &counter->value;
	struct int128 bases =
		int128_product((int64_t)cells->numbers[counter->value_column], (int64_t)row->count);

	if (counter->reading == READ_WIDE_SUM)
		return int128_add(bases, int128_of((int64_t)(row->value - bases.low)));
	if (counter->reading == READ_SUM)
		return int128_of((int64_t)(row->value * value->scale + row->count * value->offset));
	return int128_product(row_value(counter, cells, row), (int64_t)row->count);
}

static void warn_of_wrap(struct reader *reader, const struct hist_counter *counter,
			 const struct row *row)
{
	if (reader->has_warned_of_wrap || row->count < MOST_AVERAGED || !counter_has_sum(counter) ||
	    counter->aggregation->function != AGG_AVG)
		return;
	reader->has_warned_of_wrap = true;
	reader->run->printer->notice(reader->run->printer,
				     "an avg() in the kernel has passed 2^31 events: it is exact "
				     "only if their total is below 2^63");
}

static void merge_row(struct reader *reader, const struct hist_counter *counter, const char *key,
		      struct row *row)
{
	const struct aggregation *aggregation = counter->aggregation;
	bool adds_up = aggregation->function == AGG_SUM || aggregation->function == AGG_AVG;
	struct cells cells = cells_of(key);
	struct int128 total = adds_up ? row_total(counter, &cells, row)
				      : int128_of(row_value(counter, &cells, row));
	struct int128 gain = int128_subtract(total, row->merged_total);

	/* A row is not read at one instant, so its value may move while its count stands. */
	if (!row->count || row->count < row->merged_count ||
	    (row->count == row->merged_count &&
	     (int128_is_zero(gain) || !(adds_up || counter_has_extreme(counter)))))
		return;

	struct arena arena = { 0 };
	union scalar_or_text *keys =
		arena_array(&arena, union scalar_or_text, aggregation->key_count);
	bool is_readable = counter->reading != READ_LOST;

	for (size_t i = 0; is_readable && i < aggregation->key_count; i++)
		is_readable =
			decode_key(reader, &arena, counter, &counter->keys[i], &cells, &keys[i]);
	if (is_readable) {
		vm_merge_row(reader->run->vm, aggregation, keys, row->count - row->merged_count,
			     adds_up ? gain : total);
	} else {
		reader->unreadable += row->count - row->merged_count;
		vm_note_incomplete(reader->run->vm, aggregation);
	}
	row->merged_count = row->count;
	row->merged_total = total;
	warn_of_wrap(reader, counter, row);
	arena_free(&arena);
}

/* The other counter then treats these events as merged already. */
static void take_away(struct reader *reader, const struct hist_counter *counter, const char *key,
		      size_t key_size, struct row *row)
{
	struct row *other =
		table_insert(&reader->states[counter->corrects->index].rows, key, key_size, NULL);

	other->merged_count += row->count - row->merged_count;
	row->merged_count = row->count;
}

static void merge_counter(struct reader *reader, const struct hist_counter *counter)
{
	struct table *rows = &reader->states[counter->index].rows;
	struct row *row;
	size_t size;

	table_each(row, rows) {
		const char *key = table_key(rows, row, &size);

		if (counter->corrects)
			take_away(reader, counter, key, size, row);
		else
			merge_row(reader, counter, key, row);
	}
}

/* A table with no aggregation of its own may serve any. */
static void mark_incomplete(struct reader *reader, const struct hist_counter *lossy)
{
	vec_each(counter, reader->counters)
		if ((*counter)->aggregation && (*counter == lossy || !lossy->aggregation))
			vm_note_incomplete(reader->run->vm, (*counter)->aggregation);
}

/* Stopping can cut one hit short on each CPU. */
static void report_lost_on_the_way(struct reader *reader)
{
	struct printer *printer = reader->run->printer;
	uint64_t lost = 0;

	if (!reader->run->has_stopped || reader->has_checked_chains)
		return;
	reader->has_checked_chains = true;
	vec_each(counter, reader->counters) {
		const struct hist_counter *start = (*counter)->departures;
		uint64_t arrived = reader->states[(*counter)->index].hits;

		if (!start || reader->states[start->index].hits <=
				      arrived + reader->plan->system->kernel.cpu_count)
			continue;
		lost += reader->states[start->index].hits - arrived;
		mark_incomplete(reader, *counter);
	}
	if (lost)
		printer->drops(printer, DROP_AGGREGATION, -1, lost,
			       "the kernel would not nest events so deeply: use -x pushdown=off");
}

static void report_drops(struct reader *reader)
{
	struct printer *printer = reader->run->printer;
	uint64_t overflowed = 0, collided = 0;

	vec_each(counter, reader->counters) {
		struct table_state *state = &reader->states[(*counter)->index];

		if (state->dropped != state->reported)
			mark_incomplete(reader, *counter);
		*(state->is_full ? &overflowed : &collided) += state->dropped - state->reported;
		state->reported = state->dropped;
	}
	if (overflowed)
		printer->drops(printer, DROP_AGGREGATION, -1, overflowed,
			       table_advice(reader->plan->program->options));
	if (collided)
		printer->drops(printer, DROP_AGGREGATION, -1, collided, COLLISION);
	if (reader->unreadable)
		printer->drops(printer, DROP_AGGREGATION, -1, reader->unreadable, UNREADABLE_KEY);
	reader->unreadable = 0;
}

static bool has_aggregation(const counter_list *counters, const struct aggregation *aggregation)
{
	vec_each(counter, counters)
		if ((*counter)->aggregation == aggregation)
			return true;
	return false;
}

/* Files are read in the order of their counters, so a correction is never older than its row. */
static void refresh(struct kernel_counts *counts, struct run *run,
		    const struct aggregation *aggregation)
{
	struct reader *reader = CONTAINER_OF(counts, struct reader, counts);

	reader->run = run;

	if (!has_aggregation(reader->counters, aggregation))
		return;
	vec_each(counter, reader->counters) {
		struct hist_file *file =
			table_find(&reader->files, (*counter)->path, strlen((*counter)->path));

		if (file->counters.items[0] == *counter &&
		    (has_aggregation(&file->counters, aggregation) ||
		     has_aggregation(&file->counters, NULL)))
			read_file(reader, file);
	}
	for (size_t i = reader->counters->count; i-- > 0;)
		if (reader->counters->items[i]->aggregation == aggregation)
			merge_counter(reader, reader->counters->items[i]);
	report_drops(reader);
	report_lost_on_the_way(reader);
}

struct kernel_counts *reader_create(struct plan *plan, const counter_list *counters,
				    struct diag *diag)
{
	struct reader *reader = xmalloc(sizeof(*reader));

	*reader = (struct reader){ { refresh },
				   plan,
				   .counters = counters,
				   xcalloc(counters->count, sizeof(*reader->states)),
				   TABLE_OF(struct hist_file),
				   .diag = diag };
	vec_each(counter, counters) {
		struct hist_file *file = table_insert(&reader->files, (*counter)->path,
						      strlen((*counter)->path), NULL);

		vec_push(&file->counters, *counter);
		reader->states[(*counter)->index].rows = TABLE_OF(struct row);
	}
	return &reader->counts;
}

void reader_free(struct kernel_counts *counts)
{
	if (!counts)
		return;

	struct reader *reader = CONTAINER_OF(counts, struct reader, counts);
	struct hist_file *file;

	table_each(file, &reader->files)
		vec_free(&file->counters);
	table_free(&reader->files);
	for (size_t i = 0; i < reader->counters->count; i++)
		table_free(&reader->states[i].rows);
	free(reader->states);
	free(reader);
}
