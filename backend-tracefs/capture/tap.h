/*
 * tap.h - one place in the kernel that the run listens to, and what is copied there.
 *
 * Whoever wants a place asks its one tap for values and adds a listener. The tap spreads the
 * values over as many kernel events, its parts, as the kernel's limits need. A listener gets all
 * the records of one pass through the place together, as a hit.
 */
#pragma once

#include "backend-tracefs/capture/prefilter.h"
#include "backend-tracefs/capture/run.h"
#include "backend-tracefs/kernel/speller.h"
#include "backend-tracefs/perf/counter.h"

/* An instruction in a file. Both numbers are offsets in it. */
struct program_site {
	int32_t pid; /* or 0 for every process that maps the file */
	const struct object *object;
	uint64_t offset;
	uint64_t semaphore;    /* a counter for the kernel to raise while it is probed, or 0 */
	struct family *family; /* of that process, or NULL */
};

enum {
	MOST_PARTS = 63,

	/* Bits of common_flags. */
	IN_HARD_IRQ = 0x08,
	IN_SOFT_IRQ = 0x10,
	IN_NMI = 0x40,
	IN_INTERRUPT = IN_HARD_IRQ | IN_SOFT_IRQ | IN_NMI,
	CONTEXT_LEVELS = 4,
};

/* Each level can interrupt those below it. */
static inline int context_level(uint8_t flags)
{
	return flags & IN_NMI ? 3 : flags & IN_HARD_IRQ ? 2 : flags & IN_SOFT_IRQ ? 1 : 0;
}

/* The kernel throws away a record with a long string, so strings are kept apart. */
enum part_role {
	PART_EVENT,	/* the tracepoint's own record */
	PART_DATA,	/* fetches of bounded size */
	PART_TEXT,	/* strings that are rarely long; without them the hit is a drop */
	PART_WITNESS,	/* one string, whose absence shows that it is long */
	PART_LONG_TEXT, /* the start of a tap's `short_text`; it comes only if that is not short */
};

/*
 * A pointer that the same thread had at an earlier site, or that is a sum at this one. Its fetches
 * start from CARRIED_POINTER.
 */
struct carry {
	struct site from;
	const struct fetch *pointer; /* resolved at that site, as the index is */
	const struct fetch *index;   /* what is scaled and added to make a sum, or NULL */
	int64_t scale;
	int64_t excess;	 /* a constant that is added too */
	bool has_bounds; /* nothing is read unless the index is from `low` to `high` */
	int64_t low, high;
	/* If the first has one, each makes the sums of one CPU, from CPU 0 up. */
	const struct carry *on_next_cpu;
	const char *synthetic; /* the event that delivers it */
};

#define CARRIED_POINTER FIELD("pointer")

struct part {
	enum part_role role;
	const struct carry *carry;
	size_t index;
	VEC(struct capture *) captures;
	size_t size, definition_length;
	const char *system, *name;
	const struct event_format *format; /* known once the event exists */
	const struct event_field *sentinel;
};

struct capture {
	struct part *part;
	const char *name;	   /* of its field in the record */
	const struct fetch *fetch; /* resolved; NULL for a tracepoint's field */
	const char *definition;	   /* its spelling: "+8($arg1):u32" */
	struct event_field field;
	uint32_t span; /* the bytes that it has in several fields, for want of one fetch; or 0 */
	size_t bytes_before;		     /* of its part's earlier fetches */
	const struct event_field *next_text; /* of a fetched string: the one after it */
};

struct hit_part {
	const uint8_t *data; /* NULL if an optional part did not come */
	uint32_t size;
};

struct hit {
	struct run *run;
	uint64_t timestamp;
	int32_t cpu, tid;
	uint8_t flags;
	const struct hit_part *parts;
	struct stack_trace stack;
	const struct perf_sample *sample; /* at a sampled site */
};

struct listener {
	void (*hear)(void *context, const struct hit *hit);
	void *context;
	/* A kernel filter that every hit it wants will pass, or NULL. Others may come too. */
	const char *filter;
	bool sees_tracer; /* also what dtracefs itself does */
	bool keeps_table; /* hears each hit first, from the buffer of the tables */
	bool hears_last;  /* instead, where the event comes before the change that it announces */
	struct prefilter prefilter;
	/* Optional. Prepares its shortcuts, once the captures are located. */
	void (*start)(void *context);
};

struct tap {
	struct plan *plan;
	struct site site;
	const struct event_format *event; /* a tracepoint's */
	/* A sampled site's name only tells it from others. Its listener sets one of these. */
	const struct counter *counter;
	const struct program_site *program;
	/* See companion.h. A program's tap has the first three, and a companion the last. */
	const struct capture *mark;
	uint64_t mark_value;
	struct tap *own_companion;
	struct companion *companion;
	VEC(struct part *) parts;
	VEC(struct carry *) carries;
	VEC(struct listener) listeners;
	VEC(const struct enabled_probe *) probes; /* that fire here */
	bool keeps_table;			  /* one of them does */
	/* A field that points to text which is seldom long, or NULL; see memory.h. */
	const char *short_text;
	bool wants_stack;
	struct entry_stack *entry_stack; /* or NULL */
	bool is_defined;
	const struct capture *link;  /* the caller, where the stack does not hold it yet */
	bool lets_tracer_through;    /* no kernel filter hides it, so the assembler must */
	struct stack_walker *ustack; /* NULL unless a clause takes one */
	const struct instance
		*tracer_instance; /* if the event is a tracer's, with no switch of its own */
	const char *refusal;	  /* the first request that could not be met */
};

/* The site must have a name. `loc` is the place to blame if the system cannot offer the site. */
struct tap *plan_tap(struct plan *plan, struct site site, struct loc loc, struct diag *diag);
/* The same, for a tracepoint or a function of the table of names whose arguments are to be read. */
struct tap *plan_named_tap(struct plan *plan, struct site site, struct diag *diag);
/* NULL unless the plan, or one that it extends, has a tap there. */
const struct tap *plan_find_tap(const struct plan *plan, struct site site);
void tap_free(struct tap *tap);
void tap_listen(struct tap *tap, struct listener listener);

/* A request that cannot be met sets `refusal`, which fails the plan later. None gives NULL. */
const struct capture *tap_field(struct tap *tap, const char *name);
/* One number of a field that is an array of fixed size. */
const struct capture *tap_element(struct tap *tap, const char *name, unsigned index);
/* A tracepoint's field is taken from its own record. A string must surely be short. */
const struct capture *tap_fetch(struct tap *tap, const struct fetch *fetch);
const struct capture *tap_fetch_in(struct tap *tap, enum part_role role, const struct carry *carry,
				   const struct fetch *fetch);
/* If not, an array takes a field for each element. */
bool tap_can_fetch_array(const struct tap *tap, enum address_space space);
/* How much more memory it can copy, where all must go in one record. Else SIZE_MAX. */
size_t tap_bytes_left(const struct tap *tap);
/* Fetches an address into the same record as a witness. */
const struct capture *tap_fetch_beside(struct tap *tap, const struct capture *witness,
				       const struct fetch *fetch);
/* How many more characters the kernel would take in the fetch. It may be below 0. */
int tap_room_after(const struct tap *tap, const struct fetch *fetch);
void tap_want_stack(struct tap *tap);
/* Keeps the first reason. Takes NULL. */
void tap_refuse(struct tap *tap, const char *reason);
/* Fills in `synthetic`. */
const struct carry *tap_carry(struct tap *tap, struct carry wanted);
/* Moves a tracepoint's fields into its eprobe where it can, to have one record for two. */
void tap_merge_parts(struct tap *tap);

static inline struct speller plan_speller(struct plan *plan, struct site site)
{
	return (struct speller){ plan->system, &plan->arena, .site = site };
}

static inline bool part_is_optional(const struct part *part)
{
	return part->role == PART_WITNESS || part->role == PART_LONG_TEXT || part->carry;
}

static inline const struct hit_part *hit_part_of(const struct hit *hit,
						 const struct capture *capture)
{
	return &hit->parts[capture->part->index];
}

/* A number that is fetched through a bad pointer is not flagged; see memory.h for checked reads. */
static inline int64_t hit_value(const struct hit *hit, const struct capture *capture)
{
	return event_field_value(&capture->field, hit_part_of(hit, capture)->data);
}

/* For hit_long(): where a located value is, if it is a long of ours in a first part. Or else 0. */
uint32_t capture_long_offset(const struct capture *capture);

/* As hit_value(), without three loads that each wait for the last. */
static inline int64_t hit_long(const struct hit *hit, uint32_t offset)
{
	long value;

	memcpy(&value, hit->parts->data + offset, sizeof(value));
	return value;
}

/* The bytes of an array or string. NULL if the kernel could not fetch the string. */
const uint8_t *hit_bytes(const struct hit *hit, const struct capture *capture, uint32_t *size);
/* Copies text, cut to fit. Returns false, leaving it empty, if the kernel could not fetch it. */
bool hit_text(const struct hit *hit, const struct capture *capture, char *text, size_t capacity);
