#include "backend-tracefs/offline/text/text_formats.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/param.h>

#include "backend-tracefs/events/samples.h"
#include "backend-tracefs/offline/text/lines.h"
#include "backend-tracefs/offline/text/pattern.h"
#include "backend-tracefs/offline/text/syscall_text.h"
#include "dcore/base/linux.h"

enum {
	MAX_FORMATS = UINT16_MAX,
	MAX_NAME_LENGTH = 128,
	MAX_RECORD_SIZE = UINT16_MAX, /* a __data_loc has 16 bits of offset and of length */
	MIN_FRAMES = 8,		      /* the kernel's stack records have room for as many */
};

struct common_fields {
	uint16_t type;
	uint8_t flags, preempt_count;
	int32_t pid;
};

static const struct value_layout {
	const char *c_type, *dimension;
	unsigned size;
	bool is_signed;
} layouts[] = {
	[VALUE_BOOL] = { "bool", "", 1, false },
	[VALUE_SHORT] = { "short", "", 2, true },
	[VALUE_UNSIGNED_SHORT] = { "unsigned short", "", 2, false },
	[VALUE_INT] = { "int", "", 4, true },
	[VALUE_UNSIGNED] = { "unsigned int", "", 4, false },
	[VALUE_PID] = { "pid_t", "", 4, true },
	[VALUE_DEVICE] = { "dev_t", "", 4, false },
	[VALUE_LONG] = { "long", "", 8, true },
	[VALUE_UNSIGNED_LONG] = { "unsigned long", "", 8, false },
	[VALUE_U64] = { "u64", "", 8, false },
	[VALUE_SECTOR] = { "sector_t", "", 8, false },
	[VALUE_RETURN] = { "long", "", 8, true },
	[VALUE_TASK_STATE] = { "long", "", 8, true },
	[VALUE_OPEN_FLAGS] = { "unsigned long", "", 8, false },
	[VALUE_SYMBOL] = { "unsigned long", "", 8, false },
	[VALUE_STRING] = { "__data_loc char[]", "", 4, false },
	[VALUE_MESSAGE] = { "char", "[]", 0, false },
	[VALUE_ARGUMENTS] = { "unsigned long", "[6]", 8 * SYSCALL_ARGUMENTS, false },
	[VALUE_FRAMES] = { "unsigned long", "[]", 0, false },
	[VALUE_IPV4] = { "__u8", "[4]", 4, false },
	[VALUE_IPV6] = { "__u8", "[16]", 16, false },
	[VALUE_DECIMAL] = { "s64", "", 8, true },
	[VALUE_HEXADECIMAL] = { "u64", "", 8, false },
};

struct text_field {
	struct span name;
	enum value_type type;
	uint32_t offset;
};

struct text_format {
	struct span key; /* its name, and perhaps a NUL and its system */
	const char *system;
	uint16_t id;
	bool is_inferred, is_unlisted, has_callchain;
	VEC(struct text_field) fields;
	uint32_t fixed_size;
};

void text_formats_init(struct text_formats *formats)
{
	*formats = (struct text_formats){ .by_name = TABLE_OF(struct text_format),
					  .symbols.addresses = TABLE_OF(uint64_t) };
}

static struct text_format *search_formats(struct text_formats *formats,
					  const struct text_event *event, bool *is_new)
{
	size_t prefix_length = strlen(event->name_prefix);
	size_t system_length = event->is_system_given ? strlen(event->system) + 1 : 0;
	size_t length = prefix_length + span_length(event->name) + system_length;
	char name[MAX_NAME_LENGTH];

	if (length >= sizeof(name))
		return NULL;
	memcpy(mempcpy(name, event->name_prefix, prefix_length), event->name.at,
	       span_length(event->name));
	if (system_length) {
		name[length - system_length] = '\0';
		memcpy(name + length - system_length + 1, event->system, system_length - 1);
	}
	return is_new && formats->list.count < MAX_FORMATS
		       ? table_insert(&formats->by_name, name, length, is_new)
		       : table_find(&formats->by_name, name, length);
}

/* With `is_new`, it may add one. */
static struct text_format *find_format(struct text_formats *formats, const struct text_event *event,
				       bool *is_new)
{
	size_t length = span_length(event->name);

	if (*event->name_prefix || event->is_system_given || !length)
		return search_formats(formats, event, is_new);

	size_t hash = length * 31 + (size_t)(uint8_t)event->name.end[-1] * 7 +
		      (uint8_t)event->name.at[length / 2];
	struct text_format **recent = &formats->recent[hash % COUNT_OF(formats->recent)];

	if (!*recent || !span_is_same((*recent)->key, event->name))
		*recent = search_formats(formats, event, is_new);
	return *recent;
}

/* The first of that name. */
static const struct text_value *find_value(const struct text_event *event, struct span name)
{
	for (const struct text_value *value = event->values; value < event->values + event->count;
	     value++)
		if (span_is_same(value->name, name))
			return value;
	return NULL;
}

/* A known event's values have the very names of its fields, and usually their places. */
static const struct text_value *value_for(const struct text_format *format,
					  const struct text_field *field,
					  const struct text_event *event)
{
	size_t place = field - format->fields.items;
	const struct text_value *likely = &event->values[place];

	return place < event->count && likely->name.at == field->name.at &&
			       likely->name.end == field->name.end
		       ? likely
		       : find_value(event, field->name);
}

static bool is_guessed_number(enum value_type type)
{
	return type == VALUE_DECIMAL || type == VALUE_HEXADECIMAL;
}

/* Whether a field of the one type can hold a value of the other. */
static bool can_hold(enum value_type field, enum value_type value)
{
	return field == value ||
	       (is_guessed_number(value) && (field == VALUE_STRING || is_guessed_number(field)));
}

static void lay_out(struct text_format *format)
{
	uint32_t offset = sizeof(struct common_fields) +
			  (format->has_callchain ? sizeof(struct callchain) : 0);

	vec_each(field, &format->fields) {
		unsigned size = layouts[field->type].size;

		field->offset = roundup(offset, size ? MIN(size, 8) : 8);
		offset = field->offset + size;
	}
	format->fixed_size = offset;
}

static void take_fields(struct text_format *format, const struct text_event *event)
{
	format->system = event->system;
	format->is_inferred = event->is_inferred;
	format->is_unlisted = event->is_unlisted;
	format->fields.count = 0;
	for (const struct text_value *value = event->values; value < event->values + event->count;
	     value++)
		if (find_value(event, value->name) == value)
			vec_push(&format->fields,
				 (struct text_field){ value->name, value->type, 0 });
}

static void remove_field(struct text_format *format, size_t index)
{
	struct text_field *field = &format->fields.items[index];

	memmove(field, field + 1, (--format->fields.count - index) * sizeof(*field));
}

/* Returns whether any has changed. */
static bool narrow_fields(struct text_format *format, const struct text_event *event)
{
	bool has_changed = false;

	for (size_t i = format->fields.count; i-- > 0;) {
		struct text_field *field = &format->fields.items[i];
		const struct text_value *value = value_for(format, field, event);

		if (value && value->type == field->type)
			continue;
		if (value && is_guessed_number(field->type) &&
		    (value->type == VALUE_STRING || value->type == VALUE_HEXADECIMAL)) {
			field->type = value->type;
			has_changed = true;
		} else if (!value || !can_hold(field->type, value->type)) {
			remove_field(format, i);
			has_changed = true;
		}
	}
	return has_changed;
}

/* What the event tells about the kernel that printed it, and so about other lines. */
static void note_clues(struct text_formats *formats, const struct text_event *event)
{
	for (size_t i = 1; i < event->count; i++) {
		const struct text_value *value = &event->values[i];

		if (*event->name_prefix)
			formats->has_wide_syscall_value |= value->number > UINT32_MAX;
		else if (value->type == VALUE_TASK_STATE)
			formats->is_stale |=
				task_state_note(&formats->state_clues, value->number,
						!find_value(event, span_of("prev_pid"))->number);
	}
	if (formats->has_narrow_error && formats->has_wide_syscall_value) {
		formats->has_narrow_error = false;
		formats->is_stale = true;
	}
}

static void add_format(struct text_formats *formats, struct text_format *format,
		       const struct text_event *event)
{
	size_t length;
	const char *key = table_key(&formats->by_name, format, &length);

	format->key = (struct span){ key, key + length };
	vec_push(&formats->list, format);
	format->id = formats->list.count;
	if (span_equals(event->name, "arch_prctl") ||
	    span_equals(event->name, "local_timer_entry")) {
		formats->is_x86 = true;
		formats->is_stale |= formats->has_undecoded_flags;
		formats->has_undecoded_flags = false;
	}
}

void text_formats_learn(struct text_formats *formats, const struct text_event *event,
			bool may_be_cut)
{
	bool is_new = false;
	struct text_format *format = find_format(formats, event, &is_new);

	if (!format)
		return;
	if (is_new)
		add_format(formats, format, event);

	/* Where some lines fit the kernel's known form, the others are damaged. */
	bool has_changed = is_new || (format->is_inferred && !event->is_inferred);

	if (has_changed)
		take_fields(format, event);
	else if (format->is_inferred == event->is_inferred && !may_be_cut)
		has_changed = narrow_fields(format, event);
	if (has_changed || event->callchain.is_present > format->has_callchain) {
		format->has_callchain |= event->callchain.is_present;
		formats->is_stale |= !is_new;
		lay_out(format);
	}
	note_clues(formats, event);
}

void text_formats_remove_field(struct text_formats *formats, struct span event, struct span field)
{
	struct text_format *format = table_find(&formats->by_name, event.at, span_length(event));

	if (!format)
		return;
	for (size_t i = format->fields.count; i-- > 0;)
		if (span_is_same(format->fields.items[i].name, field))
			remove_field(format, i);
	lay_out(format);
}

static void print_field(struct strbuf *text, const struct value_layout *layout, struct span name,
			uint32_t offset)
{
	strbuf_printf(text, "\tfield:%s %.*s%s;\toffset:%u;\tsize:%u;\tsigned:%d;\n",
		      layout->c_type, SPAN_ARGS(name), layout->dimension, offset, layout->size,
		      layout->is_signed);
}

static void print_format(const struct text_format *format, const char *name, struct strbuf *text)
{
	static const struct value_layout byte = { "unsigned char", "", 1, false };

	strbuf_printf(text, "name: %s\nID: %u\nformat:\n", name, format->id);
	print_field(text, &layouts[VALUE_UNSIGNED_SHORT], span_of("common_type"), 0);
	print_field(text, &byte, span_of("common_flags"), 2);
	print_field(text, &byte, span_of("common_preempt_count"), 3);
	print_field(text, &layouts[VALUE_INT], span_of("common_pid"), 4);
	if (format->has_callchain)
		print_field(text, &layouts[VALUE_U64], span_of(CALLCHAIN_FIELD), CALLCHAIN_OFFSET);
	strbuf_putc(text, '\n');
	vec_each(field, &format->fields)
		print_field(text, &layouts[field->type], field->name, field->offset);
	strbuf_puts(text, "\nprint fmt: \"\"\n");
}

void text_formats_publish(struct text_formats *formats, struct file_catalog *catalog,
			  struct arena *arena)
{
	vec_each(format, &formats->list) {
		const char *system = (*format)->system;
		const char *name = (*format)->key.at;
		STRBUF(text);

		print_format(*format, name, &text);
		if (file_catalog_add(catalog, span_of(system),
				     span_of(arena_strdup(arena, strbuf_text(&text)))) &&
		    (*format)->is_unlisted)
			file_catalog_entry(catalog, system, name)->is_unlisted = true;
	}
}

static void store(struct strbuf *record, const struct text_field *field, uint64_t number)
{
	char *at = record->bytes + field->offset;

	switch (layouts[field->type].size) {
	case sizeof(uint64_t):
		memcpy(at, &number, sizeof(uint64_t));
		break;
	case sizeof(uint32_t):
		memcpy(at, &(uint32_t){ number }, sizeof(uint32_t));
		break;
	case sizeof(uint16_t):
		memcpy(at, &(uint16_t){ number }, sizeof(uint16_t));
		break;
	default:
		*at = (char)number;
	}
}

/* `ending` is "" or "\n". A NUL follows. */
static void add_text(struct strbuf *record, struct span text, const char *ending)
{
	size_t ending_size = *ending ? 2 : 1;
	char *at = strbuf_extend(record, span_length(text) + ending_size);

	if (!span_is_empty(text))
		memcpy(at, text.at, span_length(text));
	at[span_length(text) + ending_size - 1] = '\0';
	at[span_length(text)] = *ending;
}

static void add_frames(struct text_formats *formats, struct span frames, struct strbuf *record)
{
	for (int i = 0; i < MIN_FRAMES || !span_is_empty(frames); i++) {
		struct span line = take_line(&frames);
		uint64_t address = span_find_after(line, "=>", &line)
					   ? text_symbols_address(&formats->symbols, line)
					   : 0;

		strbuf_add(record, &address, sizeof(address));
	}
}

static void add_callchain(const struct text_callchain *chain, struct strbuf *record)
{
	strbuf_repeat(record, '\0', -record->length % sizeof(uint64_t));

	struct callchain header = { record->length, chain->kernel_depth,
				    chain->depth - chain->kernel_depth };

	memcpy(record->bytes + CALLCHAIN_OFFSET, &header, sizeof(header));
	strbuf_add(record, chain->frames, chain->depth * sizeof(uint64_t));
}

static bool parse_network_address(int family, struct span text, void *bytes)
{
	char copy[INET6_ADDRSTRLEN];

	return snprintf(copy, sizeof(copy), "%.*s", SPAN_ARGS(text)) < (int)sizeof(copy) &&
	       inet_pton(family, copy, bytes) == 1;
}

/* A 32-bit kernel prints -1 as 0xffffffff. */
static uint64_t signed_return(struct text_formats *formats, uint64_t number)
{
	bool is_narrow_error =
		!formats->has_wide_syscall_value && number > UINT32_MAX - LARGEST_ERRNO;

	formats->has_narrow_error |= is_narrow_error;
	return is_narrow_error ? (uint64_t)(int32_t)number : number;
}

static bool encode_value(struct text_formats *formats, const struct text_field *field,
			 const struct text_value *value, struct strbuf *record)
{
	uint64_t arguments[SYSCALL_ARGUMENTS], flags;
	struct span text = value->text;

	switch (field->type) {
	case VALUE_STRING:
		store(record, field, (span_length(text) + 1) << 16 | record->length);
		add_text(record, text, "");
		break;
	case VALUE_MESSAGE:
		add_text(record, text, "\n");
		break;
	case VALUE_ARGUMENTS:
		take_syscall_arguments(&text, arguments);
		memcpy(record->bytes + field->offset, arguments, sizeof(arguments));
		break;
	case VALUE_FRAMES:
		add_frames(formats, text, record);
		break;
	case VALUE_IPV4:
	case VALUE_IPV6:
		return parse_network_address(field->type == VALUE_IPV4 ? AF_INET : AF_INET6, text,
					     record->bytes + field->offset);
	case VALUE_SYMBOL:
		store(record, field, text_symbols_address(&formats->symbols, text));
		break;
	case VALUE_RETURN:
		store(record, field, signed_return(formats, value->number));
		break;
	case VALUE_TASK_STATE:
		store(record, field, task_state_decode(&formats->state_clues, value->number));
		break;
	case VALUE_OPEN_FLAGS:
		if (!open_flags_decode(text, formats->is_x86, &flags)) {
			formats->has_undecoded_flags = true;
			return false;
		}
		store(record, field, flags);
		break;
	default:
		store(record, field, value->number);
	}
	return true;
}

bool text_formats_encode(struct text_formats *formats, const struct text_event *event,
			 const struct line_context *context, struct strbuf *record)
{
	const struct text_format *format = find_format(formats, event, NULL);

	if (!format || format->is_inferred != event->is_inferred)
		return false;

	struct common_fields common = { format->id, context->flags, context->preempt_count,
					context->tid };

	strbuf_truncate(record, 0);
	strbuf_repeat(record, '\0', format->fixed_size);
	memcpy(record->bytes, &common, sizeof(common));
	vec_each(field, &format->fields) {
		const struct text_value *value = value_for(format, field, event);

		if (!value || !can_hold(field->type, value->type) ||
		    !encode_value(formats, field, value, record))
			return false;
	}
	if (format->has_callchain)
		add_callchain(&event->callchain, record);
	return record->length <= MAX_RECORD_SIZE;
}

void text_formats_free(struct text_formats *formats)
{
	vec_each(format, &formats->list)
		vec_free(&(*format)->fields);
	vec_free(&formats->list);
	table_free(&formats->by_name);
	text_symbols_free(&formats->symbols);
}
