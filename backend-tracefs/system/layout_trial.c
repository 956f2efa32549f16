#include "backend-tracefs/system/layout_trial.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "backend-tracefs/kernel/speller.h"

enum {
	/* One read is aligned to this many words, so it lies in one page. */
	READ_WORDS = 64
};

#define UNKNOWN_REQUEST _IO(0xdf, 0)

static const struct watch reader = { FN_pipe_ioctl, 3, .word_count = READ_WORDS };

struct assignment {
	const struct layout_test *test;
	unsigned word_size;
	const char *definitions[MOST_WATCHES], *reader;
	struct member_layout *layouts; /* shared with the child */
};

static void add_field(struct speller *speller, struct strbuf *text, char letter, int number,
		      const struct fetch *fetch)
{
	strbuf_printf(text, " %c%d=%s", letter, number,
		      speller_spell(speller, speller_resolve(speller, fetch)));
}

/* Old kernels fetch no arrays, so each word is a field. Only a string shows a fault. */
static const char *define_watch(struct speller *speller, const struct watch *watch)
{
	int word = speller->system->kernel.word_size;
	STRBUF(text);

	speller->site = ENTRY_OF(watch->function);
	speller->obstacle =
		speller->obstacle ?: site_obstacle(speller->system, speller->site, true);
	if (speller->obstacle)
		return NULL;
	strbuf_puts(&text, site_resolve(speller->system, speller->site).name);
	for (int position = 1; position <= WATCHED_ARGUMENTS; position++)
		add_field(speller, &text, 'a', position, ARG(position));
	for (int i = 0; i < watch->word_count; i++)
		add_field(speller, &text, 'w', i,
			  LOAD(ARG(watch->copied), (int64_t)(watch->first_word + i) * word));
	if (watch == &reader)
		add_field(speller, &text, 's', 0, AS(LOAD(ARG(watch->copied), 0), STRING));
	return arena_strdup(speller->arena, strbuf_text(&text));
}

bool layout_step(struct layout_trial *trial, bool succeeded, const char *what)
{
	if (!succeeded)
		diag_errno(trial->trial->diag, "cannot %s", what);
	return !diag_failed(trial->trial->diag);
}

static bool is_of(const struct record *record, const struct event_format *event)
{
	return event && event_field_value(&event->common_type, record->data) == event->id;
}

static struct watched_call call_in(const struct layout_trial *trial, const struct record *record,
				   const struct event_format *event, const struct watch *watch)
{
	const struct event_field *first = event_field_find(event, "a1");
	struct watched_call call = { .watch = watch };

	for (int position = 1; position <= WATCHED_ARGUMENTS; position++)
		call.arguments[position] = event_field_value(&first[position - 1], record->data);
	if (watch->copied)
		call.copy = (struct memory_copy){
			call.arguments[watch->copied] + watch->first_word * (int64_t)trial->word,
			record->data + first[WATCHED_ARGUMENTS].offset,
			watch->word_count * trial->word,
		};
	return call;
}

/* Notes the calls that have been made. Returns the reader's last copy. */
static struct memory_copy take_records(struct layout_trial *trial)
{
	struct memory_copy read = { 0 };

	trial_drain(trial->trial);
	vec_each(record, &trial->trial->records) {
		for (size_t i = 0; i < MOST_WATCHES; i++)
			if (is_of(record, trial->events[i]))
				vec_push(&trial->calls, call_in(trial, record, trial->events[i],
								&trial->test->watches[i]));
		if (is_of(record, trial->reader) &&
		    (uint32_t)trial_value(record, trial->reader, "s0") >> 16)
			read = call_in(trial, record, trial->reader, &reader).copy;
	}
	trial->trial->records.count = 0;
	return read;
}

struct watched_call call_holding(struct layout_trial *trial, enum kernel_function function,
				 const void *bytes, size_t size)
{
	struct watched_call last = { 0 };

	take_records(trial);
	vec_each(call, &trial->calls)
		if (call->watch->function == function &&
		    (!size || memmem(call->copy.bytes, call->copy.size, bytes, size)))
			last = *call;
	return last;
}

struct watched_call first_call(struct layout_trial *trial, enum kernel_function function)
{
	take_records(trial);
	vec_each(call, &trial->calls)
		if (call->watch->function == function)
			return *call;
	return (struct watched_call){ 0 };
}

struct watched_call last_call(struct layout_trial *trial, enum kernel_function function)
{
	return call_holding(trial, function, NULL, 0);
}

void forget_calls(struct layout_trial *trial)
{
	take_records(trial);
	trial->calls.count = 0;
}

/* Of 64 bits, only an address has its top byte set. Of 32, the kernel has at most three quarters.
 */
bool is_kernel_pointer(const struct layout_trial *trial, uint64_t value)
{
	return value % trial->word == 0 &&
	       (trial->word == sizeof(uint64_t) ? value >> 56 == UINT8_MAX : value >> 30 != 0);
}

struct memory_copy read_bytes(struct layout_trial *trial, uint64_t address, size_t size)
{
	uint8_t *bytes = arena_alloc(&trial->trial->arena, size);
	size_t done = 0;

	while (done < size) {
		uint64_t next = address + done;

		ioctl(trial->pipe[0], UNKNOWN_REQUEST,
		      (unsigned long)(next - next % (READ_WORDS * trial->word)));

		struct memory_copy part = copy_part(take_records(trial), next, size - done);

		if (!part.size)
			break;
		memcpy(bytes + done, part.bytes, part.size);
		done += part.size;
	}
	return (struct memory_copy){ address, bytes, done };
}

struct memory_copy read_words(struct layout_trial *trial, uint64_t pointer, size_t count)
{
	return read_bytes(trial, pointer,
			  is_kernel_pointer(trial, pointer) ? count * trial->word : 0);
}

uint64_t word_at(const struct layout_trial *trial, struct memory_copy copy, int64_t offset)
{
	return copy_number(copy, offset, trial->word);
}

bool has_word(const struct layout_trial *trial, struct memory_copy copy, uint64_t value)
{
	each_word(at, trial, copy)
		if (word_at(trial, copy, at) == value)
			return true;
	return false;
}

uint64_t pointer_in(const struct layout_trial *trial, struct memory_copy object,
		    enum kernel_member member)
{
	return word_at(trial, object, search_offset(trial->search, member));
}

/* One CPU's records come in the order of the calls. */
static bool stay_on_this_cpu(void)
{
	int cpu = sched_getcpu();
	cpu_set_t *set = cpu < 0 ? NULL : CPU_ALLOC(cpu + 1);

	if (!set)
		return false;
	CPU_ZERO_S(CPU_ALLOC_SIZE(cpu + 1), set);
	CPU_SET_S(cpu, CPU_ALLOC_SIZE(cpu + 1), set);

	bool stays = sched_setaffinity(0, CPU_ALLOC_SIZE(cpu + 1), set) == 0;

	CPU_FREE(set);
	return stays;
}

static bool run_test(struct trial *base, const void *subject)
{
	const struct assignment *assignment = subject;
	const struct layout_test *test = assignment->test;
	struct layout_search search = { .word_size = assignment->word_size };
	struct layout_trial trial = { base, &search, search.word_size, .test = test };

	layout_step(&trial, stay_on_this_cpu(), "stay on one CPU");
	layout_step(&trial, pipe2(trial.pipe, O_CLOEXEC) == 0, "make a pipe");
	trial_write(base, "trace_options", "event-fork");
	for (size_t i = 0; i < MOST_WATCHES && assignment->definitions[i]; i++)
		trial.events[i] = trial_probe(base, "p", "%s", assignment->definitions[i]);
	if (assignment->reader)
		trial.reader = trial_probe(base, "p", "%s", assignment->reader);
	forget_calls(&trial);
	if (!diag_failed(base->diag))
		test->run(&trial);
	for (const enum kernel_member *member = test->members; *member; member++)
		assignment->layouts[*member] = search_result(&search, *member);
	layout_search_free(&search);
	vec_free(&trial.calls);
	return true;
}

static const char *hold_assignment(struct system *system, struct tracefs_instance *tracefs,
				   struct assignment *assignment, struct member_layout *layouts)
{
	size_t size = MEMBER_COUNT * sizeof(*layouts);
	DIAG(cause);

	assignment->layouts =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (assignment->layouts == MAP_FAILED)
		return arena_strdup(&system->arena, strerror(errno));
	if (trial_hold(tracefs, run_test, assignment, &cause) == VERDICT_PASS)
		for (const enum kernel_member *member = assignment->test->members; *member;
		     member++)
			layouts[*member] = assignment->layouts[*member];
	munmap(assignment->layouts, size);
	return diag_failed(&cause) ? arena_strndup(&system->arena, cause.text.bytes,
						   strcspn(cause.text.bytes, "\n"))
				   : NULL;
}

/* The child cannot share the reading of kallsyms, so its probes are spelled here. */
const char *layout_trial_hold(struct system *system, struct tracefs_instance *tracefs,
			      const struct layout_test *test,
			      struct member_layout layouts[MEMBER_COUNT])
{
	struct speller speller = { system, &system->arena,
				   .obstacle = test->obstacle ? test->obstacle() : NULL };
	struct assignment assignment = { test, .word_size = system->kernel.word_size };

	for (size_t i = 0; i < MOST_WATCHES && test->watches[i].function; i++)
		assignment.definitions[i] = define_watch(&speller, &test->watches[i]);
	if (test->reads_memory)
		assignment.reader = define_watch(&speller, &reader);
	return speller.obstacle ?: hold_assignment(system, tracefs, &assignment, layouts);
}
