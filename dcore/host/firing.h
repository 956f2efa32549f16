/* firing.h - all that the VM sees of one event. */
#pragma once

#include "dcore/ir/program.h"

enum {
	FIRING_SLOTS = 64,
	NULL_PAGE_SIZE = 4096 /* no address below this is ever valid */
};

enum address_space {
	SPACE_KERNEL,
	SPACE_USER,
	SPACE_PATHS /* at the address of one of the kernel's struct path: its parts, as text */
};

enum {
	PATH_PARTS = 5 /* the whole, its folder, its name, its file system and its mount point */
};

/*
 * Two ranges that no kernel or process uses. The VM's own memory is in the first. The backend
 * gives addresses in the second to data that lies in a record, such as a tracepoint's strings.
 */
#define VM_MEMORY_BASE UINT64_C(0x4000000000000000)
#define RECORD_MEMORY_BASE UINT64_C(0x5000000000000000)
#define MEMORY_RANGE_SIZE UINT64_C(0x1000000000000000)

static inline bool is_made_up_address(uint64_t address)
{
	return address - VM_MEMORY_BASE < 2 * MEMORY_RANGE_SIZE;
}

/* Memory as it was at the probe. */
struct snapshot {
	enum address_space space;
	uint64_t address;
	const uint8_t *bytes;
	uint32_t size;
	bool ends_string;   /* text that runs to the end is whole, though no NUL follows */
	bool fault_follows; /* the next byte could not be read */
};

struct stack_trace {
	const uint64_t *frames; /* innermost first */
	size_t depth;
};

struct firing;

/* For a stack that is costly to find, and that a predicate often makes needless. */
struct stack_walker {
	struct stack_trace (*walk)(struct stack_walker *walker, const struct firing *firing);
};

/* Only what the probe's clauses read is filled in. */
struct firing {
	const struct enabled_probe *probe;
	uint64_t timestamp;
	int32_t cpu;
	int32_t tid;	       /* 0 for every CPU's idle thread; they do not share self-> */
	int32_t error;	       /* errno */
	bool reads_live;       /* no record: kernel memory is read through the host */
	bool missed_by_kernel; /* so even the clauses that are `in_kernel` must run */
	const struct snapshot *snapshots;
	size_t snapshot_count;
	struct stack_trace stack, ustack;
	struct stack_walker *ustack_walker; /* if set, it stands in for `ustack` */
	int64_t slots[FIRING_SLOTS];
};

static inline struct stack_trace firing_ustack(const struct firing *firing)
{
	struct stack_walker *walker = firing->ustack_walker;

	return walker ? walker->walk(walker, firing) : firing->ustack;
}
