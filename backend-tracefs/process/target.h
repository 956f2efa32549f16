/* target.h - the processes of -c and -p. */
#pragma once

#include <sys/types.h>

#include "dcore/base/diag.h"
#include "dcore/base/vec.h"

/* Each is NAME=VALUE, or the NAME of a variable to remove. */
typedef VEC(const char *) environment_changes;

struct target {
	pid_t pid;
	const char *command; /* NULL for a process of -p */
	const environment_changes *changes;
	bool is_child, is_held, has_libraries, has_exited;
};

/*
 * Starts a command, split at blanks outside quotes, and holds it before its first instruction.
 * If this process dies, the child runs on.
 */
int target_start(struct target *target, const char *command, const environment_changes *changes,
		 struct diag *diag);
int target_attach(struct target *target, const char *pid, struct diag *diag);
void target_release(struct target *target);
/* Looks, and brings `has_exited` up to date. */
bool target_has_exited(struct target *target);
/* Kills a child that is still there, as DTrace does. */
void target_finish(struct target *target);
