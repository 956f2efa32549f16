/* call.h - D's built-in functions, and a call to one on its way to becoming IR. */
#pragma once

#include "dcore/check/convert.h"

enum function_class {
	FUNCTION_SUBROUTINE,
	FUNCTION_ACTION,
	FUNCTION_AGGREGATING,
	FUNCTION_OTHER, /* its `finish` makes the node */
};

enum function_trait {
	TRAIT_EFFECT = 1 << 0, /* a subroutine that must be called exactly as often as written */
	TRAIT_RECORDS = 1 << 1,
	TRAIT_DESTRUCTIVE = 1 << 2,
	TRAIT_AGGREGATES = 1 << 3,
	TRAIT_SPECULATES = 1 << 4,
	TRAIT_COMMITS = 1 << 5,
	TRAIT_EXITS = 1 << 6,
};

enum {
	MAX_PARAMETERS = 6
};

/* A parameter is a type in D, or one of these. */
#define ANY "any"
#define ANY_MORE "..."
#define AGGREGATION "@"

struct call {
	const struct function *function;
	const struct ast *ast;
	struct ir **arguments;
	size_t count;
};

struct function {
	const char *name;
	enum function_class class;
	int id; /* in the enum of its class */
	const char *result;
	size_t required;
	const char *parameters[MAX_PARAMETERS];
	unsigned traits;
	/* Optional. Checks what the prototype cannot, and makes the node. */
	struct ir *(*finish)(struct checker *checker, struct call *call);
	const char *aggregation_tag, *undefined_tag; /* for a bad AGGREGATION argument */
	const char *refusal;			     /* why it cannot be offered, or NULL */
};

/* functions.c: the list ends with a row that has no name. */
extern const struct function functions[];

/* call.c */
/* Finds the function that an AST_CALL names, and checks the arguments against its prototype. */
int begin_call(struct checker *checker, const struct ast *ast, struct call *call);
/* Refuses what may not follow the clause's earlier actions, and notes this one. */
int order_action(struct checker *checker, const struct call *call);
/* The IR_SUBROUTINE or IR_ACTION. */
struct ir *new_call(struct checker *checker, const struct call *call);
/* Of an argument that must be an integer constant. */
int constant_argument(struct checker *checker, const struct call *call, size_t index,
		      const char *tag, const char *what, int64_t *value);

/* action.c: the `finish` of each function that has one. */
struct ir *finish_aggregation_action(struct checker *checker, struct call *call);
struct ir *finish_argdefault(struct checker *checker, struct call *call);
struct ir *finish_constant_index(struct checker *checker, struct call *call);
struct ir *finish_hasprobe(struct checker *checker, struct call *call);
struct ir *finish_formatted(struct checker *checker, struct call *call);
struct ir *finish_inet_ntoa6(struct checker *checker, struct call *call);
struct ir *finish_print(struct checker *checker, struct call *call);
struct ir *finish_printa(struct checker *checker, struct call *call);
struct ir *finish_refusal(struct checker *checker, struct call *call);
struct ir *finish_stack(struct checker *checker, struct call *call);
struct ir *finish_symbol(struct checker *checker, struct call *call);
struct ir *finish_trace(struct checker *checker, struct call *call);
struct ir *finish_tracemem(struct checker *checker, struct call *call);

/* scratch.c */
struct ir *finish_allocation(struct checker *checker, struct call *call);
struct ir *finish_copy(struct checker *checker, struct call *call);

/* inline.c: for a function NAME() that is the library's inline array __NAME[]. */
struct ir *finish_in_library(struct checker *checker, struct call *call);

/* enum_names.c */
struct ir *finish_enumname(struct checker *checker, struct call *call);

/* Added to the symbol_style in the id of usym() and its like. */
enum {
	IN_PROCESS = 0x100
};
