/*
 * description.h - all that planning knows of one kernel, as plain data.
 *
 * Most programs need little of it, and the whole takes seconds to gather. So each part is empty
 * until it is first asked for through system.h, which fills it in.
 */
#pragma once

#include "backend-tracefs/events/catalog.h"
#include "backend-tracefs/kernel/kernel_symbols.h"
#include "backend-tracefs/kernel/kernel_types.h"
#include "backend-tracefs/names/names.h"

enum kernel_feature {
#define FEATURE(name, title) FEATURE_##name,
#include "backend-tracefs/kernel/features.def"
#undef FEATURE
	FEATURE_COUNT
};

struct feature_state {
	bool is_known;
	const char *lack; /* why it cannot be used, or NULL */
};

/* What one kernel has for an entry of functions.def. */
struct function_found {
	bool is_known;
	const char *name; /* in kallsyms; NULL if no form fits */
	uint8_t form;
	/* A compiler may replace a function with copies, such as "name.isra.0". 0 if it has not. */
	uint8_t copy_count;
	const char *misfit; /* why a function that has a form's name does not fit it, or NULL */
	/* It may be blacklisted, or built without ftrace. That is found out only for a probe. */
	bool is_tried, refuses_kprobe;
};

/* The same for members.def. */
struct member_layout {
	bool is_known, exists;
	uint8_t size; /* of an integer or a pointer; 0 for anything else */
	bool is_signed;
	int64_t offset;
	const char *failure; /* why a layout test did not find it, or NULL */
};

/* Pointers that no function is passed, but that a caller keeps where its compiler chose. */
enum kept_pointer {
	KEPT_CALL,   /* to the program's registers, when a system call's handler returns */
	KEPT_SAMPLE, /* to the perf_sample_data, at perf_misc_flags() */
	KEPT_POINTERS
};

/* The event's record, given a fetch of the second. */
#define SAMPLED_RECORD(sample) MEMBER(MEMBER(sample, perf_sample_data, raw), perf_raw_record, data)

struct kept_register {
	bool is_known;
	const char *name; /* NULL if none has the pointer */
};

struct kernel_description {
	const char *machine; /* as uname -m, or NULL */
	unsigned word_size;
	int cpu_count; /* one more than the highest number that a CPU can have */
	struct feature_state features[FEATURE_COUNT];
	struct function_found functions[FUNCTION_COUNT];
	struct member_layout members[MEMBER_COUNT];
	struct catalog *events;
	struct kernel_symbols *symbols;
	struct kernel_types *types;
	struct kept_register kept_registers[KEPT_POINTERS];
	uint64_t *current_tasks; /* by CPU: the address of its pointer to the running task */
};
