/* A later run gets kallsyms's answers without reading it, but only while they still hold. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#include "backend-tracefs/system/kept_symbols.h"
#include "dcore/base/alloc.h"

#define START "0000000000001000 A per_cpu\nffffffff81000000 T _stext\n"
#define REST                                      \
	"ffffffff81000010 t twice\n"              \
	"ffffffff81000020 t twice\n"              \
	"ffffffff81000030 t copied.isra.0\n"      \
	"ffffffff81000040 t copied.constprop.0\n" \
	"ffffffff82000000 D variable\n"           \
	"ffffffffc0000000 t inside\t[disk]\n"     \
	"ffffffffc0001000 t program\t[bpf]\n"

struct machine {
	char *folder, *modules, *disk, *other, *file;
	struct boot_cache cache;
	struct kernel_symbols *symbols;
};

static void end_run(struct machine *machine)
{
	kernel_symbols_free(machine->symbols);
	boot_cache_close(&machine->cache);
	machine->cache = (struct boot_cache){ 0 };
}

/* With START alone, an answer can only have been kept. */
static struct kernel_symbols *run(struct machine *machine, const char *kallsyms)
{
	end_run(machine);
	boot_cache_open(&machine->cache, (const char *const[]){ machine->folder, NULL });
	machine->symbols = kernel_symbols_create(fmemopen((char *)kallsyms, strlen(kallsyms), "r"));
	kept_symbols_attach(machine->symbols, &machine->cache, machine->modules);
	return machine->symbols;
}

static int set_up(void **state)
{
	struct machine *machine = *state = xcalloc(1, sizeof(*machine));

	machine->folder = xstrdup(P_tmpdir "/kept-symbols-XXXXXX");
	assert_non_null(mkdtemp(machine->folder));
	machine->modules = xasprintf("%s/module", machine->folder);
	machine->disk = xasprintf("%s/disk", machine->modules);
	machine->other = xasprintf("%s/other", machine->folder);
	machine->file = xasprintf("%s/dtracefs-%u", machine->folder, geteuid());
	return mkdir(machine->modules, 0700) | mkdir(machine->disk, 0700) |
	       mkdir(machine->other, 0700);
}

static int tear_down(void **state)
{
	autofree struct machine *machine = *state;
	char *paths[] = { machine->file, machine->other, machine->disk, machine->modules,
			  machine->folder };

	end_run(machine);
	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		remove(paths[i]);
		free(paths[i]);
	}
	return 0;
}

static void check_symbol(const struct kernel_symbol *symbol, struct kernel_symbol expected)
{
	assert_non_null(symbol);
	assert_int_equal(symbol->address, expected.address);
	assert_string_equal(symbol->name, expected.name);
	assert_string_equal(symbol->module, expected.module);
	assert_int_equal(symbol->is_code, expected.is_code);
}

static void check_answers(struct kernel_symbols *symbols)
{
	size_t copies;

	check_symbol(kernel_symbols_find(symbols, NULL, "per_cpu"),
		     (struct kernel_symbol){ 0x1000, "per_cpu", "vmlinux", .is_code = false });
	check_symbol(
		kernel_symbols_find(symbols, NULL, "twice"),
		(struct kernel_symbol){ 0xffffffff81000010, "twice", "vmlinux", .is_code = true });
	check_symbol(kernel_symbols_find(symbols, "vmlinux", "variable"),
		     (struct kernel_symbol){ 0xffffffff82000000, "variable", "vmlinux",
					     .is_code = false });
	check_symbol(
		kernel_symbols_find(symbols, NULL, "inside"),
		(struct kernel_symbol){ 0xffffffffc0000000, "inside", "disk", .is_code = true });
	check_symbol(kernel_symbols_find_copy(symbols, "copied", &copies),
		     (struct kernel_symbol){ 0xffffffff81000040, "copied.constprop.0", "vmlinux",
					     .is_code = true });
	assert_int_equal(copies, 2);
	assert_int_equal(kernel_symbols_count(symbols, "twice"), 2);
	assert_null(kernel_symbols_find(symbols, "vmlinux", "inside"));
	assert_null(kernel_symbols_find(symbols, NULL, "absent"));
}

static void kept_answers_are_the_same(void **state)
{
	check_answers(run(*state, START REST));
	check_answers(run(*state, START));
}

static void a_module_that_is_loaded_again_ends_them(void **state)
{
	struct machine *machine = *state;

	check_answers(run(machine, START REST));
	assert_int_equal(rename(machine->other, machine->disk), 0);

	struct kernel_symbols *symbols = run(machine, START "ffffffffc0008000 t absent\t[disk]\n");

	assert_null(kernel_symbols_find(symbols, NULL, "inside"));
	assert_non_null(kernel_symbols_find(symbols, NULL, "absent"));
}

static void code_outside_modules_is_not_kept(void **state)
{
	assert_non_null(kernel_symbols_find(run(*state, START REST), NULL, "program"));
	assert_null(kernel_symbols_find(run(*state, START), NULL, "program"));
}

static void hidden_addresses_are_neither_kept_nor_shown(void **state)
{
	static const char hidden[] = "0000000000000000 T _stext\n0000000000000000 D variable\n";

	assert_int_equal(kernel_symbols_find(run(*state, hidden), "vmlinux", "variable")->address,
			 0);
	check_answers(run(*state, START REST));
	assert_int_equal(kernel_symbols_find(run(*state, hidden), "vmlinux", "variable")->address,
			 0);
}

static void nothing_is_kept_if_the_modules_cannot_be_listed(void **state)
{
	assert_int_equal(rmdir(((struct machine *)*state)->disk), 0);
	check_answers(run(*state, START REST));
	assert_null(kernel_symbols_find(run(*state, START), NULL, "twice"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(kept_answers_are_the_same),
		TEST(a_module_that_is_loaded_again_ends_them),
		TEST(code_outside_modules_is_not_kept),
		TEST(hidden_addresses_are_neither_kept_nor_shown),
		TEST(nothing_is_kept_if_the_modules_cannot_be_listed),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
