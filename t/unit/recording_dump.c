#include "t/unit/recording_dump.h"
#include "backend-tracefs/offline/open.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backend-tracefs/stream/byte_order.h"
#include "dcore/base/table.h"

struct recording *recording_from_bytes(const void *bytes, size_t size, struct diag *diag)
{
	autoclose int fd = memfd_create("recording", MFD_CLOEXEC);
	autofree char *path = xasprintf("/proc/self/fd/%d", fd);

	if (write(fd, bytes, size) != (ssize_t)size)
		abort();
	return recording_open(path, NULL, diag);
}

static void dump_field(const struct event_field *field, const struct record *record,
		       struct strbuf *out)
{
	strbuf_printf(out, " %s=", field->name);
	if (field->storage == FIELD_SCALAR) {
		strbuf_printf(out, "%" PRId64, event_field_value(field, record->data));
		return;
	}

	uint32_t size;
	const uint8_t *bytes = event_field_bytes(field, record->data, record->size, &size);
	struct event_field element = { .size = field->element_size,
				       .is_swapped = field->is_swapped };

	if (bytes && field->is_text)
		strbuf_printf(out, "'%.*s'", (int)size, bytes);
	else if (bytes)
		for (; element.offset + element.size <= size; element.offset += element.size)
			strbuf_printf(out, "%s%" PRIx64, element.offset ? "," : "",
				      event_field_value(&element, bytes));
}

static void dump_record(const struct record_source *source, const struct table *formats,
			const struct record *record, struct strbuf *out)
{
	uint32_t id = record->size < 2 ? 0 : load_16(record->data, source->catalog->is_swapped);
	const struct event_format **found = table_find(formats, &id, sizeof(id));

	if (!found || record->size < (*found)->fixed_size) {
		strbuf_puts(out, "a record of no known kind\n");
		return;
	}

	const struct event_format *format = *found;

	strbuf_printf(out, "%u.%d %" PRIu64 " %" PRId64 " %s/%s", source->buffer, source->cpu,
		      record->timestamp, event_field_value(&format->common_pid, record->data),
		      format->system, format->name);
	for (size_t i = 0; i < format->field_count; i++)
		dump_field(&format->fields[i], record, out);
	strbuf_putc(out, '\n');
}

static void load_formats(struct recording *recording, struct table *formats)
{
	struct catalog *catalog = recording->catalog;
	event_name_list names = { 0 };
	DIAG(ignored);

	catalog->list(catalog, "*", &names, &ignored);
	vec_each(name, &names) {
		const struct event_format *format =
			catalog->find(catalog, name->system, name->name, &ignored);

		if (format && recording->holds(recording, format))
			*(const struct event_format **)table_insert(
				formats, &format->id, sizeof(format->id), NULL) = format;
	}
	vec_free(&names);
}

void recording_dump(struct recording *recording, struct strbuf *out)
{
	struct table formats = TABLE_OF(const struct event_format *);

	load_formats(recording, &formats);
	vec_each(source, &recording->sources) {
		struct record_batch batch;
		DIAG(diag);

		while ((*source)->next(*source, &batch, &diag) == SOURCE_BATCH) {
			if (batch.follows_loss)
				strbuf_printf(out, "lost %" PRIu64 "\n", batch.lost);
			for (size_t i = 0; i < batch.count; i++)
				dump_record(*source, &formats, &batch.records[i], out);
		}
		strbuf_puts(out, strbuf_text(&diag.text));
	}
	table_free(&formats);
}
