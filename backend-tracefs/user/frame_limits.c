#include "backend-tracefs/user/frame_limits.h"

#include <elfutils/libdw.h>

#include "backend-tracefs/offline/input/wire.h"
#include "backend-tracefs/user/frame_index.h"

enum {
	MOST_NAMED_REGISTERS = 256,
	DEEPEST_STATE = 256,
	LONGEST_PROGRAM = 1 << 20,
	MOST_READINGS = 16,  /* of each byte, on average */
	PRIMARY_BITS = 0xc0, /* of an operation that has an operand in its other bits */
	FORMAT_BITS = 0x07,  /* of an encoding */
};

struct check {
	const unsigned char *identity;
	Elf_Data frames;
	int64_t bytes_left;
};

/* A digit is so many bytes; r is a register that gets a rule, n another number, b a block. */
static const char *const operands[] = {
	[DW_CFA_nop] = "",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_register] = "rn",
	[DW_CFA_remember_state] = "",
	[DW_CFA_restore_state] = "",
	[DW_CFA_def_cfa] = "nn",
	[DW_CFA_def_cfa_register] = "n",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_expression] = "rb",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_def_cfa_sf] = "nn",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_val_expression] = "rb",
	[DW_CFA_GNU_window_save] = "",
	[DW_CFA_GNU_args_size] = "n",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
};

/* NULL for an operation that no compiler writes. */
static const char *operands_of(uint8_t operation)
{
	if (operation & PRIMARY_BITS)
		return (operation & PRIMARY_BITS) == DW_CFA_offset ? "n" : "";
	return operation < COUNT_OF(operands) ? operands[operation] : NULL;
}

static void skip_operand(struct cursor *program, char kind)
{
	if (kind == 'r')
		wire_take_below(program, MOST_NAMED_REGISTERS);
	else if (kind == 'n')
		wire_take(program);
	else if (kind == 'b')
		wire_take_bytes(program);
	else
		cursor_bytes(program, kind - '0');
}

static bool program_fits(struct cursor program)
{
	if (span_length(program.rest) > LONGEST_PROGRAM)
		return false;
	for (int depth = 0; wire_has_more(&program);) {
		uint8_t operation = cursor_integer(&program, 1);
		const char *kinds = operands_of(operation);

		depth += (operation == DW_CFA_remember_state) -
			 (depth && operation == DW_CFA_restore_state);
		if (!kinds || depth > DEEPEST_STATE)
			return false;
		while (*kinds)
			skip_operand(&program, *kinds++);
	}
	return !program.has_failed;
}

/* Takes an encoding, and returns the size of a value in it. */
static size_t take_encoding(struct cursor *data)
{
	static const uint8_t sizes[FORMAT_BITS + 1] = { [DW_EH_PE_absptr] = 8,
							[DW_EH_PE_udata2] = 2,
							[DW_EH_PE_udata4] = 4,
							[DW_EH_PE_udata8] = 8 };
	uint8_t encoding = cursor_integer(data, 1);

	data->has_failed |= !sizes[encoding & FORMAT_BITS] ||
			    (encoding & ~DW_EH_PE_indirect) >= DW_EH_PE_aligned;
	return sizes[encoding & FORMAT_BITS];
}

/* Of the addresses in the entries that share this common one. 0 if it is in an unknown form. */
static size_t address_size(const Dwarf_CIE *common)
{
	const char *letters = common->augmentation;
	size_t size = sizeof(uint64_t);

	if (!*letters)
		return size;
	if (*letters++ != 'z' || strlen(letters) > strlen("PLRSBG"))
		return 0;

	struct cursor data = wire_cursor(common->augmentation_data, common->augmentation_data_size);

	for (; *letters; letters++) {
		if (*letters == 'R')
			size = take_encoding(&data);
		else if (*letters == 'P')
			cursor_bytes(&data, take_encoding(&data));
		else if (*letters == 'L')
			cursor_bytes(&data, 1);
		else if (!strchr("SBG", *letters))
			return 0;
	}
	return data.has_failed ? 0 : size;
}

static bool read_entry(struct check *check, Dwarf_Off offset, Dwarf_Off *next,
		       Dwarf_CFI_Entry *entry)
{
	*next = offset;
	if (offset >= check->frames.d_size)
		return false;

	int result = dwarf_next_cfi(check->identity, &check->frames, true, offset, next, entry);

	if (*next <= check->frames.d_size)
		check->bytes_left -= (int64_t)(*next - offset);
	return result == 0;
}

static struct cursor between(const uint8_t *start, const uint8_t *end)
{
	struct cursor cursor = wire_cursor(start, start < end ? end - start : 0);

	cursor.has_failed = start > end;
	return cursor;
}

/* An entry that libdw cannot read, it does not run. */
static bool entry_fits(struct check *check, Dwarf_Off offset, Dwarf_Off *next)
{
	Dwarf_CFI_Entry entry, common;
	Dwarf_Off ignored;

	if (check->bytes_left < 0)
		return false;
	if (!read_entry(check, offset, next, &entry) || dwarf_cfi_cie_p(&entry) ||
	    !read_entry(check, entry.fde.CIE_pointer, &ignored, &common) ||
	    !dwarf_cfi_cie_p(&common))
		return true;

	struct cursor program = between(entry.fde.start, entry.fde.end);
	size_t size = address_size(&common.cie);

	cursor_bytes(&program, 2 * size);
	if (*common.cie.augmentation)
		wire_take_bytes(&program);
	return size && program_fits(program) &&
	       program_fits(between(common.cie.initial_instructions,
				    common.cie.initial_instructions_end));
}

static bool has_no_rows(struct loaded_bytes index)
{
	const uint8_t *encodings = index.bytes;

	return !index.bytes || (index.size > 2 && encodings[2] == DW_EH_PE_omit);
}

bool frame_programs_fit(Elf *elf, struct loaded_bytes frames, struct loaded_bytes index)
{
	struct check check = { (const unsigned char *)elf_getident(elf, NULL),
			       { frames.bytes, .d_size = frames.size },
			       MOST_READINGS * frames.size };
	const struct frame_index *table = frame_index_in(index.bytes, index.size);
	Dwarf_Off next;

	if (!frames.bytes || check.identity[EI_DATA] != ELFDATA2LSB ||
	    (!table && !has_no_rows(index)))
		return false;
	for (size_t i = 0; table && i < table->count; i++)
		if (!entry_fits(&check, index.address + table->rows[i].rules - frames.address,
				&next))
			return false;
	for (Dwarf_Off offset = 0;; offset = next) {
		if (!entry_fits(&check, offset, &next))
			return false;
		if (next <= offset)
			return true;
	}
}
