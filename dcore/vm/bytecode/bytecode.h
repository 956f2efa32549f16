/*
 * bytecode.h - a program made ready to run: instructions, registers, and where variables live.
 *
 * All clauses share one file of registers, in which no register has two uses. Constants and most
 * scalar variables live there, so an instruction reads them directly.
 */
#pragma once

#include "dcore/format/datum.h"

enum opcode {
#define OPCODE(name, fields, kind) DO_##name,
#include "dcore/vm/bytecode/opcodes.def"
#undef OPCODE
};

struct opcode_info {
	const char *name, *fields;
	enum {
		OPCODE_PLAIN,
		OPCODE_OTHER
	} kind;
};

extern const struct opcode_info opcode_infos[];

struct instruction {
	enum opcode opcode;
	uint32_t result, a, b, c;
	uint32_t action; /* its statement's number from 1, or 0 in the predicate */
	const struct ir *node;
};

/* What a register holds. */
union word {
	int64_t integer;
	uint64_t bits;
	const char *text;
	uint8_t *bytes;
};

/* Some of the VM's memory, and the address by which the program knows it. */
struct window {
	uint64_t address;
	uint8_t *bytes;
	size_t size;
	bool is_writable;
	bool is_copy; /* from copyin() */
};

/* Fixed window number N starts N + 1 of these past VM_MEMORY_BASE. */
#define FIXED_WINDOW_SPACING (UINT64_C(1) << 32)

/* Off a page boundary, so that no address that is cut to 32 bits is 0. */
#define WINDOW_SKEW 64

static inline size_t variable_size(const struct type *type)
{
	return type_is_short_address(type) ? sizeof(uint64_t) : type->size;
}

enum home_kind {
	HOME_REGISTER, /* a global or this-> scalar */
	HOME_SELF,     /* a self-> scalar */
	HOME_FIXED,    /* any other global or this-> variable */
	HOME_TABLE,    /* an associative array, or any other self-> variable */
};

/* A string variable's bytes: all zeros is NULL. */
struct stored_text {
	bool is_set;
	char text[];
};

struct home {
	enum home_kind kind;
	uint32_t index;	  /* of the register, the thread's slot or table, or the global table */
	size_t size;	  /* of its bytes */
	uint8_t *bytes;	  /* a fixed variable's own; for a table, zeros that stand for no element */
	uint64_t address; /* of a fixed variable */
};

/* A constant register that points to a literal or to a variable's bytes. */
struct pointer_constant {
	uint32_t index;
	const struct ir *node;
};

struct bytecode {
	struct arena arena;
	VEC(struct instruction) instructions;
	VEC(uint32_t) entries; /* each clause's first instruction */
	/* Of a second copy, for after a loss. There is none without variables. */
	VEC(uint32_t) checked_entries;
	VEC(union word) registers;
	VEC(struct pointer_constant) pointers;
	VEC(uint32_t) lists; /* a list has one register for each of its node's keys or arguments */
	VEC(struct datum) datums;  /* without their values */
	VEC(struct window) fixed;  /* variables and literals, whose addresses last */
	struct home *homes;	   /* for each variable */
	VEC(struct window) locals; /* what to zero so that this-> starts afresh */
	uint32_t local_registers;  /* the first ones: this-> scalars */
	uint32_t self_slots, self_tables, global_tables;
	size_t largest_key;
};

void bytecode_generate(struct bytecode *code, const struct program *program);
void bytecode_free(struct bytecode *code);
