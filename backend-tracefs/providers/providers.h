/* providers.h - every kernel provider. */
#pragma once

#include "backend-tracefs/capture/kernel_provider.h"
#include "backend-tracefs/process/spaces.h"
#include "backend-tracefs/process/target.h"
#include "backend-tracefs/process/tasks.h"

/* What providers share. It outlasts them. */
struct provider_context {
	struct system *system;
	struct tasks *tasks;
	struct spaces *spaces;
	struct mounts *mounts;
	struct program_names *programs;
	struct deferred *deferred;
	struct kernel_provider *syscalls, *counters;
	struct target *targets;
	size_t target_count;
	const char *const *libraries; /* files to search as if the processes had loaded them */
	size_t library_count;
	const char *cgroup; /* as --cgroup gives it, or NULL */
	bool follows_children;
	bool only_lists; /* the probes that match will not be enabled */
	uint32_t stable_probe_count, program_probe_count; /* to number them by */
	struct strbuf warnings;				  /* whole lines */
	struct strbuf missed_events;			  /* see provider_miss_event() */
	/* Why kernel probes could not be matched against a description that named no provider. */
	struct diag unavailable;
};

struct kernel_provider *syscall_provider_create(struct provider_context *context);
struct kernel_provider *sdt_provider_create(struct provider_context *context);
struct kernel_provider *rawtp_provider_create(struct provider_context *context);
struct kernel_provider *fbt_provider_create(struct provider_context *context);
/* For functions that another tool has captured. */
struct kernel_provider *captured_fbt_provider_create(struct provider_context *context);
struct kernel_provider *proc_provider_create(struct provider_context *context);
struct kernel_provider *counter_provider_create(struct provider_context *context);
/* The same probe, as one CPU's timer interrupt. NULL where the tracer cannot sample. */
const struct probe *counters_sample_tick(struct provider_context *context,
					 const struct probe *tick);
/* In the counters' place, where the system is a profiler's capture. */
struct kernel_provider *sample_provider_create(struct provider_context *context);
bool has_samples(struct system *system);
struct kernel_provider *pid_provider_create(struct provider_context *context);
struct kernel_provider *usdt_provider_create(struct provider_context *context);
struct kernel_provider *plockstat_provider_create(struct provider_context *context);
struct kernel_provider *deferred_provider_create(struct provider_context *context);
struct kernel_provider *sched_provider_create(struct provider_context *context);
struct kernel_provider *io_provider_create(struct provider_context *context);
struct kernel_provider *nfs_provider_create(struct provider_context *context);
struct kernel_provider *fsinfo_provider_create(struct provider_context *context);
struct kernel_provider *ip_provider_create(struct provider_context *context);
struct kernel_provider *tcp_provider_create(struct provider_context *context);
struct kernel_provider *udp_provider_create(struct provider_context *context);
struct kernel_provider *mib_provider_create(struct provider_context *context);
struct kernel_provider *vminfo_provider_create(struct provider_context *context);
struct kernel_provider *sysinfo_provider_create(struct provider_context *context);
struct kernel_provider *lockstat_provider_create(struct provider_context *context);

/*
 * Whether a provider should look for matches. Sets the diag if the description must mean kernel
 * probes and the kernel cannot be traced.
 */
bool provider_is_asked(struct provider_context *context, const char *name,
		       const struct probe_description *description, struct diag *diag);
/*
 * rawfbt and rawtp are at the places of fbt and sdt. A description that names no provider would
 * fire twice there, so it means them only in a listing, and only if it names something.
 */
bool wants_raw_probes(const struct provider_context *context,
		      const struct probe_description *description);
/* Notes an event, or with no `name` a whole system, for lack of which a probe did not match. */
void provider_miss_event(struct provider_context *context, const char *system, const char *name);
void provider_warn(struct provider_context *context, const char *format, ...) PRINTF_LIKE(2, 3);
/* Says nothing if the same has been said. */
void provider_warn_once(struct provider_context *context, const char *text);
/* Makes a warning of an error's first line. */
void provider_warn_of(struct provider_context *context, const struct diag *error);
