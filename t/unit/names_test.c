/* The table of names, looked up in the types and symbols of kernels that no guest boots. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <bpf/btf.h>
#include <cmocka.h>
#include <unistd.h>

#include "backend-tracefs/kernel/speller.h"
#include "backend-tracefs/system/live_system.h"

struct kernel {
	struct options options;
	struct btf *btf;
	struct strbuf kallsyms;
	struct system *system;
};

static int create_kernel(void **state)
{
	struct kernel *kernel = *state = xcalloc(1, sizeof(*kernel));

	kernel->btf = btf__new_empty();
	return 0;
}

static int free_kernel(void **state)
{
	struct kernel *kernel = *state;

	system_free(kernel->system);
	btf__free(kernel->btf);
	strbuf_free(&kernel->kallsyms);
	free(kernel);
	return 0;
}

/* Each parameter points to a struct. Their names are parted by blanks. */
static void add_function(struct kernel *kernel, const char *name, const char *structs)
{
	autofree char *names = xstrdup(structs);
	int pointers[MOST_PARAMETERS], count = 0;

	for (char *rest = names; rest;)
		pointers[count++] = btf__add_ptr(
			kernel->btf, btf__add_fwd(kernel->btf, strsep(&rest, " "), BTF_FWD_STRUCT));

	int prototype = btf__add_func_proto(kernel->btf, 0);

	for (int i = 0; i < count; i++)
		btf__add_func_param(kernel->btf, "parameter", pointers[i]);
	btf__add_func(kernel->btf, name, BTF_FUNC_GLOBAL, prototype);
	strbuf_printf(&kernel->kallsyms, "ffffffff81000000 T %s\n", name);
}

static struct kernel_types *load_types(const struct btf *btf)
{
	char folder[] = "/tmp/names-XXXXXX";
	autofree char *path = xasprintf("%s/vmlinux", mkdtemp(folder));
	FILE *file = fopen(path, "we");
	uint32_t size;
	const void *bytes = btf__raw_data(btf, &size);
	struct kernel_types *types = kernel_types_create_from(folder);

	assert_non_null(file);
	fwrite(bytes, 1, size, file);
	fclose(file);
	assert_null(kernel_types_absence(types));
	unlink(path);
	rmdir(folder);
	return types;
}

static struct system *boot(struct kernel *kernel)
{
	struct system *system = kernel->system = live_system_create(&kernel->options);

	strbuf_putc(&kernel->kallsyms, '\n');
	for (enum kernel_feature feature = 0; feature < FEATURE_COUNT; feature++)
		system->kernel.features[feature].is_known = true;
	system->kernel.types = load_types(kernel->btf);
	system->kernel.symbols = kernel_symbols_create(
		fmemopen(kernel->kallsyms.bytes, kernel->kallsyms.length, "r"));
	return system;
}

/* The fetch as the kernel is to get it, or why it cannot be made. */
static const char *spell(struct system *system, struct site site, const struct fetch *fetch)
{
	struct speller speller = { system, &system->arena, .site = site };
	const char *text = speller_spell(&speller, speller_resolve(&speller, fetch));

	return speller.obstacle ?: text;
}

static void a_moved_argument_is_fetched_from_its_old_place(void **state)
{
	add_function(*state, "notify_change", "dentry iattr");

	struct system *system = boot(*state);

	assert_string_equal(spell(system, FUNCTION(notify_change), ARG(2)), "$arg1:u64");
	assert_string_equal(spell(system, FUNCTION(notify_change), ARG(3)), "$arg3:u64");
}

static void or_from_its_new_one(void **state)
{
	add_function(*state, "notify_change", "mnt_idmap dentry iattr");
	assert_string_equal(spell(boot(*state), FUNCTION(notify_change), ARG(2)), "$arg2:u64");
}

static void a_function_that_lacks_an_argument_is_another_entry(void **state)
{
	add_function(*state, "tcp_reset", "sock");
	add_function(*state, "tcp_init_transfer", "sock other");

	struct system *system = boot(*state);

	assert_string_equal(system_function(system, FN_tcp_reset)->misfit,
			    "this kernel does not pass it the struct sk_buff");
	assert_null(system_function(system, FN_tcp_reset)->name);
	assert_null(system_function(system, FN_tcp_init_transfer)->name);
	assert_string_equal(system_function(system, FN_tcp_reset_without_segment)->name,
			    "tcp_reset");
}

/* As in struct sock before Linux 5.6, but for the last. */
static void a_bit_field_is_fetched_only_if_it_is_whole_bytes(void **state)
{
	struct btf *btf = ((struct kernel *)*state)->btf;
	int word = btf__add_int(btf, "unsigned int", sizeof(int), 0);

	btf__add_struct(btf, "sock", 520);
	btf__add_field(btf, "sk_protocol", word, 8 * 513, 8);
	btf__add_field(btf, "sk_type", word, 8 * 514, 16);
	btf__add_struct(btf, "sock_common", 4);
	btf__add_field(btf, "skc_state", word, 4, 8);

	struct system *system = boot(*state);
	struct site site = { .kind = SITE_FUNCTION };

	assert_string_equal(spell(system, site, MEMBER(ARG(1), sock, sk_protocol)),
			    "+513($arg1):u8");
	assert_string_equal(spell(system, site, MEMBER(ARG(1), sock, sk_type)), "+514($arg1):u16");
	assert_string_equal(spell(system, site, MEMBER(ARG(1), sock_common, skc_state)),
			    "sock_common.skc_state is not a number or a pointer in this kernel");
}

static void a_variable_that_is_listed_as_text_is_no_function(void **state)
{
	struct kernel *kernel = *state;

	add_function(kernel, "vfs_read", "file");
	strbuf_puts(&kernel->kallsyms, "ffffffff82000000 T _etext\n"
				       "ffffffff82a00000 T init_task\n"
				       "ffffffff83000000 T _sinittext\n"
				       "ffffffff83000100 T start_kernel\n"
				       "ffffffffc0000000 t loop_init\t[loop]\n");

	struct kernel_symbols *symbols = system_symbols(boot(kernel));

	assert_false(kernel_symbols_find(symbols, NULL, "init_task")->is_code);
	assert_true(kernel_symbols_find(symbols, NULL, "vfs_read")->is_code);
	assert_true(kernel_symbols_find(symbols, NULL, "start_kernel")->is_code);
	assert_true(kernel_symbols_find(symbols, NULL, "loop_init")->is_code);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, create_kernel, free_kernel)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_moved_argument_is_fetched_from_its_old_place),
		TEST(or_from_its_new_one),
		TEST(a_function_that_lacks_an_argument_is_another_entry),
		TEST(a_bit_field_is_fetched_only_if_it_is_whole_bytes),
		TEST(a_variable_that_is_listed_as_text_is_no_function),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
