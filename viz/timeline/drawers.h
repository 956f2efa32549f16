/* drawers.h - what each kind of the kernel's events adds to a timeline. */
#pragma once

#include "backend-tracefs/kernel/system.h"
#include "backend-tracefs/process/switch_state.h"
#include "backend-tracefs/stream/record_source.h"
#include "viz/timeline/canvas.h"

enum {
	DRAWER_FIELDS = 3
};

struct drawn_event;
typedef void event_drawer(struct canvas *canvas, const struct drawn_event *event);

/* One kind of event in one file. */
struct drawer {
	event_drawer *draw;
	const struct event_format *format;
	const struct event_field *fields[DRAWER_FIELDS]; /* those that its row lists */
	struct system *system;
	struct host *host;
	struct state_bits states; /* of sched_switch */
	bool has_wakeups;	  /* likewise */
};

struct drawn_event {
	const struct drawer *drawer;
	const struct record *record;
	struct owner *cpu;
	int32_t tid;
};

/* Every event has a drawer; one that is nothing else is a mark on its CPU. */
struct drawer drawer_choose(struct system *system, struct host *host,
			    const struct event_format *format);

static inline int64_t event_number(const struct drawn_event *event, size_t field)
{
	return event_field_value(event->drawer->fields[field], event->record->data);
}

/* A copy, for the caller to free. */
char *event_text(const struct drawn_event *event, const struct event_field *field);

/* scheduling.c */
event_drawer draw_switch, draw_wakeup, draw_exec, draw_exit;
/* cpu_activity.c */
event_drawer draw_irq_entry, draw_irq_exit, draw_softirq_entry, draw_softirq_exit,
	draw_vector_entry, draw_vector_exit, draw_idle, draw_frequency, draw_plain_event;
/* calls.c */
event_drawer draw_raw_entry, draw_raw_exit, draw_call_entry, draw_call_exit, draw_function_entry,
	draw_function_exit;
/* markers.c */
event_drawer draw_marker;
void async_slices_cut(struct canvas *canvas);
