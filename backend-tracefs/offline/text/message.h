/* message.h - what follows the context columns of a line, as the kernel or trace-cmd prints it. */
#pragma once

#include "backend-tracefs/offline/text/context.h"
#include "backend-tracefs/offline/text/lines.h"
#include "backend-tracefs/offline/text/text_event.h"
#include "dcore/base/arena.h"
#include "dcore/base/table.h"

struct message_parser {
	struct line_reader *lines; /* from which a stack takes its frames */
	struct table kinds;	   /* what is known of each event, by name */
	struct arena arena;
};

void message_parser_init(struct message_parser *parser, struct line_reader *lines);
void message_parser_free(struct message_parser *parser);
/* False if the text is no event. */
bool message_parse(struct message_parser *parser, struct span text,
		   const struct line_context *context, struct text_event *event);
/* As if the text had been written to trace_marker. */
void message_make_marker(struct span text, struct text_event *event);
