/*
 * spaces.h - follows every process's mappings, so that its addresses can be named after it has
 * gone.
 *
 * A value of FACT_ADDRESS_SPACE names one space for good. A process gets a new one when it runs
 * another program, or puts other code where some was before.
 */
#pragma once

#include "backend-tracefs/process/tasks.h"
#include "backend-tracefs/user/space.h"

/* The last frame of a stack that could not be followed to its end, and the only one of a lost one.
 */
#define FRAME_MORE UINT64_C(0xfffffffffffffffe)
#define FRAME_LOST UINT64_C(0xfffffffffffffffd)

struct spaces;

struct spaces *spaces_create(struct tasks *tasks);
struct model *spaces_model(struct spaces *spaces);
struct objects *spaces_objects(struct spaces *spaces);

/* Keeps the spaces up to date from the run's start: their code, and `with_data` all the rest. */
int spaces_follow(struct spaces *spaces, struct plan *plan, bool with_data, struct diag *diag);
/* As of the record that is being run. NULL if it is not known. */
struct space *spaces_find(struct spaces *spaces, int32_t pid);
/* By a value of FACT_ADDRESS_SPACE, with its files open. NULL if there is none. */
const struct space *spaces_get(struct spaces *spaces, uint64_t id);
/* `space` may be NULL. */
struct symbol_name space_name(const struct space *space, uint64_t address);
/* As host->name_address. */
struct symbol_name spaces_name(struct spaces *spaces, uint64_t id, uint64_t address);
