/* dat_writer.c - see trace-cmd.dat.v7(5), and docs/recording-format.md. */
#include "backend-tracefs/record/dat_writer.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zstd.h>

#include "backend-tracefs/record/output_file.h"
#include "backend-tracefs/stream/byte_order.h"

#define CLOCK "mono"
#define ENTRY_LAYOUT                                                                            \
	"# compressed entry header\n\ttype_len    :    5 bits\n\ttime_delta  :   27 bits\n"     \
	"\tarray       :   32 bits\n\n\tpadding     : type == 29\n\ttime_extend : type == 30\n" \
	"\ttime_stamp : type == 31\n\tdata max type_len  == 28\n"

enum {
	COMPRESSION_LEVEL = 1
};

/* A stream's pages as trace-cmd wants them: a count, then the chunks. */
struct extent {
	uint32_t chunk_count;
	uint64_t offset, size, copied;
};

struct dat_writer {
	struct output_file file;
	uint64_t link; /* where the place of the next list of options goes */
	uint64_t first_block;
	ZSTD_CCtx *compressor;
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

struct dat_writer *dat_writer_open(const char *path, struct diag *diag)
{
	struct output_file file;

	if (output_file_open(&file, path, diag) < 0)
		return NULL;

	struct dat_writer *writer = xmalloc(sizeof(*writer));

	*writer = (struct dat_writer){ file, .compressor = ZSTD_createCCtx() };
	ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
	return writer;
}

void dat_writer_free(struct dat_writer *writer)
{
	if (!writer)
		return;
	output_file_close(&writer->file);
	ZSTD_freeCCtx(writer->compressor);
	strbuf_free(&writer->out);
	free(writer->extents);
	free(writer);
}

int dat_writer_check(const struct dat_writer *writer, struct diag *diag)
{
	if (!writer->file.error)
		return 0;
	if (diag_failed(diag))
		return -1;
	errno = writer->file.error;
	diag_errno(diag, "cannot write to %s", writer->file.path);
	if (writer->first_block)
		diag_note(diag, NO_LOC,
			  "what was recorded until then is kept, and can be replayed");
	return -1;
}

/* Empties `out` into the file. Returns where it went. */
static uint64_t append(struct dat_writer *writer)
{
	return output_file_append(&writer->file, &writer->out);
}

static void compress(struct dat_writer *writer, const void *bytes, size_t size, struct strbuf *out)
{
	size_t room = ZSTD_compressBound(size);
	size_t length =
		ZSTD_compress2(writer->compressor, strbuf_extend(out, room), room, bytes, size);

	if (ZSTD_isError(length) || size > LARGEST_ADDITION)
		writer->file.error = writer->file.error ?: ENOMEM;
	else
		strbuf_truncate(out, length);
}

/* Writes a section, and adds the option that points to it. Empties the part. */
static void add_part(struct dat_writer *writer, struct strbuf *options, uint16_t id,
		     struct strbuf *part)
{
	STRBUF(packed);

	compress(writer, part->bytes, part->length, &packed);
	put_section_header(&writer->out, id, SECTION_IS_COMPRESSED,
			   CHUNK_HEADER_SIZE + packed.length);
	PUT(&writer->out, uint32_t, packed.length);
	PUT(&writer->out, uint32_t, part->length);
	strbuf_add(&writer->out, packed.bytes, packed.length);
	put_option(options, id, &(uint64_t){ append(writer) }, sizeof(uint64_t));
	strbuf_truncate(part, 0);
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
}

void dat_writer_add(struct dat_writer *writer, uint32_t kind, const void *bytes, size_t size)
{
	STRBUF(packed);

	compress(writer, bytes, size, &packed);

	uint64_t length = ADDITION_HEADER_SIZE - SECTION_HEADER_SIZE + packed.length;

	put_section_header(&writer->out, ADDITION_SECTION, 0, length);
	PUT(&writer->out, uint32_t, kind);
	PUT(&writer->out, uint32_t, addition_check(kind, length));
	PUT(&writer->out, uint32_t, size);
	strbuf_add(&writer->out, packed.bytes, packed.length);
	append(writer);
	if (kind >= ADDITION_PAGES) {
		writer->extents[kind - ADDITION_PAGES].chunk_count++;
		writer->extents[kind - ADDITION_PAGES].size += CHUNK_HEADER_SIZE + packed.length;
	}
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

/* A block of pages is one of trace-cmd's chunks, under another header. */
static void copy_pages(struct dat_writer *writer, uint64_t end)
{
	struct {
		uint64_t mark, length;
		uint32_t kind, check, size;
	} block = { 0 };
	struct strbuf *chunk = &writer->out;

	for (uint64_t at = writer->first_block; at < end;
	     at += SECTION_HEADER_SIZE + block.length) {
		output_file_read(&writer->file, &block, ADDITION_HEADER_SIZE, at);
		if (!writer->file.error &&
		    (block.check != addition_check(block.kind, block.length) ||
		     block.kind >= ADDITION_PAGES + writer->stream_count))
			writer->file.error = EIO;
		if (writer->file.error)
			return;
		if (block.kind < ADDITION_PAGES)
			continue;

		struct extent *extent = &writer->extents[block.kind - ADDITION_PAGES];
		uint32_t packed = SECTION_HEADER_SIZE + block.length - ADDITION_HEADER_SIZE;

		PUT(chunk, uint32_t, packed);
		PUT(chunk, uint32_t, block.size);
		output_file_read(&writer->file, strbuf_extend(chunk, packed), packed,
				 at + ADDITION_HEADER_SIZE);
		output_file_write(&writer->file, chunk->bytes, chunk->length,
				  extent->offset + sizeof(uint32_t) + extent->copied);
		extent->copied += chunk->length;
		strbuf_truncate(chunk, 0);
	}
}

void dat_writer_finish(struct dat_writer *writer, const struct strbuf *kallsyms,
		       const struct strbuf *task_names)
{
	STRBUF(options);
	STRBUF(part);

	dat_writer_add(writer, ADDITION_LAST, "", 0);

	uint64_t end = writer->file.size;

	if (writer->file.error || !writer->file.is_regular)
		return;
	PUT(&part, uint32_t, kallsyms->length);
	strbuf_puts(&part, strbuf_text(kallsyms));
	add_part(writer, &options, OPTION_KALLSYMS, &part);
	put_long_text(&part, strbuf_text(task_names));
	add_part(writer, &options, OPTION_TASK_NAMES, &part);
	lay_out_buffers(writer, &options);
	copy_pages(writer, end);

	uint64_t list = add_options(writer, &options);

	output_file_sync(&writer->file);
	link_options(writer, list);
	if (writer->file.error)
		output_file_cut(&writer->file, end);
}
