/* translator.c - check a translator, choose one for an xlate, and expand its members. */
#include <string.h>

#include "dcore/check/expand.h"

enum {
	MAX_TRANSLATORS = 256
};

/* The last line for a member wins. */
static const struct ast_field *find_line(const struct translator *translator, const char *name)
{
	const struct ast_field *found = NULL;

	for (const struct ast_field *line = translator->declaration->members; line;
	     line = line->next)
		if (name && !strcmp(line->name, name))
			found = line;
	return found;
}

static bool is_marked(const struct ast_field *line, const char *mark)
{
	return line->value->kind == AST_CALL && !strcmp(line->value->text, mark);
}

/* The library's __alone(VALUE) needs so much that a copy of the whole struct goes without it. */
static bool is_only_selected(const struct ast_field *line)
{
	return is_marked(line, "__alone") && line->value->list_count == 1;
}

static struct ir *expand_line(struct checker *checker, const struct translation *translation,
			      const struct ast_field *line, const struct type *type)
{
	const struct translator *translator = translation->translator;
	struct binding input = { translator->declaration->input->name, translation->input, NULL };
	struct ir *value = check_in_scope(checker, translator->scope, &input,
					  is_only_selected(line) ? line->value->list : line->value);

	if (!value)
		return NULL;
	if (!fits(value, type))
		return reject(checker, line->loc, "D_XLATE_INCOMPAT",
			      "%s is %s, and cannot be given %s", line->name, spell(checker, type),
			      describe(checker, value));
	return declared_as(checker, value, type);
}

/* What a bit-field would hold, were the value stored in it. */
static struct ir *cut_to_width(struct checker *checker, struct ir *value, unsigned width)
{
	const struct type *type = value->type, *word = type_integer(8, type->is_signed);
	struct ir *unused = new_integer(checker, word, 64 - width, value->loc);

	value = new_narrowing(checker, word, value);
	value = new_binary(checker, OP_SHIFT_LEFT, word, value->loc, value, unused);
	value = new_binary(checker, OP_SHIFT_RIGHT, word, value->loc, value, unused);
	return new_narrowing(checker, type, value);
}

struct ir *translated_member(struct checker *checker, const struct ir *value,
			     const struct member *member, struct loc loc)
{
	const struct translation *translation = node_of(value)->translation;
	const struct ast_field *line = find_line(translation->translator, member->name);

	if (!line)
		return reject(checker, loc, "D_XLATE_NOCONV",
			      "%s has no value here: the translator to %s does not define it",
			      member->name, spell(checker, value->type));

	struct ir *result = used_at(checker, expand_line(checker, translation, line, member->type),
				    translation->translator->scope, loc);

	if (result && member->bit_width)
		result = cut_to_width(checker, result, member->bit_width);
	return result ? new_after(checker, translation->setup, result) : NULL;
}

static bool is_anonymous(const struct member *member)
{
	return !member->name && type_is_record(member->type);
}

static struct ir *compose(struct checker *checker, const struct translation *translation,
			  const struct type *record, struct loc loc);

static struct ir *compose_member(struct checker *checker, const struct translation *translation,
				 const struct member *member, struct loc loc)
{
	const struct ast_field *line = find_line(translation->translator, member->name);

	if (is_anonymous(member))
		return compose(checker, translation, member->type, loc);
	if (!line || is_only_selected(line))
		return new_zero(checker, member->type, loc);
	return materialize(checker, expand_line(checker, translation, line, member->type));
}

static struct ir *compose(struct checker *checker, const struct translation *translation,
			  const struct type *record, struct loc loc)
{
	size_t count, done = 0;
	const struct member *members = type_members(record, &count);
	struct ir **parts = arena_array(checker->arena, struct ir *, count);

	if (!descend(checker, loc))
		return NULL;
	while (done < count &&
	       (parts[done] = compose_member(checker, translation, &members[done], loc)))
		done++;
	ascend(checker);
	return done < count ? NULL : new_ir(checker, IR_COMPOSE, record, loc, parts, count);
}

static bool gives_value(const struct ast_field *line)
{
	return line && !is_marked(line, "__refuse") && !is_only_selected(line);
}

static const struct type *given_part(struct checker *checker, const struct translator *translator,
				     const struct type *record)
{
	size_t count;
	const struct member *all = type_members(record, &count);
	struct member *kept = arena_array(checker->arena, struct member, count);
	struct type *part = arena_copy(checker->arena, record, sizeof(*part));

	part->aliased = NULL;
	part->load_members = NULL;
	part->members = kept;
	part->member_count = 0;
	for (size_t i = 0; i < count; i++) {
		struct member member = all[i];

		if (is_anonymous(&member))
			member.type = given_part(checker, translator, member.type);
		if (is_anonymous(&member) ? member.type->member_count
					  : gives_value(find_line(translator, member.name)))
			kept[part->member_count++] = member;
	}
	return part;
}

struct ir *without_missing_members(struct checker *checker, struct ir *value)
{
	if (!value || !node_of(value)->translation)
		return value;
	value = copy_ir(checker, value);
	value->type = given_part(checker, node_of(value)->translation->translator, value->type);
	return value;
}

struct ir *materialize(struct checker *checker, struct ir *value)
{
	value = numbered_handle(checker, value);

	const struct translation *translation = value ? node_of(value)->translation : NULL;

	if (!translation)
		return value;
	if (value->type->kind == TYPE_POINTER)
		return reject(checker, value->loc, "D_CG_DYN",
			      "a translated %s has no address; select a member, or copy it with *",
			      spell(checker, value->type));
	value = compose(checker, translation, value->type, value->loc);
	return value ? new_after(checker, translation->setup, value) : NULL;
}

static const struct type *resolve_in(struct checker *checker, struct scope *scope,
				     struct ast_type *ast)
{
	struct scope *outer = checker->scope;

	checker->scope = scope;

	const struct type *type = resolve_type(checker, ast);

	checker->scope = outer;
	return type;
}

static const struct type *output_of(struct checker *checker, struct translator *translator)
{
	const struct ast_declaration *declaration = translator->declaration;

	if (translator->output)
		return translator->output;

	const struct type *type = resolve_in(checker, translator->scope, declaration->type);

	if (type && !type_is_record(type))
		return reject(checker, declaration->type->loc, "D_XLATE_SOU",
			      "a translator's output must be a struct or a union, not %s",
			      spell(checker, type));
	if (type)
		translator->output =
			complete_type(checker, type, declaration->type->loc, "D_XLATE_SOU");
	return translator->output;
}

static const struct type *input_of(struct checker *checker, struct translator *translator)
{
	const struct ast_field *input = translator->declaration->input;

	if (!translator->input)
		translator->input = object_type(
			checker, resolve_in(checker, translator->scope, input->type), input->loc);
	return translator->input;
}

/* Typedefs count here: they are how two integers come to be translated differently. */
static bool spelled_alike(const struct type *a, const struct type *b)
{
	while (!a->name && !b->name && a->target && b->target) {
		a = a->target;
		b = b->target;
	}
	return a == b || (a->name && b->name && !strcmp(a->name, b->name));
}

/* The first whose input is spelled as the value's type, or else the first that it fits. */
static struct translator *find_translator(struct checker *checker, const struct type *output,
					  const struct ir *input)
{
	struct translator *fitting = NULL;

	for (const struct scope *scope = checker->scope; scope; scope = scope->outer) {
		for (struct translator *each = scope->translators; each; each = each->next) {
			if (!output_of(checker, each))
				return NULL;
			if (!types_agree(each->output, output))
				continue;
			if (!input_of(checker, each))
				return NULL;
			if (!fits(input, each->input))
				continue;
			if (spelled_alike(each->input, input->type))
				return each;
			fitting = fitting ? fitting : each;
		}
	}
	return fitting;
}

struct ir *translate(struct checker *checker, const struct type *output, struct ir *input,
		     struct loc loc)
{
	bool is_pointer = output->kind == TYPE_POINTER;
	struct translation *translation = arena_new(checker->arena, struct translation);

	translation->translator =
		find_translator(checker, is_pointer ? output->target : output, input);
	if (diag_failed(checker->diag))
		return NULL;
	if (!translation->translator)
		return reject(checker, loc, "D_XLATE_NONE", "there is no translator from %s to %s",
			      describe(checker, input), spell(checker, output));
	input = declared_as(checker, input, translation->translator->input);
	translation->input = repeatable(checker, input, &translation->setup);

	struct ir *value =
		placeholder(checker, is_pointer ? output : translation->translator->output, loc);

	node_of(value)->translation = translation;
	return value;
}

static int check_lines(struct checker *checker, struct translator *translator)
{
	const struct ast_declaration *declaration = translator->declaration;
	struct translation translation = {
		translator, .input = placeholder(checker, translator->input, declaration->loc)
	};
	struct member member;

	for (const struct ast_field *line = declaration->members; line; line = line->next) {
		checker->clause = (struct clause_context){ 0 };
		if (find_member(translator->output, line->name, &member))
			expand_line(checker, &translation, line, member.type);
		else
			reject_member(checker, translator->output, line->name, line->loc,
				      "D_XLATE_MEMB");
		if (forgive_unknown_args(checker) < 0)
			return -1;
	}
	return 0;
}

int check_translator_declaration(struct checker *checker, struct translator *translator)
{
	size_t count = 1;

	if (!output_of(checker, translator) || !input_of(checker, translator))
		return -1;
	for (const struct translator *other = translator->next; other; other = other->next) {
		if (++count > MAX_TRANSLATORS)
			return diag_error(checker->diag, translator->declaration->loc, "D_LIMIT",
					  "too many translators: the limit is %d", MAX_TRANSLATORS);
		if (!types_agree(other->output, translator->output) ||
		    !types_agree(other->input, translator->input) ||
		    !spelled_alike(other->input, translator->input))
			continue;
		reject(checker, translator->declaration->loc, "D_XLATE_REDECL",
		       "there is already a translator from %s to %s",
		       spell(checker, translator->input), spell(checker, translator->output));
		diag_note(checker->diag, other->declaration->loc, "first declared here");
		return -1;
	}
	return check_lines(checker, translator);
}
