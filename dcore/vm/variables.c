#include "dcore/vm/variables.h"

#include "dcore/aggregate/key.h"

enum {
	SPARE_THREADS = 1024 /* empty ones that are kept, since most are about to be used again */
};

/* Follows an element's bytes. */
struct element_state {
	bool is_present;
	bool is_listed; /* in `deleted` */
};

struct deleted_element {
	struct table *table;
	uint8_t *bytes;
};

static struct element_state *state_of(const struct table *table, uint8_t *bytes)
{
	return (struct element_state *)(bytes + table->value_size) - 1;
}

static struct table *tables_of(const struct variables *variables, struct thread *thread)
{
	return (struct table *)(thread->slots + variables->code->self_slots);
}

void variables_init(struct variables *variables, const struct program *program,
		    const struct bytecode *code)
{
	*variables = (struct variables){
		.code = code,
		.room = program->options->dynvarsize,
		.global_tables = xcalloc(code->global_tables, sizeof(struct table)),
		.threads.value_size = sizeof(struct thread) + code->self_slots * sizeof(int64_t) +
				      code->self_tables * sizeof(struct table),
		.sweep_at = SPARE_THREADS,
	};
}

static void free_tables(struct table *tables, size_t count)
{
	for (size_t i = 0; i < count; i++)
		table_free(&tables[i]);
}

static void unlist_thread(struct variables *variables, struct thread *thread)
{
	variables_recent(variables, *(const int64_t *)table_key(&variables->threads, thread, NULL))
		->id = 0;
	table_remove(&variables->threads, thread);
}

static void remove_thread(struct variables *variables, struct thread *thread)
{
	variables->room += thread->used;
	free_tables(tables_of(variables, thread), variables->code->self_tables);
	unlist_thread(variables, thread);
}

void variables_free(struct variables *variables)
{
	struct thread *thread;

	table_each(thread, &variables->threads)
		free_tables(tables_of(variables, thread), variables->code->self_tables);
	table_free(&variables->threads);
	free_tables(variables->global_tables, variables->code->global_tables);
	free(variables->global_tables);
	vec_free(&variables->deleted);
}

static struct thread *thread_with_id(const struct variables *variables, int64_t id)
{
	return table_find(&variables->threads, &id, sizeof(id));
}

struct thread *variables_find_thread(struct variables *variables)
{
	int64_t id = variables->current_id;
	struct recent_thread *recent = variables_recent(variables, id);

	*recent = (struct recent_thread){ id, thread_with_id(variables, id) };
	return recent->thread;
}

static void sweep_threads(struct variables *variables)
{
	VEC(struct thread *) empty = { 0 };
	struct thread *thread;

	table_each(thread, &variables->threads)
		if (!thread->used)
			vec_push(&empty, thread);
	vec_each(each, &empty)
		remove_thread(variables, *each);
	vec_free(&empty);
	variables->sweep_at = 2 * variables->threads.count + SPARE_THREADS;
}

static struct thread *add_thread(struct variables *variables, int64_t id)
{
	variables_recent(variables, id)->id = 0;
	return table_insert(&variables->threads, &id, sizeof(id), NULL);
}

struct thread *variables_make_thread(struct variables *variables)
{
	if (variables->threads.count >= variables->sweep_at)
		sweep_threads(variables);
	return add_thread(variables, variables->current_id);
}

void variables_forget_thread(struct variables *variables, int32_t tid)
{
	struct thread *thread = thread_with_id(variables, tid);

	if (thread)
		remove_thread(variables, thread);
}

void variables_renumber_thread(struct variables *variables, int32_t old_tid, int32_t new_tid)
{
	struct thread *thread = thread_with_id(variables, old_tid);

	if (old_tid == new_tid)
		return;
	variables_forget_thread(variables, new_tid);
	if (!thread)
		return;
	memcpy(add_thread(variables, new_tid), thread, variables->threads.value_size);
	unlist_thread(variables, thread);
}

static int64_t element_cost(const struct home *home, size_t key_size)
{
	return (int64_t)(home->size + (key_size ? key_size + ELEMENT_OVERHEAD : 0)) ?: 1;
}

/* Where one variable's elements are, for one thread. */
struct shelf {
	const struct home *home;
	struct thread *thread;
	struct table *table; /* NULL if the thread has no variables */
};

static struct shelf shelf_of(const struct variables *variables, const struct variable *variable,
			     struct thread *thread)
{
	const struct home *home = &variables->code->homes[variable->index];

	if (variable->scope != SCOPE_THREAD)
		return (struct shelf){ home, .table = &variables->global_tables[home->index] };
	return (struct shelf){ home, thread,
			       thread ? &tables_of(variables, thread)[home->index] : NULL };
}

static struct shelf find_shelf(struct variables *variables, const struct variable *variable)
{
	return shelf_of(variables, variable,
			variable->scope == SCOPE_THREAD ? variables_thread(variables) : NULL);
}

static uint8_t *find_present(struct shelf shelf, struct key key)
{
	uint8_t *bytes = shelf.table ? table_find(shelf.table, key.bytes, key.size) : NULL;

	return bytes && state_of(shelf.table, bytes)->is_present ? bytes : NULL;
}

uint8_t *variables_find(struct variables *variables, const struct variable *variable,
			struct key key)
{
	struct shelf shelf = find_shelf(variables, variable);

	return find_present(shelf, key) ?: shelf.home->bytes;
}

uint8_t *variables_make(struct variables *variables, const struct variable *variable,
			struct key key)
{
	struct shelf shelf = find_shelf(variables, variable);
	int64_t cost = element_cost(shelf.home, key.size);
	uint8_t *bytes = find_present(shelf, key);

	if (bytes || !variables_have_room(variables, cost))
		return bytes;
	if (!shelf.table) {
		shelf.thread = variables_make_thread(variables);
		shelf.table = &tables_of(variables, shelf.thread)[shelf.home->index];
	}
	variables_charge(variables, shelf.thread, cost);
	shelf.table->value_size = shelf.home->size + sizeof(struct element_state);
	bytes = table_insert(shelf.table, key.bytes, key.size, NULL);
	if (state_of(shelf.table, bytes)->is_listed)
		memset(bytes, 0, shelf.home->size);
	state_of(shelf.table, bytes)->is_present = true;
	return bytes;
}

static void delete_element(struct variables *variables, struct shelf shelf, struct key key)
{
	uint8_t *bytes = find_present(shelf, key);

	if (!bytes)
		return;

	struct element_state *state = state_of(shelf.table, bytes);

	variables_charge(variables, shelf.thread, -element_cost(shelf.home, key.size));
	if (!state->is_listed)
		vec_push(&variables->deleted, (struct deleted_element){ shelf.table, bytes });
	*state = (struct element_state){ .is_listed = true };
}

void variables_free_deleted(struct variables *variables)
{
	vec_each(element, &variables->deleted) {
		struct element_state *state = state_of(element->table, element->bytes);

		state->is_listed = false;
		if (!state->is_present)
			table_remove(element->table, element->bytes);
	}
	variables->deleted.count = 0;
}

bool variables_hold(const struct variables *variables, const struct variable *variable,
		    int64_t thread, struct key key)
{
	const struct home *home = &variables->code->homes[variable->index];
	struct thread *owner = thread_with_id(variables, thread);

	if (home->kind == HOME_SELF)
		return owner && owner->slots[home->index];
	return find_present(shelf_of(variables, variable, owner), key);
}

static size_t discard_slot(struct variables *variables, const struct variable *variable,
			   struct thread *thread)
{
	uint32_t slot = variables->code->homes[variable->index].index;

	if (!thread || !thread->slots[slot])
		return 0;
	thread->slots[slot] = 0;
	variables_charge(variables, thread, -(int64_t)variable->type->size);
	return 1;
}

static size_t discard_elements(struct variables *variables, struct shelf shelf)
{
	size_t count = 0;
	uint8_t *bytes;

	if (!shelf.table)
		return 0;
	/* A table that was once large would be slow to go through at each firing. */
	if (!shelf.table->count)
		table_free(shelf.table);
	table_each(bytes, shelf.table) {
		struct key key;

		key.bytes = table_key(shelf.table, bytes, &key.size);
		count += state_of(shelf.table, bytes)->is_present;
		delete_element(variables, shelf, key);
	}
	return count;
}

static size_t discard_in(struct variables *variables, const struct variable *variable,
			 struct thread *thread)
{
	if (variables->code->homes[variable->index].kind == HOME_SELF)
		return discard_slot(variables, variable, thread);
	return discard_elements(variables, shelf_of(variables, variable, thread));
}

size_t variables_discard(struct variables *variables, const struct variable *variable,
			 enum whose whose)
{
	struct thread *thread;
	size_t count = 0;

	if (variable->scope != SCOPE_THREAD)
		return discard_in(variables, variable, NULL);
	if (whose == CURRENT_THREAD)
		return discard_in(variables, variable, variables_thread(variables));
	table_each(thread, &variables->threads)
		count += discard_in(variables, variable, thread);
	return count;
}

static bool is_zero(const struct type *type, const struct home *home, union word value)
{
	if (type_is_scalar(type) || type->kind == TYPE_STRING)
		return !value.bits;
	return !memcmp(value.bytes, home->bytes, value_size_at(type, value.text));
}

void variables_store(struct variables *variables, const struct variable *variable, struct key key,
		     union word value)
{
	if (is_zero(variable->type, &variables->code->homes[variable->index], value)) {
		delete_element(variables, find_shelf(variables, variable), key);
		return;
	}

	uint8_t *bytes = variables_make(variables, variable, key);

	if (bytes)
		value_store(variable->type, bytes, value);
}

void value_store(const struct type *type, uint8_t *bytes, union word value)
{
	if (type_is_scalar(type)) {
		memcpy(bytes, &value, variable_size(type));
		return;
	}
	if (type->kind == TYPE_STRING) {
		((struct stored_text *)bytes)->is_set = value.text != NULL;
		bytes += sizeof(struct stored_text);
	}
	if (value.text)
		memmove(bytes, value.text, value_size_at(type, value.text));
}
