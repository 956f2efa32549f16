/*
 * checker.h - what the parts of the checker share.
 *
 * The checker turns syntax trees into IR. A function that can fail reports why and returns NULL
 * or -1.
 */
#pragma once

#include "dcore/check/request.h"
#include "dcore/check/scope.h"
#include "dcore/syntax/parse.h"

enum {
	MAX_TYPE_BYTES = INT32_MAX
};

/* What is known of the clause being checked. */
struct clause_context {
	const struct probe *probe; /* whose args it sees, or NULL if it is on none */
	bool used_args;
	bool used_file;		  /* it has a name that the probe's own file could define */
	unsigned dead_arms;	  /* around this code: those that a constant condition rules out */
	unsigned earlier_actions; /* on some path to here; bits of enum function_trait */
};

struct aggregation_entry {
	struct aggregation *aggregation;
	const char *function_name; /* NULL until it is assigned to */
	bool is_live;		   /* assigned to outside dead arms, whose use of it gives way */
};

struct unfinished_action {
	struct ir *action;
	const char *format;	   /* or NULL */
	const char *undefined_tag; /* for an aggregation that nothing assigns */
	bool is_dead;
};

struct checker {
	struct syntax syntax;
	const struct compile_request *request;
	struct program *program;
	struct arena *arena;
	struct diag *diag;
	const struct type *string_type;

	struct scope library, user_library, script;
	struct scope *scope;		/* of the text being checked */
	const struct binding *bindings; /* parameters of the inline or translator being expanded */
	struct table spelled_types;	/* text -> const struct type * */
	struct table shells;		/* a tagged struct's address -> struct symbol * */

	struct table counters; /* an array's name -> whether its first assignment is an update */
	struct table pointer_origins; /* a variable's index -> bits of enum pointer_origin */
	struct table aggregations;    /* name -> struct aggregation_entry */
	VEC(struct ir *) aggregates;
	VEC(struct unfinished_action) unfinished_actions;
	struct table enabled_probes; /* a probe's address -> struct enabled_probe * */
	struct clause_context clause;
	bool has_one_probe;  /* that clause */
	bool means_rawtp;    /* by a description with no provider */
	struct loc last_use; /* of the latest expression that is not in the built-in library */
	const char *program_absence; /* why a program lacked the last type that was sought */
	struct loc unchecked;	     /* a clause that could not be checked, for want of a probe */

	/* Spent so far, against the limits. */
	unsigned nesting;
	size_t nodes, weight, enablings;
	uint64_t variable_bytes;
};

/* report.c */
void *reject(struct checker *checker, struct loc loc, const char *tag, const char *format, ...)
	PRINTF_LIKE(4, 5);
const char *spell(struct checker *checker, const struct type *type);
/* The type of a value, or what it is if it has none. */
const char *describe(struct checker *checker, const struct ir *value);
const char *source_text(struct checker *checker, const struct ast *ast);
void *suggest(struct checker *checker, const char *prefix, const struct nearest *nearest);
/* As suggest(), for a name that an assignment would have declared. */
void *explain_undefined(struct checker *checker, const char *prefix, const struct nearest *nearest);
void *reject_too_deep(struct checker *checker, struct loc loc);
/* Brackets each function that can lead back to itself. */
bool descend(struct checker *checker, struct loc loc);
void ascend(struct checker *checker);

/* types.c */
const struct type *resolve_type(struct checker *checker, struct ast_type *ast);
/* A type that the compiler or a provider spells in D. The script's names do not affect it. */
const struct type *library_type(struct checker *checker, const char *text);
const struct type *pointer_to(struct checker *checker, const struct type *target);
/* The same type, as a program with pointers of that size has it. */
const struct type *in_program(struct checker *checker, const struct type *type, unsigned word_size);
/* For a pointer that is given another type: it still points where it did. */
const struct type *in_space_of(struct checker *checker, const struct type *type,
			       const struct ir *value);
/* The definition of a struct or union that was named before it; other types pass through. */
const struct type *complete_type(struct checker *checker, const struct type *type, struct loc loc,
				 const char *tag);
/* Whether a struct or union has been named, and is not one that the program or library defines. */
bool is_left_to_kernel(struct checker *checker, const struct type *record);
/* As complete_type(), and refuses void and functions. */
const struct type *object_type(struct checker *checker, const struct type *type, struct loc loc);
const struct type *member_type(struct checker *checker, struct ast_type *ast);
const struct type **resolve_keys(struct checker *checker, const struct ast_type *array,
				 size_t *count);

/* foreign.c: these give NULL with no error where there is no such name. */
/* A type of the file that the clause's probe is in. */
const struct type *find_own_type(struct checker *checker, enum type_namespace space,
				 const char *name, struct loc loc);
/* The kernel's or a program's, as its scope says. With none: the kernel's, or else the target's. */
const struct type *find_foreign_type(struct checker *checker, enum type_namespace space,
				     const char *name, struct loc loc);
struct ir *find_foreign_enumerator(struct checker *checker, const struct ast *name);
/* For a name with a backquote. It fails if there is none. */
struct ir *check_scoped_name(struct checker *checker, const struct ast *name);
/* The module of a probe in a program, or NULL. */
const char *probe_file(const struct probe *probe);

/* record.c */
struct symbol *record_symbol(struct checker *checker, enum type_namespace space, const char *name);
/* What `aligned` asks for, in bytes, or 0. */
int check_alignment(struct checker *checker, const struct ast_attributes *attributes,
		    int64_t *alignment);
const struct type *define_tagged(struct checker *checker, struct ast_type *ast);
/* Looks into anonymous members too, and gives the offset from the start of `record`. */
bool find_member(const struct type *record, const char *name, struct member *found);
void *reject_member(struct checker *checker, const struct type *record, const char *name,
		    struct loc loc, const char *tag);

/* declaration.c */
int declare_script(struct checker *checker, const struct ast_unit *unit);
/* Nothing is checked until it is used. */
int declare_library(struct checker *checker, struct scope *scope, const struct ast_unit *unit);
/* NULL with no error where there is none. */
struct symbol *find_symbol(struct checker *checker, enum symbol_space space, const char *name);
int resolve_symbol(struct checker *checker, struct symbol *symbol);

/* expression.c */
/* The result may be a translation that has not been expanded. */
struct ir *check_operand(struct checker *checker, const struct ast *ast);
struct ir *check_value(struct checker *checker, const struct ast *ast);
/* The keys of an AST_INDEX, not yet converted. */
struct ir **check_key_values(struct checker *checker, const struct ast *index);
struct ir *check_condition(struct checker *checker, const struct ast *ast, const char *tag);
struct ir *check_statement(struct checker *checker, const struct ast *ast);
/* For a kernel symbol whose type is not recorded. */
void *reject_untyped(struct checker *checker, const struct ast *symbol);
/* Both fail, with the tag, unless it is an integer constant. */
int read_constant(struct checker *checker, struct ir *constant, struct loc loc, const char *tag,
		  const char *what, int64_t *value);
int check_constant(struct checker *checker, const struct ast *ast, const char *tag,
		   const char *what, int64_t *value);

/* operator.c */
struct ir *check_arithmetic(struct checker *checker, const struct ast *ast);
struct ir *check_unary(struct checker *checker, const struct ast *ast);
/* The right side of an IR_UPDATE, and its operator. */
struct ir *update_operand(struct checker *checker, const struct ast *ast, const struct ir *target,
			  struct ir *right, enum ir_operator *op);

/* assignment.c */
struct ir *check_assignment(struct checker *checker, const struct ast *ast);
struct ir *check_increment(struct checker *checker, const struct ast *ast);
/* An array that ++ or += will declare holds integers, so an earlier clause may read it. */
void find_counters(struct checker *checker, const struct ast *ast);
bool is_new_counter(struct checker *checker, const struct ast *element);

/* scratch.c */
/* For each assignment. Fails if a lasting variable gets both scratch and traced addresses. */
int note_pointer_origin(struct checker *checker, const struct ir *target, const struct ir *value,
			struct loc loc);

/* name.c */
/* Of a symbol whose type is not recorded: only its address can be used. */
extern const struct type untyped_symbol;

/* `index` is NULL for a fact that takes none. */
struct ir *new_fact(struct checker *checker, enum fact fact, struct loc loc, struct ir **index);
struct ir *check_name(struct checker *checker, const struct ast *ast);
/* NULL with no error where the name takes no keys. */
struct ir *check_keyed_name(struct checker *checker, const struct ast *index);
/* Of arg0 to arg9, or -1. */
int argument_slot(const char *name);
bool is_builtin_variable(const char *name);
/* Whether assigning to the AST_NAME would make a new variable. */
bool is_new_name(struct checker *checker, const struct ast *name);
void *reject_undefined(struct checker *checker, const struct ast *name, const char *tag);

/* variable.c */
struct variable *new_variable(struct checker *checker, enum variable_scope scope, const char *name,
			      const struct type *type, struct loc loc);
struct ir *new_reference(struct checker *checker, const struct variable *variable, struct ir **keys,
			 struct loc loc);
/* Declares the variable or associative array that an AST_NAME or AST_INDEX names. */
struct ir *create_by_assignment(struct checker *checker, const struct ast *target,
				const struct type *type);
/* The keys of an AST_INDEX, converted. */
struct ir **check_keys(struct checker *checker, const struct ast *index, const struct type **types,
		       size_t count);
/* The type under which a value is filed as a key. */
const struct type *key_type(struct checker *checker, const struct ir *key);
bool fits_key(const struct ir *key, const struct type *type);
/* An array whose every store would be dropped is an error. */
int check_room_for_elements(struct checker *checker);
int limit_keys(struct checker *checker, size_t count, struct loc loc);
/* A new clause-local variable that holds the value; `store` is the assignment to it. */
struct ir *spill(struct checker *checker, struct ir *value, struct ir **store);

/* access.c */
struct ir *check_member(struct checker *checker, const struct ast *ast);
struct ir *check_index(struct checker *checker, const struct ast *ast);
struct ir *check_dereference(struct checker *checker, const struct ast *ast);
struct ir *dereference(struct checker *checker, struct ir *pointer, struct loc loc);
struct ir *check_address(struct checker *checker, const struct ast *ast);
/* The address of an array's first element or of a string's text; other values pass through. */
struct ir *decay(struct checker *checker, struct ir *value);
/* `count` of what the pointer points at, in bytes. */
struct ir *scale(struct checker *checker, const struct type *pointer, struct ir *count);

/* computed.c */
bool is_handle_type(const struct type *type);
bool is_handle(const struct ir *record);
struct ir *translate_handle(struct checker *checker, struct ir *record);
/* The handle for a pointer that was translated from a number. Other values pass through. */
struct ir *numbered_handle(struct checker *checker, struct ir *value);
/* Makes curthread a kthread_t if only that has the member. Other values pass through. */
struct ir *thread_with_member(struct checker *checker, struct ir *value, const char *name);

/* durations.c */
/* For a checked program, where the host lacks FACT_TIMESTAMP. */
int restrict_to_durations(struct checker *checker);

/* inline.c */
/* `index` is NULL unless the inline is an array. */
struct ir *expand_inline(struct checker *checker, struct symbol *symbol, const struct ast *index,
			 struct loc loc);
int check_inline_declaration(struct checker *checker, struct symbol *symbol);

/* translator.c */
int check_translator_declaration(struct checker *checker, struct translator *translator);
struct ir *translate(struct checker *checker, const struct type *output, struct ir *input,
		     struct loc loc);
struct ir *translated_member(struct checker *checker, const struct ir *value,
			     const struct member *member, struct loc loc);
/* Narrows a translation to the members that it gives values; anything else passes through. */
struct ir *without_missing_members(struct checker *checker, struct ir *value);
/* Expands a translation into a whole struct; other values, and NULL, pass through. */
struct ir *materialize(struct checker *checker, struct ir *value);

/* arguments.c */
struct ir *new_argument(struct checker *checker, unsigned slot, struct loc loc);
bool is_args(const struct ast *ast);
struct ir *check_argument_by_index(struct checker *checker, const struct ast *index);
struct ir *check_argument_by_name(struct checker *checker, const struct ast *member);
/* args->NAME, or `otherwise` if the probe has no such argument. */
struct ir *check_argument_or(struct checker *checker, const struct ast *member,
			     const struct ast *otherwise);
struct ir *check_all_arguments(struct checker *checker, struct loc loc);
const struct signature *probe_signature(struct checker *checker, const struct probe *probe);
/* Forgets a failure that may have come from there being no probe to give args its types. */
int forgive_unknown_args(struct checker *checker);

/* call.c */
struct ir *check_call(struct checker *checker, const struct ast *ast);
struct ir *trace_implicitly(struct checker *checker, const struct ast *ast, struct ir *value);
bool is_builtin_function(const char *name);

/* action.c */
/* Of what `function`, such as ufunc(), gives. */
const struct type *symbol_type(struct checker *checker, const char *function, bool is_user,
			       enum symbol_style style);

/* aggregation.c */
struct ir *check_aggregation_name(struct checker *checker, const struct ast *ast);
struct ir *check_aggregate(struct checker *checker, const struct ast *assignment);
void *reject_bare_aggregation(struct checker *checker, const struct ir *name);
/* What must wait until every assignment to an aggregation has been seen. */
int finish_aggregations(struct checker *checker);

/* raw_arguments.c */
/* Whether the slot is an event's field that is too small for the type, a pointer to a struct. */
bool is_field_taken_for_pointer(struct checker *checker, const struct probe *probe, unsigned slot,
				const struct type *type);
/* Sees each clause before any is checked. */
void look_for_raw_arguments(struct checker *checker, const struct ast_clause *clause);
/* Replaces the description's sdt probes, from `first` on, if the program means rawtp. */
int prefer_raw_probes(struct checker *checker, const struct ast_description *description,
		      probe_list *matches, size_t first);

/* matching.c */
int match_parts(const struct compile_request *request, const struct probe_description *parts,
		probe_list *matches, struct diag *diag);
/* Whether a probe that can fire matches. */
bool has_probe(struct checker *checker, const struct probe_description *parts);
enum {
	MATCHED_NOTHING = -2 /* an error, for which no provider gives a reason */
};

int match_description(struct checker *checker, const struct ast_description *description,
		      probe_list *matches);
/* Adds a note to that error. It searches every probe, so it is only for one that is not forgiven.
 */
void suggest_description(struct checker *checker, const struct ast_description *description);
const char *probe_title(struct checker *checker, const struct probe *probe);

/* clause.c */
int enable_clause(struct checker *checker, const struct ast_clause *ast, struct source *source);
