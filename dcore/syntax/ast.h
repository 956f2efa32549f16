/* ast.h - a D program as it was written. Lists are linked through `next`. */
#pragma once

#include "dcore/ir/ir.h"
#include "dcore/probe/provider.h"

/* The comment on each kind lists the members it uses. */
enum ast_kind {
	AST_NUMBER,	 /* number, number_type */
	AST_TEXT,	 /* text */
	AST_NAME,	 /* text, scope */
	AST_AGGREGATION, /* text, without the @ */
	AST_CALL,	 /* text, list */
	AST_INDEX,	 /* first, list */
	AST_MEMBER,	 /* first, op, text */
	AST_PREFIX,	 /* op, first */
	AST_POSTFIX,	 /* first, op */
	AST_BINARY,	 /* first, op, second */
	AST_ASSIGN,	 /* first, op, second */
	AST_CHOICE,	 /* first ? second : third */
	AST_CAST,	 /* type, first */
	AST_SIZEOF,	 /* op, which may be __alignof__; type or first */
	AST_OFFSETOF,	 /* type, text */
	AST_XLATE,	 /* type, first */
	AST_IF,		 /* first, second, and perhaps third */
	AST_BLOCK,	 /* list */
};

struct ast {
	enum ast_kind kind;
	int op; /* a token kind */
	enum variable_scope scope;
	unsigned depth;
	struct loc loc;
	const char *start, *end; /* in the source */
	const char *text;
	uint64_t number;
	const struct type *number_type;
	struct ast_type *type;
	struct ast *first, *second, *third;
	struct ast *list;
	size_t list_count;
	struct ast *next;
};

/* What __attribute__ says about a layout. */
struct ast_attributes {
	bool is_packed;
	struct ast *alignment; /* or NULL */
};

/* A member, a parameter, an enumerator or a line of a translator. */
struct ast_field {
	const char *name; /* or NULL */
	struct loc loc;
	struct ast_type *type;
	struct ast *value; /* a member's is its width in bits */
	struct ast_attributes attributes;
	struct ast_field *next;
};

static inline size_t ast_count_fields(const struct ast_field *field)
{
	size_t count = 0;

	for (; field; field = field->next)
		count++;
	return count;
}

enum ast_type_kind {
	AST_TYPE_BASIC,	   /* basic */
	AST_TYPE_STRING,   /* nothing */
	AST_TYPE_NAMED,	   /* space, name; and fields, where it defines a struct, union or enum */
	AST_TYPE_POINTER,  /* target */
	AST_TYPE_ARRAY,	   /* target, and perhaps length */
	AST_TYPE_KEYED,	   /* target, fields: an associative array */
	AST_TYPE_FUNCTION, /* target, fields */
};

struct ast_type {
	enum ast_type_kind kind;
	enum type_namespace space;
	struct loc loc;
	bool is_userland;
	const struct type *basic;
	const char *name;
	struct ast_type *target;
	struct ast *length;
	struct ast_field *fields;
	struct ast_attributes attributes; /* of a definition */
	const struct type *defined;	  /* the checker's note that it has been through `fields` */
};

enum ast_declaration_kind {
	DECLARE_VARIABLE,
	DECLARE_EXTERN, /* a function too: it is checked and has no effect */
	DECLARE_TYPEDEF,
	DECLARE_TAG, /* one for each body of a struct, union or enum, wherever it stands */
	DECLARE_INLINE,
	DECLARE_TRANSLATOR,
};

struct ast_declaration {
	enum ast_declaration_kind kind;
	enum variable_scope scope;
	const char *name;
	struct loc loc;
	struct ast_type *type;	   /* a translator's output */
	struct ast *value;	   /* of an inline */
	struct ast_field *input;   /* of a translator */
	struct ast_field *members; /* of a translator */
	struct ast_attributes attributes;
	struct ast_declaration *next;
};

struct ast_description {
	const char *text;
	struct probe_description parts;
	uint32_t id; /* where the description is a number, else 0 */
	struct ast_description *next;
};

struct ast_clause {
	struct loc loc;
	struct ast_description *descriptions;
	struct ast *predicate; /* or NULL */
	struct ast *body;      /* an AST_BLOCK, or NULL */
	struct ast_clause *next;
};

/* From a provider block, which describes probes for the build of a program. */
struct ast_probe {
	const char *provider, *name;
	struct loc loc;
	struct ast_field *arguments;
	struct ast_probe *next;
};

/* One source. */
struct ast_unit {
	struct ast_probe *probes;
	struct ast_declaration *declarations;
	struct ast_clause *clauses;
};
