#include "backend-tracefs/capture/extractor.h"

#include <sys/param.h>

#include "backend-tracefs/capture/companion.h"
#include "backend-tracefs/capture/iterator.h"
#include "backend-tracefs/capture/kernel_stack.h"
#include "backend-tracefs/capture/locate.h"
#include "backend-tracefs/capture/path_reader.h"
#include "backend-tracefs/capture/program_pointers.h"
#include "backend-tracefs/capture/slot_account.h"
#include "backend-tracefs/capture/text_share.h"
#include "backend-tracefs/capture/user_stack.h"
#include "backend-tracefs/events/samples.h"

enum {
	PROVIDER_SNAPSHOTS = 8,
	RECORD_WINDOW = 1 << 16
};

struct slot_rule {
	unsigned slot;
	const struct capture *capture; /* NULL for a constant */
	int64_t constant;
	int element; /* of an array field, or -1 */
};

struct read_rule {
	const struct memory_capture *memory;
	int cpu;
	const struct tap *tap;	   /* the extractor's own, or a companion */
	struct path_capture *path; /* in place of `memory` */
	enum address_space space;  /* in which the clause looks for it */
};

struct extractor {
	struct tap *tap;
	struct slot_rule *slots;
	size_t slot_count;
	struct read_rule *reads;
	size_t read_count;
	const struct capture **current_tasks; /* by CPU, or NULL */
	struct tap *task_tap;		      /* that fetches them */
	int cpu_count;
	uint64_t subject;    /* as in the binding, if threads are filtered */
	uint32_t text_share; /* the most that its own tap copies of one string */
	bool has_callchain;  /* in its own record */
	bool reads_records;  /* beyond their common fields */
	struct snapshot *snapshots;
	struct firing firing;
	struct run *run; /* of the last hit */
};

typedef VEC(struct read_rule) read_rule_list;

uint64_t probe_slots(const struct plan *plan, const struct enabled_probe *probe)
{
	uint64_t slots = 0;

	vec_each(enabling, &probe->enablings)
		slots |= plan_needs(plan, enabling->clause)->slots;
	return slots;
}

bool probe_reads_memory(const struct plan *plan, const struct enabled_probe *probe)
{
	vec_each(enabling, &probe->enablings) {
		const struct clause_needs *needs = plan_needs(plan, enabling->clause);

		if (needs->reads.count || is_needed(needs->facts[FACT_CURTHREAD]))
			return true;
	}
	return false;
}

bool probe_reads_context(const struct plan *plan, const struct enabled_probe *probe)
{
	vec_each(enabling, &probe->enablings) {
		const struct clause_needs *needs = plan_needs(plan, enabling->clause);

		if (is_needed(needs->stack) || is_needed(needs->ustack) ||
		    is_needed(needs->facts[FACT_CURTHREAD]))
			return true;
	}
	return false;
}

static struct slot_rule plan_slot(struct tap *tap, const struct binding *binding, unsigned slot)
{
	const struct fetch *source = binding->sources[slot];

	if (source->op == FETCH_CONSTANT)
		return (struct slot_rule){ slot, .constant = source->number };
	return (struct slot_rule){ slot, tap_fetch(tap, source),
				   .element =
					   source->op == FETCH_ELEMENT ? (int)source->number : -1 };
}

static void plan_slots(struct extractor *extractor, const struct binding *binding)
{
	struct plan *plan = extractor->tap->plan;
	uint64_t wanted = probe_slots(plan, extractor->firing.probe) | binding->always |
			  extractor->subject |
			  spare_slots(extractor->tap, extractor->firing.probe, binding);

	extractor->slots =
		arena_array(&plan->arena, struct slot_rule, __builtin_popcountll(wanted));
	for (unsigned slot = 0; slot < PROVIDER_SLOTS; slot++)
		if ((wanted >> slot & 1) && binding->sources[slot])
			extractor->slots[extractor->slot_count++] =
				plan_slot(extractor->tap, binding, slot);
}

/* `reason` is NULL if there is no obstacle. */
static int check_obstacle(const struct extractor *extractor, const char *reason, struct loc loc,
			  struct diag *diag)
{
	const struct probe *probe = extractor->firing.probe->probe;

	if (!reason)
		return 0;
	return diag_error(diag, loc, NULL, "cannot capture this at %s:%s:%s:%s: %s",
			  probe->provider, probe->module, probe->function, probe->name, reason);
}

static int check_tap(const struct extractor *extractor, struct loc loc, struct diag *diag)
{
	return check_obstacle(extractor, extractor->tap->refusal, loc, diag);
}

static int check_sample(const struct extractor *extractor, struct loc loc, struct diag *diag)
{
	if (extractor->tap->site.kind != SITE_COUNTER)
		return 0;
	return check_obstacle(extractor,
			      "a sample holds registers and stacks, and no memory: use curpsinfo "
			      "and curlwpsinfo, or read it at a tick probe or another kernel probe",
			      loc, diag);
}

/* The tap that can make the read, or NULL. */
static struct tap *plan_reader(struct extractor *extractor, const struct memory_read *read,
			       const struct location *location, struct diag *diag)
{
	bool enters_kernel = read->space == SPACE_KERNEL || origin_enters_kernel(&read->address);

	if (read->space == SPACE_PATHS &&
	    (extractor->tap->site.kind == SITE_PROGRAM || location->place.carry)) {
		check_obstacle(
			extractor,
			"a path is copied only at a probe in the kernel that has the pointer "
			"itself: save the path in place of the pointer",
			read->loc, diag);
		return NULL;
	}
	if (extractor->tap->site.kind != SITE_PROGRAM)
		return fetch_is_field(fetch_base(location->place.base))
			       ? extractor->tap
			       : plan_context_tap(extractor->tap);
	if (enters_kernel && origin_start(&read->address)->kind == ORIGIN_ARGUMENT &&
	    (!location->place.carry || location->place.carry->from.filter)) {
		check_obstacle(
			extractor,
			"this pointer may be a program's or the kernel's: save them in separate "
			"clauses, or read a program's with copyin() and copyinstr()",
			read->loc, diag);
		return NULL;
	}
	if (location->place.carry || location->is_relayed)
		return extractor->tap->own_companion;
	return enters_kernel ? plan_shared_companion(extractor->tap, read->loc, diag)
			     : extractor->tap;
}

static struct read_rule plan_rule(struct tap *tap, const struct memory_read *read,
				  const struct location *location, enum address_space space)
{
	struct path_reader *paths = tap->plan->paths;
	struct read_rule rule = { .cpu = location->cpu, tap, .space = space };

	if (read->space == SPACE_PATHS)
		rule.path = paths->plan(paths, tap, location->place);
	else
		rule.memory = tap_read(tap, location->place, read->size + location->spread,
				       read->is_text && !location->spread);
	return rule;
}

static int plan_read(struct extractor *extractor, const struct binding *binding,
		     const struct memory_read *wanted, read_rule_list *rules, struct diag *diag)
{
	if (check_sample(extractor, wanted->loc, diag) < 0)
		return -1;

	const struct enabled_probe *probe = extractor->firing.probe;
	struct memory_read read = extractor->tap->site.kind == SITE_PROGRAM
					  ? read_in_program(extractor->tap->plan, probe, wanted)
					  : *wanted;
	location_list locations = { 0 };
	int result = locate_read(extractor->tap, probe, binding, &read, &locations, diag);

	for (size_t i = 0; i < locations.count && !result; i++) {
		const struct location *location = &locations.items[i];
		struct tap *tap = plan_reader(extractor, &read, location, diag);
		struct memory_read copied = read;

		if (read.is_text && tap == extractor->tap)
			copied.size = MIN(read.size, extractor->text_share);
		if (tap)
			vec_push(rules, plan_rule(tap, &copied, location, wanted->space));
		result = tap ? check_obstacle(extractor, tap->refusal, read.loc, diag) : -1;
	}
	vec_free(&locations);
	return result < 0 ? -1 : check_tap(extractor, read.loc, diag);
}

static int plan_current_task(struct extractor *extractor, struct loc loc, struct diag *diag)
{
	struct plan *plan = extractor->tap->plan;

	if (check_sample(extractor, loc, diag) < 0)
		return -1;
	extractor->task_tap = extractor->tap->site.kind == SITE_PROGRAM
				      ? plan_shared_companion(extractor->tap, loc, diag)
				      : plan_context_tap(extractor->tap);
	if (!extractor->task_tap)
		return -1;
	extractor->cpu_count = plan->system->kernel.cpu_count;
	extractor->current_tasks =
		arena_array(&plan->arena, const struct capture *, extractor->cpu_count);
	for (int cpu = 0; cpu < extractor->cpu_count; cpu++) {
		const struct fetch *task = current_task_fetch(plan, cpu, loc, diag);

		if (!task)
			return -1;
		extractor->current_tasks[cpu] = tap_fetch(extractor->task_tap, task);
	}
	return check_obstacle(extractor, extractor->task_tap->refusal, loc, diag);
}

static int plan_stack(struct extractor *extractor, struct loc loc, struct diag *diag)
{
	struct system *system = extractor->tap->plan->system;

	tap_want_stack(extractor->tap);
	if (site_is_sampled(extractor->tap->site) || kernel_stack_format(system))
		return 0;
	return diag_error(diag, loc, NULL, "%s",
			  system_lacks(system, FEATURE_STACKS)
				  ?: "its records of stacks have no frames");
}

static int plan_clause(struct extractor *extractor, const struct binding *binding,
		       const struct clause_needs *needs, read_rule_list *rules, struct diag *diag)
{
	if (is_needed(needs->unknown_address)) {
		diag_error(diag, needs->unknown_address, NULL,
			   "this address is computed at run time, and not as a pointer plus an "
			   "index, so its memory cannot be copied when the probe fires");
		diag_note(diag, NO_LOC,
			  "start from an argument, curthread or a kernel symbol; or "
			  "copy a block with copyin() or bcopy(), and index the copy");
		return -1;
	}
	if (is_needed(needs->ustack) && !extractor->has_callchain &&
	    user_stack_plan(extractor->tap, needs, diag) < 0)
		return -1;
	if (is_needed(needs->stack) && !extractor->has_callchain &&
	    plan_stack(extractor, needs->stack, diag) < 0)
		return -1;
	vec_each(read, &needs->reads)
		if (plan_read(extractor, binding, *read, rules, diag) < 0)
			return -1;
	if (is_needed(needs->facts[FACT_CURTHREAD]) &&
	    plan_current_task(extractor, needs->facts[FACT_CURTHREAD], diag) < 0)
		return -1;
	return 0;
}

struct extractor *extractor_plan(struct plan *plan, const struct enabled_probe *probe,
				 const struct binding *binding, struct diag *diag)
{
	struct extractor *extractor = arena_new(&plan->arena, struct extractor);
	read_rule_list rules = { 0 };

	extractor->firing.probe = probe;
	extractor->tap = plan_tap(plan, binding->site, probe_loc(probe), diag);
	if (!extractor->tap)
		return NULL;
	vec_push(&extractor->tap->probes, probe);
	extractor->has_callchain = event_has_callchain(extractor->tap->event);
	extractor->subject = plan->thread_filter ? binding->subject : 0;
	plan_slots(extractor, binding);
	extractor->text_share = text_share(extractor->tap, probe);

	int result = check_tap(extractor, probe_loc(probe), diag);

	vec_each(enabling, &probe->enablings)
		if (!result)
			result = plan_clause(extractor, binding, plan_needs(plan, enabling->clause),
					     &rules, diag);
	extractor->reads =
		arena_copy(&plan->arena, rules.items, rules.count * sizeof(*rules.items));
	extractor->read_count = rules.count;
	extractor->snapshots =
		arena_array(&plan->arena, struct snapshot,
			    rules.count + extractor->slot_count + PROVIDER_SNAPSHOTS);
	extractor->firing.snapshots = extractor->snapshots;
	extractor->reads_records = extractor->slot_count || extractor->read_count ||
				   extractor->cpu_count || extractor->has_callchain;
	vec_free(&rules);
	return result < 0 ? NULL : extractor;
}

struct tap *extractor_tap(const struct extractor *extractor)
{
	return extractor->tap;
}

struct prefilter extractor_prefilter(const struct extractor *extractor,
				     const struct binding *binding)
{
	return binding->is_whole
		       ? prefilter_of(extractor->tap->plan, extractor->firing.probe, binding)
		       : (struct prefilter){ 0 };
}

uint64_t extractor_add_memory(struct extractor *extractor, const void *bytes, uint32_t size,
			      bool is_text)
{
	/* An address is never given twice, so one that a clause has saved cannot find new data. */
	uint64_t address = RECORD_MEMORY_BASE +
			   extractor->run->memory_count++ * RECORD_WINDOW % MEMORY_RANGE_SIZE;

	extractor->snapshots[extractor->firing.snapshot_count++] =
		(struct snapshot){ SPACE_KERNEL, address, bytes, size, .ends_string = is_text };
	return address;
}

static int64_t array_slot(struct extractor *extractor, const struct slot_rule *rule,
			  const struct hit *hit)
{
	const struct event_field *field = &rule->capture->field;
	uint32_t size;
	const uint8_t *bytes = hit_bytes(hit, rule->capture, &size);

	if (!bytes)
		return 0;
	if (rule->element < 0)
		return extractor_add_memory(extractor, bytes, size, field->is_text);

	struct event_field element = { .offset = rule->element * field->element_size,
				       .size = field->element_size,
				       .is_swapped = field->is_swapped };

	return element.offset + element.size <= size ? event_field_value(&element, bytes) : 0;
}

/* NULL if it is a companion's, and was lost. */
static const struct hit *hit_at(const struct tap *tap, const struct hit *hit)
{
	return tap->companion ? companion_hit(tap, hit) : hit;
}

static void take_callchain(struct firing *firing, const struct hit_part *record)
{
	struct callchain chain = { 0 };

	if (record->size >= CALLCHAIN_OFFSET + sizeof(chain))
		memcpy(&chain, record->data + CALLCHAIN_OFFSET, sizeof(chain));

	uint64_t size = (uint64_t)(chain.kernel_depth + chain.user_depth) * sizeof(uint64_t);

	firing->stack = firing->ustack = (struct stack_trace){ 0 };
	if (chain.offset + size > record->size ||
	    (uintptr_t)(record->data + chain.offset) % sizeof(uint64_t))
		return;

	const uint64_t *frames = (const void *)(record->data + chain.offset);

	firing->stack = (struct stack_trace){ frames, chain.kernel_depth };
	firing->ustack = (struct stack_trace){ frames + chain.kernel_depth, chain.user_depth };
}

static OUT_OF_LINE struct firing *complete_firing(struct extractor *extractor,
						  const struct hit *hit)
{
	struct firing *firing = &extractor->firing;

	if (extractor->has_callchain)
		take_callchain(firing, hit->parts);
	for (size_t i = 0; i < extractor->slot_count; i++) {
		const struct slot_rule *rule = &extractor->slots[i];

		if (!rule->capture)
			firing->slots[rule->slot] = rule->constant;
		else if (rule->capture->field.storage == FIELD_SCALAR)
			firing->slots[rule->slot] = hit_value(hit, rule->capture);
		else
			firing->slots[rule->slot] = array_slot(extractor, rule, hit);
	}
	if (hit->cpu < extractor->cpu_count) {
		const struct hit *source = hit_at(extractor->task_tap, hit);

		firing->slots[SLOT_CURTHREAD] =
			source ? hit_value(source, extractor->current_tasks[hit->cpu]) : 0;
	}
	for (size_t i = 0; i < extractor->read_count; i++) {
		const struct read_rule *rule = &extractor->reads[i];
		const struct hit *source = hit_at(rule->tap, hit);
		struct snapshot *snapshot = &extractor->snapshots[firing->snapshot_count];

		if (!source || (rule->cpu != ANY_CPU && rule->cpu != hit->cpu))
			continue;
		firing->snapshot_count +=
			rule->path ? rule->path->snapshot(rule->path, source, snapshot)
				   : hit_snapshot(source, rule->memory, snapshot);
		snapshot->space = rule->space;
	}
	return firing;
}

struct firing *extractor_firing(struct extractor *extractor, const struct hit *hit)
{
	struct firing *firing = &extractor->firing;

	extractor->run = hit->run;
	firing->timestamp = hit->timestamp;
	firing->cpu = hit->cpu;
	firing->tid = hit->tid;
	firing->stack = hit->stack;
	firing->ustack_walker = extractor->tap->ustack;
	firing->snapshot_count = 0;
	firing->slots[SLOT_FLAGS] = hit->flags;
	return extractor->reads_records ? complete_firing(extractor, hit) : firing;
}

void extractor_fire(struct extractor *extractor)
{
	const struct firing *firing = &extractor->firing;

	if (!extractor->subject)
		run_fire(extractor->run, firing);
	else if (run_admits(extractor->run, firing->timestamp,
			    firing->slots[__builtin_ctzll(extractor->subject)]))
		run_fire_admitted(extractor->run, firing);
}

static void fire_extractor(void *context, const struct hit *hit)
{
	if (lacks_context(extractor_tap(context), hit))
		return;
	extractor_firing(context, hit);
	extractor_fire(context);
}

static int plan_binding(struct plan *plan, const struct enabled_probe *probe,
			const struct binding *binding, struct diag *diag)
{
	struct extractor *extractor = extractor_plan(plan, probe, binding, diag);

	if (!extractor)
		return -1;
	tap_listen(extractor->tap,
		   (struct listener){ fire_extractor, extractor,
				      .sees_tracer = binding->sees_tracer,
				      .prefilter = extractor_prefilter(extractor, binding) });
	return 0;
}

int plan_bound_probe(struct plan *plan, const struct enabled_probe *probe, struct diag *diag)
{
	binding_list bindings = { 0 };

	if (runs_in_vm(probe))
		probe_bindings(probe->probe, &bindings);
	vec_each(binding, &bindings)
		if (plan_binding(plan, probe, binding, diag) < 0)
			break;
	vec_free(&bindings);
	return diag_failed(diag) ? -1 : 0;
}
