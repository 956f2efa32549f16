/* programs.h - what the pid, USDT and plockstat providers share: processes, files and uprobes. */
#pragma once

#include "backend-tracefs/capture/extractor.h"
#include "backend-tracefs/providers/providers.h"
#include "backend-tracefs/user/instructions.h"

#define THUMB_OBSTACLE "it is Thumb code, which the kernel cannot probe: build it with -marm"

enum {
	EVERY_PROCESS = 0
};

struct module {
	int32_t pid;
	struct object *object;
	uint64_t bias;
	bool is_main, is_loaded;
	int32_t mapper; /* a process in which it was seen, or 0 */
};

typedef VEC(struct module) module_list;

/* The start of each provider's own probe. */
struct program_probe {
	struct probe probe;
	struct module module;
};

struct program_provider;

/* What one provider of probes in programs does in its own way. */
struct program_kind {
	struct kernel_provider hooks;
	size_t probe_size; /* of its own probe */
	/* For deferred.h: the matches in one file, and what args[] is before any file is there. */
	void (*match_module)(struct program_provider *provider,
			     const struct probe_description *description,
			     const struct module *module, probe_list *matches);
	const struct signature *unknown_signature;
};

struct program_provider {
	struct kernel_provider base;
	const struct program_kind *kind;
	struct provider_context *context;
	struct arena arena;
	struct table modules; /* by pid, or by its negative for those that are only foreseen */
	struct table probes;
	struct tail_graph *tail_graph; /* NULL until a return probe is planned */
};

static inline struct program_provider *program_provider_of(struct provider *provider)
{
	return CONTAINER_OF(provider, struct program_provider, base.provider);
}

static inline const struct program_probe *program_probe_of(const struct probe *probe)
{
	return CONTAINER_OF(probe, struct program_probe, probe);
}

struct kernel_provider *program_provider_create(struct provider_context *context,
						const struct program_kind *kind);
/*
 * The one probe with these parts at this address. It is zeroed beyond `struct program_probe` if it
 * is new. The provider's name gets the pid added.
 */
void *program_probe(struct program_provider *provider, const struct module *module,
		    uint64_t address, const char *provider_name, const char *function,
		    const char *name);

/* The number in "pid123", if the text is `name` and digits; or -1. */
int64_t provider_pid(const char *text, const char *name);
/*
 * The native files that a process has mapped, and those of --library. With EVERY_PROCESS, those
 * of all processes. NULL if they cannot be probed.
 */
const module_list *modules_of(struct program_provider *provider, int64_t pid, struct loc loc,
			      struct diag *diag);
/*
 * What modules_of() would give, though not where each file will lie; or NULL. A command of -c stays
 * where it is held: a copy of it loads the libraries, and is ended before any of their code runs.
 */
const module_list *modules_foreseen(struct program_provider *provider, const struct target *target);
/* Whether its provider is empty or "*", so that it can mean probes in the targets of -c and -p. */
bool names_any_provider(const struct probe_description *description);
bool matches_kernel_probe(const struct probe_description *description, const probe_list *matches);
/* Also takes "a.out" for the program, "libc" for libc.so.6 or libc-2.31.so, and a link's name. */
bool module_matches(const char *pattern, const struct module *module);
bool object_can_be_probed(const struct object *object);
/* Its size is 0 unless the process holds the choice, which it does if the file itself calls it. */
struct code_range module_ifunc_choice(const struct module *module, uint64_t resolver);

int check_uprobe_count(const struct options *options, size_t count, struct loc loc,
		       struct diag *diag);
/* The site of an instruction. `semaphore` is an address, or 0. Sets the diag past the limit. */
struct tap *plan_program_tap(struct plan *plan, const struct module *module, uint64_t address,
			     uint64_t semaphore, struct loc loc, struct diag *diag);
