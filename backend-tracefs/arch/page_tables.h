/* page_tables.h - follows the running kernel's page tables, as its VMCOREINFO note describes them.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct page_tables {
	uint64_t root; /* a virtual address */
	unsigned page_bits, address_bits;
	uint64_t frame_mask;		 /* of the physical address in an entry */
	unsigned frame_shift;		 /* by which an entry moves up, before that mask */
	uint64_t block_mask, block_bits; /* what shows that an entry maps a huge page */
};

/* Reads one entry at a virtual address, or else at a physical one. */
struct entry_reader {
	bool (*read)(void *context, uint64_t address, bool is_physical, uint64_t *entry);
	void *context;
};

/* Returns false if this processor's tables are not known, or the note does not say enough. */
bool page_tables_describe(struct page_tables *tables, const char *vmcoreinfo);
/* Returns false for an address that is not mapped. */
bool page_tables_translate(const struct page_tables *tables, struct entry_reader reader,
			   uint64_t address, uint64_t *physical);
