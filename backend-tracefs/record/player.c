#include "backend-tracefs/record/player.h"

#include "backend-tracefs/record/entry_reader.h"
#include "backend-tracefs/record/saved_host.h"
#include "backend-tracefs/record/saved_provider.h"
#include "dcore/base/text.h"
#include "dcore/probe/builtin.h"

struct late_probe {
	struct probe probe;
	struct enabled_probe enabled;
};

struct player {
	struct setup setup;
	struct saved_provider provider;
	struct backend *backend;
	struct plan *plan;
	struct entry_reader reader;
	struct saved_host saved;
	struct scribe scribe;
	struct record_source source;

	const struct enabled_probe **enabled; /* by saved probe, or NULL */
	struct table late_probes;	      /* of struct late_probe, by number */
	bool has_started, has_stopped;
	uint64_t stop_time;
};

static void fire(struct scribe *scribe, const struct firing *firing)
{
	struct player *player = CONTAINER_OF(scribe, struct player, scribe);

	player->saved.running = firing;
	vm_fire(player->plan->vm, firing);
}

/* The entries say when a thread moves, or else the task table does. */
static void move_thread(UNUSED struct scribe *scribe, UNUSED int32_t tid, UNUSED int32_t new_tid)
{
}

static void take_late_probe(struct player *player, struct cursor *cursor)
{
	uint64_t number = wire_take(cursor);
	struct late_probe *late = table_insert(&player->late_probes, &number, sizeof(number), NULL);

	late->probe = setup_take_title(&player->setup, cursor);
	late->probe.owner = &player->provider.base.provider;
	late->enabled.probe = &late->probe;
	late->enabled.index = player->plan->program->probes.count + player->late_probes.count - 1;
	while (wire_has_more(cursor)) {
		size_t index = wire_take_below(cursor, player->setup.probes.count);
		const struct enabled_probe *placeholder =
			cursor->has_failed ? NULL : player->enabled[index];

		if (placeholder && placeholder->probe->id == PROBE_DEFERRED)
			vec_each(enabling, &placeholder->enablings)
				enabled_probe_add(&late->enabled, *enabling);
	}
}

/* NULL if this script has no clause on it. */
static const struct enabled_probe *enabled_probe(const struct player *player, uint64_t number)
{
	if (number < player->setup.probes.count)
		return player->enabled[number];

	const struct late_probe *late = table_find(&player->late_probes, &number, sizeof(number));

	return late && late->enabled.enablings.count ? &late->enabled : NULL;
}

static void take_firing(struct player *player, struct cursor *cursor, uint64_t turn)
{
	uint64_t number = wire_take(cursor);
	const struct enabled_probe *probe = enabled_probe(player, number);

	if (cursor->has_failed || !probe)
		return;
	if (probe_is_builtin(probe->probe)) {
		saved_host_take_cue(&player->saved, probe, cursor, turn);
		return;
	}
	firing_read(&player->saved.current, cursor, turn, &player->setup);
	player->saved.current.firing.probe = probe;
	if (!cursor->has_failed)
		plan_fire(player->plan, &player->saved.current.firing);
}

static void take_thread(struct player *player, struct cursor *cursor)
{
	int32_t tid = wire_take_signed(cursor), new_tid = wire_take_signed(cursor);

	/* The task table does the same, if the kernel's records are keeping it. */
	if (!player->backend->context.tasks->followed)
		plan_move_thread(player->plan, tid, new_tid);
}

/* A file's words reach the terminal. */
static const char *take_message(struct cursor *cursor, struct strbuf *safe)
{
	const char *text = wire_take_optional_text(cursor);

	if (text)
		text_escape(safe, text, strlen(text));
	return text ? strbuf_text(safe) : NULL;
}

static void take_drops(struct printer *printer, struct cursor *cursor)
{
	int cpu = wire_take_signed(cursor);
	uint64_t count = wire_take(cursor);
	STRBUF(safe);
	const char *advice = take_message(cursor, &safe);

	if (!cursor->has_failed)
		printer->drops(printer, DROP_RECORD, cpu, count, advice);
}

static void take_notice(struct printer *printer, struct cursor *cursor)
{
	STRBUF(safe);

	if (take_message(cursor, &safe))
		printer->notice(printer, strbuf_text(&safe));
}

static void run_entry(struct player *player, const struct record *entry)
{
	struct cursor cursor = wire_cursor(entry->data, entry->size);
	struct plan *plan = player->plan;

	switch (wire_take(&cursor)) {
	case ENTRY_START:
		saved_host_take_cue(&player->saved, NULL, &cursor, entry->timestamp);
		player->has_started = !cursor.has_failed;
		break;
	case ENTRY_FIRING:
		take_firing(player, &cursor, entry->timestamp);
		break;
	case ENTRY_PROBE:
		take_late_probe(player, &cursor);
		break;
	case ENTRY_STOP:
		player->stop_time = wire_take(&cursor);
		player->has_stopped = true;
		break;
	case ENTRY_CLOCK:
		break;
	case ENTRY_NAME:
		saved_host_take_name(&player->saved, &cursor);
		break;
	case ENTRY_THREAD:
		take_thread(player, &cursor);
		break;
	case ENTRY_DROPS:
		take_drops(plan->printer, &cursor);
		break;
	case ENTRY_NOTICE:
		take_notice(plan->printer, &cursor);
		break;
	case ENTRY_REPORT:
		vm_report_drops(plan->vm);
		break;
	case ENTRY_EXIT:
		plan_announce_exit(plan, plan->printer, wire_take(&cursor));
		break;
	default:
		cursor.has_failed = true;
	}
	if (cursor.has_failed)
		addition_walk_note_damage(&player->reader.walk);
}

static void step(struct player *player)
{
	run_entry(player, &player->reader.entries.items[player->reader.position++]);
}

static enum source_status next(struct record_source *source, struct record_batch *batch,
			       struct diag *diag)
{
	struct player *player = CONTAINER_OF(source, struct player, source);
	const struct record *first =
		vm_has_exited(player->plan->vm, NULL) ? NULL : entry_reader_peek(&player->reader);

	if (!first)
		return addition_walk_end(player->reader.additions, &player->reader.walk, diag);
	*batch = (struct record_batch){ first, .count = player->reader.entries.count -
							player->reader.position };
	source->size_read = player->reader.walk.offset;
	if (player->reader.walk.follows_gap)
		player->plan->printer->notice(player->plan->printer,
					      "an unknown number of drops, in a damaged block");
	player->reader.walk.follows_gap = false;
	return SOURCE_BATCH;
}

/* What follows exit() is left for player_stop(). */
static void consume(struct record_source *source, UNUSED const struct record *records, size_t count)
{
	struct player *player = CONTAINER_OF(source, struct player, source);

	while (count-- && !vm_has_exited(player->plan->vm, NULL))
		step(player);
}

struct player *player_create(struct backend *backend, struct diag *diag)
{
	const struct additions *additions = backend->system.recording->additions;
	const struct input_file *input = additions->input;
	struct player *player = xmalloc(sizeof(*player));

	*player = (struct player){
		.backend = backend,
		.reader.additions = additions,
		.scribe = { fire, move_thread },
		.source = { .next = next, .size = input->size, .consume = consume },
		.late_probes = TABLE_OF(struct late_probe),
	};
	saved_host_init(&player->saved, backend, &player->setup);
	if (backend->system.catalog->is_swapped)
		diag_fail(diag,
			  "%s holds memory in the other byte order: replay it on a machine "
			  "of its own kind",
			  input->name);
	else if (!setup_read(&player->setup, additions->setup))
		diag_fail(diag, "%s is damaged in its list of probes and types", input->name);
	if (diag_failed(diag)) {
		player_free(player);
		return NULL;
	}
	saved_provider_init(&player->provider, backend, &player->setup);
	backend->wall_clock_offset = player->setup.wall_clock_offset;
	backend->system.recording->has_wall_clock = true;
	return player;
}

void player_free(struct player *player)
{
	struct late_probe *late;

	if (!player)
		return;
	table_each(late, &player->late_probes)
		vec_free(&late->enabled.enablings);
	table_free(&player->late_probes);
	saved_host_free(&player->saved);
	saved_provider_free(&player->provider);
	setup_free(&player->setup);
	entry_reader_free(&player->reader);
	free(player);
}

void player_offer(struct player *player, struct compile_request *request)
{
	saved_provider_offer(&player->provider, request);
}

struct host *player_host(struct player *player)
{
	return &player->saved.host;
}

struct record_source *player_source(struct player *player)
{
	return &player->source;
}

const char *player_time_zone(const struct player *player)
{
	return player->setup.time_zone;
}

int player_cpu_count(const struct player *player)
{
	return player->setup.cpu_count;
}

bool player_answers_for(const struct player *player, const struct probe *probe)
{
	return probe_is_builtin(probe) || probe->owner == &player->provider.base.provider;
}

static bool asks_of_other_threads(const struct plan *plan, const struct enabled_probe *probe)
{
	vec_each(enabling, &probe->enablings)
		for (enum fact fact = 0; fact < FACT_COUNT; fact++)
			if ((FACT_BIT(fact) & REBUILT_FACTS) &&
			    is_needed(plan_needs(plan, enabling->clause)->facts[fact]))
				return true;
	return false;
}

static int plan_probe(struct player *player, const struct enabled_probe *probe, struct diag *diag)
{
	const struct saved_probe *saved = saved_provider_find(&player->provider, probe->probe);
	struct plan *plan = player->plan;

	if (saved_provider_check(&player->provider, plan, probe, diag) < 0)
		return -1;
	if (!saved)
		return 0;

	player->enabled[saved - player->setup.probes.items] = probe;
	if (!probe_is_builtin(probe->probe) && !player->provider.is_same_script &&
	    asks_of_other_threads(plan, probe))
		return tasks_follow(player->backend->context.tasks, plan, TASK_BASICS, diag);
	return 0;
}

int player_plan(struct player *player, struct plan *plan, struct diag *diag)
{
	struct arena *arena = &player->setup.arena;
	size_t count = player->setup.probes.count;

	player->plan = plan;
	plan->tracer_pid = player->setup.ids.pid;
	player->enabled = arena_array(arena, const struct enabled_probe *, count);
	vec_each(probe, &plan->program->probes)
		if (player_answers_for(player, (*probe)->probe) &&
		    plan_probe(player, *probe, diag) < 0)
			return -1;
	return 0;
}

/* Another script must not take what the kernel let through for all that happened. */
static void warn_of_filters(const struct player *player)
{
	const struct plan *plan = player->plan;
	struct printer *printer = plan->printer;

	if (player->setup.is_narrowed && !player->provider.is_same_script)
		printer->notice(printer,
				"the recording lacks firings that its own script ruled out "
				"(to keep all, record with -x pushdown=off)");
	vec_each(tap, &plan->taps) {
		autofree char *event = xasprintf("%s:%s", (*tap)->site.system, (*tap)->site.name);
		autofree char *text = xasprintf(
			"the recording has only those %s events that its own script wanted", event);

		vec_each(filtered, &player->setup.filtered)
			if (!strcmp(*filtered, event))
				printer->notice(printer, text);
	}
}

uint64_t player_start(struct player *player, struct diag *diag)
{
	const uint64_t *start = &player->saved.tracer.saved.firing.timestamp;
	const struct record *entry;

	player->plan->scribe = &player->scribe;
	vm_seed_random(player->plan->vm, player->setup.random_seed);
	warn_of_filters(player);
	while ((entry = entry_reader_peek(&player->reader)) && !player->reader.walk.first_damage &&
	       (!player->has_started || entry->timestamp < *start))
		step(player);
	if (diag_failed(player->reader.additions->damage))
		diag_forward(diag, player->reader.additions->damage);
	/* If the first block is damaged, the run starts where the next one does. */
	return player->has_started || !entry ? *start : entry->timestamp;
}

void player_stop(struct player *player, uint64_t *time, struct diag *diag)
{
	for (const struct record *entry; (entry = entry_reader_peek(&player->reader));) {
		if (!player->has_stopped && entry->size && *entry->data == ENTRY_FIRING)
			break;
		step(player);
	}
	if (player->has_stopped)
		*time = player->stop_time;
	addition_walk_end(player->reader.additions, &player->reader.walk, diag);
}
