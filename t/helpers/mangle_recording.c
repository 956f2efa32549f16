/*
 * mangle_recording.c - prints a recording in which one of dtracefs's own blocks has been changed.
 *
 *   mangle_recording SEED FILE
 *
 * The block gets a checksum to match, so the change reaches its reader. Seed 0 instead spoils the
 * checksum of the last block of entries. Other seeds leave the file unfinished.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "backend-tracefs/offline/dat/dat_format.h"
#include "backend-tracefs/offline/input/input_file.h"
#include "dcore/base/text.h"
#include "dcore/base/vec.h"

enum {
	LARGEST_FILE = 1 << 24,
	MOST_CHANGES = 3
};

struct __attribute__((packed)) block {
	uint64_t mark, length;
	uint32_t kind, check, size;
	char packed[];
};

static size_t packed_size(const struct block *block)
{
	return SECTION_HEADER_SIZE + block->length - ADDITION_HEADER_SIZE;
}

static void print_changed(const struct block *block)
{
	size_t room = ZSTD_compressBound(block->size);
	autofree unsigned char *bytes = xmalloc(block->size);
	autofree struct block *changed = xmalloc(sizeof(*changed) + room);

	ZSTD_decompress(bytes, block->size, block->packed, packed_size(block));
	for (long count = 1 + random() % MOST_CHANGES; count; count--)
		bytes[random() % block->size] ^= 1 << random() % 8;
	*changed = *block;
	changed->length += ZSTD_compress(changed->packed, room, bytes, block->size, 1);
	changed->length -= packed_size(block);
	changed->check = addition_check(changed->kind, changed->length);
	fwrite(changed, SECTION_HEADER_SIZE + changed->length, 1, stdout);
}

int main(int argc, char **argv)
{
	VEC(struct block *) blocks = { 0 };
	STRBUF(file);

	if (argc != 3 || strbuf_read_file(&file, AT_FDCWD, argv[2], LARGEST_FILE) < 0)
		return 2;

	char *magic = memmem(file.bytes, file.length, ADDITIONS_MAGIC, sizeof(ADDITIONS_MAGIC));
	char *at = text_starts_with(file.bytes, STREAM_MAGIC)
			   ? file.bytes + STREAM_HEADER_SIZE
			   : magic + sizeof(ADDITIONS_MAGIC) + sizeof(uint32_t);
	unsigned seed = strtoul(argv[1], NULL, 10);
	struct block *block, *chosen = NULL;

	for (; (block = (struct block *)at)->kind != ADDITION_LAST;
	     at += SECTION_HEADER_SIZE + block->length)
		if (block->kind == ADDITION_SETUP || block->kind == ADDITION_ENTRIES)
			chosen = vec_push(&blocks, block);
	srandom(seed);
	if (chosen && seed) {
		/* The first is the setup, which has the most to get wrong. */
		chosen = blocks.items[seed % 2 ? 0 : random() % blocks.count];
		fwrite(file.bytes, (char *)chosen - file.bytes, 1, stdout);
		print_changed(chosen);
		fwrite(chosen->packed + packed_size(chosen),
		       at - chosen->packed - packed_size(chosen), 1, stdout);
	} else if (chosen) {
		chosen->packed[packed_size(chosen) - 1] ^= 1;
		fwrite(file.bytes, file.length, 1, stdout);
	}
	vec_free(&blocks);
	return !chosen;
}
