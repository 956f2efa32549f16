#include "backend-tracefs/arch/page_tables.h"

#include <stdlib.h>
#include <string.h>

#include "backend-tracefs/arch/instruction_set.h"

enum {
	ENTRY_BITS = 3, /* an entry has 8 bytes */
	IS_PRESENT = 1,
	X86_IS_BLOCK = 0x80,
	ARM64_IS_TABLE = 2,
	RISCV_IS_READABLE = 2
};

/* The note has a line "KEY=NUMBER" for each. 0 if it has none. */
static uint64_t value_of(const char *vmcoreinfo, const char *key, int base)
{
	const char *line = strstr(vmcoreinfo, key);

	return line ? strtoull(line + strlen(key), NULL, base) : 0;
}

static uint64_t low_bits(unsigned count)
{
	return (UINT64_C(1) << count) - 1;
}

bool page_tables_describe(struct page_tables *tables, const char *vmcoreinfo)
{
	uint64_t page_size = value_of(vmcoreinfo, "PAGESIZE=", 0);
	uint64_t unused_bits = value_of(vmcoreinfo, "NUMBER(TCR_EL1_T1SZ)=", 0);

	*tables = (struct page_tables){ value_of(vmcoreinfo, "SYMBOL(swapper_pg_dir)=", 16),
					.page_bits = page_size ? __builtin_ctzll(page_size) : 0 };
	if (instruction_set_native() == &x86_64_instructions) {
		tables->address_bits =
			value_of(vmcoreinfo, "NUMBER(pgtable_l5_enabled)=", 0) ? 57 : 48;
		tables->frame_mask = low_bits(52) & ~value_of(vmcoreinfo, "NUMBER(sme_mask)=", 0);
		tables->block_mask = tables->block_bits = X86_IS_BLOCK;
	} else if (instruction_set_native() == &arm64_instructions) {
		tables->address_bits = unused_bits ? 64 - unused_bits
						   : value_of(vmcoreinfo, "NUMBER(VA_BITS)=", 0);
		tables->frame_mask = low_bits(48);
		tables->block_mask = ARM64_IS_TABLE;
	} else if (instruction_set_native() == &riscv64_instructions) {
		tables->address_bits = value_of(vmcoreinfo, "NUMBER(VA_BITS)=", 0);
		tables->frame_shift = 2;
		tables->frame_mask = low_bits(56);
		tables->block_mask = tables->block_bits = RISCV_IS_READABLE;
	}
	return tables->root && tables->page_bits > ENTRY_BITS &&
	       tables->address_bits > tables->page_bits && tables->address_bits < 64;
}

bool page_tables_translate(const struct page_tables *tables, struct entry_reader reader,
			   uint64_t address, uint64_t *physical)
{
	unsigned step = tables->page_bits - ENTRY_BITS;
	unsigned shift =
		tables->page_bits + (tables->address_bits - tables->page_bits - 1) / step * step;
	uint64_t table = tables->root, rest = address & low_bits(tables->address_bits), entry;

	for (bool is_physical = false;; is_physical = true, shift -= step) {
		if (!reader.read(reader.context, table + (rest >> shift << ENTRY_BITS), is_physical,
				 &entry) ||
		    !(entry & IS_PRESENT))
			return false;
		rest &= low_bits(shift);
		if (shift == tables->page_bits ||
		    (entry & tables->block_mask) == tables->block_bits)
			break;
		table = entry << tables->frame_shift & tables->frame_mask &
			~low_bits(tables->page_bits);
	}
	*physical = (entry << tables->frame_shift & tables->frame_mask & ~low_bits(shift)) | rest;
	return true;
}
