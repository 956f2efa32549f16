#include "backend-tracefs/arch/instruction_set.h"

#include <elf.h>

#include "dcore/base/alloc.h"

const struct instruction_set *instruction_set_find(unsigned elf_machine, unsigned word_size)
{
	static const struct {
		unsigned machine;
		const struct instruction_set *code;
	} sets[] = {
		{ EM_X86_64, &x86_64_instructions }, { EM_386, &i386_instructions },
		{ EM_AARCH64, &arm64_instructions }, { EM_ARM, &arm_instructions },
		{ EM_RISCV, &riscv64_instructions },
	};

	for (size_t i = 0; i < COUNT_OF(sets); i++)
		if (sets[i].machine == elf_machine && sets[i].code->word_size == word_size)
			return sets[i].code;
	return NULL;
}

const struct instruction_set *instruction_set_native(void)
{
#if defined(__x86_64__)
	return &x86_64_instructions;
#elif defined(__AARCH64EL__)
	return &arm64_instructions;
#elif defined(__ARMEL__)
	return &arm_instructions;
#elif defined(__riscv) && defined(__LP64__)
	return &riscv64_instructions;
#else
	return NULL;
#endif
}
