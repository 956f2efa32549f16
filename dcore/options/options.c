#include "dcore/options/options.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "dcore/base/nearest.h"
#include "dcore/base/period.h"
#include "dcore/base/text.h"

#define KIB INT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)

enum value_kind {
	VALUE_FLAG,
	VALUE_COUNT,
	VALUE_SIZE, /* or one of `words`, if it has any */
	VALUE_RATE,
	VALUE_CHOICE, /* one of `words`, stored as its index */
	VALUE_SET,    /* several of `words`, stored as a bit for each */
	VALUE_TEXT,   /* says what to load or run, which is not for a script to choose */
	VALUE_ANY,    /* or none */
	VALUE_VERSION,
};

struct option_row {
	const char *name;
	enum value_kind kind;
	int offset; /* or NO_EFFECT */
	int64_t initial, least, most;
	const char *words;
	bool can_change;    /* through setopt() */
	const char *caveat; /* what DTrace would print, where having no effect shows */
};

#define AT(member) offsetof(struct options, member)
#define NO_EFFECT (-1)

static const struct option_row rows[] = {
	{ "agghist", VALUE_FLAG, AT(agghist), .can_change = true },
	{ "aggpack", VALUE_FLAG, AT(aggpack), .can_change = true },
	{ "aggsize", VALUE_SIZE, AT(aggsize), .initial = 512 * MIB, .least = 128,
	  .most = KIB * GIB },
	{ "aggsortkey", VALUE_FLAG, AT(aggsortkey), .can_change = true },
	{ "aggsortkeypos", VALUE_COUNT, AT(aggsortkeypos), .can_change = true },
	{ "aggsortpos", VALUE_COUNT, AT(aggsortpos), .can_change = true },
	{ "aggsortrev", VALUE_FLAG, AT(aggsortrev), .can_change = true },
	{ "aggzoom", VALUE_FLAG, AT(aggzoom), .can_change = true },
	{ "anydefs", VALUE_FLAG, .offset = AT(anydefs) },
	{ "argref", VALUE_FLAG, .offset = AT(argref) },
	{ "bufpolicy", VALUE_CHOICE, AT(bufpolicy), .words = "switch, fill, ring" },
	{ "bufsize", VALUE_SIZE, AT(bufsize), .initial = 4 * MIB, .least = 64, .most = 16 * GIB },
	{ "copysize", VALUE_SIZE, AT(copysize), .initial = 512, .least = 1, .most = 2 * KIB },
	{ "cpp", VALUE_FLAG, .offset = AT(cpp) },
	{ "cpu", VALUE_COUNT, AT(cpu), .initial = -1, .most = 8191 },
	{ "defaultargs", VALUE_FLAG, .offset = AT(defaultargs) },
	{ "destructive", VALUE_FLAG, .offset = AT(destructive) },
	{ "dynvarsize", VALUE_SIZE, AT(dynvarsize), .initial = 256 * MIB },
	{ "empty", VALUE_FLAG, .offset = AT(empty) },
	{ "encoding", VALUE_CHOICE, AT(encoding), .words = "auto, ascii, utf8" },
	{ "flowindent", VALUE_FLAG, AT(flowindent), .can_change = true },
	{ "histsize", VALUE_COUNT, AT(histsize), .initial = 32 * KIB, .least = 128,
	  .most = 128 * KIB },
	{ "lookback", VALUE_FLAG, .offset = AT(lookback) },
	{ "noshortcuts", VALUE_FLAG, .offset = AT(noshortcuts) },
	{ "maxkprobes", VALUE_COUNT, AT(maxkprobes), .initial = 500 },
	{ "maxuprobes", VALUE_COUNT, AT(maxuprobes), .initial = 50000 },
	{ "nspec", VALUE_COUNT, AT(nspec), .initial = 1, .most = MIB },
	{ "oformat", VALUE_CHOICE, AT(oformat),
	  .words = "text, json, folded, openmetrics, openmetrics-strict, csv" },
	{ "percentiles", VALUE_SET, AT(percentiles), .words = PERCENTILE_CHOICES },
	{ "printsize", VALUE_SIZE, AT(printsize), .initial = KIB, .can_change = true },
	{ "prune", VALUE_FLAG, .offset = AT(prune) },
	{ "pspec", VALUE_FLAG, .offset = AT(pspec) },
	{ "pushdown", VALUE_CHOICE, AT(pushdown), .words = "auto, off, require" },
	{ "quiet", VALUE_FLAG, AT(quiet), .can_change = true },
	{ "rawbytes", VALUE_FLAG, AT(rawbytes), .can_change = true },
	{ "recordsize", VALUE_SIZE, AT(recordsize), .least = KIB, .most = KIB * GIB },
	{ "scratchsize", VALUE_SIZE, AT(scratchsize), .initial = 64 * KIB, .most = 256 * MIB },
	{ "snapshots", VALUE_COUNT, AT(snapshots), .initial = 10 },
	{ "specsize", VALUE_SIZE, AT(specsize), .initial = 4 * MIB },
	{ "stackframes", VALUE_COUNT, AT(stackframes), .initial = 20, .least = 1, .most = KIB },
	{ "stackindent", VALUE_COUNT, AT(stackindent), .initial = 14, .most = KIB,
	  .can_change = true },
	{ "statusrate", VALUE_RATE, AT(statusrate), .can_change = true },
	{ "strsize", VALUE_SIZE, AT(strsize), .initial = 256, .least = 2, .most = MIB },
	{ "switchrate", VALUE_RATE, AT(switchrate), .initial = SECOND / 10, .can_change = true },
	{ "syscallnames", VALUE_CHOICE, AT(syscallnames), .words = "auto, linux, classic" },
	{ "ustackbytes", VALUE_SIZE, AT(ustackbytes), .initial = 16 * KIB, .least = 8,
	  .most = 60 * KIB },
	{ "ustackframes", VALUE_COUNT, AT(ustackframes), .initial = 100, .least = 1, .most = KIB },
	{ "verbose", VALUE_FLAG, .offset = AT(verbose) },
	{ "viewrate", VALUE_RATE, AT(viewrate), .least = 1000, .most = 86400 * SECOND },
	{ "without", VALUE_SET, AT(without), .words = "hist, eprobe, kprobe, btf, perf" },
	{ "zdefs", VALUE_FLAG, .offset = AT(zdefs) },

	/* The command line acts on these before it compiles anything. */
	{ "btfpath", VALUE_TEXT, .offset = NO_EFFECT },
	{ "cppargs", VALUE_TEXT, .offset = NO_EFFECT },
	{ "cpphdrs", VALUE_TEXT, .offset = NO_EFFECT },
	{ "cpppath", VALUE_TEXT, .offset = NO_EFFECT },
	{ "define", VALUE_TEXT, .offset = NO_EFFECT },
	{ "incdir", VALUE_TEXT, .offset = NO_EFFECT },
	{ "libdir", VALUE_TEXT, .offset = NO_EFFECT },
	{ "setenv", VALUE_TEXT, .offset = NO_EFFECT },
	{ "stdc", VALUE_CHOICE, NO_EFFECT, .words = "a, c, s, t" },
	{ "types", VALUE_TEXT, .offset = NO_EFFECT },
	{ "undef", VALUE_TEXT, .offset = NO_EFFECT },
	{ "unsetenv", VALUE_TEXT, .offset = NO_EFFECT },

	/* These tune parts of DTrace that have no counterpart here. Scripts may still set them. */
	{ "aggpercpu", VALUE_FLAG, NO_EFFECT,
	  .caveat = "only totals are printed; add cpu to the keys for each CPU's part" },
	{ "aggrate", VALUE_RATE, NO_EFFECT, .can_change = true },
	{ "amin", VALUE_ANY, .offset = NO_EFFECT },
	{ "bpflog", VALUE_FLAG, .offset = NO_EFFECT },
	{ "bpflogsize", VALUE_SIZE, .offset = NO_EFFECT },
	{ "bufresize", VALUE_CHOICE, NO_EFFECT, .words = "auto, manual" },
	{ "cleanrate", VALUE_RATE, .offset = NO_EFFECT },
	{ "core", VALUE_FLAG, .offset = NO_EFFECT },
	{ "ctfpath", VALUE_TEXT, .offset = NO_EFFECT },
	{ "ctypes", VALUE_ANY, .offset = NO_EFFECT },
	{ "debug", VALUE_ANY, .offset = NO_EFFECT },
	{ "debugassert", VALUE_ANY, .offset = NO_EFFECT },
	{ "disasm", VALUE_COUNT, .offset = NO_EFFECT },
	{ "dofstashpath", VALUE_TEXT, .offset = NO_EFFECT },
	{ "droptags", VALUE_FLAG, .offset = NO_EFFECT },
	{ "dtypes", VALUE_ANY, .offset = NO_EFFECT },
	{ "errtags", VALUE_FLAG, .offset = NO_EFFECT },
	{ "evaltime", VALUE_CHOICE, NO_EFFECT, .words = "exec, preinit, postinit, main" },
	{ "iregs", VALUE_COUNT, NO_EFFECT, .least = 1, .most = 8 },
	{ "jstackframes", VALUE_COUNT, .offset = NO_EFFECT },
	{ "jstackstrsize", VALUE_SIZE, .offset = NO_EFFECT },
	{ "kdefs", VALUE_FLAG, .offset = NO_EFFECT },
	{ "knodefs", VALUE_FLAG, .offset = NO_EFFECT },
	{ "late", VALUE_CHOICE, NO_EFFECT, .words = "dynamic, static" },
	{ "lazyload", VALUE_FLAG, .offset = NO_EFFECT },
	{ "ldpath", VALUE_TEXT, .offset = NO_EFFECT },
	{ "linkmode", VALUE_CHOICE, NO_EFFECT, .words = "dynamic, kernel, primary, static" },
	{ "linknommap", VALUE_FLAG, .offset = NO_EFFECT },
	{ "linktype", VALUE_CHOICE, NO_EFFECT, .words = "dof, elf" },
	{ "lockmem", VALUE_SIZE, NO_EFFECT, .words = "unlimited" },
	{ "maxframes", VALUE_COUNT, .offset = NO_EFFECT },
	{ "modpath", VALUE_TEXT, .offset = NO_EFFECT },
	{ "nolibs", VALUE_FLAG, .offset = NO_EFFECT },
	{ "noresolve", VALUE_FLAG, NO_EFFECT, .caveat = "user addresses are named all the same" },
	{ "nusdtprobes", VALUE_COUNT, .offset = NO_EFFECT },
	{ "pcapsize", VALUE_SIZE, .offset = NO_EFFECT },
	{ "pgmax", VALUE_COUNT, .offset = NO_EFFECT },
	{ "preallocate", VALUE_SIZE, .offset = NO_EFFECT },
	{ "procfspath", VALUE_TEXT, .offset = NO_EFFECT },
	{ "quietresize", VALUE_FLAG, NO_EFFECT, .can_change = true },
	{ "strip", VALUE_FLAG, .offset = NO_EFFECT },
	{ "syslibdir", VALUE_TEXT, .offset = NO_EFFECT },
	{ "sysslice", VALUE_ANY, .offset = NO_EFFECT },
	{ "temporal", VALUE_FLAG, .offset = NO_EFFECT },
	{ "tree", VALUE_COUNT, .offset = NO_EFFECT },
	{ "tregs", VALUE_COUNT, .offset = NO_EFFECT },
	{ "udefs", VALUE_FLAG, .offset = NO_EFFECT },
	{ "unodefs", VALUE_FLAG, .offset = NO_EFFECT },
	{ "useruid", VALUE_COUNT, .offset = NO_EFFECT },
	{ "version", VALUE_VERSION, .offset = NO_EFFECT },
	{ "zone", VALUE_CHOICE, NO_EFFECT, .words = "global, 0" },
};

/* The word's place in a list such as "auto, off", or -1. */
static int word_index(const char *words, const char *word, size_t length)
{
	for (int index = 0; *words; index++) {
		size_t size = strcspn(words, ",");

		if (size == length && !strncasecmp(words, word, length))
			return index;
		words += size + strspn(words + size, ", ");
	}
	return -1;
}

static bool is_among(const char *words, const char *word)
{
	return word_index(words, word, strlen(word)) >= 0;
}

static bool parse_amount(enum value_kind kind, const char *text, int64_t *number)
{
	char *suffix;

	if (kind == VALUE_RATE) {
		*number = (int64_t)period_parse(text);
		return *number > 0;
	}
	errno = 0;
	*number = strtoll(text, &suffix, text_starts_with(text, "0x") ? 16 : 10);
	if (!isdigit((unsigned char)*text) || errno)
		return false;
	if (!*suffix)
		return true;

	int power = kind == VALUE_SIZE ? 1 + word_index("k, m, g, t", suffix, strlen(suffix)) : 0;

	return power && !__builtin_mul_overflow(*number, INT64_C(1) << 10 * power, number);
}

static bool parse_set(const char *words, const char *text, int64_t *bits)
{
	for (*bits = 0;; text++) {
		size_t length = strcspn(text, ",");
		int index = word_index(words, text, length);

		if (index < 0)
			return false;
		*bits |= 1 << index;
		text += length;
		if (!*text)
			return true;
	}
}

static bool parse_flag(const char *text, int64_t *value)
{
	*value = !text || is_among("yes, true, on, set, enable, enabled", text);
	return *value || is_among("no, false, off, unset, disable, disabled", text) ||
	       parse_amount(VALUE_COUNT, text, value);
}

/* Such as 1.6.3. Every one up to 2.0 is a part of this language. */
static bool is_known_version(const char *text)
{
	return !text[strspn(text, "0123456789.")] &&
	       (text_starts_with(text, "1.") || text_starts_with(text, "2.0.") ||
		!strcmp(text, "2.0"));
}

static bool parse_value(const struct option_row *row, const char *text, int64_t *value)
{
	if (row->kind == VALUE_FLAG)
		return parse_flag(text, value);
	if (!text)
		return row->kind == VALUE_ANY;
	switch (row->kind) {
	case VALUE_CHOICE:
		*value = word_index(row->words, text, strlen(text));
		return *value >= 0;
	case VALUE_SET:
		return parse_set(row->words, text, value);
	case VALUE_TEXT:
	case VALUE_ANY:
		return true;
	case VALUE_VERSION:
		return is_known_version(text);
	default:
		if (row->words && is_among(row->words, text))
			return true;
		return parse_amount(row->kind, text, value) && *value >= row->least &&
		       (!row->most || *value <= row->most);
	}
}

static void store(struct options *options, const struct option_row *row, int64_t value)
{
	if (row->offset == NO_EFFECT)
		return;

	void *member = (char *)options + row->offset;

	if (row->kind == VALUE_FLAG)
		*(bool *)member = value;
	else if (row->kind == VALUE_CHOICE)
		*(unsigned *)member = value;
	else if (row->kind == VALUE_SET)
		*(unsigned *)member |= value;
	else
		*(int64_t *)member = value;
}

static char *describe_values(const struct option_row *row)
{
	static const char *const phrases[] = {
		[VALUE_FLAG] = "yes or no",
		[VALUE_COUNT] = "a whole number",
		[VALUE_SIZE] = "a size such as 512, 64k or 4m",
		[VALUE_RATE] = "a rate such as 10hz or 100ms",
		[VALUE_CHOICE] = "one of ",
		[VALUE_SET] = "a list of ",
		[VALUE_TEXT] = "a value",
		[VALUE_ANY] = "anything",
		[VALUE_VERSION] = "a version of D from 1.0 to 2.0",
	};

	if (row->most)
		return xasprintf("%s, from %lld to %lld", phrases[row->kind], (long long)row->least,
				 (long long)row->most);
	return xasprintf("%s%s%s", phrases[row->kind],
			 row->kind == VALUE_SIZE && row->words ? ", or " : "", row->words ?: "");
}

static const struct option_row *find_row(const char *name, struct loc loc, struct diag *diag)
{
	struct nearest nearest = { .word = name };

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		if (!strcmp(rows[i].name, name))
			return &rows[i];
		nearest_offer(&nearest, rows[i].name);
	}
	/* DTrace too fails with it, unless a program has been running since boot. */
	if (!strcmp(name, "grabanon")) {
		diag_error(diag, loc, "D_UNSUPPORTED",
			   "option grabanon is not supported: there is no anonymous tracing");
		return NULL;
	}
	diag_error(diag, loc, "D_PRAGMA_OPTSET", "there is no option named '%s'", name);
	if (nearest.best)
		diag_note(diag, NO_LOC, "did you mean '%s'?", nearest.best);
	return NULL;
}

void options_init(struct options *options)
{
	*options = (struct options){ 0 };
	for (size_t i = 0; i < COUNT_OF(rows); i++)
		store(options, &rows[i], rows[i].initial);
}

int options_set(struct options *options, const char *name, const char *value, struct loc loc,
		struct diag *diag)
{
	const struct option_row *row = find_row(name, loc, diag);
	int64_t number = 0;

	if (!row)
		return -1;
	if (row->kind == VALUE_TEXT && loc.line_start)
		return diag_error(diag, loc, "D_PRAGMA_OPTSET",
				  "option %s can be set only on the command line", name);
	if (!parse_value(row, value, &number)) {
		autofree char *wanted = describe_values(row);

		return diag_error(diag, loc, "D_PRAGMA_OPTSET", "option %s takes %s, not '%s'",
				  name, wanted, value ? value : "");
	}
	store(options, row, number);
	options->is_given[row - rows] = true;
	return 0;
}

bool options_is_given(const struct options *options, const char *name)
{
	_Static_assert(COUNT_OF(rows) <= MOST_OPTIONS, "each option needs a place in is_given");

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		if (!strcmp(rows[i].name, name))
			return options->is_given[i];
	return false;
}

void options_add_caveats(const struct options *options, struct strbuf *lines)
{
	for (size_t i = 0; i < COUNT_OF(rows); i++)
		if (rows[i].caveat && options->is_given[i])
			strbuf_printf(lines, "option %s has no effect: %s\n", rows[i].name,
				      rows[i].caveat);
}

int options_set_while_running(struct options *options, const char *name, const char *value,
			      struct diag *diag)
{
	const struct option_row *row = find_row(name, NO_LOC, diag);

	if (row && !row->can_change)
		return diag_fail(diag, "option %s cannot change once tracing has begun", name);
	return row ? options_set(options, name, value, NO_LOC, diag) : -1;
}
