/* What the VM makes of firings that only a kernel gives: threads, snapshots, stacks and flow. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "dcore/compile.h"
#include "dcore/output/printer.h"
#include "dcore/vm/vm.h"

enum {
	ENTRY = FIRST_FBT_ID,
	RETURN,
	FUNCTION_SIZE = 0x100,
	BUFFER = 0x7000,
};

struct bench {
	struct provider provider;
	struct probe probes[2];
	struct host host;
	struct options options;
	struct program *program;
	struct printer *printer;
	struct vm *vm;
	FILE *out; /* results and messages alike */
	char *text;
	size_t length;
};

static int match(struct provider *provider, const struct probe_description *description,
		 probe_list *matches, UNUSED struct diag *diag)
{
	struct bench *bench = CONTAINER_OF(provider, struct bench, provider);

	for (size_t i = 0; i < COUNT_OF(bench->probes); i++)
		if (probe_matches(description, &bench->probes[i]))
			vec_push(matches, &bench->probes[i]);
	return 0;
}

/* Each thread has its own address space, and nothing else is known of it. */
static const char *fact(UNUSED struct host *host, const struct firing *firing, enum fact fact,
			UNUSED int64_t index, union scalar_or_text *value)
{
	value->integer = firing->tid;
	return fact == FACT_ADDRESS_SPACE ? NULL : "the bench does not know";
}

static struct symbol_name name_address(UNUSED struct host *host, uint64_t address_space,
				       uint64_t address)
{
	static const char *const functions[] = { NULL, "one", "two" };

	if (address / FUNCTION_SIZE >= COUNT_OF(functions))
		return (struct symbol_name){ 0 };
	return (struct symbol_name){ address_space ? "prog" : "vmlinux",
				     functions[address / FUNCTION_SIZE], address % FUNCTION_SIZE };
}

/* The kernel has counted 5 more events with key "k" each time that it is asked about @kernel. */
static void refresh(struct host *host, const struct aggregation *aggregation)
{
	if (!strcmp(aggregation->name, "kernel"))
		vm_merge_row(CONTAINER_OF(host, struct bench, host)->vm, aggregation,
			     &(union scalar_or_text){ .text = "k" }, 5, int128_of(50));
}

static struct bench *start(const char *script)
{
	struct bench *bench = xcalloc(1, sizeof(*bench));
	struct source source = {
		.name = "bench", .text = script, .length = strlen(script), .part = PART_NAME
	};
	DIAG(diag);

	bench->provider.match = match;
	bench->probes[0] = (struct probe){ ENTRY, &bench->provider, "fbt", "m", "f", "entry" };
	bench->probes[1] = (struct probe){ RETURN, &bench->provider, "fbt", "m", "f", "return" };
	bench->host =
		(struct host){ .fact = fact, .name_address = name_address, .refresh = refresh };
	options_init(&bench->options);
	bench->options.quiet = true;
	bench->program = compile(
		&(struct compile_request){
			.sources = &source,
			.source_count = 1,
			.options = &bench->options,
			.providers = &(struct provider *){ &bench->provider },
			.provider_count = 1,
		},
		&diag);
	assert_string_equal(strbuf_text(&diag.text), "");
	bench->out = open_memstream(&bench->text, &bench->length);
	bench->printer =
		text_printer_create(&bench->options, &bench->host, bench->out, bench->out, NULL);
	bench->vm = vm_create(bench->program, &bench->host, bench->printer);
	return bench;
}

static void fire(struct bench *bench, uint32_t id, struct firing firing)
{
	firing.probe = program_find_probe(bench->program, id);
	vm_fire(bench->vm, &firing);
}

/* Ends the run, and returns what it printed. */
static char *finish(struct bench *bench)
{
	vm_finish(bench->vm);
	vm_free(bench->vm);
	bench->printer->free(bench->printer);
	program_free(bench->program);
	fclose(bench->out);

	char *text = bench->text;

	free(bench);
	return text;
}

static void expect(struct bench *bench, const char *expected)
{
	autofree char *text = finish(bench);

	assert_string_equal(text, expected);
}

static const char threads_script[] = "entry { self->n = arg0; self->a[1] = arg0; }"
				     "return { printf(\"%d%d \", self->n, self->a[1]); }";

static void threads_and_idle_cpus_have_their_own_variables(UNUSED void **state)
{
	struct bench *bench = start(threads_script);

	fire(bench, ENTRY, (struct firing){ .tid = 1, .slots = { 1 } });
	fire(bench, ENTRY, (struct firing){ .tid = 0, .cpu = 0, .slots = { 2 } });
	fire(bench, ENTRY, (struct firing){ .tid = 0, .cpu = 1, .slots = { 3 } });
	fire(bench, RETURN, (struct firing){ .tid = 1, .cpu = 1 });
	fire(bench, RETURN, (struct firing){ .tid = 0, .cpu = 0 });
	fire(bench, RETURN, (struct firing){ .tid = 0, .cpu = 1 });
	fire(bench, RETURN, (struct firing){ .tid = 2 });
	expect(bench, "11 22 33 00 \n");
}

static void variables_follow_exec_and_end_with_their_thread(UNUSED void **state)
{
	struct bench *bench = start(threads_script);

	fire(bench, ENTRY, (struct firing){ .tid = 1, .slots = { 1 } });
	fire(bench, ENTRY, (struct firing){ .tid = 2, .slots = { 2 } });
	vm_renumber_thread(bench->vm, 2, 1);
	fire(bench, RETURN, (struct firing){ .tid = 2 });
	fire(bench, RETURN, (struct firing){ .tid = 1 });
	vm_forget_thread(bench->vm, 1);
	fire(bench, RETURN, (struct firing){ .tid = 1 });
	expect(bench, "00 22 00 \n");
}

static void threads_that_come_and_go_use_up_nothing(UNUSED void **state)
{
	autofree char *script = xasprintf("#pragma D option dynvarsize=64\n%s", threads_script);
	struct bench *bench = start(script);

	fire(bench, ENTRY, (struct firing){ .tid = 1, .slots = { 7 } });
	for (int32_t tid = 2; tid < 5000; tid++) {
		fire(bench, ENTRY, (struct firing){ .tid = tid, .slots = { 1 } });
		if (tid % 2)
			fire(bench, ENTRY, (struct firing){ .tid = tid });
		else
			vm_forget_thread(bench->vm, tid);
	}
	fire(bench, RETURN, (struct firing){ .tid = 1 });
	expect(bench, "77 \n");
}

/* What the clauses print when the process's "abcdef" was captured as `snapshot` says. */
static void expect_read(const char *clauses, struct snapshot snapshot, const char *expected)
{
	struct bench *bench = start(clauses);
	struct snapshot snapshots[] = { snapshot, snapshot };

	for (size_t i = 0; i < COUNT_OF(snapshots); i++) {
		snapshots[i].space = SPACE_USER;
		snapshots[i].address = BUFFER;
		snapshots[i].bytes = (const uint8_t *)"abcdef";
	}
	snapshots[0].size = 1; /* a shorter one must not hide it */
	fire(bench, ENTRY,
	     (struct firing){ .snapshots = snapshots, .snapshot_count = 2, .slots = { BUFFER } });

	autofree char *text = finish(bench);

	if (!strstr(text, expected))
		fail_msg("%s printed %s", clauses, text);
}

static void text_is_read_only_as_far_as_it_was_captured(UNUSED void **state)
{
	const char *whole = "entry { printf(\"<%s>\", copyinstr(arg0)); }";

	expect_read(whole, (struct snapshot){ .size = 7 }, "<abcdef>");
	expect_read(whole, (struct snapshot){ .size = 3, .ends_string = true }, "<abc>");
	expect_read(whole, (struct snapshot){ .size = 3 },
		    "(0x7003) (the bytes from there on were not");
	expect_read(whole, (struct snapshot){ .size = 3, .fault_follows = true },
		    "invalid address (0x7003) in action #1 at bench:1");
	expect_read("entry { printf(\"<%s>\", copyinstr(arg0 + 1, 2)); }",
		    (struct snapshot){ .size = 3 }, "<bc>");
}

static void copyin_needs_every_byte_unless_it_becomes_a_string(UNUSED void **state)
{
	struct snapshot four = { .size = 4 };

	expect_read("#pragma D option strsize=5\n"
		    "entry { printf(\"<%s>\", stringof(copyin(arg0, 1 << 30 | arg0))); }",
		    four, "<abcd>");
	expect_read("entry { copyin(arg0, 5); }", four, "were not captured");
	expect_read("entry { this->p = (char *)copyin(arg0, 4); }"
		    "entry { printf(\"<%c>\", this->p[3]); }",
		    four, "<d>");
	expect_read("entry { trace(*(char *)arg0); }", four, "invalid address (0x7000)");
}

static void an_unknown_fact_is_an_error_with_its_reason(UNUSED void **state)
{
	expect_read("entry { trace(pid); }", (struct snapshot){ 0 },
		    "fbt:m:f:entry): the bench does not know in action #1");
}

static void symbols_merge_by_name(UNUSED void **state)
{
	static const int64_t addresses[] = { 0x101, 0x102, 0x103, 0x210, 0x210, 0x900 };
	struct bench *bench =
		start("entry { @f[func(arg0)] = max(arg0); @m[mod(arg0)] = count(); "
		      "@u[ufunc(arg0)] = count(); }"
		      "return { trunc(@u, 1); printa(\"%a=%@x \", @f); printa(\"%a=%@d \", @m);"
		      "	printa(\"%A=%@d \", @u); printf(\"%a %A %a\", 0x104, 0x200, 4); }");

	for (size_t i = 0; i < COUNT_OF(addresses); i++)
		fire(bench, ENTRY, (struct firing){ .tid = 1 + i, .slots = { addresses[i] } });
	fire(bench, RETURN, (struct firing){ .tid = 1 });
	expect(bench, "vmlinux`one=103 vmlinux`two=210 0x900=900 0x900=1 vmlinux=5 prog`one=3 "
		      "vmlinux`one+0x4 prog`two vmlinux`0x4\n");
}

static void stacks_print_a_frame_to_a_line(UNUSED void **state)
{
	struct bench *bench = start("#pragma D option stackindent=2\n"
				    "entry { ustack(1); @[stack()] = count(); }");
	struct stack_trace trace = { (const uint64_t[]){ 0x108, 0x200 }, 2 };

	fire(bench, ENTRY, (struct firing){ .tid = 1, .stack = trace, .ustack = trace });
	expect(bench, "\n  prog`one+0x8\n"
		      "\n\n  vmlinux`one+0x8\n  vmlinux`two\n                1\n");
}

static void flow_indents_each_thread_by_its_own_calls(UNUSED void **state)
{
	struct bench *bench = start("#pragma D option flowindent\n entry, return { }");

	bench->options.quiet = false;
	fire(bench, ENTRY, (struct firing){ .tid = 1 });
	fire(bench, ENTRY, (struct firing){ .tid = 2 });
	fire(bench, ENTRY, (struct firing){ .tid = 1, .cpu = 1 });
	fire(bench, RETURN, (struct firing){ .tid = 1 });

	autofree char *expected = xasprintf("%-45s\n%-46s\n%-46s\n%-46s\n%-46s\n\n", "CPU FUNCTION",
					    "  0  -> f", "  0  -> f", "  1    -> f", "  0    <- f");

	expect(bench, expected);
}

static void kernel_counts_join_the_firings_that_it_missed(UNUSED void **state)
{
	struct bench *bench = start("entry { @kernel[\"k\"] = avg(arg0); }"
				    "return { printa(\"%s %@d\", @kernel); }");

	bench->program->probes.items[0]->enablings.items[0].in_kernel = true;
	fire(bench, ENTRY, (struct firing){ .slots = { 9000 } });
	fire(bench, ENTRY, (struct firing){ .slots = { 70 }, .missed_by_kernel = true });
	fire(bench, RETURN, (struct firing){ 0 });
	expect(bench, "k 20\n");
}

static void a_stack_that_an_option_cuts_is_marked(UNUSED void **state)
{
	static const uint64_t frames[] = { 0x100, 0x200, 0x101 };
	struct bench *bench = start("#pragma D option stackframes=2\n"
				    "#pragma D option stackindent=0\n"
				    "fbt:::entry { stack(); } fbt:::return { stack(2); }");

	fire(bench, ENTRY, (struct firing){ .stack = { frames, 2 } });
	fire(bench, ENTRY, (struct firing){ .stack = { frames, 3 } });
	fire(bench, RETURN, (struct firing){ .stack = { frames, 3 } });
	expect(bench, "\nvmlinux`one\nvmlinux`two\n"
		      "\nvmlinux`one\nvmlinux`two\n...\n"
		      "\nvmlinux`one\nvmlinux`two\n\n");
}

static void expect_after_loss(uint32_t id, uint8_t loss, bool keeps_self, bool keeps_array)
{
	struct bench *bench = start("fbt:::entry { self->x = 1; by_id[7] = 2; }"
				    "fbt:::return /self->x/ { printf(\"self \"); }"
				    "fbt:::return /by_id[7]/ { printf(\"array \"); }");
	autofree uint8_t *losses = xcalloc(bench->program->probes.count, sizeof(*losses));
	size_t index = program_find_probe(bench->program, id)->index;

	fire(bench, ENTRY, (struct firing){ .tid = 1 });
	losses[index] = loss;
	vm_set_gap(bench->vm, losses);
	losses[index] = 0;
	vm_set_gap(bench->vm, losses);
	fire(bench, RETURN, (struct firing){ .tid = 1 });

	autofree char *text = finish(bench);

	assert_int_equal(strstr(text, "self ") != NULL, keeps_self);
	assert_int_equal(strstr(text, "array ") != NULL, keeps_array);
}

static void misses_discard_only_what_they_could_have_changed(UNUSED void **state)
{
	expect_after_loss(ENTRY, MISSED_HITS, false, false);
	expect_after_loss(ENTRY, MISSED_INTERRUPTS, true, false);
	expect_after_loss(RETURN, MISSED_HITS, true, true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(threads_and_idle_cpus_have_their_own_variables),
		cmocka_unit_test(variables_follow_exec_and_end_with_their_thread),
		cmocka_unit_test(threads_that_come_and_go_use_up_nothing),
		cmocka_unit_test(a_stack_that_an_option_cuts_is_marked),
		cmocka_unit_test(misses_discard_only_what_they_could_have_changed),
		cmocka_unit_test(text_is_read_only_as_far_as_it_was_captured),
		cmocka_unit_test(copyin_needs_every_byte_unless_it_becomes_a_string),
		cmocka_unit_test(an_unknown_fact_is_an_error_with_its_reason),
		cmocka_unit_test(symbols_merge_by_name),
		cmocka_unit_test(stacks_print_a_frame_to_a_line),
		cmocka_unit_test(flow_indents_each_thread_by_its_own_calls),
		cmocka_unit_test(kernel_counts_join_the_firings_that_it_missed),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
