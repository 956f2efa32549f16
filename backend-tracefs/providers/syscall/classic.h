/* classic.h - system calls under the names and argument orders that old scripts expect. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "backend-tracefs/arch/arch.h"

/* A Linux call that the classic view shows as another. */
struct classic_call {
	const char *linux_name;
	const char *name;
	const char *order; /* a digit for each classic argument: which Linux one it is */
	bool only_if_forking;
};

/* Until one with no name. */
extern const struct classic_call classic_calls[];

/* What a program's descriptions say about the view that it was written for. */
struct view_evidence {
	bool names_missing_call, names_old_call;
	uint64_t spelled_out; /* a bit for each classic_call that is named by its Linux name */
};

void view_evidence_add(struct view_evidence *evidence, const char *function);
bool view_evidence_is_classic(const struct view_evidence *evidence);
/* NULL if the call keeps its name, as one does that the program has spelled out. */
const struct classic_call *classic_call_for(const struct view_evidence *evidence,
					    const char *linux_name);
/* The classic call that a name from another system stands for, or the name itself. */
const char *classic_spelling(const char *function);
/* These take a version first, so a clause on one would misread the arguments of Linux's stat. */
bool classic_is_only_accepted(const char *function);
