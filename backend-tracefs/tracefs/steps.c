#include "backend-tracefs/tracefs/steps.h"

#include <string.h>

void steps_add(struct steps *steps, enum phase phase, struct step step)
{
	step.path = arena_strdup(&steps->arena, step.path);
	step.text = arena_strdup(&steps->arena, step.text ? step.text : "");
	step.undo = step.undo ? arena_strdup(&steps->arena, step.undo) : NULL;
	vec_push(&steps->phases[phase], step);
}

void steps_move_after(struct steps *steps, enum phase phase, size_t count, const char *path)
{
	struct step *place = steps->phases[phase].items, *last = vec_last(&steps->phases[phase]);

	while (strcmp((place++)->path, path) != 0)
		continue;
	while (count--) {
		struct step moved = *last;

		memmove(place + 1, place, (last - place) * sizeof(moved));
		*place = moved;
	}
}

void steps_free(struct steps *steps)
{
	for (int phase = 0; phase < PHASE_COUNT; phase++)
		vec_free(&steps->phases[phase]);
	arena_free(&steps->arena);
}
