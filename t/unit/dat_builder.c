#include "t/unit/dat_builder.h"

#include <zlib.h>
#include <zstd.h>

#include "backend-tracefs/offline/dat/dat_file.h"
#include "t/unit/page_builder.h"

enum {
	SYS_ENTER_ID = 21,
	PART_COUNT = 6,
	FIRST_PART_OPTION = 16
};

struct writer {
	const struct dat_recipe *recipe;
	struct strbuf *out;
	bool is_swapped;
};

struct built_buffer {
	uint64_t start;
	uint64_t offsets[MOST_BUILT_CPUS], sizes[MOST_BUILT_CPUS];
};

static void patch(struct writer *w, size_t offset, uint64_t value, unsigned size)
{
	store_integer(w->out->bytes + offset, value, size, w->is_swapped);
}

/* Returns where it went. */
static size_t put(struct writer *w, uint64_t value, unsigned size)
{
	strbuf_extend(w->out, size);
	patch(w, w->out->length - size, value, size);
	return w->out->length - size;
}

static void put_string(struct writer *w, const char *text)
{
	strbuf_add(w->out, text, strlen(text) + 1);
}

static void put_counted(struct writer *w, const char *text, unsigned count_size)
{
	put(w, strlen(text), count_size);
	strbuf_puts(w->out, text);
}

/* Fills in a count that was put earlier with the number of bytes since. */
static void end_count(struct writer *w, size_t count, unsigned size)
{
	patch(w, count, w->out->length - count - size, size);
}

/* Replaces all from `start` on with a compressed block. */
static void pack_from(struct writer *w, size_t start)
{
	size_t size = w->out->length - start;
	uLongf packed_size = 2 * size + 100;
	autofree Bytef *packed = xmalloc(packed_size);
	const Bytef *plain = (const Bytef *)w->out->bytes + start;

	if (w->recipe->compression == COMPRESSION_ZSTD)
		packed_size = ZSTD_compress(packed, packed_size, plain, size, 1);
	else
		compress(packed, &packed_size, plain, size);
	strbuf_truncate(w->out, start);
	put(w, packed_size, 4);
	put(w, size, 4);
	strbuf_add(w->out, packed, packed_size);
}

static void put_page_layout(struct writer *w)
{
	unsigned word = w->recipe->long_size;
	autofree char *layout =
		xasprintf("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
			  "\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n"
			  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
			  "\tfield: char data;\toffset:%u;\tsize:%u;\tsigned:0;\n",
			  word, 8 + word, BUILT_PAGE_SIZE - 8 - word);

	put_string(w, "header_page");
	put_counted(w, layout, 8);
	put_string(w, "header_event");
	put_counted(w, "# compressed entry header\n", 8);
}

static void put_event_formats(struct writer *w)
{
	unsigned word = w->recipe->long_size;
	autofree char *format =
		xasprintf("name: sys_enter\nID: %d\nformat:\n"
			  "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
			  "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
			  "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
			  "\tfield:long id;\toffset:8;\tsize:%u;\tsigned:1;\n"
			  "\tfield:unsigned long args[6];\toffset:%u;\tsize:%u;\tsigned:0;\n\n"
			  "print fmt: \"NR %%ld\", REC->id\n",
			  SYS_ENTER_ID, word, 8 + word, 6 * word);

	put(w, 1, 4);
	put_string(w, "raw_syscalls");
	put(w, 1, 4);
	put_counted(w, format, 8);
}

static void put_thread_names(struct writer *w)
{
	STRBUF(names);

	strbuf_puts(&names, "100 first\n101 second one\n");
	for (unsigned thread = 2; thread < w->recipe->threads; thread++)
		strbuf_printf(&names, "%u worker\n", 100 + thread);
	put_counted(w, names.bytes, 8);
}

static void put_part(struct writer *w, int part)
{
	if (part == 0)
		put_page_layout(w);
	else if (part == 2)
		put_event_formats(w);
	else if (part == 5)
		put_thread_names(w);
	else
		put(w, 0, 4);
}

static void put_page(struct writer *w, unsigned cpu, uint64_t index)
{
	unsigned word = w->recipe->long_size;
	uint64_t first = index * RECORDS_PER_PAGE;
	struct page_builder page;

	page_begin(&page, word, w->is_swapped, 1000000000 + first * 1000 + cpu);
	for (uint64_t n = first; n < first + RECORDS_PER_PAGE; n++) {
		const uint64_t words[] = { 3, n, cpu, -1 };
		uint8_t record[64] = { 0 };

		store_integer(record, SYS_ENTER_ID, 2, w->is_swapped);
		store_integer(record + 4, 100 + (n * w->recipe->cpus + cpu) % w->recipe->threads, 4,
			      w->is_swapped);
		for (size_t i = 0; i < COUNT_OF(words); i++)
			store_integer(record + 8 + i * word, words[i], word, w->is_swapped);
		page_add_record(&page, n == first ? 0 : 1000, record, 8 + 7 * word);
	}
	page_finish(&page, cpu == 1 && index == 1 ? w->recipe->lost : 0);
	strbuf_add(w->out, page.bytes, BUILT_PAGE_SIZE);
}

/* A compressed chunk has two pages. */
static void put_pages(struct writer *w, struct built_buffer *buffer)
{
	unsigned pages = w->recipe->pages;

	for (unsigned cpu = 0; cpu < w->recipe->cpus; cpu++) {
		strbuf_repeat(w->out, '\0', -w->out->length % BUILT_PAGE_SIZE);
		buffer->offsets[cpu] = w->out->length;
		if (w->recipe->compression)
			put(w, (pages + 1) / 2, 4);
		for (unsigned page = 0; page < pages; page += 2) {
			size_t start = w->out->length;

			put_page(w, cpu, page);
			if (page + 1 < pages)
				put_page(w, cpu, page + 1);
			if (w->recipe->compression)
				pack_from(w, start);
		}
		buffer->sizes[cpu] = w->out->length - buffer->offsets[cpu];
	}
}

static size_t begin_option(struct writer *w, unsigned id)
{
	put(w, id, 2);
	return put(w, 0, 4);
}

static void put_text_option(struct writer *w, unsigned id, const char *text)
{
	size_t count = begin_option(w, id);

	put_string(w, text);
	end_count(w, count, 4);
}

static void put_time_options(struct writer *w)
{
	size_t count = begin_option(w, 14);

	put(w, 3 << 9, 4);
	put(w, 10, 4);
	put(w, 0, 8);
	end_count(w, count, 4);
	put_text_option(w, 1, "0x5");
	put_text_option(w, 7, "7");
}

static void put_guest_shift(struct writer *w)
{
	size_t count = begin_option(w, 12);

	put(w, 42, 8);
	put(w, 0, 4);
	put(w, w->recipe->cpus, 4);
	for (unsigned cpu = 0; cpu < w->recipe->cpus; cpu++) {
		put(w, 1, 4);
		put(w, 0, 8);
		put(w, 1000000, 8);
		put(w, 1, 8);
	}
	end_count(w, count, 4);
}

static void put_common_options(struct writer *w)
{
	const struct dat_recipe *recipe = w->recipe;

	put_text_option(w, 999, "an option from the future");
	for (unsigned cpu = 0; cpu < recipe->cpus; cpu++) {
		autofree char *statistics =
			xasprintf("CPU: %u\ndropped events: %u\nread events: %u\n", cpu,
				  cpu ? 0 : recipe->dropped, recipe->pages * RECORDS_PER_PAGE);

		put_text_option(w, 2, statistics);
	}
	if (recipe->machine) {
		autofree char *uname = xasprintf("Linux box 6.1.0 %s", recipe->machine);

		put_text_option(w, 5, uname);
	}
	if (recipe->has_time_options)
		put_time_options(w);
	if (recipe->has_guest_shift)
		put_guest_shift(w);
}

static void put_flyrecord(struct writer *w)
{
	autofree char *clocks = xasprintf("local [%s] global\n", w->recipe->clock);
	struct built_buffer buffer;

	put_string(w, "flyrecord");

	size_t table = w->out->length;

	strbuf_repeat(w->out, '\0', 16 * w->recipe->cpus);
	put_counted(w, clocks, 8);
	put_pages(w, &buffer);
	for (unsigned cpu = 0; cpu < w->recipe->cpus; cpu++) {
		patch(w, table + 16 * cpu, buffer.offsets[cpu], 8);
		patch(w, table + 16 * cpu + 8, buffer.sizes[cpu], 8);
	}
}

static void put_version_6(struct writer *w)
{
	size_t instance = 0;

	for (int part = 0; part < PART_COUNT; part++)
		put_part(w, part);
	put(w, w->recipe->cpus, 4);
	put_string(w, "options  ");
	put_common_options(w);
	begin_option(w, 4);
	if (w->recipe->has_instance) {
		size_t count = begin_option(w, 3);

		instance = put(w, 0, 8);
		put_string(w, "extra");
		end_count(w, count, 4);
	}
	put(w, 0, 2);
	put_flyrecord(w);
	if (instance) {
		patch(w, instance, w->out->length, 8);
		put_flyrecord(w);
	}
}

static size_t begin_section(struct writer *w, unsigned id, bool is_compressed)
{
	put(w, id, 2);
	put(w, is_compressed, 2);
	put(w, 0, 4);
	return put(w, 0, 8);
}

static void put_number_option(struct writer *w, unsigned id, uint64_t number, unsigned size)
{
	size_t count = begin_option(w, id);

	put(w, number, size);
	end_count(w, count, 4);
}

static void put_buffer_option(struct writer *w, const char *name, const struct built_buffer *buffer)
{
	size_t count = begin_option(w, 3);

	put(w, buffer->start, 8);
	put_string(w, name);
	put_string(w, w->recipe->clock);
	put(w, BUILT_PAGE_SIZE, 4);
	put(w, w->recipe->cpus, 4);
	for (unsigned cpu = 0; cpu < w->recipe->cpus; cpu++) {
		put(w, cpu, 4);
		put(w, buffer->offsets[cpu], 8);
		put(w, buffer->sizes[cpu], 8);
	}
	end_count(w, count, 4);
}

static uint64_t put_part_section(struct writer *w, int part)
{
	uint64_t start = w->out->length;
	size_t count = begin_section(w, FIRST_PART_OPTION + part, w->recipe->compression);

	put_part(w, part);
	if (w->recipe->compression)
		pack_from(w, count + 8);
	end_count(w, count, 8);
	return start;
}

static void put_version_7(struct writer *w)
{
	static const char *const compressions[] = { "none", "zstd", "zlib" };
	int buffer_count = w->recipe->has_instance ? 2 : 1;
	struct built_buffer buffers[2];
	uint64_t parts[PART_COUNT];
	size_t count;

	put_string(w, compressions[w->recipe->compression]);
	put_string(w, "");

	size_t first_options = put(w, 0, 8);

	for (int part = 0; part < PART_COUNT; part++)
		parts[part] = put_part_section(w, part);
	patch(w, first_options, w->out->length, 8);
	count = begin_section(w, 0, false);
	for (int part = 0; part < PART_COUNT; part++)
		put_number_option(w, FIRST_PART_OPTION + part, parts[part], 8);
	put_number_option(w, 8, w->recipe->cpus, 4);
	put_common_options(w);
	put_number_option(w, 0, 0, 8);
	end_count(w, count, 8);

	/* As in trace-cmd's files, the pages lie between two lists of options. */
	size_t last_options = w->out->length - 8;

	for (int i = 0; i < buffer_count; i++) {
		buffers[i].start = w->out->length;
		count = begin_section(w, 3, w->recipe->compression);
		put_pages(w, &buffers[i]);
		end_count(w, count, 8);
	}
	patch(w, last_options, w->out->length, 8);
	count = begin_section(w, 0, false);
	for (int i = 0; i < buffer_count; i++)
		put_buffer_option(w, i ? "extra" : "", &buffers[i]);
	put_number_option(w, 0, 0, 8);
	end_count(w, count, 8);
}

void dat_build(const struct dat_recipe *recipe, struct strbuf *file)
{
	struct writer w = { recipe, file, recipe->is_big_endian != HOST_IS_BIG_ENDIAN };

	put_string(&w, recipe->version == 6 ? DAT_MAGIC "6" : DAT_MAGIC "7");
	put(&w, recipe->is_big_endian, 1);
	put(&w, recipe->long_size, 1);
	put(&w, BUILT_PAGE_SIZE, 4);
	if (recipe->version == 6)
		put_version_6(&w);
	else
		put_version_7(&w);
}
