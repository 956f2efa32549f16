/* job.h - one clause, and what the kernel would have to do to run it. */
#pragma once

#include "histtrigger/lower/counter.h"

/* What a clause does at one source. */
struct site_job {
	struct hit_source *source;
	const struct condition *when; /* just when the clause runs */
	counter_list counters;
	input_set inputs; /* all that its filters and tables name */
};

enum job_role {
	ROLE_COUNTS,
	ROLE_STARTS_TIMER, /* self->t = timestamp */
	ROLE_STOPS_TIMER,  /* /self->t/ counts, and then self->t = 0 */
	ROLE_EXITS,	   /* stays in the VM, but must stop the kernel's counting */
};

struct job {
	const struct clause *clause;
	VEC(struct enabled_probe *) probes; /* the kernel's only */
	bool is_on_builtin;
	bool aggregates;
	enum job_role role;
	const struct variable *timer;
	VEC(struct site_job) sites;
	bool may_miss; /* some firings never reach the sites, and are left to the VM */
	struct obstacle obstacle;
};

/* The first function that a new thread runs. */
#define THREAD_START FUNCTION(schedule_tail)

/* Finds the clause's role from its shape. */
void job_classify(struct job *job, const struct clause_needs *needs);
/* Makes the sites, or sets the obstacle. */
void job_lower(struct job *job, struct plan *plan);
void job_free(struct job *job);
/* Whether the clause may use its timer in a thread that is exiting. */
bool job_times_past_exit(const struct job *job);
bool jobs_share_probe(const struct job *a, const struct job *b);

/* Whether tracefs has a part in each of its probes; if not, it sets the obstacle. */
bool job_may_have_sources(struct job *job);
/* Adds a site with only its source for each place where its probes fire, or sets the obstacle. */
void job_find_sources(struct job *job, struct plan *plan);

static inline bool job_is_in_kernel(const struct job *job)
{
	return !job->obstacle.reason && job->role != ROLE_EXITS;
}
