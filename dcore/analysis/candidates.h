/* candidates.h - what an expression may evaluate to, as an address and as a number. */
#pragma once

#include "dcore/analysis/index.h"

struct candidate {
	struct origin origin;
	bool is_copy;	  /* points into copyin()'s copy of the user memory at `origin` */
	bool is_contents; /* is a struct: the part of what `origin` reads, from its offset on */
};

/* Bounds that a test has put on a number. */
struct limit {
	struct index index;
	const struct limit *outer;
};

/* There are no items for the VM's own memory and for plain numbers. */
struct candidates {
	const struct candidate *items;
	size_t count;
	bool has_unknown; /* also some address that no origin describes */
	const struct index *numbers;
	size_t number_count;
	const struct limit *limits; /* that hold if it is true; NULL if it adds none */
};

/* Where an operator is applied. */
struct surroundings {
	struct arena *arena;
	unsigned word_size;
	const struct clause *clause;
	const struct limit *limits;
};

/* A set is bounded, and once it is full these two leave it as it is. */
struct candidates candidates_with(struct arena *arena, struct candidates set,
				  struct candidate added);
struct candidates candidates_with_number(struct arena *arena, struct candidates set,
					 struct index added);
struct candidates candidates_either(struct arena *arena, struct candidates a, struct candidates b);

/* Each gives the value of a node, from those of its operands. */
struct candidates candidates_converted(struct arena *arena, const struct ir *node,
				       struct candidates operand);
struct candidates candidates_of_field(struct arena *arena, const struct ir *node,
				      struct candidates whole);
struct candidates candidates_combined(const struct surroundings *at, const struct ir *node,
				      struct candidates left, struct candidates right);
