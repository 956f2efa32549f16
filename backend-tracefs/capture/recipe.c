#include "backend-tracefs/capture/recipe.h"

#include "backend-tracefs/capture/escort.h"
#include "backend-tracefs/capture/kernel_stack.h"
#include "backend-tracefs/capture/locate.h"
#include "backend-tracefs/capture/slot_account.h"
#include "backend-tracefs/user/user_stack.h"

enum {
	PROVIDER_SNAPSHOTS = 8,
	RECORD_WINDOW = 1 << 16
};

struct slot_rule {
	unsigned slot;
	const struct capture *capture;
	int element; /* of an array field, or -1 */
};

struct read_rule {
	const struct memory_capture *memory;
	int cpu;
	const struct tap *tap; /* the recipe's own, or an escort */
};

struct recipe {
	struct tap *tap;
	struct slot_rule *slots;
	size_t slot_count;
	struct read_rule *reads;
	size_t read_count;
	const struct capture **current_tasks; /* by CPU, or NULL */
	struct tap *task_tap;		      /* that fetches them */
	int cpu_count;
	struct snapshot *snapshots;
	struct firing firing;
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
	const char *source = binding->sources[slot];

	if (!is_field_source(binding, source))
		return (struct slot_rule){ slot, tap_fetch_source(tap, source), -1 };

	const char *bracket = strchrnul(source, '[');
	autofree char *field = xstrndup(source, bracket - source);

	return (struct slot_rule){ slot, tap_field(tap, field),
				   *bracket ? (int)strtol(bracket + 1, NULL, 10) : -1 };
}

static void plan_slots(struct recipe *recipe, const struct binding *binding)
{
	struct plan *plan = recipe->tap->plan;
	uint64_t wanted = probe_slots(plan, recipe->firing.probe) | binding->always |
			  spare_slots(recipe->tap, recipe->firing.probe, binding);

	recipe->slots = arena_array(&plan->arena, struct slot_rule, __builtin_popcountll(wanted));
	for (unsigned slot = 0; slot < PROVIDER_SLOTS; slot++)
		if ((wanted >> slot & 1) && binding->sources[slot])
			recipe->slots[recipe->slot_count++] = plan_slot(recipe->tap, binding, slot);
}

/* `reason` is NULL if there is no obstacle. */
static int check_obstacle(const struct recipe *recipe, const char *reason, struct loc loc,
			  struct diag *diag)
{
	const struct probe *probe = recipe->firing.probe->probe;

	if (!reason)
		return 0;
	return diag_error(diag, loc, NULL, "cannot capture this at %s:%s:%s:%s: %s",
			  probe->provider, probe->module, probe->function, probe->name, reason);
}

static int check_tap(const struct recipe *recipe, struct loc loc, struct diag *diag)
{
	return check_obstacle(recipe, recipe->tap->refusal, loc, diag);
}

static int check_sample(const struct recipe *recipe, struct loc loc, struct diag *diag)
{
	if (recipe->tap->site.kind != SITE_COUNTER)
		return 0;
	return check_obstacle(recipe,
			      "a sample holds registers and stacks, and no memory: use curpsinfo "
			      "and curlwpsinfo, or read it at a tick probe or another kernel probe",
			      loc, diag);
}

/* The tap that can make the read, or NULL. */
static struct tap *plan_reader(struct recipe *recipe, const struct memory_read *read,
			       const struct location *location, struct diag *diag)
{
	const struct memory_read *first = read;
	bool enters_kernel = read->space == SPACE_KERNEL;

	if (recipe->tap->site.kind != SITE_PROGRAM)
		return recipe->tap;
	while (first->address.kind == ORIGIN_READ) {
		first = first->address.read;
		enters_kernel |= first->space == SPACE_KERNEL;
	}
	if (enters_kernel && first->address.kind == ORIGIN_ARGUMENT &&
	    (!location->place.carry || escort_filter(location->place.carry->from))) {
		check_obstacle(recipe,
			       "a program's argument points into the process, whose memory is read "
			       "with copyin() and copyinstr()",
			       read->loc, diag);
		return NULL;
	}
	if (location->place.carry)
		return recipe->tap->own_escort;
	return enters_kernel || first->address.kind == ORIGIN_CURTHREAD
		       ? plan_shared_escort(recipe->tap, read->loc, diag)
		       : recipe->tap;
}

static int plan_read(struct recipe *recipe, const struct binding *binding,
		     const struct memory_read *read, read_rule_list *rules, struct diag *diag)
{
	if (check_sample(recipe, read->loc, diag) < 0)
		return -1;

	location_list locations = { 0 };
	int result =
		locate_read(recipe->tap, recipe->firing.probe, binding, read, &locations, diag);

	for (size_t i = 0; i < locations.count && !result; i++) {
		const struct location *location = &locations.items[i];
		struct tap *tap = plan_reader(recipe, read, location, diag);

		if (tap)
			vec_push(rules,
				 (struct read_rule){ tap_read(tap, location->place, read->space,
							      read->size, read->is_text),
						     location->cpu, tap });
		result = tap ? check_obstacle(recipe, tap->refusal, read->loc, diag) : -1;
	}
	vec_free(&locations);
	return result < 0 ? -1 : check_tap(recipe, read->loc, diag);
}

static int plan_current_task(struct recipe *recipe, struct loc loc, struct diag *diag)
{
	struct plan *plan = recipe->tap->plan;

	if (check_sample(recipe, loc, diag) < 0)
		return -1;
	recipe->task_tap = recipe->tap->site.kind == SITE_PROGRAM
				   ? plan_shared_escort(recipe->tap, loc, diag)
				   : recipe->tap;
	if (!recipe->task_tap)
		return -1;
	recipe->cpu_count = possible_cpu_count();
	recipe->current_tasks =
		arena_array(&plan->arena, const struct capture *, recipe->cpu_count);
	for (int cpu = 0; cpu < recipe->cpu_count; cpu++) {
		const char *task = current_task_fetch(plan, cpu, loc, diag);

		if (!task)
			return -1;
		recipe->current_tasks[cpu] = tap_fetch(recipe->task_tap, task, "u64");
	}
	return check_obstacle(recipe, recipe->task_tap->refusal, loc, diag);
}

static int plan_stack(struct recipe *recipe, struct loc loc, struct diag *diag)
{
	struct system *system = recipe->tap->plan->system;
	const struct arch *arch = system_arch(system);

	recipe->tap->wants_stack = true;
	if (recipe->tap->site.kind == SITE_FUNCTION && !system->recording && arch &&
	    arch->link_register)
		recipe->tap->link = tap_fetch(recipe->tap, arch->link_register, "u64");
	if (site_is_sampled(recipe->tap->site) || kernel_stack_format(system))
		return 0;
	return diag_error(diag, loc, NULL,
			  system->recording
				  ? "the recording has no stacks: record with 'trace-cmd record -T'"
				  : "the kernel records no stacks (CONFIG_STACKTRACE)");
}

static int plan_clause(struct recipe *recipe, const struct binding *binding,
		       const struct clause_needs *needs, read_rule_list *rules, struct diag *diag)
{
	if (is_needed(needs->unknown_address)) {
		diag_error(diag, needs->unknown_address, NULL,
			   "this address is computed at run time, so its memory cannot be copied "
			   "when the probe fires");
		diag_note(diag, NO_LOC,
			  "use constant offsets from an argument, curthread or a kernel symbol; or "
			  "copy a block with copyin() or bcopy(), and index the copy");
		return -1;
	}
	if (is_needed(needs->ustack) && user_stack_plan(recipe->tap, needs->ustack, diag) < 0)
		return -1;
	if (is_needed(needs->stack) && plan_stack(recipe, needs->stack, diag) < 0)
		return -1;
	vec_each(read, &needs->reads)
		if (plan_read(recipe, binding, *read, rules, diag) < 0)
			return -1;
	if (is_needed(needs->facts[FACT_CURTHREAD]) &&
	    plan_current_task(recipe, needs->facts[FACT_CURTHREAD], diag) < 0)
		return -1;
	return 0;
}

struct recipe *recipe_plan(struct plan *plan, const struct enabled_probe *probe,
			   const struct binding *binding, struct diag *diag)
{
	struct recipe *recipe = arena_new(&plan->arena, struct recipe);
	read_rule_list rules = { 0 };

	recipe->firing.probe = probe;
	recipe->tap = plan_tap(plan, binding->site, probe_loc(probe), diag);
	if (!recipe->tap)
		return NULL;
	plan_slots(recipe, binding);

	int result = check_tap(recipe, probe_loc(probe), diag);

	vec_each(enabling, &probe->enablings)
		if (!result)
			result = plan_clause(recipe, binding, plan_needs(plan, enabling->clause),
					     &rules, diag);
	recipe->reads = arena_copy(&plan->arena, rules.items, rules.count * sizeof(*rules.items));
	recipe->read_count = rules.count;
	recipe->snapshots = arena_array(&plan->arena, struct snapshot,
					rules.count + recipe->slot_count + PROVIDER_SNAPSHOTS);
	recipe->firing.snapshots = recipe->snapshots;
	vec_free(&rules);
	return result < 0 ? NULL : recipe;
}

struct tap *recipe_tap(const struct recipe *recipe)
{
	return recipe->tap;
}

struct narrowing recipe_narrowing(const struct recipe *recipe, const struct binding *binding)
{
	return binding->is_whole ? narrowing_of(recipe->tap->plan, recipe->firing.probe, binding)
				 : (struct narrowing){ 0 };
}

uint64_t recipe_add_memory(struct recipe *recipe, const void *bytes, uint32_t size, bool is_text)
{
	struct plan *plan = recipe->tap->plan;
	/* An address is never given twice, so one that a clause has saved cannot find new data. */
	uint64_t address =
		RECORD_MEMORY_BASE + plan->memory_count++ * RECORD_WINDOW % MEMORY_RANGE_SIZE;

	recipe->snapshots[recipe->firing.snapshot_count++] =
		(struct snapshot){ SPACE_KERNEL, address, bytes, size, .ends_string = is_text };
	return address;
}

static int64_t array_slot(struct recipe *recipe, const struct slot_rule *rule,
			  const struct hit *hit)
{
	const struct event_field *field = &rule->capture->field;
	uint32_t size;
	const uint8_t *bytes = hit_bytes(hit, rule->capture, &size);

	if (!bytes)
		return 0;
	if (rule->element < 0)
		return recipe_add_memory(recipe, bytes, size, field->is_text);

	struct event_field element = { .offset = rule->element * field->element_size,
				       .size = field->element_size,
				       .is_swapped = field->is_swapped };

	return element.offset + element.size <= size ? event_field_value(&element, bytes) : 0;
}

/* NULL if it is an escort's, and was lost. */
static const struct hit *hit_at(const struct tap *tap, const struct hit *hit)
{
	return tap->escort ? escort_hit(tap, hit) : hit;
}

struct firing *recipe_firing(struct recipe *recipe, const struct hit *hit)
{
	struct firing *firing = &recipe->firing;

	firing->timestamp = hit->timestamp;
	firing->cpu = hit->cpu;
	firing->tid = hit->tid;
	firing->stack = hit->stack;
	firing->ustack_walker = recipe->tap->ustack;
	firing->snapshot_count = 0;
	firing->slots[SLOT_FLAGS] = hit->flags;
	for (size_t i = 0; i < recipe->slot_count; i++) {
		const struct slot_rule *rule = &recipe->slots[i];

		firing->slots[rule->slot] = rule->capture->field.storage == FIELD_SCALAR
						    ? hit_value(hit, rule->capture)
						    : array_slot(recipe, rule, hit);
	}
	if (hit->cpu < recipe->cpu_count) {
		const struct hit *source = hit_at(recipe->task_tap, hit);

		firing->slots[SLOT_CURTHREAD] =
			source ? hit_value(source, recipe->current_tasks[hit->cpu]) : 0;
	}
	for (size_t i = 0; i < recipe->read_count; i++) {
		const struct read_rule *rule = &recipe->reads[i];
		const struct hit *source = hit_at(rule->tap, hit);

		if (source && (rule->cpu == ANY_CPU || rule->cpu == hit->cpu))
			firing->snapshot_count += hit_snapshot(
				source, rule->memory, &recipe->snapshots[firing->snapshot_count]);
	}
	return firing;
}

static void fire_recipe(void *context, const struct hit *hit)
{
	struct recipe *recipe = context;

	plan_fire(recipe->tap->plan, recipe_firing(recipe, hit));
}

static int plan_binding(struct plan *plan, const struct enabled_probe *probe,
			const struct binding *binding, struct diag *diag)
{
	struct recipe *recipe = recipe_plan(plan, probe, binding, diag);

	if (!recipe)
		return -1;
	tap_listen(recipe->tap,
		   (struct listener){ fire_recipe, recipe, .sees_tracer = binding->sees_tracer,
				      .narrowing = recipe_narrowing(recipe, binding) });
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
