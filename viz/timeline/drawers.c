#include "viz/timeline/drawers.h"

#include <fnmatch.h>

/* A field is a number, unless its name follows a $. */
static const struct drawer_row {
	const char *system, *name; /* the name is a glob */
	event_drawer *draw;
	const char *fields[DRAWER_FIELDS];
	/* An entry is a slice only if its end was recorded: the event with this word in its place.
	 */
	const char *word, *partner_word;
	const char *rival_system, *rival; /* says the same, and is preferred */
} rows[] = {
	{ "sched", "sched_switch", draw_switch,
	  .fields = { "prev_pid", "prev_state", "next_pid" } },
	{ "sched", "sched_wakeup", draw_wakeup, { "pid" }, "wakeup", .partner_word = "switch" },
	{ "sched",
	  "sched_wakeup_new",
	  draw_wakeup,
	  { "pid" },
	  "wakeup_new",
	  .partner_word = "switch" },
	{ "sched",
	  "sched_waking",
	  draw_wakeup,
	  { "pid" },
	  "waking",
	  "switch",
	  "sched",
	  "sched_wakeup" },
	{ "sched", "sched_process_exec", draw_exec, .fields = { "old_pid" } },
	{ "sched", "sched_process_exit", .draw = draw_exit },
	{ "irq",
	  "irq_handler_entry",
	  draw_irq_entry,
	  { "irq", "$name" },
	  "entry",
	  .partner_word = "exit" },
	{ "irq", "irq_handler_exit", draw_irq_exit, { "irq" }, "exit", .partner_word = "entry" },
	{ "irq", "softirq_entry", draw_softirq_entry, { "vec" }, "entry", .partner_word = "exit" },
	{ "irq", "softirq_exit", draw_softirq_exit, { "vec" }, "exit", .partner_word = "entry" },
	{ "irq_vectors", "*_entry", draw_vector_entry, .word = "entry", .partner_word = "exit" },
	{ "irq_vectors", "*_exit", draw_vector_exit, .word = "exit", .partner_word = "entry" },
	{ "ipi", "ipi_entry", draw_vector_entry, .word = "entry", .partner_word = "exit" },
	{ "ipi", "ipi_exit", draw_vector_exit, .word = "exit", .partner_word = "entry" },
	{ "power", "cpu_idle", draw_idle, .fields = { "cpu_id", "state" } },
	{ "power", "cpu_frequency", draw_frequency, .fields = { "cpu_id", "state" } },
	{ "raw_syscalls", "sys_enter", draw_raw_entry, { "id" }, "enter", .partner_word = "exit" },
	{ "raw_syscalls",
	  "sys_exit",
	  draw_raw_exit,
	  { "ret", "id" },
	  "exit",
	  .partner_word = "enter" },
	{ "syscalls",
	  "sys_enter_*",
	  draw_call_entry,
	  { NULL },
	  "enter",
	  "exit",
	  "raw_syscalls",
	  "sys_exit" },
	{ "syscalls",
	  "sys_exit_*",
	  draw_call_exit,
	  { "ret" },
	  "exit",
	  "enter",
	  "raw_syscalls",
	  "sys_enter" },
	{ "ftrace",
	  "funcgraph_entry",
	  draw_function_entry,
	  { "func" },
	  "entry",
	  .partner_word = "exit" },
	{ "ftrace",
	  "funcgraph_exit",
	  draw_function_exit,
	  { "func" },
	  "exit",
	  .partner_word = "entry" },
	{ "ftrace", "print", draw_marker, .fields = { "$buf" } },
};

static bool has_partner(struct system *system, const struct drawer_row *row, const char *name)
{
	const char *word = row->word ? strstr(name, row->word) : NULL;

	if (!word)
		return true;

	autofree char *partner = xasprintf("%.*s%s%s", (int)(word - name), name, row->partner_word,
					   word + strlen(row->word));

	return system_event(system, row->system, partner);
}

static bool bind_fields(struct drawer *drawer, const struct drawer_row *row)
{
	for (size_t i = 0; i < DRAWER_FIELDS && row->fields[i]; i++) {
		bool is_text = *row->fields[i] == '$';
		const struct event_field *field =
			event_field_find(drawer->format, row->fields[i] + is_text);

		if (!field || !(is_text ? field->is_text : field->storage == FIELD_SCALAR))
			return false;
		drawer->fields[i] = field;
	}
	return true;
}

struct drawer drawer_choose(struct system *system, struct host *host,
			    const struct event_format *format)
{
	struct drawer drawer = { draw_plain_event, format, .system = system, .host = host };

	for (const struct drawer_row *row = rows; row < rows + COUNT_OF(rows); row++)
		if (!strcmp(row->system, format->system) && !fnmatch(row->name, format->name, 0) &&
		    has_partner(system, row, format->name) &&
		    !(row->rival && system_event(system, row->rival_system, row->rival)) &&
		    bind_fields(&drawer, row))
			drawer.draw = row->draw;
	if (drawer.draw == draw_switch) {
		drawer.states = state_bits_of(format);
		drawer.has_wakeups = system_event(system, "sched", "sched_wakeup") ||
				     system_event(system, "sched", "sched_waking");
	}
	return drawer;
}

char *event_text(const struct drawn_event *event, const struct event_field *field)
{
	uint32_t size;
	const uint8_t *bytes =
		event_field_bytes(field, event->record->data, event->record->size, &size);

	return bytes ? xstrndup((const char *)bytes, size) : xstrdup("");
}
