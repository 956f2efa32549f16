#include "backend-tracefs/arch/convention.h"

#include "dcore/base/alloc.h"

/* clang-format off */
static const struct convention conventions[] = {
	{ &x86_64_instructions,
	  { { 5, "di" }, { 4, "si" }, { 1, "dx" }, { 2, "cx" }, { 8, "r8" }, { 9, "r9" } },
	  6, 8, { "ax", "dx" }, "ip" },
	{ &i386_instructions,
	  { { 0, "ax" }, { 1, "cx" }, { 2, "dx" } },
	  0, 0, { "ax", "dx" }, "ip" },
	{ &arm64_instructions,
	  { { 0, "x0" }, { 1, "x1" }, { 2, "x2" }, { 3, "x3" },
	    { 4, "x4" }, { 5, "x5" }, { 6, "x6" }, { 7, "x7" } },
	  8, 8, { "x0", "x1" }, "pc" },
	{ &arm_instructions,
	  { { 0, "r0" }, { 1, "r1" }, { 2, "r2" }, { 3, "r3" } },
	  4, 0, { "r0", "r1" }, "pc" },
	{ &riscv64_instructions,
	  { { 10, "a0" }, { 11, "a1" }, { 12, "a2" }, { 13, "a3" },
	    { 14, "a4" }, { 15, "a5" }, { 16, "a6" }, { 17, "a7" } },
	  8, 0, { "a0", "a1" }, "epc" },
};
/* clang-format on */

const struct convention *convention_of(const struct instruction_set *code)
{
	const struct convention *convention = conventions;

	while (convention->code != code && convention + 1 < conventions + COUNT_OF(conventions))
		convention++;
	return convention;
}

int convention_find(const struct convention *convention, uint64_t number)
{
	for (int i = 0; i < MOST_ARGUMENT_REGISTERS && convention->registers[i].name; i++)
		if (convention->registers[i].number == number)
			return i;
	return -1;
}
