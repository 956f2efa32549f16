/*
 * mangle_elf FILE ROUNDS [types]: damages copies of an ELF file, and does with each all that a
 * tracer does with a traced program's files. Prints how many still had symbols, probes, code and
 * frame rules; or with a third argument, how many had a function's types.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backend-tracefs/debuginfo/names.h"
#include "backend-tracefs/debuginfo/prototype.h"
#include "backend-tracefs/debuginfo/types.h"
#include "backend-tracefs/providers/program/usdt_site.h"
#include "backend-tracefs/user/callers.h"
#include "backend-tracefs/user/frame_rules.h"
#include "backend-tracefs/user/go.h"
#include "backend-tracefs/user/operand.h"
#include "t/unit/page_builder.h"

enum {
	LARGEST_FILE = 1 << 20,
	MOST_CHANGES = 12,
	STACK_WORDS = 32
};

struct survivors {
	unsigned symbols, notes, functions, frames, prototypes;
};

/* Most of a small file is padding, so damage goes where there is something to damage. */
static size_t pick_place(const struct strbuf *file, uint64_t *seed)
{
	for (;;) {
		size_t at = next_random(seed) % (file->length - sizeof(uint64_t));

		if (file->bytes[at])
			return at;
	}
}

static size_t damage(char *bytes, const struct strbuf *file, uint64_t *seed)
{
	static const uint64_t extremes[] = { 0, 1, INT32_MAX, UINT32_MAX, INT64_MIN, UINT64_MAX };

	memcpy(bytes, file->bytes, file->length);
	for (uint64_t left = 1 + next_random(seed) % MOST_CHANGES; left; left--) {
		size_t at = pick_place(file, seed), size = (size_t)1 << next_random(seed) % 4;

		if (size == 1)
			bytes[at] = (char)next_random(seed);
		else
			memcpy(bytes + (at & -size),
			       &extremes[next_random(seed) % COUNT_OF(extremes)], size);
	}
	return next_random(seed) % 32 ? file->length : next_random(seed) % file->length;
}

static bool can_step(struct object *object, uint64_t address)
{
	const uint64_t stack[STACK_WORDS] = { 0 };
	struct user_state state = { PERF_SAMPLE_REGS_ABI_64, .stack = (const uint8_t *)stack,
				    .stack_size = sizeof(stack) };
	struct frame frame = { instruction_set_native(), .state = &state };

	return frame_rules_step(object, address, &frame) == FRAME_STEPPED;
}

static void use_function(struct object *object, struct user_symbol *symbol,
			 struct survivors *survivors)
{
	struct function_code code;

	symbol_title(object, symbol);
	object_symbol_at(object, symbol->address + 1);
	survivors->frames += can_step(object, symbol->address);
	function_entry(object, symbol->address);
	instruction_is_return(object, symbol->address);
	if (!object_can_be_probed(object))
		return;
	object_ifunc_slot(object, symbol->address);
	function_arguments(object, symbol->address);
	first_probe_place(object, (struct code_range){ function_entry(object, symbol->address),
						       symbol->size });
	frame_rules_extent(object, symbol->address);
	survivors->functions += function_decode(
		object, (struct code_range){ symbol->address, symbol->size }, &code);
	vec_each(place, &code.instructions)
		can_step(object, place->address);
	function_code_free(&code);
}

static void find_callers(struct object *object)
{
	struct imports imports;
	struct callers callers;

	imports_read(&imports, object);
	callers_read(&callers, &imports);
	vec_each(transfer, &callers.by_target)
		function_around(object, transfer->target);
	callers_free(&callers);
	imports_free(&imports);
}

static void use_note(struct object *object, const struct probe_note *note)
{
	struct operand operand;

	usdt_site_signature(&object->arena, note);
	for (const char *at = note->arguments; (at = strchr(at, '@')); at++) {
		autofree char *text = xstrndup(at + 1, strcspn(at + 1, " "));

		operand_parse(&operand, text, object, note->address);
	}
}

/* As print() would. */
static void use_type(const struct type *type, unsigned depth)
{
	size_t count = 0;
	const struct member *members = type_is_record(type) ? type_members(type, &count) : NULL;
	STRBUF(name);

	type_spell(&name, type);
	for (size_t i = 0; i < count; i++)
		use_type(members[i].type, depth);
	if (type->target && depth)
		use_type(type->target, depth - 1);
}

static bool use_dwarf(struct object *object)
{
	struct debug_info *info = debug_info_open(object);
	struct prototype prototype;
	bool has_prototype = false;
	Dwarf_Die found;

	vec_each(symbol, &object->symbols) {
		if (debug_info_find(info, DW_TAG_variable, symbol->name, &found) == NAME_IS_FOUND)
			use_type(debug_info_type_of(info, &found), 2);
		if (prototype_find(info, symbol->address, false, &prototype))
			continue;
		has_prototype = true;
		for (size_t i = 0; i < prototype.count; i++)
			use_type(prototype.parameters[i].type, 2);
	}
	debug_info_free(info);
	return has_prototype;
}

static void use_file(const char *path, struct survivors *survivors)
{
	struct object *object = object_create(path, 0);
	probe_note_list notes = { 0 };
	struct survivors found = { 0 };

	object_open(object, path, false);
	object_symbols(object);
	vec_each(symbol, &object->symbols)
		use_function(object, symbol, &found);
	if (object_can_be_probed(object)) {
		find_callers(object);
		survivors->prototypes += use_dwarf(object);
	}
	object_probe_notes(object, &notes);
	vec_each(note, &notes)
		use_note(object, note);
	survivors->symbols += object->symbols.count > 0;
	survivors->notes += notes.count > 0;
	survivors->functions += found.functions > 0;
	survivors->frames += found.frames > 0;
	vec_free(&notes);
	object_free(object);
}

int main(int argc, char **argv)
{
	autoclose int copy = memfd_create("mangled", 0);
	autofree char *path = xasprintf("/proc/self/fd/%d", copy);
	struct survivors survivors = { 0 };
	uint64_t seed = 1;
	STRBUF(file);

	if (argc < 3 || strbuf_read_file(&file, AT_FDCWD, argv[1], LARGEST_FILE) < 0 ||
	    file.length < sizeof(Elf64_Ehdr))
		return 2;

	autofree char *bytes = xmalloc(file.length);

	for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
		ssize_t size = damage(bytes, &file, &seed);

		if (pwrite(copy, bytes, size, 0) != size || ftruncate(copy, size) < 0)
			return 2;
		use_file(path, &survivors);
	}
	if (argc > 3)
		printf("%u\n", survivors.prototypes);
	else
		printf("%u %u %u %u\n", survivors.symbols, survivors.notes, survivors.functions,
		       survivors.frames);
	return 0;
}
