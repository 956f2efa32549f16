/*
 * noting_host.h - a host that passes each question on, and keeps the answer for the recording.
 *
 * A question that is asked twice at one firing gets one answer, as it will in a replay.
 */
#pragma once

#include "backend-tracefs/engine/backend.h"
#include "backend-tracefs/record/mapping_log.h"
#include "backend-tracefs/record/symbol_log.h"

struct noting_host {
	struct host host;
	struct host *real;
	struct entry_writer *entries; /* is told the names of addresses */
	answer_list answers;	      /* about the firing that is running */
	struct arena memory;	      /* that they hold */
	struct symbol_log symbols;
	struct spaces *spaces;
	struct mapping_log mappings;
	struct unwind_guess guess; /* for the run to fill in */
};

void noting_host_init(struct noting_host *noting, struct host *real, struct backend *backend,
		      struct entry_writer *entries);
void noting_host_free(struct noting_host *noting);

/* From now on it tells again of what it is asked. */
void noting_host_begin_chunk(struct noting_host *noting, uint64_t chunk);

/* Asks for a set of facts, since a predicate may keep the script from asking what another will. */
void noting_host_ask_ahead(struct noting_host *noting, const struct firing *firing, uint64_t facts,
			   int64_t target);
/* The same for a fact of the descriptor or the thread in a slot. */
void noting_host_ask(struct noting_host *noting, const struct firing *firing, enum fact fact,
		     unsigned slot);
/*
 * Names the firing's frames, and the addresses in a set of its slots. A run that is killed never
 * comes to print its stacks, and a view names them by itself. It also saves a user stack that had
 * to be guessed at.
 */
void noting_host_name_ahead(struct noting_host *noting, const struct firing *firing,
			    uint64_t slots);
/* Forgets the answers. */
void noting_host_end_firing(struct noting_host *noting);
