/*
 * writer.h - a shell script as it is being written.
 *
 * Whatever comes from the D program is quoted by these functions, so it stays text.
 */
#pragma once

#include "histtrigger/pushdown.h"

/* What a script may need of parts/, where each lies between "#if name" and "#end". */
enum script_part {
	SCRIPT_AVERAGES,
	SCRIPT_BUCKETS,
	SCRIPT_CALLS,
	SCRIPT_CHAIN,
	SCRIPT_COUNTS,
	SCRIPT_ESCAPES,
	SCRIPT_EVENTS,
	SCRIPT_EXTREMES,
	SCRIPT_FIND_CALL,
	SCRIPT_HEADING,
	SCRIPT_KEY,
	SCRIPT_MERGE,
	SCRIPT_NAME,
	SCRIPT_ROWS,
	SCRIPT_TEXT,
	SCRIPT_TRACED_TEXT,
	SCRIPT_PARTS
};

struct writer {
	struct pushdown *pushdown;
	struct plan *plan;
	struct arena *arena;
	bool uses[SCRIPT_PARTS];
	struct strbuf definitions; /* of functions and lists, apart from the fixed ones */
	VEC(const char *) name_lists;
	struct diag *diag;
};

/* A value to print: a word of the shell, and its type in D. */
struct word {
	const char *text; /* for a number, an arithmetic expression; else quoted */
	const struct type *type;
};

/* Returns -1. `advice` may be NULL. */
int writer_refuse(struct writer *writer, struct loc loc, const char *reason, const char *advice);
/* In double quotes. The dummy pids of the script and its target become variables. */
const char *writer_quote(struct writer *writer, const char *text);
/* An expression for a number, given one for its input. */
const char *writer_number(struct writer *writer, const struct operand *operand, const char *input);
const char *writer_narrow(struct writer *writer, const char *number, unsigned size, bool is_signed);
/* The variable that lists the variant's system calls by number. */
const char *writer_call_names(struct writer *writer, const struct variant *variant);

/* Appends a printf command. `aggregated` is for the conversions with @. */
int writer_printf(struct writer *writer, struct strbuf *out, const struct ir *action,
		  const struct word *words, const struct word *aggregated);
/* Appends the commands for a printf() or a trace(). */
int writer_action(struct writer *writer, struct strbuf *out, const struct ir *action,
		  const struct word *words);
/* What comes before and after a clause's output, unless the program is quiet. */
void writer_begin_record(struct writer *writer, struct strbuf *out, const char *cpu,
			 const struct probe *probe);
void writer_end_record(struct writer *writer, struct strbuf *out);

/* tables.c: appends the commands that print an aggregation. `printa` may be NULL. */
int write_aggregation(struct writer *writer, struct strbuf *out,
		      const struct aggregation *aggregation, const struct ir *printa);
/* tables.c: appends the commands that report the drops of tables with no aggregation. */
void write_drop_checks(struct writer *writer, struct strbuf *out);
/* events.c: plans a clause that only prints, and appends its arms of print_event's case. */
int write_printing_job(struct writer *writer, struct strbuf *out, struct job *job);
