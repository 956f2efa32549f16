#include "backend-tracefs/user/instructions.h"

#include <string.h>
#include <unistd.h>

#include "backend-tracefs/user/frame_rules.h"

enum {
	LARGEST_FUNCTION = 16 << 20,
	X86_LOCK_PREFIX = 0xf0
};

#define ARM_NOP 0xe320f000
#define OLD_ARM_NOP 0xe1a00000

struct scan {
	struct object *object;
	struct function_code *code;
	VEC(uint64_t) branch_targets;
	struct table literals; /* the size of each word of data among the code, by address */
};

/* Where no symbol says, only the no-op of a static probe shows that it is not. */
bool may_be_thumb(const struct object *object, uint64_t address)
{
	uint32_t word = 0;

	if (!object->code || !object->code->has_thumb)
		return false;

	const struct user_symbol *symbol = object_symbol_at((struct object *)object, address);

	if (symbol && (address == symbol->address || address - symbol->address < symbol->size))
		return symbol->is_thumb;
	object_read(object, address, &word, sizeof(word));
	return word != ARM_NOP && word != OLD_ARM_NOP;
}

bool instruction_decode(const struct object *object, uint64_t address,
			struct instruction *instruction)
{
	uint8_t bytes[LONGEST_INSTRUCTION];
	uint64_t offset;
	ssize_t size = object->code && !may_be_thumb(object, address) &&
				       object_offset_of(object, address, &offset)
			       ? pread(object->fd, bytes, sizeof(bytes), offset)
			       : 0;

	return size > 0 &&
	       object->code->decode(&(struct code_cursor){ bytes, size, .address = address },
				    instruction);
}

bool instruction_can_be_probed(const struct object *object, uint64_t address)
{
	struct instruction instruction;

	return instruction_decode(object, address, &instruction) && instruction.can_probe;
}

bool instruction_is_return(const struct object *object, uint64_t address)
{
	struct instruction instruction;

	return instruction_decode(object, address, &instruction) && instruction.flow == FLOW_RETURN;
}

struct instruction_place first_probe_place(const struct object *object, struct code_range range)
{
	struct instruction found;
	uint64_t address = range.start;

	while (instruction_decode(object, address, &found)) {
		if (found.can_probe)
			return (struct instruction_place){ address, .can_probe = true };
		address += found.length;
		if (!(found.only_sets_vector || found.only_sets) || !range_holds(range, address))
			break;
	}
	return (struct instruction_place){ range.start, .can_probe = false };
}

bool skipped_code_changes(const struct object *object, struct code_range skipped,
			  const struct fetch *value)
{
	struct instruction found;

	for (uint64_t address = skipped.start;
	     range_holds(skipped, address) && instruction_decode(object, address, &found);
	     address += found.length)
		if (found.only_sets && fetch_base(value)->op == FETCH_REGISTER &&
		    !strcmp(found.only_sets->name, fetch_base(value)->name))
			return true;
	return false;
}

struct code_range function_starting_at(struct object *object, uint64_t address)
{
	const struct user_symbol *symbol = object_symbol_at(object, address);

	if (symbol && symbol->address == address && symbol->type == STT_FUNC)
		return (struct code_range){ address, symbol->size };
	return (struct code_range){ address, frame_rules_extent(object, address) };
}

static struct code_range symbol_around(struct object *object, uint64_t address)
{
	const struct user_symbol *symbol = object_symbol_at(object, address);

	return symbol && symbol->type != STT_OBJECT && address - symbol->address < symbol->size
		       ? (struct code_range){ symbol->address, symbol->size }
		       : (struct code_range){ 0 };
}

bool function_has_symbol(struct object *object, uint64_t address)
{
	return symbol_around(object, address).size;
}

struct code_range function_around(struct object *object, uint64_t address)
{
	struct code_range range = symbol_around(object, address);

	if (!range.size) {
		range.start = frame_rules_start_before(object, address);
		range.size = frame_rules_extent(object, range.start);
	}
	return range_holds(range, address) ? range : (struct code_range){ 0 };
}

void list_transfers(const struct object *object, struct code_range range, transfer_list *transfers)
{
	if (!range.size || range.size > LARGEST_FUNCTION || may_be_thumb(object, range.start))
		return;

	autofree uint8_t *bytes = xmalloc(range.size);
	struct code_cursor cursor = { bytes, range.size, .address = range.start };
	struct instruction found;

	if (!object_read(object, range.start, bytes, range.size))
		return;
	while (cursor.size && object->code->decode(&cursor, &found)) {
		if (found.flow != FLOW_ON && found.flow != FLOW_RETURN && !found.is_switch)
			vec_push(transfers,
				 (struct transfer){ cursor.address,
						    found.flow == FLOW_FIXED_TABLE ? 0
										   : found.target,
						    found.slot, found.length,
						    found.flow == FLOW_CALL ||
							    found.flow == FLOW_INDIRECT_CALL });
		cursor.bytes += found.length;
		cursor.size -= found.length;
		cursor.address += found.length;
	}
}

static bool is_inside(const struct function_code *code, uint64_t address)
{
	return range_holds(code->body, address) || range_holds(code->cold, address);
}

static bool leaves_directly(struct scan *scan, struct function_exit *exit, uint64_t target)
{
	struct function_code *code = scan->code;

	exit->target = target;
	if (range_holds(code->body, target))
		vec_push(&scan->branch_targets, target);
	if (is_inside(code, target))
		return false;

	const struct user_symbol *landing = object_symbol_at(scan->object, target);

	if (landing && symbol_is_cold_part(landing)) {
		if (!code->cold.size)
			code->cold = (struct code_range){ landing->address, landing->size };
		return false;
	}
	if (frame_rules_height(scan->object, exit->address) != FRAME_BUILT)
		return true;
	/* No tail call is made from inside a frame, so this is the cold part in a stripped file. */
	if (!code->cold.size && !function_has_symbol(scan->object, target))
		code->cold = function_around(scan->object, target);
	return false;
}

/* A table of a function's own places is a switch; a table of functions is not. */
static bool leaves_indirectly(struct scan *scan, uint64_t address, const struct instruction *jump)
{
	enum frame_height height = frame_rules_height(scan->object, address);
	uint64_t first = 0;

	if (height == FRAME_BUILT)
		return false;
	if (jump->flow == FLOW_FIXED_TABLE)
		return object_read(scan->object, jump->target, &first,
				   scan->object->code->word_size) &&
		       !is_inside(scan->code, first);
	return jump->flow != FLOW_TABLE || height == FRAME_BARE;
}

static void note_exit(struct scan *scan, uint64_t address, const struct instruction *instruction)
{
	struct function_exit exit = { address,
				      EXIT_JUMP,
				      .slot = instruction->slot,
				      .condition = instruction->condition,
				      .tested = instruction->tested,
				      .can_probe = instruction->can_probe,
				      .is_switch = instruction->is_switch,
				      .popped = instruction->popped };
	bool leaves = true;

	switch (instruction->flow) {
	case FLOW_ON:
	case FLOW_CALL:
	case FLOW_INDIRECT_CALL:
		return;
	case FLOW_RETURN:
		exit.kind = EXIT_RETURN;
		break;
	case FLOW_BRANCH:
	case FLOW_JUMP:
		exit.kind = exit.tested ? EXIT_IF_CONDITION : EXIT_JUMP;
		leaves = leaves_directly(scan, &exit, instruction->target);
		break;
	default:
		exit.kind = exit.tested ? EXIT_IF_OUTSIDE : EXIT_JUMP;
		leaves = leaves_indirectly(scan, address, instruction);
	}
	if (leaves)
		vec_push(&scan->code->exits, exit);
}

/* Returns false for data that has already been taken for code. */
static bool note_literal(struct scan *scan, struct code_range range, uint64_t address,
			 const struct instruction *load)
{
	for (uint64_t at = load->literal;
	     at < load->literal + load->literal_size && range_holds(range, at);
	     at += load->length) {
		bool is_new;

		*(size_t *)table_insert(&scan->literals, &at, sizeof(at), &is_new) = load->length;
		if (is_new && at <= address)
			return false;
	}
	return true;
}

static bool scan_range(struct scan *scan, struct code_range range, bool is_body)
{
	if (range.size > LARGEST_FUNCTION || may_be_thumb(scan->object, range.start))
		return false;

	autofree uint8_t *bytes = xmalloc(range.size);
	struct code_cursor cursor = { 0 };
	struct instruction instruction = { 0 };

	if (!object_read(scan->object, range.start, bytes, range.size))
		return false;
	for (uint64_t done = 0; done < range.size; done += instruction.length) {
		uint64_t address = range.start + done;
		const size_t *literal_size = table_find(&scan->literals, &address, sizeof(address));

		if (literal_size) {
			instruction.length = *literal_size;
			continue;
		}
		cursor.bytes = bytes + done;
		cursor.size = range.size - done;
		cursor.address = address;
		if (!scan->object->code->decode(&cursor, &instruction) ||
		    !note_literal(scan, range, address, &instruction))
			return false;
		if (is_body)
			vec_push(&scan->code->instructions,
				 (struct instruction_place){ address, instruction.can_probe,
							     instruction.is_conditional });
		if (instruction.reference)
			vec_push(&scan->code->references, instruction.reference);
		note_exit(scan, address, &instruction);
	}
	return true;
}

static int compare_address(const void *key, const void *place)
{
	uint64_t a = *(const uint64_t *)key, b = ((const struct instruction_place *)place)->address;

	return a < b ? -1 : a > b;
}

static const struct instruction_place *instruction_at(const struct function_code *code,
						      uint64_t address)
{
	return bsearch(&address, code->instructions.items, code->instructions.count,
		       sizeof(*code->instructions.items), compare_address);
}

bool function_can_probe(const struct function_code *code, uint64_t address)
{
	const struct instruction_place *place = instruction_at(code, address);

	return place && place->can_probe;
}

/* glibc jumps over a lock prefix when there is only one thread. */
static bool follows_lock_prefix(const struct scan *scan, uint64_t address)
{
	uint8_t byte;

	return instruction_at(scan->code, address - 1) &&
	       object_read(scan->object, address - 1, &byte, 1) && byte == X86_LOCK_PREFIX;
}

/* Whether it takes the address of a table of its own labels, as for "goto *table[i]". */
static bool has_labels(const struct scan *scan)
{
	uint64_t first = 0;

	vec_each(reference, &scan->code->references)
		if (object_read(scan->object, *reference, &first, scan->object->code->word_size) &&
		    first != scan->code->body.start && is_inside(scan->code, first))
			return true;
	return false;
}

/* These are known only once the whole function has been seen. */
static void drop_inner_jumps(const struct scan *scan)
{
	struct function_code *code = scan->code;
	bool has_pointer_jump = false;
	size_t kept = 0;

	vec_each(exit, &code->exits)
		has_pointer_jump |= exit->kind == EXIT_JUMP && !exit->target;

	bool has_gotos = has_pointer_jump && has_labels(scan);

	vec_each(exit, &code->exits)
		if (exit->target ? !is_inside(code, exit->target)
				 : !has_gotos || exit->kind != EXIT_JUMP || exit->slot)
			code->exits.items[kept++] = *exit;
	code->exits.count = kept;
}

bool function_decode(struct object *object, struct code_range body, struct function_code *code)
{
	struct scan scan = { object, code, .literals = TABLE_OF(size_t) };

	if (!body.size)
		body.size = frame_rules_extent(object, body.start);
	*code = (struct function_code){ .body = body };

	bool is_sound = object->code && body.size && scan_range(&scan, body, true) &&
			(!code->cold.size || scan_range(&scan, code->cold, false));

	vec_each(target, &scan.branch_targets)
		is_sound = is_sound &&
			   (instruction_at(code, *target) || follows_lock_prefix(&scan, *target));
	drop_inner_jumps(&scan);
	vec_free(&scan.branch_targets);
	table_free(&scan.literals);
	return is_sound;
}

bool list_back_jumps(struct object *object, struct code_range body, uint64_t entry,
		     transfer_list *jumps)
{
	struct function_code code = { 0 };
	bool can_probe = true;
	size_t kept = 0;

	list_transfers(object, body, jumps);
	vec_each(jump, jumps)
		if (!jump->is_call && jump->target == entry && jump->address >= entry)
			jumps->items[kept++] = *jump;
	jumps->count = kept;
	if (kept)
		can_probe = function_decode(object, body, &code);
	vec_each(jump, jumps)
		can_probe = can_probe && function_can_probe(&code, jump->address);
	function_code_free(&code);
	return can_probe;
}

void function_code_free(struct function_code *code)
{
	vec_free(&code->instructions);
	vec_free(&code->exits);
	vec_free(&code->references);
}
