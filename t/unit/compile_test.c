/* The shape of the IR, and what the compiler asks of providers and of the kernel. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "dcore/analysis/needs.h"
#include "dcore/compile.h"

#define SYMBOL_ADDRESS_IN_KERNEL UINT64_C(0xffffffff81000000)

struct fixture {
	struct provider provider;
	struct kernel_names kernel;
	struct probe probes[3];
	int previews, previews_before_match, signature_requests, kernel_requests;
	struct options options;
	struct diag diag;
	struct program *program;
};

static struct fixture *of_provider(struct provider *provider)
{
	return CONTAINER_OF(provider, struct fixture, provider);
}

static void preview(struct provider *provider, const struct probe_description *description UNUSED)
{
	of_provider(provider)->previews++;
}

static int match(struct provider *provider, const struct probe_description *description,
		 probe_list *matches, struct diag *diag UNUSED)
{
	struct fixture *fixture = of_provider(provider);

	if (!fixture->previews_before_match)
		fixture->previews_before_match = fixture->previews;
	for (size_t i = 0; i < COUNT_OF(fixture->probes); i++)
		if (probe_matches(description, &fixture->probes[i]))
			vec_push(matches, &fixture->probes[i]);
	return 0;
}

/* Probes a and b share a signature. */
static const struct signature *signature(struct provider *provider, const struct probe *probe,
					 struct diag *diag UNUSED)
{
	static const struct probe_argument narrow = { "size", 4, .type_name = "short" };
	static const struct probe_argument wide = { "size", 5, .type_name = "size_t" };
	static const struct signature signatures[] = { { &narrow, 1, NULL }, { &wide, 1, NULL } };

	of_provider(provider)->signature_requests++;
	return &signatures[*probe->name == 'c'];
}

static void count_request(struct kernel_names *kernel)
{
	CONTAINER_OF(kernel, struct fixture, kernel)->kernel_requests++;
}

static const struct type *find_type(struct kernel_names *kernel, const char *module UNUSED,
				    enum type_namespace space, const char *name)
{
	static const struct type count = { TYPE_INTEGER, "count_t", .size = 2, .alignment = 2 };
	static const struct member member = { "flags", &count, .bit_offset = 48 };
	static const struct type task = { TYPE_STRUCT,	  "struct task_struct", .size = 8,
					  .alignment = 2, .members = &member,	.member_count = 1 };

	count_request(kernel);
	if (space == NAMESPACE_STRUCT)
		return strcmp(name, "task_struct") ? NULL : &task;
	return strcmp(name, "count_t") ? NULL : &count;
}

static bool find_enumerator(struct kernel_names *kernel, const char *name, int64_t *value)
{
	count_request(kernel);
	*value = 7;
	return !strcmp(name, "TCP_CLOSE");
}

static const char *missing_types_reason(struct kernel_names *kernel UNUSED)
{
	return "there are only a few";
}

static int find_symbol(struct kernel_names *kernel, const char *module UNUSED, const char *name,
		       struct loc loc UNUSED, uint64_t *address, const struct type **type,
		       struct diag *diag UNUSED)
{
	count_request(kernel);
	*address = SYMBOL_ADDRESS_IN_KERNEL;
	*type = strcmp(name, "typed") ? NULL : type_integer(4, true);
	return 0;
}

static int set_up(void **state)
{
	static const char *const names[] = { "a", "b", "c" };
	struct fixture *fixture = xcalloc(1, sizeof(*fixture));

	fixture->provider = (struct provider){ preview, match, .signature = signature };
	fixture->kernel.find_type = find_type;
	fixture->kernel.find_enumerator = find_enumerator;
	fixture->kernel.missing_types_reason = missing_types_reason;
	fixture->kernel.find_symbol = find_symbol;
	for (size_t i = 0; i < COUNT_OF(names); i++)
		fixture->probes[i] = (struct probe){
			FIRST_SDT_ID + i, &fixture->provider, "t", "", "", names[i]
		};
	options_init(&fixture->options);
	*state = fixture;
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	program_free(fixture->program);
	diag_clear(&fixture->diag);
	free(fixture);
	return 0;
}

static void try_to_compile(struct fixture *fixture, const char *text)
{
	struct source source = { "test", text, strlen(text), SOURCE_SCRIPT, PART_NAME, 0 };
	struct compile_request request = { .sources = &source,
					   .source_count = 1,
					   .options = &fixture->options,
					   .providers = (struct provider *[]){ &fixture->provider },
					   .provider_count = 1,
					   .kernel_names = &fixture->kernel };

	program_free(fixture->program);
	fixture->program = compile(&request, &fixture->diag);
}

static const struct ir *first_statement(struct fixture *fixture, const char *text)
{
	try_to_compile(fixture, text);
	assert_string_equal(strbuf_text(&fixture->diag.text), "");
	return fixture->program->clauses.items[0]->body->operands[0];
}

static const struct ir *unconverted(const struct ir *ir)
{
	while (ir->kind == IR_CONVERT)
		ir = ir->operands[0];
	return ir;
}

static void assert_loads_at(const struct ir *load, enum ir_kind base, int64_t offset)
{
	assert_int_equal(load->kind, IR_LOAD);

	const struct ir *sum = unconverted(load->operands[0]);

	assert_int_equal(sum->kind, IR_BINARY);
	assert_int_equal(unconverted(sum->operands[0])->kind, base);
	assert_int_equal(sum->operands[1]->integer, offset);
}

static void a_dead_arm_is_dropped(void **state)
{
	const struct ir *statement =
		first_statement(*state, "inline int ON = 0; a { ON && pid ? ustack() : 1; }");

	assert_int_equal(statement->kind, IR_SEQUENCE);
	assert_int_equal(statement->operands[0]->kind, IR_INTEGER);
}

static void a_nested_member_is_one_load(void **state)
{
	const struct ir *load =
		first_statement(*state, "struct s { long x; struct { int y, b[4]; } a; };"
					"a { ((struct s *)arg1 + 1)->a.b[2]; }");

	assert_loads_at(load, IR_ARGUMENT, 32 + 8 + 4 + 8);
	assert_int_equal(load->type->size, 4);
}

static void a_translated_member_is_only_its_own_expression(void **state)
{
	const struct ir *value = first_statement(*state, "a { curpsinfo->pr_psargs; }");

	assert_int_equal(value->kind, IR_FACT);
	assert_int_equal(value->fact, FACT_TASK_PSARGS);
	assert_int_equal(unconverted(value->operands[0])->fact, FACT_TID);
}

static void args_make_one_clause_for_each_signature(void **state)
{
	struct fixture *fixture = *state;
	const struct ir *narrow = first_statement(fixture, "t::: { args->size; }");
	const struct program *program = fixture->program;

	assert_int_equal(program->clauses.count, 2);
	assert_int_equal(narrow->type->size, 2);
	assert_int_equal(unconverted(narrow)->slot, 4);
	assert_int_equal(unconverted(program->clauses.items[1]->body->operands[0])->slot, 5);
	for (size_t i = 0; i < 3; i++)
		assert_int_equal(program->probes.items[i]->enablings.items[0].clause->index, i / 2);
}

static void a_variable_that_one_signature_makes_too_narrow_is_refused(void **state)
{
	struct fixture *fixture = *state;

	first_statement(fixture, "c, a { x = args->size; }");
	first_statement(fixture, "short x; a, c { x = args->size; }");
	try_to_compile(fixture, "a, c { x = args->size; }");
	assert_string_equal(fixture->diag.tag, "D_OP_INCOMPAT");
}

static void a_stepped_pointer_is_captured_where_it_was_read(void **state)
{
	struct fixture *fixture = *state;

	first_statement(fixture, "a { this->p = (int *)arg0; trace(*this->p++ + *++this->p); }");

	struct needs *needs = needs_analyse(fixture->program);

	assert_int_equal(needs->clauses->reads.count, 2);
	assert_int_equal(needs->clauses->reads.items[0]->address.offset, 0);
	assert_int_equal(needs->clauses->reads.items[1]->address.offset, 2 * sizeof(int));
	needs_free(needs);
}

static void providers_preview_everything_before_any_match(void **state)
{
	struct fixture *fixture = *state;

	first_statement(fixture, "a, b { arg0; } c { }");
	assert_int_equal(fixture->previews_before_match, 3);
	assert_int_equal(fixture->signature_requests, 0);
}

static void ordinary_names_leave_the_kernel_unasked(void **state)
{
	struct fixture *fixture = *state;

	first_statement(fixture, "struct later *p; int v[ENOENT]; struct later { int n; };"
				 "a /!seen/ { seen = (pid) - 1; Total = (seen) * sizeof(seen);"
				 "@[curthread, fds[0].fi_name] = sum(p->n); }");
	assert_int_equal(fixture->kernel_requests, 0);
}

static void kernel_types_are_found_when_needed(void **state)
{
	assert_loads_at(first_statement(*state, "a { curthread->flags; }"), IR_FACT, 6);
	assert_int_equal(first_statement(*state, "a { (count_t)-1; }")->integer, 0xffff);
	assert_int_equal(first_statement(*state, "a { sizeof(count_t) + TCP_CLOSE; }")->integer, 9);
}

static void a_kernel_symbol_is_a_load_at_a_constant(void **state)
{
	struct fixture *fixture = *state;
	const struct ir *load = first_statement(fixture, "a { `typed; }");

	assert_int_equal(load->kind, IR_LOAD);
	assert_int_equal(load->operands[0]->integer, SYMBOL_ADDRESS_IN_KERNEL);
	assert_int_equal(first_statement(fixture, "a { &m`untyped; }")->integer,
			 SYMBOL_ADDRESS_IN_KERNEL);
	load = first_statement(fixture, "a { (short)`untyped; }");
	assert_int_equal(load->kind, IR_LOAD);
	assert_int_equal(load->type->size, sizeof(short));
	assert_int_equal(load->operands[0]->integer, SYMBOL_ADDRESS_IN_KERNEL);
	try_to_compile(fixture, "a { (string)`untyped; }");
	assert_string_equal(fixture->diag.tag, "D_SYM_NOTYPES");
	try_to_compile(fixture, "a { trace(`untyped); }");
	assert_string_equal(fixture->diag.tag, "D_SYM_NOTYPES");
	try_to_compile(fixture, "a { trace(`untyped.member); }");
	assert_non_null(strstr(strbuf_text(&fixture->diag.text), "note: there are only a few"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_dead_arm_is_dropped),
		TEST(a_nested_member_is_one_load),
		TEST(a_translated_member_is_only_its_own_expression),
		TEST(args_make_one_clause_for_each_signature),
		TEST(a_variable_that_one_signature_makes_too_narrow_is_refused),
		TEST(a_stepped_pointer_is_captured_where_it_was_read),
		TEST(providers_preview_everything_before_any_match),
		TEST(ordinary_names_leave_the_kernel_unasked),
		TEST(kernel_types_are_found_when_needed),
		TEST(a_kernel_symbol_is_a_load_at_a_constant),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
