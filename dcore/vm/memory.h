/*
 * memory.h - every address that a D program can use.
 *
 * A program never holds a real pointer. An address leads either to traced memory that was copied
 * when the probe fired (a snapshot), or to a window: a range of made-up addresses that stands for
 * some of the VM's own memory, such as that of alloca(). Each access is checked against one of
 * them. A temporary window's address is not given out twice, so a pointer that outlives its window
 * faults.
 */
#pragma once

#include "dcore/vm/bytecode/bytecode.h"
#include "dcore/vm/fault.h"

enum {
	TEMPORARY_BLOCK_SIZE = 32 * 1024
};

struct memory {
	const struct bytecode *code;
	struct host *host;
	struct fault *fault;
	const struct firing *firing;

	uint64_t next_address;
	VEC(struct window) windows; /* until the firing ends */
	struct window scratch;	    /* alloca(), until the clause ends */
	size_t scratch_limit, scratch_used;

	size_t temporary_used;
	struct arena overflow; /* temporaries that the block has no room for */
	_Alignas(max_align_t) uint8_t temporary_block[TEMPORARY_BLOCK_SIZE];
};

void memory_init(struct memory *memory, const struct bytecode *code, struct host *host,
		 struct fault *fault, size_t scratch_limit);

/* Each function that can fail raises a fault, and returns NULL or 0. */

/* Bytes that last until the firing ends. They are not zeroed. */
NEVER_NULL void *memory_temporary(struct memory *memory, size_t size);
NEVER_NULL char *memory_copy_text(struct memory *memory, const char *text, size_t length);

/* Gives the bytes an address until the firing ends. */
uint64_t memory_expose(struct memory *memory, uint8_t *bytes, size_t size, bool is_writable);
uint64_t memory_alloca(struct memory *memory, uint64_t size);
/* Unlike alloca()'s, the copy serves the firing's later clauses too, as scripts expect. */
uint64_t memory_copyin(struct memory *memory, uint64_t address, uint64_t size);

/* Where a value of that type lies, or points. A pointer to a program's type may be to a copy. */
static inline enum address_space space_of(const struct type *type, uint64_t address)
{
	return type->user_word_size && !is_made_up_address(address) ? SPACE_USER : SPACE_KERNEL;
}

/* The kernel's space includes the VM's own memory. */
const uint8_t *memory_read(struct memory *memory, enum address_space space, uint64_t address,
			   uint64_t size);
const char *memory_read_text(struct memory *memory, enum address_space space, uint64_t address,
			     size_t limit);
uint8_t *memory_writable(struct memory *memory, uint64_t address, uint64_t size);

static inline void memory_end_clause(struct memory *memory)
{
	memory->scratch.address = memory->scratch.size = memory->scratch_used = 0;
}

static inline void memory_end_firing(struct memory *memory)
{
	memory->windows.count = memory->temporary_used = 0;
	if (memory->overflow.newest)
		arena_free(&memory->overflow);
}

void memory_free(struct memory *memory);
