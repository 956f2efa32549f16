/* operand.h - a D value as something that the kernel has at an event. */
#pragma once

#include "backend-tracefs/capture/kernel_provider.h"

enum input_kind {
	INPUT_FIELD, /* of a tracepoint's own record */
	INPUT_FETCH, /* by a kprobe or an eprobe at the site */
	INPUT_CPU,
	INPUT_TID,
	INPUT_NAME,	 /* the thread's: any filter has it, and a key must fetch it */
	INPUT_TASK,	 /* the address of that name, which stands for the thread */
	INPUT_FROM_TASK, /* fetched through that address, one event later */
	INPUT_ELAPSED,	 /* since the thread's entry probe */
};

struct input {
	enum input_kind kind;
	const char *stem;	   /* a field's name, or a word for what is fetched */
	const struct fetch *fetch; /* its type does not count */
	unsigned size;		   /* of an integer or a char array; 0 for a string of any length */
	bool is_signed, is_text;
	enum kernel_member member; /* of the task, in place of a fetch */
	uint8_t index;		   /* among its source's */
};

/* A bit for each index. */
typedef uint64_t input_set;

enum {
	MOST_INPUTS = 64,
	LONGEST_KERNEL_TEXT = 255, /* in a filter or a key */
	NAME_SIZE = 16,
	WORD_SIZE = 8
};

enum operand_kind {
	OPERAND_NUMBER, /* `offset` */
	OPERAND_STRING, /* `text` */
	OPERAND_SCALAR, /* the input, cut to `size` and `is_signed`, times `scale` plus `offset` */
	OPERAND_TEXT,	/* the input */
	OPERAND_CALL,	/* the name of the system call whose number is the input */
};

struct operand {
	enum operand_kind kind;
	const struct input *input;
	unsigned size;
	bool is_signed;
	int64_t scale, offset;
	int64_t low, high; /* the input lies within these, once it is cut */
	const char *text;
};

static inline input_set input_bit(const struct input *input)
{
	return input ? UINT64_C(1) << input->index : 0;
}

static inline bool operand_is_constant(const struct operand *operand)
{
	return operand->kind == OPERAND_NUMBER || operand->kind == OPERAND_STRING;
}

static inline bool operand_is_unscaled(const struct operand *operand)
{
	return operand->scale == 1 && !operand->offset;
}

struct operand operand_number(int64_t number);
struct operand operand_of(const struct input *input);
/* Returns false if no operand can stand for the cast. */
bool operand_narrow(struct operand *operand, unsigned size, bool is_signed);
/* What a scalar operand is when its input is `raw`. */
int64_t operand_value(const struct operand *operand, uint64_t raw);
