/* action.c - translates actions: each argument is recorded in turn, and then the action taken. */
#include "dcore/aggregate/recent_rows.h"
#include "dcore/format/format.h"
#include "dcore/vm/bytecode/generator.h"

static void record_sized(struct generator *generator, const struct ir *node,
			 const struct type *type, uint32_t value, uint32_t size)
{
	struct bytecode *code = generator->code;
	bool is_own = prepass_is_script_text(&generator->prepass, node);

	vec_push(&code->datums, (struct datum){ type, node->text, .is_own = is_own });
	emit(generator, DO_RECORD, node, value, size, code->datums.count - 1);
}

static void record(struct generator *generator, const struct ir *node, const struct type *type,
		   uint32_t value)
{
	record_sized(generator, node, type, value, new_constant(generator, type->size));
}

static void record_operand(struct generator *generator, const struct ir *node)
{
	bool is_text = node->type->kind == TYPE_STRING;

	record(generator, node, node->type,
	       (is_text ? generate_text : generate_value)(generator, node));
}

static void record_user_address(struct generator *generator, const struct ir *node)
{
	static const struct type user_address = {
		.kind = TYPE_SYMBOL,
		.is_user = true,
		.symbol_style = SYMBOL_ADDRESS,
	};
	uint32_t address = generate_value(generator, node);
	uint32_t space = generate_address_space(generator, node, true);

	record(generator, node, &user_address, emit(generator, DO_SYMBOL, node, space, address, 0));
}

static void record_formatted(struct generator *generator, const struct ir *node,
			     enum format_use use)
{
	if (use == FORMAT_USES_TEXT && node->type->kind != TYPE_SYMBOL)
		record(generator, node, &datum_text_type, generate_text(generator, node));
	else if (use == FORMAT_USES_USER_ADDRESS && type_is_scalar(node->type))
		record_user_address(generator, node);
	else
		record_operand(generator, node);
}

/* Elsewhere a variable that was never set is "", but DTrace's trace() faults on a dynamic one. */
static void record_traced(struct generator *generator, const struct ir *node)
{
	if (node->kind != IR_VARIABLE || node->type->kind != TYPE_STRING ||
	    generator->code->homes[node->variable->index].kind != HOME_TABLE) {
		record_operand(generator, node);
		return;
	}

	uint32_t text = generate_value(generator, node);

	emit(generator, DO_REQUIRE_TEXT, node, text, 0, 0);
	record(generator, node, node->type, text);
}

/* What it points to, and then the pointer. */
static void record_printed_pointer(struct generator *generator, const struct ir *node)
{
	const struct type *target = node->type->target;
	uint32_t address = generate_value(generator, node);
	uint32_t value =
		emit(generator, DO_READ, node, address, 0, new_constant(generator, target->size));

	if (type_is_scalar(target))
		value = emit(generator, DO_PEEK, node, value, 0, target->size);
	if (target->kind == TYPE_STRING)
		value = emit(generator, DO_CUT_TEXT, node, value, 0, target->size);
	record(generator, node, target, value);
	record(generator, node, node->type, address);
}

/* A third argument says how much to show, where that is less than the second. */
static void record_tracemem(struct generator *generator, const struct ir *node)
{
	uint32_t address = generate_value(generator, node->operands[0]);
	uint32_t size = generate_value(generator, node->operands[1]);

	if (node->operand_count > 2) {
		uint32_t shown = generate_value(generator, node->operands[2]);
		uint32_t is_less = emit(generator, DO_LESS_UNSIGNED, node, shown, size, 0);
		uint32_t excess = emit(generator, DO_SUBTRACT, node, size, shown, 0);

		excess = emit(generator, DO_MULTIPLY, node, excess, is_less, 0);
		size = emit(generator, DO_SUBTRACT, node, size, excess, 0);
	}
	record_sized(generator, node->operands[0], &type_void,
		     emit(generator, DO_READ, node->operands[0], address, 0, size), size);
}

/* Returns how many values it recorded. */
static size_t record_operands(struct generator *generator, const struct ir *node)
{
	size_t count = 0;

	for (size_t i = 0; i < node->operand_count; i++) {
		const struct ir *operand = node->operands[i];

		if (operand->kind == IR_AGGREGATION)
			continue;
		count++;
		if (node->format)
			record_formatted(generator, operand, format_use_of(node->format, i));
		else if (node->action == ACTION_TRACE)
			record_traced(generator, operand);
		else
			record_operand(generator, operand);
	}
	return count;
}

void generate_action(struct generator *generator, const struct ir *node)
{
	size_t count;

	if (node->action == ACTION_TRACEMEM) {
		record_tracemem(generator, node);
		count = 1;
	} else if (node->action == ACTION_PRINT && node->operands[0]->type->kind == TYPE_POINTER) {
		record_printed_pointer(generator, node->operands[0]);
		count = 2;
	} else {
		count = record_operands(generator, node);
	}
	emit(generator, DO_ACTION, node, 0, 0, count);
}

static bool has_short_key(const struct ir *node)
{
	size_t count = node->aggregation->key_count;

	for (size_t i = 0; i < count; i++)
		if (node->operands[i]->type->kind != TYPE_STRING &&
		    !type_is_scalar(node->operands[i]->type))
			return false;
	return count <= MOST_RECENT_PARTS;
}

static uint32_t passing_texts(const struct generator *generator, const struct ir *node)
{
	uint32_t bits = 0;

	for (size_t i = 0; i < node->aggregation->key_count; i++)
		if (node->operands[i]->type->kind == TYPE_STRING &&
		    !is_lasting_text(generator, node->operands[i]))
			bits |= 1U << i;
	return bits;
}

void generate_aggregate(struct generator *generator, const struct ir *node)
{
	size_t next = node->aggregation->key_count;
	uint32_t keys = generate_keys(generator, node, next);
	uint32_t value = generator->zero;
	bool is_short = has_short_key(node) && !generator->options->noshortcuts;

	if (is_short)
		vec_push(&generator->code->lists, passing_texts(generator, node));
	if (node->aggregation->function != AGG_COUNT)
		value = generate_value(generator, node->operands[next++]);
	emit(generator, is_short ? DO_AGGREGATE : DO_AGGREGATE_LONG, node, keys, value,
	     next < node->operand_count ? generate_value(generator, node->operands[next])
					: new_constant(generator, 1));
	vec_last(&generator->code->instructions)->result = node->aggregation->index;
}
