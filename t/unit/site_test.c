/* Which function stands behind a stable probe, in kernels whose compilers have made copies. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "backend-tracefs/providers/providers.h"
#include "backend-tracefs/system/live_system.h"

/* A kernel with kprobes and these functions, which are parted by blanks. */
struct kernel {
	struct options options;
	struct catalog catalog;
	struct system *system;
	struct strbuf kallsyms;
};

static struct system *boot(struct kernel *kernel, const char *functions)
{
	autofree char *names = xstrdup(functions);

	*kernel = (struct kernel){ .catalog.machine = NULL };
	for (char *rest = names; rest;)
		strbuf_printf(&kernel->kallsyms, "ffffffff81000000 t %s\n", strsep(&rest, " "));
	kernel->system = live_system_create(&kernel->options);
	kernel->system->kernel.events = &kernel->catalog;
	kernel->system->kernel.features[FEATURE_KPROBE].is_known = true;
	kernel->system->kernel.symbols = kernel_symbols_create(
		fmemopen(kernel->kallsyms.bytes, kernel->kallsyms.length, "r"));
	return kernel->system;
}

static void halt(struct kernel *kernel)
{
	kernel->system->kernel.events = NULL;
	system_free(kernel->system);
	strbuf_free(&kernel->kallsyms);
}

static void expect_choice(const char *functions, const char *expected)
{
	struct kernel kernel;
	const char *name = site_resolve(boot(&kernel, functions), FUNCTION(filp_flush)).name;

	assert_string_equal(name ?: "none", expected);
	halt(&kernel);
}

static void the_first_alternative_that_exists_is_chosen(UNUSED void **state)
{
	expect_choice("filp_close filp_flush", "filp_flush");
	expect_choice("filp_close filp_flusher", "filp_close");
	expect_choice("filp_close filp_flush.isra.0", "filp_flush.isra.0");
}

static void a_function_is_chosen_before_its_copy(UNUSED void **state)
{
	expect_choice("filp_flush.constprop.0 filp_flush", "filp_flush");
}

static void a_piece_of_a_function_is_no_copy(UNUSED void **state)
{
	expect_choice("filp_flush.part.0 filp_flush.cold filp_flush.isra.0.cold "
		      "filp_flush.isra.0.part.0 filp_close.part.0.isra.0",
		      "none");
}

static size_t count_matches(struct kernel_provider *provider, const char *provider_name,
			    const char *name, struct diag *diag)
{
	struct probe_description description = {
		.provider = provider_name, .module = "", .function = "", .name = name
	};
	probe_list matches = { 0 };

	provider->provider.match(&provider->provider, &description, &matches, diag);

	size_t count = matches.count;

	vec_free(&matches);
	return count;
}

/* `refusal` is part of the error, or NULL if the probe must match. */
static void expect_match(struct kernel_provider *(*create)(struct provider_context *),
			 const char *provider_name, const char *name, const char *functions,
			 const char *refusal)
{
	struct kernel kernel;
	struct provider_context context = { .system = boot(&kernel, functions) };
	struct kernel_provider *provider = create(&context);
	DIAG(diag);

	assert_int_equal(count_matches(provider, provider_name, name, &diag), !refusal);
	if (refusal && !strstr(strbuf_text(&diag.text), refusal))
		fail_msg("%s", strbuf_text(&diag.text));
	provider->free(provider);
	halt(&kernel);
}

static void arguments_are_not_read_from_a_copy(UNUSED void **state)
{
	expect_match(udp_provider_create, "udp", "send", "ip_send_skb", NULL);
	expect_match(udp_provider_create, "udp", "send", "ip_send_skb.isra.0",
		     "the arguments of ip_send_skb()");
}

static void nor_is_an_optional_site_left_out_for_being_one(UNUSED void **state)
{
	expect_match(udp_provider_create, "udp", "send", "ip_send_skb ip6_send_skb.constprop.0",
		     "the arguments of ip6_send_skb()");
}

static void a_copy_serves_where_no_argument_can_have_moved(UNUSED void **state)
{
	expect_match(proc_provider_create, "proc", "lwp-start", "schedule_tail.isra.0", NULL);
	expect_match(proc_provider_create, "proc", "exec", "do_execveat_common.isra.0", NULL);
}

static void one_of_several_copies_would_miss_calls(UNUSED void **state)
{
	expect_match(proc_provider_create, "proc", "exec",
		     "do_execveat_common.constprop.0 do_execveat_common.constprop.1", "2 copies");
}

static void a_name_that_two_functions_have_is_refused(UNUSED void **state)
{
	expect_match(udp_provider_create, "udp", "send", "ip_send_skb ip_send_skb",
		     "shares its name");
}

/* Of vminfo's probes, 2 are on this function, 4 on another, and the rest are not in Linux. */
static void a_pattern_tells_once_of_what_this_kernel_lacks(UNUSED void **state)
{
	struct kernel kernel;
	struct provider_context context = { .system = boot(&kernel, "handle_mm_fault") };
	struct kernel_provider *provider = vminfo_provider_create(&context);
	DIAG(diag);

	assert_int_equal(count_matches(provider, "vminfo", "*_fault", &diag), 2);
	assert_string_equal(strbuf_text(&context.warnings), "");
	for (int i = 0; i < 2; i++)
		assert_int_equal(count_matches(provider, "vminfo", "", &diag), 2);
	assert_string_equal(strbuf_text(&context.warnings),
			    "left out 4 of vminfo's probes, which this kernel cannot give: "
			    "vminfo:::pgin cannot fire: it needs a probe on submit_bio(), but the "
			    "kernel has no such function\n");
	strbuf_free(&context.warnings);
	provider->free(provider);
	halt(&kernel);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_first_alternative_that_exists_is_chosen),
		cmocka_unit_test(a_function_is_chosen_before_its_copy),
		cmocka_unit_test(a_piece_of_a_function_is_no_copy),
		cmocka_unit_test(arguments_are_not_read_from_a_copy),
		cmocka_unit_test(nor_is_an_optional_site_left_out_for_being_one),
		cmocka_unit_test(a_copy_serves_where_no_argument_can_have_moved),
		cmocka_unit_test(one_of_several_copies_would_miss_calls),
		cmocka_unit_test(a_name_that_two_functions_have_is_refused),
		cmocka_unit_test(a_pattern_tells_once_of_what_this_kernel_lacks),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
