#include "backend-tracefs/user/go.h"

#include <string.h>

#include "dcore/base/text.h"

enum {
	LONGEST_CHECK = 48,
	CHECK_INSTRUCTIONS = 6,
	COMPARE_OPCODE = 0x3b,
	STACK_WITH_OFFSET = 0x60, /* ModRM, less the base register */
	STACK_GUARD_OFFSET = 0x10 /* in a goroutine */
};

/* NULL unless it is Go's: a program can have C functions too, and those have no package. */
static const struct user_symbol *go_function_at(struct object *object, uint64_t address)
{
	if (!object->go.is_known) {
		const struct user_symbol *start = object_symbol_named(object, "runtime.text");
		const struct user_symbol *end = object_symbol_named(object, "runtime.etext");

		object->go.is_known = true;
		object->go.start = start ? start->address : 0;
		object->go.end = start && end ? end->address : 0;
		object->go.uses_registers = object_symbol_named(object, "runtime.morestack.abi0");
	}

	const struct user_symbol *symbol = address >= object->go.start && address < object->go.end
						   ? object_symbol_at(object, address)
						   : NULL;

	return symbol && strchr(symbol->name, '.') ? symbol : NULL;
}

bool function_is_go(struct object *object, uint64_t address)
{
	return go_function_at(object, address);
}

bool function_entry_is_hidden(struct object *object, uint64_t address)
{
	return object->code != &x86_64_instructions && go_function_at(object, address);
}

static bool uses_stack(const struct object *object, const struct user_symbol *function)
{
	return !object->go.uses_registers || text_ends_with(function->name, ".abi0");
}

bool function_result_is_hidden(struct object *object, uint64_t address)
{
	const struct user_symbol *function = go_function_at(object, address);

	return function && uses_stack(object, function);
}

static const struct fetch *const in_registers[CALL_ARGUMENTS] = {
	REGISTER("ax"), REGISTER("bx"), REGISTER("cx"),	 REGISTER("di"),  REGISTER("si"),
	REGISTER("r8"), REGISTER("r9"), REGISTER("r10"), REGISTER("r11"), LOAD(REGISTER("sp"), 8)
};
static const struct fetch *const on_stack[CALL_ARGUMENTS] = {
	LOAD(REGISTER("sp"), 8),  LOAD(REGISTER("sp"), 16), LOAD(REGISTER("sp"), 24),
	LOAD(REGISTER("sp"), 32), LOAD(REGISTER("sp"), 40), LOAD(REGISTER("sp"), 48),
	LOAD(REGISTER("sp"), 56), LOAD(REGISTER("sp"), 64), LOAD(REGISTER("sp"), 72),
	LOAD(REGISTER("sp"), 80)
};

const struct fetch *const *function_arguments(struct object *object, uint64_t address)
{
	const struct user_symbol *function = go_function_at(object, address);

	if (!function || object->code != &x86_64_instructions)
		return object->code->arguments;
	return uses_stack(object, function) ? on_stack : in_registers;
}

/* "cmp 0x10(%r14), %rsp", or with %r12, or with the goroutine in another register. */
static bool compares_stack(const uint8_t *instruction)
{
	return instruction[1] == COMPARE_OPCODE && (instruction[2] & ~7) == STACK_WITH_OFFSET &&
	       instruction[3] == STACK_GUARD_OFFSET;
}

uint64_t function_entry(struct object *object, uint64_t address)
{
	uint8_t bytes[LONGEST_CHECK];
	struct instruction instruction;
	bool follows_compare = false;
	size_t done = 0;
	const struct user_symbol *function = go_function_at(object, address);

	if (!function || !object->code || !object_read(object, address, bytes, sizeof(bytes)))
		return address;
	for (int i = 0; i < CHECK_INSTRUCTIONS && done < function->size; i++) {
		const uint8_t *at = bytes + done;
		struct code_cursor cursor = { at, sizeof(bytes) - done, .address = address + done };

		if (!object->code->decode(&cursor, &instruction))
			break;
		done += instruction.length;
		if (follows_compare && instruction.flow == FLOW_BRANCH)
			return address + done;
		follows_compare = instruction.length == 4 && compares_stack(at);
	}
	return address;
}
