/* pane.h - the latest lines that a run has printed, and when. */
#pragma once

#include "viz/history/sample.h"

struct pane_line {
	uint64_t time; /* the start of its sample */
	char *text;    /* as it was printed, but with spaces for tabs */
};

struct pane {
	VEC(struct pane_line) lines;
	size_t forgotten;
	struct strbuf unfinished;
};

/* Returns how many lines it has added. */
size_t pane_add(struct pane *pane, const struct sample *sample);
/* How many of the lines were printed before this time. */
size_t pane_count_before(const struct pane *pane, uint64_t time);
void pane_free(struct pane *pane);
