/* canvas.h - the CPUs and threads of a timeline and their open slices, for the files that draw. */
#pragma once

#include "backend-tracefs/events/event_format.h"
#include "backend-tracefs/process/tasks.h"
#include "viz/timeline/counters.h"

enum lane_kind {
	/* Of a thread. */
	LANE_STATE,
	LANE_SLICES, /* its own track, which has its marks too */
	LANE_CALLS,
	LANE_FUNCTIONS,
	/* Of a CPU. */
	LANE_RUNNING,
	LANE_INTERRUPTS,
	LANE_IDLE,
	LANE_EVENTS,
	LANE_KINDS,
	LANES_EACH = LANE_RUNNING
};

enum {
	/* No real id is this high. A track's id is its owner's plus a multiple of it. */
	ID_STEP = 10 * 1000 * 1000,
	MACHINE_PID = 9 * ID_STEP, /* of the CPUs' tracks */
	OUTPUT_TID = MACHINE_PID,
	NOBODY = -1,
};

struct open_slice {
	uint64_t start;
	int64_t key; /* which its end must have too */
	char *name;
};

/* One track's open slices, outermost first. */
struct lane {
	VEC(struct open_slice) open;
	size_t too_deep; /* more are open, and are not drawn */
	bool is_named;
};

/* A thread or a CPU. */
struct owner {
	int32_t id;
	bool is_cpu;
	int32_t partner; /* the CPU that it is running on, or the thread; or NOBODY */
	struct lane lanes[LANES_EACH];

	/* Of a thread, as last written. */
	int32_t pid;
	char name[TASK_NAME_SIZE];
	int32_t claimed_pid; /* by its markers, or 0 */

	/* Of a CPU. */
	unsigned open_gaps;
	uint64_t gap_start;
};

struct canvas {
	struct trace_events events;
	struct tasks *tasks;
	uint64_t now;
	struct table threads, cpus; /* of struct owner, by id */
	unsigned cpus_in_gap;
	struct table async_slices; /* of struct open_slice; see markers.c */
	struct counters counters;
	uint64_t left_out; /* slices that have no known end, or are too deep */
};

void canvas_init(struct canvas *canvas, struct tasks *tasks);
void canvas_free(struct canvas *canvas);
/* NULL for the idle thread and for an id that none can have. */
struct owner *canvas_thread(struct canvas *canvas, int64_t tid);
/* NULL for a number that none can have. */
struct owner *canvas_cpu(struct canvas *canvas, int64_t cpu);
/* The same, or NULL if some of its records could be missing now. */
struct owner *canvas_watched_thread(struct canvas *canvas, int64_t tid);
void canvas_forget_thread(struct canvas *canvas, struct owner *thread);
/* As of now. */
const char *canvas_thread_name(struct canvas *canvas, struct owner *thread);
/* Names the process first. */
int32_t canvas_process(struct canvas *canvas, int32_t pid);
/* Names the track first. */
struct track canvas_track(struct canvas *canvas, struct owner *owner, enum lane_kind kind);

/* The innermost, or NULL. */
struct open_slice *lane_top(struct owner *owner, enum lane_kind kind);
void lane_begin(struct canvas *canvas, struct owner *owner, enum lane_kind kind, int64_t key,
		const char *name);
/* Draws the innermost slice with the key, if there is one. Any inside it have lost their ends. */
void lane_end(struct canvas *canvas, struct owner *owner, enum lane_kind kind, int64_t key,
	      const char *arguments);
/* Leaves out the innermost slice with the key and those inside it: their ends were not recorded. */
void lane_abandon(struct canvas *canvas, struct owner *owner, enum lane_kind kind, int64_t key);
/* Draws its open slices up to now, after which nothing is known. */
void owner_cut(struct canvas *canvas, struct owner *owner);
/* The same for every thread that is not running, or for all. */
void canvas_cut_threads(struct canvas *canvas, bool even_running);
void canvas_mark(struct canvas *canvas, struct owner *owner, enum lane_kind kind,
		 const struct slice *mark);
/* Time may not go back. */
void canvas_advance(struct canvas *canvas, uint64_t time);
