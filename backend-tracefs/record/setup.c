#include "backend-tracefs/record/setup.h"

#include <inttypes.h>

#include "backend-tracefs/capture/kernel_provider.h"
#include "backend-tracefs/offline/input/recording.h"
#include "backend-tracefs/record/type_graph.h"
#include "dcore/base/text.h"

enum {
	IS_BUILTIN = 1,
	HAS_STACK = 2,
	HAS_USTACK = 4,
	WAS_OFF = 8,
	COMES_THROUGH_PERF = 16,
	HAS_LINUX_VIEW = 32,
	HAS_CLASSIC_VIEW = 64
};

/* Above the slot of an argument. */
enum {
	IS_PAIR = FIRING_SLOTS,
	IS_IN_SLOTS = 2 * IS_PAIR,
	HAS_DETAILS = 4 * IS_PAIR
};

static const size_t id_offsets[] = {
	offsetof(struct process_ids, pid),  offsetof(struct process_ids, ppid),
	offsetof(struct process_ids, pgid), offsetof(struct process_ids, sid),
	offsetof(struct process_ids, uid),  offsetof(struct process_ids, euid),
	offsetof(struct process_ids, gid),  offsetof(struct process_ids, egid),
};

struct writer {
	struct type_writer types;
	struct table signature_numbers;
	struct strbuf names, signatures, probes;
};

struct reader {
	struct setup *setup;
	struct cursor *cursor;
	struct type_list types;
	struct signature *signatures;
	size_t signature_count;
};

const char *setup_spell_script(struct setup *setup, const struct compile_request *request)
{
	STRBUF(text);

	for (size_t i = 0; i < request->source_count; i++)
		if (request->sources[i].role != SOURCE_LIBRARY)
			strbuf_printf(&text, "%.*s\n", (int)request->sources[i].length,
				      request->sources[i].text);
	for (size_t i = 1; i < request->argument_count; i++)
		strbuf_printf(&text, "$%zu=%s\n", i, request->arguments[i]);
	return arena_strdup(&setup->arena, strbuf_text(&text));
}

bool setup_is_of_incident(const struct setup *setup)
{
	return text_starts_with(setup->script, INCIDENT_MARK);
}

static void spell_base(struct strbuf *out, const struct enabled_probe *probe,
		       const struct origin *origin);

static void spell_sum(struct strbuf *out, const struct enabled_probe *probe, const struct sum *sum)
{
	const struct index *index = &sum->index;

	strbuf_putc(out, '(');
	spell_base(out, probe, &sum->base);
	strbuf_printf(out, "%+" PRId64 "%+" PRId64 "*", sum->base.offset, index->scale);
	if (index->source == INDEX_FETCHED) {
		strbuf_printf(out, "%c%u:", index->is_signed ? 's' : 'u', 8 * index->size);
		spell_base(out, probe, &index->origin);
	}
	strbuf_printf(out, "%s[%" PRId64 ",%" PRId64 "])", index->source == INDEX_CPU ? "cpu" : "",
		      index->low, index->high);
}

static void spell_base(struct strbuf *out, const struct enabled_probe *probe,
		       const struct origin *origin)
{
	if (origin->clause && !clause_is_on(origin->clause, probe))
		strbuf_putc(out, '^');
	if (origin->kind == ORIGIN_READ) {
		strbuf_puts(out, "*(");
		spell_base(out, probe, &origin->read->address);
		strbuf_printf(out, "%+" PRId64 ")", origin->read->address.offset);
	} else if (origin->kind == ORIGIN_SUM) {
		spell_sum(out, probe, origin->sum);
	} else if (origin->kind == ORIGIN_ARGUMENT) {
		strbuf_printf(out, "arg%u", origin->slot);
	} else if (origin->kind == ORIGIN_VARIABLE) {
		strbuf_printf(out, "var%u", origin->slot);
	} else {
		strbuf_puts(out, origin->kind == ORIGIN_CURTHREAD ? "curthread" : "0");
	}
}

struct saved_read setup_spell_read(struct setup *setup, const struct enabled_probe *probe,
				   const struct memory_read *read)
{
	STRBUF(base);

	strbuf_puts(
		&base,
		(const char *[]){ [SPACE_KERNEL] = "k:", [SPACE_USER] = "u:", [SPACE_PATHS] = "p:" }
			[read->space]);
	spell_base(&base, probe, &read->address);
	return (struct saved_read){ arena_strdup(&setup->arena, base.bytes), read->address.offset,
				    read->size, read->is_text };
}

enum saved_name_kind setup_type_kind(enum type_namespace space)
{
	return (enum saved_name_kind[]){ [NAMESPACE_TYPEDEF] = NAME_TYPEDEF,
					 [NAMESPACE_STRUCT] = NAME_STRUCT,
					 [NAMESPACE_UNION] = NAME_UNION,
					 [NAMESPACE_ENUM] = NAME_ENUM }[space];
}

struct saved_name setup_name_query(struct setup *setup, const struct program_query *query)
{
	return (struct saved_name){ query->kind == PROGRAM_TYPE ? setup_type_kind(query->space)
				    : query->kind == PROGRAM_VARIABLE ? NAME_SYMBOL
								      : NAME_ENUMERATOR,
				    arena_printf(&setup->arena, "`%s", query->scope),
				    .name = query->name };
}

const struct saved_name *setup_find_name(const struct setup *setup, enum saved_name_kind kind,
					 const char *module, const char *name)
{
	vec_each(saved, &setup->names)
		if (saved->kind == kind && !strcmp(saved->name, name) &&
		    !strcmp(saved->module, module ?: ""))
			return saved;
	return NULL;
}

static void put_run(const struct setup *setup, struct strbuf *out)
{
	wire_put_text(out, setup->script);
	wire_put_text(out, setup->warnings);
	wire_put_text(out, setup->time_zone);
	wire_put_signed(out, setup->target);
	wire_put_signed(out, setup->wall_clock_offset);
	for (size_t i = 0; i < COUNT_OF(id_offsets); i++)
		wire_put_signed(out, *(const int64_t *)((const char *)&setup->ids + id_offsets[i]));
	wire_put(out, setup->random_seed);
	wire_put(out, setup->cpu_count);
	wire_put(out, setup->is_narrowed);
	wire_put(out, setup->filtered.count);
	vec_each(event, &setup->filtered)
		wire_put_text(out, *event);
	wire_put(out, FACT_COUNT - FIRST_HOST_FACT);
	for (enum fact fact = FIRST_HOST_FACT; fact < FACT_COUNT; fact++)
		wire_put_text(out, fact_infos[fact].name);
}

static void take_run(struct setup *setup, struct cursor *cursor)
{
	setup->script = wire_take_text(cursor);
	setup->warnings = wire_take_text(cursor);
	setup->time_zone = wire_take_text(cursor);
	setup->target = wire_take_signed(cursor);
	setup->wall_clock_offset = wire_take_signed(cursor);
	for (size_t i = 0; i < COUNT_OF(id_offsets); i++)
		*(int64_t *)((char *)&setup->ids + id_offsets[i]) = wire_take_signed(cursor);
	setup->random_seed = wire_take(cursor);
	setup->cpu_count = wire_take_below(cursor, MAX_CPUS + 1);
	setup->is_narrowed = wire_take_below(cursor, 2);
	for (size_t count = wire_take_count(cursor); count; count--)
		vec_push(&setup->filtered, wire_take_text(cursor));
	for (size_t count = wire_take_below(cursor, 64 + 1); count; count--) {
		const char *name = wire_take_text(cursor);
		enum fact fact = 0;

		while (fact < FACT_COUNT && strcmp(fact_infos[fact].name, name) != 0)
			fact++;
		vec_push(&setup->facts, fact);
	}
}

static void put_name(struct writer *writer, const struct saved_name *name)
{
	wire_put(&writer->names, name->kind);
	wire_put_text(&writer->names, name->module);
	wire_put_text(&writer->names, name->name);
	wire_put_signed(&writer->names, name->value);
	wire_put(&writer->names, type_writer_add(&writer->types, name->type));
}

static void take_name(struct reader *reader)
{
	struct saved_name name = { .kind = wire_take_below(reader->cursor, NAME_KINDS) };

	name.module = wire_take_text(reader->cursor);
	name.name = wire_take_text(reader->cursor);
	name.value = wire_take_signed(reader->cursor);
	name.type = type_take(reader->cursor, reader->types);
	vec_push(&reader->setup->names, name);
}

/* Returns its number, from 1. */
static uint64_t put_signature(struct writer *writer, const struct signature *signature)
{
	struct strbuf *out = &writer->signatures;
	uint64_t *number =
		table_insert(&writer->signature_numbers, &signature, sizeof(signature), NULL);

	if (*number)
		return *number;
	wire_put_text(out, signature->untyped_reason);
	wire_put(out, signature->count);
	for (size_t i = 0; i < signature->count; i++) {
		const struct probe_argument *argument = &signature->arguments[i];
		bool has_details = argument->offset || argument->refusal;

		wire_put_text(out, argument->name);
		wire_put(out, argument->slot | argument->is_pair * IS_PAIR |
				      argument->is_in_slots * IS_IN_SLOTS |
				      has_details * HAS_DETAILS);
		wire_put(out, type_writer_add(&writer->types, argument->type));
		wire_put_text(out, argument->type_name);
		wire_put_text(out, argument->translated_name);
		if (has_details) {
			wire_put_signed(out, argument->offset);
			wire_put_text(out, argument->refusal);
		}
	}
	return *number = writer->signature_numbers.count;
}

static void take_signature(struct reader *reader, struct signature *signature)
{
	struct cursor *cursor = reader->cursor;

	signature->untyped_reason = wire_take_optional_text(cursor);
	signature->count = wire_take_below(cursor, FIRING_SLOTS);

	struct probe_argument *all =
		arena_array(&reader->setup->arena, struct probe_argument, signature->count);

	for (struct probe_argument *argument = all; argument < all + signature->count; argument++) {
		argument->name = wire_take_optional_text(cursor);

		size_t place = wire_take_below(cursor, 2 * HAS_DETAILS);

		argument->slot = place % FIRING_SLOTS;
		argument->is_pair = place & IS_PAIR;
		argument->is_in_slots = place & IS_IN_SLOTS;
		argument->type = type_take(cursor, reader->types);
		argument->type_name = wire_take_optional_text(cursor);
		argument->translated_name = wire_take_optional_text(cursor);
		if (place & HAS_DETAILS) {
			argument->offset = wire_take_signed(cursor);
			argument->refusal = wire_take_optional_text(cursor);
		}
		cursor->has_failed |= (!argument->type && !argument->type_name) ||
				      argument->slot >= PROVIDER_SLOTS;
	}
	signature->arguments = all;
}

void setup_put_title(struct strbuf *out, const struct probe *probe)
{
	wire_put(out, probe->id);
	wire_put_text(out, probe->provider);
	wire_put_text(out, probe->module);
	wire_put_text(out, probe->function);
	wire_put_text(out, probe->name);
}

struct probe setup_take_title(struct setup *setup, struct cursor *cursor)
{
	struct probe probe = { .id = wire_take_below(cursor, UINT32_MAX) };

	probe.provider = arena_strdup(&setup->arena, wire_take_text(cursor));
	probe.module = arena_strdup(&setup->arena, wire_take_text(cursor));
	probe.function = arena_strdup(&setup->arena, wire_take_text(cursor));
	probe.name = arena_strdup(&setup->arena, wire_take_text(cursor));
	return probe;
}

static uint64_t view_flag(const struct setup *setup, const struct saved_probe *saved)
{
	if (strcmp(saved->probe.provider, "syscall") != 0)
		return 0;
	return setup->call_view == SYSCALL_VIEW_CLASSIC ? HAS_CLASSIC_VIEW : HAS_LINUX_VIEW;
}

static void put_probe(struct writer *writer, const struct setup *setup,
		      const struct saved_probe *saved)
{
	struct strbuf *out = &writer->probes;

	setup_put_title(out, &saved->probe);
	wire_put(out, saved->is_builtin * IS_BUILTIN | saved->has_stack * HAS_STACK |
			      saved->has_ustack * HAS_USTACK | saved->was_off * WAS_OFF |
			      saved->comes_through_perf * COMES_THROUGH_PERF |
			      view_flag(setup, saved));
	wire_put(out, saved->signature ? put_signature(writer, saved->signature) : 0);
	wire_put(out, saved->slots);
	wire_put(out, saved->pointer_slots);
	wire_put(out, saved->facts);
	wire_put(out, saved->reads.count);
	vec_each(read, &saved->reads) {
		wire_put_text(out, read->base);
		wire_put_signed(out, read->offset);
		wire_put(out, read->size);
		wire_put(out, read->is_text);
	}
}

static uint64_t take_facts(struct reader *reader)
{
	uint64_t in_file = wire_take(reader->cursor), facts = 0;

	for (size_t i = 0; i < reader->setup->facts.count; i++)
		if ((in_file >> i & 1) && reader->setup->facts.items[i] != FACT_COUNT)
			facts |= FACT_BIT(reader->setup->facts.items[i]);
	return facts;
}

static void take_probe(struct reader *reader)
{
	struct cursor *cursor = reader->cursor;
	struct saved_probe saved = { .probe = setup_take_title(reader->setup, cursor) };
	uint64_t flags = wire_take(cursor);
	size_t signature = wire_take_below(cursor, reader->signature_count + 1);

	saved.is_builtin = flags & IS_BUILTIN;
	saved.has_stack = flags & HAS_STACK;
	saved.has_ustack = flags & HAS_USTACK;
	saved.was_off = flags & WAS_OFF;
	saved.comes_through_perf = flags & COMES_THROUGH_PERF;
	if (flags & (HAS_LINUX_VIEW | HAS_CLASSIC_VIEW))
		reader->setup->call_view =
			flags & HAS_CLASSIC_VIEW ? SYSCALL_VIEW_CLASSIC : SYSCALL_VIEW_LINUX;
	saved.signature = signature ? &reader->signatures[signature - 1] : NULL;
	saved.slots = wire_take(cursor);
	saved.pointer_slots = wire_take(cursor);
	saved.facts = take_facts(reader);
	for (size_t count = wire_take_count(cursor); count; count--) {
		struct saved_read read = { .base = wire_take_text(cursor) };

		read.offset = wire_take_signed(cursor);
		read.size = wire_take_below(cursor, UINT32_MAX);
		read.is_text = wire_take_below(cursor, 2);
		vec_push(&saved.reads, read);
	}
	cursor->has_failed |=
		!saved.is_builtin && saved.probe.id >= PROBE_BEGIN && saved.probe.id <= PROBE_ERROR;
	vec_push(&reader->setup->probes, saved);
}

static void put_description(const struct saved_description *description, struct strbuf *out)
{
	wire_put_text(out, description->parts.provider);
	wire_put_text(out, description->parts.module);
	wire_put_text(out, description->parts.function);
	wire_put_text(out, description->parts.name);
	wire_put(out, description->probes.count);
	vec_each(index, &description->probes)
		wire_put(out, *index);
}

static void take_description(struct setup *setup, struct cursor *cursor)
{
	struct saved_description description = { .parts.provider = wire_take_text(cursor) };

	description.parts.module = wire_take_text(cursor);
	description.parts.function = wire_take_text(cursor);
	description.parts.name = wire_take_text(cursor);
	for (size_t count = wire_take_count(cursor); count; count--)
		vec_push(&description.probes, wire_take_below(cursor, setup->probes.count));
	vec_push(&setup->descriptions, description);
}

static void put_list(struct strbuf *out, size_t count, struct strbuf *items)
{
	wire_put(out, count);
	strbuf_add(out, strbuf_text(items), items->length);
	strbuf_free(items);
}

void setup_write(const struct setup *setup, struct strbuf *out)
{
	struct writer writer = { .signature_numbers = TABLE_OF(uint64_t) };

	vec_each(name, &setup->names)
		put_name(&writer, name);
	vec_each(probe, &setup->probes)
		put_probe(&writer, setup, probe);
	put_run(setup, out);
	type_writer_finish(&writer.types, out);
	put_list(out, setup->names.count, &writer.names);
	put_list(out, writer.signature_numbers.count, &writer.signatures);
	put_list(out, setup->probes.count, &writer.probes);
	wire_put(out, setup->descriptions.count);
	vec_each(description, &setup->descriptions)
		put_description(description, out);
	table_free(&writer.signature_numbers);
}

bool setup_read(struct setup *setup, struct span bytes)
{
	struct cursor cursor = { .rest = bytes };
	struct reader reader = { setup, .cursor = &cursor };

	take_run(setup, &cursor);
	reader.types = type_list_take(&cursor, &setup->arena);
	for (size_t count = wire_take_count(&cursor); count; count--)
		take_name(&reader);
	reader.signature_count = wire_take_count(&cursor);
	reader.signatures = arena_array(&setup->arena, struct signature, reader.signature_count);
	for (size_t i = 0; i < reader.signature_count; i++)
		take_signature(&reader, &reader.signatures[i]);
	for (size_t count = wire_take_count(&cursor); count; count--)
		take_probe(&reader);
	for (size_t count = wire_take_count(&cursor); count; count--)
		take_description(setup, &cursor);
	return !cursor.has_failed;
}

void setup_free(struct setup *setup)
{
	vec_each(probe, &setup->probes) {
		vec_free(&probe->reads);
		vec_free(&probe->questions);
	}
	vec_each(description, &setup->descriptions)
		vec_free(&description->probes);
	vec_free(&setup->filtered);
	vec_free(&setup->names);
	vec_free(&setup->probes);
	vec_free(&setup->descriptions);
	vec_free(&setup->facts);
	arena_free(&setup->arena);
}
