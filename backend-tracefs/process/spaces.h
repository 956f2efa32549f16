/*
 * spaces.h - follows every process's mappings, so that its addresses can be named after it has
 * gone.
 *
 * A value of FACT_ADDRESS_SPACE names one space for good. A process gets a new one when it runs
 * another program, or puts other code where some was before.
 */
#pragma once

#include "backend-tracefs/capture/user_stack.h"
#include "backend-tracefs/process/tasks.h"
#include "backend-tracefs/user/unwind.h"

struct spaces;

struct spaces *spaces_create(struct tasks *tasks);
struct model *spaces_model(struct spaces *spaces);
struct address_spaces *spaces_for_stacks(struct spaces *spaces);
struct objects *spaces_objects(struct spaces *spaces);

/* Hears of each file whose code a process maps, or is found to have. `tid` is then 0. */
struct code_listener {
	void (*hear)(void *context, int32_t pid, int32_t tid, struct object *object);
	void *context;
};

/* Keeps the spaces up to date from the run's start. */
int spaces_follow(struct spaces *spaces, struct plan *plan, struct diag *diag);
/* The same, with the run woken at once for each mapping. There can be one listener. */
int spaces_listen(struct spaces *spaces, struct plan *plan, struct code_listener listener,
		  struct diag *diag);
/* Does all that can be done to open a file that the process has just mapped. */
void spaces_open_file(struct spaces *spaces, int32_t pid, const struct object *object);
/* As of the record that is being run. NULL if it is not known. */
struct space *spaces_find(struct spaces *spaces, int32_t pid);
/* By a value of FACT_ADDRESS_SPACE, with its files open. NULL if there is none. */
const struct space *spaces_get(struct spaces *spaces, uint64_t id);
/* `space` may be NULL. */
struct symbol_name space_name(const struct space *space, uint64_t address);
/* As host->name_address. */
struct symbol_name spaces_name(struct spaces *spaces, uint64_t id, uint64_t address);
