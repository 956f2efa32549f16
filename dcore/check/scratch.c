/*
 * scratch.c - refuse the misuses of scratch memory that show in the text.
 *
 * The VM checks each access as it runs, so nothing rests on finding them all: a pointer whose
 * origin is not plain passes.
 */
#include <inttypes.h>

#include "dcore/check/call.h"

enum pointer_origin {
	FROM_ALLOCA = 1,
	FROM_TRACED = 2, /* a fixed address, or a probe's argument */
};

static unsigned origins_of(const struct checker *checker, const struct ir *value)
{
	const unsigned *known;

	if (!type_is_scalar(value->type))
		return 0;
	switch (value->kind) {
	case IR_INTEGER:
		return value->integer && !is_integer(value) ? FROM_TRACED : 0;
	case IR_ARGUMENT:
		return FROM_TRACED;
	case IR_SUBROUTINE:
		return value->subroutine == SUBR_ALLOCA ? FROM_ALLOCA : 0;
	case IR_VARIABLE:
		known = table_find(&checker->pointer_origins, &value->variable->index,
				   sizeof(value->variable->index));
		return known ? *known : 0;
	case IR_CONVERT:
		return origins_of(checker, value->operands[0]);
	case IR_BINARY:
		return value->op == OP_ADD && !is_integer(value)
			       ? origins_of(checker, value->operands[0])
			       : 0;
	case IR_CHOICE:
		return origins_of(checker, value->operands[1]) |
		       origins_of(checker, value->operands[2]);
	default:
		return 0;
	}
}

int note_pointer_origin(struct checker *checker, const struct ir *target, const struct ir *value,
			struct loc loc)
{
	if (target->kind != IR_VARIABLE || target->type->kind != TYPE_POINTER ||
	    target->variable->scope == SCOPE_CLAUSE || checker->clause.dead_arms)
		return 0;

	const struct variable *variable = target->variable;
	unsigned added = origins_of(checker, value);
	unsigned *origins = table_insert(&checker->pointer_origins, &variable->index,
					 sizeof(variable->index), NULL);

	*origins |= added;
	if (*origins != (FROM_ALLOCA | FROM_TRACED))
		return 0;
	return diag_error(checker->diag, loc, "D_ALLOCA_INCOMPAT",
			  "%s cannot hold both memory from alloca(), which ends with its clause, "
			  "and other addresses: use two variables, or a this-> one",
			  variable->name);
}

struct ir *finish_allocation(struct checker *checker, struct call *call)
{
	const struct ir *size = call->arguments[call->count - 1];
	int64_t most = checker->program->options->scratchsize;

	if (is_constant(size) && (uint64_t)size->integer > (uint64_t)most &&
	    !checker->clause.dead_arms)
		return reject(checker, size->loc, "D_ALLOCA_SIZE",
			      "%s() cannot give more than scratchsize, %" PRId64 " bytes",
			      call->ast->text, most);
	return new_call(checker, call);
}

/* (string)alloca(n) is a copy of the text there, so the block would not get the bytes. */
static const char *unwritable_kind(const struct ir *target)
{
	while (target->kind == IR_CONVERT && target->type->kind == TYPE_POINTER)
		target = target->operands[0];
	if (target->kind == IR_VARIABLE && target->type->kind == TYPE_STRING)
		return "a string variable";
	if (target->kind == IR_STRING)
		return "a string constant";
	return is_constant(target) && target->integer ? "a fixed address" : NULL;
}

struct ir *finish_copy(struct checker *checker, struct call *call)
{
	const struct ir *target = call->arguments[call->function->id == SUBR_BCOPY ? 1 : 2];
	const char *kind = unwritable_kind(target);

	if (kind)
		return reject(
			checker, target->loc, "D_PROTO_ARG",
			"%s() cannot write to %s: copy to memory from alloca(), and read that",
			call->ast->text, kind);
	return new_call(checker, call);
}
