#include "backend-tracefs/offline/perfetto/event_kinds.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/sysmacros.h>

#include "backend-tracefs/offline/text/known_events.h"
#include "dcore/base/text.h"

/* Field numbers of GenericFtraceEvent, GenericEventDescriptor and protobuf's own descriptors. */
enum {
	KIND_GENERIC = 327,
	GENERIC_NAME = 1,
	GENERIC_FIELD = 2,
	FIELD_NAME = 1,
	FIELD_STRING = 3,
	FIELD_SIGNED = 4,
	FIELD_UNSIGNED = 5,
	DESCRIBED_NUMBER = 1,
	DESCRIBED_MESSAGE = 2,
	DESCRIBED_SYSTEM = 3,
	MESSAGE_NAME = 1,
	MESSAGE_FIELD = 2,
	MEMBER_NAME = 1,
	MEMBER_NUMBER = 3,
	MEMBER_TYPE = 5,
};

enum {
	TYPE_INT64 = 3,
	TYPE_UINT64 = 4,
	TYPE_INT32 = 5,
	TYPE_STRING = 9,
	TYPE_UINT32 = 13,
};

enum {
	KERNEL_MINOR_BITS = 20,
	LONGEST_NAME = 100,
	MOST_KINDS = 1 << 14,
	MOST_KINDS_LISTED = 12,
};

struct kind_field {
	uint32_t number;
	enum value_type type;
	struct span name;
};

static const struct listed_event {
	uint32_t number;
	const char *system, *name, *fields;
} listed_events[] = {
#define EVENT(number, system, name, fields) { number, #system, #name, fields },
#include "backend-tracefs/offline/perfetto/events.def"
#undef EVENT
};

void event_kinds_init(struct event_kinds *kinds)
{
	*kinds = (struct event_kinds){ .by_number = TABLE_OF(struct event_kind),
				       .by_name = TABLE_OF(struct event_kind),
				       .words = TABLE_OF(char) };
	replaced_fields_init(&kinds->replaced);
}

void event_kinds_free(struct event_kinds *kinds)
{
	struct event_kind *kind;

	table_each(kind, &kinds->by_number)
		vec_free(&kind->fields);
	table_free(&kinds->by_number);
	table_free(&kinds->by_name);
	table_free(&kinds->words);
	strbuf_free(&kinds->arguments);
	replaced_fields_free(&kinds->replaced);
	arena_free(&kinds->arena);
}

const char *event_kinds_keep(struct event_kinds *kinds, struct span word)
{
	return table_key(&kinds->words,
			 table_insert(&kinds->words, word.at, span_length(word), NULL), NULL);
}

static enum value_type type_of_letter(char letter)
{
	static const char letters[] = "iulqpcsdTfMA";
	static const enum value_type types[] = {
		VALUE_INT,	  VALUE_UNSIGNED, VALUE_LONG,	 VALUE_UNSIGNED_LONG,
		VALUE_PID,	  VALUE_SECTOR,	  VALUE_STRING,	 VALUE_DEVICE,
		VALUE_TASK_STATE, VALUE_SYMBOL,	  VALUE_MESSAGE, VALUE_ARGUMENTS,
	};

	return types[strchr(letters, letter) - letters];
}

static void take_listed(struct event_kind *kind, const struct listed_event *listed)
{
	struct span rest = span_of(listed->fields ?: "");

	*kind = (struct event_kind){ listed->system, listed->name,
				     .is_undecoded = !listed->fields };
	for (uint64_t number; span_take_digits(&rest, 10, &number); span_take(&rest, ", ")) {
		enum value_type type = type_of_letter(*rest.at++);

		span_take_spaces(&rest);
		vec_push(&kind->fields, (struct kind_field){ number, type, span_take_word(&rest) });
	}
}

static struct event_kind *add_kind(struct table *table, const void *key, size_t size, bool *is_new)
{
	*is_new = false;
	return table->count < MOST_KINDS ? table_insert(table, key, size, is_new)
					 : table_find(table, key, size);
}

static struct event_kind *kind_of_number(struct event_kinds *kinds, uint32_t number)
{
	bool is_new;
	struct event_kind *kind = add_kind(&kinds->by_number, &number, sizeof(number), &is_new);

	if (!is_new)
		return kind;
	*kind = (struct event_kind){ UNKNOWN_SYSTEM,
				     arena_printf(&kinds->arena, "event_%" PRIu32, number),
				     .is_undecoded = true };
	for (size_t i = 0; i < COUNT_OF(listed_events); i++)
		if (listed_events[i].number == number)
			take_listed(kind, &listed_events[i]);
	return kind;
}

static bool is_name(struct span text)
{
	struct span rest = text;

	return !span_is_empty(span_take_word(&rest)) && span_is_empty(rest) &&
	       span_length(text) <= LONGEST_NAME;
}

/* A call's arguments go by position, and Perfetto has replaced those that are pointers. */
static void name_generic(struct event_kinds *kinds, struct event_kind *kind, struct span system,
			 struct span name)
{
	kind->is_generic = true;
	kind->name = event_kinds_keep(kinds, name);
	kind->system = is_name(system) ? event_kinds_keep(kinds, system)
				       : usual_system(name) ?: UNKNOWN_SYSTEM;
	kind->is_undecoded = !strcmp(kind->system, "syscalls");
	if (kind->is_undecoded)
		kind->system = UNKNOWN_SYSTEM;
}

static void add_described_field(struct event_kinds *kinds, struct event_kind *kind,
				struct span member)
{
	struct span name = proto_bytes(member, MEMBER_NAME);
	uint64_t type = proto_number(member, MEMBER_TYPE);
	struct kind_field field = { proto_number(member, MEMBER_NUMBER), VALUE_STRING, name };

	if (type == TYPE_INT64 || type == TYPE_INT32)
		field.type = VALUE_LONG;
	else if (type == TYPE_UINT64)
		field.type = VALUE_U64;
	else if (type == TYPE_UINT32)
		field.type = VALUE_UNSIGNED_LONG;
	else if (type != TYPE_STRING)
		return;
	if (!is_name(name) || kind->fields.count == MAX_VALUES)
		return;
	field.name = span_of(event_kinds_keep(kinds, name));
	vec_push(&kind->fields, field);
}

void event_kinds_describe(struct event_kinds *kinds, struct span descriptor)
{
	uint32_t number = proto_number(descriptor, DESCRIBED_NUMBER);
	struct span message = proto_bytes(descriptor, DESCRIBED_MESSAGE);
	struct span name = proto_bytes(message, MESSAGE_NAME);
	bool is_new = false;
	struct event_kind *kind =
		is_name(name) ? add_kind(&kinds->by_number, &number, sizeof(number), &is_new)
			      : NULL;

	if (!is_new)
		return;
	name_generic(kinds, kind, proto_bytes(descriptor, DESCRIBED_SYSTEM), name);
	proto_each(member, message, MESSAGE_FIELD)
		if (!kind->is_undecoded)
			add_described_field(kinds, kind, member);
}

static struct span before_nul(struct span text)
{
	return (struct span){ text.at, text.at + strnlen(text.at, span_length(text)) };
}

static void add_generic_field(struct event_kinds *kinds, struct span field,
			      struct text_event *event)
{
	struct span name = proto_bytes(field, FIELD_NAME);
	struct cursor cursor = proto_open(field);

	for (struct proto_field value; is_name(name) && proto_next(&cursor, &value);) {
		if (value.id == FIELD_STRING)
			event_add_text(event, event_kinds_keep(kinds, name), VALUE_STRING,
				       before_nul(value.bytes));
		else if (value.id == FIELD_SIGNED || value.id == FIELD_UNSIGNED)
			event_add_number(event, event_kinds_keep(kinds, name),
					 value.id == FIELD_SIGNED ? VALUE_LONG : VALUE_U64,
					 value.number);
	}
}

static struct event_kind *decode_generic(struct event_kinds *kinds, struct span body,
					 struct text_event *event)
{
	struct span name = proto_bytes(body, GENERIC_NAME);
	bool is_new = false;
	struct event_kind *kind =
		is_name(name) ? add_kind(&kinds->by_name, name.at, span_length(name), &is_new)
			      : NULL;

	if (!kind)
		return NULL;
	if (is_new)
		name_generic(kinds, kind, span_of(""), name);
	event_begin(event, kind->system, span_of(kind->name));
	proto_each(field, body, GENERIC_FIELD) {
		replaced_fields_count(&kinds->replaced, proto_number(field, FIELD_UNSIGNED));
		if (!kind->is_undecoded)
			add_generic_field(kinds, field, event);
	}
	return kind;
}

/* Returns false unless there are six. They may be packed or not. */
static bool spell_arguments(struct strbuf *out, struct span body, uint32_t id)
{
	struct cursor cursor = proto_open(body);
	size_t count = 0;

	strbuf_truncate(out, 0);
	for (struct proto_field field; proto_next(&cursor, &field);) {
		struct cursor packed = proto_open(field.bytes);

		if (field.id == id && !field.has_bytes)
			strbuf_printf(out, "%s%" PRIx64, count++ ? ", " : "", field.number);
		while (field.id == id && wire_has_more(&packed))
			strbuf_printf(out, "%s%" PRIx64, count++ ? ", " : "", wire_take(&packed));
	}
	return count == SYSCALL_ARGUMENTS;
}

/* Returns false to leave the field out. */
static bool convert(struct event_kinds *kinds, const struct table *symbols, struct span body,
		    const struct proto_field *field, struct text_value *value)
{
	const char *const *symbol;

	switch (value->type) {
	case VALUE_MESSAGE:
		span_drop_suffix(&value->text, "\n");
		return true;
	case VALUE_DEVICE:
		value->number =
			(uint64_t)major(field->number) << KERNEL_MINOR_BITS | minor(field->number);
		return true;
	case VALUE_SYMBOL:
		symbol = table_find(symbols, &field->number, sizeof(field->number));
		value->text = span_of(symbol ? *symbol : "");
		return true;
	case VALUE_ARGUMENTS:
		if (!spell_arguments(&kinds->arguments, body, field->id))
			return false;
		value->text = span_of(kinds->arguments.bytes);
		return true;
	default:
		return true;
	}
}

static bool is_text_type(enum value_type type)
{
	return type == VALUE_STRING || type == VALUE_MESSAGE;
}

struct event_kind *event_kinds_decode(struct event_kinds *kinds, const struct proto_field *body,
				      const struct table *symbols, struct text_event *event)
{
	if (body->id == KIND_GENERIC)
		return decode_generic(kinds, body->bytes, event);

	struct event_kind *kind = kind_of_number(kinds, body->id);
	struct cursor cursor = proto_open(body->bytes);
	struct proto_field found[MAX_VALUES];
	uint64_t is_found = 0;

	if (!kind)
		return NULL;
	for (struct proto_field field; proto_next(&cursor, &field);) {
		bool may_be_pointer = !field.has_bytes;

		for (size_t i = 0; i < kind->fields.count; i++) {
			if (kind->fields.items[i].number == field.id) {
				found[i] = field;
				is_found |= UINT64_C(1) << i;
				may_be_pointer &= kind->fields.items[i].type == VALUE_SYMBOL ||
						  kind->fields.items[i].type == VALUE_U64;
			}
		}
		if (may_be_pointer)
			replaced_fields_count(&kinds->replaced, field.number);
	}
	event_begin(event, kind->system, span_of(kind->name));
	for (size_t i = 0; i < kind->fields.count; i++) {
		const struct kind_field *wanted = &kind->fields.items[i];

		if (!(is_found >> i & 1))
			continue;
		if (found[i].has_bytes != is_text_type(wanted->type) &&
		    wanted->type != VALUE_ARGUMENTS)
			return NULL;

		struct text_value value = { wanted->name, wanted->type, found[i].number,
					    before_nul(found[i].bytes) };

		if (convert(kinds, symbols, body->bytes, &found[i], &value))
			event_add(event, value);
	}
	return cursor.has_failed ? NULL : kind;
}

static int compare_counts(const void *a, const void *b)
{
	const struct event_kind *left = a, *right = b;

	return (left->count < right->count) - (left->count > right->count)
		       ?: strcmp(left->name, right->name);
}

void event_kinds_list_undecoded(const struct event_kinds *kinds, struct strbuf *out)
{
	const struct table *tables[] = { &kinds->by_number, &kinds->by_name };
	VEC(struct event_kind) list = { 0 };
	const struct event_kind *kind;

	for (size_t i = 0; i < COUNT_OF(tables); i++)
		table_each(kind, tables[i])
			if (kind->is_undecoded && kind->count)
				vec_push(&list, *kind);
	if (list.count)
		qsort(list.items, list.count, sizeof(*list.items), compare_counts);
	for (size_t i = 0; i < MIN(list.count, MOST_KINDS_LISTED); i++)
		strbuf_printf(out, "%s%s %" PRIu64, i ? ", " : "", list.items[i].name,
			      list.items[i].count);
	if (list.count > MOST_KINDS_LISTED)
		strbuf_printf(out, ", and %zu more kinds", list.count - MOST_KINDS_LISTED);
	vec_free(&list);
}
