/*
 * dat_file.c - see trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5).
 *
 * Both versions hold the same parts. Version 6 has them in a fixed order; version 7 has each in a
 * section, which may be compressed, and finds them through a chain of option lists.
 */
#include "backend-tracefs/offline/dat/dat_file.h"

#include <inttypes.h>
#include <sys/param.h>

#include "backend-tracefs/offline/dat/truncated_file.h"

enum {
	MIN_PAGE_SIZE = 256,
	MAX_PAGE_SIZE = 1 << 24,
	MAX_EXTENTS = 1 << 16,
	MAX_OPTION_LISTS = 4096,
	MAX_UNPACKED_SIZE = 1 << 28, /* of all sections together */
	TAG_SIZE = 10,
};

struct parser {
	struct dat_file *file;
	struct diag *diag;
	uint64_t version;
	uint32_t cpu_count;
	uint64_t unpacked_size;
	unsigned parts_read; /* a bit for each */
	bool has_clock;
	struct span statistics_buffer; /* whose statistics come next */
	busy_cpu_list busy_cpus;
	VEC(struct span) instances; /* the buffer options of version 6 */
};

struct cursor dat_file_at(const struct dat_file *file, uint64_t offset)
{
	const char *bytes = (const char *)file->input->bytes;
	struct cursor cursor = { { bytes, bytes + file->input->size },
				 file->catalog->catalog.is_swapped,
				 false };

	cursor_bytes(&cursor, offset);
	return cursor;
}

uint64_t dat_file_offset(const struct dat_file *file, const struct cursor *cursor)
{
	return cursor->rest.at - (const char *)file->input->bytes;
}

static int damaged(struct parser *parser, const char *what, uint64_t offset)
{
	const struct input_file *input = parser->file->input;

	return diag_fail(parser->diag,
			 "%s is damaged or cut short: cannot read %s at byte %" PRIu64 " of %zu",
			 input->name, what, offset, input->size);
}

static int refuse_latency_text(struct parser *parser)
{
	return diag_fail(
		parser->diag,
		"%s holds a latency tracer's report; pipe `trace-cmd report` into --replay -",
		parser->file->input->name);
}

static bool is_page_size(uint64_t size)
{
	return size >= MIN_PAGE_SIZE && size <= MAX_PAGE_SIZE && powerof2(size);
}

static uint64_t number_after(struct span text, const char *label)
{
	uint64_t number = 0;

	if (span_find_after(text, label, &text))
		span_take_digits(&text, 10, &number);
	return number;
}

/*
 * The kernel's word size is that of `commit`. The file's own header has the recorder's.
 * tep_parse_header_page() reports success on a damaged text too, and then gives wrong sizes.
 */
static bool read_page_header(struct parser *parser, struct cursor *cursor)
{
	bool is_named = span_equals(cursor_string(cursor), "header_page");
	struct span text = cursor_counted(cursor, 8), commit, data;

	is_named &= span_equals(cursor_string(cursor), "header_event");
	cursor_counted(cursor, 8);
	if (!is_named || !span_find_after(text, " commit;", &commit) ||
	    !span_find_after(text, " data;", &data))
		return false;

	uint64_t long_size = number_after(commit, "size:");
	uint64_t page_size = number_after(data, "offset:") + number_after(data, "size:");

	if ((long_size != 4 && long_size != 8) || number_after(data, "offset:") != 8 + long_size)
		return false;
	parser->file->catalog->catalog.long_size = long_size;
	if (is_page_size(page_size))
		parser->file->page_size = MAX(parser->file->page_size, page_size);
	return true;
}

static bool read_system(struct parser *parser, struct cursor *cursor, struct span system)
{
	for (uint32_t count = cursor_integer(cursor, 4); count; count--)
		if (!file_catalog_add(parser->file->catalog, system, cursor_counted(cursor, 8)))
			return false;
	return !cursor->has_failed;
}

static bool read_ftrace_formats(struct parser *parser, struct cursor *cursor)
{
	return read_system(parser, cursor, span_of("ftrace"));
}

static bool read_event_formats(struct parser *parser, struct cursor *cursor)
{
	for (uint32_t count = cursor_integer(cursor, 4); count; count--)
		if (!read_system(parser, cursor, cursor_string(cursor)))
			return false;
	return true;
}

static bool read_kallsyms(struct parser *parser, struct cursor *cursor)
{
	parser->file->kallsyms = cursor_counted(cursor, 4);
	return true;
}

static bool read_printk_formats(struct parser *parser, struct cursor *cursor)
{
	parser->file->printk_formats = cursor_counted(cursor, 4);
	return true;
}

static bool read_cmdlines(struct parser *parser, struct cursor *cursor)
{
	parser->file->cmdlines = cursor_counted(cursor, 8);
	return true;
}

/* In the order of version 6, which is also that of their options in version 7. */
static const struct part {
	const char *name;
	bool (*read)(struct parser *parser, struct cursor *cursor);
} parts[] = {
	{ "the page layout", read_page_header },
	{ "the formats of ftrace's events", read_ftrace_formats },
	{ "the event formats", read_event_formats },
	{ "the kernel symbols", read_kallsyms },
	{ "the printk formats", read_printk_formats },
	{ "the task names", read_cmdlines },
};

static int read_part(struct parser *parser, size_t index, struct cursor *cursor, uint64_t offset)
{
	if (cursor->has_failed || !parts[index].read(parser, cursor) || cursor->has_failed)
		return damaged(parser, parts[index].name, offset);
	parser->parts_read |= 1U << index;
	return 0;
}

/* Moves past a section's header, and returns the size that it gives. */
static uint64_t read_section_header(struct cursor *cursor, unsigned id, bool *is_compressed)
{
	if (cursor_integer(cursor, 2) != id)
		cursor->has_failed = true;
	*is_compressed = cursor_integer(cursor, 2) & SECTION_IS_COMPRESSED;
	cursor_integer(cursor, 4);
	return cursor_integer(cursor, 8);
}

static struct cursor open_section(struct parser *parser, uint64_t offset, unsigned id)
{
	struct dat_file *file = parser->file;
	struct cursor cursor = dat_file_at(file, offset);
	bool is_compressed;

	cursor.rest = cursor_bytes(&cursor, read_section_header(&cursor, id, &is_compressed));
	if (!is_compressed)
		return cursor;

	uint32_t packed_size = cursor_integer(&cursor, 4);
	uint32_t size = cursor_integer(&cursor, 4);
	struct span packed = cursor_bytes(&cursor, packed_size);

	cursor.has_failed |= parser->unpacked_size + size > MAX_UNPACKED_SIZE;
	if (cursor.has_failed)
		return cursor;

	char *bytes = arena_alloc(file->arena, size);

	parser->unpacked_size += size;
	cursor.rest = (struct span){ bytes, bytes + size };
	cursor.has_failed = !decompress(file->compression, packed, bytes, size);
	return cursor;
}

static bool add_extent(struct parser *parser, struct cursor *cursor, struct dat_extent extent)
{
	struct dat_file *file = parser->file;

	extent.id.buffer = file->buffers.count - 1;
	extent.offset = cursor_integer(cursor, 8);
	extent.size = cursor_integer(cursor, 8);
	if (cursor->has_failed || extent.id.cpu < 0 || extent.id.cpu >= MAX_CPUS ||
	    file->extents.count >= MAX_EXTENTS)
		return false;
	if (extent.size)
		vec_push(&file->extents, extent);
	return true;
}

static bool read_buffer_option(struct parser *parser, struct cursor *option)
{
	struct cursor section = dat_file_at(parser->file, cursor_integer(option, 8));
	struct dat_buffer buffer;
	struct dat_extent extent;

	buffer.name = cursor_string(option);
	buffer.clock = cursor_string(option);
	extent.page_size = cursor_integer(option, 4);
	read_section_header(&section, OPTION_BUFFER, &extent.is_compressed);
	if (section.has_failed || !is_page_size(extent.page_size))
		return false;
	vec_push(&parser->file->buffers, buffer);
	for (uint32_t count = cursor_integer(option, 4); count; count--) {
		extent.id.cpu = cursor_integer(option, 4);
		if (!add_extent(parser, option, extent))
			return false;
	}
	return true;
}

/* The statistics of an instance's CPUs follow an option that only names the instance. */
static void read_statistics(struct parser *parser, struct span text)
{
	struct dat_drops drops = { parser->statistics_buffer, number_after(text, "CPU: "),
				   number_after(text, "dropped events: ") };

	if (span_take(&text, "\nBuffer: "))
		parser->statistics_buffer = span_take_until(&text, '\n');
	if (drops.count)
		vec_push(&parser->file->drops, drops);

	uint64_t count = number_after(text, "entries: ") + number_after(text, "read events: ");

	if (span_is_empty(parser->statistics_buffer) && drops.cpu < MAX_CPUS && count)
		vec_push(&parser->busy_cpus, (struct busy_cpu){ drops.cpu, count });
}

static bool add_time_offset(struct parser *parser, struct span text, uint64_t unit)
{
	uint64_t amount;

	if (!span_take_number(&text, 10, &amount))
		return false;
	parser->file->time.offset += amount * unit;
	return true;
}

/* Any other option is skipped by its length. */
static bool read_option(struct parser *parser, unsigned id, struct cursor *option)
{
	struct dat_file *file = parser->file;

	switch (id) {
	case OPTION_DATE:
		file->time.is_of_day = true;
		return add_time_offset(parser, option->rest, 1000);
	case OPTION_OFFSET:
		return add_time_offset(parser, option->rest, 1);
	case OPTION_TSC_TO_NANOSECONDS:
		file->time.multiplier = cursor_integer(option, 4);
		file->time.shift = cursor_integer(option, 4);
		return file->time.shift <= 32;
	case OPTION_BUFFER:
		if (parser->version == 7)
			return read_buffer_option(parser, option);
		vec_push(&parser->instances, option->rest);
		break;
	case OPTION_TIME_SHIFT:
		file->time.has_guest_corrections = true;
		break;
	case OPTION_CPU_STATISTICS:
		read_statistics(parser, option->rest);
		break;
	case OPTION_CLOCK:
		parser->has_clock = true;
		break;
	case OPTION_UNAME:
		file->uname = span_take_until(&option->rest, '\0');
		break;
	case OPTION_CPU_COUNT:
		/* gpuvis's recorder uses this number for the text of saved_tgids. */
		if (span_length(option->rest) != 4)
			file->tgids = option->rest;
		break;
	}
	return true;
}

/* Damage to one option is reported, and does not hide those after it. */
static void use_option(struct parser *parser, unsigned id, struct span bytes, uint64_t offset)
{
	struct cursor option = { bytes, parser->file->catalog->catalog.is_swapped, false };
	size_t part = id - OPTION_PAGE_LAYOUT;

	if (parser->version == 7 && id == OPTION_BUFFER_TEXT) {
		refuse_latency_text(parser);
	} else if (parser->version == 7 && part < COUNT_OF(parts)) {
		uint64_t start = cursor_integer(&option, 8);
		struct cursor section = open_section(parser, start, id);

		if (!(parser->parts_read & 1U << part))
			read_part(parser, part, &section, start);
	} else if (!read_option(parser, id, &option) || option.has_failed) {
		damaged(parser, id == OPTION_BUFFER ? "a table of CPUs" : "an option", offset);
	}
}

static uint64_t end_of_section(const struct parser *parser, uint64_t offset, unsigned id)
{
	struct cursor cursor = dat_file_at(parser->file, offset);
	bool is_compressed;
	uint64_t size = read_section_header(&cursor, id, &is_compressed);

	return dat_file_offset(parser->file, &cursor) + size;
}

static void recover_extents(struct parser *parser, uint64_t offset)
{
	struct dat_file *file = parser->file;
	struct cursor cursor = dat_file_at(file, offset);
	struct dat_extent section = { .page_size = file->page_size };

	section.size = read_section_header(&cursor, OPTION_BUFFER, &section.is_compressed);
	section.offset = dat_file_offset(file, &cursor);
	if (!cursor.has_failed && !file->buffers.count)
		truncated_file_find_extents(file, &parser->busy_cpus, section);
}

/* Gives the place of the next list, or 0 after the last. */
static bool read_option_list(struct parser *parser, uint64_t offset, uint64_t *next)
{
	struct cursor list = open_section(parser, offset, OPTION_DONE);

	for (unsigned id; (id = cursor_integer(&list, 2)) != OPTION_DONE;)
		use_option(parser, id, cursor_counted(&list, 4), offset);
	cursor_integer(&list, 4);
	*next = cursor_integer(&list, 8);
	return !list.has_failed;
}

/* The names of the sections follow the last options. We do not need them, but a cut shows there. */
static int check_last_section(struct parser *parser, uint64_t offset)
{
	struct cursor cursor = dat_file_at(parser->file, offset);

	if (span_is_empty(cursor.rest))
		return 0;
	cursor_bytes(&cursor, 8);
	cursor_counted(&cursor, 8);
	return cursor.has_failed ? damaged(parser, "the last section", offset) : 0;
}

static int read_option_lists(struct parser *parser, uint64_t offset)
{
	uint64_t end = 0, next;

	for (int count = 0; offset && read_option_list(parser, offset, &next); offset = next) {
		end = end_of_section(parser, offset, OPTION_DONE);
		parser->file->first_options_end = parser->file->first_options_end ?: end;
		if (++count == MAX_OPTION_LISTS) {
			/* Lists that go round in a circle have named the same pages many times. */
			parser->file->extents.count = 0;
			return damaged(parser, "the options", offset);
		}
	}
	if (!offset && parser->file->buffers.count)
		return check_last_section(parser, end);
	recover_extents(parser, end);
	return damaged(parser, "the options, which say where the events are,", offset ?: end);
}

static int parse_version_7(struct parser *parser, struct cursor *header)
{
	struct span compression = cursor_string(header);

	cursor_string(header);

	uint64_t offset = cursor_integer(header, 8);

	if (header->has_failed)
		return damaged(parser, "the header", 0);
	if (!compression_by_name(compression, &parser->file->compression))
		return diag_fail(parser->diag, "%s is compressed, but with neither zstd nor zlib",
				 parser->file->input->name);
	return read_option_lists(parser, offset);
}

static bool take_tag(struct cursor *cursor, const char tag[TAG_SIZE])
{
	if (cursor->has_failed || span_length(cursor->rest) < TAG_SIZE ||
	    memcmp(cursor->rest.at, tag, TAG_SIZE) != 0)
		return false;
	cursor_bytes(cursor, TAG_SIZE);
	return true;
}

static bool read_flyrecord(struct parser *parser, struct cursor *cursor, struct span name)
{
	struct dat_extent extent = { .page_size = parser->file->page_size };
	struct span clocks;

	if (!take_tag(cursor, "flyrecord"))
		return false;
	vec_push(&parser->file->buffers, (struct dat_buffer){ .name = name });
	for (; (uint32_t)extent.id.cpu < parser->cpu_count; extent.id.cpu++)
		if (!add_extent(parser, cursor, extent))
			return false;
	if (parser->has_clock && span_find_after(cursor_counted(cursor, 8), "[", &clocks))
		vec_last(&parser->file->buffers)->clock = span_take_until(&clocks, ']');
	return true;
}

static int parse_version_6(struct parser *parser, struct cursor *cursor)
{
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (read_part(parser, i, cursor, dat_file_offset(parser->file, cursor)) < 0)
			return -1;
	parser->cpu_count = cursor_integer(cursor, 4);
	if (take_tag(cursor, "options  ")) {
		for (unsigned id; (id = cursor_integer(cursor, 2)) != OPTION_DONE;) {
			uint64_t offset = dat_file_offset(parser->file, cursor) - 2;

			use_option(parser, id, cursor_counted(cursor, 4), offset);
		}
	}
	if (take_tag(cursor, "latency  "))
		return refuse_latency_text(parser);
	if (!read_flyrecord(parser, cursor, span_of("")))
		return damaged(parser, "the table of CPUs", dat_file_offset(parser->file, cursor));
	vec_each(instance, &parser->instances) {
		struct cursor option = { *instance, cursor->is_swapped, false };
		uint64_t offset = cursor_integer(&option, 8);
		struct cursor table = dat_file_at(parser->file, offset);

		if (!read_flyrecord(parser, &table, cursor_string(&option)))
			damaged(parser, "an instance's table of CPUs", offset);
	}
	return 0;
}

static int parse(struct parser *parser)
{
	struct cursor cursor = dat_file_at(parser->file, strlen(DAT_MAGIC));
	struct span version = cursor_string(&cursor);
	unsigned is_big_endian = cursor_integer(&cursor, 1);

	cursor.is_swapped = is_big_endian != HOST_IS_BIG_ENDIAN;
	parser->file->catalog->catalog.is_swapped = cursor.is_swapped;
	cursor_integer(&cursor, 1);
	parser->file->page_size = cursor_integer(&cursor, 4);
	if (!span_take_digits(&version, 10, &parser->version) || is_big_endian > 1 ||
	    !is_page_size(parser->file->page_size))
		return damaged(parser, "the header", 0);
	if (parser->version == 6)
		return parse_version_6(parser, &cursor);
	if (parser->version == 7)
		return parse_version_7(parser, &cursor);
	return diag_fail(parser->diag,
			 "%s is a version %" PRIu64 " trace.dat; versions 6 and 7 can be replayed",
			 parser->file->input->name, parser->version);
}

int dat_file_parse(struct dat_file *file, struct diag *diag)
{
	struct parser parser = { .file = file, .diag = diag, .statistics_buffer = span_of("") };

	/* No page can be read without the first part, its layout. */
	if (parse(&parser) == 0 && !(parser.parts_read & 1))
		damaged(&parser, parts[0].name, 0);
	if (!(parser.parts_read & 1))
		file->extents.count = 0;
	file->unpacker = unpacker_create(file->compression);
	vec_free(&parser.busy_cpus);
	vec_free(&parser.instances);
	return diag_failed(diag) ? -1 : 0;
}

void dat_file_free(struct dat_file *file)
{
	unpacker_free(file->unpacker);
	vec_free(&file->buffers);
	vec_free(&file->extents);
	vec_free(&file->drops);
}
