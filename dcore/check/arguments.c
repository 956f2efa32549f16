/* arguments.c - args[N] and args->NAME, typed by the probe's provider. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "dcore/check/convert.h"

bool is_args(const struct ast *ast)
{
	return ast->kind == AST_NAME && ast->scope == SCOPE_GLOBAL && !strcmp(ast->text, "args");
}

struct ir *new_argument(struct checker *checker, unsigned slot, struct loc loc)
{
	struct ir *argument = new_ir(checker, IR_ARGUMENT, LONG_TYPE, loc, NULL, 0);

	argument->slot = slot;
	return argument;
}

const struct signature *probe_signature(struct checker *checker, const struct probe *probe)
{
	static const struct signature none;
	struct provider *owner = probe->owner;
	const struct signature *signature =
		owner->signature ? owner->signature(owner, probe, checker->diag) : NULL;

	return signature || diag_failed(checker->diag) ? signature : &none;
}

int forgive_unknown_args(struct checker *checker)
{
	const char *tag = checker->diag->tag;

	if (!checker->clause.probe && tag && !strcmp(tag, "D_ARGS_NONE"))
		diag_clear(checker->diag);
	return diag_failed(checker->diag) ? -1 : 0;
}

static const struct signature *current_signature(struct checker *checker, struct loc loc)
{
	const struct probe *probe = checker->clause.probe;

	checker->clause.used_args = true;
	if (!probe)
		return reject(checker, loc, "D_ARGS_NONE", "args needs a probe");

	const struct signature *signature = probe_signature(checker, probe);

	if (signature && signature->untyped_reason)
		return reject(checker, loc, "D_ARGS_TYPE", "%s has no typed arguments: %s",
			      probe_title(checker, probe), signature->untyped_reason);
	return signature;
}

static struct ir *raw_argument(struct checker *checker, const struct probe_argument *argument,
			       struct loc loc)
{
	struct ir *raw = new_argument(checker, argument->slot, loc);

	if (argument->offset)
		raw = new_binary(checker, OP_ADD, LONG_TYPE, loc, raw,
				 new_integer(checker, LONG_TYPE, argument->offset, loc));
	if (!argument->is_pair)
		return raw;
	return new_binary(checker, OP_BIT_OR, LONG_TYPE, loc, raw,
			  new_binary(checker, OP_SHIFT_LEFT, LONG_TYPE, loc,
				     new_argument(checker, argument->slot + 1, loc),
				     new_integer(checker, INT_TYPE, 32, loc)));
}

/* A struct that was passed in registers. */
static struct ir *join_slots(struct checker *checker, const struct probe_argument *argument,
			     const struct type *type, struct loc loc)
{
	const struct type *two_words = library_type(checker, "struct __two_words");
	struct ir *second = type->size > sizeof(int64_t)
				    ? new_argument(checker, argument->slot + 1, loc)
				    : new_zero(checker, LONG_TYPE, loc);

	two_words = object_type(checker, two_words, loc);
	if (!two_words)
		return NULL;

	struct ir *words = new_ir(checker, IR_COMPOSE, two_words, loc,
				  OPERANDS(raw_argument(checker, argument, loc), second));

	return new_ir(checker, IR_FIELD, type, loc,
		      OPERANDS(words, new_zero(checker, LONG_TYPE, loc)));
}

static struct ir *typed_argument(struct checker *checker, const struct probe_argument *argument,
				 struct loc loc)
{
	if (argument->refusal)
		return reject(checker, loc, "D_ARGS_TYPE", "cannot read %s at %s: %s",
			      argument->name ?: "this value",
			      probe_title(checker, checker->clause.probe), argument->refusal);

	const struct type *type =
		argument->type ? argument->type : library_type(checker, argument->type_name);
	struct ir *raw = raw_argument(checker, argument, loc);

	type = object_type(checker, type, loc);
	if (!type)
		return NULL;
	if (type_is_scalar(type) || type->kind == TYPE_STRING)
		return cast(checker, raw, type, loc);
	if (argument->is_in_slots)
		return join_slots(checker, argument, type, loc);
	raw = new_narrowing(checker, pointer_to(checker, type), raw);
	return new_ir(checker, IR_LOAD, type, loc, OPERANDS(raw));
}

static struct ir *argument_value(struct checker *checker, const struct probe_argument *argument,
				 struct loc loc)
{
	struct ir *value = typed_argument(checker, argument, loc);

	if (!value || !argument->translated_name)
		return value;

	const struct type *output = library_type(checker, argument->translated_name);

	return output ? translate(checker, output, value, loc) : NULL;
}

struct ir *check_argument_by_index(struct checker *checker, const struct ast *index)
{
	int64_t number;

	if (index->list_count != 1)
		return reject(checker, index->loc, "D_PROTO_LEN", "args takes one index");
	if (check_constant(checker, index->list, "D_PROTO_ARG", "an index of args", &number) < 0)
		return NULL;

	const struct signature *signature = current_signature(checker, index->first->loc);

	if (!signature)
		return NULL;
	if ((uint64_t)number >= signature->count)
		return reject(checker, index->list->loc, "D_ARGS_IDX",
			      "there is no args[%" PRId64 "]: %s has %zu typed argument%s", number,
			      probe_title(checker, checker->clause.probe), signature->count,
			      signature->count == 1 ? "" : "s");
	return argument_value(checker, &signature->arguments[number], index->first->loc);
}

struct ir *check_argument_or(struct checker *checker, const struct ast *member,
			     const struct ast *otherwise)
{
	if (member->kind != AST_MEMBER || !is_args(member->first))
		return reject(checker, member->loc, "D_PROTO_ARG",
			      "argument 1 of argdefault() must have the form args->NAME");

	const struct signature *signature = current_signature(checker, member->first->loc);

	if (!signature)
		return NULL;
	for (size_t i = 0; i < signature->count; i++)
		if (!strcmp(signature->arguments[i].name ?: "", member->text))
			return check_value(checker, member);
	return check_value(checker, otherwise);
}

struct ir *check_argument_by_name(struct checker *checker, const struct ast *member)
{
	const struct signature *signature = current_signature(checker, member->first->loc);
	struct nearest nearest = { .word = member->text };
	STRBUF(names);

	if (!signature)
		return NULL;
	for (size_t i = 0; i < signature->count; i++) {
		const char *name = signature->arguments[i].name;

		if (!name)
			continue;
		if (!strcmp(name, member->text))
			return argument_value(checker, &signature->arguments[i], member->loc);
		nearest_offer(&nearest, name);
		strbuf_printf(&names, "%s%s", names.length ? ", " : "", name);
	}
	reject(checker, member->loc, "D_TYPE_MEMBER", "%s has no argument named %s",
	       probe_title(checker, checker->clause.probe), member->text);
	if (names.length && !nearest.best)
		diag_note(checker->diag, NO_LOC, "it has %s", strbuf_text(&names));
	return suggest(checker, "", &nearest);
}

static void append_member(struct type *record, struct member *member, const char *name,
			  const struct type *type)
{
	uint64_t offset = roundup(record->size, 8);

	*member = (struct member){ .name = name, .type = type, .bit_offset = 8 * offset };
	record->size = offset + type->size;
	record->depth = MAX(record->depth, type->depth + 1);
	record->member_count++;
}

struct ir *check_all_arguments(struct checker *checker, struct loc loc)
{
	const struct signature *signature = current_signature(checker, loc);

	if (!signature)
		return NULL;

	struct type *record = arena_new(checker->arena, struct type);
	struct member *members = arena_array(checker->arena, struct member, signature->count);
	struct ir **values = arena_array(checker->arena, struct ir *, signature->count);

	*record = (struct type){ .kind = TYPE_STRUCT, .alignment = 8, .members = members };
	for (size_t i = 0; i < signature->count; i++) {
		const struct probe_argument *argument = &signature->arguments[i];

		values[i] = typed_argument(checker, argument, loc);
		if (!values[i])
			return NULL;
		append_member(record, &members[i],
			      argument->name ? argument->name
					     : arena_printf(checker->arena, "arg%zu", i),
			      values[i]->type);
	}
	if (!signature->count)
		return reject(checker, loc, "D_ARGS_IDX", "%s has no typed arguments",
			      probe_title(checker, checker->clause.probe));
	return new_ir(checker, IR_COMPOSE, record, loc, values, signature->count);
}
