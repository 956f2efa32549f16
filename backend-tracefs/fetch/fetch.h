/*
 * fetch.h - a value that a probe copies into its record: a base, loads from it, and a type.
 *
 * MEMBER(MEMBER(ARG(1), sk_buff, sk), sock, sk_type) is skb->sk->sk_type. A fetch says nothing of
 * any one kernel. kernel/speller.h turns it into that kernel's text: "+534(+24($arg1)):u16".
 *
 * The macros make compound literals: at file scope they last, and in a function only to the end of
 * their block.
 */
#pragma once

#include "backend-tracefs/names/names.h"
#include "dcore/base/arena.h"
#include "dcore/host/firing.h"

enum fetch_op {
	/* Bases. */
	FETCH_PARAMETER, /* `number`, as the function's first form in the table of names has it */
	FETCH_ARGUMENT,	 /* `number`, as the running function has it */
	FETCH_RESULT,
	FETCH_REGISTER, /* `name` */
	FETCH_FIELD,	/* `name`, of the event that is probed */
	FETCH_ELEMENT,	/* `number` of that field; only the event's own record has it */
	FETCH_CONSTANT, /* `number` */
	FETCH_VARIABLE, /* what is at the kernel address `number` */
	FETCH_TASK_NAME,
	/* Steps. */
	FETCH_LOAD, /* what is `number` bytes past the address `from`, or past its `member` */
	FETCH_CAST, /* `from`, with `type` */
};

enum fetch_kind {
	FETCH_UNTYPED, /* a member has its own type, and all else is an unsigned word */
	FETCH_UNSIGNED,
	FETCH_SIGNED,
	FETCH_BITS,
	FETCH_LOWER_HALF, /* 64 bits, of which the upper 32 are cleared */
	FETCH_STRING,	  /* which lies where the last load would read */
};

/* A kind, a width in bytes and an array's length or 0, in one number so that tables can hold it. */
typedef uint32_t fetch_type;

#define FETCH_TYPE(kind, width, count) \
	((fetch_type)(kind) | (fetch_type)(width) << 8 | (fetch_type)(count) << 16)

static inline enum fetch_kind fetch_kind(fetch_type type)
{
	return type & UINT8_MAX;
}

static inline unsigned fetch_width(fetch_type type)
{
	return type >> 8 & UINT8_MAX;
}

static inline unsigned fetch_length(fetch_type type)
{
	return type >> 16;
}

struct fetch {
	enum fetch_op op;
	fetch_type type;
	const struct fetch *from;
	int64_t number;
	const char *name;
	enum kernel_member member;
	enum address_space space; /* of a load */
};

#define FETCH(...) (&(const struct fetch){ .op = __VA_ARGS__ })
#define ARG(position) FETCH(FETCH_PARAMETER, .number = (position))
#define RESULT FETCH(FETCH_RESULT)
#define REGISTER(text) FETCH(FETCH_REGISTER, .name = (text))
#define FIELD(text) FETCH(FETCH_FIELD, .name = (text))
#define ELEMENT(text, index) FETCH(FETCH_ELEMENT, .name = (text), .number = (index))
#define CONSTANT(value) FETCH(FETCH_CONSTANT, .number = (value))
#define TASK_NAME FETCH(FETCH_TASK_NAME)
#define LOAD(base, offset) FETCH(FETCH_LOAD, .from = (base), .number = (offset))
#define USER_LOAD(base, offset) \
	FETCH(FETCH_LOAD, .from = (base), .number = (offset), .space = SPACE_USER)
#define MEMBER_BYTE(base, type, name, offset) \
	FETCH(FETCH_LOAD, .from = (base), .member = MEMBER_##type##_##name, .number = (offset))
#define MEMBER(base, type, name) MEMBER_BYTE(base, type, name, 0)
#define AS(base, as) FETCH(FETCH_CAST, .from = (base), .type = (as))

/* As an unsigned word, whatever type it had. */
#define AS_ADDRESS(base) FETCH(FETCH_CAST, .from = (base))

#define INTEGER(size, is_signed) FETCH_TYPE((is_signed) ? FETCH_SIGNED : FETCH_UNSIGNED, size, 0)
#define BITS(size, length) FETCH_TYPE(FETCH_BITS, size, length)
#define STRING FETCH_TYPE(FETCH_STRING, 0, 0)
#define U8 INTEGER(1, false)
#define U16 INTEGER(2, false)
#define U32 INTEGER(4, false)
#define U64 INTEGER(8, false)
#define S32 INTEGER(4, true)
#define S64 INTEGER(8, true)
#define SIGNED_WORD INTEGER(0, true)
#define LOWER_HALF FETCH_TYPE(FETCH_LOWER_HALF, 8, 0)

/* An address: a fetch plus an offset. */
struct place {
	const struct fetch *base;
	int64_t offset;
	enum address_space space;
	const struct carry *carry; /* that `base` starts from, or NULL; see capture/tap.h */
	bool is_surely_valid;
	bool is_window; /* its ends may lie in any data, such as a packet's long text */
};

/* What is stored at a place. It lasts as the macros' results do. */
#define AT(place) \
	FETCH(FETCH_LOAD, .from = (place).base, .number = (place).offset, .space = (place).space)

/* A copy that lasts as long as the arena. */
const struct fetch *fetch_keep(struct arena *arena, const struct fetch *fetch);
/* Both may be NULL. */
bool fetch_equal(const struct fetch *a, const struct fetch *b);
const struct fetch *fetch_base(const struct fetch *fetch);
bool fetch_has_load(const struct fetch *fetch);
bool fetch_has_member(const struct fetch *fetch);

/* Whether the event's own record has it, so that no probe need fetch it. */
static inline bool fetch_is_field(const struct fetch *fetch)
{
	return fetch->op == FETCH_FIELD || fetch->op == FETCH_ELEMENT;
}
