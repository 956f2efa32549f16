/*
 * viewer.h - the printer that feeds views. It passes records on to another printer, and at the
 * end of each frame sends the views what the aggregations have gained.
 *
 * A replay waits for views that are behind. A live run cannot, so it sends nothing until they have
 * caught up, and then one sample of all that time.
 */
#pragma once

#include "dcore/output/printer.h"
#include "viz/view_thread.h"

struct viewer_setup {
	const struct subject *subject;
	struct host *host;
	struct namer *namer; /* NULL in a replay, which has the time to name addresses itself */
	struct view *const *views;
	size_t view_count;
	struct view_thread *thread;
	struct strbuf *printed; /* where `next` prints, to go into samples; or NULL */
	bool hides_printa, hides_summary;
};

/* Owns `next`. */
struct printer *viewer_create(const struct viewer_setup *setup, struct printer *next);
