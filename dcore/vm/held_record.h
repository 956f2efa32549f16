/* held_record.h - what a clause has recorded, before it takes effect. */
#pragma once

#include "dcore/output/printer.h"

/* An action whose values are known, and which takes effect once its clause has ended well. */
struct step {
	const struct instruction *instruction;
	const struct datum *values;
	size_t value_count;
};

struct held_record {
	struct clause_record record;
	const struct step *steps;
	size_t step_count;
	struct held_record *next; /* in a queue */
};

/* Copies of records, oldest first. A zeroed queue is empty. */
struct record_queue {
	struct held_record *first, *last;
	int64_t size;
};

/* What it takes of bufsize or specsize. */
int64_t held_record_size(const struct held_record *record);
void record_queue_add(struct record_queue *queue, const struct held_record *record);
void record_queue_drop_first(struct record_queue *queue);
void record_queue_clear(struct record_queue *queue);
