#include "backend-tracefs/record/player.h"

#include <sys/param.h>

#include "backend-tracefs/record/checkpoint.h"
#include "backend-tracefs/record/entry_reader.h"
#include "backend-tracefs/record/pipe_reading.h"
#include "backend-tracefs/record/saved_host.h"
#include "backend-tracefs/record/saved_provider.h"
#include "backend-tracefs/record/saved_spaces.h"
#include "backend-tracefs/record/version_1_gaps.h"
#include "dcore/base/period.h"
#include "dcore/base/text.h"
#include "dcore/probe/builtin.h"

struct late_probe {
	struct probe probe;
	struct enabled_probe enabled;
};

struct player {
	struct driver driver, *replay;
	struct saved_firings firings;
	struct setup setup;
	struct saved_provider provider;
	struct backend *backend;
	struct run *run;
	struct entry_reader reader;
	struct saved_host saved;
	struct saved_spaces *spaces; /* NULL without --sysroot */
	struct sink sink;
	struct record_source source;

	const struct enabled_probe **enabled; /* by saved probe, or NULL */
	struct table late_probes;	      /* of struct late_probe, by number */
	struct checkpoint totals;
	uint64_t turn; /* of the last entry */
	struct pipe_reading pipe;
	struct version_1_gaps old_gaps;
	bool has_started, has_stopped;
	uint64_t stop_time;
};

static void fire(struct sink *sink, struct run *run, const struct firing *firing)
{
	struct player *player = CONTAINER_OF(sink, struct player, sink);

	player->saved.running = firing;
	sink_pass(sink, run, firing);
}

static void take_late_probe(struct player *player, struct cursor *cursor)
{
	uint64_t number = wire_take(cursor);
	bool is_new;
	struct late_probe *late =
		table_insert(&player->late_probes, &number, sizeof(number), &is_new);

	/* Each chunk tells of those that fire in it. */
	if (!is_new)
		return;
	late->probe = setup_take_title(&player->setup, cursor);
	late->probe.owner = &player->provider.base.provider;
	late->enabled.probe = &late->probe;
	late->enabled.index =
		player->run->plan->program->probes.count + player->late_probes.count - 1;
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

static void follow_stack(struct player *player, struct saved_firing *firing)
{
	if (player->spaces)
		saved_spaces_unwind(player->spaces, firing, player->run->printer);
}

static void take_firing(struct player *player, struct cursor *cursor, uint64_t turn)
{
	uint64_t number = wire_take(cursor);
	const struct enabled_probe *probe = enabled_probe(player, number);

	player->totals.firings += number >= player->setup.probes.count ||
				  !player->setup.probes.items[number].is_builtin;
	if (cursor->has_failed || !probe) {
		follow_stack(player, NULL);
		return;
	}
	if (probe_is_builtin(probe->probe)) {
		saved_host_take_cue(&player->saved, probe, cursor, turn);
		return;
	}
	firing_read(&player->saved.current, cursor, turn, &player->setup);
	player->saved.current.firing.probe = probe;
	follow_stack(player, cursor->has_failed ? NULL : &player->saved.current);
	if (!cursor->has_failed && saved_calls_translate(player->provider.calls, player->run,
							 number, &player->saved.current.firing))
		run_fire(player->run, &player->saved.current.firing);
}

static void take_name(struct player *player, struct cursor *cursor)
{
	uint64_t key[2];

	saved_host_take_name(&player->saved, cursor, key);
	if (player->spaces && key[0] && !cursor->has_failed)
		saved_spaces_name(player->spaces, key[0], key[1], player->run->printer);
}

static void take_thread(struct player *player, struct cursor *cursor)
{
	int32_t tid = wire_take_signed(cursor), new_tid = wire_take_signed(cursor);

	/* The task table does the same, if the kernel's records are keeping it. */
	if (!player->backend->context.tasks->followed)
		run_move_thread(player->run, tid, new_tid);
}

/* A file's words reach the terminal. */
static const char *take_message(struct cursor *cursor, struct strbuf *safe)
{
	const char *text = wire_take_optional_text(cursor);

	if (text)
		text_escape(safe, text, strlen(text));
	return text ? strbuf_text(safe) : NULL;
}

static void take_drops(struct player *player, struct cursor *cursor)
{
	struct printer *printer = player->run->printer;
	int cpu = wire_take_signed(cursor);
	uint64_t count = wire_take(cursor);
	STRBUF(safe);
	const char *advice = take_message(cursor, &safe);

	player->totals.firings += count;
	if (!cursor->has_failed)
		printer->drops(printer, DROP_RECORD, cpu, count, advice);
}

static void take_notice(struct printer *printer, struct cursor *cursor)
{
	STRBUF(safe);

	if (take_message(cursor, &safe))
		printer->notice(printer, strbuf_text(&safe));
}

static void set_gap(struct player *player, unsigned buffers)
{
	run_open_gap(player->run, buffers);
	run_close_gap(player->run, player->totals.gap_buffers);
	player->totals.gap_buffers = buffers;
}

static void take_misses(struct player *player, struct cursor *cursor)
{
	autofree uint8_t *misses = xcalloc(player->run->plan->program->probes.count, 1);

	while (wire_has_more(cursor)) {
		size_t number = wire_take_below(cursor, player->setup.probes.count);
		uint8_t bits = wire_take_below(cursor, ALL_LOSSES + 1);

		if (!cursor->has_failed && player->enabled[number])
			misses[player->enabled[number]->index] = bits;
	}
	run_set_misses(player->run, misses);
}

static void take_loss(struct player *player, struct cursor *cursor)
{
	struct firing_loss loss = { .kind = wire_take_below(cursor, LOSS_KINDS) };

	loss.buffers = wire_take_below(cursor, ALL_BUFFERS + 1);
	if (loss.kind == LOSS_GAP)
		set_gap(player, loss.buffers);
	else if (loss.kind == LOSS_MISSES)
		take_misses(player, cursor);
	else
		run_lose(player->run, loss);
}

/* Ticks go with a cut too, though no buffer ever loses one. */
static void lose_everything(struct player *player)
{
	const struct program *program = player->run->plan->program;
	autofree uint8_t *losses = xcalloc(program->probes.count, sizeof(*losses));

	set_gap(player, 0);
	run_set_misses(player->run, losses);
	vec_each(probe, &program->probes)
		if ((*probe)->probe->id != PROBE_BEGIN && (*probe)->probe->id != PROBE_END)
			losses[(*probe)->index] = LOST_RECORDS;
	vm_set_gap(player->run->vm, losses);
	memset(losses, 0, program->probes.count);
	vm_set_gap(player->run->vm, losses);
	run_lose_firing(player->run, ALL_BUFFERS);
}

static void report_cut(struct player *player, uint64_t firings, uint64_t turn)
{
	struct printer *printer = player->run->printer;
	autofree char *text = xasprintf("the recording had no room for %.3f s of the run",
					(double)(turn - player->turn) / SECOND);

	if (firings)
		printer->drops(printer, DROP_RECORD, -1, firings, text);
	else
		printer->notice(printer, text);
}

static void take_checkpoint(struct player *player, struct cursor *cursor, uint64_t turn)
{
	struct checkpoint saved = checkpoint_take(cursor), *own = &player->totals;

	cursor->has_failed |= saved.entries < own->entries || saved.firings < own->firings;
	if (cursor->has_failed || saved.entries == own->entries)
		return;
	report_cut(player, saved.firings - own->firings, turn);
	lose_everything(player);
	set_gap(player, saved.gap_buffers);
	*own = saved;
}

/* A checkpoint is the first entry of its block. */
static bool follows_cut(const struct player *player, const struct record *entry)
{
	struct cursor cursor = wire_cursor(entry->data, entry->size);

	return wire_take(&cursor) == ENTRY_CHECKPOINT &&
	       checkpoint_take(&cursor).entries > player->totals.entries;
}

static void follow_old_gaps(struct player *player)
{
	if (player->old_gaps.has_drops.count)
		set_gap(player, version_1_gaps_is_open(&player->old_gaps) ? ALL_BUFFERS : 0);
}

static void take_report(struct player *player)
{
	vm_report_drops(player->run->vm);
	player->old_gaps.reports++;
	follow_old_gaps(player);
}

static void run_entry(struct player *player, const struct record *entry)
{
	struct cursor cursor = wire_cursor(entry->data, entry->size);
	struct run *run = player->run;
	uint64_t kind = wire_take(&cursor);

	switch (kind) {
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
		take_name(player, &cursor);
		break;
	case ENTRY_FILE:
	case ENTRY_MAPPING:
	case ENTRY_STACK:
		if (player->spaces)
			saved_spaces_take(player->spaces, kind, &cursor);
		break;
	case ENTRY_THREAD:
		take_thread(player, &cursor);
		break;
	case ENTRY_DROPS:
		take_drops(player, &cursor);
		break;
	case ENTRY_NOTICE:
		take_notice(run->printer, &cursor);
		break;
	case ENTRY_REPORT:
		take_report(player);
		break;
	case ENTRY_LOSS:
		take_loss(player, &cursor);
		break;
	case ENTRY_CHECKPOINT:
		take_checkpoint(player, &cursor, entry->timestamp);
		break;
	case ENTRY_EXIT:
		run_announce_exit(run, run->printer, wire_take(&cursor));
		break;
	default:
		cursor.has_failed = true;
	}
	player->totals.entries++;
	player->turn = entry->timestamp;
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
		vm_has_exited(player->run->vm, NULL) ? NULL : entry_reader_peek(&player->reader);

	if (!first)
		return addition_walk_end(player->reader.additions, &player->reader.walk, diag);
	*batch = (struct record_batch){ first, .count = player->reader.entries.count -
							player->reader.position };
	source->size_read = player->reader.walk.offset;
	if (follows_cut(player, first))
		player->run->no_ticks_until = first->timestamp;
	if (player->reader.walk.follows_gap) {
		player->run->printer->notice(player->run->printer,
					     "an unknown number of drops, in a damaged block");
		run_lose_firing(player->run, ALL_BUFFERS);
	}
	player->reader.walk.follows_gap = false;
	return SOURCE_BATCH;
}

/* What follows exit() is left for stop_playing(). */
static void consume(struct record_source *source, UNUSED const struct record *records, size_t count)
{
	struct player *player = CONTAINER_OF(source, struct player, source);

	while (count-- && !vm_has_exited(player->run->vm, NULL))
		step(player);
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

/* The VM reads memory in this machine's byte order. Text has none, nor has any other value. */
static int check_byte_order(const struct player *player, const struct plan *plan,
			    const struct enabled_probe *probe, struct diag *diag)
{
	if (!plan->system->kernel.events->is_swapped)
		return 0;
	vec_each(enabling, &probe->enablings) {
		const struct clause_needs *needs = plan_needs(plan, enabling->clause);
		struct loc loc = needs->unknown_address;

		vec_each(read, &needs->reads)
			if (!(*read)->is_text)
				loc = (*read)->loc;
		if (is_needed(loc))
			return diag_error(diag, loc, NULL,
					  "%s holds memory in the other byte order: to read this, "
					  "replay it on a machine of its own kind",
					  player->reader.additions->input->name);
	}
	return 0;
}

static int plan_probe(struct player *player, struct plan *plan, const struct enabled_probe *probe,
		      struct diag *diag)
{
	const struct saved_probe *saved = saved_provider_find(&player->provider, probe->probe);

	if (saved_provider_check(&player->provider, plan, probe, diag) < 0 ||
	    check_byte_order(player, plan, probe, diag) < 0)
		return -1;
	if (!saved)
		return 0;

	saved_calls_enable(player->provider.calls, plan, saved, probe, player->enabled);
	if (!saved->is_builtin)
		plan->probe_buffers[probe->index] =
			saved->comes_through_perf ? PERF_BUFFERS : FTRACE_BUFFERS;
	/* A stream has none of the records that would keep the table. */
	if (!probe_is_builtin(probe->probe) && !player->provider.is_same_script &&
	    player->reader.additions->file && asks_of_other_threads(plan, probe))
		return tasks_follow(player->backend->context.tasks, plan, TASK_BASICS, diag);
	return 0;
}

static struct player *player_of(struct driver *driver)
{
	return CONTAINER_OF(driver, struct player, driver);
}

/* Refuses a program that needs more than the recording has. */
static int begin_plan(struct driver *driver, struct plan *plan, struct diag *diag)
{
	struct player *player = player_of(driver);
	struct arena *arena = &player->setup.arena;
	size_t count = player->setup.probes.count;

	plan->tracer_pid = player->setup.ids.pid;
	player->enabled = arena_array(arena, const struct enabled_probe *, count);
	vec_each(probe, &plan->program->probes)
		if (backend_has_saved(player->backend, (*probe)->probe) &&
		    plan_probe(player, plan, *probe, diag) < 0)
			return -1;
	return 0;
}

/* Another script must not take what the kernel let through for all that happened. */
static void warn_of_filters(const struct player *player)
{
	const struct plan *plan = player->run->plan;
	struct printer *printer = player->run->printer;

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

static uint64_t start_playing(struct saved_firings *firings, struct diag *diag)
{
	struct player *player = CONTAINER_OF(firings, struct player, firings);
	const uint64_t *start = &player->saved.tracer.saved.firing.timestamp;
	const struct record *entry;

	vm_seed_random(player->run->vm, player->setup.random_seed);
	warn_of_filters(player);
	if (player->reader.additions->version == 1)
		version_1_gaps_find(&player->old_gaps, player->reader.additions);
	follow_old_gaps(player);
	while ((entry = entry_reader_peek(&player->reader)) && !player->reader.walk.first_damage &&
	       (!player->has_started || entry->timestamp < *start))
		step(player);
	if (diag_failed(player->reader.additions->damage))
		diag_forward(diag, player->reader.additions->damage);
	/* If the first block is damaged, the run starts where the next one does. */
	return player->has_started || !entry ? *start : entry->timestamp;
}

static void stop_playing(struct saved_firings *firings, uint64_t *time, struct diag *diag)
{
	struct player *player = CONTAINER_OF(firings, struct player, firings);

	for (const struct record *entry; (entry = entry_reader_peek(&player->reader));) {
		if (!player->has_stopped && entry->size && *entry->data == ENTRY_FIRING)
			break;
		step(player);
	}
	if (player->has_stopped)
		*time = player->stop_time;
	addition_walk_end(player->reader.additions, &player->reader.walk, diag);
	if (!player->reader.walk.is_cut || *player->pipe.interrupted)
		return;
	if (!player->has_stopped)
		run_lose(player->run, (struct firing_loss){ .kind = LOSS_SOMEWHERE });
	diag_fail(diag, "%s was cut short after %.3f s of the run; all that came has been replayed",
		  player->reader.additions->input->name,
		  (double)(MAX(player->turn, player->run->start_time) - player->run->start_time) /
			  SECOND);
}

static void offer(struct driver *driver, struct compile_request *request)
{
	struct player *player = player_of(driver);

	player->replay->offer(player->replay, request);
	saved_provider_offer(&player->provider, request);
}

static const struct probe *find_sampled_tick(struct driver *driver, const struct probe *tick)
{
	return saved_provider_with_title_of(&player_of(driver)->provider, tick);
}

static int play(struct driver *driver, struct run *run, const struct run_request *request,
		struct diag *diag)
{
	struct player *player = player_of(driver);
	struct run_request own = *request;

	player->run = run;
	run_add_sink(run, &player->sink);
	own.interrupted = pipe_reading_start(&player->pipe, player->reader.additions->pipe, run,
					     request->interrupted, player->provider.is_same_script);
	return replay_with(player->replay, &player->firings, run, &own, diag);
}

static void free_player(struct driver *driver)
{
	struct player *player = player_of(driver);
	struct late_probe *late;

	table_each(late, &player->late_probes)
		vec_free(&late->enabled.enablings);
	table_free(&player->late_probes);
	vec_free(&player->old_gaps.has_drops);
	saved_spaces_free(player->spaces);
	saved_host_free(&player->saved);
	saved_provider_free(&player->provider);
	setup_free(&player->setup);
	entry_reader_free(&player->reader);
	player->replay->free(player->replay);
	free(player);
}

static int read_setup(struct player *player, const struct recording *recording, struct diag *diag)
{
	const char *name = recording->additions->input->name;

	if (!setup_read(&player->setup, recording->additions->setup))
		return diag_fail(diag, "%s is damaged in its list of probes and types", name);
	return 0;
}

struct driver *player_wrap(struct driver *replay, struct recording *recording, const char *sysroot,
			   struct diag *diag)
{
	struct backend *backend = replay->backend;
	struct player *player = xmalloc(sizeof(*player));

	*player = (struct player){
		{ backend, &player->saved.host, .offer = offer, find_sampled_tick, begin_plan, play,
		  .free = free_player },
		replay,
		{ &player->source, start_playing, stop_playing },
		.backend = backend,
		.reader.additions = recording->additions,
		.sink.fire = fire,
		.source = { .next = next,
			    .size = recording->additions->pipe ? 0
							       : recording->additions->input->size,
			    .consume = consume },
		.late_probes = TABLE_OF(struct late_probe),
	};
	saved_host_init(&player->saved, backend, &player->setup);
	if (read_setup(player, recording, diag) < 0 ||
	    (sysroot && !(player->spaces = saved_spaces_create(sysroot, &player->saved, diag)))) {
		free_player(&player->driver);
		return NULL;
	}
	saved_provider_init(&player->provider, backend, &player->setup);
	player->driver.is_arriving = recording->additions->pipe;
	player->driver.time_zone = player->setup.time_zone;
	backend->saved_provider = &player->provider.base.provider;
	backend->wall_clock_offset = player->setup.wall_clock_offset;
	backend->system->kernel.cpu_count = player->setup.cpu_count;
	recording->has_wall_clock = true;
	return &player->driver;
}
