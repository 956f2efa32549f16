/* dat_writer.c - see trace-cmd.dat.v7(5), and docs/recording-format.md. */
#include "backend-tracefs/record/dat_writer.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "backend-tracefs/record/file_ring.h"
#include "backend-tracefs/stream/byte_order.h"

#define CLOCK "mono"
#define ENTRY_LAYOUT                                                                            \
	"# compressed entry header\n\ttype_len    :    5 bits\n\ttime_delta  :   27 bits\n"     \
	"\tarray       :   32 bits\n\n\tpadding     : type == 29\n\ttime_extend : type == 30\n" \
	"\ttime_stamp : type == 31\n\tdata max type_len  == 28\n"

enum {
	BLOCK_SIZE = 128 << 10,
	LEAST_END = 512,    /* of a finished file: its last options, with no pages and no names */
	STREAM_OPTION = 96, /* the most that a stream adds to those */
};

/* A stream's pages as trace-cmd wants them: a count, then the chunks. */
struct extent {
	uint32_t chunk_count;
	uint64_t offset, size, copied;
};

struct dat_writer {
	struct block_writer blocks;
	struct output_file file;
	struct file_ring ring; /* zeros before the first chunk */
	uint64_t link;	       /* where the place of the next list of options goes */
	uint64_t first_block;
	struct strbuf out;
	const struct written_stream *streams;
	struct extent *extents;
	size_t stream_count;
};

/* Numbers are in this machine's byte order. */
#define PUT(out, type, number) strbuf_add(out, &(type){ number }, sizeof(type))

static void put_string(struct strbuf *out, const char *text)
{
	strbuf_add(out, text, strlen(text) + 1);
}

static void put_long_text(struct strbuf *out, const char *text)
{
	PUT(out, uint64_t, strlen(text));
	strbuf_puts(out, text);
}

static void put_section_header(struct strbuf *out, uint16_t id, uint16_t flags, uint64_t size)
{
	PUT(out, uint16_t, id);
	PUT(out, uint16_t, flags);
	PUT(out, uint32_t, 0);
	PUT(out, uint64_t, size);
}

static void put_option(struct strbuf *options, uint16_t id, const void *bytes, uint32_t size)
{
	PUT(options, uint16_t, id);
	PUT(options, uint32_t, size);
	strbuf_add(options, bytes, size);
}

static struct dat_writer *file_of(struct block_writer *blocks)
{
	return CONTAINER_OF(blocks, struct dat_writer, blocks);
}

static uint64_t less(uint64_t amount, uint64_t taken)
{
	return amount - MIN(amount, taken);
}

/* Where there are pages, a third of the room is left for trace-cmd's copy of them. */
static uint64_t end_of_ring(const struct dat_writer *writer)
{
	uint64_t room = less(writer->blocks.room, writer->file.size + LEAST_END);

	return writer->file.size + room - (writer->stream_count ? room / 3 : 0);
}

static void put(struct block_writer *blocks, struct strbuf *block)
{
	struct dat_writer *writer = file_of(blocks);

	if (!blocks->chunk_count) {
		output_file_append(&writer->file, block);
		return;
	}
	if (!writer->ring.file)
		file_ring_init(&writer->ring, &writer->file, end_of_ring(writer));
	blocks->has_lost_chunk = !file_ring_put(&writer->ring, block, blocks->is_at_chunk_start);
}

static int check(struct block_writer *blocks, struct diag *diag)
{
	const struct dat_writer *writer = file_of(blocks);

	if (!dat_writer_error(writer))
		return 0;
	if (diag_failed(diag))
		return -1;
	errno = dat_writer_error(writer);
	diag_errno(diag, "cannot write to %s", writer->file.path);
	if (writer->first_block)
		diag_note(diag, NO_LOC,
			  "what was recorded until then is kept, and can be replayed");
	return -1;
}

static void free_writer(struct block_writer *blocks)
{
	struct dat_writer *writer = file_of(blocks);

	output_file_close(&writer->file);
	file_ring_free(&writer->ring);
	strbuf_free(&writer->out);
	free(writer->extents);
	free(writer);
}

struct dat_writer *dat_writer_open(const char *path, struct diag *diag)
{
	struct output_file file;

	if (output_file_open(&file, path, diag) < 0)
		return NULL;

	struct dat_writer *writer = xmalloc(sizeof(*writer));

	*writer = (struct dat_writer){ { put, check, free_writer, .block_size = BLOCK_SIZE },
				       .file = file };
	return writer;
}

struct dat_writer *dat_writer_copy(const struct dat_writer *writer, struct output_file file)
{
	struct dat_writer *copy = xmalloc(sizeof(*copy));

	*copy = (struct dat_writer){
		writer->blocks,
		file,
		.link = writer->link,
		.first_block = writer->first_block,
		.streams = writer->streams,
		.extents = xcalloc(writer->stream_count, sizeof(*copy->extents)),
		.stream_count = writer->stream_count,
	};
	copy->blocks.compressor = NULL;
	output_file_copy(&copy->file, &writer->file);
	if (writer->ring.file)
		file_ring_copy(&copy->ring, &copy->file, &writer->ring);
	return copy;
}

int dat_writer_error(const struct dat_writer *writer)
{
	return writer->file.error ?: writer->blocks.error;
}

struct block_writer *dat_writer_blocks(struct dat_writer *writer)
{
	return &writer->blocks;
}

/* Empties `out` into the file. Returns where it went. */
static uint64_t append(struct dat_writer *writer)
{
	return output_file_append(&writer->file, &writer->out);
}

static uint64_t spare_room(const struct dat_writer *writer)
{
	return less(writer->blocks.room ?: UINT64_MAX, writer->file.size + LEAST_END);
}

/* Writes a section if it fits, and adds the option that points to it. Empties the part. */
static bool add_part(struct dat_writer *writer, struct strbuf *options, uint16_t id,
		     struct strbuf *part)
{
	size_t size = part->length;
	STRBUF(packed);

	block_compress(&writer->blocks, part->bytes, size, &packed);
	strbuf_truncate(part, 0);
	if (size > sizeof(uint64_t) && packed.length > spare_room(writer))
		return false;
	put_section_header(&writer->out, id, SECTION_IS_COMPRESSED,
			   CHUNK_HEADER_SIZE + packed.length);
	PUT(&writer->out, uint32_t, packed.length);
	PUT(&writer->out, uint32_t, size);
	strbuf_add(&writer->out, packed.bytes, packed.length);
	put_option(options, id, &(uint64_t){ append(writer) }, sizeof(uint64_t));
	return true;
}

/* Returns the list's place. It is no part of the file until link_options(). */
static uint64_t add_options(struct dat_writer *writer, struct strbuf *options)
{
	put_option(options, OPTION_DONE, &(uint64_t){ 0 }, sizeof(uint64_t));
	put_section_header(&writer->out, OPTION_DONE, 0, options->length);
	strbuf_add(&writer->out, options->bytes, options->length);
	return append(writer);
}

static void link_options(struct dat_writer *writer, uint64_t list)
{
	output_file_write(&writer->file, &list, sizeof(list), writer->link);
	writer->link = writer->file.size - sizeof(uint64_t);
}

static void add_file_header(struct dat_writer *writer)
{
	struct strbuf *out = &writer->out;

	put_string(out, DAT_MAGIC "7");
	PUT(out, uint8_t, HOST_IS_BIG_ENDIAN);
	PUT(out, uint8_t, sizeof(long));
	PUT(out, uint32_t, getpagesize());
	put_string(out, "zstd");
	put_string(out, ZSTD_versionString());
	writer->link = out->length;
	PUT(out, uint64_t, 0);
	append(writer);
}

static void put_page_layout(struct strbuf *part)
{
	size_t data = sizeof(uint64_t) + sizeof(long);
	autofree char *page =
		xasprintf("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
			  "\tfield: local_t commit;\toffset:8;\tsize:%zu;\tsigned:1;\n"
			  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
			  "\tfield: char data;\toffset:%zu;\tsize:%zu;\tsigned:1;\n",
			  sizeof(long), data, getpagesize() - data);

	put_string(part, "header_page");
	put_long_text(part, page);
	put_string(part, "header_event");
	put_long_text(part, ENTRY_LAYOUT);
}

static void put_system(struct strbuf *part, const event_format_list *formats, const char *system)
{
	uint32_t count = 0;

	vec_each(format, formats)
		count += !strcmp((*format)->system, system);
	PUT(part, uint32_t, count);
	vec_each(format, formats)
		if (!strcmp((*format)->system, system))
			put_long_text(part, (*format)->text);
}

static void put_other_systems(struct strbuf *part, const event_format_list *formats)
{
	VEC(const char *) systems = { 0 };

	vec_each(format, formats) {
		bool is_known = !strcmp((*format)->system, "ftrace");

		vec_each(system, &systems)
			is_known |= !strcmp(*system, (*format)->system);
		if (!is_known)
			vec_push(&systems, (*format)->system);
	}
	PUT(part, uint32_t, systems.count);
	vec_each(system, &systems) {
		put_string(part, *system);
		put_system(part, formats, *system);
	}
	vec_free(&systems);
}

static void put_uname(struct strbuf *options)
{
	struct utsname kernel;

	uname(&kernel);

	autofree char *text = xasprintf("%s %s %s %s", kernel.sysname, kernel.nodename,
					kernel.release, kernel.machine);

	put_option(options, OPTION_UNAME, text, strlen(text) + 1);
}

void dat_writer_begin(struct dat_writer *writer, const event_format_list *formats, int cpu_count,
		      const struct written_stream *streams, size_t stream_count)
{
	STRBUF(options);
	STRBUF(part);

	writer->streams = streams;
	writer->stream_count = stream_count;
	writer->extents = xcalloc(stream_count, sizeof(*writer->extents));
	add_file_header(writer);
	put_page_layout(&part);
	add_part(writer, &options, OPTION_PAGE_LAYOUT, &part);
	put_system(&part, formats, "ftrace");
	add_part(writer, &options, OPTION_FTRACE_FORMATS, &part);
	put_other_systems(&part, formats);
	add_part(writer, &options, OPTION_EVENT_FORMATS, &part);
	put_uname(&options);
	put_option(&options, OPTION_CPU_COUNT, &(uint32_t){ cpu_count }, sizeof(uint32_t));
	link_options(writer, add_options(writer, &options));

	put_section_header(&writer->out, ADDITION_SECTION, 0,
			   sizeof(ADDITIONS_MAGIC) + sizeof(uint32_t));
	put_string(&writer->out, ADDITIONS_MAGIC);
	PUT(&writer->out, uint32_t, ADDITIONS_VERSION);
	append(writer);
	writer->first_block = writer->file.error ? 0 : writer->file.size;
	writer->blocks.chunk_used = writer->file.size;
}

/* Leaves room for the pages of one buffer's streams, `first` to `end`, and adds its option. */
static void lay_out_buffer(struct dat_writer *writer, struct strbuf *options, const char *name,
			   size_t first, size_t end)
{
	uint64_t start = writer->file.size, offset = start + SECTION_HEADER_SIZE;
	uint32_t busy = 0;
	STRBUF(option);
	STRBUF(cpus);

	for (size_t i = first; i < end; i++) {
		struct extent *extent = &writer->extents[i];

		if (!extent->chunk_count)
			continue;
		extent->offset = roundup(offset, (uint64_t)getpagesize());
		output_file_write(&writer->file, &extent->chunk_count, sizeof(uint32_t),
				  extent->offset);
		offset = extent->offset + sizeof(uint32_t) + extent->size;
		PUT(&cpus, uint32_t, writer->streams[i].cpu);
		PUT(&cpus, uint64_t, extent->offset);
		PUT(&cpus, uint64_t, extent->size);
		busy++;
	}
	if (!busy && *name)
		return;
	put_section_header(&writer->out, OPTION_BUFFER, SECTION_IS_COMPRESSED,
			   offset - start - SECTION_HEADER_SIZE);
	append(writer);
	writer->file.size = offset;
	PUT(&option, uint64_t, start);
	put_string(&option, name);
	put_string(&option, CLOCK);
	PUT(&option, uint32_t, getpagesize());
	PUT(&option, uint32_t, busy);
	strbuf_add(&option, strbuf_text(&cpus), cpus.length);
	put_option(options, OPTION_BUFFER, option.bytes, option.length);
}

static void lay_out_buffers(struct dat_writer *writer, struct strbuf *options)
{
	const char *name = "";

	for (size_t first = 0, end = 0;; first = end, name = writer->streams[end].buffer) {
		while (end < writer->stream_count && !strcmp(writer->streams[end].buffer, name))
			end++;
		lay_out_buffer(writer, options, name, first, end);
		if (end == writer->stream_count)
			return;
	}
}

/* A block's header. A walk over the blocks of pages starts with only `next` set. */
struct page_walk {
	uint64_t mark, length;
	uint32_t kind, check, size;
	uint64_t place, next;
};

static bool next_pages(struct dat_writer *writer, struct page_walk *walk)
{
	do {
		walk->place = walk->next;
		output_file_read(&writer->file, walk, ADDITION_HEADER_SIZE, walk->place);
		if (!writer->file.error &&
		    (walk->check != addition_check(walk->kind, walk->length) ||
		     walk->kind >= ADDITION_PAGES + writer->stream_count))
			writer->file.error = EIO;
		walk->next += SECTION_HEADER_SIZE + walk->length;
		if (walk->kind == ADDITION_JUMP)
			output_file_read(&writer->file, &walk->next, sizeof(walk->next),
					 walk->place + ADDITION_HEADER_SIZE);
		if (writer->file.error || walk->kind == ADDITION_LAST)
			return false;
	} while (walk->kind < ADDITION_PAGES);
	return true;
}

static uint32_t packed_size(const struct page_walk *walk)
{
	return SECTION_HEADER_SIZE + walk->length - ADDITION_HEADER_SIZE;
}

/* Adds a block to its extent, or with -1 takes it out. Returns the change in the room needed. */
static int64_t count_pages(struct dat_writer *writer, const struct page_walk *walk, int sign)
{
	struct extent *extent = &writer->extents[walk->kind - ADDITION_PAGES];
	int64_t size = sign * (int64_t)(CHUNK_HEADER_SIZE + packed_size(walk));
	bool was_empty = !extent->chunk_count;

	extent->chunk_count += sign;
	extent->size += size;
	if (was_empty || !extent->chunk_count)
		size += sign * (getpagesize() + STREAM_OPTION);
	return size;
}

/* Sizes the extents for the newest pages that fit. Returns the walk that gives those. */
static struct page_walk choose_pages(struct dat_writer *writer)
{
	struct page_walk walk = { .next = writer->first_block };
	uint64_t needed = 0;

	while (next_pages(writer, &walk))
		needed += count_pages(writer, &walk, 1);
	walk.next = writer->first_block;
	while (needed > spare_room(writer) && next_pages(writer, &walk))
		needed += count_pages(writer, &walk, -1);
	return walk;
}

/* A block of pages is one of trace-cmd's chunks, under another header. */
static void copy_pages(struct dat_writer *writer, struct page_walk walk)
{
	struct strbuf *chunk = &writer->out;

	while (next_pages(writer, &walk)) {
		struct extent *extent = &writer->extents[walk.kind - ADDITION_PAGES];
		uint32_t packed = packed_size(&walk);

		PUT(chunk, uint32_t, packed);
		PUT(chunk, uint32_t, walk.size);
		output_file_read(&writer->file, strbuf_extend(chunk, packed), packed,
				 walk.place + ADDITION_HEADER_SIZE);
		output_file_write(&writer->file, chunk->bytes, chunk->length,
				  extent->offset + sizeof(uint32_t) + extent->copied);
		extent->copied += chunk->length;
		strbuf_truncate(chunk, 0);
	}
}

/* It follows its length, and is left empty where there is no room for it. */
static void add_text(struct dat_writer *writer, struct strbuf *options, uint16_t id,
		     const struct strbuf *text)
{
	STRBUF(part);

	if (id == OPTION_KALLSYMS)
		PUT(&part, uint32_t, text->length);
	else
		PUT(&part, uint64_t, text->length);
	strbuf_puts(&part, strbuf_text(text));
	if (!add_part(writer, options, id, &part))
		add_text(writer, options, id, &(struct strbuf){ 0 });
}

void dat_writer_finish(struct dat_writer *writer, const struct strbuf *kallsyms,
		       const struct strbuf *task_names)
{
	STRBUF(options);
	STRBUF(buffers);

	if (writer->ring.file)
		file_ring_finish(&writer->ring);
	else
		block_writer_add(&writer->blocks, ADDITION_LAST, "", 0);

	uint64_t end = writer->file.size;

	if (dat_writer_error(writer) || !writer->file.is_regular)
		return;
	add_text(writer, &options, OPTION_TASK_NAMES, task_names);

	struct page_walk pages = choose_pages(writer);

	lay_out_buffers(writer, &buffers);
	copy_pages(writer, pages);
	/* The room must hold the options too. */
	writer->blocks.room = less(writer->blocks.room, buffers.length);
	add_text(writer, &options, OPTION_KALLSYMS, kallsyms);
	strbuf_add(&options, buffers.bytes, buffers.length);

	uint64_t list = add_options(writer, &options);

	output_file_sync(&writer->file);
	link_options(writer, list);
	if (writer->file.error)
		output_file_cut(&writer->file, end);
}
