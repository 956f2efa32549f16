/* The files of a traced process are anybody's, and the tracer reads them as root. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#include "backend-tracefs/process/spaces.h"
#include "backend-tracefs/user/instructions.h"
#include "backend-tracefs/user/jit_map.h"
#include "backend-tracefs/user/unwind.h"

enum {
	SYMBOLS = 1,
	NAMES,
	SECTION_NAMES,
	SECTION_COUNT,
	CODE_SIZE = 256
};

/* An ELF file: this, then its symbols, then their names. It is all loaded at address 0. */
struct start {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	Elf64_Shdr sections[SECTION_COUNT];
	char section_names[32];
	uint32_t code[CODE_SIZE / 4];
};

#define CODE offsetof(struct start, code)

struct draft {
	struct start start;
	VEC(Elf64_Sym) symbols;
	struct strbuf names;
	void (*spoil)(struct start *start); /* or NULL */
	off_t hole;			    /* is added at the end */
};

static void add_function(struct draft *draft, const char *name, uint64_t address, uint64_t size)
{
	vec_push(&draft->symbols,
		 (Elf64_Sym){ draft->names.length, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, 1,
			      address, size });
	strbuf_add(&draft->names, name, strlen(name) + 1);
}

static void lay_out(struct draft *draft, int machine)
{
	struct start *start = &draft->start;
	size_t table_size = draft->symbols.count * sizeof(Elf64_Sym);

	start->header = (Elf64_Ehdr){
		{ ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		ET_DYN,
		machine,
		EV_CURRENT,
		.e_phoff = offsetof(struct start, segment),
		.e_shoff = offsetof(struct start, sections),
		.e_phnum = 1,
		.e_shnum = SECTION_COUNT,
		.e_shstrndx = SECTION_NAMES,
	};
	start->segment = (Elf64_Phdr){ PT_LOAD, PF_X, .p_filesz = sizeof(*start),
				       .p_memsz = sizeof(*start) };
	start->sections[SYMBOLS] = (Elf64_Shdr){ 1, SHT_SYMTAB, .sh_offset = sizeof(*start),
						 .sh_size = table_size, .sh_link = NAMES };
	start->sections[NAMES] =
		(Elf64_Shdr){ 0, SHT_STRTAB, .sh_offset = sizeof(*start) + table_size,
			      .sh_size = draft->names.length };
	start->sections[SECTION_NAMES] =
		(Elf64_Shdr){ 0, SHT_STRTAB, .sh_offset = offsetof(struct start, section_names),
			      .sh_size = sizeof(start->section_names) };
	memcpy(start->section_names + 1, ".symtab", sizeof(".symtab"));
	if (draft->spoil)
		draft->spoil(start);
}

/* Frees the draft. */
static struct object *open_draft(struct draft *draft, int machine)
{
	autoclose int fd = memfd_create("draft", 0);
	autofree char *path = xasprintf("/proc/self/fd/%d", fd);
	struct object *object = object_create(path, 0);
	STRBUF(file);

	lay_out(draft, machine);
	strbuf_add(&file, &draft->start, sizeof(draft->start));
	strbuf_add(&file, draft->symbols.items, draft->symbols.count * sizeof(Elf64_Sym));
	strbuf_add(&file, draft->names.bytes, draft->names.length);
	assert_int_equal(write(fd, file.bytes, file.length), file.length);
	assert_int_equal(ftruncate(fd, file.length + draft->hole), 0);
	object_open(object, path, false);
	vec_free(&draft->symbols);
	strbuf_free(&draft->names);
	return object;
}

static void huge_symbol_table(struct start *start)
{
	start->sections[SYMBOLS].sh_size = sizeof(Elf64_Sym) << 28;
}

static void huge_name_table(struct start *start)
{
	start->sections[NAMES].sh_size = UINT64_C(1) << 32;
}

static void endless_last_name(struct start *start)
{
	start->sections[NAMES].sh_size--;
}

static void compressed_names(struct start *start)
{
	start->sections[NAMES].sh_flags = SHF_COMPRESSED;
}

static void countless_sections(struct start *start)
{
	start->header.e_shnum = 0;
	start->sections[0].sh_size = 1 << 17;
}

static void huge_note(struct start *start)
{
	start->segment = (Elf64_Phdr){ PT_NOTE, .p_filesz = UINT64_C(1) << 32 };
}

static void a_file_that_claims_too_much_is_not_read(UNUSED void **state)
{
	void (*const spoilers[])(struct start *) = { NULL,
						     huge_symbol_table,
						     huge_name_table,
						     endless_last_name,
						     compressed_names,
						     countless_sections,
						     huge_note };

	for (size_t i = 0; i < COUNT_OF(spoilers); i++) {
		struct draft draft = { .spoil = spoilers[i], .hole = (off_t)1 << 34 };

		add_function(&draft, "work", CODE, 1);

		struct object *object = open_draft(&draft, EM_X86_64);

		assert_int_equal(object->elf != NULL, !spoilers[i]);
		assert_int_equal(object_symbols(object)->count, !spoilers[i]);
		object_free(object);
	}
}

static void one_long_name_is_not_copied_for_every_symbol(UNUSED void **state)
{
	struct draft draft = { 0 };
	STRBUF(name);

	strbuf_repeat(&name, 'x', 1 << 16);
	add_function(&draft, name.bytes, CODE, 1);
	for (Elf64_Sym first = draft.symbols.items[0]; draft.symbols.count < 1000;)
		vec_push(&draft.symbols, first);

	struct object *object = open_draft(&draft, EM_X86_64);

	assert_in_range(object_symbols(object)->count, 1, 10);
	object_free(object);
}

static const char *title_at(struct object *object, uint64_t address)
{
	return symbol_title(object, object_symbol_at(object, address));
}

/* Template arguments: a<int, int>, a<a<int, int>, a<int, int>> and so on. `a` is substitution N. */
static char *doubling_name(const char *start, int n, const char *end)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	STRBUF(name);

	strbuf_printf(&name, "%s1aIiiE", start);
	for (const char *last = digits + n + 1; *last; last++)
		strbuf_printf(&name, "S%d_IS%c_S%c_E", n, *last, *last);
	strbuf_puts(&name, end);
	return strbuf_take(&name);
}

static void a_name_that_demangles_without_end_stays_mangled(UNUSED void **state)
{
	autofree char *doubling = doubling_name("_Z1fI", 0, "Evv");
	/* Nothing is printed while a pack expansion is searched for its pack. */
	autofree char *silent = doubling_name("_Z1fIDp1bI", 1, "EEvv");
	struct draft draft = { 0 };

	add_function(&draft, "_ZN5store4Till4ringEi", CODE, 1);
	add_function(&draft, doubling, CODE + 8, 1);
	add_function(&draft, "_RNvC5store4ring", CODE + 16, 1);
	add_function(&draft, "_ZN5store4open17h0123456789abcdefE", CODE + 24, 1);
	add_function(&draft, "_Zero", CODE + 32, 1);
	add_function(&draft, silent, CODE + 40, 1);

	struct object *object = open_draft(&draft, EM_X86_64);

	assert_string_equal(title_at(object, CODE), "store::Till::ring");
	assert_string_equal(title_at(object, CODE + 8), doubling);
	assert_string_equal(title_at(object, CODE + 16), "store::ring");
	assert_string_equal(title_at(object, CODE + 24), "store::open");
	assert_string_equal(title_at(object, CODE + 32), "_Zero");
	assert_string_equal(title_at(object, CODE + 40), silent);
	object_free(object);
}

static void a_go_program_with_no_known_instruction_set_is_walked(UNUSED void **state)
{
	const struct instruction_set *code = instruction_set_native();
	uint64_t registers[MOST_REGISTERS] = { 0 }, frames[4];
	struct user_state user = { PERF_SAMPLE_REGS_ABI_64, .registers = registers };
	struct space *space = space_create(1);
	struct draft draft = { 0 };

	add_function(&draft, "runtime.text", CODE, 0);
	add_function(&draft, "main.work", CODE + 16, 64);
	add_function(&draft, "runtime.etext", CODE + CODE_SIZE, 0);

	struct object *object = open_draft(&draft, EM_PPC64);

	for (unsigned i = 0; i < code->register_count; i++)
		if (code->register_numbers[i] == code->program_counter)
			registers[i] = CODE + 20;
	space_map(space, (struct mapping){ 0, sizeof(struct start), 0, object, true });
	assert_int_equal(unwind(space, &user, frames, COUNT_OF(frames), NULL), 2);
	assert_int_equal(frames[0], CODE + 20);
	assert_int_equal(frames[1], FRAME_MORE);
	space_free(space);
	object_free(object);
}

static void a_cold_part_may_begin_with_the_bodys_data(UNUSED void **state)
{
	/* ldr w0, +8; b +16; the word that is loaded; ret; ret; ret */
	struct draft draft = { .start.code = { 0x18000040, 0x14000004, 0, 0xd65f03c0, 0xd65f03c0,
					       0xd65f03c0 } };
	struct function_code code;

	add_function(&draft, "work.cold", CODE + 8, 16);

	struct object *object = open_draft(&draft, EM_AARCH64);

	assert_true(function_decode(object, (struct code_range){ CODE, 16 }, &code));
	assert_int_equal(code.cold.start, CODE + 8);
	function_code_free(&code);
	object_free(object);
}

static char *map_path(void)
{
	return xasprintf("/tmp/perf-%d.map", getpid());
}

static bool has_generated_name(void)
{
	struct jit_map *map = jit_map_create(getpid());
	struct symbol_name name;
	bool is_named = jit_map_name(map, 0x100, &name);

	jit_map_free(map);
	return is_named;
}

static void assert_not_opened(const char *path)
{
	struct object *object = object_create(path, 0);

	object_open(object, path, false);
	assert_int_equal(object->fd, -1);
	object_free(object);
}

/* A debug link can name any of these, and so can a symbolic link in a mapped file's place. */
static void only_files_that_hold_data_are_opened(UNUSED void **state)
{
	autofree char *path = map_path();

	assert_not_opened("/dev/zero");
	assert_not_opened("/proc/self/status");
	assert_not_opened("/sys/devices/system/cpu/possible");
	assert_int_equal(mkfifo(path, 0600), 0);
	assert_not_opened(path);
	assert_false(has_generated_name());
	unlink(path);
}

static void a_map_of_generated_code_is_no_link_and_has_a_limit(UNUSED void **state)
{
	autofree char *path = map_path(), *other = xasprintf("%s.other", path);
	autoclose int fd = open(other, O_WRONLY | O_CREAT | O_EXCL, 0600);

	dprintf(fd, "100 10 first\n");
	assert_int_equal(symlink(other, path), 0);
	assert_false(has_generated_name());
	assert_int_equal(rename(other, path), 0);
	assert_true(has_generated_name());
	/* What cannot be read may overrule what can. */
	for (int bits = 20; bits < 40; bits += 7) {
		assert_int_equal(ftruncate(fd, (off_t)1 << bits), 0);
		assert_false(has_generated_name());
	}
	unlink(path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_that_claims_too_much_is_not_read),
		cmocka_unit_test(one_long_name_is_not_copied_for_every_symbol),
		cmocka_unit_test(a_name_that_demangles_without_end_stays_mangled),
		cmocka_unit_test(a_go_program_with_no_known_instruction_set_is_walked),
		cmocka_unit_test(a_cold_part_may_begin_with_the_bodys_data),
		cmocka_unit_test(only_files_that_hold_data_are_opened),
		cmocka_unit_test(a_map_of_generated_code_is_no_link_and_has_a_limit),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
