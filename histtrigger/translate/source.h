/* source.h - one place in the kernel, and how its hits become the firings of some probes. */
#pragma once

#include "histtrigger/translate/condition.h"

enum outcome {
	OUTCOME_NONE, /* not a system call's return, or no clause asks */
	OUTCOME_SUCCESS,
	OUTCOME_FAILURE
};

/* The hits for which a probe's values have one form. */
struct variant {
	const struct condition *when;
	enum outcome outcome;
	const struct probe *probe;	      /* one of them, if there are several */
	const struct probe *const *by_number; /* where the event is all calls'; else NULL */
	bool takes_away; /* these hits were also counted at another source, under these names */
};

enum {
	MOST_VARIANTS = 4
};

struct hit_source {
	struct plan *plan;
	struct binding binding;
	const struct input *number; /* of the system call, where the event is all calls' */
	struct input *inputs[MOST_INPUTS];
	size_t input_count;
	struct variant variants[MOST_VARIANTS];
	size_t variant_count;
};

struct hit_source *source_create(struct plan *plan, const struct binding *binding,
				 const struct probe *probe);
/* Whether its hits come only at the edges of system calls: never in an interrupt or an exit. */
bool source_is_syscall(const struct hit_source *source);
/* Splits each variant into a system call's success and its failure. */
void source_split_outcomes(struct hit_source *source);

/* These give the same object each time, or NULL if the kernel cannot supply the value. */
const struct input *source_input(struct hit_source *source, struct input input);
const struct input *source_field(struct hit_source *source, const char *name);
const struct input *source_context(struct hit_source *source, enum input_kind kind);
/* `member` is a 32-bit integer of the current task. */
const struct input *source_task_member(struct hit_source *source, const char *stem,
				       enum kernel_member member);
/* Eight bytes of the thread's name or of a char array, as an integer. */
const struct input *source_word(struct hit_source *source, const struct input *text,
				unsigned index);
/* Returns false if the argument is not a value that a filter or a hist can name. */
bool source_argument(struct hit_source *source, const struct variant *variant, unsigned slot,
		     struct operand *operand);
struct operand source_errno(struct hit_source *source, const struct variant *variant);
/* What -x cpu allows. */
const struct condition *source_traced_cpus(struct hit_source *source);

/* The probe that a system call's number fires, or NULL. */
const struct probe *variant_probe(const struct variant *variant, int64_t number);
/* The numbers whose probe is among the variant's and, unless `name` is NULL, has that function. */
const struct condition *variant_numbers(struct hit_source *source, const struct variant *variant,
					const char *name);
