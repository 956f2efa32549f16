/*
 * mapping_log.h - saves what another machine needs to name and unwind user stacks from its own
 * files.
 *
 * That is the path, build id and place of each file that an address lies in; and where a stack had
 * to be guessed at, the registers and the bytes from there on. Each chunk tells of its own.
 */
#pragma once

#include "backend-tracefs/record/entry_writer.h"
#include "backend-tracefs/user/unwind.h"

/* Of a saved stack. */
enum {
	STACK_WAS_INTERRUPTED = 1,
	STACK_POINTER_IS_LOST = 2,
};

struct mapping_log {
	struct entry_writer *entries;
	struct table files;    /* their numbers, by build id and path */
	struct table mappings; /* that have been told of */
	uint64_t file_count;
};

void mapping_log_init(struct mapping_log *log, struct entry_writer *entries);
/* Forgets all that it has told. It can be used again. */
void mapping_log_clear(struct mapping_log *log);

void mapping_log_add_address(struct mapping_log *log, const struct space *space, uint64_t address);
/* Just before the firing whose stack it is. */
void mapping_log_add_stack(struct mapping_log *log, const struct space *space,
			   const struct unwind_guess *guess);
