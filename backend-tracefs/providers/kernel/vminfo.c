/* vminfo.c - the vminfo provider: page faults and paging. Slot 0 is the increment. */
#include <sys/param.h>
#include <unistd.h>

#include "backend-tracefs/providers/stable.h"

enum {
	/* What a hook tests. */
	VALUE = 5,
	BYTES,

	/* Bits of vm_fault_t. */
	FAULT_MAJOR = 0x4,
	FAULT_RETRY = 0x400,
	/* The low byte of a bio's flags. */
	OPERATION_MASK = 0xff,
	OPERATION_READ = 0,
	OPERATION_WRITE = 1,
};

/* A fault that had to wait is made again, and counts then. */
static bool ends_fault(const struct stable_firing *event)
{
	return !(event->firing->slots[VALUE] & FAULT_RETRY);
}

static bool is_major_fault(const struct stable_firing *event)
{
	return event->firing->slots[VALUE] & FAULT_MAJOR;
}

static bool is_transfer(const struct stable_firing *event)
{
	const int64_t *slots = event->firing->slots;

	return (slots[VALUE] & OPERATION_MASK) == event->row->detail && slots[BYTES];
}

static bool transfers_pages(const struct stable_firing *event)
{
	event->firing->slots[INCREMENT] = howmany(event->firing->slots[BYTES], getpagesize());
	return is_transfer(event);
}

/* That function went in the release after the one that moved the operation. */
static const char *operation_obstacle(struct system *system)
{
	return system_function(system, FN_blk_rq_set_block_pc)->name
		       ? "it reads a bio's operation, which is elsewhere before Linux 4.11"
		       : NULL;
}

#define ON_FAULT(name, hook)                                                                    \
	{                                                                                       \
		name, RETURN_FROM(handle_mm_fault), { CONSTANT(1), [VALUE] = AS(RESULT, U32) }, \
			&increment_signature, .adjust = (hook)                                  \
	}
#define ON_TRANSFER(name, hook, operation)                                                      \
	{                                                                                       \
		name, FUNCTION(submit_bio),                                                     \
			{ CONSTANT(1), [VALUE] = MEMBER(ARG(1), bio, bi_opf),                   \
			  MEMBER(ARG(1), bio, bi_size) },                                       \
			&increment_signature, hook, (operation), .obstacle = operation_obstacle \
	}

static const char by_kind[] = "Linux does not sort paging by kind of page; trace vminfo:::pgpgin "
			      "or vminfo:::pgpgout";
static const char reclaim[] = "Linux frees pages in batches; trace the sdt:vmscan:: events";
static const char inlined[] = "Linux has no event for this kind of fault; trace vminfo:::as_fault";
static const char swapping[] = "Linux never swaps a whole process";

static const struct stable_row rows[] = {
	ON_FAULT("as_fault", ends_fault),
	ON_FAULT("maj_fault", is_major_fault),
	ON_TRANSFER("pgin", is_transfer, OPERATION_READ),
	ON_TRANSFER("pgpgin", transfers_pages, OPERATION_READ),
	ON_TRANSFER("pgout", is_transfer, OPERATION_WRITE),
	ON_TRANSFER("pgpgout", transfers_pages, OPERATION_WRITE),
	{ "anonpgin", .refusal = by_kind },
	{ "anonpgout", .refusal = by_kind },
	{ "execpgin", .refusal = by_kind },
	{ "execpgout", .refusal = by_kind },
	{ "fspgin", .refusal = by_kind },
	{ "fspgout", .refusal = by_kind },
	{ "anonfree", .refusal = reclaim },
	{ "dfree", .refusal = reclaim },
	{ "execfree", .refusal = reclaim },
	{ "fsfree", .refusal = reclaim },
	{ "pgfrec", .refusal = reclaim },
	{ "pgrec", .refusal = reclaim },
	{ "pgrrun", .refusal = reclaim },
	{ "rev", .refusal = reclaim },
	{ "scan", .refusal = reclaim },
	{ "cow_fault", .refusal = inlined },
	{ "kernel_asflt", .refusal = inlined },
	{ "prot_fault", .refusal = inlined },
	{ "softlock", .refusal = inlined },
	{ "zfod", .refusal = inlined },
	{ "pgswapin", .refusal = swapping },
	{ "pgswapout", .refusal = swapping },
	{ "swapin", .refusal = swapping },
	{ "swapout", .refusal = swapping },
};

struct kernel_provider *vminfo_provider_create(struct provider_context *context)
{
	static const struct stable_table table = { "vminfo", rows, .row_count = COUNT_OF(rows) };

	return stable_provider_create(context, &table);
}
