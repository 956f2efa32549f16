/*
 * variables.h - self-> variables and associative arrays, which exist only while they are not 0.
 *
 * Together they may hold dynvarsize bytes of keys and values; a store past that is a counted
 * drop. Registers and windows may point into an element, so it is not freed before the firing ends.
 */
#pragma once

#include "dcore/base/table.h"
#include "dcore/vm/bytecode/bytecode.h"

enum {
	RECENT_THREADS = 256
};

struct thread {
	int64_t used;	 /* of dynvarsize; 0 once it holds nothing */
	int64_t slots[]; /* and then its tables */
};

struct variables {
	const struct bytecode *code;
	int64_t room;
	uint64_t drops;
	struct table *global_tables;
	struct table threads;
	size_t sweep_at; /* how many threads there may be before the empty ones are freed */
	int64_t current_id;
	/* The last look-ups, by the low bits of the id. No thread has the id 0. */
	struct recent_thread {
		int64_t id;
		struct thread *thread; /* NULL if it has no variables */
	} recent[RECENT_THREADS];
	VEC(struct deleted_element) deleted;
};

struct key {
	const char *bytes;
	size_t size;
};

void variables_init(struct variables *variables, const struct program *program,
		    const struct bytecode *code);
void variables_free(struct variables *variables);

/* Each CPU's idle thread is a thread of its own. */
static inline void variables_begin_firing(struct variables *variables, const struct firing *firing)
{
	variables->current_id = firing->tid ?: (INT64_C(1) << 32) + (uint32_t)firing->cpu;
}

void variables_free_deleted(struct variables *variables);
void variables_forget_thread(struct variables *variables, int32_t tid);
void variables_renumber_thread(struct variables *variables, int32_t old_tid, int32_t new_tid);

struct thread *variables_find_thread(struct variables *variables);
/* For a firing whose thread has no variables yet. */
struct thread *variables_make_thread(struct variables *variables);

static inline struct recent_thread *variables_recent(struct variables *variables, int64_t id)
{
	return &variables->recent[(uint64_t)id % RECENT_THREADS];
}

/* The firing's thread, or NULL if it has no variables. */
static inline struct thread *variables_thread(struct variables *variables)
{
	const struct recent_thread *recent = variables_recent(variables, variables->current_id);

	return recent->id == variables->current_id ? recent->thread
						   : variables_find_thread(variables);
}

static inline int64_t variables_load_self(struct variables *variables, uint32_t slot)
{
	const struct thread *thread = variables_thread(variables);

	return thread ? thread->slots[slot] : 0;
}

static inline bool variables_have_room(struct variables *variables, int64_t cost)
{
	variables->drops += cost > variables->room;
	return cost <= variables->room;
}

/* `thread` is NULL for a global array, and `cost` is negative to give room back. */
static inline void variables_charge(struct variables *variables, struct thread *thread,
				    int64_t cost)
{
	variables->room -= cost;
	if (thread)
		thread->used += cost;
}

static inline void variables_store_self(struct variables *variables, uint32_t slot, size_t size,
					int64_t value)
{
	struct thread *thread = variables_thread(variables);
	int64_t old = thread ? thread->slots[slot] : 0;
	int64_t cost = (int64_t)size * (!old - !value);

	if (old == value || !variables_have_room(variables, cost))
		return;
	if (!thread)
		thread = variables_make_thread(variables);
	variables_charge(variables, thread, cost);
	thread->slots[slot] = value;
}

/* The element's bytes, or zeros that must not be written. */
uint8_t *variables_find(struct variables *variables, const struct variable *variable,
			struct key key);
/* The element's bytes, or NULL after a drop. */
uint8_t *variables_make(struct variables *variables, const struct variable *variable,
			struct key key);
void variables_store(struct variables *variables, const struct variable *variable, struct key key,
		     union word value);
/* Whether the element is there. `thread` is ignored for a global array. */
bool variables_hold(const struct variables *variables, const struct variable *variable,
		    int64_t thread, struct key key);

enum whose {
	CURRENT_THREAD,
	EVERY_THREAD
};

/* Deletes all of a variable's elements, and returns how many there were. */
size_t variables_discard(struct variables *variables, const struct variable *variable,
			 enum whose whose);
/* Copies a value into the bytes of a variable. */
void value_store(const struct type *type, uint8_t *bytes, union word value);
