#include "backend-tracefs/offline/packing/archived.h"

#include <archive.h>
#include <archive_entry.h>

#include "dcore/base/text.h"

enum {
	NAMES_SHOWN = 8
};

static size_t position_of(struct archive *archive)
{
	return archive_filter_bytes(archive, -1);
}

/* A decoder that finds corruption stops before the end of its input. */
static int end_badly(struct layer *layer, struct archive *archive)
{
	const char *reason = archive_error_string(archive);

	if (position_of(archive) >= layer->file->size ||
	    (reason && strcasestr(reason, "truncated")))
		return layer_end_early(layer, layer->file->size);
	return layer_fail_corrupt(layer, reason);
}

static int copy_entry(struct layer *layer, struct archive *archive)
{
	const void *bytes;
	size_t size;
	la_int64_t offset;
	int status;

	while ((status = archive_read_data_block(archive, &bytes, &size, &offset)) == ARCHIVE_OK) {
		if ((uint64_t)offset != layer->size && size)
			return diag_fail(layer->diag, "%s holds a sparse file; unpack it first",
					 layer->file->name);
		if (layer_write(layer, bytes, size, position_of(archive)) < 0)
			return -1;
	}
	return status == ARCHIVE_EOF ? 0 : end_badly(layer, archive);
}

static int start(struct archive *archive, const struct input_file *file)
{
	return archive_read_open_memory2(archive, file->bytes, file->size, LAYER_STEP);
}

int compressed_unpack(struct layer *layer)
{
	struct archive *archive = archive_read_new();
	struct archive_entry *entry;

	archive_read_support_filter_xz(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_filter_bzip2(archive);
	archive_read_support_format_raw(archive);
	archive_read_support_format_empty(archive);

	int status = start(archive, layer->file) ?: archive_read_next_header(archive, &entry);
	int result = 0;

	if (status != ARCHIVE_EOF)
		result = status ? end_badly(layer, archive) : copy_entry(layer, archive);
	archive_read_free(archive);
	return result;
}

/* A name that is not in the locale's characters may be missing. */
static const char *name_of(struct archive_entry *entry)
{
	return archive_entry_pathname(entry) ?: archive_entry_pathname_utf8(entry) ?: "?";
}

static bool is_content(struct archive_entry *entry)
{
	const char *path = name_of(entry), *name = basename(path);

	return archive_entry_filetype(entry) == AE_IFREG && !text_starts_with(path, "__MACOSX/") &&
	       !text_starts_with(name, "._") && strcmp(name, ".DS_Store") != 0;
}

static struct archive *open_archive(const struct input_file *file)
{
	struct archive *archive = archive_read_new();

	archive_read_support_format_zip(archive);
	archive_read_support_format_tar(archive);
	/* A failure shows at the first header. */
	start(archive, file);
	return archive;
}

/* NULL at the end, or where the archive is damaged. */
static struct archive_entry *next_content(struct archive *archive, int *status)
{
	struct archive_entry *entry;

	while ((*status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK ||
	       *status == ARCHIVE_WARN)
		if (is_content(entry))
			return entry;
	return NULL;
}

static int refuse_several(struct layer *layer)
{
	struct archive *archive = open_archive(layer->file);
	struct archive_entry *entry;
	size_t count = 0;
	STRBUF(names);
	int status;

	while (count <= NAMES_SHOWN && (entry = next_content(archive, &status))) {
		strbuf_puts(&names, count ? ", " : "");
		strbuf_puts(&names, count++ < NAMES_SHOWN ? name_of(entry) : "...");
	}
	archive_read_free(archive);
	if (count < 2)
		return 0;
	diag_fail(layer->diag, "%s holds several files: %s", layer->file->name,
		  strbuf_text(&names));
	diag_note(layer->diag, NO_LOC, "choose one with `%s NAME`, piped into --replay -",
		  layer->packing->command);
	return -1;
}

static int copy_content(struct layer *layer, struct archive *archive)
{
	int status;
	struct archive_entry *entry = next_content(archive, &status);

	if (!entry)
		return status == ARCHIVE_EOF ? 0 : end_badly(layer, archive);
	if (archive_entry_is_encrypted(entry))
		return diag_fail(layer->diag, "%s is encrypted; pipe `%s` into --replay -",
				 layer->file->name, layer->packing->command);
	return copy_entry(layer, archive);
}

int archive_unpack(struct layer *layer)
{
	if (refuse_several(layer) < 0)
		return -1;

	struct archive *archive = open_archive(layer->file);
	int result = copy_content(layer, archive);

	archive_read_free(archive);
	return result;
}
