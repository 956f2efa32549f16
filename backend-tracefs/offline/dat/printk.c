#include "backend-tracefs/offline/dat/printk.h"

#include <inttypes.h>

#include "backend-tracefs/offline/dat/binary_printf.h"

enum {
	BPRINT,
	BPUTS,
	KINDS,
	MAX_FORMAT_LENGTH = 4096
};

struct printk_kind {
	const struct catalog_entry *entry; /* NULL if the file does not have the event */
	uint32_t id;
	struct event_field address; /* of the format; the text goes right after it */
};

struct printk_table {
	struct printk_kind kinds[KINDS];
	struct table formats; /* of const char *, by address */
	const struct catalog *catalog;
};

struct printk_stream {
	struct stream stream;
	struct stream *inner;
	const struct printk_table *table;
	VEC(struct record) records;
	struct strbuf bytes;
};

static const char *unescape(struct arena *arena, struct span text)
{
	char *plain = arena_alloc(arena, span_length(text) + 1), *out = plain;

	while (!span_is_empty(text)) {
		if (span_take(&text, "\\n"))
			*out++ = '\n';
		else if (span_take(&text, "\\t"))
			*out++ = '\t';
		else if (span_take(&text, "\\\""))
			*out++ = '"';
		else
			*out++ = *text.at++;
	}
	return plain;
}

static void read_formats(struct printk_table *table, const struct dat_file *file)
{
	for (struct span rest = file->printk_formats; !span_is_empty(rest);) {
		struct span line = span_take_until(&rest, '\n');
		uint64_t address;

		if (span_take_number(&line, 16, &address) && span_take(&line, " : \"") &&
		    span_drop_suffix(&line, "\"") && span_length(line) <= MAX_FORMAT_LENGTH)
			*(const char **)table_insert(&table->formats, &address, sizeof(address),
						     NULL) = unescape(file->arena, line);
	}
}

/* Keeps the format file as far as the address, and ends it with a field of text. */
static struct printk_kind adopt(const struct dat_file *file, const char *name, const char *field)
{
	struct catalog *catalog = &file->catalog->catalog;
	struct catalog_entry *entry = file_catalog_entry(file->catalog, "ftrace", name);
	autofree char *declaration = xasprintf(" %s;", field);
	DIAG(ignored);
	const struct event_format *format = catalog->find(catalog, "ftrace", name, &ignored);
	const struct event_field *address = format ? event_field_find(format, field) : NULL;
	struct span rest;

	if (!address || address->storage != FIELD_SCALAR ||
	    !span_find_after(entry->text, declaration, &rest))
		return (struct printk_kind){ 0 };
	entry->text.end = span_take_until(&rest, '\n').end;
	entry->text = span_of(arena_printf(
		file->arena, "%.*s\n\tfield:char buf[];\toffset:%u;\tsize:0;\tsigned:0;\n",
		SPAN_ARGS(entry->text), address->offset + address->size));
	entry->format = NULL;
	return (struct printk_kind){ entry, format->id, *address };
}

struct printk_table *printk_table_create(const struct dat_file *file)
{
	struct printk_table *table = xmalloc(sizeof(*table));

	*table = (struct printk_table){
		.kinds = { [BPRINT] = adopt(file, "bprint", "fmt"),
			   [BPUTS] = adopt(file, "bputs", "str") },
		.formats = TABLE_OF(const char *),
		.catalog = &file->catalog->catalog,
	};
	read_formats(table, file);
	return table;
}

void printk_table_free(struct printk_table *table)
{
	table_free(&table->formats);
	free(table);
}

static bool is_wanted(const struct printk_kind *kind)
{
	return kind->entry && kind->entry->format;
}

static const struct printk_kind *kind_of(const struct printk_table *table,
					 const struct record *record)
{
	for (const struct printk_kind *kind = table->kinds; kind < table->kinds + KINDS; kind++)
		if (is_wanted(kind) && record->size >= sizeof(uint16_t) &&
		    record->size >= kind->address.offset + kind->address.size &&
		    load_16(record->data, table->catalog->is_swapped) == kind->id)
			return kind;
	return NULL;
}

static void render(const struct printk_table *table, const struct printk_kind *kind,
		   const struct record *record, struct strbuf *out)
{
	const char *data = (const char *)record->data;
	size_t head = kind->address.offset + kind->address.size;
	uint64_t address = event_field_value(&kind->address, record->data);

	if (kind->address.size == 4)
		address = (uint32_t)address;

	const char **format = table_find(&table->formats, &address, sizeof(address));
	struct cursor arguments = { { data + head, data + record->size },
				    table->catalog->is_swapped,
				    false };

	strbuf_add(out, data, head);
	if (!format)
		strbuf_printf(out, "[no format at 0x%" PRIx64 "]", address);
	else if (kind == &table->kinds[BPUTS])
		strbuf_puts(out, *format);
	else
		binary_printf(out, *format, arguments, table->catalog->long_size);
	strbuf_putc(out, '\0');
}

static void rewrite(struct printk_stream *stream, struct record_batch *batch)
{
	stream->records.count = 0;
	strbuf_truncate(&stream->bytes, 0);
	for (size_t i = 0; i < batch->count; i++) {
		struct record record = batch->records[i];
		const struct printk_kind *kind = kind_of(stream->table, &record);
		size_t start = stream->bytes.length;

		if (kind) {
			render(stream->table, kind, &record, &stream->bytes);
			record.data = NULL;
			record.size = stream->bytes.length - start;
		}
		vec_push(&stream->records, record);
	}

	/* Only now have the bytes stopped moving. */
	const uint8_t *next = (const uint8_t *)stream->bytes.bytes;

	vec_each(record, &stream->records) {
		if (!record->data) {
			record->data = next;
			next += record->size;
		}
	}
	batch->records = stream->records.items;
}

static enum source_status next(struct record_source *source, struct record_batch *batch,
			       struct diag *diag)
{
	struct printk_stream *stream = CONTAINER_OF(source, struct printk_stream, stream.source);
	enum source_status status = stream->inner->source.next(&stream->inner->source, batch, diag);
	const struct printk_kind *kinds = stream->table->kinds;

	source->size_read = stream->inner->source.size_read;
	if (status == SOURCE_BATCH && (is_wanted(&kinds[BPRINT]) || is_wanted(&kinds[BPUTS])))
		rewrite(stream, batch);
	return status;
}

static void close_stream(struct stream *base)
{
	struct printk_stream *stream = CONTAINER_OF(base, struct printk_stream, stream);

	stream->inner->close(stream->inner);
	vec_free(&stream->records);
	strbuf_free(&stream->bytes);
	free(stream);
}

struct stream *printk_stream_open(const struct printk_table *table, struct stream *inner)
{
	struct printk_stream *stream = xmalloc(sizeof(*stream));

	*stream = (struct printk_stream){ .stream = { inner->source, close_stream },
					  .inner = inner,
					  .table = table };
	stream->stream.source.next = next;
	return &stream->stream;
}
