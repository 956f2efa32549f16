#include "histtrigger/cost.h"

#include <sys/param.h>

#include "histtrigger/lower/chain.h"

enum {
	COST_OF_EVENT = 500,  /* filling in the record that triggers look at */
	COST_OF_FILTER = 150, /* a trigger that turns the hit away */
	COST_OF_HIST = 750,
	COST_OF_EPROBE = 1400,
	COST_OF_RELAY = 3200,  /* with the table that counts its arrivals */
	COST_OF_RECORD = 2000, /* writing, reading and merging it */
	COST_OF_STATEMENT = 75,
	MOST_QUICK_TABLES = 48
};

/* A statement's counters come together, and share the hits out among themselves. */
static unsigned count_statements(const struct site_job *at)
{
	unsigned count = 0;

	vec_each(counter, &at->counters)
		count += (*counter)->variant == at->counters.items[0]->variant &&
			 (counter == at->counters.items ||
			  counter[-1]->aggregation != (*counter)->aggregation);
	return count;
}

static unsigned site_job_cost(const struct job *job, const struct site_job *at)
{
	struct passage passage = site_job_passage(at);
	unsigned hists = count_statements(at), filters = at->counters.count - hists;

	vec_each(counter, &at->counters)
		passage.relays += (*counter)->arithmetic && (*counter)->reading == READ_COLUMN;
	passage.relays += job->role == ROLE_STOPS_TIMER;
	hists += job->role == ROLE_STARTS_TIMER;
	return COST_OF_EVENT + passage.eprobes * COST_OF_EPROBE + passage.relays * COST_OF_RELAY +
	       hists * COST_OF_HIST + filters * COST_OF_FILTER;
}

unsigned cost_in_kernel(const struct job *job)
{
	unsigned cost = 0;

	vec_each(at, &job->sites)
		if (!at->source->variants[0].takes_away)
			cost = MAX(cost, site_job_cost(job, at));
	return cost;
}

unsigned cost_in_vm(const struct job *job, double share)
{
	return COST_OF_RECORD * share + job->clause->body->operand_count * COST_OF_STATEMENT;
}

bool is_slow_to_start(const struct job *job)
{
	size_t tables = 0;

	vec_each(at, &job->sites)
		tables += at->counters.count;
	return tables > MOST_QUICK_TABLES;
}
