#include "backend-tracefs/providers/parameters.h"

#include <sys/param.h>

/* Whether the caller's first argument is where to put a result that fits no pair of registers. */
static bool takes_result_address(struct system *system, const struct type *function)
{
	const struct arch *arch = system_arch(system);
	unsigned word = system->kernel.word_size;
	unsigned most = word == 4 && type_is_record(function->target) ? word : 2 * word;

	return function->target->size > most && !(arch && arch->result_address_is_apart);
}

bool takes_pair(struct system *system, const struct type *type)
{
	const struct arch *arch = system_arch(system);

	return type_is_scalar(type) && type->size > system->kernel.word_size && arch &&
	       arch->upper_result_register;
}

/* What comes after a struct passed by value is not in the register that its number suggests. */
size_t describe_parameters(struct system *system, const struct type *function,
			   struct probe_argument *arguments)
{
	size_t count = 0, slot = takes_result_address(system, function);

	for (; count < function->member_count && slot < MOST_ARGUMENTS; count++) {
		const struct member *parameter = &function->members[count];
		const struct type *type = parameter->type;
		bool is_pair = takes_pair(system, type);

		if (!is_pair &&
		    (!type->size || type->size > system->kernel.word_size || !powerof2(type->size)))
			break;
		slot += is_pair && slot % 2;
		if (slot == MOST_ARGUMENTS)
			break;
		arguments[count] = (struct probe_argument){
			parameter->name, slot,
			.type = type_is_scalar(type) ? type : type_integer(type->size, false),
			.is_pair = is_pair
		};
		slot += 1 + is_pair;
	}
	return count;
}

#define NUMBERED(position) FETCH(FETCH_ARGUMENT, .number = (position))

const struct fetch *const argument_words[MOST_ARGUMENTS] = {
	NUMBERED(1),  NUMBERED(2),  NUMBERED(3),  NUMBERED(4),	NUMBERED(5),  NUMBERED(6),
	NUMBERED(7),  NUMBERED(8),  NUMBERED(9),  NUMBERED(10), NUMBERED(11), NUMBERED(12),
	NUMBERED(13), NUMBERED(14), NUMBERED(15), NUMBERED(16)
};
