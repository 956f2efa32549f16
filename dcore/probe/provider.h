/* provider.h - where probes and kernel types come from. The backend implements these. */
#pragma once

#include "dcore/base/diag.h"
#include "dcore/base/vec.h"
#include "dcore/types/type.h"

/* Four globs, none NULL. An empty one matches anything. */
struct probe_description {
	const char *provider, *module, *function, *name;
	struct loc loc;
};

/* Belongs to its provider, which gives the same object each time. */
struct probe {
	uint32_t id;
	struct provider *owner;
	const char *provider, *module, *function, *name;
};

typedef VEC(const struct probe *) probe_list;

enum {
	PROBE_DEFERRED, /* stands for probes that may come during the run, and never fires */
	PROBE_BEGIN,
	PROBE_END,
	PROBE_ERROR
};

/* The ids of providers that number their probes as they go, or from the kernel's own lists. */
enum {
	FIRST_STABLE_ID = 10,
	FIRST_TICK_ID = 300,
	FIRST_PROFILE_ID = 700,
	FIRST_SYSCALL_ID = 1000,
	FIRST_SDT_ID = 4000,
	FIRST_FBT_ID = 70000,
	FIRST_RAW_FBT_ID = 500000,
	FIRST_RAWTP_ID = 930000,
	FIRST_PROGRAM_ID = 1000000,
};

/*
 * args[N] is the firing's raw value number `slot`, cast to `type` and then translated. The raw
 * value of a string, an array or a struct is its address.
 */
struct probe_argument {
	const char *name; /* for args->NAME, or NULL */
	size_t slot;
	const struct type *type; /* or NULL, and `type_name` spells it in D */
	const char *type_name;
	const char *translated_name; /* the type to xlate to, such as "psinfo_t *", or NULL */
	bool is_pair;		     /* its upper 32 bits are in the next slot */
	bool is_in_slots;	     /* a struct whose bytes are the raw value, and the next slot */
	int64_t offset;		     /* to add to the raw value */
	const char *refusal;	     /* why it cannot be read, or NULL */
};

/* Probes that share one signature object share one compiled clause. */
struct signature {
	const struct probe_argument *arguments;
	size_t count;
	const char *untyped_reason; /* why args[] cannot be used, or NULL */
};

/* From match(): the description is known, and it is no error that no probe has it. */
enum {
	MATCH_NEEDS_NO_PROBE = 1
};

struct provider {
	/* Optional. Sees each description of the program before any is matched. */
	void (*preview)(struct provider *provider, const struct probe_description *description);
	/*
	 * Appends the probes that match, reading but never changing the kernel. Fails where the
	 * description names something of its own that it cannot offer.
	 */
	int (*match)(struct provider *provider, const struct probe_description *description,
		     probe_list *matches, struct diag *diag);
	/* Optional. Asked only where a clause uses args, or for -lv. */
	const struct signature *(*signature)(struct provider *provider, const struct probe *probe,
					     struct diag *diag);
	bool has_slow_signatures; /* so none is asked for in case it is of use later */
};

/* Cuts up the text, whose last part is number `last` from 0. False if it has too many parts. */
bool probe_description_split(struct probe_description *parts, char *text, int last);
bool probe_part_matches(const char *pattern, const char *part);
/* Whether the pattern is empty or all stars. */
bool probe_part_matches_all(const char *pattern);
bool probe_matches(const struct probe_description *description, const struct probe *probe);

enum type_namespace {
	NAMESPACE_TYPEDEF,
	NAMESPACE_STRUCT,
	NAMESPACE_UNION,
	NAMESPACE_ENUM
};

enum program_name_kind {
	PROGRAM_TYPE,
	PROGRAM_ENUMERATOR,
	PROGRAM_VARIABLE
};

/* A name in a traced program. The scope is "pid", "pid123", a module, or "pid123`MODULE". */
struct program_query {
	const char *scope;
	enum program_name_kind kind;
	enum type_namespace space; /* of a type */
	const char *name;
};

struct program_answer {
	const struct type *type; /* NULL for a variable whose type is not recorded */
	int64_t value;		 /* of a variable: its index for FACT_PROGRAM_VARIABLE */
	const char *absence;	 /* if it is not found, and the scope has files: why not */
	bool is_ambiguous;
};

struct program_finder {
	/* Whether it is found. `answer` starts zeroed. */
	bool (*find)(struct program_finder *finder, const struct program_query *query,
		     struct program_answer *answer);
};

/*
 * The traced kernel's own names. They are slow to load, so the compiler asks only for a name
 * that it needs and that the program and the D library lack. `module` is NULL for any.
 */
struct kernel_names {
	const struct type *(*find_type)(struct kernel_names *names, const char *module,
					enum type_namespace space, const char *name);
	bool (*find_enumerator)(struct kernel_names *names, const char *name, int64_t *value);
	/*
	 * `*type` is NULL where the kernel does not record it. A kernel with no types may know a
	 * name such as "struct kiocb.ki_pos", whose address is the member's offset. D_IDENT_UNDEF
	 * if not.
	 */
	int (*find_symbol)(struct kernel_names *names, const char *module, const char *name,
			   struct loc loc, uint64_t *address, const struct type **type,
			   struct diag *diag);
	/* Why no type can be found, or NULL. */
	const char *(*missing_types_reason)(struct kernel_names *names);
	struct program_finder *programs; /* or NULL */
};
