/* cpu_activity.c - a CPU's interrupts, idle states and frequency, and the marks of other events. */
#include <inttypes.h>

#include "viz/text/human.h"
#include "viz/text/json_text.h"
#include "viz/timeline/drawers.h"

/* The keys of interrupts. That of a handler is its number. */
enum {
	FIRST_SOFTIRQ_KEY = -1000,
	VECTOR_KEY = -1
};

/* No interrupt runs inside itself, so one that is open has lost its end. */
static void begin_interrupt(struct canvas *canvas, struct owner *cpu, int64_t key, const char *name)
{
	lane_abandon(canvas, cpu, LANE_INTERRUPTS, key);
	if (!cpu->open_gaps)
		lane_begin(canvas, cpu, LANE_INTERRUPTS, key, name);
}

void draw_irq_entry(struct canvas *canvas, const struct drawn_event *event)
{
	autofree char *handler = event_text(event, event->drawer->fields[1]);
	autofree char *name = xasprintf("irq %" PRId64 " %s", event_number(event, 0), handler);

	begin_interrupt(canvas, event->cpu, event_number(event, 0), name);
}

void draw_irq_exit(struct canvas *canvas, const struct drawn_event *event)
{
	lane_end(canvas, event->cpu, LANE_INTERRUPTS, event_number(event, 0), NULL);
}

void draw_softirq_entry(struct canvas *canvas, const struct drawn_event *event)
{
	static const char *const names[] = { "HI",	 "TIMER",   "NET_TX", "NET_RX",	 "BLOCK",
					     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };
	uint8_t vector = event_number(event, 0);
	struct phrase name = vector < COUNT_OF(names) ? phrase_of("softirq %s", names[vector])
						      : phrase_of("softirq %u", vector);

	begin_interrupt(canvas, event->cpu, FIRST_SOFTIRQ_KEY + vector, name.text);
}

void draw_softirq_exit(struct canvas *canvas, const struct drawn_event *event)
{
	lane_end(canvas, event->cpu, LANE_INTERRUPTS,
		 FIRST_SOFTIRQ_KEY + (uint8_t)event_number(event, 0), NULL);
}

/* These do not nest. */
void draw_vector_entry(struct canvas *canvas, const struct drawn_event *event)
{
	const char *entry = event->drawer->format->name;
	autofree char *name = xstrndup(entry, strlen(entry) - strlen("_entry"));

	begin_interrupt(canvas, event->cpu, VECTOR_KEY, name);
}

void draw_vector_exit(struct canvas *canvas, const struct drawn_event *event)
{
	lane_end(canvas, event->cpu, LANE_INTERRUPTS, VECTOR_KEY, NULL);
}

void draw_idle(struct canvas *canvas, const struct drawn_event *event)
{
	struct owner *cpu = canvas_cpu(canvas, event_number(event, 0));
	uint32_t state = event_number(event, 1);

	if (!cpu)
		return;
	lane_end(canvas, cpu, LANE_IDLE, 0, NULL);
	if (state != UINT32_MAX && !cpu->open_gaps)
		lane_begin(canvas, cpu, LANE_IDLE, 0, phrase_of("idle state %" PRIu32, state).text);
}

void draw_frequency(struct canvas *canvas, const struct drawn_event *event)
{
	if (!counter_set(canvas, MACHINE_PID,
			 phrase_of("CPU %" PRId64, event_number(event, 0)).text, "kHz",
			 event_number(event, 1)))
		draw_plain_event(canvas, event);
}

static void add_field(struct strbuf *out, const struct drawn_event *event,
		      const struct event_field *field)
{
	if (field->storage != FIELD_SCALAR && !field->is_text)
		return;
	strbuf_putc(out, ',');
	json_add_text(out, field->name, strlen(field->name));
	strbuf_putc(out, ':');
	if (field->is_text) {
		autofree char *text = event_text(event, field);

		json_add_text(out, text, strlen(text));
	} else {
		trace_add_number(out, event_field_value(field, event->record->data),
				 field->is_signed);
	}
}

void draw_plain_event(struct canvas *canvas, const struct drawn_event *event)
{
	const struct event_format *format = event->drawer->format;
	STRBUF(arguments);

	if (!trace_events_shows(&canvas->events, canvas->now, canvas->now))
		return;
	strbuf_printf(&arguments, "\"common_pid\":%d", event->tid);
	for (size_t i = 0; i < format->field_count; i++)
		add_field(&arguments, event, &format->fields[i]);
	canvas_mark(canvas, event->cpu, LANE_EVENTS,
		    &(struct slice){ "event", format->name, canvas->now,
				     .arguments = arguments.bytes });
}
