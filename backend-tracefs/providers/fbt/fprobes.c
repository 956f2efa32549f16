#include "backend-tracefs/providers/fbt/fprobes.h"

#include "backend-tracefs/capture/define.h"
#include "backend-tracefs/providers/parameters.h"

/* A thread can be preempted between the two records, but not for this long. */
#define LONGEST_WAIT UINT64_C(10000000000)

struct edge_of_call {
	const struct traced_probe *probe;
	int32_t tid, cpu; /* the CPU tells idle threads apart */
};

/* Of the records that are still alone: above 0 the graph tracer's, and below 0 the fprobe's. */
struct balance {
	int64_t count;
	uint64_t time;
};

struct fprobe {
	struct fprobe_request request;
	const struct part *part;
	const struct event_field *address;
	const struct capture *values[MOST_ARGUMENTS];
	struct table *balances; /* by edge_of_call */
	uint64_t last_round, gap_count;
};

static void add_to_balance(struct fprobe *fprobe, const struct hit *hit,
			   const struct traced_probe *probe, int change)
{
	struct edge_of_call key = { probe, hit->tid, hit->tid ? 0 : hit->cpu };

	/* What was lost has been counted, and may have been either half. */
	if (fprobe->gap_count != hit->run->gap_count)
		table_free(fprobe->balances);
	fprobe->gap_count = hit->run->gap_count;

	struct balance *balance = table_insert(fprobe->balances, &key, sizeof(key), NULL);

	balance->count += change;
	balance->time = hit->timestamp;
	if (!balance->count)
		table_remove(fprobe->balances, balance);
}

void fprobe_expect(struct fprobe *fprobe, const struct hit *hit, const struct traced_probe *probe)
{
	/* The fprobe's record may have come while the buffer was still off. */
	if (hit->timestamp >= hit->run->all_on_time)
		add_to_balance(fprobe, hit, probe, 1);
}

/* The events' pid list changes over while that function runs, and the graph tracer's does not. */
static bool is_hidden(const struct fprobe *fprobe, const struct balance *balance,
		      const struct run *run)
{
	const struct edge_of_call *key = table_key(fprobe->balances, balance, NULL);

	return run->plan->bystanders &&
	       !strcmp(key->probe->probe->probe->function, "__traceiter_sched_switch");
}

/* The end of a round can part two records, so each gets one more round to find the other. */
static void count_misses(void *context, struct run *run, uint64_t now)
{
	struct fprobe *fprobe = context;
	VEC(struct balance *) settled = { 0 };
	struct balance *balance;

	table_each(balance, fprobe->balances)
		if (balance->time + (balance->count > 0 ? 0 : LONGEST_WAIT) < fprobe->last_round)
			vec_push(&settled, balance);
	vec_each(each, &settled) {
		if ((*each)->count > 0 && fprobe->gap_count == run->gap_count &&
		    !is_hidden(fprobe, *each, run))
			run->missed_count += (*each)->count;
		table_remove(fprobe->balances, *each);
	}
	vec_free(&settled);
	if (!run->has_stopped)
		fprobe->last_round = now;
}

static void on_hit(void *context, const struct hit *hit)
{
	struct fprobe *fprobe = context;
	struct traced_functions *functions = fprobe->request.functions;

	/* The event's format is known only once it exists. */
	if (!fprobe->address)
		fprobe->address = event_field_find(
			fprobe->part->format,
			fprobe->request.edge == FBT_RETURN ? "__probe_func" : "__probe_ip");

	const struct traced_probe *first =
		traced_probes_at(functions, event_field_value(fprobe->address, hit->parts->data));

	if (!first || !first->has_values)
		return;
	add_to_balance(fprobe, hit, first, -1);
	for (size_t slot = 0; slot < MOST_ARGUMENTS; slot++)
		if (fprobe->values[slot])
			functions->firing.slots[slot] = hit_value(hit, fprobe->values[slot]);
	traced_probes_fire(functions, first, hit);
}

/*
 * Until Linux 6.14 the calls under way take slots, whose default memory grows with the square of
 * the CPUs. Later kernels refuse a number.
 */
static const char *return_kind(struct system *system)
{
	return system_function(system, FN_fprobe_exit_handler)->name ? "f4096" : "f";
}

static void define_fprobe(struct plan *plan, struct tap *tap, const struct instance *instance)
{
	bool is_return = tap->site.kind == SITE_RETURN;
	struct part *part = tap->parts.items[0];

	part->system = plan->group;
	part->name = plan_new_name(plan);

	autofree char *fetches = list_fetches(tap, part);
	autofree char *event = xasprintf("%s/%s", part->system, part->name);
	autofree char *text =
		xasprintf("%s:%s %s%s %s", is_return ? return_kind(plan->system) : "f", event,
			  tap->site.name, is_return ? "%return" : "", fetches);
	autofree char *undo = xasprintf("-:%s", event);
	autofree char *filter = xasprintf("events/%s/filter", event);
	autofree char *enable = xasprintf("events/%s/enable", event);

	steps_add(&plan->steps, PHASE_DEFINE,
		  (struct step){ STEP_APPEND, "dynamic_events", text, .undo = undo });
	plan_write(plan, PHASE_ENABLE, instance, filter, tracer_filter(plan, tap->site));
	plan_write(plan, PHASE_ENABLE, instance, enable, "1");
	tap->is_defined = true;
}

struct fprobe *fprobe_plan(struct plan *plan, const struct fprobe_request *request,
			   struct diag *diag)
{
	bool is_return = request->edge == FBT_RETURN;
	struct site site = { is_return ? SITE_RETURN : SITE_FUNCTION, "fprobe",
			     .name = request->pattern };
	struct tap *tap = plan_tap(plan, site, request->loc, diag);

	if (!tap)
		return NULL;

	struct fprobe *fprobe = arena_new(&plan->arena, struct fprobe);

	*fprobe = (struct fprobe){ *request, .balances = plan_table(plan, sizeof(struct balance)) };
	if (is_return)
		fprobe->values[1] = tap_fetch(tap, RESULT);
	for (size_t slot = 0; !is_return && slot < MOST_ARGUMENTS; slot++)
		if (request->slots >> slot & 1)
			fprobe->values[slot] = tap_fetch(tap, argument_words[slot]);
	define_fprobe(plan, tap, request->instance);
	fprobe->part = tap->parts.items[0];
	tap_listen(tap, (struct listener){ on_hit, .context = fprobe });
	vec_push(&plan->timers, (struct timer){ count_misses, fprobe });
	return fprobe;
}
