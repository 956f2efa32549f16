#include "backend-tracefs/arch/instruction_set.h"

#include <elf.h>

const struct instruction_set *instruction_set_find(unsigned elf_machine)
{
	if (elf_machine == EM_X86_64)
		return &x86_64_instructions;
	return elf_machine == EM_AARCH64 ? &arm64_instructions : NULL;
}

const struct instruction_set *instruction_set_native(void)
{
#if defined(__x86_64__)
	return &x86_64_instructions;
#elif defined(__AARCH64EL__)
	return &arm64_instructions;
#else
	return NULL;
#endif
}
