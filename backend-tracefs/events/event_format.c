#include "backend-tracefs/events/event_format.h"

#include <event-parse.h>
#include <sys/param.h>

static enum field_storage storage_of(const struct tep_format_field *field)
{
	if (field->flags & TEP_FIELD_IS_RELATIVE)
		return FIELD_RELATIVE;
	if (field->flags & TEP_FIELD_IS_DYNAMIC)
		return FIELD_DYNAMIC;

	bool fits_a_register = field->size > 0 && field->size <= 8 && powerof2(field->size);

	return (field->flags & TEP_FIELD_IS_ARRAY) || !fits_a_register ? FIELD_ARRAY : FIELD_SCALAR;
}

static struct event_field convert_field(struct arena *arena, const struct tep_format_field *field,
					bool is_swapped)
{
	enum field_storage storage = storage_of(field);
	bool has_elements =
		field->elementsize && field->elementsize <= 8 && powerof2(field->elementsize);

	return (struct event_field){
		.name = arena_strdup(arena, field->name),
		.c_type = arena_strdup(arena, field->type),
		.storage = storage,
		.offset = field->offset,
		.size = field->size,
		.element_size = has_elements ? field->elementsize : 1,
		.is_signed = field->flags & TEP_FIELD_IS_SIGNED,
		/* The library also takes arrays of u8 for text, but they hold addresses. */
		.is_text = storage != FIELD_SCALAR && strstr(field->type, "char") &&
			   !strstr(field->type, "unsigned") && !strchr(field->type, '*'),
		.is_swapped = is_swapped,
	};
}

static bool is_plausible(const struct tep_format_field *field)
{
	return field->name && field->type && field->offset >= 0 && field->offset <= UINT16_MAX &&
	       field->size >= 0 && field->size <= UINT16_MAX &&
	       (!(field->flags & TEP_FIELD_IS_DYNAMIC) || field->size == 4);
}

static bool convert_common(struct arena *arena, struct tep_event *event, const char *name,
			   bool is_swapped, struct event_format *format, struct event_field *out)
{
	struct tep_format_field *field = tep_find_common_field(event, name);

	if (!field || !is_plausible(field) || storage_of(field) != FIELD_SCALAR)
		return false;
	*out = convert_field(arena, field, is_swapped);
	format->fixed_size = MAX(format->fixed_size, out->offset + out->size);
	return true;
}

static struct event_format *convert(struct arena *arena, struct tep_event *event, bool is_swapped)
{
	struct event_format *format = arena_new(arena, struct event_format);
	struct event_field *fields =
		arena_array(arena, struct event_field, event->format.nr_fields);

	if (!convert_common(arena, event, "common_type", is_swapped, format,
			    &format->common_type) ||
	    !convert_common(arena, event, "common_flags", is_swapped, format,
			    &format->common_flags) ||
	    !convert_common(arena, event, "common_pid", is_swapped, format, &format->common_pid))
		return NULL;
	for (struct tep_format_field *field = event->format.fields; field; field = field->next) {
		if (!is_plausible(field))
			return NULL;
		fields[format->field_count++] = convert_field(arena, field, is_swapped);
		format->fixed_size =
			MAX(format->fixed_size, (uint32_t)(field->offset + field->size));
	}
	format->name = arena_strdup(arena, event->name);
	format->id = event->id;
	format->fields = fields;
	return format;
}

struct event_format *event_format_parse(struct arena *arena, const char *system, const char *text,
					unsigned long_size, bool is_swapped, struct diag *diag)
{
	/* Only the layout matters, and the print format is most of the parser's time and risk. */
	const char *print_format = strstr(text, "\nprint fmt:");
	int layout_length = print_format ? print_format - text : (int)strlen(text);
	autofree char *layout = xasprintf("%.*s\nprint fmt: \"\"\n", layout_length, text);
	struct tep_handle *tep = tep_alloc();
	struct tep_event *event = NULL;

	tep_set_long_size(tep, long_size);
	tep_parse_format(tep, &event, layout, strlen(layout), system);

	struct event_format *format = event ? convert(arena, event, is_swapped) : NULL;

	tep_free(tep);
	if (!format) {
		diag_fail(diag, "cannot understand the format of an event of %s: %.*s", system,
			  (int)MIN(strcspn(text, "\n"), 80), text);
		return NULL;
	}
	format->system = arena_strdup(arena, system);
	format->text = arena_strdup(arena, text);
	return format;
}

const struct event_field *event_field_find(const struct event_format *format, const char *name)
{
	for (size_t i = 0; i < format->field_count; i++)
		if (!strcmp(format->fields[i].name, name))
			return &format->fields[i];
	return NULL;
}

const uint8_t *event_field_bytes(const struct event_field *field, const uint8_t *record,
				 uint32_t record_size, uint32_t *size)
{
	uint32_t offset = field->offset;

	if (field->storage == FIELD_DYNAMIC || field->storage == FIELD_RELATIVE) {
		uint32_t location = event_field_value(field, record);

		offset = (location & 0xffff) + (field->storage == FIELD_RELATIVE ? offset + 4 : 0);
		*size = location >> 16;
	} else {
		*size = field->size ? field->size : record_size - offset;
	}
	return offset + *size <= record_size ? record + offset : NULL;
}
