/* define.h - turns taps into kernel events: the writes that make them, and their layouts. */
#pragma once

#include "backend-tracefs/capture/tap.h"

/*
 * Adds a kprobe, kretprobe or eprobe. `condition` filters a tracepoint where the kernel can, and
 * may be NULL. Use an eprobe in one instance only: in a second, it would record nothing.
 */
const char *define_event(struct plan *plan, struct site site, const char *fetches,
			 const char *condition);
/* `fields` is as in "u64 a; char b[]". */
void define_synthetic(struct plan *plan, const char *name, const char *fields);
/* A filter that hides what dtracefs itself does at the site. */
const char *tracer_filter(struct plan *plan, struct site site);
/* Appends "name=+8($arg1):u32" to a definition's fetches. */
void list_fetch(struct strbuf *list, struct speller *speller, const char *name,
		const struct fetch *fetch);
/* A part's fetches, as a definition spells them. The caller frees the text. */
char *list_fetches(struct tap *tap, const struct part *part);
/* Adds a tap's writes now, where its events must be older than another's. */
void define_tap(struct tap *tap);
/* Adds the writes for every other tap. */
int define_taps(struct plan *plan, struct diag *diag);
/* Learns where each capture lies. For a live run, the events must exist by now. */
int locate_captures(const struct plan *plan, struct diag *diag);
