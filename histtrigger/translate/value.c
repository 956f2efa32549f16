/* value.c - expressions as operands. */
#include "histtrigger/translate/ir_shape.h"
#include "histtrigger/translate/translate.h"

#define USE_PLAIN_VALUES \
	"use arguments, constants, probefunc, errno, cpu, tid, pid or execname as they are"

bool obstruct(struct obstacle *obstacle, struct loc loc, const char *reason, const char *advice)
{
	if (!obstacle->reason)
		*obstacle = (struct obstacle){ loc, reason, advice };
	return false;
}

static bool refuse(struct translator *translator, const struct ir *node, const char *reason,
		   const char *advice)
{
	return obstruct(translator->obstacle, node->loc, reason, advice);
}

static bool give_input(struct translator *translator, const struct ir *node,
		       const struct input *input, struct operand *value)
{
	if (!input)
		return refuse(translator, node, "the clause reads too many values", NULL);
	*value = operand_of(input);
	return true;
}

static bool give_string(const char *text, struct operand *value)
{
	*value = (struct operand){ OPERAND_STRING, .text = text };
	return true;
}

static bool translate_pid(struct translator *translator, const struct ir *node,
			  struct operand *value)
{
	const struct input *pid =
		source_task_member(translator->source, "pid", MEMBER_task_struct_tgid);

	if (!give_input(translator, node, pid, value))
		return false;
	value->low = 0;
	return true;
}

static bool translate_fact(struct translator *translator, const struct ir *node,
			   struct operand *value)
{
	struct hit_source *source = translator->source;
	const struct variant *variant = translator->variant;

	switch (node->fact) {
	case FACT_CPU:
		return give_input(translator, node, source_context(source, INPUT_CPU), value);
	case FACT_TID:
		return give_input(translator, node, source_context(source, INPUT_TID), value);
	case FACT_EXECNAME:
		return give_input(translator, node, source_context(source, INPUT_NAME), value);
	case FACT_PID:
		return translate_pid(translator, node, value);
	case FACT_ERRNO:
		*value = source_errno(source, variant);
		return true;
	case FACT_PROBEPROV:
		return give_string(variant->probe->provider, value);
	case FACT_PROBEMOD:
		return give_string(variant->probe->module, value);
	case FACT_PROBENAME:
		return give_string(variant->probe->name, value);
	case FACT_PROBEFUNC:
		if (!variant->by_number)
			return give_string(variant->probe->function, value);
		*value = (struct operand){ OPERAND_CALL, .input = source->number };
		return true;
	default:
		return refuse(translator, node, "the kernel's tables and filters lack this value",
			      USE_PLAIN_VALUES);
	}
}

/* A string that lies in the record is an argument whose raw value is its address. */
static bool translate_argument(struct translator *translator, const struct ir *node, bool as_text,
			       struct operand *value)
{
	if (source_argument(translator->source, translator->variant, node->slot, value) &&
	    (value->kind == OPERAND_TEXT) == as_text)
		return true;
	return refuse(translator, node,
		      as_text ? "it reads text through a pointer, and a table could not tell a "
				"bad pointer from an empty string"
			      : "filters and tables cannot name an array or a char pointer",
		      NULL);
}

static bool translate_conversion(struct translator *translator, const struct ir *node,
				 struct operand *value)
{
	const struct ir *from = node->operands[0];

	if (node->type->kind == TYPE_STRING && ir_bare(from)->kind == IR_ARGUMENT &&
	    !translator->knows_only_thread)
		return translate_argument(translator, ir_bare(from), true, value);
	if (!translate_value(translator, from, value))
		return false;
	return (type_is_scalar(node->type) &&
		operand_narrow(value, node->type->size, node->type->is_signed)) ||
	       refuse(translator, node, "the kernel cannot make this conversion",
		      "leave the cast out");
}

static bool translate_variable(struct translator *translator, const struct ir *node,
			       struct operand *value)
{
	for (size_t i = translator->local_count; i-- > 0;) {
		if (translator->locals[i].variable == node->variable) {
			*value = translator->locals[i].value;
			return true;
		}
	}
	return refuse(translator, node, "it reads a variable that only the VM has",
		      "the kernel can keep one self-> timestamp, which one clause sets and "
		      "another tests, subtracts and zeroes");
}

static bool is_elapsed_time(const struct translator *translator, const struct ir *node)
{
	const struct ir *start = ir_bare(node->operands[1]);

	return node->op == OP_SUBTRACT && ir_is_fact(node->operands[0], FACT_TIMESTAMP) &&
	       start->kind == IR_VARIABLE && start->variable == translator->start_time;
}

static void scale_and_shift(struct operand *value, uint64_t factor, uint64_t addend)
{
	value->scale = (int64_t)(value->scale * factor);
	value->offset = (int64_t)(value->offset * factor + addend);
}

static bool combine(enum ir_operator op, struct operand *left, struct operand right)
{
	if (op == OP_SUBTRACT)
		scale_and_shift(&right, -1, 0);
	if (op == OP_SHIFT_LEFT && right.kind == OPERAND_NUMBER)
		right.offset = (int64_t)(UINT64_C(1) << (right.offset & 63));
	else if (op != OP_ADD && op != OP_SUBTRACT && op != OP_MULTIPLY)
		return false;
	if (right.kind != OPERAND_NUMBER) {
		struct operand number = *left;

		*left = right;
		right = number;
	}
	if (op == OP_ADD || op == OP_SUBTRACT)
		scale_and_shift(left, 1, right.offset);
	else
		scale_and_shift(left, right.offset, 0);
	return right.kind == OPERAND_NUMBER;
}

static bool translate_arithmetic(struct translator *translator, const struct ir *node,
				 struct operand *value)
{
	bool is_unary = node->kind == IR_UNARY;
	struct operand right = operand_number(-1);

	if (!is_unary && is_elapsed_time(translator, node))
		return give_input(translator, node,
				  source_context(translator->source, INPUT_ELAPSED), value);
	if (!translate_value(translator, node->operands[0], value) ||
	    (!is_unary && !translate_value(translator, node->operands[1], &right)))
		return false;
	if (node->op == OP_DIVIDE)
		return refuse(translator, node, "the kernel's division is not exact",
			      "aggregate the undivided value; normalize() can scale a sum");
	if (combine(node->op == OP_NEGATE ? OP_MULTIPLY : node->op, value, right) &&
	    operand_narrow(value, node->type->size, node->type->is_signed))
		return true;
	return refuse(translator, node, "the kernel cannot do this arithmetic",
		      "use one value, times a constant or plus a constant");
}

bool translate_value(struct translator *translator, const struct ir *node, struct operand *value)
{
	if (translator->knows_only_thread &&
	    (node->kind == IR_ARGUMENT ||
	     (node->kind == IR_FACT && node->fact != FACT_PID && node->fact != FACT_EXECNAME)))
		return refuse(translator, node, "it is another probe's value", NULL);
	switch (node->kind) {
	case IR_INTEGER:
		*value = operand_number(node->integer);
		return node->type->kind != TYPE_STRING || give_string("", value);
	case IR_STRING:
		return give_string(node->string, value);
	case IR_ARGUMENT:
		return translate_argument(translator, node, false, value);
	case IR_FACT:
		return translate_fact(translator, node, value);
	case IR_VARIABLE:
		return translate_variable(translator, node, value);
	case IR_CONVERT:
		return translate_conversion(translator, node, value);
	case IR_UNARY:
	case IR_BINARY:
		return translate_arithmetic(translator, node, value);
	case IR_LOAD:
	case IR_FIELD:
		return refuse(translator, node,
			      "it reads memory, and a table could not tell when that fails", NULL);
	case IR_STACK:
		return refuse(translator, node,
			      "a table keeps only 16 frames of a stack, and not their addresses",
			      NULL);
	case IR_SUBROUTINE:
		return refuse(translator, node, "it calls a function that only the VM has",
			      USE_PLAIN_VALUES);
	case IR_CHOICE:
		return refuse(translator, node, "it chooses between values",
			      "use if, or a clause for each");
	default:
		return refuse(translator, node, "only the VM can compute this", USE_PLAIN_VALUES);
	}
}
