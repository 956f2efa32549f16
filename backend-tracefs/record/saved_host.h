/* saved_host.h - a host that gives the answers and the names that a recording has saved. */
#pragma once

#include "backend-tracefs/engine/backend.h"
#include "backend-tracefs/record/entry.h"

/* Of other threads, which the kernel's records can tell of. */
#define REBUILT_FACTS \
	(FACT_BIT(FACT_TASK_PID) | FACT_BIT(FACT_TASK_NAME) | FACT_BIT(FACT_TASK_FNAME))

/* The answers for a firing that the loop is about to make: BEGIN, END or a tick. */
struct cue {
	struct strbuf entry;
	struct saved_firing saved;
};

struct saved_host {
	struct host host;
	struct backend *backend;
	const struct setup *setup;
	const struct firing *running; /* the caller's to set, before the VM gets it */
	struct saved_firing current;  /* the caller's to read, for a kernel probe */
	struct cue tracer;	      /* serves a firing that has no cue of its own */
	struct table cues;	      /* by the index of an enabled probe */
	struct table names;	      /* by address space and address */
	struct table texts;	      /* of those names */
};

void saved_host_init(struct saved_host *saved, struct backend *backend, const struct setup *setup);
void saved_host_free(struct saved_host *saved);

/* Both take the rest of an entry. With no probe, the cue is the tracer's. */
void saved_host_take_cue(struct saved_host *saved, const struct enabled_probe *probe,
			 struct cursor *cursor, uint64_t turn);
/* Gives the address space and the address. */
void saved_host_take_name(struct saved_host *saved, struct cursor *cursor, uint64_t key[2]);
/* The name that the host gives an address, to be changed. */
struct symbol_name *saved_host_name(struct saved_host *saved, uint64_t space, uint64_t address);
