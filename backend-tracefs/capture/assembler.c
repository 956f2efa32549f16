#include "backend-tracefs/capture/assembler.h"

#include <sys/param.h>

#include "backend-tracefs/capture/entry_stack.h"
#include "backend-tracefs/capture/kernel_stack.h"
#include "backend-tracefs/stream/byte_order.h"

enum {
	STACK_PART = MOST_PARTS,
	EVENT_TYPES = 1 << 16,
	USUAL_FLAGS_OFFSET = 2,
	USUAL_PID_OFFSET = 4,
};

#define PART_BIT(index) (UINT64_C(1) << (index))

struct destination {
	const struct event_format *format;
	const struct tap *tap; /* NULL for a stack record */
	size_t part;
	uint64_t required;
	bool is_whole_hit;
	uint32_t least_size;
	unsigned rank; /* the records of a hit come in this order */
	/* A record of this size is a whole hit with the usual common fields. Most are. */
	uint32_t plain_size;
	struct listener listener; /* that stands for all of the tap's */
};

/* A hit under way. Its records are copied, since the rest may be in the next batch. */
struct pending {
	const struct destination *first;
	int32_t tid;
	uint64_t present;
	unsigned rank; /* of the latest record */
	uint64_t timestamp;
	bool follows_loss; /* a missing optional part may have been lost */
	struct strbuf bytes;
	struct {
		uint32_t offset, size;
	} parts[MOST_PARTS + 1];
};

struct stream {
	uint64_t drops;
	struct pending levels[CONTEXT_LEVELS];
};

struct assembler {
	struct run *run;
	bool is_swapped;
	const struct destination **destinations; /* by common_type, in the records' byte order */
	struct kernel_stack *stack;
	struct stream *streams;
	size_t stream_count;
};

static bool has_usual_common_fields(const struct event_format *format)
{
	const struct event_field *pid = &format->common_pid, *flags = &format->common_flags;

	return pid->offset == USUAL_PID_OFFSET && pid->size == sizeof(int32_t) &&
	       !pid->is_swapped && flags->offset == USUAL_FLAGS_OFFSET && flags->size == 1;
}

static void deliver(const struct tap *tap, const struct hit *hit)
{
	const struct listener *listener = tap->listeners.items;

	for (size_t left = tap->listeners.count; left; left--, listener++)
		listener->hear(listener->context, hit);
}

static void deliver_to_all(void *tap, const struct hit *hit)
{
	deliver(tap, hit);
}

static const struct destination **destination_of(const struct assembler *assembler,
						 const struct event_format *format)
{
	uint16_t id = format->id;

	return &assembler->destinations[assembler->is_swapped ? bswap_16(id) : id];
}

static void add_destination(struct assembler *assembler, struct destination destination)
{
	const struct tap *tap = destination.tap;
	bool is_plain = destination.is_whole_hit && has_usual_common_fields(destination.format) &&
			!assembler->run->plan->system->options->noshortcuts;

	destination.plain_size = is_plain ? destination.least_size : UINT32_MAX;
	destination.listener =
		tap && tap->listeners.count == 1
			? tap->listeners.items[0]
			: (struct listener){ deliver_to_all, .context = (void *)tap };
	*destination_of(assembler, destination.format) =
		arena_copy(&assembler->run->arena, &destination, sizeof(destination));
}

/* A stack record has only as many frames as it needs, so it may be shorter than its format. */
static uint32_t end_of_common_fields(const struct event_format *format)
{
	return MAX(format->common_pid.offset + format->common_pid.size,
		   format->common_flags.offset + format->common_flags.size);
}

/* As define_tap() arranges. Optional parts have no order among themselves. */
static unsigned rank_of(const struct tap *tap, const struct part *part)
{
	if (part->role == PART_EVENT)
		return 0;
	if (part_is_optional(part))
		return 1;
	return 2 + (tap->site.kind == SITE_FUNCTION ? MOST_PARTS - part->index : part->index);
}

static void add_tap(struct assembler *assembler, const struct tap *tap)
{
	uint64_t required = tap->wants_stack ? PART_BIT(STACK_PART) : 0;

	vec_each(listener, &tap->listeners)
		if (listener->start && !assembler->run->plan->system->options->noshortcuts)
			listener->start(listener->context);
	vec_each(part, &tap->parts)
		if (!part_is_optional(*part))
			required |= PART_BIT((*part)->index);
	vec_each(part, &tap->parts)
		add_destination(assembler,
				(struct destination){
					(*part)->format, tap, (*part)->index, required,
					tap->parts.count == 1 && !tap->wants_stack,
					(*part)->format->fixed_size, .rank = rank_of(tap, *part) });
	if (tap->wants_stack && !assembler->stack) {
		assembler->stack = kernel_stack_create(assembler->run->plan->system);

		const struct event_format *format =
			kernel_stack_format(assembler->run->plan->system);

		if (!*destination_of(assembler, format))
			add_destination(
				assembler,
				(struct destination){ format, .part = STACK_PART,
						      .least_size = end_of_common_fields(format) });
	}
}

struct assembler *assembler_create(struct run *run, size_t source_count)
{
	const struct plan *plan = run->plan;
	struct assembler *assembler = xmalloc(sizeof(*assembler));

	*assembler = (struct assembler){
		.run = run,
		.is_swapped =
			plan->system->kernel.events && plan->system->kernel.events->is_swapped,
		.destinations = xcalloc(EVENT_TYPES, sizeof(*assembler->destinations)),
		.streams = xcalloc(source_count, sizeof(*assembler->streams)),
		.stream_count = source_count,
	};
	vec_each(tap, &plan->taps)
		add_tap(assembler, *tap);
	return assembler;
}

void assembler_free(struct assembler *assembler)
{
	if (!assembler)
		return;
	for (size_t i = 0; i < assembler->stream_count; i++)
		for (int level = 0; level < CONTEXT_LEVELS; level++)
			strbuf_free(&assembler->streams[i].levels[level].bytes);
	kernel_stack_free(assembler->stack);
	free(assembler->streams);
	free(assembler->destinations);
	free(assembler);
}

static void reset(struct pending *pending)
{
	pending->first = NULL;
	pending->present = 0;
	strbuf_truncate(&pending->bytes, 0);
}

static void drop(struct assembler *assembler, struct stream *stream)
{
	stream->drops++;
	run_lose_firing(assembler->run, FTRACE_BUFFERS);
}

/* Optional parts alone are no hit: their required part was filtered out. */
static void abandon(struct assembler *assembler, struct stream *stream, struct pending *pending)
{
	if (pending->first && (pending->present & pending->first->required))
		drop(assembler, stream);
	reset(pending);
}

static struct hit_part pending_part(const struct pending *pending, size_t index)
{
	if (!(pending->present & PART_BIT(index)))
		return (struct hit_part){ 0 };
	return (struct hit_part){ (const uint8_t *)pending->bytes.bytes +
					  pending->parts[index].offset,
				  pending->parts[index].size };
}

static void complete(struct assembler *assembler, struct stream *stream, struct pending *pending,
		     const struct hit *last)
{
	const struct tap *tap = pending->first->tap;
	struct hit_part parts[MOST_PARTS];
	struct hit hit = *last;
	bool lacks_witness = false;

	for (size_t i = 0; i < tap->parts.count; i++) {
		parts[i] = pending_part(pending, i);
		lacks_witness |= !parts[i].data && tap->parts.items[i]->role == PART_WITNESS;
	}
	hit.parts = parts;
	if (tap->wants_stack)
		hit.stack = kernel_stack_decode(assembler->stack, tap->site,
						pending_part(pending, STACK_PART),
						tap->link ? hit_value(&hit, tap->link) : 0);
	if (lacks_witness && (pending->follows_loss || hit.timestamp < assembler->run->all_on_time))
		drop(assembler, stream);
	else if ((!tap->lets_tracer_through || (hit.flags & IN_INTERRUPT) ||
		  !plan_is_own_thread(assembler->run->plan, hit.tid)) &&
		 (!tap->entry_stack || entry_stack_claim(tap, &hit)))
		deliver(tap, &hit);
	pending->follows_loss = false;
	reset(pending);
}

static void gather(struct assembler *assembler, struct stream *stream,
		   const struct destination *destination, const struct hit *hit)
{
	struct pending *pending = &stream->levels[context_level(hit->flags)];
	bool continues = pending->first && pending->tid == hit->tid &&
			 !(pending->present & PART_BIT(destination->part));

	if (!destination->tap) {
		if (!continues || !pending->first->tap->wants_stack ||
		    !(pending->present & PART_BIT(0)))
			return;
	} else {
		/* Without the ranks, one lost record would join each hit's end to the next one's
		 * start. */
		if (!continues || pending->first->tap != destination->tap ||
		    destination->rank < pending->rank) {
			abandon(assembler, stream, pending);
			pending->first = destination;
			pending->tid = hit->tid;
		}
		pending->rank = destination->rank;
	}
	pending->timestamp = hit->timestamp;
	pending->parts[destination->part].offset = pending->bytes.length;
	pending->parts[destination->part].size = hit->parts->size;
	strbuf_add(&pending->bytes, hit->parts->data, hit->parts->size);
	pending->present |= PART_BIT(destination->part);
	if (!(pending->first->required & ~pending->present))
		complete(assembler, stream, pending, hit);
}

static OUT_OF_LINE void take_any(struct assembler *assembler, const struct destination *destination,
				 const struct merged_record *merged)
{
	struct stream *stream = &assembler->streams[merged->source];
	const struct record *record = merged->record;

	if (record->size < destination->least_size) {
		drop(assembler, stream);
		return;
	}

	struct hit_part part = { record->data, record->size };
	struct hit hit = {
		.run = assembler->run,
		.timestamp = record->timestamp,
		.cpu = merged->cpu,
		.tid = event_field_value(&destination->format->common_pid, record->data),
		.flags = event_field_value(&destination->format->common_flags, record->data),
		.parts = &part,
	};

	if (destination->tap && destination->is_whole_hit)
		deliver(destination->tap, &hit);
	else
		gather(assembler, stream, destination, &hit);
}

/* A record, and where it goes: nowhere if that is NULL. */
struct delivery {
	const struct destination *destination;
	struct hit_part part;
};

static ALWAYS_INLINE struct delivery delivery_of(const struct destination *const *destinations,
						 const struct record *record)
{
	return (struct delivery){
		record->size < sizeof(uint16_t) ? NULL : destinations[load_16(record->data, false)],
		{ record->data, record->size },
	};
}

size_t assembler_take(struct assembler *assembler, const struct merged_record *records,
		      size_t count)
{
	const struct destination *const *destinations = assembler->destinations;
	const bool *has_exited = assembler->run->has_exited;
	struct delivery upcoming = delivery_of(destinations, records->record);
	struct hit_part part;
	struct hit hit = { assembler->run, .parts = &part };

	for (const struct merged_record *next = records; next < records + count; next++) {
		const struct destination *destination = upcoming.destination;

		part = upcoming.part;
		/* A chain of four loads, which can now overlap this record's work. */
		if (next + 1 < records + count)
			upcoming = delivery_of(destinations, next[1].record);
		if (!destination)
			continue;
		if (__builtin_expect(part.size < destination->plain_size, 0)) {
			take_any(assembler, destination, next);
		} else {
			hit.timestamp = next->record->timestamp;
			hit.cpu = next->cpu;
			hit.tid = load_32(part.data + USUAL_PID_OFFSET, false);
			hit.flags = part.data[USUAL_FLAGS_OFFSET];
			destination->listener.hear(destination->listener.context, &hit);
		}
		if (*has_exited)
			return next + 1 - records;
	}
	return count;
}

void assembler_interrupt(struct assembler *assembler, size_t source)
{
	for (int level = 0; level < CONTEXT_LEVELS; level++) {
		reset(&assembler->streams[source].levels[level]);
		assembler->streams[source].levels[level].follows_loss = true;
	}
}

void assembler_expire(struct assembler *assembler, uint64_t time)
{
	for (struct stream *stream = assembler->streams;
	     stream < assembler->streams + assembler->stream_count; stream++)
		for (int level = 0; level < CONTEXT_LEVELS; level++)
			if (stream->levels[level].timestamp <= time)
				abandon(assembler, stream, &stream->levels[level]);
}

uint64_t assembler_take_drops(struct assembler *assembler, size_t source)
{
	uint64_t drops = assembler->streams[source].drops;

	assembler->streams[source].drops = 0;
	return drops;
}
