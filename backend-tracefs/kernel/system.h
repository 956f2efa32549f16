/*
 * system.h - the traced system: the running kernel, the one in a recording, or a saved description.
 *
 * Planning asks only these functions, which answer from the description and have the system fill
 * in what it does not hold yet. So a program with no kernel probes needs no root. The
 * implementations are in backend-tracefs/system/.
 */
#pragma once

#include "backend-tracefs/arch/arch.h"
#include "backend-tracefs/kernel/description.h"
#include "backend-tracefs/kernel/kernel_memory.h"
#include "backend-tracefs/stream/record_source.h"
#include "backend-tracefs/task/task.h"
#include "dcore/options/options.h"

struct system;

struct system_ops {
	/* Each of these fills in a part of the description, once. */
	struct catalog *(*open_events)(struct system *system, struct diag *diag);
	const char *(*find_lack)(struct system *system, enum kernel_feature feature);
	struct kernel_types *(*open_types)(struct system *system);
	struct kernel_symbols *(*open_symbols)(struct system *system);

	/* Appends the text of available_filter_functions. Needs FEATURE_FUNCTION_LIST. */
	int (*list_functions)(struct system *system, struct strbuf *text, struct diag *diag);
	struct kernel_memory *(*open_memory)(struct system *system, struct diag *diag);
	/* Whether records of an event that is in the catalog can come. */
	bool (*can_give)(struct system *system, const struct event_format *event);
	bool (*has_cpu)(struct system *system, int64_t cpu);
	/* Adds the threads that there are at the start; or only the tracer's. See task_detail. */
	void (*seed_tasks)(struct system *system, struct task_table *table, unsigned details,
			   bool only_own);
	/* The parent that a process has now, or UNKNOWN_ID. */
	int32_t (*find_parent)(struct system *system, int32_t pid);
	/* Shows an event's records ahead of the run, in no order. NULL if they are yet to happen.
	 */
	void (*preview_records)(struct system *system, const struct event_format *event,
				bool (*visit)(void *context, const struct record *record),
				void *context);
	/* Fails if a run would find damage. */
	int (*check)(struct system *system, struct diag *diag);
	void (*free)(struct system *system);
	/* Optional. Whether the kernel has the function and yet takes no kprobe on it. */
	bool (*refuses_kprobe)(struct system *system, const char *function);
	/* Optional. Whether the pointer is in that register. */
	bool (*is_kept_in)(struct system *system, enum kept_pointer pointer, const char *name);
	/* Optional. Without types: fills in the member's layout if it can, and perhaps others. */
	void (*find_member)(struct system *system, enum kernel_member member);
	/* Optional. Whether some work of that kind does not pass the function. */
	bool (*misses_work)(struct system *system, enum work_kind kind, const char *function);
};

struct system {
	const struct system_ops *ops;
	const struct options *options;
	struct kernel_description kernel;
	struct arena arena;
	struct kernel_names names;   /* for the compiler */
	bool names_per_cpu_variable; /* the program does */
	int32_t tracer_pid;	     /* 0 if the tracer is none of its processes */

	/* For messages. */
	const char *noun;	    /* "kernel" or "recording" */
	const char *record_command; /* that would capture a missing event, or NULL */
	/* The first whose format made no sense, and so seemed absent. */
	struct diag unreadable_event;

	struct kernel_memory *memory;
};

/* For an implementation. */
void system_init(struct system *system, const struct system_ops *ops,
		 const struct options *options);
/* Takes NULL. */
void system_free(struct system *system);

/* As features.def has it. */
const char *feature_title(enum kernel_feature feature);
/* Why the feature cannot be used, naming its CONFIG option; or NULL if it can. */
const char *system_lacks(struct system *system, enum kernel_feature feature);
struct catalog *system_catalog(struct system *system, struct diag *diag);
/* NULL, with no error, unless the kernel has the event or the recording holds some of it. */
const struct event_format *system_event(struct system *system, const char *group, const char *name);
const struct function_found *system_function(struct system *system, enum kernel_function function);
/* For a function that the kernel has. Asking may try a kprobe on it, so it needs FEATURE_KPROBE. */
bool system_refuses_kprobe(struct system *system, enum kernel_function function);
/* Whether a kprobe on the name would silently take the first of several functions. */
bool system_confuses_name(struct system *system, const char *function);
/* As system_refuses_kprobe(), for a function that is not in the table of names. */
bool system_refuses_kprobe_on(struct system *system, const char *function);
/* The register that has the pointer, or NULL. Asking may try kprobes too. */
const char *system_kept_register(struct system *system, enum kept_pointer pointer);
/* NULL if the kernel lacks the member, or its place is not known. Asking may try kprobes. */
const struct member_layout *system_member(struct system *system, enum kernel_member member);
/* Why that gave NULL. It lasts as long as the system. */
const char *system_member_absence(struct system *system, enum kernel_member member);
/* NULL if it is not one that is known. */
const struct arch *system_arch(struct system *system);
/* NULL if they are not known. */
const struct call_handlers *system_handlers(struct system *system);
struct kernel_types *system_types(struct system *system);
struct kernel_symbols *system_symbols(struct system *system);
struct kernel_memory *system_memory(struct system *system, struct diag *diag);

static inline bool system_has(struct system *system, enum kernel_feature feature)
{
	return !system_lacks(system, feature);
}
