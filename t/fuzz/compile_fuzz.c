/* compile_fuzz.c - no text may crash the compiler, make it leak, or get malformed IR out of it. */
#include <stdio.h>

#include "dcore/compile.h"
#include "dcore/probe/builtin.h"

#define REQUIRE(condition) require(condition, #condition)

static void require(bool holds, const char *condition)
{
	if (holds)
		return;
	fprintf(stderr, "not true: %s\n", condition);
	abort();
}

static int match(struct provider *provider, const struct probe_description *description,
		 probe_list *matches, struct diag *diag);
static const struct signature *signature(struct provider *provider, const struct probe *probe,
					 struct diag *diag);

static struct provider typed_provider = { .match = match, .signature = signature };
static const struct probe typed_probe = { FIRST_SDT_ID, &typed_provider, "sdt", "", "", "typed" };

static int match(struct provider *provider UNUSED, const struct probe_description *description,
		 probe_list *matches, struct diag *diag UNUSED)
{
	if (probe_matches(description, &typed_probe))
		vec_push(matches, &typed_probe);
	return 0;
}

static const struct signature *signature(struct provider *provider UNUSED,
					 const struct probe *probe UNUSED, struct diag *diag UNUSED)
{
	static const struct probe_argument arguments[] = {
		{ "number", 0, .type_name = "int" },
		{ "text", 1, .type_name = "string" },
		{ "bytes", 2, .type_name = "char [16]" },
		{ "address", 3, .type_name = "struct in6_addr *" },
		{ "process", 4, .type_name = "__thread_id_t", .translated_name = "psinfo_t *" },
	};
	static const struct signature typed = { arguments, COUNT_OF(arguments), NULL };

	return &typed;
}

static bool same_representation(const struct type *a, const struct type *b)
{
	if (type_is_scalar(a) && type_is_scalar(b))
		return a->size == b->size && a->is_signed == b->is_signed;
	return a->kind == b->kind && a->size == b->size;
}

/* Some of what ir.h promises. */
static void verify(const struct ir *ir, unsigned depth)
{
	struct ir *const *operands = ir->operands;

	REQUIRE(depth <= IR_MAX_DEPTH);
	for (size_t i = 0; i < ir->operand_count; i++)
		verify(operands[i], depth + 1);
	if (ir->kind == IR_SEQUENCE && ir->type->kind != TYPE_VOID)
		REQUIRE(ir->operand_count > 0);
	if (ir->kind == IR_BINARY && ir->op != OP_SHIFT_LEFT && ir->op != OP_SHIFT_RIGHT)
		REQUIRE(same_representation(operands[0]->type, operands[1]->type));
	if (ir->kind == IR_ASSIGN)
		REQUIRE(same_representation(operands[0]->type, operands[1]->type));
	if (ir->kind == IR_LOAD || ir->kind == IR_CHOICE)
		REQUIRE(type_is_scalar(operands[0]->type));
	if (ir->kind == IR_FIELD)
		REQUIRE(operands[0]->kind != IR_LOAD);
	if (ir->kind == IR_INTEGER)
		REQUIRE(type_is_scalar(ir->type) ||
			(ir->type->kind == TYPE_STRING && !ir->integer));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct provider *providers[] = { builtin_provider_create(), &typed_provider };
	struct source source = {
		"fuzz", (const char *)bytes, size, SOURCE_ONE_LINER, PART_NAME, 0
	};
	struct options options;
	struct compile_request request = { .sources = &source,
					   .source_count = 1,
					   .arguments = (char *[]){ "fuzz", "-7", "pid" },
					   .argument_count = 3,
					   .options = &options,
					   .providers = providers,
					   .provider_count = COUNT_OF(providers) };
	DIAG(diag);

	options_init(&options);
	options.argref = options.destructive = true;

	struct program *program = compile(&request, &diag);

	REQUIRE(!program == diag_failed(&diag));
	for (size_t i = 0; program && i < program->clauses.count; i++) {
		const struct clause *clause = program->clauses.items[i];

		verify(clause->body, 1);
		if (clause->predicate)
			verify(clause->predicate, 1);
	}
	program_free(program);
	builtin_provider_free(providers[0]);
	return 0;
}
