/* record.c - define structs, unions and enums, laid out as the C compiler would. */
#include <string.h>
#include <sys/param.h>

#include "dcore/check/checker.h"

static struct type *new_tagged(struct checker *checker, enum type_namespace space, const char *tag)
{
	static const struct {
		enum type_kind kind;
		const char *keyword;
	} spaces[] = {
		[NAMESPACE_STRUCT] = { TYPE_STRUCT, "struct" },
		[NAMESPACE_UNION] = { TYPE_UNION, "union" },
		[NAMESPACE_ENUM] = { TYPE_INTEGER, "enum" },
	};
	struct type *type = arena_new(checker->arena, struct type);

	type->kind = spaces[space].kind;
	if (tag)
		type->name = arena_printf(checker->arena, "%s %s", spaces[space].keyword, tag);
	return type;
}

/* A pointer needs no definition, so a tag alone gives a shell and leaves the kernel unasked. */
struct symbol *record_symbol(struct checker *checker, enum type_namespace space, const char *name)
{
	struct symbol *symbol = NULL;

	for (const struct scope *scope = checker->scope; scope && !symbol; scope = scope->outer)
		symbol = scope_find(scope, type_space(space), name);
	if (!symbol)
		symbol = scope_add(checker->scope, type_space(space), name);
	if (!symbol->shell) {
		symbol->shell = new_tagged(checker, space, name);
		*(struct symbol **)table_insert(&checker->shells, &symbol->shell,
						sizeof(symbol->shell), NULL) = symbol;
	}
	return symbol;
}

/* Returns how many there are: the bases of a C++ class can each have one, unless it has its own. */
static size_t search_members(const struct type *record, const char *name, struct member *found)
{
	size_t count, matches = 0;
	const struct member *members = type_members(record, &count);

	for (const struct member *member = members; count--; member++) {
		if (member->name && !strcmp(member->name, name)) {
			*found = *member;
			return 1;
		}

		size_t inner = !member->name && type_is_record(member->type)
				       ? search_members(member->type, name, found)
				       : 0;

		if (inner)
			found->bit_offset += member->bit_offset;
		matches += inner;
	}
	return matches;
}

bool find_member(const struct type *record, const char *name, struct member *found)
{
	return search_members(record, name, found) == 1;
}

static void offer_members(const struct type *record, struct nearest *nearest)
{
	size_t count;
	const struct member *members = type_members(record, &count);

	for (size_t i = 0; i < count; i++) {
		if (members[i].name)
			nearest_offer(nearest, members[i].name);
		else if (type_is_record(members[i].type))
			offer_members(members[i].type, nearest);
	}
}

void *reject_member(struct checker *checker, const struct type *record, const char *name,
		    struct loc loc, const char *tag)
{
	struct nearest nearest = { .word = name };

	if (search_members(record, name, &(struct member){ 0 }))
		return reject(checker, loc, tag, "several bases of %s have a member %s",
			      spell(checker, record), name);
	reject(checker, loc, tag, "%s has no member %s", spell(checker, record), name);
	offer_members(record, &nearest);
	return suggest(checker, "", &nearest);
}

int check_alignment(struct checker *checker, const struct ast_attributes *attributes,
		    int64_t *alignment)
{
	enum {
		MOST = 4096
	};
	const struct ast *ast = attributes->alignment;

	*alignment = 0;
	if (!ast)
		return 0;
	if (check_constant(checker, ast, "D_SYNTAX", "an alignment", alignment) < 0)
		return -1;
	if (*alignment < 1 || *alignment > MOST || !powerof2(*alignment))
		return diag_error(checker->diag, ast->loc, "D_SYNTAX",
				  "an alignment is a power of two, up to %d", MOST);
	return 0;
}

struct layout {
	struct type type;
	bool is_packed;
	struct member *members;
	uint64_t bits; /* used so far */
	struct table names;
};

static bool measure_bit_field(struct checker *checker, const struct ast_field *field,
			      struct member *member)
{
	int64_t width;

	if (check_constant(checker, field->value, "D_DECL_BFCONST", "a bit-field's width", &width))
		return false;
	if (width < 0 || (!width && field->name))
		return reject(checker, field->value->loc, "D_DECL_BFCONST",
			      "a bit-field's width must be positive");
	if (member->type->kind != TYPE_INTEGER)
		return reject(checker, field->loc, "D_DECL_BFTYPE",
			      "a bit-field must be an integer, not %s",
			      spell(checker, member->type));
	if ((uint64_t)width > 8 * member->type->size)
		return reject(checker, field->value->loc, "D_DECL_BFSIZE",
			      "this bit-field is wider than %s", spell(checker, member->type));
	member->bit_width = width;
	member->type = type_of_bit_field(checker->arena, member->type);
	return true;
}

static void place(struct layout *layout, struct member *member, const struct ast_field *field,
		  uint64_t alignment)
{
	bool is_bit_field = field->value;
	/* A bit-field of no width aligns what follows, even where that is packed. */
	bool is_packed = (layout->is_packed || field->attributes.is_packed) &&
			 (!is_bit_field || member->bit_width);
	uint64_t unit = 8 * MAX(MAX(is_packed ? 1 : member->type->alignment, alignment), 1);
	uint64_t width = is_bit_field ? member->bit_width : 8 * member->type->size;
	uint64_t offset = layout->type.kind == TYPE_UNION ? 0 : layout->bits;

	if (!is_bit_field || !width || alignment || (!is_packed && offset % unit + width > unit))
		offset = roundup(offset, unit);
	member->bit_offset = offset;
	layout->bits = MAX(layout->bits, offset + width);
	if (is_bit_field && !member->name)
		return;
	layout->type.alignment = MAX(layout->type.alignment, unit / 8);
	layout->type.depth = MAX(layout->type.depth, member->type->depth + 1);
	layout->members[layout->type.member_count++] = *member;
}

static bool add_member(struct checker *checker, struct layout *layout,
		       const struct ast_field *field)
{
	struct member member = { .name = field->name, .type = member_type(checker, field->type) };
	bool is_new = true;
	int64_t alignment;

	if (!member.type || (field->value && !measure_bit_field(checker, field, &member)) ||
	    check_alignment(checker, &field->attributes, &alignment) < 0)
		return false;
	if (field->name)
		table_insert(&layout->names, field->name, strlen(field->name), &is_new);
	else if (!field->value && (!field->type->fields || !type_is_record(member.type)))
		return reject(checker, field->loc, "D_DECL_MNAME", "this member needs a name");
	if (!is_new)
		return reject(checker, field->loc, "D_UNKNOWN", "there is already a member %s",
			      field->name);
	place(layout, &member, field, alignment);
	return true;
}

static bool lay_out(struct checker *checker, const struct ast_type *ast, struct type *record)
{
	struct layout layout = { *record, ast->attributes.is_packed, .names = TABLE_OF(char) };
	const struct ast_field *field = ast->fields;
	int64_t alignment;

	if (check_alignment(checker, &ast->attributes, &alignment) < 0)
		return false;

	layout.members = arena_array(checker->arena, struct member, ast_count_fields(field));
	layout.type.members = layout.members;
	layout.type.alignment = MAX(alignment, 1);
	while (field && add_member(checker, &layout, field))
		field = field->next;
	table_free(&layout.names);
	if (field)
		return false;
	layout.type.size = roundup(howmany(layout.bits, 8), layout.type.alignment);
	if (!layout.type.size || layout.type.size > MAX_TYPE_BYTES)
		return reject(checker, ast->loc, "D_LIMIT",
			      "a type holds at least one byte and less than 2 GiB");
	*record = layout.type;
	return true;
}

/* Headers define flags such as 1u << 31, so an unsigned int is a valid value too. */
static bool check_enumerator(struct checker *checker, const struct ast_field *field, int64_t *value,
			     int64_t *most)
{
	if (field->value) {
		struct ir *constant = check_value(checker, field->value);

		if (!constant ||
		    read_constant(checker, constant, field->value->loc, "D_DECL_ENCONST",
				  "an enumerator's value", value) < 0)
			return false;
		*most = constant->type->size == 4 && !constant->type->is_signed ? UINT32_MAX
										: INT32_MAX;
	}
	if (*value < INT32_MIN || *value > *most)
		return reject(checker, field->loc, "D_DECL_ENOFLOW",
			      "the value of %s does not fit in an int", field->name);
	return true;
}

static bool enumerate(struct checker *checker, const struct ast_type *ast, struct type *type)
{
	struct enumerator *enumerators =
		arena_array(checker->arena, struct enumerator, ast_count_fields(ast->fields));
	int64_t value = 0, most = INT32_MAX;

	if (ast->attributes.is_packed || ast->attributes.alignment)
		return reject(checker, ast->loc, "D_UNSUPPORTED",
			      "an enum cannot be packed or aligned");
	type->size = type->alignment = 4;
	type->is_signed = true;
	type->enumerators = enumerators;
	for (const struct ast_field *field = ast->fields; field; field = field->next, value++) {
		if (!check_enumerator(checker, field, &value, &most))
			return false;

		struct symbol *symbol = scope_add(checker->scope, SYMBOLS_GLOBAL, field->name);

		symbol->type = value > INT32_MAX ? type_integer(4, false) : type;
		symbol->value = value;
		symbol->state = SYMBOL_RESOLVED;
		enumerators[type->enumerator_count++] =
			(struct enumerator){ field->name, (int32_t)value };
	}
	return true;
}

const struct type *define_tagged(struct checker *checker, struct ast_type *ast)
{
	if (ast->defined)
		return ast->defined;

	bool is_enum = ast->space == NAMESPACE_ENUM;
	struct type *type = ast->name && !is_enum
				    ? record_symbol(checker, ast->space, ast->name)->shell
				    : new_tagged(checker, ast->space, ast->name);

	ast->defined = type;
	return (is_enum ? enumerate : lay_out)(checker, ast, type) ? type : NULL;
}
