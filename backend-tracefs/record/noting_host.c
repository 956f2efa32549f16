#include "backend-tracefs/record/noting_host.h"

#include "backend-tracefs/capture/kernel_provider.h"
#include "backend-tracefs/process/spaces.h"
#include "dcore/base/text.h"

static struct noting_host *noting_of(struct host *host)
{
	return CONTAINER_OF(host, struct noting_host, host);
}

static struct symbol_name note_name(struct noting_host *noting, uint64_t space, uint64_t address,
				    bool is_ahead)
{
	struct host *real = noting->real;
	struct symbol_name name = real->name_address(real, space, address);

	if (symbol_log_note(&noting->symbols, space, address, name, is_ahead)) {
		const struct space *mapped = spaces_get(noting->spaces, space);

		if (mapped)
			mapping_log_add_address(&noting->mappings, mapped, address);

		struct strbuf *entry = entry_begin(noting->entries, ENTRY_NAME);

		wire_put(entry, space);
		wire_put(entry, address);
		wire_put_text(entry, name.module);
		wire_put_text(entry, name.function);
		wire_put(entry, name.offset);
		entry_end(noting->entries);
	}
	return name;
}

static struct symbol_name name_address(struct host *host, uint64_t space, uint64_t address)
{
	return note_name(noting_of(host), space, address, false);
}

static const char *answer_fact(struct host *host, const struct firing *firing, enum fact fact,
			       int64_t index, union scalar_or_text *value)
{
	struct noting_host *noting = noting_of(host);
	struct host *real = noting->real;

	if (fact_is_derived(fact))
		return real->fact(real, firing, fact, index, value);

	struct answer answer = answer_question(firing, fact, index);
	const struct answer *known = answer_find(&noting->answers, answer.question, answer.index);

	if (known)
		return answer_give(known, value);

	const char *failure =
		real->fact(real, firing, answer.question, answer.index, &answer.value);

	answer.kind = failure ? ANSWER_FAILURE : fact_is_text(fact) ? ANSWER_TEXT : ANSWER_NUMBER;
	if (failure)
		answer.value.text = failure;
	vec_push(&noting->answers, answer);
	return answer_give(&answer, value);
}

static size_t read_kernel(struct host *host, uint64_t address, void *bytes, size_t size)
{
	struct noting_host *noting = noting_of(host);
	struct host *real = noting->real;

	if (answer_read(&noting->answers, address, bytes, &size))
		return size;

	size_t count = real->read_kernel(real, address, bytes, size);

	vec_push(&noting->answers,
		 (struct answer){ ASK_MEMORY,
				  address,
				  count < size ? ANSWER_LAST_BYTES : ANSWER_BYTES,
				  { .text = arena_copy(&noting->memory, bytes, count) },
				  count });
	return count;
}

static const char *send_signal(struct host *host, const struct firing *firing, int signal)
{
	struct noting_host *noting = noting_of(host);
	struct host *real = noting->real;
	const char *failure = real->send_signal(real, firing, signal);

	vec_push(&noting->answers,
		 (struct answer){ ASK_SIGNAL, signal, failure ? ANSWER_FAILURE : ANSWER_NUMBER,
				  .value.text = failure });
	return failure;
}

/* The kernel keeps no aggregation of a run that is recorded. */
static void refresh(UNUSED struct host *host, UNUSED const struct aggregation *aggregation)
{
}

/* The argument that another script is most likely to give a fact. False if there is none. */
static bool likely_index(const struct firing *firing, enum fact fact, int64_t target,
			 int64_t *index)
{
	if (fact == FACT_PROGENYOF)
		return (*index = target);

	const char *name = fact_infos[fact].name;
	bool takes_descriptor = text_starts_with(name, "__file_");

	*index = takes_descriptor ? (int)firing->slots[0] : firing->tid;
	if (!takes_descriptor)
		return fact_infos[fact].shape == FACT_SHAPE_PLAIN ||
		       text_starts_with(name, "__task_");
	return !firing->reads_live && !strcmp(firing->probe->probe->provider, "syscall") &&
	       !strcmp(firing->probe->probe->name, "entry");
}

void noting_host_ask_ahead(struct noting_host *noting, const struct firing *firing, uint64_t facts,
			   int64_t target)
{
	union scalar_or_text value;
	int64_t index;

	for (facts &= ~DERIVED_FACTS; facts; facts &= facts - 1) {
		enum fact fact = FIRST_HOST_FACT + __builtin_ctzll(facts);

		if (likely_index(firing, fact, target, &index))
			answer_fact(&noting->host, firing, fact, index, &value);
	}
}

void noting_host_ask(struct noting_host *noting, const struct firing *firing, enum fact fact,
		     unsigned slot)
{
	union scalar_or_text value;

	answer_fact(&noting->host, firing, fact, (int)firing->slots[slot], &value);
}

static void name_once(struct noting_host *noting, uint64_t space, uint64_t address)
{
	if (!symbol_log_has(&noting->symbols, space, address))
		note_name(noting, space, address, true);
}

static void save_guess(struct noting_host *noting, const struct firing *firing, uint64_t space)
{
	const struct space *mapped = spaces_get(noting->spaces, space);

	if (mapped && firing->ustack_walker && noting->guess.is_present &&
	    noting->guess.time == firing->timestamp)
		mapping_log_add_stack(&noting->mappings, mapped, &noting->guess);
}

void noting_host_name_ahead(struct noting_host *noting, const struct firing *firing, uint64_t slots)
{
	const struct answer *space = answer_find(&noting->answers, FACT_ADDRESS_SPACE, 0);
	bool has_space = space && space->kind == ANSWER_NUMBER;
	struct stack_trace ustack = firing_ustack(firing);

	for (size_t i = 0; i < firing->stack.depth; i++)
		name_once(noting, 0, firing->stack.frames[i]);
	for (size_t i = 0; has_space && i < ustack.depth; i++)
		name_once(noting, space->value.integer, ustack.frames[i]);
	if (has_space && ustack.depth)
		save_guess(noting, firing, space->value.integer);
	for (unsigned slot = 0; slot < PROVIDER_SLOTS; slot++) {
		int64_t value = firing->slots[slot];
		bool is_saved = slots >> slot & 1;

		/* A ring or a stream may never get the list of all the kernel's symbols. */
		if (value < -NULL_PAGE_SIZE && symbol_log_see(&noting->symbols, value) &&
		    is_saved && noting->symbols.chunk)
			name_once(noting, 0, value);
		else if (has_space && value >= NULL_PAGE_SIZE && is_saved)
			name_once(noting, space->value.integer, value);
	}
}

void noting_host_end_firing(struct noting_host *noting)
{
	noting->answers.count = 0;
	arena_free(&noting->memory);
}

void noting_host_init(struct noting_host *noting, struct host *real, struct backend *backend,
		      struct entry_writer *entries)
{
	*noting = (struct noting_host){
		.host = { answer_fact, read_kernel, name_address, send_signal, .refresh = refresh },
		.real = real,
		.entries = entries,
		.spaces = backend->context.spaces,
	};
	symbol_log_init(&noting->symbols, backend->system);
	mapping_log_init(&noting->mappings, entries);
}

void noting_host_begin_chunk(struct noting_host *noting, uint64_t chunk)
{
	noting->symbols.chunk = chunk;
	mapping_log_clear(&noting->mappings);
}

void noting_host_free(struct noting_host *noting)
{
	symbol_log_free(&noting->symbols);
	mapping_log_clear(&noting->mappings);
	vec_free(&noting->answers);
}
