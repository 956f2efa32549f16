/* transcript.h - streams that keep what a printer writes for the top view to show. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "dcore/base/strbuf.h"

struct transcript {
	FILE *results, *messages;
	struct strbuf text; /* of both; its reader empties it */
	bool holds_messages;
	struct strbuf held;
	size_t unheld_lines;
};

/* Messages go to standard error too: at once, or if that is a terminal, when this is closed. */
void transcript_open(struct transcript *transcript);
void transcript_close(struct transcript *transcript);
