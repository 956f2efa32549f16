/* syscall.h - the syscall provider's probes, and the Linux calls behind each. */
#pragma once

#include "backend-tracefs/providers/providers.h"
#include "backend-tracefs/providers/syscall/classic.h"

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
	LARGEST_ERRNO = 4095,
	NO_NUMBER = -1,
	OTHER_NUMBERS = SYSCALL_NUMBERS
};

/* One Linux call, as one of the ways in which a function's probes fire. */
struct call {
	const char *linux_name;
	int numbers[ABIS]; /* OTHER_NUMBERS stands for every number that has no name */
	const char *order; /* as in classic_call */
	enum call_condition condition;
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

/* What its tracepoints and its handler are named after. */
const char *syscall_kernel_name(const struct call *call);
/* The call's own tracepoint, or NULL. */
const struct event_format *syscall_event(struct system *system, const struct call *call,
					 enum direction direction);
/* The tracepoint that all calls pass, or NULL. */
const struct event_format *syscall_raw_event(struct system *system, enum direction direction);
/* Returns false if the call has no tracepoint of its own. */
bool syscall_bind_call(struct system *system, const struct call *call, enum direction direction,
		       struct binding *binding);
int syscall_plan(struct kernel_provider *provider, struct plan *plan,
		 const struct enabled_probe *const *probes, size_t count, struct diag *diag);
void syscall_plan_bindings(struct plan *plan, const struct enabled_probe *probe,
			   binding_list *bindings, struct diag *diag);

bool probe_is_syscall(const struct probe *probe);
/* Marks each number that is not the probe "unknown". */
void syscall_named_numbers(const struct syscall_provider *syscalls, enum abi abi, bool *has_name);

static inline const struct syscall_provider *syscall_provider_of(const struct probe *probe)
{
	return CONTAINER_OF(probe->owner, struct syscall_provider, base.provider);
}

static inline const struct syscall_probe *syscall_probe_of(const struct probe *probe)
{
	return CONTAINER_OF(probe, struct syscall_probe, probe);
}
