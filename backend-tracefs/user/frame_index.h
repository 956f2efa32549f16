/* frame_index.h - .eh_frame_hdr, as every linker writes it. */
#pragma once

#include <dwarf.h>
#include <stdint.h>
#include <string.h>

/* Both are from the index's own address. */
struct frame_index_row {
	int32_t start, rules;
} __attribute__((packed));

struct frame_index {
	uint8_t encodings[4];
	int32_t rules; /* where .eh_frame is, from this member */
	uint32_t count;
	struct frame_index_row rows[];
} __attribute__((packed));

/* NULL if the bytes are in another form. */
static inline const struct frame_index *frame_index_in(const void *bytes, size_t size)
{
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const struct frame_index *index = bytes;

	if (!bytes || size < sizeof(*index) || memcmp(index->encodings, usual, sizeof(usual)) != 0)
		return NULL;
	return index->count <= (size - sizeof(*index)) / sizeof(*index->rows) ? index : NULL;
}
