/* generator.h - shared by the files that translate checked clauses. They return registers. */
#pragma once

#include "dcore/vm/bytecode/bytecode.h"
#include "dcore/vm/bytecode/prepass.h"

struct generator {
	struct bytecode *code;
	struct prepass prepass;
	const struct options *options;
	uint32_t action;
	uint32_t zero;		 /* the constant, which also stands for no value */
	bool checks_losses;	 /* see dcore/vm/loss.h */
	const struct ir *tested; /* the place that is being tested, which is 0 if it is unknown */
	bool is_testing;	 /* in a predicate, or in the condition of an if */
};

/* generate.c */
uint32_t new_constant(struct generator *generator, int64_t value);
uint32_t new_pointer(struct generator *generator, const struct ir *node, const void *pointer);
/* Returns the address. */
uint64_t new_fixed_window(struct generator *generator, void *bytes, size_t size, bool is_writable);
/* The result goes in a new register. */
uint32_t emit(struct generator *generator, enum opcode opcode, const struct ir *node, uint32_t a,
	      uint32_t b, uint32_t c);
void emit_move(struct generator *generator, const struct ir *node, uint32_t to, uint32_t from);
/* To the whole of the type, for a value that may be an address. */
uint32_t emit_narrowing(struct generator *generator, const struct ir *node, uint32_t value,
			const struct type *type);
/* Keeps `bits` bits, and extends them as `type` says. */
uint32_t emit_extension(struct generator *generator, const struct ir *node, uint32_t value,
			const struct type *type, unsigned bits);
/* The most that a value of the type takes up. */
size_t largest_size(const struct generator *generator, const struct type *type);

/* expression.c */
uint32_t generate_value(struct generator *generator, const struct ir *node);
/* For its effects alone. */
void generate_statement(struct generator *generator, const struct ir *node);
uint32_t generate_arithmetic(struct generator *generator, const struct ir *node,
			     const struct type *type, uint32_t left, uint32_t right);
/* Jumps that are yet to be given their target. Zeroed, there are none. */
struct jumps {
	uint32_t last; /* one past the latest; each holds the one before it in `c` */
};

void generate_jump_if(struct generator *generator, const struct ir *condition, bool truth,
		      struct jumps *jumps);
/* Jumps if a predicate or the condition of an if is false. */
void generate_test(struct generator *generator, const struct ir *condition, struct jumps *jumps);
void land_jumps(struct generator *generator, struct jumps jumps);

/* firing.c */
uint32_t generate_fact(struct generator *generator, const struct ir *node);
uint32_t generate_stack(struct generator *generator, const struct ir *node);
uint32_t generate_symbol(struct generator *generator, const struct ir *node);
uint32_t generate_address_space(struct generator *generator, const struct ir *node, bool is_user);
/* Whether the string stays the same, at its address, for the whole run. */
bool is_lasting_text(const struct generator *generator, const struct ir *node);

/* conversion.c */
uint32_t generate_conversion(struct generator *generator, const struct ir *node);
/* Cut to strsize. */
char *copy_literal(struct generator *generator, const struct ir *node);
/* A string or a pointer to text, as a string that is not NULL. An unset variable is empty. */
uint32_t generate_text(struct generator *generator, const struct ir *node);
/* The string in a char array, or in a string that lies in line as a member or an element. */
uint32_t generate_inline_text(struct generator *generator, const struct ir *node);
/* Returns a list of the node's first `count` operands. */
uint32_t generate_list(struct generator *generator, const struct ir *node, size_t count);
uint32_t generate_keys(struct generator *generator, const struct ir *node, size_t count);

/* place.c */
uint32_t generate_read(struct generator *generator, const struct ir *node);
/* A pointer to the bytes of an array, a struct, or a string that lies in line. */
uint32_t generate_bytes(struct generator *generator, const struct ir *node);
uint32_t generate_address(struct generator *generator, const struct ir *place);
uint32_t generate_assignment(struct generator *generator, const struct ir *node);
uint32_t generate_update(struct generator *generator, const struct ir *node, bool value_is_used);
uint32_t generate_composition(struct generator *generator, const struct ir *node);

/* action.c */
void generate_action(struct generator *generator, const struct ir *node);
void generate_aggregate(struct generator *generator, const struct ir *node);
