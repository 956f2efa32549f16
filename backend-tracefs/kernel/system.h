/*
 * system.h - the system that a run looks at: this kernel, or the one in a recording.
 *
 * Each part is opened on first use, so that a program with no kernel probes needs no root.
 */
#pragma once

#include "backend-tracefs/arch/arch.h"
#include "backend-tracefs/kernel/kernel_memory.h"
#include "backend-tracefs/kernel/kernel_symbols.h"
#include "backend-tracefs/kernel/kernel_types.h"
#include "backend-tracefs/offline/input/recording.h"
#include "backend-tracefs/tracefs/files.h"
#include "dcore/options/options.h"

struct per_cpu_place {
	uint64_t areas; /* the table of each CPU's offset, or 0 if it is not known */
	uint64_t variable;
};

struct system {
	const struct options *options;
	struct recording *recording;	  /* NULL when live */
	struct tracefs_instance *tracefs; /* open once there is a live catalog */
	const char *machine; /* the user's word for where the recording was made, or NULL */
	struct kernel_names names;
	/* The first whose format made no sense, and so seemed absent. */
	struct diag unreadable_event;
	bool has_tried_kprobes;
	const char *kprobes_lack;
	struct strbuf readme;
	struct per_cpu_place current_task; /* see current_task.h */
	struct arena arena;
	/* Reach these through the functions below. */
	struct catalog *catalog;
	struct kernel_types *types;
	struct kernel_symbols *symbols;
	struct kernel_memory *memory;
};

/* Takes over the recording. */
void system_init(struct system *system, const struct options *options, struct recording *recording);
void system_free(struct system *system);

struct catalog *system_catalog(struct system *system, struct diag *diag);
/* NULL, with no error, unless the kernel has the event or the recording holds some of it. */
const struct event_format *system_event(struct system *system, const char *group, const char *name);
/* NULL if it is not one that is known. */
const struct arch *system_arch(struct system *system);
struct kernel_types *system_types(struct system *system);
struct kernel_symbols *system_symbols(struct system *system);
struct kernel_memory *system_memory(struct system *system, struct diag *diag);
