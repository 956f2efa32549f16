/* tool.h - what a D file declares about itself with #pragma tool. See docs/tools.md. */
#pragma once

#include "dcore/base/arena.h"
#include "dcore/base/diag.h"

enum parameter_type {
	PARAMETER_SWITCH,
	PARAMETER_INT,
	PARAMETER_STRING,
	PARAMETER_DURATION,  /* an int, which also ends the run */
	PARAMETER_PROCESS,   /* an int, which is also -p */
	PARAMETER_COMMAND,   /* a string, which is also -c */
	PARAMETER_CONDITION, /* D that gives a truth value, which is true if there is none */
	PARAMETER_TEXT,	     /* D that gives a string */
	PARAMETER_OPTION,    /* no constant: the value of the option of this name */
	PARAMETER_LISTING,   /* a switch, which is also -l */
	PARAMETER_FORMATS,   /* a switch, which is also -lv */
};

/* A flag or an operand. */
struct parameter {
	char letter; /* 0 for an operand */
	enum parameter_type type;
	const char *name, *help;
	const char *preset; /* NULL for an operand that must be given */
	const char *given;  /* by the command line, or NULL */
	struct parameter *next;
};

struct tool {
	const char *name, *text;
	const char *summary, *notes;
	const char *always; /* the letters of flags that ask for what it does anyway */
	/* The letters of flags that an incident does not record for; "" for the whole tool; or
	 * NULL. */
	const char *no_incident;
	struct parameter *parameters;
};

static inline bool takes_value(const struct parameter *parameter)
{
	return parameter->type != PARAMETER_SWITCH && parameter->type < PARAMETER_LISTING;
}

/* Whether it is only a constant of the program, and so could be left open. */
static inline bool can_be_variable(const struct parameter *parameter)
{
	return parameter->type <= PARAMETER_STRING;
}

/* Fills in the rest of a tool that has its name and text. */
int tool_read(struct tool *tool, struct arena *arena, struct diag *diag);
/* The first line of an error, without its place, tag and advice. */
void tool_give_reason(const struct diag *failure, struct strbuf *out);
const char *tool_help(const struct tool *tool, struct arena *arena);
