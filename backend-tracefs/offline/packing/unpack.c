#include "backend-tracefs/offline/packing/unpack.h"

#include <errno.h>
#include <iconv.h>
#include <unistd.h>

#include "backend-tracefs/offline/input/temporary_file.h"
#include "backend-tracefs/offline/packing/archived.h"
#include "backend-tracefs/offline/packing/deflated.h"

enum {
	MOST_LAYERS = 4,
	TAR_MAGIC_OFFSET = 257
};

static int convert_text(struct layer *layer, iconv_t converter)
{
	autofree char *buffer = xmalloc(LAYER_STEP);
	char *in = (char *)layer->file->bytes;
	size_t left = layer->file->size;

	while (left) {
		char *out = buffer;
		size_t room = LAYER_STEP;
		bool is_stuck =
			iconv(converter, &in, &left, &out, &room) == SIZE_MAX && errno != E2BIG;

		if (layer_write(layer, buffer, out - buffer, layer->file->size - left) < 0)
			return -1;
		if (is_stuck)
			return layer_end_early(layer, layer->file->size - left);
	}
	return 0;
}

/* PowerShell saves a command's output so. */
static int utf16_unpack(struct layer *layer)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");

	if ((intptr_t)converter == -1)
		return diag_fail(layer->diag,
				 "%s is in UTF-16; pipe it through `%s` into --replay -",
				 layer->file->name, layer->packing->command);

	int result = convert_text(layer, converter);

	iconv_close(converter);
	return result;
}

static const struct packing atrace = { "atrace -z", NULL, atrace_unpack };

static const struct {
	const char *magic;
	size_t offset;
	struct packing packing;
} packings[] = {
	{ "\x1f\x8b\x08", 0, { "gzip", "zcat", gzip_unpack } },
	{ "\3757zXZ", 0, { "xz", "xzcat", compressed_unpack } },
	{ "\x28\xb5\x2f\xfd", 0, { "zstd", "zstdcat", compressed_unpack } },
	/* pzstd begins with a frame that is to be skipped. */
	{ "\x50\x2a\x4d\x18", 0, { "zstd", "zstdcat", compressed_unpack } },
	{ "1AY&SY", 4, { "bzip2", "bzcat", compressed_unpack } },
	{ "PK\3\4", 0, { "zip", "unzip -p FILE", archive_unpack } },
	{ "ustar", TAR_MAGIC_OFFSET, { "tar", "tar -xOf FILE", archive_unpack } },
	{ "\xff\xfe", 0, { "UTF-16", "iconv -f UTF-16 -t UTF-8", utf16_unpack } },
	{ "\xfe\xff", 0, { "UTF-16", "iconv -f UTF-16 -t UTF-8", utf16_unpack } },
};

static const struct packing *packing_of(const struct input_file *file)
{
	struct span bytes = input_file_span(file);

	for (size_t i = 0; i < COUNT_OF(packings); i++) {
		size_t offset = packings[i].offset;

		/* A tar header is padded with zeros, which text that says "mustard" is not. */
		if (offset < file->size && (offset != TAR_MAGIC_OFFSET || !bytes.at[offset - 1]) &&
		    span_starts_with((struct span){ bytes.at + offset, bytes.end },
				     packings[i].magic))
			return &packings[i].packing;
	}
	return is_compressed_atrace(bytes) ? &atrace : NULL;
}

static int take_off(struct input_file *file, struct layer layer)
{
	layer.fd = open_temporary_file(layer.diag);
	if (layer.fd < 0)
		return -1;
	if (layer.packing->unpack(&layer) == 0 && layer.size)
		return input_file_replace(file, layer.fd, layer.diag);
	close(layer.fd);
	if (diag_failed(layer.diag))
		return -1;
	if (diag_failed(layer.cut))
		return diag_forward(layer.diag, layer.cut);
	return diag_fail(layer.diag, "%s has nothing in its %s data", file->name,
			 layer.packing->name);
}

int unpack_capture(struct capture_file *capture, struct diag *cut, struct diag *diag)
{
	struct input_file *file = &capture->file;
	struct layer layer = { file, .first_size = file->size, .cut = cut, .diag = diag };
	const char **names = &capture->recording.packing;

	for (int count = 0; (layer.packing = packing_of(file)); count++) {
		if (count == MOST_LAYERS)
			return diag_fail(diag,
					 "%s is packed more than %d times over, which is the limit",
					 file->name, MOST_LAYERS);
		if (take_off(file, layer) < 0)
			return -1;
		*names = *names ? arena_printf(&capture->arena, "%s in %s", layer.packing->name,
					       *names)
				: layer.packing->name;
	}
	file->is_cut = diag_failed(cut);
	return 0;
}
