#include "backend-tracefs/providers/syscall/held_calls.h"

struct survey {
	const struct event_field *number;
	bool has_name[SYSCALL_NUMBERS];
	bool *is_held;
};

static bool note_number(void *context, const struct record *record)
{
	struct survey *survey = context;
	uint64_t number = event_field_value(survey->number, record->data);

	if (number < SYSCALL_NUMBERS && survey->has_name[number])
		survey->is_held[number] = true;
	else if (number != UINT64_MAX)
		survey->is_held[OTHER_NUMBERS] = true;
	return true;
}

static const bool *find_held(struct syscall_provider *syscalls, enum direction direction)
{
	struct system *system = syscalls->context->system;
	const struct event_format *event = syscall_raw_event(system, direction);
	struct survey survey = { event_field_find(event, "id"),
				 .is_held =
					 arena_array(&syscalls->arena, bool, OTHER_NUMBERS + 1) };

	syscall_named_numbers(syscalls, ABI_NATIVE, survey.has_name);
	if (survey.number && survey.number->storage == FIELD_SCALAR)
		system->ops->preview_records(system, event, note_number, &survey);
	return survey.is_held;
}

bool syscall_is_held(struct syscall_provider *syscalls, const struct call *call,
		     enum direction direction)
{
	if (!syscalls->held_numbers[direction])
		syscalls->held_numbers[direction] = find_held(syscalls, direction);
	return call->numbers[ABI_NATIVE] != NO_NUMBER &&
	       syscalls->held_numbers[direction][call->numbers[ABI_NATIVE]];
}
