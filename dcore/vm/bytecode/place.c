/* place.c - translates reads and writes of variables, members, and what pointers point to. */
#include "dcore/vm/bytecode/generator.h"

/* Somewhere that a value is kept, with its keys or its address already worked out. */
struct place {
	const struct ir *node;
	const struct home *home; /* if it is a whole variable */
	uint32_t keys;		 /* of a variable in a table, or of the one that it is part of */
	uint32_t bytes;		 /* otherwise, where it has any */
};

static struct place find_place(struct generator *generator, const struct ir *node, bool to_write);

static uint32_t bytes_of(struct generator *generator, struct place place, bool to_write)
{
	if (!place.home || place.home->kind != HOME_TABLE)
		return place.bytes;
	return emit(generator, to_write ? DO_MAKE_ELEMENT : DO_FIND_ELEMENT, place.node, place.keys,
		    0, 0);
}

static bool is_place(const struct ir *node)
{
	return node->kind == IR_VARIABLE || node->kind == IR_LOAD || node->kind == IR_FIELD;
}

/* DO_REQUIRE_KNOWN or DO_NOTE_KNOWN, if the place is in a variable. */
static void emit_check(struct generator *generator, enum opcode opcode, struct place place)
{
	const struct ir *whole = ir_whole(place.node);

	if (generator->checks_losses && whole->kind == IR_VARIABLE)
		emit(generator, opcode, whole, place.keys, 0, 0);
}

static struct place require_known(struct generator *generator, struct place place)
{
	if (place.node != generator->tested)
		emit_check(generator, DO_REQUIRE_KNOWN, place);
	return place;
}

uint32_t generate_bytes(struct generator *generator, const struct ir *node)
{
	if (!is_place(node))
		return generate_value(generator, node);
	return bytes_of(generator, require_known(generator, find_place(generator, node, false)),
			false);
}

/* An index that is far out of bounds could wrap round to a small offset. */
static uint32_t generate_offset(struct generator *generator, const struct ir *field)
{
	const struct ir *offset = field->operands[1];

	if (offset->kind != IR_BINARY || offset->op != OP_MULTIPLY || field->type->size < 2)
		return generate_value(generator, offset);

	uint32_t index = generate_value(generator, offset->operands[0]);

	emit(generator, DO_REQUIRE_INDEX, field, index,
	     new_constant(generator, field->operands[0]->type->length), 0);
	return emit(generator, DO_MULTIPLY, field, index,
		    generate_value(generator, offset->operands[1]), 0);
}

/* Steps from the start of a struct or an array to its field. It serves addresses as well. */
static uint32_t emit_field(struct generator *generator, const struct ir *node, uint32_t start)
{
	uint64_t whole = node->operands[0]->type->size, size = ir_place_size(node);
	uint32_t offset = generate_offset(generator, node);

	if (size > whole) /* no offset is in bounds */
		return emit(generator, DO_FIELD, node, start, new_constant(generator, -1), 0);
	return emit(generator, DO_FIELD, node, start, offset, whole - size);
}

static struct place find_variable(struct generator *generator, const struct ir *node)
{
	struct place place = { node, .home = &generator->code->homes[node->variable->index] };

	if (place.home->kind == HOME_TABLE)
		place.keys = generate_keys(generator, node, node->operand_count);
	if (place.home->kind == HOME_FIXED)
		place.bytes = new_pointer(generator, node, place.home->bytes);
	return place;
}

static struct place find_field(struct generator *generator, const struct ir *node, bool to_write)
{
	const struct ir *parent = node->operands[0];
	struct place outer =
		is_place(parent)
			? find_place(generator, parent, to_write)
			: (struct place){ parent, .bytes = generate_value(generator, parent) };

	return (struct place){ node, .keys = outer.keys,
			       .bytes = emit_field(generator, node,
						   bytes_of(generator, outer, to_write)) };
}

static struct place find_place(struct generator *generator, const struct ir *node, bool to_write)
{
	struct place place = { .node = node };

	if (node->kind == IR_VARIABLE)
		return find_variable(generator, node);
	if (node->kind == IR_FIELD)
		return find_field(generator, node, to_write);

	uint32_t address = generate_value(generator, node->operands[0]);

	if (to_write)
		place.bytes = emit(generator, DO_WRITABLE, node, address, 0, ir_place_size(node));
	else
		place.bytes = emit(generator, DO_READ, node, address, 0,
				   new_constant(generator, ir_place_size(node)));
	return place;
}

/* Where a scalar lies in its bytes. Only a bit-field of a packed struct can run past a word. */
struct bits {
	unsigned offset, width;
};

enum {
	WORD_BITS = 64
};

static struct bits bits_of(const struct ir *node)
{
	if (ir_is_bit_field(node))
		return (struct bits){ node->bit_offset, node->bit_width };
	return (struct bits){ 0, 8 * node->type->size };
}

static uint32_t emit_with(struct generator *generator, enum opcode opcode, const struct ir *node,
			  uint32_t value, uint64_t constant)
{
	return emit(generator, opcode, node, value, new_constant(generator, constant), 0);
}

static uint32_t peek(struct generator *generator, const struct ir *node, uint32_t bytes)
{
	struct bits bits = bits_of(node);
	bool runs_past = bits.offset + bits.width > WORD_BITS;
	uint32_t value = emit(generator, DO_PEEK, node, bytes, 0, ir_place_size(node) - runs_past);

	if (bits.offset)
		value = emit_with(generator, DO_SHIFT_RIGHT_UNSIGNED, node, value, bits.offset);
	if (runs_past) {
		uint32_t last = emit_with(generator, DO_ADD, node, bytes, WORD_BITS / 8);

		last = emit(generator, DO_PEEK, node, last, 0, 1);
		last = emit_with(generator, DO_SHIFT_LEFT, node, last, WORD_BITS - bits.offset);
		value = emit(generator, DO_OR, node, value, last, 0);
	}
	return emit_extension(generator, node, value, node->type, bits.width);
}

static void poke(struct generator *generator, const struct ir *node, uint32_t bytes,
		 struct bits bits, uint32_t value)
{
	unsigned room = WORD_BITS - bits.offset;

	if (bits.width > room) {
		uint32_t last = emit_with(generator, DO_ADD, node, bytes, WORD_BITS / 8);

		poke(generator, node, last, (struct bits){ 0, bits.width - room },
		     emit_with(generator, DO_SHIFT_RIGHT_UNSIGNED, node, value, room));
		bits.width = room;
	}

	size_t size = (bits.offset + bits.width + 7) / 8;

	if (bits.width < 8 * size) {
		uint64_t mask = ((UINT64_C(1) << bits.width) - 1) << bits.offset;
		uint32_t old = emit(generator, DO_PEEK, node, bytes, 0, size);

		old = emit_with(generator, DO_AND, node, old, ~mask);
		value = emit_with(generator, DO_SHIFT_LEFT, node, value, bits.offset);
		value = emit_with(generator, DO_AND, node, value, mask);
		value = emit(generator, DO_OR, node, old, value, 0);
	}
	emit(generator, DO_POKE, node, bytes, value, size);
}

static void store_in_line(struct generator *generator, const struct ir *node, uint32_t bytes,
			  const struct type *type, struct bits bits, uint32_t value)
{
	if (type_is_scalar(type))
		poke(generator, node, bytes, bits, value);
	else
		emit(generator, type->kind == TYPE_STRING ? DO_STORE_TEXT : DO_STORE_BYTES, node,
		     bytes, value, type->size);
}

static uint32_t load(struct generator *generator, struct place place)
{
	const struct ir *node = place.node;

	/* A copy, since the rest of the expression may assign to the variable. */
	if (place.home && place.home->kind == HOME_REGISTER)
		return emit(generator, DO_MOVE, node, place.home->index, 0, 0);
	if (place.home && place.home->kind == HOME_SELF)
		return emit(generator, DO_LOAD_SELF, node, 0, 0, place.home->index);

	uint32_t bytes = bytes_of(generator, place, false);

	if (place.home && type_is_short_address(node->type))
		return emit(generator, DO_PEEK, node, bytes, 0, variable_size(node->type));
	if (type_is_scalar(node->type))
		return peek(generator, node, bytes);
	return node->type->kind == TYPE_STRING ? emit(generator, DO_LOAD_TEXT, node, bytes, 0, 0)
					       : bytes;
}

/* Returns the value as the place holds it: a bit-field may keep less. */
static uint32_t store(struct generator *generator, struct place place, uint32_t value)
{
	const struct ir *node = place.node;

	if (!place.home) {
		store_in_line(generator, node, place.bytes, node->type, bits_of(node), value);
		return ir_is_bit_field(node) ? peek(generator, node, place.bytes) : value;
	}
	switch (place.home->kind) {
	case HOME_REGISTER:
		emit_move(generator, node, place.home->index, value);
		break;
	case HOME_SELF:
		emit(generator, DO_STORE_SELF, node, value, node->type->size, place.home->index);
		break;
	case HOME_FIXED:
		emit(generator, DO_STORE_VARIABLE, node, place.bytes, value, 0);
		break;
	case HOME_TABLE:
		emit(generator, DO_STORE_ELEMENT, node, place.keys, value, 0);
		break;
	}
	return value;
}

uint32_t generate_read(struct generator *generator, const struct ir *node)
{
	if (node->type->kind == TYPE_STRING && node->kind != IR_VARIABLE)
		return generate_inline_text(generator, node);
	return load(generator, require_known(generator, find_place(generator, node, false)));
}

uint32_t generate_address(struct generator *generator, const struct ir *place)
{
	if (place->kind == IR_LOAD)
		return generate_value(generator, place->operands[0]);
	if (place->kind == IR_FIELD)
		return emit_field(generator, place,
				  generate_address(generator, place->operands[0]));
	if (place->kind != IR_VARIABLE)
		return emit(generator, DO_EXPOSE, place, generate_value(generator, place), false,
			    place->type->size);

	struct place variable = require_known(generator, find_variable(generator, place));

	if (variable.home->kind == HOME_FIXED)
		return new_constant(generator, variable.home->address);
	return emit(generator, DO_EXPOSE, place, bytes_of(generator, variable, true), true,
		    place->type->size);
}

uint32_t generate_assignment(struct generator *generator, const struct ir *node)
{
	uint32_t value = generate_value(generator, node->operands[1]);
	struct place place = find_place(generator, node->operands[0], true);

	value = store(generator, place, value);
	emit_check(generator, DO_NOTE_KNOWN, place);
	return value;
}

/* An unknown variable stays unknown, but tests see it count up from 0. */
uint32_t generate_update(struct generator *generator, const struct ir *node, bool value_is_used)
{
	const struct type *type = node->operands[0]->type, *working = node->operands[1]->type;
	struct place place = find_place(generator, node->operands[0], true);
	uint32_t old = load(generator, place);
	uint32_t right = generate_value(generator, node->operands[1]);
	uint32_t left = emit_narrowing(generator, node, old, working);
	uint32_t new = generate_arithmetic(generator, node, working, left, right);

	new = store(generator, place,
		    node->op <= OP_SUBTRACT
			    ? emit_narrowing(generator, node, new, type)
			    : emit_extension(generator, node, new, type, 8 * type->size));
	if (value_is_used)
		require_known(generator, place);
	return node->gives_old_value ? old : new;
}

static void generate_member(struct generator *generator, const struct ir *node, uint32_t whole,
			    const struct member *member)
{
	struct bits bits = { member->bit_offset % 8, member->bit_width ?: 8 * member->type->size };
	uint32_t value = generate_value(generator, node);
	uint32_t bytes = emit_with(generator, DO_ADD, node, whole, member->bit_offset / 8);

	store_in_line(generator, node, bytes, member->type, bits, value);
}

static bool is_zeros(const struct ir *node)
{
	if (node->kind != IR_COMPOSE)
		return node->kind == IR_INTEGER && !node->integer;
	for (size_t i = 0; i < node->operand_count; i++)
		if (!is_zeros(node->operands[i]))
			return false;
	return true;
}

/* Storing zeros would wipe out what another member of a union has been given. */
uint32_t generate_composition(struct generator *generator, const struct ir *node)
{
	uint32_t whole = emit(generator, DO_ZEROS, node, 0, 0, node->type->size);
	size_t count = 0;
	const struct member *members =
		node->operand_count ? type_members(node->type, &count) : NULL;

	for (size_t i = 0; i < count; i++)
		if (!is_zeros(node->operands[i]))
			generate_member(generator, node->operands[i], whole, &members[i]);
	return whole;
}
