#include "dcore/vm/speculation.h"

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

void speculation_hold(struct speculations *speculations, int64_t id, struct held_record record)
{
	struct speculation *buffer = speculation_find(speculations, id);

	if (!buffer)
		return;
	if (held_record_size(&record) > speculations->options->specsize - buffer->records.size)
		speculations->drops++;
	else
		record_queue_add(&buffer->records, &record);
}

static void empty(struct speculation *buffer)
{
	record_queue_clear(&buffer->records);
	buffer->is_active = false;
}

void speculation_end(struct speculations *speculations, int64_t id)
{
	empty(&speculations->buffers.items[id - 1]);
	vec_push(&speculations->free_ids, id);
}

void speculations_discard(struct speculations *speculations)
{
	for (int64_t id = 1; id <= (int64_t)speculations->buffers.count; id++) {
		if (!speculation_find(speculations, id))
			continue;
		speculation_end(speculations, id);
		speculations->drops++;
	}
}

void speculations_free(struct speculations *speculations)
{
	vec_each(buffer, &speculations->buffers)
		empty(buffer);
	vec_free(&speculations->buffers);
	vec_free(&speculations->free_ids);
}
