#include "backend-tracefs/capture/miss_watch.h"

#include <sys/param.h>

#include "backend-tracefs/capture/misses.h"
#include "backend-tracefs/capture/tap.h"
#include "backend-tracefs/tracefs/kprobe_profile.h"

struct watched_site {
	const struct miss_count *count;
	const struct tap *tap;		  /* NULL if only a hist is there */
	const struct watched_site *entry; /* of the same function, for a return; or NULL */
	int64_t total, growth;
	uint8_t last_loss;
};

struct miss_watch {
	struct run *run;
	struct tracefs_instance *tracefs;
	VEC(struct watched_site) sites;
	uint64_t reported;
};

static const struct watched_site *entry_of(const struct miss_watch *watch, struct site site)
{
	vec_each(other, &watch->sites)
		if (other->count->site.kind == SITE_FUNCTION &&
		    !strcmp(other->count->site.name, site.name))
			return other;
	return NULL;
}

struct miss_watch *miss_watch_create(struct run *run, struct tracefs_instance *tracefs)
{
	struct miss_watch *watch = xmalloc(sizeof(*watch));

	*watch = (struct miss_watch){ run, .tracefs = tracefs };
	vec_each(count, &run->plan->miss_counts)
		vec_push(&watch->sites,
			 (struct watched_site){ *count,
						.tap = plan_find_tap(run->plan, (*count)->site) });
	vec_each(site, &watch->sites)
		if (site->count->site.kind == SITE_RETURN)
			site->entry = entry_of(watch, site->count->site);
	return watch;
}

void miss_watch_free(struct miss_watch *watch)
{
	if (watch)
		vec_free(&watch->sites);
	free(watch);
}

static void read_counts(struct miss_watch *watch)
{
	STRBUF(profile);

	vec_each(site, &watch->sites) {
		const struct miss_count *count = site->count;
		int64_t total = count->stand_in
					? kprobe_misses(watch->tracefs, &profile, count->stand_in)
					: -1;

		if (total < 0 && !count->is_ignored)
			total = kprobe_misses(watch->tracefs, &profile, count->kprobe);
		site->growth = MAX(total - site->total, 0);
		site->total += site->growth;
	}
}

/* Only an interrupt runs inside a kprobe's handler. A return alone is missed for want of a slot. */
static uint8_t loss_at(const struct watched_site *site)
{
	if (!site->growth)
		return 0;
	if (site->count->site.kind == SITE_RETURN &&
	    (!site->entry || site->entry->growth != site->growth))
		return MISSED_HITS;
	return MISSED_INTERRUPTS;
}

/* The counts are read after this round's limit, so a new miss may lie in the next round too. */
void miss_watch_check(struct miss_watch *watch)
{
	if (!watch->sites.count)
		return;

	autofree uint8_t *misses = xcalloc(watch->run->plan->program->probes.count, 1);

	read_counts(watch);
	vec_each(site, &watch->sites) {
		uint8_t loss = loss_at(site) | site->last_loss;

		site->last_loss = loss_at(site);
		for (size_t i = 0; site->tap && i < site->tap->probes.count; i++)
			misses[site->tap->probes.items[i]->index] |= loss;
	}
	run_set_misses(watch->run, misses);
}

void miss_watch_report(struct miss_watch *watch)
{
	struct run *run = watch->run;
	uint64_t total = run->missed_count;

	vec_each(site, &watch->sites)
		total += site->total;
	if (total == watch->reported)
		return;
	run_report_missed(run, total - watch->reported,
			  "the kernel missed them: too many calls at once, or one probe inside "
			  "another");
	watch->reported = total;
}
