#include "backend-tracefs/offline/packing/layer.h"

#include <inttypes.h>

#include "backend-tracefs/offline/input/temporary_file.h"

/* Traces shrink 10 to 50 times. The limit keeps a small file from filling the disk. */
enum {
	FREE_MEBIBYTES = 64,
	LARGEST_RATIO = 500
};

int layer_write(struct layer *layer, const void *bytes, size_t size, size_t position)
{
	const struct input_file *file = layer->file;
	double share = (double)position / (double)file->size;

	input_file_release(file, &layer->released, position);
	if (layer->size + size > FREE_MEBIBYTES << 20 &&
	    (double)layer->size > LARGEST_RATIO * share * (double)layer->first_size) {
		diag_fail(
			layer->diag,
			"%s unpacks to over %d MiB and over %d times its size, which is the limit",
			file->name, FREE_MEBIBYTES, LARGEST_RATIO);
		diag_note(layer->diag, NO_LOC, "if that is right, unpack it first");
		return -1;
	}
	if (input_file_note_progress(file, share, layer->diag) < 0 ||
	    write_temporary_file(layer->fd, bytes, size, layer->size, layer->diag) < 0)
		return -1;
	layer->size += size;
	return 0;
}

int layer_end_early(struct layer *layer, size_t position)
{
	diag_fail(layer->cut,
		  "%s is cut short: its %s data stops at byte %zu, with %" PRIu64 " bytes unpacked",
		  layer->file->name, layer->packing->name, position, layer->size);
	return 0;
}

int layer_fail_corrupt(struct layer *layer, const char *reason)
{
	diag_fail(layer->diag, "%s has corrupt %s data (%s), so any value in it may be wrong",
		  layer->file->name, layer->packing->name, reason ?: "it cannot be decoded");
	if (layer->packing->command)
		diag_note(layer->diag, NO_LOC,
			  "to read what is left anyway, pipe it through `%s` into --replay -",
			  layer->packing->command);
	return -1;
}
