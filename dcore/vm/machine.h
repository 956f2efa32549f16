/* machine.h - the VM's state, for the files that make it up. */
#pragma once

#include "dcore/aggregate/changes.h"
#include "dcore/vm/errors.h"
#include "dcore/vm/loss.h"
#include "dcore/vm/memory.h"
#include "dcore/vm/speculation.h"
#include "dcore/vm/variables.h"
#include "dcore/vm/vm.h"

/* What the running clause has recorded so far. */
struct pending {
	bool is_recording;
	bool is_withheld;    /* one of its actions was skipped */
	bool repeats;	     /* it is to run again */
	int64_t speculation; /* or 0 */
	VEC(struct step) steps;
	VEC(struct datum) values; /* not yet part of a step */
};

struct cpu_drops {
	int32_t cpu;
	uint64_t count;
};

struct vm {
	const struct program *program;
	struct options *options;
	struct host *host;
	struct printer *printer;
	struct bytecode code;
	const struct enabled_probe *error_probe;

	/* While ERROR fires, the firing is still the one that faulted. */
	const struct firing *firing;
	const struct probe *probe;
	const int64_t *arguments;
	const struct enabling *enabling;
	struct fault fault;
	struct error_log errors;
	struct pending pending;
	uint64_t repeat_count; /* in this firing */
	bool has_exited;
	int exit_status;
	struct record_queue ring; /* the latest records, under bufpolicy=ring */
	int64_t filled;		  /* of bufsize, under bufpolicy=fill */
	bool is_ending;

	char *key; /* room for any one */
	struct variables variables;
	struct aggregate *aggregates;
	int64_t aggregation_room;
	struct changes *changes; /* NULL until vm_keep_changes() */
	struct vm_activity activity;
	VEC(struct cpu_drops) aggregation_drops;
	struct speculations speculations;
	struct loss loss;
	const uint32_t *entries; /* by clause: its first instruction, with or without checks */
	/* The same for a clause that records nothing and leaves nothing to clear up; or NULL. */
	const struct instruction **plain_entries;
	const struct instruction **first_entries; /* of those, by probe: that of its first clause */
	bool has_locals;

	const char *unread_tokens; /* strtok()'s, until the firing ends */
	unsigned short random_state[3];
	struct memory memory;
};

/* execute.c: runs one clause. Returns NULL, or the instruction that raised `fault`. */
const struct instruction *vm_execute(struct vm *vm, const struct instruction *next);

/* subroutines/call.c. These and the actions return false after a fault. */
bool vm_call(struct vm *vm, const struct instruction *instruction);

/* actions.c */
void vm_record_value(struct vm *vm, const struct instruction *instruction);
bool vm_take_action(struct vm *vm, const struct instruction *instruction);
/* Prints what the clause recorded, or gives it to its speculation. */
void vm_deliver_pending(struct vm *vm);
void vm_discard_pending(struct vm *vm);
/* The heading of the running clause's record. */
struct clause_record vm_current_record(const struct vm *vm);

/* vm.c */
void vm_count_aggregation_drops(struct vm *vm, int32_t cpu, uint64_t count);
/* The aggregation's rows, with the kernel's part brought in. */
struct aggregate *vm_refreshed(struct vm *vm, const struct aggregation *aggregation);
