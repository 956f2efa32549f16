/* options.h - the settings of -x, #pragma D option and setopt(). */
#pragma once

#include <stdint.h>

#include "dcore/base/diag.h"

enum buffer_policy {
	BUFFER_SWITCH,
	BUFFER_FILL,
	BUFFER_RING
};

enum pushdown_mode {
	PUSHDOWN_AUTO,
	PUSHDOWN_OFF,
	PUSHDOWN_REQUIRE
};

enum syscall_view {
	SYSCALL_VIEW_AUTO,
	SYSCALL_VIEW_LINUX,
	SYSCALL_VIEW_CLASSIC
};

enum output_format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_FOLDED,
	FORMAT_OPENMETRICS,
	FORMAT_STRICT_OPENMETRICS,
	FORMAT_CSV
};

enum bar_encoding {
	ENCODING_AUTO,
	ENCODING_ASCII,
	ENCODING_UTF8
};

/* `percentiles` has a bit for each of these. */
#define PERCENTILE_CHOICES "1, 5, 10, 25, 50, 75, 90, 95, 99, 99.9, 99.99"

/* Bits of `without`. */
enum {
	WITHOUT_HIST = 1 << 0,
	WITHOUT_EPROBE = 1 << 1,
	WITHOUT_KPROBE = 1 << 2,
	WITHOUT_BTF = 1 << 3,
	WITHOUT_PERF = 1 << 4,
};

enum {
	MOST_OPTIONS = 160
};

/* Sizes are in bytes, and rates are periods in nanoseconds. */
struct options {
	/* The compiler */
	bool anydefs, argref, cpp, defaultargs, destructive, empty, prune, pspec, verbose, zdefs;
	/* The VM */
	int64_t aggsize, dynvarsize, nspec, scratchsize, specsize, strsize;
	int64_t stackframes, ustackframes;
	/* Output */
	int64_t printsize;
	bool agghist, aggpack, aggsortkey, aggsortrev, aggzoom, flowindent, quiet, rawbytes;
	int64_t aggsortkeypos, aggsortpos, stackindent;
	enum output_format oformat;
	enum bar_encoding encoding;
	unsigned percentiles;
	int64_t viewrate; /* 0 leaves it to each view */
	/* The backend */
	int64_t bufsize, maxkprobes, maxuprobes, switchrate;
	int64_t statusrate;  /* 0 unless it is given */
	int64_t ustackbytes; /* of a user stack that are copied to be walked */
	int64_t copysize;    /* the most that a copyin() of run-time length captures */
	int64_t recordsize;  /* the most that a recording keeps, or 0 */
	int64_t snapshots;   /* the most copies of it that snapshot() saves */
	int64_t histsize;    /* the rows of a table in the kernel */
	int64_t cpu;	     /* the only CPU to trace, or -1 */
	enum buffer_policy bufpolicy;
	enum pushdown_mode pushdown;
	enum syscall_view syscallnames;
	bool lookback;	  /* clauses run before --from too, for their variables */
	bool noshortcuts; /* every record takes the general path, for the others to be compared with
			   */
	unsigned without;

	bool is_given[MOST_OPTIONS]; /* see options_is_given() */
};

/* The most characters in a string, since strsize counts the NUL. */
static inline size_t longest_string(const struct options *options)
{
	return options->strsize - 1;
}

void options_init(struct options *options);
/* `value` is NULL where only the name was given. */
int options_set(struct options *options, const char *name, const char *value, struct loc loc,
		struct diag *diag);
/* Whether it has been set, even to its default. */
bool options_is_given(const struct options *options, const char *name);
/* A line for each given option that has no effect here, and would show in DTrace's output. */
void options_add_caveats(const struct options *options, struct strbuf *lines);
/* As options_set(), but refuses an option that cannot change once tracing has begun. */
int options_set_while_running(struct options *options, const char *name, const char *value,
			      struct diag *diag);
