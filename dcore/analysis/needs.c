#include "dcore/analysis/needs.h"

#include <linux/if_infiniband.h>
#include <net/ethernet.h>
#include <net/if_arp.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/param.h>

#include "dcore/format/format.h"

enum {
	MOST_ORIGINS = 12,
	/* A pointer can pass through this many variables against the order of the clauses. */
	PASSES = 3,
};

struct candidate {
	struct origin origin;
	bool is_copy; /* points into copyin()'s copy of the user memory at `origin` */
};

/* What an expression may evaluate to. Empty for the VM's own memory and for plain numbers. */
struct candidates {
	const struct candidate *items;
	size_t count;
	bool has_unknown; /* also something computed at run time */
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

static bool same_origin(const struct origin *a, const struct origin *b)
{
	if (a->kind != b->kind || a->offset != b->offset || a->clause != b->clause)
		return false;
	if (a->kind != ORIGIN_READ)
		return a->slot == b->slot;
	return a->read->space == b->read->space &&
	       same_origin(&a->read->address, &b->read->address);
}

static struct candidates with(struct analysis *analysis, struct candidates set,
			      struct candidate added)
{
	for (size_t i = 0; i < set.count; i++)
		if (set.items[i].is_copy == added.is_copy &&
		    same_origin(&set.items[i].origin, &added.origin))
			return set;
	if (set.count == MOST_ORIGINS)
		return set;

	struct candidate *items = arena_array(analysis->arena, struct candidate, set.count + 1);

	for (size_t i = 0; i < set.count; i++)
		items[i] = set.items[i];
	items[set.count++] = added;
	set.items = items;
	return set;
}

static struct candidates only(struct analysis *analysis, struct origin origin)
{
	return with(analysis, nothing, (struct candidate){ .origin = origin });
}

static struct candidates either(struct analysis *analysis, struct candidates a, struct candidates b)
{
	for (size_t i = 0; i < b.count; i++)
		a = with(analysis, a, b.items[i]);
	a.has_unknown |= b.has_unknown;
	return a;
}

static struct candidates moved(struct analysis *analysis, struct candidates set, uint64_t distance)
{
	struct candidates result = { .has_unknown = set.has_unknown };

	for (size_t i = 0; i < set.count; i++) {
		struct candidate candidate = set.items[i];

		candidate.origin.offset =
			scalar_narrow(candidate.origin.offset + distance, analysis->word_size,
				      candidate.origin.kind != ORIGIN_CONSTANT);
		result = with(analysis, result, candidate);
	}
	return result;
}

static const struct memory_read *add_read(struct analysis *analysis, struct memory_read wanted)
{
	vec_each(known, &analysis->needs->reads) {
		const struct memory_read *read = *known;

		if (read->space == wanted.space && read->size == wanted.size &&
		    read->is_text == wanted.is_text && same_origin(&read->address, &wanted.address))
			return read;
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
	int64_t address = read->address.offset;
	bool is_high = analysis->word_size == 4 ? address >> 30 > 0 && address <= UINT32_MAX - 4096
						: address < -4096;

	return read->space == SPACE_KERNEL && (read->address.kind == ORIGIN_CURTHREAD ||
					       (read->address.kind == ORIGIN_CONSTANT && is_high));
}

/* Asks for the memory at each address. Gives what its first bytes would be as a pointer. */
static struct candidates read_memory(struct analysis *analysis, struct candidates addresses,
				     struct memory_read shape)
{
	struct candidates values = nothing;

	if (addresses.has_unknown && !addresses.count)
		note_use(&analysis->needs->unknown_address, shape.loc);
	for (size_t i = 0; i < addresses.count && shape.size; i++) {
		struct memory_read read = shape;

		read.address = addresses.items[i].origin;
		read.is_one_of_several = addresses.count > 1;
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

		values = with(analysis, values, (struct candidate){ .origin = value });
	}
	return values;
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
		return nothing;
	return shape.may_be_pointer && !ir_is_bit_field(node) ? values : unknown;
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
		copies = with(analysis, copies,
			      (struct candidate){ addresses.items[i].origin, true });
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
	const struct ir *left = node->operands[0], *right = node->operands[1];
	struct candidates b = visit(analysis, right);

	if (node->op == OP_ADD && left->kind == IR_INTEGER && right->kind != IR_INTEGER)
		return moved(analysis, b, left->integer);
	if (right->kind == IR_INTEGER && (node->op == OP_ADD || node->op == OP_SUBTRACT))
		return moved(analysis, a,
			     node->op == OP_ADD ? (uint64_t)right->integer
						: -(uint64_t)right->integer);

	/* A run-time index into the VM's own memory, or into a copy, needs no capture. */
	bool stays_inside = !a.has_unknown && left->kind != IR_INTEGER &&
			    (node->op == OP_ADD || node->op == OP_SUBTRACT);

	for (size_t i = 0; i < a.count; i++)
		stays_inside &= a.items[i].is_copy;
	return stays_inside ? nothing : unknown;
}

static void assign(struct analysis *analysis, const struct ir *target, struct candidates value)
{
	if (ir_whole(target)->kind != IR_VARIABLE)
		return;

	const struct variable *variable = ir_whole(target)->variable;
	struct candidates *known = &analysis->variables[variable->index];
	bool replaces = variable->scope == SCOPE_CLAUSE && target->kind == IR_VARIABLE &&
			!analysis->conditional_depth;

	*known = replaces ? value : either(analysis, *known, value);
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
	struct candidates value = nothing;

	visit(analysis, node->operands[0]);
	for (size_t i = 1; i < node->operand_count; i++)
		value = either(analysis, value, visit_conditionally(analysis, node->operands[i]));
	return node->kind == IR_CHOICE ? value : unknown;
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

static struct candidates visit(struct analysis *analysis, const struct ir *node)
{
	struct candidates value = nothing;

	switch (node->kind) {
	case IR_INTEGER:
		if ((uint64_t)node->integer < NULL_PAGE_SIZE)
			return nothing;
		return only(analysis, (struct origin){ ORIGIN_CONSTANT, .offset = node->integer });
	case IR_ARGUMENT:
		analysis->needs->slots |= UINT64_C(1) << node->slot;
		return only(analysis, (struct origin){ ORIGIN_ARGUMENT, node->slot,
						       .clause = analysis->clause });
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
		return visit(analysis, node->operands[0]);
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
		return visit(analysis, node->operands[0]);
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
			value = either(analysis, value, visit(analysis, node->operands[i]));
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
	default:
		visit_operands(analysis, node, 0);
		return node->kind == IR_UNARY ? unknown : nothing;
	}
}

/* A this-> variable that this clause replaces may still have its old value in the next one. */
static void visit_clause(struct analysis *analysis)
{
	vec_free(&analysis->needs->reads);
	*analysis->needs = (struct clause_needs){ 0 };
	if (analysis->clause->predicate)
		visit(analysis, analysis->clause->predicate);
	visit(analysis, analysis->clause->body);
	vec_each(index, &analysis->assigned) {
		struct candidates *now = &analysis->variables[*index];

		if (now->items != analysis->inherited[*index].items)
			*now = either(analysis, *now, analysis->inherited[*index]);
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
