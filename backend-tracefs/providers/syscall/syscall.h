/* syscall.h - the syscall provider's probes, and the Linux calls behind each. */
#pragma once

#include "backend-tracefs/providers/providers.h"
#include "backend-tracefs/providers/syscall/classic.h"
#include "dcore/base/linux.h"

#define LINUX_ORDER "012345"

enum direction {
	ENTRY,
	RETURN,
	DIRECTIONS
};
enum abi {
	ABI_NATIVE,
	ABI_COMPAT,
	ABIS
};
enum call_condition {
	ALWAYS,
	IF_FORKING,
	IF_NOT_FORKING
};

enum {
	NO_NUMBER = -1,
	OTHER_NUMBERS = SYSCALL_NUMBERS
};

/*
 * Slots past the arguments, which a recording keeps so that its replay can take the classic view.
 * Recordings have these numbers.
 */
enum {
	SLOT_CLONE_KIND = 10, /* of clone and clone3: an enum clone_kind */
	SLOT_HAS_HOW = 11,    /* of openat2: whether the next two hold its flags and its mode */
	SLOT_HOW = 12
};

/* One Linux call, as one of the ways in which a function's probes fire. */
struct call {
	const char *linux_name;
	const char *kernel_name; /* what its tracepoints and its handler are named after */
	int numbers[ABIS];	 /* OTHER_NUMBERS stands for every number that has no name */
	const char *order;	 /* as in classic_call */
	enum call_condition condition;
	bool is_classic;	   /* it fires under another name than Linux's */
	struct handlers *handlers; /* by ABI, each found on first use: see handlers.h */
};

struct syscall_probe {
	struct probe probe;
	enum direction direction;
	struct syscall_function *function;
	struct signature signature;
};

struct syscall_function {
	struct syscall_probe probes[DIRECTIONS];
	VEC(struct call) calls;
};

struct syscall_provider {
	struct kernel_provider base;
	struct provider_context *context;
	struct arena arena;
	struct view_evidence evidence;
	bool is_classic;
	VEC(struct syscall_function *) functions; /* listed on first use */
	const bool *held_numbers[DIRECTIONS];	  /* see held_calls.h */
};

/* At either event of a return. */
extern const struct fetch *const syscall_result;

/* The call whose events have that name, such as sendfile for sendfile64; or the name itself. */
const char *syscall_alias(const struct system *system, const char *name);
/* The call's own tracepoint, or NULL. */
const struct event_format *syscall_event(struct system *system, const struct call *call,
					 enum direction direction);
/* A bit for each register that the event of an entry leaves out, or gives under a wrong name. */
uint64_t syscall_cut_slots(const struct event_format *event);
/* The tracepoint that all calls pass, or NULL. */
const struct event_format *syscall_raw_event(struct system *system, enum direction direction);
/* Returns false if the call has no tracepoint of its own. */
bool syscall_bind_call(struct system *system, const struct call *call, enum direction direction,
		       struct binding *binding);
int syscall_plan(struct kernel_provider *provider, struct plan *plan,
		 const struct enabled_probe *const *probes, size_t count, struct diag *diag);
void syscall_plan_bindings(struct plan *plan, const struct enabled_probe *probe,
			   binding_list *bindings, struct diag *diag);

/* The classic view that the program has asked for, or NULL for Linux's. */
const struct view_evidence *syscall_classic_view(struct kernel_provider *provider);
bool probe_is_syscall(const struct probe *probe);
/* Marks each number that is not the probe "unknown". */
void syscall_named_numbers(const struct syscall_provider *syscalls, enum abi abi, bool *has_name);

static inline bool call_is(const struct call *call, const char *name)
{
	return !strcmp(call->linux_name, name);
}

static inline bool call_has_arguments_in_memory(const struct call *call)
{
	return call->is_classic && call_is(call, "openat2");
}

static inline const struct syscall_provider *syscall_provider_of(const struct probe *probe)
{
	return CONTAINER_OF(probe->owner, struct syscall_provider, base.provider);
}

static inline const struct syscall_probe *syscall_probe_of(const struct probe *probe)
{
	return CONTAINER_OF(probe, struct syscall_probe, probe);
}
