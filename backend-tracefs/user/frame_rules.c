#include "backend-tracefs/user/frame_rules.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>
#include <sys/stat.h>

#include "backend-tracefs/user/elf_limits.h"
#include "backend-tracefs/user/frame_index.h"
#include "backend-tracefs/user/frame_limits.h"

enum {
	DEEPEST_EXPRESSION = 8
};

struct expression {
	const Dwarf_Op *operations;
	size_t count;
};

struct saved_register {
	int number;
	struct expression place;
};

/* libdw runs a function's whole unwind program for each question, so its answers are kept. */
struct rule {
	struct expression base; /* the canonical frame address; empty if there is no rule */
	struct saved_register *saved;
	size_t saved_count;
	bool has_caller, is_in_link_register, is_signal_frame;
};

struct frame_rules {
	Dwarf_CFI *tables;
	Elf *whole_file; /* or NULL */
	Dwarf *debug;	 /* of the debug file, once a rule has been missed; or NULL */
	bool has_tried_debug;
	struct table by_address;
};

void frame_rules_free(struct frame_rules *rules)
{
	if (!rules)
		return;
	dwarf_cfi_end(rules->tables);
	dwarf_end(rules->debug);
	elf_end(rules->whole_file);
	table_free(&rules->by_address);
	free(rules);
}

static struct expression keep(struct object *object, const Dwarf_Op *operations, size_t count)
{
	return (struct expression){
		arena_copy(&object->arena, operations, count * sizeof(*operations)), count
	};
}

static void learn_rule(struct object *object, Dwarf_Frame *found, struct rule *rule)
{
	const struct instruction_set *code = object->code;
	struct saved_register saved[MOST_REGISTERS];
	Dwarf_Op room[3], *operations;
	size_t count;

	if (dwarf_frame_cfa(found, &operations, &count) < 0 || !count)
		return;
	rule->base = keep(object, operations, count);
	dwarf_frame_info(found, NULL, NULL, &rule->is_signal_frame);
	for (unsigned number = 0; number < code->register_count; number++) {
		if (dwarf_frame_register(found, number, room, &operations, &count) < 0)
			continue;
		/* No operations at all mean that the register is as the caller left it. */
		if (number == code->return_address) {
			rule->is_in_link_register = !operations && !code->call_size;
			rule->has_caller = count || rule->is_in_link_register;
		}
		if (count)
			saved[rule->saved_count++] =
				(struct saved_register){ number, keep(object, operations, count) };
	}
	rule->saved = arena_copy(&object->arena, saved, rule->saved_count * sizeof(*saved));
}

static struct loaded_bytes section_bytes(const struct object *object, const char *name)
{
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(object_section(object, name, &header), NULL);

	return data ? (struct loaded_bytes){ data->d_buf, data->d_size, header.sh_addr }
		    : (struct loaded_bytes){ 0 };
}

static bool find_index_segment(const struct object *object, GElf_Phdr *segment)
{
	for (int i = 0; i < object->header.e_phnum; i++)
		if (gelf_getphdr(object->elf, i, segment) && segment->p_type == PT_GNU_EH_FRAME)
			return true;
	return false;
}

/* The index says where the frames begin, and nothing says where they end. */
static bool segment_fits(Elf *elf, const GElf_Phdr *segment)
{
	size_t size;
	char *file = elf_rawfile(elf, &size);

	if (!file || segment->p_offset > size || segment->p_filesz > size - segment->p_offset)
		return false;

	struct loaded_bytes index = { file + segment->p_offset, segment->p_filesz,
				      segment->p_vaddr };
	const struct frame_index *table = frame_index_in(index.bytes, index.size);

	if (!table)
		return false;

	uint64_t distance = offsetof(struct frame_index, rules) + table->rules,
		 start = segment->p_offset + distance;

	return start < size && frame_programs_fit(elf,
						  (struct loaded_bytes){ file + start, size - start,
									 index.address + distance },
						  index);
}

/*
 * With no section to go by, libdw has the whole file read in, and libelf then loses track of the
 * sections that it has read before. So that is done first, on another handle.
 */
static struct frame_rules *open_rules(const struct object *object)
{
	struct frame_rules *rules = xmalloc(sizeof(*rules));
	GElf_Shdr header;
	GElf_Phdr segment;
	struct stat about;

	*rules = (struct frame_rules){ .by_address = TABLE_OF(struct rule) };
	if (!object->code)
		return rules;
	if (object_section(object, ".eh_frame", &header)) {
		if (frame_programs_fit(object->elf, section_bytes(object, ".eh_frame"),
				       section_bytes(object, ".eh_frame_hdr")))
			rules->tables = dwarf_getcfi_elf(object->elf);
	} else if (find_index_segment(object, &segment) && fstat(object->fd, &about) == 0 &&
		   about.st_size <= LARGEST_ELF_READ) {
		rules->whole_file = elf_begin(object->fd, ELF_C_READ, NULL);
		if (segment_fits(rules->whole_file, &segment))
			rules->tables = dwarf_getcfi_elf(rules->whole_file);
	}
	return rules;
}

/* Code that is built with no unwind tables has its rules here, until it is stripped. */
static Dwarf_CFI *debug_tables(const struct object *object)
{
	struct frame_rules *rules = object->frame_rules;

	if (!rules->has_tried_debug && object->code && object->debug_file &&
	    object->debug_file->elf)
		rules->debug = dwarf_begin_elf(object->debug_file->elf, DWARF_C_READ, NULL);
	rules->has_tried_debug = true;
	return dwarf_getcfi(rules->debug);
}

static const struct rule *rule_at(struct object *object, uint64_t address)
{
	if (!object->frame_rules)
		object->frame_rules = open_rules(object);

	bool is_new;
	struct rule *rule =
		table_insert(&object->frame_rules->by_address, &address, sizeof(address), &is_new);
	autofree Dwarf_Frame *found = NULL;

	if (is_new && (dwarf_cfi_addrframe(object->frame_rules->tables, address, &found) == 0 ||
		       dwarf_cfi_addrframe(debug_tables(object), address, &found) == 0))
		learn_rule(object, found, rule);
	return rule;
}

bool frame_read(const struct frame *frame, uint64_t address, uint64_t *word)
{
	uint64_t offset = address - frame->stack_start;
	size_t size = frame_word_size(frame);

	*word = 0;
	if (offset > frame->state->stack_size || frame->state->stack_size - offset < size)
		return false;
	memcpy(word, frame->state->stack + offset, size);
	return true;
}

/* An operation that pushes a value and takes none. */
static bool get_operand(const Dwarf_Op *operation, const struct frame *frame, uint64_t base,
			uint64_t *value)
{
	uint64_t number = operation->number, offset = operation->number2;
	int atom = operation->atom;

	if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
		number = atom - DW_OP_breg0;
		offset = operation->number;
		atom = DW_OP_bregx;
	}
	if (atom == DW_OP_call_frame_cfa)
		*value = base;
	else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		*value = atom - DW_OP_lit0;
	else if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		*value = number;
	else if ((atom == DW_OP_bregx || atom == DW_OP_regx) && number < MOST_REGISTERS)
		*value = frame->registers[number] + (atom == DW_OP_bregx ? offset : 0);
	else
		return false;
	return true;
}

static bool combine(int atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return atom == DW_OP_drop;
	}
}

/* Knows the operations that compilers, linkers and glibc put in .eh_frame. */
static bool evaluate(struct expression expression, const struct frame *frame, uint64_t base,
		     uint64_t *result)
{
	uint64_t stack[DEEPEST_EXPRESSION];
	size_t depth = 0;

	for (size_t i = 0; i < expression.count; i++) {
		const Dwarf_Op *operation = &expression.operations[i];

		if (depth < DEEPEST_EXPRESSION &&
		    get_operand(operation, frame, base, &stack[depth])) {
			depth++;
		} else if (depth && operation->atom == DW_OP_plus_uconst) {
			stack[depth - 1] += operation->number;
		} else if (depth && operation->atom == DW_OP_deref) {
			if (!frame_read(frame, stack[depth - 1], &stack[depth - 1]))
				return false;
		} else if (operation->atom != DW_OP_stack_value) {
			if (depth < 2 ||
			    !combine(operation->atom, &stack[depth - 2], stack[depth - 1]))
				return false;
			depth--;
		}
	}
	*result = depth ? stack[depth - 1] : 0;
	return depth;
}

static bool restore(struct expression place, const struct frame *frame, uint64_t base,
		    uint64_t *value)
{
	int last = place.operations[place.count - 1].atom;
	uint64_t found;

	if (!evaluate(place, frame, base, &found) ||
	    (last != DW_OP_stack_value && last != DW_OP_regx && !frame_read(frame, found, &found)))
		return false;
	*value = found;
	return true;
}

enum frame_step frame_rules_step(struct object *object, uint64_t address, struct frame *frame)
{
	const struct rule *rule = rule_at(object, address);
	const struct instruction_set *code = frame->code;
	struct frame caller = *frame;
	uint64_t base;

	if (!rule->base.count || !code || object->code != code)
		return FRAME_NO_RULE;
	if (!rule->has_caller)
		return FRAME_OUTERMOST;
	/* Any call that the frame has made has overwritten the link register. */
	if ((rule->is_in_link_register && !frame->was_interrupted) ||
	    !evaluate(rule->base, frame, 0, &base))
		return FRAME_UNREADABLE;
	caller.registers[code->stack_pointer] = base;
	caller.was_interrupted = rule->is_signal_frame;
	/* In an epilogue, a register's place may lie below the stack: it has been popped. */
	for (const struct saved_register *saved = rule->saved;
	     saved < rule->saved + rule->saved_count; saved++)
		if (!restore(saved->place, frame, base, &caller.registers[saved->number]) &&
		    saved->number == code->return_address)
			return FRAME_UNREADABLE;
	caller.registers[code->program_counter] =
		caller.registers[code->return_address] & code->address_mask;
	*frame = caller;
	return FRAME_STEPPED;
}

enum frame_height frame_rules_height(struct object *object, uint64_t address)
{
	struct expression base = rule_at(object, address)->base;

	if (!base.count)
		return FRAME_UNKNOWN;
	return base.count == 1 && base.operations->number == object->code->stack_pointer &&
			       base.operations->number2 == object->code->call_size
		       ? FRAME_BARE
		       : FRAME_BUILT;
}

/* The rows of the index on either side of an address. A missing one is zeros. */
struct neighbours {
	uint64_t start, rules, next_start;
};

static struct neighbours find_neighbours(const struct object *object, uint64_t address)
{
	struct loaded_bytes section = section_bytes(object, ".eh_frame_hdr");
	const struct frame_index *index = frame_index_in(section.bytes, section.size);
	struct neighbours found = { 0 };

	for (size_t low = 0, high = index ? index->count : 0; low < high;) {
		size_t middle = low + (high - low) / 2;
		uint64_t start = section.address + index->rows[middle].start;

		if (start <= address) {
			found.start = start;
			found.rules = section.address + index->rows[middle].rules;
			low = middle + 1;
		} else {
			found.next_start = start;
			high = middle;
		}
	}
	return found;
}

uint64_t frame_rules_extent(struct object *object, uint64_t start)
{
	struct neighbours row = find_neighbours(object, start);
	struct usual_entry {
		uint32_t length, common;
		int32_t start; /* from this member */
		uint32_t size;
	} entry;

	if (!start || row.start != start)
		return 0;
	/* Up to the next function there may be data, which must not be taken for code. */
	if (object_read(object, row.rules, &entry, sizeof(entry)) &&
	    row.rules + offsetof(struct usual_entry, start) + entry.start == start && entry.size)
		return entry.size;
	return row.next_start ? row.next_start - start : 0;
}

uint64_t frame_rules_start_before(struct object *object, uint64_t address)
{
	return find_neighbours(object, address).start;
}

uint64_t frame_rules_start_after(struct object *object, uint64_t address)
{
	return find_neighbours(object, address).next_start;
}
