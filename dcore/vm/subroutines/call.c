/* call.c - the table of subroutines, and those that work on memory or on the VM itself. */
#include "dcore/vm/subroutines/call.h"

#include <string.h>
#include <sys/param.h>

#include "dcore/base/linux.h"

bool call_gives_text(struct call *call, const char *text, size_t length)
{
	call->result.text = memory_copy_text(&call->vm->memory, text,
					     MIN(length, longest_string(call->vm->options)));
	return true;
}

bool call_is_illegal(struct call *call)
{
	return fault_raise(&call->vm->fault, FAULT_ILLEGAL_OPERATION, 0, NULL);
}

enum address_space call_space(const struct call *call, size_t argument)
{
	return space_of(call->node->operands[argument]->type, call->arguments[argument].bits);
}

static bool call_alloca(struct call *call)
{
	call->result.bits = memory_alloca(&call->vm->memory, call->arguments[0].bits);
	return call->result.bits != 0;
}

static bool copy(struct memory *memory, enum address_space space, uint64_t from, uint64_t to,
		 uint64_t size)
{
	uint8_t *target = memory_writable(memory, to, size);
	const uint8_t *source = target ? memory_read(memory, space, from, size) : NULL;

	if (source)
		memmove(target, source, size);
	return source != NULL;
}

static bool call_bcopy(struct call *call)
{
	return copy(&call->vm->memory, call_space(call, 0), call->arguments[0].bits,
		    call->arguments[1].bits, call->arguments[2].bits);
}

static bool call_copyinto(struct call *call)
{
	return copy(&call->vm->memory, SPACE_USER, call->arguments[0].bits, call->arguments[2].bits,
		    call->arguments[1].bits);
}

static bool call_copyin(struct call *call)
{
	call->result.bits =
		memory_copyin(&call->vm->memory, call->arguments[0].bits, call->arguments[1].bits);
	return call->result.bits != 0;
}

static bool call_copyinstr(struct call *call)
{
	uint64_t limit = longest_string(call->vm->options);

	if (call->count > 1)
		limit = MIN(limit, call->arguments[1].bits);
	call->result.text =
		memory_read_text(&call->vm->memory, SPACE_USER, call->arguments[0].bits, limit);
	return call->result.text != NULL;
}

static bool call_getmajor(struct call *call)
{
	call->result.bits = (uint32_t)call->arguments[0].bits >> MINOR_BITS;
	return true;
}

static bool call_getminor(struct call *call)
{
	call->result.bits = call->arguments[0].bits % (1 << MINOR_BITS);
	return true;
}

void vm_seed_random(struct vm *vm, uint64_t seed)
{
	for (size_t i = 0; i < COUNT_OF(vm->random_state); i++)
		vm->random_state[i] = seed >> 16 * i;
}

static bool call_rand(struct call *call)
{
	call->result.integer = nrand48(call->vm->random_state);
	return true;
}

static bool call_speculation(struct call *call)
{
	call->result.integer = speculation_start(&call->vm->speculations);
	return true;
}

static bool (*const subroutines[SUBR_COUNT])(struct call *call) = {
	[SUBR_ALLOCA] = call_alloca,	   [SUBR_BASENAME] = call_basename,
	[SUBR_BCOPY] = call_bcopy,	   [SUBR_CLEANPATH] = call_cleanpath,
	[SUBR_COPYIN] = call_copyin,	   [SUBR_COPYINSTR] = call_copyinstr,
	[SUBR_COPYINTO] = call_copyinto,   [SUBR_DIRNAME] = call_dirname,
	[SUBR_GETMAJOR] = call_getmajor,   [SUBR_GETMINOR] = call_getminor,
	[SUBR_HTONL] = call_swap32,	   [SUBR_HTONLL] = call_swap64,
	[SUBR_HTONS] = call_swap16,	   [SUBR_INDEX] = call_index,
	[SUBR_INET_NTOA] = call_inet_ntoa, [SUBR_INET_NTOA6] = call_inet_ntoa6,
	[SUBR_INET_NTOP] = call_inet_ntop, [SUBR_JSON] = call_json,
	[SUBR_LINK_NTOP] = call_link_ntop, [SUBR_LLTOSTR] = call_lltostr,
	[SUBR_NTOHL] = call_swap32,	   [SUBR_NTOHLL] = call_swap64,
	[SUBR_NTOHS] = call_swap16,	   [SUBR_RAND] = call_rand,
	[SUBR_RINDEX] = call_rindex,	   [SUBR_SPECULATION] = call_speculation,
	[SUBR_STRCHR] = call_strchr,	   [SUBR_STRJOIN] = call_strjoin,
	[SUBR_STRLEN] = call_strlen,	   [SUBR_STRRCHR] = call_strrchr,
	[SUBR_STRSTR] = call_strstr,	   [SUBR_STRTOK] = call_strtok,
	[SUBR_STRTOLL] = call_strtoll,	   [SUBR_SUBSTR] = call_substr,
	[SUBR_TOLOWER] = call_tolower,	   [SUBR_TOUPPER] = call_toupper,
	[SUBR_D_PATH] = call_d_path,
};

bool vm_call(struct vm *vm, const struct instruction *instruction)
{
	union word *registers = vm->code.registers.items;
	struct call call = { vm, instruction->node, .count = instruction->node->operand_count };

	for (size_t i = 0; i < call.count; i++)
		call.arguments[i] = registers[vm->code.lists.items[instruction->a + i]];
	if (!subroutines[instruction->node->subroutine](&call))
		return false;
	registers[instruction->result] = call.result;
	return true;
}
