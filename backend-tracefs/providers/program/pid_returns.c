#include "backend-tracefs/providers/program/pid_returns.h"

#include "backend-tracefs/providers/program/open_calls.h"
#include "backend-tracefs/user/unwind.h"

struct return_probe {
	const struct pid_returns *returns;
	const struct enabled_probe *enabled;
	const struct tail_function *function;
	struct return_probe *next; /* on the same function, by another name */
};

/* A function that is probed, or that a probed one jumps to. */
struct watched_function {
	const struct tail_function *function;
	struct return_probe *probes;
	bool is_reached;
	struct loc loc;
	struct watched_function *next;
};

struct watched_site {
	const struct return_site *site;
	struct loc loc;
	struct watched_site *next;
};

/* Puts a call's tail jump on top of the stack, in place of a frame that came later. */
struct jump_stack {
	struct stack_walker walker, *found;
	uint64_t pc;
	size_t later_frames;
	struct arena *arena;
	uint64_t *frames;
	size_t capacity;
};

struct pid_returns {
	struct plan *plan;
	struct table *extractors; /* by probe and tap */
	struct table *functions, *sites;
	struct watched_function *first_function, **last_function;
	struct watched_site *first_site;
	struct open_calls calls;
	struct jump_stack stack;
};

/* The context of a listener. */
struct place_listener {
	struct pid_returns *returns;
	const struct tap *tap;
	const struct instruction_set *code;
	const struct capture *stack_pointer, *link; /* NULL where no tail call matters */
	const struct watched_function *watched;
	const struct tail_exit *exit;
	const struct capture *tested; /* the flags or the register that the exit depends on */
};

/* arg0 depends on the way that the call went. */
static const struct fetch *const offset_to_come = CONSTANT(0);

static struct stack_trace walk_from_jump(struct stack_walker *walker, const struct firing *firing)
{
	struct jump_stack *stack = CONTAINER_OF(walker, struct jump_stack, walker);
	struct stack_trace found = stack->found->walk(stack->found, firing);

	if (!found.depth || found.frames[0] == FRAME_LOST)
		return found;

	size_t callers = found.depth - stack->later_frames;

	if (callers >= stack->capacity) {
		stack->capacity = 2 * callers + 1;
		stack->frames = arena_array(stack->arena, uint64_t, stack->capacity);
	}
	stack->frames[0] = stack->pc;
	memcpy(stack->frames + 1, found.frames + stack->later_frames, callers * sizeof(uint64_t));
	return (struct stack_trace){ stack->frames, callers + 1 };
}

static struct extractor **extractor_at(const struct return_probe *probe, const struct tap *tap)
{
	const void *const key[] = { probe, tap };

	return table_find(probe->returns->extractors, key, sizeof(key));
}

static void fire(const struct place_listener *place, const struct hit *hit, struct open_call call)
{
	struct firing *firing = extractor_firing(*extractor_at(call.probe, place->tap), hit);
	struct jump_stack *stack = &place->returns->stack;

	firing->slots[0] = call.offset;
	if (firing->ustack_walker && call.pc != hit->sample->pc) {
		stack->found = firing->ustack_walker;
		stack->pc = call.pc;
		stack->later_frames = place->exit != NULL;
		stack->arena = &hit->run->arena;
		firing->ustack_walker = &stack->walker;
	}
	run_fire(hit->run, firing);
}

static struct open_call call_at(const struct place_listener *place, const struct hit *hit,
				const struct return_probe *probe)
{
	return (struct open_call){ NULL, probe,
				   place->exit->exit.address - probe->function->body.start,
				   hit->sample->pc };
}

static uint64_t link_at(const struct place_listener *place, const struct hit *hit)
{
	return hit_value(hit, place->link) & place->code->address_mask;
}

static bool leads_to(const struct tail_exit *jump, const struct tail_function *function)
{
	for (size_t i = 0; i < jump->target_count; i++)
		if (jump->targets[i] == function)
			return true;
	return false;
}

/* The frame that an exit is in, less what earlier calls have left there. NULL if it has none. */
static struct open_frame *frame_at_exit(const struct place_listener *place, const struct hit *hit)
{
	struct open_calls *calls = &place->returns->calls;
	struct open_frame *frame = place->link ? frame_find(calls, hit,
							    hit_value(hit, place->stack_pointer) +
								    place->exit->exit.popped)
					       : NULL;

	if (frame && frame->return_address != link_at(place, hit)) {
		frame_close(calls, hit->run, frame);
		return NULL;
	}
	if (frame && frame->followed && !leads_to(frame->jump, place->watched->function))
		frame_abandon(calls, hit->run, frame);
	return frame;
}

static void close_if_empty(struct open_calls *calls, struct run *run, struct open_frame *frame)
{
	if (frame && !frame->call_count)
		frame_close(calls, run, frame);
}

static void on_return(void *context, const struct hit *hit)
{
	const struct place_listener *place = context;
	struct open_calls *calls = &place->returns->calls;

	for (const struct return_probe *probe = place->watched->probes; probe; probe = probe->next)
		fire(place, hit, call_at(place, hit, probe));

	struct open_frame *frame = frame_at_exit(place, hit);

	while (frame && frame->followed)
		fire(place, hit, frame_pop(calls, frame, &frame->followed));
	close_if_empty(calls, hit->run, frame);
}

static bool is_taken(const struct place_listener *place, const struct hit *hit)
{
	if (!place->tested)
		return true;

	const struct function_exit *exit = &place->exit->exit;
	const struct tail_function *function = place->watched->function;
	uint64_t value = hit_value(hit, place->tested);
	uint64_t target = value - hit->sample->pc + exit->address;

	if (exit->kind == EXIT_IF_CONDITION)
		return place->code->is_taken(exit->condition, value);
	/* A jump through a register to the very start is a new call. */
	return target == function->body.start ||
	       (!range_holds(function->body, target) && !range_holds(function->cold, target));
}

/* Where a file that was loaded late lies is known only from the call's own jump. */
static bool returns_to_site(const struct open_call *call, uint64_t return_address)
{
	const struct tail_function *function = call->probe->function;
	uint64_t own_bias = call->pc - call->offset - function->body.start;

	vec_each(site, &function->return_sites) {
		const struct module *module = (*site)->module;

		if ((*site)->address + (module == function->module ? own_bias : module->bias) ==
		    return_address)
			return true;
	}
	return false;
}

/* In a stripped file, a jump to a function's cold part looks like a tail call until this one. */
static bool goes_back_into(const struct place_listener *place, const struct tail_function *function)
{
	uint64_t target = place->exit->exit.target;

	return place->watched->function->module == function->module &&
	       target != function->body.start && range_holds(function->body, target);
}

static void on_jump(void *context, const struct hit *hit)
{
	const struct place_listener *place = context;
	struct open_calls *calls = &place->returns->calls;

	if (!is_taken(place, hit))
		return;

	struct open_frame *frame =
		frame_at_exit(place, hit)
			?: frame_open(calls, hit, hit_value(hit, place->stack_pointer),
				      link_at(place, hit));

	while (frame->followed && goes_back_into(place, frame->followed->probe->function))
		frame_pop(calls, frame, &frame->followed);
	for (const struct return_probe *probe = place->watched->probes; probe; probe = probe->next)
		frame_push(calls, hit->run, frame, call_at(place, hit, probe));
	frame->jump = place->exit;
	frame->has_arrived = place->exit->skips_start;
	if (!place->exit->target_count)
		frame_await(calls, hit->run, frame, returns_to_site);
	close_if_empty(calls, hit->run, frame);
}

static void on_start(void *context, const struct hit *hit)
{
	const struct place_listener *place = context;
	struct open_calls *calls = &place->returns->calls;
	struct open_frame *frame = frame_find(calls, hit, hit_value(hit, place->stack_pointer));

	if (!frame || !frame->followed)
		return;
	if (!frame->has_arrived && leads_to(frame->jump, place->watched->function))
		frame->has_arrived = true;
	else
		frame_abandon(calls, hit->run, frame);
	close_if_empty(calls, hit->run, frame);
}

/* The frame of a call that is made from the function in which the hit is. */
static struct open_frame *callee_frame(const struct place_listener *place, const struct hit *hit)
{
	return frame_find(&place->returns->calls, hit,
			  hit_value(hit, place->stack_pointer) - place->code->call_size);
}

static void on_approach(void *context, const struct hit *hit)
{
	const struct place_listener *place = context;
	struct open_frame *frame = callee_frame(place, hit);

	if (frame)
		frame_close(&place->returns->calls, hit->run, frame);
}

static void on_return_site(void *context, const struct hit *hit)
{
	const struct place_listener *place = context;
	struct open_calls *calls = &place->returns->calls;
	struct open_frame *frame = callee_frame(place, hit);

	if (!frame)
		return;

	bool is_its_site = frame->return_address == hit->sample->pc;

	/* If the return address has been written over, control may have come here by a switch. */
	while (is_its_site && frame->awaited && link_at(place, hit) == hit->sample->pc &&
	       extractor_at(frame->awaited->probe, place->tap))
		fire(place, hit, frame_pop(calls, frame, &frame->awaited));
	if (is_its_site)
		frame_lose(calls, hit->run, frame, &frame->awaited);
	frame_close(calls, hit->run, frame);
}

static const struct tail_function *function_of(const struct enabled_probe *probe)
{
	const struct pid_probe *own = pid_probe_of(probe);

	return tail_graph_explore(program_provider_of(probe->probe->owner), &own->base.module,
				  own->body);
}

static void bind_result(struct plan *plan, const struct enabled_probe *probe,
			const struct module *module, uint64_t address, binding_list *bindings,
			struct diag *diag)
{
	struct binding binding = { .sources = { offset_to_come, module->object->code->result } };

	if (!diag_failed(diag) && pid_bind_place(plan, probe, module, address, &binding, diag))
		vec_push(bindings, binding);
}

static void bind_returns_of(struct plan *plan, const struct enabled_probe *probe,
			    const struct tail_function *function, binding_list *bindings,
			    struct diag *diag)
{
	for (size_t i = 0; i < function->exit_count; i++)
		if (function->exits[i].exit.kind == EXIT_RETURN)
			bind_result(plan, probe, function->module, function->exits[i].exit.address,
				    bindings, diag);
}

void pid_return_bind(struct plan *plan, const struct enabled_probe *probe, binding_list *bindings,
		     struct diag *diag)
{
	const struct tail_function *function = function_of(probe);

	bind_returns_of(plan, probe, function, bindings, diag);
	vec_each(reached, &function->reached)
		if (*reached != function)
			bind_returns_of(plan, probe, *reached, bindings, diag);
	vec_each(site, &function->return_sites)
		bind_result(plan, probe, (*site)->module, (*site)->address, bindings, diag);
}

struct pid_returns *pid_returns_create(struct plan *plan)
{
	struct pid_returns *returns = arena_new(&plan->arena, struct pid_returns);

	*returns = (struct pid_returns){ plan,
					 plan_table(plan, sizeof(struct extractor *)),
					 plan_table(plan, sizeof(struct watched_function)),
					 plan_table(plan, sizeof(struct watched_site)),
					 .last_function = &returns->first_function,
					 .stack.walker.walk = walk_from_jump };
	open_calls_init(&returns->calls, plan);
	return returns;
}

/* What to listen to. The stack pointer is fetched if `has_frame`. */
struct place_request {
	const struct module *module;
	uint64_t address;
	struct loc loc;
	bool has_frame;
	const struct fetch *link;
	const struct watched_function *watched;
	const struct tail_exit *exit;
};

static void listen_at(struct pid_returns *returns, struct place_request request,
		      void (*hear)(void *context, const struct hit *hit), struct diag *diag)
{
	struct tap *tap = diag_failed(diag)
				  ? NULL
				  : plan_program_tap(returns->plan, request.module, request.address,
						     0, request.loc, diag);

	if (!tap)
		return;

	struct place_listener *place = arena_new(&returns->plan->arena, struct place_listener);

	*place = (struct place_listener){ returns, tap, request.module->object->code,
					  .watched = request.watched, .exit = request.exit };
	if (request.has_frame)
		place->stack_pointer = tap_fetch(tap, REGISTER("sp"));
	if (request.has_frame && request.link)
		place->link = tap_fetch(tap, request.link);
	if (request.exit && request.exit->exit.tested)
		place->tested = tap_fetch(tap, request.exit->exit.tested);
	tap_listen(tap, (struct listener){ hear, .context = place });
}

static struct watched_function *watch_function(struct pid_returns *returns,
					       const struct tail_function *function, struct loc loc)
{
	bool is_new;
	struct watched_function *watched =
		table_insert(returns->functions, &function, sizeof(function), &is_new);

	if (is_new) {
		*watched = (struct watched_function){ function, .loc = loc };
		*returns->last_function = watched;
		returns->last_function = &watched->next;
	}
	return watched;
}

static void watch_site(struct pid_returns *returns, const struct return_site *site, struct loc loc,
		       struct diag *diag)
{
	bool is_new;
	struct watched_site *watched = table_insert(returns->sites, &site, sizeof(site), &is_new);

	if (!is_new)
		return;
	*watched = (struct watched_site){ site, loc, returns->first_site };
	returns->first_site = watched;
	listen_at(returns,
		  (struct place_request){ site->module, site->address, loc, true,
					  .link = site->module->object->code->used_link },
		  on_return_site, diag);
}

static void plan_extractors(const struct return_probe *probe, struct diag *diag)
{
	struct plan *plan = probe->returns->plan;
	binding_list bindings = { 0 };

	pid_return_bind(plan, probe->enabled, &bindings, diag);
	for (size_t i = 0; i < bindings.count && !diag_failed(diag); i++) {
		struct extractor *extractor =
			extractor_plan(plan, probe->enabled, &bindings.items[i], diag);
		const void *const key[] = { probe, extractor ? extractor_tap(extractor) : NULL };

		*(struct extractor **)table_insert(probe->returns->extractors, key, sizeof(key),
						   NULL) = extractor;
	}
	vec_free(&bindings);
}

void pid_returns_add(struct pid_returns *returns, const struct enabled_probe *enabled,
		     struct diag *diag)
{
	const struct tail_function *function = function_of(enabled);
	struct loc loc = probe_loc(enabled);
	struct watched_function *watched = watch_function(returns, function, loc);
	struct return_probe *probe = arena_new(&returns->plan->arena, struct return_probe);

	*probe = (struct return_probe){ returns, enabled, function, watched->probes };
	watched->probes = probe;
	plan_extractors(probe, diag);
	vec_each(reached, &function->reached)
		watch_function(returns, *reached, loc)->is_reached = true;
	vec_each(site, &function->return_sites)
		watch_site(returns, *site, loc, diag);
}

static const struct fetch *link_at_exit(struct plan *plan, const struct instruction_set *code,
					const struct function_exit *exit)
{
	return exit->popped ? fetch_keep(&plan->arena,
					 LOAD(REGISTER("sp"), exit->popped - code->word_size))
			    : code->link;
}

static void listen_in(struct pid_returns *returns, const struct watched_function *watched,
		      struct diag *diag)
{
	const struct tail_function *function = watched->function;
	struct place_request request = { function->module, function->body.start, watched->loc, true,
					 .watched = watched };

	if (watched->is_reached && !function->is_leaf)
		listen_at(returns, request, on_start, diag);
	for (size_t i = 0; i < function->exit_count; i++) {
		bool is_return = function->exits[i].exit.kind == EXIT_RETURN;

		request.exit = &function->exits[i];
		request.address = request.exit->exit.address;
		request.link = link_at_exit(returns->plan, function->module->object->code,
					    &request.exit->exit);
		request.has_frame = watched->is_reached || !is_return;
		listen_at(returns, request, is_return ? on_return : on_jump, diag);
	}
}

void pid_returns_finish(struct pid_returns *returns, struct diag *diag)
{
	for (const struct watched_site *each = returns->first_site; each; each = each->next)
		vec_each(address, &each->site->approaches)
			listen_at(returns,
				  (struct place_request){ each->site->module, *address, each->loc,
							  .has_frame = true },
				  on_approach, diag);
	for (const struct watched_function *each = returns->first_function; each; each = each->next)
		listen_in(returns, each, diag);
}
