#include "backend-tracefs/record/recorder.h"

#include <inttypes.h>
#include <sys/param.h>

#include "backend-tracefs/capture/kernel_stack.h"
#include "backend-tracefs/record/description.h"
#include "backend-tracefs/record/entry.h"
#include "backend-tracefs/record/page_tee.h"
#include "backend-tracefs/record/symbol_log.h"
#include "backend-tracefs/stream/live_source.h"
#include "dcore/base/text.h"
#include "dcore/output/printer.h"

enum {
	BLOCK_SIZE = 128 << 10,
	LONGEST_DELAY = 1000 * 1000 * 1000, /* of what the VM has not seen, or does not depend on */
	MOST_TASK_NAMES = 1 << 15,
};

struct recorder {
	struct description description;
	struct backend *backend;
	struct plan *plan;
	const char *path;
	struct dat_writer *writer;
	bool has_begun;

	struct host host;
	struct scribe scribe;
	struct printer printer, *real_printer;

	struct page_tee *tees;
	struct written_stream *streams;
	size_t stream_count;

	struct strbuf entry, block;
	uint64_t turn;	     /* of the next entry */
	uint64_t last_turn;  /* of the last */
	uint64_t block_turn; /* of the last in the block, or 0 */
	uint64_t flush_due;
	bool has_news; /* entries since the last flush */

	answer_list answers; /* about the firing that is running */
	struct arena memory; /* that they hold */
	struct symbol_log symbols;
	struct table task_names;
	struct table late_numbers; /* of saved probes, by the index of an enabled one */
};

static void write_block(struct recorder *recorder)
{
	if (!recorder->has_begun || !recorder->block.length)
		return;
	dat_writer_add(recorder->writer, ADDITION_ENTRIES, recorder->block.bytes,
		       recorder->block.length);
	strbuf_truncate(&recorder->block, 0);
	recorder->block_turn = 0;
}

static struct strbuf *begin_entry(struct recorder *recorder, enum entry_kind kind)
{
	strbuf_truncate(&recorder->entry, 0);
	wire_put(&recorder->entry, kind);
	return &recorder->entry;
}

static void end_entry(struct recorder *recorder)
{
	wire_put(&recorder->block, recorder->turn - recorder->block_turn);
	wire_put_bytes(&recorder->block, recorder->entry.bytes, recorder->entry.length);
	recorder->last_turn = recorder->block_turn = recorder->turn;
	recorder->has_news = true;
	if (recorder->block.length >= BLOCK_SIZE)
		write_block(recorder);
}

static void add_entry(struct recorder *recorder, enum entry_kind kind, uint64_t number)
{
	wire_put(begin_entry(recorder, kind), number);
	end_entry(recorder);
}

static struct symbol_name name_address(struct host *host, uint64_t space, uint64_t address)
{
	struct recorder *recorder = CONTAINER_OF(host, struct recorder, host);
	struct host *real = &recorder->backend->host;
	struct symbol_name name = real->name_address(real, space, address);

	if (symbol_log_note(&recorder->symbols, space, address, name)) {
		struct strbuf *entry = begin_entry(recorder, ENTRY_NAME);

		wire_put(entry, space);
		wire_put(entry, address);
		wire_put_text(entry, name.module);
		wire_put_text(entry, name.function);
		wire_put(entry, name.offset);
		end_entry(recorder);
	}
	return name;
}

static const char *answer_fact(struct host *host, const struct firing *firing, enum fact fact,
			       int64_t index, union scalar_or_text *value)
{
	struct recorder *recorder = CONTAINER_OF(host, struct recorder, host);
	struct host *real = &recorder->backend->host;

	if (FACT_BIT(fact) & DERIVED_FACTS)
		return real->fact(real, firing, fact, index, value);

	struct answer answer = answer_question(firing, fact, index);
	const struct answer *known = answer_find(&recorder->answers, answer.question, answer.index);

	if (known)
		return answer_give(known, value);

	const char *failure =
		real->fact(real, firing, answer.question, answer.index, &answer.value);

	answer.kind = failure ? ANSWER_FAILURE : fact_is_text(fact) ? ANSWER_TEXT : ANSWER_NUMBER;
	if (failure)
		answer.value.text = failure;
	vec_push(&recorder->answers, answer);
	return answer_give(&answer, value);
}

static size_t read_kernel(struct host *host, uint64_t address, void *bytes, size_t size)
{
	struct recorder *recorder = CONTAINER_OF(host, struct recorder, host);
	struct host *real = &recorder->backend->host;

	if (answer_read(&recorder->answers, address, bytes, &size))
		return size;

	size_t count = real->read_kernel(real, address, bytes, size);

	vec_push(&recorder->answers,
		 (struct answer){ ASK_MEMORY,
				  address,
				  count < size ? ANSWER_LAST_BYTES : ANSWER_BYTES,
				  { .text = arena_copy(&recorder->memory, bytes, count) },
				  count });
	return count;
}

static const char *send_signal(struct host *host, const struct firing *firing, int signal)
{
	struct recorder *recorder = CONTAINER_OF(host, struct recorder, host);
	struct host *real = &recorder->backend->host;
	const char *failure = real->send_signal(real, firing, signal);

	vec_push(&recorder->answers,
		 (struct answer){ ASK_SIGNAL, signal, failure ? ANSWER_FAILURE : ANSWER_NUMBER,
				  .value.text = failure });
	return failure;
}

static void refresh(UNUSED struct host *host, UNUSED const struct aggregation *aggregation)
{
}

/* The argument that another script is most likely to give a fact. False if there is none. */
static bool likely_index(const struct recorder *recorder, const struct firing *firing,
			 enum fact fact, int64_t *index)
{
	if (fact == FACT_PROGENYOF)
		return (*index = recorder->description.setup.target);

	const char *name = fact_infos[fact].name;
	bool takes_descriptor = text_starts_with(name, "__file_");

	*index = takes_descriptor ? firing->slots[0] : firing->tid;
	if (!takes_descriptor)
		return fact_infos[fact].shape == FACT_SHAPE_PLAIN ||
		       text_starts_with(name, "__task_");
	return !firing->reads_live && !strcmp(firing->probe->probe->provider, "syscall") &&
	       !strcmp(firing->probe->probe->name, "entry");
}

/* A predicate may keep the script from asking what another one will. */
static void ask_ahead(struct recorder *recorder, const struct firing *firing, uint64_t facts)
{
	union scalar_or_text value;
	int64_t index;

	for (facts &= ~DERIVED_FACTS; facts; facts &= facts - 1) {
		enum fact fact = __builtin_ctzll(facts);

		if (likely_index(recorder, firing, fact, &index))
			answer_fact(&recorder->host, firing, fact, index, &value);
	}
}

static void name_once(struct recorder *recorder, uint64_t space, uint64_t address)
{
	if (!symbol_log_has(&recorder->symbols, space, address))
		name_address(&recorder->host, space, address);
}

/* A run that is killed never comes to print its stacks, and a view names them by itself. */
static void name_ahead(struct recorder *recorder, const struct firing *firing, uint64_t slots)
{
	const struct answer *space = answer_find(&recorder->answers, FACT_ADDRESS_SPACE, 0);
	bool has_space = space && space->kind == ANSWER_NUMBER;
	struct stack_trace ustack = firing_ustack(firing);

	for (size_t i = 0; i < firing->stack.depth; i++)
		name_once(recorder, 0, firing->stack.frames[i]);
	for (size_t i = 0; has_space && i < ustack.depth; i++)
		name_once(recorder, space->value.integer, ustack.frames[i]);
	for (unsigned slot = 0; slot < PROVIDER_SLOTS; slot++) {
		int64_t value = firing->slots[slot];

		if (value < -NULL_PAGE_SIZE)
			symbol_log_see(&recorder->symbols, value);
		else if (has_space && value >= NULL_PAGE_SIZE && (slots >> slot & 1))
			name_once(recorder, space->value.integer, value);
	}
}

static void note_task_name(struct recorder *recorder, int32_t tid, const char *name)
{
	if (tid > 0 && recorder->task_names.count < MOST_TASK_NAMES)
		snprintf(table_insert(&recorder->task_names, &tid, sizeof(tid), NULL),
			 TASK_NAME_SIZE, "%s", name);
}

static void end_firing(struct recorder *recorder, const struct firing *firing, uint64_t slots)
{
	const struct answer *name = answer_find(&recorder->answers, FACT_EXECNAME, 0);

	if (name && name->kind == ANSWER_TEXT)
		note_task_name(recorder, firing->tid, name->value.text);
	firing_write(&recorder->entry, firing, recorder->turn, slots, &recorder->answers);
	end_entry(recorder);
	recorder->answers.count = 0;
	arena_free(&recorder->memory);
}

static bool shares_enabling(const struct enabled_probe *a, const struct enabled_probe *b)
{
	vec_each(left, &a->enablings)
		vec_each(right, &b->enablings)
			if (left->epid == right->epid)
				return true;
	return false;
}

/* A probe that is found late has the clauses of some stand-ins, and so what those read. */
static void add_late_probe(struct recorder *recorder, const struct enabled_probe *probe)
{
	struct setup *setup = &recorder->description.setup;
	struct strbuf *entry = begin_entry(recorder, ENTRY_PROBE);
	struct saved_probe saved = { .probe = *probe->probe };

	wire_put(entry, setup->probes.count);
	setup_put_title(entry, probe->probe);
	vec_each(stand_in, &recorder->plan->program->probes) {
		if (!shares_enabling(probe, *stand_in))
			continue;
		wire_put(entry, (*stand_in)->index);
		saved.slots |= setup->probes.items[(*stand_in)->index].slots;
		saved.facts |= setup->probes.items[(*stand_in)->index].facts;
	}
	end_entry(recorder);
	vec_push(&setup->probes, saved);
}

static size_t number_of(struct recorder *recorder, const struct enabled_probe *probe)
{
	if (probe->index < recorder->plan->program->probes.count)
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
static void fire(struct scribe *scribe, const struct firing *firing)
{
	struct recorder *recorder = CONTAINER_OF(scribe, struct recorder, scribe);
	size_t number = number_of(recorder, firing->probe);
	const struct saved_probe *saved = &recorder->description.setup.probes.items[number];
	bool is_end = saved->probe.id == PROBE_END;

	if (vm_has_exited(recorder->plan->vm, NULL) && !is_end)
		return;
	if (!saved->is_builtin)
		recorder->turn = MAX(recorder->turn, firing->timestamp);
	else if (!is_end)
		recorder->turn = MAX(recorder->last_turn, firing->timestamp - 1);
	ask_ahead(recorder, firing, saved->facts);
	name_ahead(recorder, firing, saved->slots);
	vm_fire(recorder->plan->vm, firing);
	wire_put(begin_entry(recorder, ENTRY_FIRING), number);
	end_firing(recorder, firing, saved->slots);
	if (!is_end)
		recorder->turn = MAX(recorder->turn, firing->timestamp);
}

static void move_thread(struct scribe *scribe, int32_t tid, int32_t new_tid)
{
	struct recorder *recorder = CONTAINER_OF(scribe, struct recorder, scribe);
	struct strbuf *entry = begin_entry(recorder, ENTRY_THREAD);

	wire_put_signed(entry, tid);
	wire_put_signed(entry, new_tid);
	end_entry(recorder);
}

static void advance(void *context, uint64_t now)
{
	struct recorder *recorder = context;

	if (now != UINT64_MAX)
		recorder->turn = MAX(recorder->turn, now);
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
	struct strbuf *entry = begin_entry(recorder, ENTRY_DROPS);

	wire_put_signed(entry, cpu);
	wire_put(entry, count);
	wire_put_text(entry, advice);
	end_entry(recorder);
	recorder->real_printer->drops(recorder->real_printer, kind, cpu, count, advice);
}

static void note_notice(struct printer *printer, const char *text)
{
	struct recorder *recorder = recorder_of(printer);

	wire_put_text(begin_entry(recorder, ENTRY_NOTICE), text);
	end_entry(recorder);
	recorder->real_printer->notice(recorder->real_printer, text);
}

/* A replay fires a tick only if some entry is as late. */
static void flush_entries(struct recorder *recorder)
{
	if (recorder->turn > recorder->last_turn)
		add_entry(recorder, ENTRY_CLOCK, 0);
	write_block(recorder);
	recorder->has_news = false;
}

static void flush_all(struct recorder *recorder)
{
	for (size_t i = 0; i < recorder->stream_count; i++)
		page_tee_flush(&recorder->tees[i]);
	flush_entries(recorder);
	recorder->flush_due = live_clock() + LONGEST_DELAY;
}

/* What has been printed is in the file by then. */
static int flush(struct printer *printer, struct diag *diag)
{
	struct recorder *recorder = recorder_of(printer);

	if (live_clock() >= recorder->flush_due)
		flush_all(recorder);
	else if (recorder->has_news)
		flush_entries(recorder);
	if (recorder->real_printer->flush(recorder->real_printer, diag) < 0)
		return -1;
	return dat_writer_check(recorder->writer, diag);
}

struct recorder *recorder_create(struct backend *backend, const char *path)
{
	struct recorder *recorder = xmalloc(sizeof(*recorder));

	*recorder = (struct recorder){
		.backend = backend,
		.path = path,
		.host = { answer_fact, read_kernel, name_address, send_signal, refresh },
		.scribe = { fire, move_thread },
		.printer = { .advance = advance_printer,
			     .drops = note_drops,
			     .notice = note_notice,
			     .flush = flush },
		.task_names = { .value_size = TASK_NAME_SIZE },
		.late_numbers = TABLE_OF(size_t),
	};
	description_init(&recorder->description, backend);
	symbol_log_init(&recorder->symbols, &backend->system);
	return recorder;
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	for (size_t i = 0; i < recorder->stream_count; i++)
		page_tee_free(&recorder->tees[i]);
	free(recorder->tees);
	free(recorder->streams);
	dat_writer_free(recorder->writer);
	description_free(&recorder->description);
	symbol_log_free(&recorder->symbols);
	table_free(&recorder->task_names);
	table_free(&recorder->late_numbers);
	strbuf_free(&recorder->entry);
	strbuf_free(&recorder->block);
	vec_free(&recorder->answers);
	free(recorder);
}

void recorder_watch(struct recorder *recorder, struct compile_request *request)
{
	description_watch(&recorder->description, request);
}

struct host *recorder_host(struct recorder *recorder)
{
	return &recorder->host;
}

void recorder_join(struct recorder *recorder, struct plan *plan)
{
	recorder->plan = plan;
	plan->scribe = &recorder->scribe;
}

int recorder_open(struct recorder *recorder, struct diag *diag)
{
	struct plan *plan = recorder->plan;
	struct setup *setup = &recorder->description.setup;

	recorder->writer = dat_writer_open(recorder->path, diag);
	if (!recorder->writer)
		return -1;
	recorder->real_printer = plan->printer;
	plan->printer = &recorder->printer;
	vec_push(&plan->timers, (struct timer){ advance, recorder });
	description_complete(&recorder->description, plan);
	arc4random_buf(&setup->random_seed, sizeof(setup->random_seed));
	vm_seed_random(plan->vm, setup->random_seed);
	/* Loads the symbols now: the pause would lose records later. */
	vec_each(probe, &setup->probes)
		if (probe->has_stack)
			name_once(recorder, 0, 0);
	return 0;
}

/* trace-cmd puts an instance's name before each line, so the busiest is made the top level. */
static const struct channel *top_channel(const struct plan *plan)
{
	vec_each(channel, &plan->channels)
		if ((*channel)->has_records && !(*channel)->feeds_tables)
			return *channel;
	return NULL;
}

void recorder_tap(struct recorder *recorder, struct record_source **sources, size_t count)
{
	const struct plan *plan = recorder->plan;

	recorder->tees = xcalloc(count, sizeof(*recorder->tees));
	recorder->streams = xcalloc(count, sizeof(*recorder->streams));
	for (int is_top = 1; is_top >= 0; is_top--) {
		for (struct record_source **source = sources; source < sources + count; source++) {
			if ((*source)->consume)
				continue;

			const struct channel *channel = plan->channels.items[(*source)->buffer];
			size_t index = recorder->stream_count;

			if ((channel == top_channel(plan)) != is_top)
				continue;
			recorder->streams[index] = (struct written_stream){
				is_top ? "" : strrchr(channel->path, '_') + 1, (*source)->cpu
			};
			page_tee_init(&recorder->tees[index], *source, recorder->writer, index);
			*source = &recorder->tees[recorder->stream_count++].source;
		}
	}
}

static void write_streams(struct recorder *recorder)
{
	const struct task *task;
	STRBUF(block);

	wire_put(&block, recorder->stream_count);
	for (size_t i = 0; i < recorder->stream_count; i++) {
		wire_put(&block, recorder->tees[i].source.buffer);
		wire_put(&block, recorder->tees[i].source.cpu);
	}
	table_each(task, &recorder->backend->context.tasks->table.tasks) {
		wire_put(&block, task->tid);
		wire_put(&block, task->process ? task->process->pid : 0);
		wire_put_text(&block, task->name);
		note_task_name(recorder, task->tid, task->name);
	}
	dat_writer_add(recorder->writer, ADDITION_STREAMS, block.bytes, block.length);
}

static void list_formats(const struct plan *plan, event_format_list *formats)
{
	bool has_stacks = false;

	vec_each(tap, &plan->taps) {
		has_stacks |= (*tap)->wants_stack;
		vec_each(part, &(*tap)->parts)
			vec_push(formats, (*part)->format);
	}
	if (has_stacks)
		vec_push(formats, kernel_stack_format(plan->system));
}

int recorder_describe(struct recorder *recorder, struct diag *diag)
{
	const struct setup *setup = &recorder->description.setup;
	event_format_list formats = { 0 };
	STRBUF(block);

	list_formats(recorder->plan, &formats);
	dat_writer_begin(recorder->writer, &formats, setup->cpu_count, recorder->streams,
			 recorder->stream_count);
	vec_free(&formats);
	write_streams(recorder);
	setup_write(setup, &block);
	dat_writer_add(recorder->writer, ADDITION_SETUP, block.bytes, block.length);
	recorder->has_begun = true;
	return dat_writer_check(recorder->writer, diag);
}

void recorder_start(struct recorder *recorder, uint64_t time)
{
	struct firing tracer = { .timestamp = time,
				 .tid = recorder->plan->tracer_pid,
				 .reads_live = true };

	ask_ahead(recorder, &tracer, BASIC_FACTS);
	begin_entry(recorder, ENTRY_START);
	end_firing(recorder, &tracer, 0);
	recorder->turn = time;
}

void recorder_stop(struct recorder *recorder, uint64_t time)
{
	add_entry(recorder, ENTRY_STOP, time);
}

void recorder_note_report(struct recorder *recorder)
{
	add_entry(recorder, ENTRY_REPORT, 0);
}

void recorder_announce_exit(struct recorder *recorder, int32_t pid)
{
	add_entry(recorder, ENTRY_EXIT, pid);
	plan_announce_exit(recorder->plan, recorder->real_printer, pid);
}

int recorder_finish(struct recorder *recorder, struct diag *diag)
{
	const char *name;
	STRBUF(kallsyms);
	STRBUF(task_names);

	if (!recorder->has_begun)
		return 0;
	flush_all(recorder);
	symbol_log_list(&recorder->symbols, &kallsyms);
	table_each(name, &recorder->task_names)
		if (*name && !strchr(name, '\n'))
			strbuf_printf(
				&task_names, "%" PRId32 " %s\n",
				*(const int32_t *)table_key(&recorder->task_names, name, NULL),
				name);
	dat_writer_finish(recorder->writer, &kallsyms, &task_names);
	return dat_writer_check(recorder->writer, diag);
}
