/*
 * pid_returns.h - fires a return probe when its caller gets the result, once in each call.
 *
 * That is at one of the function's own returns, or after a tail call at a place of tail_graph.h.
 * The kernel's uretprobes are not used: they replace the return address, which breaks exceptions,
 * coroutines and user stacks.
 */
#pragma once

#include "backend-tracefs/providers/program/pid_sites.h"

struct pid_returns;

/*
 * One instruction can be where one call comes back, another begins and that one ends. So entries
 * and offsets must be planned after the last pid_returns_add() and before pid_returns_finish().
 */
struct pid_returns *pid_returns_create(struct plan *plan);
void pid_returns_add(struct pid_returns *returns, const struct enabled_probe *enabled,
		     struct diag *diag);
void pid_returns_finish(struct pid_returns *returns, struct diag *diag);

/* Appends a binding for each place where the probe can fire. */
void pid_return_bind(struct plan *plan, const struct enabled_probe *probe, binding_list *bindings,
		     struct diag *diag);
