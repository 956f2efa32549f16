#include "dcore/vm/known.h"

#include <string.h>
#include <sys/param.h>

enum {
	SPARE_TIMES = 1 << 16
};

/* What an entry of `times` is filed under. An element's key follows it. */
struct subject {
	int64_t thread; /* 0 for a global array */
	uint32_t variable;
	enum {
		STARTED,
		DISCARDED,
		ASSIGNED
	} event;
};

void known_init(struct known *known, struct variables *variables, const struct program *program)
{
	*known = (struct known){
		.variables = variables,
		.program = program,
		.discarded = xcalloc(program->variables.count, sizeof(*known->discarded)),
		.times = TABLE_OF(uint64_t),
		.sweep_at = SPARE_TIMES,
	};
}

void known_free(struct known *known)
{
	free(known->discarded);
	table_free(&known->times);
	strbuf_free(&known->subject);
}

static const struct strbuf *spell(struct known *known, struct subject subject, struct key key)
{
	strbuf_truncate(&known->subject, 0);
	strbuf_add(&known->subject, &subject, sizeof(subject));
	strbuf_add(&known->subject, key.bytes ?: "", key.size);
	return &known->subject;
}

/* 0 if it has not happened. */
static uint64_t time_of(struct known *known, struct subject subject, struct key key)
{
	const struct strbuf *name = spell(known, subject, key);
	const uint64_t *time = table_find(&known->times, name->bytes, name->length);

	return time ? *time : 0;
}

static uint64_t start_time(struct known *known, int64_t thread)
{
	return time_of(known, (struct subject){ thread, .event = STARTED }, (struct key){ 0 });
}

/* Forgetting that an element was set to 0, or that a thread is new, only makes it unknown. */
static bool can_forget(struct known *known, const uint64_t *time)
{
	struct subject subject;
	size_t size;
	const char *name = table_key(&known->times, time, &size);
	struct key key = { name + sizeof(subject), size - sizeof(subject) };

	memcpy(&subject, name, sizeof(subject));
	if (subject.event == STARTED)
		return true;
	if (subject.event == DISCARDED)
		return *time <
		       MAX(known->discarded[subject.variable], start_time(known, subject.thread));

	const struct variable *variable = known->program->variables.items[subject.variable];

	return variable_is_dynamic(variable) &&
	       !variables_hold(known->variables, variable, subject.thread, key);
}

static void sweep(struct known *known)
{
	VEC(uint64_t *) spare = { 0 };
	uint64_t *time;

	table_each(time, &known->times)
		if (can_forget(known, time))
			vec_push(&spare, time);
	vec_each(each, &spare)
		table_remove(&known->times, *each);
	vec_free(&spare);
	known->sweep_at = 2 * known->times.count + SPARE_TIMES;
}

static void note(struct known *known, struct subject subject, struct key key)
{
	if (known->times.count >= known->sweep_at)
		sweep(known);

	const struct strbuf *name = spell(known, subject, key);

	*(uint64_t *)table_insert(&known->times, name->bytes, name->length, NULL) = ++known->clock;
}

void known_discard(struct known *known, const struct variable *variable)
{
	known->discarded[variable->index] = ++known->clock;
}

void known_discard_in(struct known *known, const struct variable *variable, int64_t thread)
{
	note(known, (struct subject){ thread, variable->index, DISCARDED }, (struct key){ 0 });
}

void known_start_thread(struct known *known, int64_t thread)
{
	note(known, (struct subject){ thread, .event = STARTED }, (struct key){ 0 });
}

static int64_t owner_of(const struct known *known, const struct variable *variable)
{
	return variable->scope == SCOPE_THREAD ? known->variables->current_id : 0;
}

void known_assign(struct known *known, const struct variable *variable, struct key key)
{
	note(known, (struct subject){ owner_of(known, variable), variable->index, ASSIGNED }, key);
}

bool is_known(struct known *known, const struct variable *variable, struct key key)
{
	int64_t thread = owner_of(known, variable);
	uint64_t discarded = time_of(known, (struct subject){ thread, variable->index, DISCARDED },
				     (struct key){ 0 });

	discarded = MAX(discarded, known->discarded[variable->index]);
	return !discarded ||
	       time_of(known, (struct subject){ thread, variable->index, ASSIGNED }, key) >
		       discarded ||
	       start_time(known, thread) > discarded;
}
