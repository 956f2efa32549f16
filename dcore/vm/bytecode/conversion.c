/* conversion.c - translates conversions between scalars, strings and arrays. */
#include <string.h>
#include <sys/param.h>

#include "dcore/vm/bytecode/generator.h"

char *copy_literal(struct generator *generator, const struct ir *node)
{
	return arena_strndup(&generator->code->arena, node->string,
			     longest_string(generator->options));
}

/* stringof(copyin(p, n)) is copyinstr(p, n), which needs only the text to have been captured. */
static uint32_t generate_text_at(struct generator *generator, const struct ir *pointer)
{
	const struct ir *source = ir_bare(pointer);

	if (!ir_is_call_of(source, SUBR_COPYIN))
		return emit(generator, DO_READ_TEXT, pointer, generate_value(generator, pointer), 0,
			    longest_string(generator->options));

	struct ir *call = arena_copy(&generator->code->arena, source, sizeof(*source));

	call->subroutine = SUBR_COPYINSTR;
	call->type = &datum_text_type;
	return generate_value(generator, call);
}

uint32_t generate_inline_text(struct generator *generator, const struct ir *node)
{
	uint64_t limit = MIN(node->type->size, longest_string(generator->options));

	/* An array of no length at the end of a struct runs on as far as its text does. */
	if (node->kind == IR_LOAD)
		return emit(generator, DO_READ_TEXT, node,
			    generate_value(generator, node->operands[0]), 0,
			    limit ?: longest_string(generator->options));
	return emit(generator, DO_CUT_TEXT, node, generate_bytes(generator, node), 0, limit);
}

uint32_t generate_text(struct generator *generator, const struct ir *node)
{
	if (type_is_scalar(node->type))
		return generate_text_at(generator, node);
	if (node->type->kind != TYPE_STRING)
		return generate_inline_text(generator, node);

	uint32_t text = generate_value(generator, node);

	if (node->kind == IR_VARIABLE || node->kind == IR_CHOICE)
		return emit(generator, DO_TEXT_OR_EMPTY, node, text, 0, 0);
	if (node->kind != IR_STRING && node->kind != IR_FACT)
		emit(generator, DO_REQUIRE_TEXT, node, text, 0, 0);
	return text;
}

static uint32_t generate_text_address(struct generator *generator, const struct ir *node)
{
	uint32_t longest = longest_string(generator->options);

	if (node->kind == IR_STRING) {
		char *text = copy_literal(generator, node);

		return new_constant(generator,
				    new_fixed_window(generator, text, strlen(text) + 1, false));
	}
	if (node->kind == IR_LOAD || node->kind == IR_FIELD)
		return generate_address(generator, node);

	uint32_t text = generate_value(generator, node);

	if (node->kind != IR_VARIABLE)
		return emit(generator, DO_EXPOSE, node,
			    emit(generator, DO_PAD_TEXT, node, text, 0, longest + 1), false,
			    longest + 1);

	const struct home *home = &generator->code->homes[node->variable->index];

	if (home->kind != HOME_FIXED)
		return emit(generator, DO_EXPOSE, node, text, true, longest);

	uint32_t is_set = emit(generator, DO_DIFFERENT, node, text, generator->zero, 0);

	return emit(generator, DO_MULTIPLY, node, is_set, new_constant(generator, home->address),
		    0);
}

static bool always_fits(const struct type *from, const struct type *to)
{
	if (type_is_short_address(from) && !type_is_short_address(to))
		return to->size == 8;
	if (from->is_signed == to->is_signed)
		return from->size <= to->size;
	return to->is_signed && from->size < to->size;
}

uint32_t generate_conversion(struct generator *generator, const struct ir *node)
{
	const struct ir *operand = node->operands[0];
	const struct type *from = operand->type, *to = node->type;

	if (to->kind == TYPE_STRING && from->kind != TYPE_STRING)
		return generate_text(generator, operand);
	if (from->kind == TYPE_STRING && to->kind == TYPE_ARRAY)
		return emit(generator, DO_PAD_TEXT, node, generate_text(generator, operand), 0,
			    to->size);
	if (from->kind == TYPE_STRING && type_is_scalar(to))
		return emit_narrowing(generator, node, generate_text_address(generator, operand),
				      to);

	uint32_t value = generate_value(generator, operand);

	if (!type_is_scalar(to) || always_fits(from, to))
		return value;
	/* Any other number of 64 bits that is cast to uintptr_t is cut, whatever its value. */
	if (to->kind == TYPE_POINTER || type_is_short_address(from) || operand->kind == IR_ARGUMENT)
		return emit_narrowing(generator, node, value, to);
	return emit_extension(generator, node, value, to, 8 * to->size);
}

static bool continues_strtok(const struct ir *node, size_t operand)
{
	return ir_is_call_of(node, SUBR_STRTOK) && !operand &&
	       node->operands[0]->kind == IR_INTEGER;
}

uint32_t generate_list(struct generator *generator, const struct ir *node, size_t count)
{
	autofree uint32_t *values = xcalloc(count, sizeof(*values));

	for (size_t i = 0; i < count; i++) {
		const struct ir *operand = node->operands[i];
		bool needs_text = operand->type->kind == TYPE_STRING && !continues_strtok(node, i);

		values[i] = (needs_text ? generate_text : generate_value)(generator, operand);
	}

	uint32_t list = generator->code->lists.count;

	for (size_t i = 0; i < count; i++)
		vec_push(&generator->code->lists, values[i]);
	return list;
}

uint32_t generate_keys(struct generator *generator, const struct ir *node, size_t count)
{
	size_t size = 0;

	for (size_t i = 0; i < count; i++)
		size += MAX(largest_size(generator, node->operands[i]->type), sizeof(int64_t));
	generator->code->largest_key = MAX(generator->code->largest_key, size);
	return generate_list(generator, node, count);
}
