#include "dcore/vm/speculation.h"

enum {
	RECORD_OVERHEAD = 16 /* what DTrace's record header takes of specsize */
};

int64_t speculation_start(struct speculations *speculations)
{
	int64_t id;

	if (speculations->free_ids.count) {
		id = speculations->free_ids.items[--speculations->free_ids.count];
	} else if ((int64_t)speculations->buffers.count < speculations->options->nspec) {
		vec_push(&speculations->buffers, (struct speculation){ 0 });
		id = speculations->buffers.count;
	} else {
		speculations->failures++;
		return 0;
	}
	speculations->buffers.items[id - 1].is_active = true;
	return id;
}

struct speculation *speculation_find(struct speculations *speculations, int64_t id)
{
	uint64_t index = (uint64_t)id - 1;

	if (index >= speculations->buffers.count || !speculations->buffers.items[index].is_active)
		return NULL;
	return &speculations->buffers.items[index];
}

static int64_t cost_of(const struct held_record *record)
{
	int64_t cost = RECORD_OVERHEAD;

	for (size_t i = 0; i < record->step_count; i++)
		for (size_t j = 0; j < record->steps[i].value_count; j++)
			cost += record->steps[i].values[j].size ?: sizeof(int64_t);
	return cost;
}

static const struct datum *copy_values(struct arena *arena, const struct step *step)
{
	struct datum *values = arena_copy(arena, step->values, step->value_count * sizeof(*values));

	for (size_t i = 0; i < step->value_count; i++)
		if (!type_is_scalar(values[i].type))
			values[i].bytes = arena_copy(arena, values[i].bytes, values[i].size);
	return values;
}

void speculation_hold(struct speculations *speculations, int64_t id, struct held_record record)
{
	struct speculation *buffer = speculation_find(speculations, id);
	int64_t cost = cost_of(&record);

	if (!buffer)
		return;
	if (cost > speculations->options->specsize - buffer->used) {
		speculations->drops++;
		return;
	}

	struct step *steps =
		arena_copy(&buffer->arena, record.steps, record.step_count * sizeof(*steps));

	for (size_t i = 0; i < record.step_count; i++)
		steps[i].values = copy_values(&buffer->arena, &steps[i]);
	record.steps = steps;
	buffer->used += cost;
	vec_push(&buffer->records, record);
}

static void empty(struct speculation *buffer)
{
	vec_free(&buffer->records);
	arena_free(&buffer->arena);
	*buffer = (struct speculation){ 0 };
}

void speculation_end(struct speculations *speculations, int64_t id)
{
	empty(&speculations->buffers.items[id - 1]);
	vec_push(&speculations->free_ids, id);
}

void speculations_free(struct speculations *speculations)
{
	vec_each(buffer, &speculations->buffers)
		empty(buffer);
	vec_free(&speculations->buffers);
	vec_free(&speculations->free_ids);
}
