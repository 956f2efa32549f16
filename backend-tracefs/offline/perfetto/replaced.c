#include "backend-tracefs/offline/perfetto/replaced.h"

#include <sys/param.h>

enum {
	/* The count starts again at each read of the kernel's buffers, which has fewer pointers. */
	MOST_SERIALS = 1 << 22,
	MOST_FIELDS_LISTED = 12
};

struct field_range {
	struct span event, field;
	uint64_t least, most;
};

void replaced_fields_init(struct replaced_fields *fields)
{
	*fields = (struct replaced_fields){ .ranges = TABLE_OF(struct field_range) };
}

void replaced_fields_free(struct replaced_fields *fields)
{
	table_free(&fields->ranges);
}

void replaced_fields_note(struct replaced_fields *fields, const struct text_event *event)
{
	for (const struct text_value *value = event->values; value < event->values + event->count;
	     value++) {
		const char *key[] = { event->name.at, value->name.at };
		bool is_new;

		if (value->type != VALUE_U64)
			continue;

		struct field_range *range =
			table_insert(&fields->ranges, key, sizeof(key), &is_new);

		*range = (struct field_range){ event->name, value->name,
					       is_new ? value->number
						      : MIN(range->least, value->number),
					       MAX(range->most, value->number) };
	}
}

/* No value gives a dev_t away, but the mainline kernel's have these names. */
static bool may_be_device(struct span name)
{
	return span_equals(name, "connection") || span_equals(name, "target") ||
	       span_drop_suffix(&name, "dev");
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void replaced_fields_remove(const struct replaced_fields *fields, bool is_trace_whole,
			    struct text_formats *formats, struct strbuf *names)
{
	uint64_t highest = is_trace_whole ? fields->highest_serial : MOST_SERIALS;
	const struct field_range *range;
	VEC(char *) list = { 0 };

	table_each(range, &fields->ranges) {
		if (!may_be_device(range->field) && (!range->least || range->most > highest))
			continue;
		text_formats_remove_field(formats, range->event, range->field);
		vec_push(&list,
			 xasprintf("%.*s.%.*s", SPAN_ARGS(range->event), SPAN_ARGS(range->field)));
	}
	if (list.count)
		qsort(list.items, list.count, sizeof(*list.items), compare_names);
	for (size_t i = 0; i < list.count; i++) {
		if (i < MOST_FIELDS_LISTED)
			strbuf_printf(names, "%s%s", i ? ", " : "", list.items[i]);
		free(list.items[i]);
	}
	if (list.count > MOST_FIELDS_LISTED)
		strbuf_printf(names, ", and %zu more", list.count - MOST_FIELDS_LISTED);
	vec_free(&list);
}
