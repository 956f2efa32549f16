/* generate.c - decides where each variable lives, and translates each clause. */
#include "dcore/vm/bytecode/generator.h"

const struct opcode_info opcode_infos[] = {
#define OPCODE(name, fields, kind) { #name, fields, OPCODE_##kind },
#include "dcore/vm/bytecode/opcodes.def"
#undef OPCODE
};

uint32_t new_constant(struct generator *generator, int64_t value)
{
	vec_push(&generator->code->registers, (union word){ .integer = value });
	return generator->code->registers.count - 1;
}

uint32_t new_pointer(struct generator *generator, const struct ir *node, const void *pointer)
{
	uint32_t index = new_constant(generator, (intptr_t)pointer);

	vec_push(&generator->code->pointers, (struct pointer_constant){ index, node });
	return index;
}

uint64_t new_fixed_window(struct generator *generator, void *bytes, size_t size, bool is_writable)
{
	struct bytecode *code = generator->code;
	uint64_t address =
		VM_MEMORY_BASE + (code->fixed.count + 1) * FIXED_WINDOW_SPACING + WINDOW_SKEW;

	vec_push(&code->fixed, (struct window){ address, bytes, size, .is_writable = is_writable });
	return address;
}

uint32_t emit(struct generator *generator, enum opcode opcode, const struct ir *node, uint32_t a,
	      uint32_t b, uint32_t c)
{
	uint32_t result =
		*opcode_infos[opcode].fields == 'r' ? new_constant(generator, 0) : generator->zero;

	vec_push(&generator->code->instructions,
		 (struct instruction){ opcode, result, a, b, c, generator->action, node });
	return result;
}

void emit_move(struct generator *generator, const struct ir *node, uint32_t to, uint32_t from)
{
	vec_push(&generator->code->instructions,
		 (struct instruction){ DO_MOVE, to, from, .action = generator->action, node });
}

uint32_t emit_extension(struct generator *generator, const struct ir *node, uint32_t value,
			const struct type *type, unsigned bits)
{
	if (bits == 64)
		return value;
	return emit(generator, type->is_signed ? DO_SIGN_EXTEND : DO_ZERO_EXTEND, node, value, 0,
		    bits);
}

uint32_t emit_narrowing(struct generator *generator, const struct ir *node, uint32_t value,
			const struct type *type)
{
	uint32_t narrow = emit_extension(generator, node, value, type, 8 * type->size);

	return type_is_short_address(type)
		       ? emit(generator, DO_KEEP_ADDRESS, node, value, narrow, 0)
		       : narrow;
}

size_t largest_size(const struct generator *generator, const struct type *type)
{
	if (type->kind == TYPE_STRING)
		return generator->options->strsize;
	if (type_has_frames(type))
		return call_stack_size(
			type->kind == TYPE_SYMBOL ? 1 : generator->prepass.deepest_stack);
	return variable_size(type);
}

static void give_bytes(struct generator *generator, const struct variable *variable,
		       struct home *home)
{
	struct bytecode *code = generator->code;
	bool is_text = variable->type->kind == TYPE_STRING;
	size_t header = is_text ? sizeof(struct stored_text) : 0;

	home->size = header + largest_size(generator, variable->type);
	home->bytes = arena_alloc(&code->arena, home->size);
	if (home->kind != HOME_FIXED)
		return;
	/* A string's last NUL is out of the program's reach. */
	home->address = new_fixed_window(generator, home->bytes + header,
					 home->size - header - is_text, true);
	if (variable->scope == SCOPE_CLAUSE)
		vec_push(&code->locals,
			 (struct window){ .bytes = home->bytes,
					  .size = is_text ? header + 1 : home->size });
}

static struct home find_home(struct generator *generator, const struct variable *variable)
{
	struct bytecode *code = generator->code;
	bool is_self = variable->scope == SCOPE_THREAD;
	struct home home = { .kind = HOME_FIXED };

	if (type_is_scalar(variable->type) && !variable->key_count)
		return is_self ? (struct home){ HOME_SELF, .index = code->self_slots++ }
			       : (struct home){ HOME_REGISTER,
						.index = new_constant(generator, 0) };
	if (variable_is_dynamic(variable)) {
		home.kind = HOME_TABLE;
		home.index = is_self ? code->self_tables++ : code->global_tables++;
	}
	give_bytes(generator, variable, &home);
	return home;
}

static void find_homes(struct generator *generator, const struct program *program, bool of_locals)
{
	vec_each(variable, &program->variables)
		if (((*variable)->scope == SCOPE_CLAUSE) == of_locals)
			generator->code->homes[(*variable)->index] =
				find_home(generator, *variable);
}

static bool only_speculates(const struct ir *body)
{
	return body->operand_count == 1 && body->operands[0]->kind == IR_ACTION &&
	       body->operands[0]->action == ACTION_SPECULATE;
}

/* Returns its first instruction. */
static uint32_t generate_clause(struct generator *generator, const struct clause *clause)
{
	uint32_t entry = generator->code->instructions.count;
	const struct ir *body = clause->body;
	struct jumps skip = { 0 };

	generator->action = 0;
	if (clause->predicate)
		generate_test(generator, clause->predicate, &skip);
	for (size_t i = 0; i < body->operand_count; i++) {
		generator->action++;
		generate_statement(generator, body->operands[i]);
	}
	if (!body->operand_count || only_speculates(body))
		emit(generator, DO_DEFAULT_ACTION, body, 0, 0, 0);
	land_jumps(generator, skip);
	emit(generator, DO_END, body, 0, 0, 0);
	return entry;
}

void bytecode_generate(struct bytecode *code, const struct program *program)
{
	struct generator generator = { .code = code, .options = program->options };

	*code = (struct bytecode){ 0 };
	generator.prepass = prepass_run(&code->arena, program);
	code->homes = arena_array(&code->arena, struct home, program->variables.count);
	find_homes(&generator, program, true);
	code->local_registers = code->registers.count;
	find_homes(&generator, program, false);
	generator.zero = new_constant(&generator, 0);
	vec_push(&code->lists, generator.zero); /* so that even an empty list has an address */
	vec_each(clause, &program->clauses)
		vec_push(&code->entries, generate_clause(&generator, *clause));
	generator.checks_losses = program->variables.count;
	if (generator.checks_losses)
		vec_each(clause, &program->clauses)
			vec_push(&code->checked_entries, generate_clause(&generator, *clause));
}

void bytecode_free(struct bytecode *code)
{
	vec_free(&code->instructions);
	vec_free(&code->entries);
	vec_free(&code->checked_entries);
	vec_free(&code->registers);
	vec_free(&code->pointers);
	vec_free(&code->lists);
	vec_free(&code->datums);
	vec_free(&code->fixed);
	vec_free(&code->locals);
	arena_free(&code->arena);
}
