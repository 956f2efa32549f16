#include "backend-tracefs/record/recorder.h"

#include <sys/param.h>

#include "backend-tracefs/record/description.h"
#include "backend-tracefs/record/kernel_records.h"
#include "backend-tracefs/record/noting_host.h"
#include "backend-tracefs/stream/live_source.h"

enum {
	LONGEST_DELAY = 1000 * 1000 * 1000 /* of what the VM has not seen, or does not depend on */
};

struct recorder {
	struct driver driver, *live;
	struct description description;
	struct backend *backend;
	struct run *run;
	const char *path;
	struct dat_writer *writer;
	struct entry_writer entries;
	struct kernel_records records;
	uint64_t flush_due;
	struct table late_numbers; /* of saved probes, by the index of an enabled one */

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

	if (name && name->kind == ANSWER_TEXT)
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
static void add_late_probe(struct recorder *recorder, const struct enabled_probe *probe)
{
	struct setup *setup = &recorder->description.setup;
	struct strbuf *entry = entry_begin(&recorder->entries, ENTRY_PROBE);
	struct saved_probe saved = { .probe = *probe->probe };

	wire_put(entry, setup->probes.count);
	setup_put_title(entry, probe->probe);
	vec_each(placeholder, &recorder->run->plan->program->probes) {
		if (!shares_enabling(probe, *placeholder))
			continue;
		wire_put(entry, (*placeholder)->index);
		saved.slots |= setup->probes.items[(*placeholder)->index].slots;
		saved.facts |= setup->probes.items[(*placeholder)->index].facts;
	}
	entry_end(&recorder->entries);
	vec_push(&setup->probes, saved);
}

static size_t number_of(struct recorder *recorder, const struct enabled_probe *probe)
{
	if (probe->index < recorder->run->plan->program->probes.count)
		return probe->index;

	size_t *number =
		table_insert(&recorder->late_numbers, &probe->index, sizeof(probe->index), NULL);

	if (!*number) {
		*number = recorder->description.setup.probes.count;
		add_late_probe(recorder, probe);
	}
	return *number;
}

/* A replay fires BEGIN and the ticks itself, so it needs their answers just before. */
static void fire(struct sink *sink, struct run *run, const struct firing *firing)
{
	struct recorder *recorder = CONTAINER_OF(sink, struct recorder, sink);
	size_t number = number_of(recorder, firing->probe);
	const struct saved_probe *saved = &recorder->description.setup.probes.items[number];
	bool is_end = saved->probe.id == PROBE_END;

	if (vm_has_exited(run->vm, NULL) && !is_end)
		return;
	if (!saved->is_builtin)
		recorder->entries.turn = MAX(recorder->entries.turn, firing->timestamp);
	else if (!is_end)
		recorder->entries.turn = MAX(recorder->entries.last_turn, firing->timestamp - 1);
	ask_ahead(recorder, firing, saved->facts);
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
	struct strbuf *entry = entry_begin(&recorder->entries, ENTRY_LOSS);

	wire_put(entry, loss.kind);
	wire_put(entry, loss.buffers);
	entry_end(&recorder->entries);
}

/* A replay must not fire the ticks that the run has skipped. */
static void advance(struct recorder *recorder, uint64_t now)
{
	if (!recorder->run->skips_firings)
		recorder->entries.turn = MAX(recorder->entries.turn, now);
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
	kernel_records_flush(&recorder->records);
	entry_writer_flush(&recorder->entries);
	recorder->flush_due = live_clock() + LONGEST_DELAY;
}

/* What has been printed is in the file by then. */
static int flush(struct printer *printer, struct diag *diag)
{
	struct recorder *recorder = recorder_of(printer);

	if (live_clock() >= recorder->flush_due)
		flush_all(recorder);
	else if (recorder->entries.has_news)
		entry_writer_flush(&recorder->entries);
	if (recorder->real_printer->flush(recorder->real_printer, diag) < 0)
		return -1;
	return dat_writer_check(recorder->writer, diag);
}

/* The setup must be the first block after the streams, so entries wait until now. */
static int begin_file(struct recorder *recorder, struct diag *diag)
{
	const struct setup *setup = &recorder->description.setup;
	STRBUF(block);

	kernel_records_begin(&recorder->records, setup->cpu_count,
			     &recorder->backend->context.tasks->table);
	setup_write(setup, &block);
	dat_writer_add(recorder->writer, ADDITION_SETUP, block.bytes, block.length);
	recorder->entries.file = recorder->writer;
	return dat_writer_check(recorder->writer, diag);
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
}

static int hear(struct run_listener *listener, const struct run_news *news, struct diag *diag)
{
	struct recorder *recorder = CONTAINER_OF(listener, struct recorder, listener);

	switch (news->kind) {
	case RUN_HAS_SOURCES:
		kernel_records_init(&recorder->records, recorder->run->plan, recorder->writer,
				    news->sources, news->source_count);
		break;
	case RUN_IS_SEEDED:
		return begin_file(recorder, diag);
	case RUN_BEGINS:
		add_start(recorder, news->time);
		break;
	case RUN_ADVANCED:
		advance(recorder, news->time);
		break;
	case RUN_REPORTED:
		entry_add(&recorder->entries, ENTRY_REPORT, 0);
		break;
	case RUN_TARGET_EXITED:
		entry_add(&recorder->entries, ENTRY_EXIT, news->pid);
		break;
	case RUN_ENDS:
		entry_add(&recorder->entries, ENTRY_STOP, news->time);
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

static int begin_plan(UNUSED struct driver *driver, struct plan *plan, UNUSED struct diag *diag)
{
	plan->is_recorded = true;
	plan->recorded_facts = BASIC_FACTS;
	return 0;
}

/* From now on the printer's flush fails if a write has. */
static int record(struct driver *driver, struct run *run, const struct run_request *request,
		  struct diag *diag)
{
	struct recorder *recorder = recorder_behind(driver);
	struct setup *setup = &recorder->description.setup;
	struct run_request heard = *request;

	recorder->writer = dat_writer_open(recorder->path, diag);
	if (!recorder->writer)
		return -1;
	recorder->run = run;
	recorder->real_printer = run->printer;
	run->printer = &recorder->printer;
	run_add_sink(run, &recorder->sink);
	description_complete(&recorder->description, run->plan);
	arc4random_buf(&setup->random_seed, sizeof(setup->random_seed));
	vm_seed_random(run->vm, setup->random_seed);
	/* Loads the symbols now: the pause would lose records later. */
	vec_each(probe, &setup->probes)
		if (probe->has_stack)
			kernel_symbols_at(system_symbols(run->plan->system), 0);
	heard.listener = &recorder->listener;
	return recorder->live->run(recorder->live, run, &heard, diag);
}

static int finish(struct driver *driver, struct diag *diag)
{
	struct recorder *recorder = recorder_behind(driver);
	STRBUF(kallsyms);

	if (!recorder->entries.file)
		return 0;
	flush_all(recorder);
	symbol_log_list(&recorder->noting.symbols, &kallsyms);
	kernel_records_finish(&recorder->records, &kallsyms);
	return dat_writer_check(recorder->writer, diag);
}

static void free_recorder(struct driver *driver)
{
	struct recorder *recorder = recorder_behind(driver);

	kernel_records_free(&recorder->records);
	entry_writer_free(&recorder->entries);
	noting_host_free(&recorder->noting);
	dat_writer_free(recorder->writer);
	description_free(&recorder->description);
	table_free(&recorder->late_numbers);
	recorder->live->free(recorder->live);
	free(recorder);
}

struct driver *recorder_wrap(struct driver *live, const char *path)
{
	struct recorder *recorder = xmalloc(sizeof(*recorder));
	struct backend *backend = live->backend;

	*recorder = (struct recorder){
		{ backend, &recorder->noting.host, .offer = offer, begin_plan, record, finish,
		  free_recorder },
		live,
		.backend = backend,
		.path = path,
		.sink = { fire, .move_thread = move_thread, .lose = lose },
		.listener = { hear },
		.printer = { .advance = advance_printer,
			     .drops = note_drops,
			     .notice = note_notice,
			     .flush = flush },
		.late_numbers = TABLE_OF(size_t),
	};
	description_init(&recorder->description, backend);
	noting_host_init(&recorder->noting, live->host, backend->system, &recorder->entries);
	return &recorder->driver;
}
