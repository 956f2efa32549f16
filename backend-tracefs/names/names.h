/*
 * names.h - the table of the kernel's own names that dtracefs relies on.
 *
 * Kernels rename functions and members, and move arguments. So other code holds only an entry of
 * this table, which is looked up in one kernel when a program needs it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum kernel_function {
	NO_FUNCTION,
#define KERNEL_FUNCTION(name) FN_##name,
#define KERNEL_FUNCTIONS(name, ...) FN_##name,
#include "backend-tracefs/names/functions.def"
#undef KERNEL_FUNCTION
#undef KERNEL_FUNCTIONS
	FUNCTION_COUNT
};

enum kernel_member {
	NO_MEMBER,
#define KERNEL_MEMBER(type, name) MEMBER_##type##_##name,
#define KERNEL_MEMBERS(type, name, ...) MEMBER_##type##_##name,
#include "backend-tracefs/names/members.def"
#undef KERNEL_MEMBER
#undef KERNEL_MEMBERS
	MEMBER_COUNT
};

enum {
	MOST_FORMS = 5,
	MOST_PARAMETERS = 6
};

enum work_kind {
	NO_WORK,
	SENT_PACKETS,
	VECTORED_CALLS
};

/* One form that a function has had. Arguments are numbered from 1. */
struct function_form {
	const char *name;
	/* Optional. The form fits only if the kernel's types show this pointer among its arguments.
	 */
	struct {
		uint8_t position;
		const char *type;
	} takes;
	/* By an argument's position in the first form: its position in this one, or 0 if the same.
	 */
	uint8_t positions[MOST_PARAMETERS + 1];
	uint8_t wide; /* a bit for each position that has 64 bits on every processor */
	/* The form does not fit if a self-test's work of this kind goes round the function. */
	enum work_kind must_see;
};

struct function_name {
	const char *title;
	struct function_form forms[MOST_FORMS + 1]; /* until one with no name */
};

struct member_name {
	const char *title;
	const char *paths[MOST_FORMS + 1]; /* until a NULL */
};

extern const struct function_name function_names[FUNCTION_COUNT];
extern const struct member_name member_names[MEMBER_COUNT];
