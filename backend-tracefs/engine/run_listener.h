/* run_listener.h - how a live run tells of its course, so that it can be recorded. */
#pragma once

#include "backend-tracefs/stream/record_source.h"

struct run_news {
	enum {
		RUN_HAS_SOURCES,   /* none has been read yet, and the listener may replace any */
		RUN_IS_SEEDED,	   /* the tables describe the present */
		RUN_BEGINS,	   /* just before BEGIN, at `time` */
		RUN_ADVANCED,	   /* all up to `time` has run */
		RUN_REPORTED,	   /* the VM has just told of its drops */
		RUN_PAUSES,	   /* between firings, with every known loss reported */
		RUN_TARGET_EXITED, /* `pid` has exited */
		RUN_ENDS,	   /* just before END, at `time` */
	} kind;
	struct record_source **sources;
	size_t source_count;
	uint64_t time;
	int32_t pid;
	/* Of a pause: whether a signal asked for it, and what to call often while it lasts. */
	bool is_signalled;
	void (*attend)(void *context);
	void *context;
};

struct run_listener {
	/* Can fail only at RUN_IS_SEEDED, which keeps the run from beginning. */
	int (*hear)(struct run_listener *listener, const struct run_news *news, struct diag *diag);
};
