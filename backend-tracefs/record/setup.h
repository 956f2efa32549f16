/* setup.h - what a recording says of its run before the first firing: all a compiler asks. */
#pragma once

#include "backend-tracefs/offline/input/wire.h"
#include "dcore/analysis/needs.h"
#include "dcore/compile.h"

/* What every firing has, whatever the recorded script read. */
#define BASIC_FACTS                                                                      \
	(FACT_BIT(FACT_PID) | FACT_BIT(FACT_PPID) | FACT_BIT(FACT_EXECNAME) |            \
	 FACT_BIT(FACT_TASK_PID) | FACT_BIT(FACT_TASK_PPID) | FACT_BIT(FACT_TASK_NAME) | \
	 FACT_BIT(FACT_TASK_FNAME) | FACT_BIT(FACT_PROGENYOF))
/* These follow from the firing itself, and are not saved. */
#define DERIVED_FACTS                                                                \
	(FACT_BIT(FACT_WALLTIMESTAMP) | FACT_BIT(FACT_IPL) | FACT_BIT(FACT_CALLER) | \
	 FACT_BIT(FACT_STACKDEPTH))

/* The VM may ask the host for one of its own too. */
static inline bool fact_is_derived(enum fact fact)
{
	return fact < FIRST_HOST_FACT || (FACT_BIT(fact) & DERIVED_FACTS);
}

/* How the script of `dtracefs incident` begins. Its target only says when the run ends. */
#define INCIDENT_MARK "/* incident */\n"

/* Memory that was copied at a probe. */
struct saved_read {
	const char *base; /* spells the pointer that the offset is from */
	int64_t offset;
	uint32_t size;
	bool is_text;
};

/* A fact of the descriptor or the thread that is in a slot. */
struct slot_question {
	enum fact fact;
	unsigned slot;
};

struct saved_probe {
	struct probe probe;
	bool is_builtin, has_stack, has_ustack;
	bool comes_through_perf;
	bool was_off; /* a description matched it, but no clause that could run */
	const struct signature *signature; /* or NULL */
	uint64_t slots;
	uint64_t pointer_slots; /* what lies behind the others comes with them */
	uint64_t facts;
	VEC(struct saved_read) reads;
	VEC(struct slot_question) questions; /* for the recorder to ask at each firing; not saved */
};

/* Providers know other names for their probes, so what each description matched is kept. */
struct saved_description {
	struct probe_description parts;
	VEC(size_t) probes;
};

/* The first four are the file's numbers for the type_namespaces. */
enum saved_name_kind {
	NAME_TYPEDEF,
	NAME_STRUCT,
	NAME_UNION,
	NAME_ENUM,
	NAME_ENUMERATOR,
	NAME_SYMBOL,
	NAME_KINDS
};

struct saved_name {
	enum saved_name_kind kind;
	const char *module, *name; /* "" for any module */
	int64_t value;
	const struct type *type;
};

struct setup {
	struct arena arena;
	const char *script; /* with its arguments */
	const char *warnings;
	const char *time_zone; /* as TZ takes it */
	int64_t target, wall_clock_offset;
	struct process_ids ids;
	uint64_t random_seed;
	int cpu_count;
	enum syscall_view call_view; /* of its syscall probes; SYSCALL_VIEW_AUTO if not saved */
	bool is_narrowed;	     /* the kernel left out firings that the script did not want */
	VEC(const char *) filtered;  /* "system:event", of which it left out some records */
	VEC(struct saved_name) names;
	VEC(struct saved_probe) probes;
	VEC(struct saved_description) descriptions;
	VEC(enum fact) facts; /* by the file's numbers; FACT_COUNT if unknown. Set by reading. */
};

bool setup_is_of_incident(const struct setup *setup);
void setup_write(const struct setup *setup, struct strbuf *out);
/* Fills a zeroed setup, which then points into the bytes. False if they make no sense. */
bool setup_read(struct setup *setup, struct span bytes);
void setup_free(struct setup *setup);
/* A probe's id and its four parts. */
void setup_put_title(struct strbuf *out, const struct probe *probe);
struct probe setup_take_title(struct setup *setup, struct cursor *cursor);

/* Spells the request's script, so that a replay can tell whether it runs the same one. */
const char *setup_spell_script(struct setup *setup, const struct compile_request *request);
struct saved_read setup_spell_read(struct setup *setup, const struct enabled_probe *probe,
				   const struct memory_read *read);
enum saved_name_kind setup_type_kind(enum type_namespace space);
/* What a program's name is saved under. Its module begins with a backquote. */
struct saved_name setup_name_query(struct setup *setup, const struct program_query *query);
const struct saved_name *setup_find_name(const struct setup *setup, enum saved_name_kind kind,
					 const char *module, const char *name);
