#include "backend-tracefs/record/recorder.h"

#include <sys/param.h>

#include "backend-tracefs/record/checkpoint.h"
#include "backend-tracefs/record/description.h"
#include "backend-tracefs/record/destination.h"
#include "backend-tracefs/record/kernel_records.h"
#include "backend-tracefs/record/noting_host.h"
#include "backend-tracefs/record/snapshots.h"
#include "backend-tracefs/record/stream_writer.h"
#include "backend-tracefs/stream/live_source.h"

enum {
	LONGEST_DELAY = 1000 * 1000 * 1000 /* of what the VM has not seen, or does not depend on */
};

struct late_number {
	size_t number;	/* of the saved probe */
	uint64_t chunk; /* the last that has told of it */
};

struct recorder {
	struct driver driver, *live;
	struct description description;
	struct backend *backend;
	struct run *run;
	struct destination destination;
	struct entry_writer entries;
	struct kernel_records records; /* zeros for a stream */
	struct page_sink pages;
	struct snapshots snapshots;
	const volatile sig_atomic_t *snapshot_signals;
	struct checkpoint totals;
	uint64_t chunk_overhead; /* what the present chunk's list of threads took */
	bool has_begun, has_ended, has_had_misses;
	uint64_t end_time;
	uint64_t flush_due;
	struct table late_numbers; /* by the index of an enabled probe */

	/* What the run sees of it. */
	struct noting_host noting;
	struct sink sink;
	struct run_listener listener;
	struct printer printer, *real_printer;
};

static void ask_ahead(struct recorder *recorder, const struct firing *firing, uint64_t facts)
{
	noting_host_ask_ahead(&recorder->noting, firing, facts, recorder->description.setup.target);
}

static void end_firing(struct recorder *recorder, const struct firing *firing, uint64_t slots)
{
	const struct answer *name = answer_find(&recorder->noting.answers, FACT_EXECNAME, 0);

	if (name && name->kind == ANSWER_TEXT && recorder->destination.file)
		kernel_records_name_task(&recorder->records, firing->tid, name->value.text);
	firing_write(&recorder->entries.entry, firing, recorder->entries.turn, slots,
		     &recorder->noting.answers);
	entry_end(&recorder->entries);
	noting_host_end_firing(&recorder->noting);
}

static bool shares_enabling(const struct enabled_probe *a, const struct enabled_probe *b)
{
	vec_each(left, &a->enablings)
		vec_each(right, &b->enablings)
			if (left->epid == right->epid)
				return true;
	return false;
}

/* A probe that is found late has the clauses of some placeholders, and so what those read. */
static void add_late_probe(struct recorder *recorder, const struct enabled_probe *probe,
			   size_t number)
{
	struct setup *setup = &recorder->description.setup;
	struct strbuf *entry = entry_begin(&recorder->entries, ENTRY_PROBE);
	struct saved_probe saved = { .probe = *probe->probe };

	wire_put(entry, number);
	setup_put_title(entry, probe->probe);
	vec_each(placeholder, &recorder->run->plan->program->probes) {
		if (!shares_enabling(probe, *placeholder))
			continue;
		wire_put(entry, (*placeholder)->index);
		saved.slots |= setup->probes.items[(*placeholder)->index].slots;
		saved.facts |= setup->probes.items[(*placeholder)->index].facts;
	}
	entry_end(&recorder->entries);
	if (number == setup->probes.count)
		vec_push(&setup->probes, saved);
}

static size_t number_of(struct recorder *recorder, const struct enabled_probe *probe)
{
	if (probe->index < recorder->run->plan->program->probes.count)
		return probe->index;

	uint64_t chunk = recorder->destination.blocks->chunk_count;
	bool is_new;
	struct late_number *late =
		table_insert(&recorder->late_numbers, &probe->index, sizeof(probe->index), &is_new);

	if (is_new)
		late->number = recorder->description.setup.probes.count;
	if (is_new || late->chunk != chunk)
		add_late_probe(recorder, probe, late->number);
	late->chunk = chunk;
	return late->number;
}

/* A replay must not fire the ticks that the run has skipped. */
static void advance(struct recorder *recorder, uint64_t now)
{
	if (!recorder->run->skips_firings)
		recorder->entries.turn = MAX(recorder->entries.turn, now);
}

static void add_loss(struct recorder *recorder, struct firing_loss loss)
{
	const struct run *run = recorder->run;
	struct strbuf *entry = entry_begin(&recorder->entries, ENTRY_LOSS);

	wire_put(entry, loss.kind);
	wire_put(entry, loss.buffers);
	for (size_t i = 0; loss.kind == LOSS_MISSES && i < run->plan->program->probes.count; i++) {
		if (run->misses[i]) {
			wire_put(entry, i);
			wire_put(entry, run->misses[i]);
		}
	}
	entry_end(&recorder->entries);
}

static void list_threads(struct recorder *recorder, struct strbuf *list)
{
	kernel_records_list_threads(&recorder->records, &recorder->backend->context.tasks->table,
				    list);
}

static void begin_chunk(struct recorder *recorder)
{
	struct block_writer *blocks = recorder->destination.blocks;
	struct entry_writer *entries = &recorder->entries;
	STRBUF(threads);

	if (blocks->chunk_count)
		kernel_records_flush(&recorder->records, entries->turn);
	entry_writer_flush(entries);
	block_writer_begin_chunk(blocks);
	if (recorder->records.stream_count) {
		list_threads(recorder, &threads);
		block_writer_add(blocks, ADDITION_THREADS, strbuf_text(&threads), threads.length);
	}
	recorder->chunk_overhead = blocks->chunk_used;
	noting_host_begin_chunk(&recorder->noting, blocks->chunk_count);
	recorder->totals.entries = entries->count;
	checkpoint_put(entry_begin(entries, ENTRY_CHECKPOINT), &recorder->totals);
	entry_end(entries);
	if (recorder->has_had_misses)
		add_loss(recorder, (struct firing_loss){ .kind = LOSS_MISSES });
}

/* What is held counts at its unpacked size, until writing it shows how much room is left. */
static bool is_chunk_full(struct recorder *recorder)
{
	const struct block_writer *blocks = recorder->destination.blocks;
	uint64_t size =
		recorder->chunk_overhead + MAX(blocks->chunk_size, recorder->chunk_overhead);

	if (blocks->chunk_used + recorder->entries.block.length + recorder->pages.held < size)
		return false;
	kernel_records_flush(&recorder->records, recorder->entries.turn);
	entry_writer_end_block(&recorder->entries);
	return blocks->chunk_used >= size - size / 4;
}

/* Only where every tick up to `now` has fired, and no later one. */
static void renew_chunk(struct recorder *recorder, uint64_t now)
{
	const struct block_writer *blocks = recorder->destination.blocks;

	if (!blocks->room || !recorder->has_begun || recorder->has_ended ||
	    (blocks->chunk_count && !is_chunk_full(recorder)))
		return;
	advance(recorder, now);
	begin_chunk(recorder);
}

static void between_batches(struct page_sink *sink, uint64_t time)
{
	renew_chunk(CONTAINER_OF(sink, struct recorder, pages), time);
}

/* A replay fires BEGIN and the ticks itself, so it needs their answers just before. */
static void fire(struct sink *sink, struct run *run, const struct firing *firing)
{
	struct recorder *recorder = CONTAINER_OF(sink, struct recorder, sink);
	bool is_end = firing->probe->probe->id == PROBE_END;

	if (vm_has_exited(run->vm, NULL) && !is_end)
		return;
	/* Of two ticks that are due together, the second must not begin a chunk. */
	if (!firing->reads_live || firing->timestamp > recorder->entries.turn)
		renew_chunk(recorder, firing->timestamp - firing->reads_live);

	size_t number = number_of(recorder, firing->probe);
	const struct saved_probe *saved = &recorder->description.setup.probes.items[number];

	recorder->totals.firings += !saved->is_builtin;
	if (!saved->is_builtin)
		recorder->entries.turn = MAX(recorder->entries.turn, firing->timestamp);
	else if (!is_end)
		recorder->entries.turn = MAX(recorder->entries.last_turn, firing->timestamp - 1);
	ask_ahead(recorder, firing, saved->facts);
	vec_each(question, &saved->questions)
		noting_host_ask(&recorder->noting, firing, question->fact, question->slot);
	noting_host_name_ahead(&recorder->noting, firing, saved->slots);
	sink_pass(sink, run, firing);
	wire_put(entry_begin(&recorder->entries, ENTRY_FIRING), number);
	end_firing(recorder, firing, saved->slots);
	if (!is_end)
		recorder->entries.turn = MAX(recorder->entries.turn, firing->timestamp);
}

static void move_thread(struct sink *sink, int32_t tid, int32_t new_tid)
{
	struct recorder *recorder = CONTAINER_OF(sink, struct recorder, sink);
	struct strbuf *entry = entry_begin(&recorder->entries, ENTRY_THREAD);

	wire_put_signed(entry, tid);
	wire_put_signed(entry, new_tid);
	entry_end(&recorder->entries);
}

static void lose(struct sink *sink, UNUSED struct run *run, struct firing_loss loss)
{
	struct recorder *recorder = CONTAINER_OF(sink, struct recorder, sink);

	add_loss(recorder, loss);
	if (loss.kind == LOSS_GAP)
		recorder->totals.gap_buffers = loss.buffers;
	recorder->has_had_misses |= loss.kind == LOSS_MISSES;
}

static struct recorder *recorder_of(struct printer *printer)
{
	return CONTAINER_OF(printer, struct recorder, printer);
}

static uint64_t advance_printer(struct printer *printer, const struct moment *moment)
{
	struct printer *real = recorder_of(printer)->real_printer;

	return real->advance ? real->advance(real, moment) : UINT64_MAX;
}

static void note_drops(struct printer *printer, enum drop_kind kind, int cpu, uint64_t count,
		       const char *advice)
{
	struct recorder *recorder = recorder_of(printer);
	struct strbuf *entry = entry_begin(&recorder->entries, ENTRY_DROPS);

	wire_put_signed(entry, cpu);
	wire_put(entry, count);
	wire_put_text(entry, advice);
	entry_end(&recorder->entries);
	recorder->totals.firings += count;
	recorder->real_printer->drops(recorder->real_printer, kind, cpu, count, advice);
}

static void note_notice(struct printer *printer, const char *text)
{
	struct recorder *recorder = recorder_of(printer);

	wire_put_text(entry_begin(&recorder->entries, ENTRY_NOTICE), text);
	entry_end(&recorder->entries);
	recorder->real_printer->notice(recorder->real_printer, text);
}

static void flush_all(struct recorder *recorder)
{
	kernel_records_flush(&recorder->records, recorder->entries.turn);
	entry_writer_flush(&recorder->entries);
	recorder->flush_due = live_clock() + LONGEST_DELAY;
}

/* What has been printed is in the file by then. */
static int flush(struct printer *printer, struct diag *diag)
{
	struct recorder *recorder = recorder_of(printer);

	renew_chunk(recorder, 0);
	if (live_clock() >= recorder->flush_due)
		flush_all(recorder);
	else if (recorder->entries.has_news)
		entry_writer_flush(&recorder->entries);
	if (recorder->real_printer->flush(recorder->real_printer, diag) < 0)
		return -1;
	return recorder->destination.blocks->flush(recorder->destination.blocks, diag);
}

/* The setup must be the first block after the streams, so entries wait until now. */
static int begin_recording(struct recorder *recorder, struct diag *diag)
{
	const struct setup *setup = &recorder->description.setup;
	const struct options *options = recorder->run->plan->program->options;
	struct destination *destination = &recorder->destination;
	STRBUF(threads);
	STRBUF(block);

	if (destination->file) {
		list_threads(recorder, &threads);
		kernel_records_begin(&recorder->records, setup->cpu_count,
				     destination_is_ring(options) ? &block : &threads);
	}
	setup_write(setup, &block);
	block_writer_add(destination->blocks, ADDITION_SETUP, block.bytes, block.length);
	if (destination_bound(destination, options,
			      recorder->records.stream_count ? threads.length : 0, diag) < 0)
		return -1;
	recorder->entries.blocks = destination->blocks;
	return destination->blocks->flush(destination->blocks, diag);
}

static void add_start(struct recorder *recorder, uint64_t time)
{
	struct firing tracer = { .timestamp = time,
				 .tid = recorder->run->plan->tracer_pid,
				 .reads_live = true };

	ask_ahead(recorder, &tracer, BASIC_FACTS);
	entry_begin(&recorder->entries, ENTRY_START);
	end_firing(recorder, &tracer, 0);
	recorder->entries.turn = time;
	recorder->has_begun = true;
}

/* The sources are about to be closed, and their last batches with them. */
static void add_stop(struct recorder *recorder, uint64_t time)
{
	renew_chunk(recorder, 0);
	kernel_records_flush(&recorder->records, UINT64_MAX);
	entry_add(&recorder->entries, ENTRY_STOP, time);
	recorder->has_ended = true;
	recorder->end_time = time;
}

static void finish_file(struct recorder *recorder, struct dat_writer *file)
{
	STRBUF(kallsyms);

	symbol_log_list(&recorder->noting.symbols, &kallsyms);
	kernel_records_finish(&recorder->records, file, &kallsyms);
}

/* Only a checkpoint can tell a replay what it lacks. */
static void stop_after_lost_chunk(const struct recorder *recorder, struct entry_writer *entries,
				  uint64_t time)
{
	struct checkpoint totals = recorder->totals;

	if (!entries->blocks->has_lost_chunk)
		return;
	block_writer_begin_chunk(entries->blocks);
	totals.entries = entries->count;
	checkpoint_put(entry_begin(entries, ENTRY_CHECKPOINT), &totals);
	entry_end(entries);
	entry_add(entries, ENTRY_STOP, time);
	entry_writer_flush(entries);
}

/* The copy ends as if the run had been stopped here. */
static void save_snapshot(struct recorder *recorder, const struct run_news *pause)
{
	uint64_t turn = recorder->entries.turn;
	uint64_t time = recorder->has_ended ? recorder->end_time : turn;

	flush_all(recorder);

	struct dat_writer *copy =
		snapshots_begin(&recorder->snapshots, recorder->destination.file, pause);

	if (!copy)
		return;

	struct entry_writer entries = { dat_writer_blocks(copy), turn, turn,
					.count = recorder->entries.count };

	if (!recorder->has_ended)
		entry_add(&entries, ENTRY_STOP, time);
	entry_writer_flush(&entries);
	stop_after_lost_chunk(recorder, &entries, time);
	entry_writer_free(&entries);
	finish_file(recorder, copy);
	snapshots_end(&recorder->snapshots, copy, time);
}

static void ask_for_snapshot(struct host *host)
{
	snapshots_ask(&CONTAINER_OF(host, struct recorder, noting.host)->snapshots);
}

static int hear(struct run_listener *listener, const struct run_news *news, struct diag *diag)
{
	struct recorder *recorder = CONTAINER_OF(listener, struct recorder, listener);

	switch (news->kind) {
	case RUN_HAS_SOURCES:
		if (recorder->destination.file)
			kernel_records_init(&recorder->records, recorder->run->plan,
					    recorder->destination.file, &recorder->pages,
					    news->sources, news->source_count);
		break;
	case RUN_IS_SEEDED:
		return begin_recording(recorder, diag);
	case RUN_BEGINS:
		add_start(recorder, news->time);
		break;
	case RUN_ADVANCED:
		advance(recorder, news->time);
		break;
	case RUN_REPORTED:
		entry_add(&recorder->entries, ENTRY_REPORT, 0);
		break;
	case RUN_PAUSES:
		save_snapshot(recorder, news);
		break;
	case RUN_TARGET_EXITED:
		entry_add(&recorder->entries, ENTRY_EXIT, news->pid);
		break;
	case RUN_ENDS:
		add_stop(recorder, news->time);
		break;
	}
	return 0;
}

static struct recorder *recorder_behind(struct driver *driver)
{
	return CONTAINER_OF(driver, struct recorder, driver);
}

static void offer(struct driver *driver, struct compile_request *request)
{
	struct recorder *recorder = recorder_behind(driver);

	recorder->live->offer(recorder->live, request);
	description_watch(&recorder->description, request);
}

void recorder_mark_plan(struct plan *plan)
{
	plan->is_recorded = true;
	plan->recorded_facts = BASIC_FACTS;
}

static int begin_plan(struct driver *driver, struct plan *plan, struct diag *diag)
{
	struct recorder *recorder = recorder_behind(driver);
	struct loc snapshot = plan_find_snapshot(plan);

	if (destination_can_be_copied(&recorder->destination))
		recorder->snapshots.original = recorder->destination.path;
	else if (is_needed(snapshot))
		return diag_error(diag, snapshot, NULL, NO_SNAPSHOTS);
	recorder_mark_plan(plan);
	return 0;
}

/* From now on the printer's flush fails if a write has. */
static int record(struct driver *driver, struct run *run, const struct run_request *request,
		  struct diag *diag)
{
	struct recorder *recorder = recorder_behind(driver);
	struct setup *setup = &recorder->description.setup;
	struct run_request heard = *request;

	if (destination_open(&recorder->destination, run->plan->system, request->interrupted,
			     diag) < 0)
		return -1;
	recorder->pages = (struct page_sink){ recorder->destination.blocks,
					      .between_batches = between_batches };
	recorder->run = run;
	recorder->real_printer = run->printer;
	recorder->snapshots.run = run;
	recorder->snapshots.printer = run->printer;
	run->printer = &recorder->printer;
	run->user_guess = &recorder->noting.guess;
	run_add_sink(run, &recorder->sink);
	description_complete(&recorder->description, run->plan);
	arc4random_buf(&setup->random_seed, sizeof(setup->random_seed));
	vm_seed_random(run->vm, setup->random_seed);
	/* Loads the symbols now: the pause would lose records later. */
	vec_each(probe, &setup->probes)
		if (probe->has_stack)
			kernel_symbols_at(system_symbols(run->plan->system), 0);
	heard.listener = &recorder->listener;
	heard.pause_signals = recorder->snapshot_signals;
	return recorder->live->run(recorder->live, run, &heard, diag);
}

static int finish(struct driver *driver, struct diag *diag)
{
	struct recorder *recorder = recorder_behind(driver);
	struct block_writer *blocks = recorder->entries.blocks;

	if (!blocks)
		return 0;
	if (recorder->run->pause_due)
		save_snapshot(recorder, &(struct run_news){ .kind = RUN_PAUSES });
	snapshots_report(&recorder->snapshots);
	flush_all(recorder);
	stop_after_lost_chunk(recorder, &recorder->entries, recorder->end_time);
	if (!recorder->destination.file)
		return stream_writer_finish(blocks, diag);
	finish_file(recorder, recorder->destination.file);
	return blocks->flush(blocks, diag);
}

static void free_recorder(struct driver *driver)
{
	struct recorder *recorder = recorder_behind(driver);

	kernel_records_free(&recorder->records);
	entry_writer_free(&recorder->entries);
	noting_host_free(&recorder->noting);
	destination_close(&recorder->destination);
	description_free(&recorder->description);
	table_free(&recorder->late_numbers);
	recorder->live->free(recorder->live);
	free(recorder);
}

struct driver *recorder_wrap(struct driver *live, const char *path, int fd,
			     const volatile sig_atomic_t *snapshot_signals)
{
	struct recorder *recorder = xmalloc(sizeof(*recorder));
	struct backend *backend = live->backend;

	*recorder = (struct recorder){
		{ backend, &recorder->noting.host, .offer = offer, .begin_plan = begin_plan, record,
		  finish, free_recorder },
		live,
		.backend = backend,
		.destination = { path, .fd = fd },
		.snapshot_signals = snapshot_signals,
		.sink = { fire, .move_thread = move_thread, .lose = lose },
		.listener = { hear },
		.printer = { .advance = advance_printer,
			     .drops = note_drops,
			     .notice = note_notice,
			     .flush = flush },
		.late_numbers = TABLE_OF(struct late_number),
	};
	description_init(&recorder->description, backend);
	noting_host_init(&recorder->noting, live->host, backend, &recorder->entries);
	recorder->noting.host.ask_for_snapshot = ask_for_snapshot;
	return &recorder->driver;
}
