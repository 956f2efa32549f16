#include "histtrigger/read/hist_file.h"

#include "dcore/base/text.h"

#define HEADING "# trigger info: "

/* Each of these takes a place in the text or NULL, and returns the next place or NULL. */

static const char *after(const char *at, const char *word)
{
	at = at ? strstr(at, word) : NULL;
	return at ? at + strlen(word) : NULL;
}

static const char *parse_number(const char *at, uint64_t *number)
{
	char *end = NULL;

	if (at)
		*number = strtoull(at, &end, 10);
	return end == at ? NULL : end;
}

/* Long text runs to the end of the keys, less any numbers that follow it. */
static const char *end_of_long_text(const char *at, const struct hist_counter *counter,
				    unsigned column)
{
	const char *end = strstr(at, ROW_END);

	for (unsigned i = counter->column_count - 1; end && i > column; i--) {
		const struct input *input = counter->columns[i].input;

		if (input && input->is_text && end - at > PADDED_WIDTH)
			end -= PADDED_WIDTH;
		end = memrchr(at, ',', end - at);
	}
	return end;
}

static const char *parse_cell(const char *at, const struct hist_counter *counter, unsigned index,
			      struct hist_cell *cell)
{
	const struct column *column = &counter->columns[index];

	at = after(at, ": ");
	if (column->style == COLUMN_LOG2)
		return parse_number(after(at, "2^"), &cell->number);
	if (column->style == COLUMN_BUCKETS)
		return parse_number(after(at, "~"), &cell->number);
	if (!at || !column->input || !column->input->is_text)
		return parse_number(at, &cell->number);

	const char *end = is_short_text(column->input) ? at + strnlen(at, PADDED_WIDTH)
						       : end_of_long_text(at, counter, index);

	cell->text = at;
	cell->length = end ? end - at : 0;
	while (cell->length && at[cell->length - 1] == ' ')
		cell->length--;
	return end;
}

static const char *parse_row(const char *at, const struct hist_counter *counter,
			     struct hist_row *row)
{
	for (unsigned i = 0; i < counter->column_count; i++)
		at = parse_cell(at, counter, i, &row->cells[i]);
	at = parse_number(after(at, ROW_END), &row->count);
	if (counter_has_sum(counter))
		at = parse_number(after(at, ":"), &row->value);
	if (counter_has_extreme(counter))
		at = parse_number(after(at, "max:"), &row->value);
	return after(at, "\n");
}

static const char *parse_table(const char *at, const struct hist_counter *counter,
			       const struct hist_visitor *visitor)
{
	uint64_t size = 0, rows = 0, dropped;

	at = parse_number(after(at, ":size="), &size);
	for (at = after(at, "\n#\n"); at && *(at += strspn(at, "\n")) == '{'; rows++) {
		struct hist_row row = { 0 };

		at = parse_row(at, counter, &row);
		if (at)
			visitor->row(visitor->context, counter, &row);
	}
	if (!at || !text_starts_with(at, "Totals:"))
		return NULL;
	at = parse_number(after(at, "Dropped:"), &dropped);
	if (at)
		visitor->dropped(visitor->context, counter, dropped, rows >= size);
	return at;
}

/* The tag is the table's name or a variable that it defines, and comes before any filter. */
static bool has_tag(const char *heading, const char *tag)
{
	size_t length = strcspn(heading, " \n"), tag_length = strlen(tag);

	for (const char *at = heading; (at = memmem(at, heading + length - at, tag, tag_length));
	     at++)
		if (strchr(":=", at[-1]) && strchr(":=", at[tag_length]))
			return true;
	return false;
}

bool hist_file_parse(const char *text, struct hist_counter *const *counters, size_t count,
		     const struct hist_visitor *visitor)
{
	size_t found = 0;

	for (const char *at = text; (at = after(at, HEADING));) {
		size_t i = 0;

		while (i < count && !has_tag(at, counters[i]->tag))
			i++;
		at = i < count ? parse_table(at, counters[i], visitor) : after(at, "\n");
		found += at && i < count;
	}
	return found == count;
}
