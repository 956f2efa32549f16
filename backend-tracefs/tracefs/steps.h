/* steps.h - every change that a run makes to tracefs, as plain data. */
#pragma once

#include <stdbool.h>

#include "dcore/base/arena.h"
#include "dcore/base/vec.h"

enum step_kind {
	STEP_MKDIR,
	STEP_RMDIR,
	STEP_WRITE,  /* replaces the file's contents */
	STEP_APPEND, /* for files that are shared, or that hold several commands */
};

struct step {
	enum step_kind kind;
	const char *path; /* from the root of tracefs */
	const char *text;
	/* Appended to the same file to take the step back. NULL if the rmdir will. */
	const char *undo;
	/* The run goes on if the kernel finds it invalid, or has no such file to write. */
	bool may_be_refused;
};

/* They run in this order, and are undone in the other. */
enum phase {
	PHASE_SYNTHESISE, /* synthetic events */
	PHASE_DEFINE,	  /* kprobes and eprobes */
	PHASE_CREATE,	  /* instances, stopped */
	PHASE_ENABLE,	  /* filters, events and triggers */
	PHASE_FOLLOW,	  /* table events begin; the tables are then seeded */
	PHASE_START,
	PHASE_STOP,
	PHASE_COUNT
};

struct steps {
	struct arena arena;
	VEC(struct step) phases[PHASE_COUNT];
};

/* Copies the step's strings. */
void steps_add(struct steps *steps, enum phase phase, struct step step);
/* Moves the last `count` steps of a phase to just after its first step with that path. */
void steps_move_after(struct steps *steps, enum phase phase, size_t count, const char *path);
void steps_free(struct steps *steps);
