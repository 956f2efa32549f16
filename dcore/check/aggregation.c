/*
 * aggregation.c - check assignments to aggregations.
 *
 * The first assignment fixes the function and the keys. An integer key widens to hold what any
 * later one gives it, so keys and printa() formats are settled only at the end of the program.
 */
#include <string.h>

#include "dcore/check/buckets.h"
#include "dcore/format/format.h"

enum {
	MAX_KEYS = 32
};

static struct aggregation_entry *find_entry(const struct checker *checker, const char *name)
{
	return table_find(&checker->aggregations, name, strlen(name));
}

static struct aggregation_entry *entry_for(struct checker *checker, const struct ast *name)
{
	bool added;
	struct aggregation_entry *entry =
		table_insert(&checker->aggregations, name->text, strlen(name->text), &added);

	if (added) {
		entry->aggregation = arena_new(checker->arena, struct aggregation);
		*entry->aggregation = (struct aggregation){
			.name = name->text,
			.index = checker->program->aggregations.count,
			.loc = name->loc,
		};
		vec_push(&checker->program->aggregations, entry->aggregation);
	}
	return entry;
}

struct ir *check_aggregation_name(struct checker *checker, const struct ast *ast)
{
	struct ir *name = new_ir(checker, IR_AGGREGATION, &type_void, ast->loc, NULL, 0);

	name->aggregation = entry_for(checker, ast)->aggregation;
	return name;
}

static void *reject_undefined_aggregation(struct checker *checker, const struct ir *name,
					  const char *tag)
{
	struct nearest nearest = { .word = name->aggregation->name };

	reject(checker, name->loc, tag, "nothing is ever assigned to @%s", nearest.word);
	vec_each(other, &checker->program->aggregations)
		nearest_offer(&nearest, (*other)->name);
	return explain_undefined(checker, "@", &nearest);
}

static bool is_assigned(const struct checker *checker, const struct ir *name)
{
	return find_entry(checker, name->aggregation->name)->function_name;
}

void *reject_bare_aggregation(struct checker *checker, const struct ir *name)
{
	if (!is_assigned(checker, name))
		return reject_undefined_aggregation(checker, name, "D_IDENT_UNDEF");
	return reject(checker, name->loc, "D_AGG_NULL",
		      "@%s alone does nothing; assign to it, or use printa()",
		      name->aggregation->name);
}

static void *note_first_use(struct checker *checker, const struct aggregation *aggregation)
{
	diag_note(checker->diag, aggregation->loc, "first assigned here");
	return NULL;
}

static bool define_keys(struct checker *checker, struct aggregation *aggregation,
			const struct ast *target, struct ir **keys)
{
	size_t count = target->list_count;
	const struct ast *key = target->list;

	aggregation->key_count = count;
	aggregation->key_types = arena_array(checker->arena, const struct type *, count);
	aggregation->key_names = arena_array(checker->arena, const char *, count);
	for (size_t i = 0; i < count; i++, key = key->next) {
		aggregation->key_names[i] = source_text(checker, key);
		aggregation->key_types[i] = key_type(checker, keys[i]);
		if (!aggregation->key_types[i])
			return false;
	}
	return true;
}

static bool holds_all_of(const struct type *type, const struct ir *key)
{
	const struct type *other = key->type;

	if (is_constant(key))
		return key->integer == scalar_narrow(key->integer, type->size, type->is_signed);
	if (type->size == other->size)
		return type->size == 8 || type->is_signed == other->is_signed;
	return type->size > other->size &&
	       (type->size == 8 || type->is_signed || !other->is_signed);
}

static bool match_keys(struct checker *checker, struct aggregation *aggregation,
		       const struct ast *target, struct ir **keys)
{
	if (target->list_count != aggregation->key_count) {
		reject(checker, target->loc, "D_PROTO_LEN", "@%s takes %zu key%s, not %zu",
		       aggregation->name, aggregation->key_count,
		       aggregation->key_count == 1 ? "" : "s", target->list_count);
		return note_first_use(checker, aggregation);
	}
	for (size_t i = 0; i < aggregation->key_count; i++) {
		const struct type **type = &aggregation->key_types[i];

		if (!key_type(checker, keys[i]))
			return false;
		if (!fits_key(keys[i], *type)) {
			reject(checker, keys[i]->loc, "D_PROTO_ARG",
			       "key %zu of @%s must be %s, not %s", i + 1, aggregation->name,
			       spell(checker, *type), describe(checker, keys[i]));
			return note_first_use(checker, aggregation);
		}
		if ((*type)->kind == TYPE_INTEGER && !holds_all_of(*type, keys[i]))
			*type = keys[i]->type->size == 8 ? keys[i]->type : LONG_TYPE;
	}
	return true;
}

static bool define(struct checker *checker, struct aggregation_entry *entry,
		   const struct call *call, const struct ast *target, struct ir **keys)
{
	struct aggregation *aggregation = entry->aggregation;

	if (!entry->function_name) {
		entry->function_name = call->function->name;
		aggregation->function = call->function->id;
		aggregation->loc = target->first ? target->first->loc : target->loc;
		return read_buckets(checker, call, aggregation) &&
		       define_keys(checker, aggregation, target, keys);
	}
	if (entry->function_name != call->function->name) {
		reject(checker, call->ast->loc, "D_AGG_REDEF", "@%s cannot use both %s() and %s()",
		       aggregation->name, entry->function_name, call->function->name);
		return note_first_use(checker, aggregation);
	}
	return match_buckets(checker, call, aggregation) &&
	       match_keys(checker, aggregation, target, keys);
}

static bool begin_aggregating_call(struct checker *checker, const struct ast *assignment,
				   struct call *call)
{
	const struct ast *ast = assignment->second;

	if (assignment->op == '=' && ast->kind == AST_CALL) {
		if (begin_call(checker, ast, call) < 0)
			return false;
		if (call->function->class == FUNCTION_AGGREGATING)
			return true;
	}
	reject(checker, ast->loc, "D_AGG_FUNC",
	       "an aggregation takes = and an aggregating function, such as count() or sum(x)");
	diag_note(checker->diag, NO_LOC,
		  "to keep a value, write name[key] or self->name, with no @");
	return false;
}

static struct ir *new_aggregate(struct checker *checker, const struct aggregation *aggregation,
				const struct call *call, struct ir **keys)
{
	struct ir *operands[MAX_KEYS + 2];
	size_t count = aggregation->key_count;

	for (size_t i = 0; i < count; i++) {
		const struct type *type = aggregation->key_types[i];

		operands[i] =
			type->kind == TYPE_INTEGER ? keys[i] : convert(checker, keys[i], type);
	}
	/* The value comes first and the increment last; between them are only constants. */
	if (call->count)
		operands[count++] = convert(checker, call->arguments[0], LONG_TYPE);
	if (call->count > 1 && strcmp(call->function->parameters[call->count - 1], ANY) != 0)
		operands[count++] = call->arguments[call->count - 1];

	struct ir *aggregate =
		new_ir(checker, IR_AGGREGATE, &type_void, call->ast->loc, operands, count);

	aggregate->aggregation = aggregation;
	vec_push(&checker->aggregates, aggregate);
	return aggregate;
}

struct ir *check_aggregate(struct checker *checker, const struct ast *assignment)
{
	const struct ast *target = assignment->first;
	const struct ast *name = target->kind == AST_INDEX ? target->first : target;
	struct call call;

	if (name->kind != AST_AGGREGATION)
		return reject(checker, target->loc, "D_AGG_MDIM",
			      "an aggregation takes all its keys in one pair of brackets");
	if (target->list_count > MAX_KEYS)
		return reject(checker, target->loc, "D_LIMIT", "an aggregation has at most %d keys",
			      MAX_KEYS);

	struct aggregation_entry *entry = entry_for(checker, name);
	struct ir **keys = check_key_values(checker, target);

	if (!keys || !begin_aggregating_call(checker, assignment, &call))
		return NULL;
	if (call.count && !type_is_scalar(call.arguments[0]->type))
		return reject(checker, call.arguments[0]->loc, "D_AGG_SCALAR",
			      "%s() needs an integer, not %s", call.ast->text,
			      describe(checker, call.arguments[0]));

	/* Scripts use constants to choose between forms of one aggregation that have other keys. */
	bool is_dead = checker->clause.dead_arms;

	if (!is_dead && !entry->is_live)
		entry->function_name = NULL;
	entry->is_live |= !is_dead;
	if ((!(is_dead && entry->function_name) && !define(checker, entry, &call, target, keys)) ||
	    order_action(checker, &call) < 0)
		return NULL;
	if (is_dead)
		return new_ir(checker, IR_SEQUENCE, &type_void, assignment->loc, NULL, 0);
	return new_aggregate(checker, entry->aggregation, &call, keys);
}

static bool finish_action(struct checker *checker, const struct unfinished_action *unfinished)
{
	struct ir *action = unfinished->action;

	for (size_t i = 0; i < action->operand_count; i++)
		if (action->operands[i]->kind == IR_AGGREGATION &&
		    !is_assigned(checker, action->operands[i]))
			return reject_undefined_aggregation(checker, action->operands[i],
							    unfinished->undefined_tag);
	if (action->action != ACTION_PRINTA || unfinished->is_dead)
		return true;
	if (!unfinished->format)
		return !format_check_aggregations(action->operands, action->operand_count,
						  checker->diag);
	action->format =
		format_for_aggregations(checker->arena, unfinished->format, action->loc,
					action->operands, action->operand_count, checker->diag);
	return action->format;
}

/* Whether there is a printa() of the aggregation, and each has it alone and the key as %A. */
static bool is_only_user_address(const struct checker *checker,
				 const struct aggregation *aggregation, size_t key)
{
	bool is_printed = false;

	vec_each(unfinished, &checker->unfinished_actions) {
		const struct ir *action = unfinished->action;

		for (size_t i = 0; !unfinished->is_dead && action->action == ACTION_PRINTA &&
				   i < action->operand_count;
		     i++) {
			if (action->operands[i]->aggregation != aggregation)
				continue;
			if (action->operand_count > 1 || !action->format ||
			    format_use_of(action->format, key) != FORMAT_USES_USER_ADDRESS)
				return false;
			is_printed = true;
		}
	}
	return is_printed;
}

/* DTrace names such a key as an address of $target. Here it must be a uaddr() from the start. */
static void keep_address_spaces(struct checker *checker, struct aggregation *aggregation)
{
	for (size_t i = 0; i < aggregation->key_count; i++) {
		if (!type_is_scalar(aggregation->key_types[i]) ||
		    !is_only_user_address(checker, aggregation, i))
			continue;
		aggregation->key_types[i] = symbol_type(checker, "uaddr", true, SYMBOL_ADDRESS);
		vec_each(each, &checker->aggregates) {
			struct ir **key = &(*each)->operands[i];

			if ((*each)->aggregation == aggregation)
				*key = new_ir(checker, IR_SYMBOL, aggregation->key_types[i],
					      (*key)->loc, OPERANDS(*key));
		}
	}
}

int finish_aggregations(struct checker *checker)
{
	vec_each(each, &checker->aggregates) {
		const struct aggregation *aggregation = (*each)->aggregation;
		struct ir **keys = (*each)->operands;

		for (size_t i = 0; i < aggregation->key_count; i++)
			if (aggregation->key_types[i]->kind == TYPE_INTEGER)
				keys[i] =
					new_narrowing(checker, aggregation->key_types[i], keys[i]);
	}
	vec_each(unfinished, &checker->unfinished_actions)
		if (!finish_action(checker, unfinished))
			return -1;
	vec_each(aggregation, &checker->program->aggregations)
		if (checker->request->target)
			keep_address_spaces(checker, *aggregation);
	return diag_failed(checker->diag) ? -1 : 0;
}
