#include "backend-tracefs/offline/dat/truncated_file.h"

#include <sys/param.h>

#include "backend-tracefs/stream/ring_page.h"

/* Moves past a CPU's chunks. */
static void skip_chunks(struct cursor *cursor)
{
	for (uint32_t chunks = cursor_integer(cursor, 4); chunks && !cursor->has_failed; chunks--)
		cursor_bytes(cursor, 4 + cursor_integer(cursor, 4));
}

/*
 * Moves past the pages that hold a CPU's records, or to where the file is cut. False if the pages
 * disagree with the count, since they may then be another CPU's.
 */
static bool skip_pages(const struct dat_file *file, struct cursor *cursor, uint64_t record_count)
{
	const struct catalog *catalog = &file->catalog->catalog;
	struct page_layout layout = { file->page_size, catalog->long_size, catalog->is_swapped };
	autofree struct record *records = xcalloc(ring_page_capacity(&layout), sizeof(*records));
	size_t released = 0;

	for (uint64_t time = 0; record_count;) {
		struct span page = cursor_bytes(cursor, layout.page_size);
		struct record_batch batch;

		if (cursor->has_failed)
			break;
		if (!ring_page_decode(&layout, (const uint8_t *)page.at, records, &batch) ||
		    !batch.count || batch.count > record_count || records->timestamp < time)
			return false;
		time = records->timestamp;
		record_count -= batch.count;
		input_file_release(file->input, &released, dat_file_offset(file, cursor));
	}
	return true;
}

void truncated_file_find_extents(struct dat_file *file, const busy_cpu_list *busy_cpus,
				 struct dat_extent section)
{
	struct cursor cursor = dat_file_at(file, section.offset);
	struct dat_extent extent = section;

	vec_push(&file->buffers, (struct dat_buffer){ span_of(""), span_of("") });
	vec_each(busy, busy_cpus) {
		extent.id.cpu = busy->cpu;
		extent.offset = roundup(dat_file_offset(file, &cursor), file->page_size);
		cursor = dat_file_at(file, extent.offset);
		if (cursor.has_failed || extent.offset >= section.offset + section.size)
			return;
		if (extent.is_compressed)
			skip_chunks(&cursor);
		else if (!skip_pages(file, &cursor, busy->record_count))
			return;
		extent.size = dat_file_offset(file, &cursor) - extent.offset;
		vec_push(&file->extents, extent);
		if (cursor.has_failed)
			return;
	}
}
