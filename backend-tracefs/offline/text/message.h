/* message.h - what follows the context columns of a line, as the kernel or trace-cmd prints it. */
#pragma once

#include "backend-tracefs/offline/text/context.h"
#include "backend-tracefs/offline/text/lines.h"
#include "backend-tracefs/offline/text/text_event.h"

/* A stack takes its frames from `lines`. False if the text is no event. */
bool message_parse(struct span text, struct line_reader *lines, const struct line_context *context,
		   struct text_event *event);
/* As if the text had been written to trace_marker. */
void message_make_marker(struct span text, struct text_event *event);
