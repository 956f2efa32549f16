#include "backend-tracefs/tracefs/steps.h"

void steps_add(struct steps *steps, enum phase phase, struct step step)
{
	step.path = arena_strdup(&steps->arena, step.path);
	step.text = arena_strdup(&steps->arena, step.text ? step.text : "");
	step.undo = step.undo ? arena_strdup(&steps->arena, step.undo) : NULL;
	vec_push(&steps->phases[phase], step);
}

void steps_free(struct steps *steps)
{
	for (int phase = 0; phase < PHASE_COUNT; phase++)
		vec_free(&steps->phases[phase]);
	arena_free(&steps->arena);
}
