/* firing.c - translates reads of built-in variables, stacks and symbols. */
#include "dcore/base/linux.h"
#include "dcore/vm/bytecode/generator.h"

static const size_t probe_parts[FACT_COUNT] = {
	[FACT_PROBEPROV] = offsetof(struct probe, provider),
	[FACT_PROBEMOD] = offsetof(struct probe, module),
	[FACT_PROBEFUNC] = offsetof(struct probe, function),
	[FACT_PROBENAME] = offsetof(struct probe, name),
};

bool is_lasting_text(const struct generator *generator, const struct ir *node)
{
	return node->kind == IR_STRING ||
	       (node->kind == IR_FACT && probe_parts[node->fact] &&
		generator->prepass.longest_probe_part <= longest_string(generator->options));
}

static uint32_t generate_probe_part(struct generator *generator, const struct ir *node,
				    size_t offset)
{
	uint32_t part = emit(generator, DO_PROBE_PART, node, 0, 0, offset);

	if (is_lasting_text(generator, node))
		return part;
	return emit(generator, DO_CUT_TEXT, node, part, 0, longest_string(generator->options));
}

static uint32_t generate_host_fact(struct generator *generator, const struct ir *node)
{
	uint32_t index = node->operand_count ? generate_value(generator, node->operands[0])
					     : generator->zero;
	uint32_t value = emit(generator, DO_FACT, node, index, 0, node->fact);

	if (node->fact == FACT_EXECNAME && longest_string(generator->options) >= LONGEST_EXECNAME)
		return value;
	if (node->type->kind == TYPE_STRING)
		return emit(generator, DO_CUT_TEXT, node, value, 0,
			    longest_string(generator->options));
	return emit_extension(generator, node, value, node->type, 8 * node->type->size);
}

uint32_t generate_fact(struct generator *generator, const struct ir *node)
{
	static const enum opcode opcodes[FACT_COUNT] = {
		[FACT_TIMESTAMP] = DO_TIMESTAMP, [FACT_CPU] = DO_CPU, [FACT_TID] = DO_TID,
		[FACT_ERRNO] = DO_ERRNO,	 [FACT_ID] = DO_ID,   [FACT_EPID] = DO_EPID,
	};

	if (opcodes[node->fact])
		return emit(generator, opcodes[node->fact], node, 0, 0, 0);
	if (probe_parts[node->fact])
		return generate_probe_part(generator, node, probe_parts[node->fact]);
	return generate_host_fact(generator, node);
}

uint32_t generate_address_space(struct generator *generator, const struct ir *node, bool is_user)
{
	if (!is_user)
		return generator->zero;
	return emit(generator, DO_FACT, node, generator->zero, 0, FACT_ADDRESS_SPACE);
}

uint32_t generate_stack(struct generator *generator, const struct ir *node)
{
	uint32_t space = generate_address_space(generator, node, node->type->kind == TYPE_USTACK);

	return emit(generator, DO_STACK, node, space, 0,
		    stack_frame_limit(node->type, generator->options));
}

uint32_t generate_symbol(struct generator *generator, const struct ir *node)
{
	uint32_t address = generate_value(generator, node->operands[0]);
	uint32_t space = generate_address_space(generator, node, node->type->is_user);

	return emit(generator, DO_SYMBOL, node, space, address, 0);
}
