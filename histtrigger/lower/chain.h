/*
 * chain.h - brings all the values that a hist needs together on one kernel event.
 *
 * A trigger sees only its event's fields. An eprobe can fetch more, but cannot sit on a kprobe or
 * on another eprobe. So a trigger relays what it has to a synthetic event, where the next eprobe
 * can sit. Each event on the way is a stage. To count by pid at a tracepoint:
 *
 *     tracepoint -> eprobe (finds the task) -> synthetic event -> eprobe (loads tgid) -> hist
 */
#pragma once

#include "histtrigger/lower/job.h"

enum {
	SMALLEST_TABLE = 128,
	LARGEST_TABLE = 131072
};

/* What each hit passes through before it is counted. */
struct passage {
	unsigned eprobes, relays;
};

/* An event of the chain. */
struct stage {
	struct hit_source *source;
	const char *system, *name;
	input_set inputs;
	bool is_tracepoint; /* its fields have their own names */
	bool is_first;	    /* it has the tracer's own hits */
};

/* How many CPUs a table needs room for. Each row costs memory, and time at the start. */
int table_cpu_count(const struct plan *plan);
struct passage site_job_passage(const struct site_job *at);
/* Whether this kernel can build the chain, and so many relays after it. This may load its types. */
bool site_job_is_possible(const struct site_job *at, unsigned later_relays,
			  struct obstacle *obstacle, struct loc loc);

/* The first relay of a chain, whose table shows how many hits set out. */
struct departure {
	struct stage stage;
	const char *tag; /* NULL if the chain has no relay */
};

/* Adds the events, and returns the last. It has every input but the elapsed time. */
struct stage chain_build(const struct site_job *at, struct departure *departure);

/* A value that a relay computes, to stand for an input from then on. */
struct computed {
	const struct input *input;
	const char *expression;
};

struct relay {
	const struct condition *when;
	input_set inputs;
	struct computed computed;  /* optional */
	const char *table;	   /* its keys and size; or NULL for a row per CPU and context */
	const struct stage *match; /* the event whose variable it reads, or NULL */
	const char *tag;	   /* a name for its table, or NULL */
	const char *target;	   /* a synthetic event that exists, or NULL for a new one */
	bool is_printed;	   /* the event ends with the fields on_tid and on_cpu */
};

struct stage stage_relay(const struct stage *stage, struct relay relay);
/* Adds a trigger. `action` lacks the filter. */
void stage_trigger(const struct stage *stage, const char *action, const struct condition *when,
		   bool needs_undo);
/* What a hist on the stage calls the input. The text lasts as long as the plan. */
const char *stage_field(const struct stage *stage, const struct input *input);
