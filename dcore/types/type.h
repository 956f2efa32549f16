/* type.h - D's types. A type never changes once it is complete. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "dcore/base/arena.h"
#include "dcore/base/strbuf.h"

enum type_kind {
	TYPE_VOID,
	TYPE_INTEGER, /* enums too */
	TYPE_FLOAT,
	TYPE_POINTER,
	TYPE_ARRAY,
	TYPE_STRUCT,
	TYPE_UNION,
	TYPE_FUNCTION,
	TYPE_STRING, /* as a member or an element, `size` bytes in line */
	TYPE_STACK,  /* of stack() */
	TYPE_USTACK,
	TYPE_SYMBOL, /* of func(), mod(), usym() and their like; see `symbol_style` */
};

enum symbol_style {
	SYMBOL_FUNCTION,
	SYMBOL_MODULE,
	SYMBOL_ADDRESS
};

struct member {
	const char *name; /* NULL for an anonymous struct or union */
	const struct type *type;
	uint64_t bit_offset;
	unsigned bit_width; /* 0 unless it is a bit-field */
};

struct enumerator {
	const char *name;
	int64_t value;
};

/* A typedef is a copy of its type under another name. */
struct type {
	enum type_kind kind;
	const char *name;	    /* as D spells it: "uint8_t", "struct file"; NULL if derived */
	const struct type *aliased; /* what a typedef stands for, never itself a typedef */
	uint64_t size;
	unsigned alignment;
	unsigned depth; /* of the types that it is built from; the compiler bounds it */
	bool is_signed;
	bool is_address; /* uintptr_t or intptr_t */
	bool is_user;	 /* a symbol in a process, not in the kernel */
	/* Not 0 if it lies in a traced program, whose pointers have this size. Its own do too. */
	uint8_t user_word_size;
	enum symbol_style symbol_style;
	const struct type *target;    /* of a pointer, an array's element, a function's result */
	uint64_t length;	      /* elements of an array, or frames of a stack */
	const struct member *members; /* read them through type_members() */
	size_t member_count;
	const struct enumerator *enumerators;
	size_t enumerator_count;
	/* Fills in `members` on first use: one kernel struct leads to thousands. */
	void (*load_members)(struct type *type);
};

extern const struct type type_void;

/* `size` is 1, 2, 4 or 8. */
const struct type *type_integer(unsigned size, bool is_signed);
/* `word_size` is the traced kernel's: 4 or 8. */
const struct type *type_long(unsigned word_size, bool is_signed);
const struct type *type_pointer_to(struct arena *arena, const struct type *target,
				   unsigned word_size);
const struct type *type_array_of(struct arena *arena, const struct type *element, uint64_t length);
/* As C compilers have it, a bit-field of an enum is unsigned unless an enumerator is negative. */
const struct type *type_of_bit_field(struct arena *arena, const struct type *declared);
const struct member *type_members(const struct type *type, size_t *count);
void type_spell(struct strbuf *out, const struct type *type);

static inline const struct type *type_unaliased(const struct type *type)
{
	return type->aliased ? type->aliased : type;
}

static inline bool type_is_record(const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

static inline bool type_is_scalar(const struct type *type)
{
	return type->kind == TYPE_INTEGER || type->kind == TYPE_POINTER;
}

/*
 * The VM's own memory lies outside a 32-bit address space. So a value of such a type keeps the
 * whole of an address there, as does a variable. Only as a member or an element does it lose it.
 */
static inline bool type_is_short_address(const struct type *type)
{
	return type->size == 4 && (type->kind == TYPE_POINTER || type->is_address);
}

static inline bool type_is_char(const struct type *type)
{
	return type->kind == TYPE_INTEGER && type->size == 1;
}

/* It converts to a string wherever one is needed. */
static inline bool type_is_char_array(const struct type *type)
{
	return type->kind == TYPE_ARRAY && type_is_char(type->target);
}

/* A char array that is unsigned, and so may hold zeros that end nothing, as an IP address does. */
static inline bool type_is_byte_array(const struct type *type)
{
	return type_is_char_array(type) && !type->target->is_signed && type->length;
}

/* A scalar is held in 64 bits, cut to its size and then extended by its sign. */
static inline int64_t scalar_narrow(uint64_t value, unsigned size, bool is_signed)
{
	unsigned unused = 64 - 8 * size;

	return is_signed ? (int64_t)(value << unused) >> unused
			 : (int64_t)(value << unused >> unused);
}
