#include "dcore/analysis/needs.h"

#include <linux/if_infiniband.h>
#include <net/ethernet.h>
#include <net/if_arp.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/param.h>

#include "dcore/analysis/candidates.h"
#include "dcore/format/format.h"

enum {
	/* Reads at one sum that span no more than this are made as one. */
	LONGEST_JOINED_READ = 128,
	/* A pointer can pass through this many variables against the order of the clauses. */
	PASSES = 3,
};

struct analysis {
	struct arena *arena;
	const struct options *options;
	unsigned word_size;
	const struct clause *clause;
	struct clause_needs *needs;
	struct candidates *variables;
	struct candidates *inherited; /* what each variable was before this clause */
	VEC(size_t) assigned;	      /* the variables that this clause has changed */
	unsigned conditional_depth;
	const struct limit *limits; /* from the tests that guard what is being visited */
};

static const struct candidates nothing;
static const struct candidates unknown = { .has_unknown = true };

static struct candidates visit(struct analysis *analysis, const struct ir *node);

static void note_use(struct loc *use, struct loc loc)
{
	if (is_needed(*use))
		return;
	*use = loc;
	use->file = loc.file ? loc.file : "";
}

static struct candidates only(struct analysis *analysis, struct origin origin)
{
	return candidates_with(analysis->arena, nothing, (struct candidate){ .origin = origin });
}

static struct candidates with_number(struct analysis *analysis, struct candidates set,
				     struct index number)
{
	return candidates_with_number(analysis->arena, set, number);
}

/* Each read at a sum costs probes of its own, and a script reads many fields of one header. */
static bool join_reads(struct analysis *analysis, const struct memory_read **known,
		       const struct memory_read *wanted)
{
	struct memory_read joined = **known;
	int64_t apart = (uint64_t)wanted->address.offset - joined.address.offset;

	if (joined.address.kind != ORIGIN_SUM || joined.is_text || wanted->is_text ||
	    joined.space != wanted->space || joined.space == SPACE_PATHS ||
	    !origins_share_root(&joined.address, &wanted->address) ||
	    apart < -LONGEST_JOINED_READ || apart > LONGEST_JOINED_READ)
		return false;

	int64_t size = MAX(apart + wanted->size, joined.size) - MIN(apart, 0);

	if (size > LONGEST_JOINED_READ)
		return false;
	joined.address.offset += (uint64_t)MIN(apart, 0);
	joined.size = size;
	joined.is_spare &= wanted->is_spare;
	joined.is_one_of_several &= wanted->is_one_of_several;
	*known = arena_copy(analysis->arena, &joined, sizeof(joined));
	return true;
}

static const struct memory_read *add_read(struct analysis *analysis, struct memory_read wanted)
{
	vec_each(known, &analysis->needs->reads) {
		const struct memory_read *read = *known;

		if (read->space == wanted.space && read->size == wanted.size &&
		    read->is_text == wanted.is_text &&
		    origin_equal(&read->address, &wanted.address))
			return read;
		if (join_reads(analysis, known, &wanted))
			return arena_copy(analysis->arena, &wanted, sizeof(wanted));
	}
	return vec_push(&analysis->needs->reads,
			arena_copy(analysis->arena, &wanted, sizeof(wanted)));
}

/* Of a 64-bit number, a 32-bit kernel follows the half that comes first, as a cast would. */
static bool can_be_pointer(const struct analysis *analysis, uint32_t size)
{
	return size == sizeof(uint64_t) || size == analysis->word_size;
}

/* Where a value of that type lies, or points. */
static enum address_space space_of(const struct type *type)
{
	return type->user_word_size ? SPACE_USER : SPACE_KERNEL;
}

/* Memory behind a bare number is not kernel state: the read will simply be an error. */
static bool is_kernel_state(const struct analysis *analysis, const struct memory_read *read)
{
	const struct origin *root = &read->address;

	while (root->kind == ORIGIN_SUM)
		root = &root->sum->base;

	int64_t address = root->offset;
	bool is_high = analysis->word_size == 4 ? address >> 30 > 0 && address <= UINT32_MAX - 4096
						: address < -4096;

	return read->space == SPACE_KERNEL &&
	       (root->kind == ORIGIN_CURTHREAD || (root->kind == ORIGIN_CONSTANT && is_high));
}

/* Asks for the memory at each address. Gives what its first bytes would be as a pointer. */
static struct candidates read_memory(struct analysis *analysis, struct candidates addresses,
				     struct memory_read shape)
{
	struct candidates values = nothing;
	bool has_plain_address = false;

	for (size_t i = 0; i < addresses.count; i++)
		has_plain_address |= !origin_weight(&addresses.items[i].origin);
	if (addresses.has_unknown && !addresses.count)
		note_use(&analysis->needs->unknown_address, shape.loc);
	for (size_t i = 0; i < addresses.count && shape.size; i++) {
		struct memory_read read = shape;

		read.address = addresses.items[i].origin;
		read.is_one_of_several = addresses.count > 1;
		read.is_spare = has_plain_address && origin_weight(&read.address);
		if (addresses.items[i].is_copy) {
			/* The copy is already captured; only a pointer in it leads further. */
			if (!shape.may_be_pointer)
				continue;
			read.space = SPACE_USER;
		}
		read.is_of_kernel_state = is_kernel_state(analysis, &read);

		struct origin value = { .kind = ORIGIN_READ,
					.read = add_read(analysis, read),
					.clause = analysis->clause };

		values = candidates_with(analysis->arena, values,
					 (struct candidate){ .origin = value });
	}
	return values;
}

static struct candidates as_contents(struct analysis *analysis, struct candidates values)
{
	struct candidates contents = nothing;

	for (size_t i = 0; i < values.count; i++)
		contents = candidates_with(
			analysis->arena, contents,
			(struct candidate){ values.items[i].origin, .is_contents = true });
	return contents;
}

static struct candidates visit_load(struct analysis *analysis, const struct ir *node)
{
	struct memory_read shape = { .space = space_of(node->type),
				     .size = MIN(ir_place_size(node), UINT32_MAX),
				     .loc = node->loc };

	shape.may_be_pointer =
		can_be_pointer(analysis, shape.size) || node->type->kind == TYPE_POINTER;

	struct candidates values = read_memory(analysis, visit(analysis, node->operands[0]), shape);

	/* The pointers in a copy of a program's struct were not followed. */
	if (type_is_record(node->type) && shape.space == SPACE_USER)
		return unknown;
	if (!type_is_scalar(node->type))
		return type_is_record(node->type) ? as_contents(analysis, values) : nothing;
	if (ir_is_bit_field(node))
		return unknown;

	struct candidates result = shape.may_be_pointer ? values : unknown;

	for (size_t i = 0; i < values.count; i++)
		result = with_number(analysis, result, index_fetched(node, values.items[i].origin));
	return result;
}

static void read_text(struct analysis *analysis, struct candidates addresses,
		      enum address_space space, int64_t limit, struct loc loc)
{
	struct memory_read shape = { .space = space, .is_text = true, .loc = loc };

	shape.size = MIN(limit, analysis->options->strsize);
	read_memory(analysis, addresses, shape);
}

static int64_t constant_or(const struct ir *node, int64_t otherwise)
{
	return node->kind == IR_INTEGER && node->integer >= 0 ? MIN(node->integer, UINT32_MAX)
							      : otherwise;
}

static void visit_operands(struct analysis *analysis, const struct ir *node, size_t first)
{
	for (size_t i = first; i < node->operand_count; i++)
		visit(analysis, node->operands[i]);
}

static struct candidates visit_copyin(struct analysis *analysis, const struct ir *node)
{
	struct candidates addresses = visit(analysis, node->operands[0]);
	struct candidates copies = nothing;
	int64_t size = constant_or(node->operands[1], analysis->options->copysize);

	visit_operands(analysis, node, 1);
	read_memory(analysis, addresses,
		    (struct memory_read){ .space = SPACE_USER, .size = size, .loc = node->loc });
	for (size_t i = 0; i < addresses.count; i++)
		copies = candidates_with(
			analysis->arena, copies,
			(struct candidate){ addresses.items[i].origin, .is_copy = true });
	return copies;
}

static void visit_copyinstr(struct analysis *analysis, const struct ir *node)
{
	read_text(analysis, visit(analysis, node->operands[0]), SPACE_USER,
		  node->operand_count > 1 ? constant_or(node->operands[1], INT64_MAX) : INT64_MAX,
		  node->loc);
	visit_operands(analysis, node, 1);
}

/* An expression whose value is the address of text. */
static void visit_text_address(struct analysis *analysis, const struct ir *node)
{
	if (ir_is_call_of(ir_bare(node), SUBR_COPYIN))
		visit_copyinstr(analysis, ir_bare(node));
	else
		read_text(analysis, visit(analysis, node), space_of(node->type), INT64_MAX,
			  node->loc);
}

/* A call that reads `size` bytes at one of its operands. */
static void visit_reader(struct analysis *analysis, const struct ir *node, size_t operand,
			 int64_t size)
{
	for (size_t i = 0; i < node->operand_count; i++) {
		struct candidates value = visit(analysis, node->operands[i]);

		if (i == operand)
			read_memory(
				analysis, value,
				(struct memory_read){ .space = space_of(node->operands[i]->type),
						      .size = size,
						      .loc = node->loc });
	}
}

static struct candidates visit_subroutine(struct analysis *analysis, const struct ir *node)
{
	struct ir *const *operands = node->operands;

	switch (node->subroutine) {
	case SUBR_COPYIN:
	case SUBR_COPYINTO:
		return visit_copyin(analysis, node);
	case SUBR_COPYINSTR:
		visit_copyinstr(analysis, node);
		return nothing;
	case SUBR_D_PATH:
		read_memory(
			analysis, visit(analysis, operands[0]),
			(struct memory_read){ .space = SPACE_PATHS, .size = 1, .loc = node->loc });
		visit_operands(analysis, node, 1);
		return nothing;
	case SUBR_BCOPY:
		visit_reader(analysis, node, 0,
			     constant_or(operands[2], analysis->options->copysize));
		return nothing;
	case SUBR_INET_NTOA:
		visit_reader(analysis, node, 0, sizeof(struct in_addr));
		return nothing;
	case SUBR_INET_NTOA6:
		visit_reader(analysis, node, 0, sizeof(struct in6_addr));
		return nothing;
	case SUBR_INET_NTOP:
		visit_reader(analysis, node, 1,
			     constant_or(operands[0], 0) == AF_INET ? sizeof(struct in_addr)
								    : sizeof(struct in6_addr));
		return nothing;
	case SUBR_LINK_NTOP:
		visit_reader(analysis, node, 1,
			     constant_or(operands[0], 0) == ARPHRD_INFINIBAND ? INFINIBAND_ALEN
									      : ETH_ALEN);
		return nothing;
	default:
		visit_operands(analysis, node, 0);
		return node->type->kind == TYPE_INTEGER ? unknown : nothing;
	}
}

static void visit_action(struct analysis *analysis, const struct ir *node)
{
	const struct type *first = node->operand_count ? node->operands[0]->type : &type_void;

	analysis->needs->exits |= node->action == ACTION_EXIT;
	if (node->action == ACTION_SNAPSHOT)
		note_use(&analysis->needs->snapshot, node->loc);
	if (node->action == ACTION_RAISE || node->action == ACTION_STOP)
		note_use(&analysis->needs->facts[FACT_PID], node->loc);
	if (node->action == ACTION_TRACEMEM) {
		visit_reader(analysis, node, 0, constant_or(node->operands[1], 0));
		return;
	}
	if (node->action == ACTION_PRINT && first->kind == TYPE_POINTER) {
		visit_reader(analysis, node, 0, first->target->size);
		return;
	}
	for (size_t i = 0; i < node->operand_count; i++) {
		const struct ir *operand = node->operands[i];
		enum format_use use = node->format && node->action != ACTION_PRINTA
					      ? format_use_of(node->format, i)
					      : FORMAT_USES_VALUE;

		if (use == FORMAT_USES_USER_ADDRESS)
			note_use(&analysis->needs->facts[FACT_ADDRESS_SPACE], operand->loc);
		if (use == FORMAT_USES_TEXT && type_is_scalar(operand->type))
			visit_text_address(analysis, operand);
		else
			visit(analysis, operand);
	}
}

/* `a` is what the left side may be. */
static struct candidates visit_arithmetic(struct analysis *analysis, const struct ir *node,
					  struct candidates a)
{
	struct surroundings at = { analysis->arena, analysis->word_size, analysis->clause,
				   analysis->limits };

	return candidates_combined(&at, node, a, visit(analysis, node->operands[1]));
}

static struct candidates visit_unary(struct analysis *analysis, const struct ir *node)
{
	struct candidates operand = visit(analysis, node->operands[0]), value = unknown;

	for (size_t i = 0; i < operand.number_count && node->op == OP_NEGATE; i++)
		value = with_number(analysis, value, index_negated(operand.numbers[i]));
	return value;
}

static void assign(struct analysis *analysis, const struct ir *target, struct candidates value)
{
	if (ir_whole(target)->kind != IR_VARIABLE)
		return;

	const struct variable *variable = ir_whole(target)->variable;
	struct candidates *known = &analysis->variables[variable->index];
	bool replaces = variable->scope == SCOPE_CLAUSE && target->kind == IR_VARIABLE &&
			!analysis->conditional_depth;

	*known = candidates_either(analysis->arena, replaces ? nothing : *known, value);
	vec_push(&analysis->assigned, variable->index);
}

static struct candidates visit_update(struct analysis *analysis, const struct ir *node)
{
	struct candidates old = visit(analysis, node->operands[0]);
	struct candidates new = visit_arithmetic(analysis, node, old);

	assign(analysis, node->operands[0], new);
	return node->gives_old_value ? old : new;
}

static struct candidates visit_conditionally(struct analysis *analysis, const struct ir *node)
{
	analysis->conditional_depth++;

	struct candidates value = visit(analysis, node);

	analysis->conditional_depth--;
	return value;
}

static struct candidates visit_choice(struct analysis *analysis, const struct ir *node)
{
	const struct limit *outer = analysis->limits;
	const struct limit *inner = visit(analysis, node->operands[0]).limits ?: outer;

	analysis->limits = node->kind == IR_OR ? outer : inner;

	struct candidates value = visit_conditionally(analysis, node->operands[1]);

	analysis->limits = outer;
	if (node->kind == IR_CHOICE)
		return candidates_either(analysis->arena, value,
					 visit_conditionally(analysis, node->operands[2]));
	return (struct candidates){ .has_unknown = true,
				    .limits = node->kind == IR_AND ? value.limits ?: inner : NULL };
}

static void visit_fact_argument(struct analysis *analysis, const struct ir *node)
{
	struct candidates index = visit(analysis, node->operands[0]);

	if (node->fact == FACT_PROGENYOF && node->operands[0]->kind == IR_INTEGER)
		analysis->needs->ancestor = node->operands[0]->integer;
	for (size_t i = 0; i < index.count; i++) {
		const struct origin *origin = &index.items[i].origin;

		if (origin->kind == ORIGIN_ARGUMENT && origin->clause == analysis->clause &&
		    !origin->offset)
			analysis->needs->fact_slots[node->fact] |= UINT64_C(1) << origin->slot;
	}
}

static struct candidates visit_fact(struct analysis *analysis, const struct ir *node)
{
	if (node->operand_count)
		visit_fact_argument(analysis, node);
	note_use(&analysis->needs->facts[node->fact], node->loc);
	if (node->fact == FACT_CALLER || node->fact == FACT_STACKDEPTH)
		note_use(&analysis->needs->stack, node->loc);
	if (node->fact == FACT_UCALLER || node->fact == FACT_USTACKDEPTH) {
		note_use(&analysis->needs->ustack, node->loc);
		analysis->needs->walks_ustack = true;
	}
	if (node->fact == FACT_CPU)
		return with_number(analysis, unknown, index_of_cpu(node));
	if (node->fact == FACT_CURTHREAD)
		return only(analysis, (struct origin){ .kind = ORIGIN_CURTHREAD });
	if (node->fact == FACT_PROGRAM_VARIABLE && node->operands[0]->kind == IR_INTEGER)
		return only(analysis,
			    (struct origin){ ORIGIN_VARIABLE, .slot = node->operands[0]->integer });
	return type_is_scalar(node->type) ? unknown : nothing;
}

static void visit_code_address(struct analysis *analysis, const struct ir *node)
{
	visit_operands(analysis, node, 0);
	if (node->type->is_user)
		note_use(&analysis->needs->facts[FACT_ADDRESS_SPACE], node->loc);
	if (node->kind == IR_STACK)
		note_use(node->type->kind == TYPE_USTACK ? &analysis->needs->ustack
							 : &analysis->needs->stack,
			 node->loc);
	if (node->kind == IR_STACK && node->type->kind == TYPE_USTACK && node->type->length != 1)
		analysis->needs->walks_ustack = true;
}

static struct candidates visit_integer(struct analysis *analysis, const struct ir *node)
{
	struct origin address = { ORIGIN_CONSTANT, .offset = node->integer };

	return with_number(analysis,
			   (uint64_t)node->integer < NULL_PAGE_SIZE ? nothing
								    : only(analysis, address),
			   index_constant(node->integer));
}

static struct candidates visit_argument(struct analysis *analysis, const struct ir *node)
{
	struct origin origin = { ORIGIN_ARGUMENT, node->slot, .clause = analysis->clause };

	analysis->needs->slots |= UINT64_C(1) << node->slot;
	return with_number(analysis, only(analysis, origin), index_fetched(node, origin));
}

static struct candidates visit_node(struct analysis *analysis, const struct ir *node)
{
	struct candidates value = nothing;

	switch (node->kind) {
	case IR_INTEGER:
		return visit_integer(analysis, node);
	case IR_ARGUMENT:
		return visit_argument(analysis, node);
	case IR_FACT:
		return visit_fact(analysis, node);
	case IR_VARIABLE:
		visit_operands(analysis, node, 0);
		analysis->needs->uses_thread_variables |= node->variable->scope == SCOPE_THREAD;
		return analysis->variables[node->variable->index];
	case IR_LOAD:
		return visit_load(analysis, node);
	case IR_FIELD:
		visit_operands(analysis, node, 1);
		return candidates_of_field(analysis->arena, node,
					   visit(analysis, node->operands[0]));
	case IR_ASSIGN:
		value = visit(analysis, node->operands[1]);
		visit(analysis, node->operands[0]);
		assign(analysis, node->operands[0], value);
		return value;
	case IR_UPDATE:
		return visit_update(analysis, node);
	case IR_CONVERT:
		if (node->type->kind == TYPE_STRING && type_is_scalar(node->operands[0]->type)) {
			visit_text_address(analysis, node->operands[0]);
			return nothing;
		}
		return candidates_converted(analysis->arena, node,
					    visit(analysis, node->operands[0]));
	case IR_BINARY:
		return visit_arithmetic(analysis, node, visit(analysis, node->operands[0]));
	case IR_AND:
	case IR_OR:
	case IR_CHOICE:
		return visit_choice(analysis, node);
	case IR_SEQUENCE:
		for (size_t i = 0; i < node->operand_count; i++)
			value = visit(analysis, node->operands[i]);
		return value;
	case IR_COMPOSE:
		for (size_t i = 0; i < node->operand_count; i++)
			value = candidates_either(analysis->arena, value,
						  visit(analysis, node->operands[i]));
		return value;
	case IR_STACK:
	case IR_SYMBOL:
		visit_code_address(analysis, node);
		return nothing;
	case IR_SUBROUTINE:
		return visit_subroutine(analysis, node);
	case IR_ACTION:
		visit_action(analysis, node);
		return nothing;
	case IR_UNARY:
		return visit_unary(analysis, node);
	default:
		visit_operands(analysis, node, 0);
		return nothing;
	}
}

static struct candidates visit(struct analysis *analysis, const struct ir *node)
{
	struct candidates value = visit_node(analysis, node);

	if (value.has_unknown && !value.number_count && type_is_scalar(node->type))
		return with_number(analysis, value, index_computed(node));
	return value;
}

/* The body runs only if every term was evaluated, and was true. */
static void visit_predicate(struct analysis *analysis, const struct ir *node)
{
	if (node->kind != IR_AND) {
		analysis->limits = visit(analysis, node).limits ?: analysis->limits;
		return;
	}
	visit_predicate(analysis, node->operands[0]);
	visit_predicate(analysis, node->operands[1]);
}

/* A this-> variable that this clause replaces may still have its old value in the next one. */
static void visit_clause(struct analysis *analysis)
{
	vec_free(&analysis->needs->reads);
	*analysis->needs = (struct clause_needs){ 0 };
	analysis->limits = NULL;
	if (analysis->clause->predicate)
		visit_predicate(analysis, analysis->clause->predicate);
	visit(analysis, analysis->clause->body);
	vec_each(index, &analysis->assigned) {
		struct candidates *now = &analysis->variables[*index];

		if (now->items != analysis->inherited[*index].items ||
		    now->numbers != analysis->inherited[*index].numbers)
			*now = candidates_either(analysis->arena, *now,
						 analysis->inherited[*index]);
		analysis->inherited[*index] = *now;
	}
	vec_free(&analysis->assigned);
}

static void take_given_needs(struct clause_needs *needs, const struct clause_needs *given)
{
	*needs = *given;
	memset(&needs->reads, 0, sizeof(needs->reads));
	vec_each(read, &given->reads)
		vec_push(&needs->reads, *read);
}

struct needs *needs_analyse(const struct program *program)
{
	struct needs *needs = xcalloc(1, sizeof(*needs));
	size_t variable_count = program->variables.count;
	struct analysis analysis = {
		.arena = &needs->arena,
		.options = program->options,
		.word_size = program->word_size,
		.variables = arena_array(&needs->arena, struct candidates, variable_count),
		.inherited = arena_array(&needs->arena, struct candidates, variable_count),
	};

	needs->count = program->clauses.count;
	needs->clauses = arena_array(&needs->arena, struct clause_needs, needs->count);
	for (int pass = 0; pass < PASSES; pass++) {
		for (size_t i = 0; i < variable_count; i++)
			if (program->variables.items[i]->scope == SCOPE_CLAUSE)
				analysis.variables[i] = analysis.inherited[i] = nothing;
		vec_each(clause, &program->clauses) {
			analysis.clause = *clause;
			analysis.needs = &needs->clauses[(*clause)->index];
			visit_clause(&analysis);
		}
	}
	vec_each(clause, &program->clauses)
		if ((*clause)->given_needs)
			take_given_needs(&needs->clauses[(*clause)->index], (*clause)->given_needs);
	return needs;
}

void needs_free(struct needs *needs)
{
	if (!needs)
		return;
	for (size_t i = 0; i < needs->count; i++)
		vec_free(&needs->clauses[i].reads);
	arena_free(&needs->arena);
	free(needs);
}
