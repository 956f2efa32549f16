/* disassemble.c - lists a program's bytecode, for -S. */
#include <inttypes.h>
#include <string.h>

#include "dcore/base/text.h"
#include "dcore/vm/bytecode/bytecode.h"
#include "dcore/vm/vm.h"

struct listing {
	struct bytecode code;
	const char **names; /* of the registers that are variables or string constants */
	bool *is_written;
	FILE *out;
};

static void print_register(const struct listing *listing, uint32_t index)
{
	if (listing->names[index])
		fputs(listing->names[index], listing->out);
	else if (listing->is_written[index])
		fprintf(listing->out, "r%" PRIu32, index);
	else
		fprintf(listing->out, "%" PRId64, listing->code.registers.items[index].integer);
}

static void print_list(const struct listing *listing, const struct ir *node, uint32_t list)
{
	size_t count =
		node->kind == IR_AGGREGATE ? node->aggregation->key_count : node->operand_count;

	if (node->kind == IR_AGGREGATE)
		fprintf(listing->out, "@%s", node->aggregation->name);
	if (node->kind == IR_VARIABLE)
		fputs(node->variable->name, listing->out);
	if (node->kind == IR_SUBROUTINE)
		fputs(subroutine_name(node->subroutine), listing->out);
	fputc('[', listing->out);
	for (size_t i = 0; i < count; i++) {
		fputs(i ? ", " : "", listing->out);
		print_register(listing, listing->code.lists.items[list + i]);
	}
	fputc(']', listing->out);
}

static void print_instruction(const struct listing *listing, const struct instruction *instruction)
{
	const struct opcode_info *info = &opcode_infos[instruction->opcode];
	uint32_t fields[] = { instruction->result, instruction->a, instruction->b, instruction->c };
	int gap = 22 - (int)strlen(info->name);

	fprintf(listing->out, "%6td  %s", instruction - listing->code.instructions.items,
		info->name);
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		if (info->fields[i] == '-')
			continue;
		fprintf(listing->out, "%*s", gap, gap ? "" : ", ");
		gap = 0;
		if (info->fields[i] == 'r')
			print_register(listing, fields[i]);
		else if (info->fields[i] == 'l')
			print_list(listing, instruction->node, fields[i]);
		else if (instruction->opcode == DO_FACT)
			fputs(fact_infos[fields[i]].name, listing->out);
		else
			fprintf(listing->out, "%s%" PRIu32, info->fields[i] == 'j' ? "to " : "#",
				fields[i]);
	}
	fputc('\n', listing->out);
}

static void name_registers(struct listing *listing, const struct program *program)
{
	struct bytecode *code = &listing->code;

	listing->names = arena_array(&code->arena, const char *, code->registers.count);
	listing->is_written = arena_array(&code->arena, bool, code->registers.count);
	vec_each(instruction, &code->instructions)
		if (*opcode_infos[instruction->opcode].fields == 'r')
			listing->is_written[instruction->result] = true;
	vec_each(variable, &program->variables)
		if (code->homes[(*variable)->index].kind == HOME_REGISTER)
			listing->names[code->homes[(*variable)->index].index] = (*variable)->name;
	vec_each(pointer, &code->pointers) {
		const struct ir *node = pointer->node;
		STRBUF(text);

		if (node->kind == IR_STRING)
			text_escape(&text, node->string, strlen(node->string));
		listing->names[pointer->index] =
			node->kind == IR_STRING
				? arena_printf(&code->arena, "\"%s\"", strbuf_text(&text))
				: arena_printf(&code->arena, "&%s", node->variable->name);
	}
}

void vm_disassemble(const struct program *program, FILE *out)
{
	struct listing listing = { .out = out };
	bool starts_clause = true;
	size_t clause = 0;

	bytecode_generate(&listing.code, program);
	name_registers(&listing, program);
	vec_each(instruction, &listing.code.instructions) {
		if (clause == program->clauses.count)
			break;
		if (starts_clause)
			fprintf(out, "clause %zu at line %d:\n", clause,
				program->clauses.items[clause]->loc.line);
		print_instruction(&listing, instruction);
		starts_clause = instruction->opcode == DO_END;
		clause += starts_clause;
	}
	bytecode_free(&listing.code);
}
