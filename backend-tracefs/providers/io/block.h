/* block.h - follows the block layer's events, and says which transfers each one began or ended. */
#pragma once

#include "backend-tracefs/providers/io/clones.h"
#include "backend-tracefs/providers/io/submissions.h"

struct io_wait {
	struct transfer transfer; /* a copy */
	uint64_t gap_count;	  /* the run's, when it began */
};

/* A zeroed one is ready to be planned. */
struct block_layer {
	bool is_planned;
	struct transfers transfers;
	struct submissions *submissions; /* NULL if no clause reads a file */
	struct clones *clones;		 /* NULL if events show them all */
	struct table *relayed;		 /* sectors that a volume is about to queue */
	struct table *errors; /* NULL if events have them; else the last, by CPU and context */
	struct table waits;   /* of struct io_wait, by thread */
	struct gap_mark last_look;
	bool lacks_submitters;
	bool counts_unpaired; /* io:::done is enabled */
	/* Of the event that is being heard. */
	const struct transfer *started;
	transfer_list finished;
};

/* Its listeners hear an event before any that are added later. */
int block_layer_plan(struct block_layer *block, struct plan *plan, struct loc loc,
		     struct diag *diag);
/* Gives up on what was under way if records have been lost since the last call. */
void block_layer_mind_gaps(struct block_layer *block, const struct hit *hit);
void block_layer_free(struct block_layer *block);
