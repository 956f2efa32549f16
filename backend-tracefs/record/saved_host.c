#include "backend-tracefs/record/saved_host.h"

#define UNASKED "the recorded script did not ask for it at this firing"

static struct saved_host *saved_of(struct host *host)
{
	return CONTAINER_OF(host, struct saved_host, host);
}

/* NULL for a firing that was made from the kernel's records. */
static const answer_list *answers_for(const struct saved_host *saved, const struct firing *firing)
{
	if (!firing->reads_live)
		return firing == &saved->current.firing ? &saved->current.answers : NULL;

	const struct cue *cue =
		table_find(&saved->cues, &firing->probe->index, sizeof(firing->probe->index));
	bool is_cued = cue && cue->saved.firing.timestamp == firing->timestamp;

	return &(is_cued ? cue : &saved->tracer)->saved.answers;
}

static const char *answer_fact(struct host *host, const struct firing *firing, enum fact fact,
			       int64_t index, union scalar_or_text *value)
{
	struct saved_host *saved = saved_of(host);
	struct host *real = &saved->backend->host;
	const answer_list *answers = answers_for(saved, firing);
	struct answer question = answer_question(firing, fact, index);
	const struct answer *answer =
		answers ? answer_find(answers, question.question, question.index) : NULL;

	if (answer && answer->kind == ANSWER_TEXT && fact == FACT_TASK_PSARGS) {
		value->text =
			tasks_fit_arguments(saved->backend->context.tasks, answer->value.text);
		return NULL;
	}
	if (answer)
		return answer_give(answer, value);
	if (!answers || fact_is_derived(fact) ||
	    ((FACT_BIT(fact) & REBUILT_FACTS) && saved->backend->context.tasks->followed))
		return real->fact(real, firing, fact, index, value);
	return UNASKED;
}

static size_t read_kernel(struct host *host, uint64_t address, void *bytes, size_t size)
{
	struct saved_host *saved = saved_of(host);

	return answer_read(answers_for(saved, saved->running), address, bytes, &size) ? size : 0;
}

static struct symbol_name name_address(struct host *host, uint64_t space, uint64_t address)
{
	struct saved_host *saved = saved_of(host);
	struct host *real = &saved->backend->host;
	const uint64_t key[] = { space, address };
	const struct symbol_name *name = table_find(&saved->names, key, sizeof(key));

	if (name)
		return *name;
	return space ? (struct symbol_name){ 0 } : real->name_address(real, space, address);
}

/* No signal is sent: the clause only goes on as it did. */
static const char *send_signal(struct host *host, const struct firing *firing, int signal)
{
	struct saved_host *saved = saved_of(host);
	struct host *real = &saved->backend->host;
	const answer_list *answers = answers_for(saved, firing);
	const struct answer *answer = answers ? answer_find(answers, ASK_SIGNAL, signal) : NULL;
	union scalar_or_text ignored;

	return answer ? answer_give(answer, &ignored) : real->send_signal(real, firing, signal);
}

/* The kernel keeps no aggregation of a replay. */
static void refresh(UNUSED struct host *host, UNUSED const struct aggregation *aggregation)
{
}

void saved_host_take_cue(struct saved_host *saved, const struct enabled_probe *probe,
			 struct cursor *cursor, uint64_t turn)
{
	struct cue *cue =
		probe ? table_insert(&saved->cues, &probe->index, sizeof(probe->index), NULL)
		      : &saved->tracer;

	strbuf_truncate(&cue->entry, 0);
	strbuf_add(&cue->entry, cursor->rest.at, span_length(cursor->rest));
	*cursor = wire_cursor(cue->entry.bytes, cue->entry.length);
	firing_read(&cue->saved, cursor, turn, saved->setup);
	if (cursor->has_failed)
		cue->saved.answers.count = 0;
}

static const char *take_kept_text(struct saved_host *saved, struct cursor *cursor)
{
	const char *text = wire_take_optional_text(cursor);

	if (!text)
		return NULL;
	return table_key(&saved->texts, table_insert(&saved->texts, text, strlen(text), NULL),
			 NULL);
}

struct symbol_name *saved_host_name(struct saved_host *saved, uint64_t space, uint64_t address)
{
	const uint64_t key[] = { space, address };

	return table_insert(&saved->names, key, sizeof(key), NULL);
}

void saved_host_take_name(struct saved_host *saved, struct cursor *cursor, uint64_t key[2])
{
	struct symbol_name name;

	key[0] = wire_take(cursor);
	key[1] = wire_take(cursor);
	name.module = take_kept_text(saved, cursor);
	name.function = take_kept_text(saved, cursor);
	name.offset = wire_take(cursor);
	*saved_host_name(saved, key[0], key[1]) = name;
}

static void cue_free(struct cue *cue)
{
	strbuf_free(&cue->entry);
	saved_firing_free(&cue->saved);
}

void saved_host_init(struct saved_host *saved, struct backend *backend, const struct setup *setup)
{
	*saved = (struct saved_host){
		.host = { answer_fact, read_kernel, name_address, send_signal, .refresh = refresh },
		.backend = backend,
		.setup = setup,
		.cues = TABLE_OF(struct cue),
		.names = TABLE_OF(struct symbol_name),
		.texts = TABLE_OF(char),
	};
}

void saved_host_free(struct saved_host *saved)
{
	struct cue *cue;

	table_each(cue, &saved->cues)
		cue_free(cue);
	cue_free(&saved->tracer);
	saved_firing_free(&saved->current);
	table_free(&saved->cues);
	table_free(&saved->names);
	table_free(&saved->texts);
}
