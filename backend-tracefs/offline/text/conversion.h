/*
 * conversion.h - turns a text into records like the kernel's, whichever parser reads its lines.
 *
 * Records are written to the spill file as their lines are read. But a later line can change what
 * an earlier one means, as by showing that a field is no number. Then the pass goes on only to
 * learn, and another writes the file afresh.
 */
#pragma once

#include "backend-tracefs/offline/input/spill_file.h"
#include "backend-tracefs/offline/text/message.h"
#include "backend-tracefs/offline/text/text_formats.h"

enum {
	MAX_LINE_LENGTH = 1 << 14
};

/* What a parser sees of it. */
struct conversion {
	struct capture_file *capture;
	struct line_reader lines;
	struct text_line line;
	struct message_parser messages;
	struct text_event event;
	struct text_formats formats;
	uint64_t overwritten; /* events, before the text was saved */
};

struct text_parser {
	/* Reads `line`, and takes any others that belong to it. False if it is not understood. */
	bool (*read_line)(struct text_parser *parser, struct conversion *conversion);
	void (*begin_pass)(struct text_parser *parser, struct conversion *conversion);
	/* Optional. After the last pass. */
	void (*finish)(struct text_parser *parser, struct conversion *conversion);
	/* These may be set up to the end. */
	const char *if_empty; /* follows the file's name in an error; NULL if it needs no events */
	const char *advice;   /* about lines that are not understood, or NULL */
};

/* Fails only if no line can be read; the others are the capture's damage. */
struct format_reader *convert_text(struct capture_file *capture, struct text_parser *parser,
				   struct diag *diag);

/* Takes conversion->event. False if it does not fit the others of its kind. */
bool conversion_add_event(struct conversion *conversion, const struct line_context *context);
/* `lost` is 0 if the number is not known. */
bool conversion_add_loss(struct conversion *conversion, struct span buffer, int cpu, uint64_t lost);

/* Whether this pass's records will be thrown away. */
static inline bool conversion_is_stale(const struct conversion *conversion)
{
	return conversion->formats.is_stale;
}

static inline void conversion_make_stale(struct conversion *conversion)
{
	conversion->formats.is_stale = true;
}

/* A time for a line that has none, which only keeps the order. The next number is free too. */
static inline uint64_t conversion_stand_in_time(const struct conversion *conversion)
{
	return 2 * conversion->line.number;
}
