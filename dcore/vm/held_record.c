#include "dcore/vm/held_record.h"

#include <string.h>
#include <sys/param.h>

enum {
	RECORD_OVERHEAD = 16 /* DTrace's record header */
};

int64_t held_record_size(const struct held_record *record)
{
	int64_t size = RECORD_OVERHEAD;

	for (size_t i = 0; i < record->step_count; i++)
		for (size_t j = 0; j < record->steps[i].value_count; j++)
			size += record->steps[i].values[j].size ?: sizeof(int64_t);
	return size;
}

/* A copy is one allocation, which these pieces are taken from in turn. */
static void *take_copy(char **room, const void *bytes, size_t size)
{
	void *piece = *room;

	*room += roundup(size, sizeof(int64_t));
	return size ? memcpy(piece, bytes, size) : piece;
}

static struct held_record *copy_record(const struct held_record *record)
{
	size_t most = sizeof(*record) + held_record_size(record);

	for (size_t i = 0; i < record->step_count; i++)
		most += sizeof(struct step) +
			record->steps[i].value_count * (sizeof(struct datum) + sizeof(int64_t));

	struct held_record *copy = xmalloc(most);
	char *room = (char *)(copy + 1);
	struct step *steps = take_copy(&room, record->steps, record->step_count * sizeof(*steps));

	*copy = (struct held_record){ record->record, steps, .step_count = record->step_count };
	for (struct step *step = steps; step < steps + record->step_count; step++) {
		struct datum *values =
			take_copy(&room, step->values, step->value_count * sizeof(*values));

		step->values = values;
		for (size_t i = 0; i < step->value_count; i++)
			if (!type_is_scalar(values[i].type))
				values[i].bytes = take_copy(&room, values[i].bytes, values[i].size);
	}
	return copy;
}

void record_queue_add(struct record_queue *queue, const struct held_record *record)
{
	struct held_record *copy = copy_record(record);

	*(queue->first ? &queue->last->next : &queue->first) = copy;
	queue->last = copy;
	queue->size += held_record_size(copy);
}

void record_queue_drop_first(struct record_queue *queue)
{
	struct held_record *first = queue->first;

	queue->first = first->next;
	queue->size -= held_record_size(first);
	free(first);
}

void record_queue_clear(struct record_queue *queue)
{
	while (queue->first)
		record_queue_drop_first(queue);
}
