#include "backend-tracefs/process/spaces.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "backend-tracefs/perf/watch.h"
#include "backend-tracefs/task/procfs.h"
#include "backend-tracefs/user/jit_map.h"

enum {
	REMEMBERED_EXITS = 4096,
	MOST_RETIRED = 1024
};

struct spaces {
	struct model model;
	struct address_spaces for_stacks;
	struct tasks *tasks;
	struct objects objects;
	struct table by_pid;
	struct table pids;  /* by thread: the table of threads would need an instance */
	struct table named; /* by id, from 1 */
	uint64_t named_count;
	bool keeps_named; /* to the end, since the program can hold their addresses as long */
	/* Otherwise they outlast their processes only for output that is still on its way. */
	struct space *retired[MOST_RETIRED];
	size_t retired_count;
	struct watch *watch; /* NULL unless they are followed */
	uint64_t whole_from; /* records were lost before this time */
	bool needs_seed;
	struct code_listener listener;
	int32_t exited[REMEMBERED_EXITS];
	size_t exit_count;
};

struct mapping_record {
	struct perf_event_header header;
	int32_t pid, tid;
	uint64_t start, size, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};

static const enum fact space_facts[] = { FACT_ADDRESS_SPACE, FACT_UCALLER, FACT_USTACKDEPTH,
					 FACT_COUNT };

static struct spaces *spaces_of(struct model *model)
{
	return CONTAINER_OF(model, struct spaces, model);
}

static struct space *current(const struct spaces *spaces, int32_t pid)
{
	struct space **found = table_find(&spaces->by_pid, &pid, sizeof(pid));

	return found ? *found : NULL;
}

static void retire(struct spaces *spaces, struct space *space)
{
	struct space **oldest = &spaces->retired[spaces->retired_count++ % MOST_RETIRED];

	if (*oldest) {
		table_remove(&spaces->named,
			     table_find(&spaces->named, &(*oldest)->id, sizeof((*oldest)->id)));
		space_free(*oldest);
	}
	*oldest = space;
}

/* With NULL, forgets the process. */
static struct space *replace(struct spaces *spaces, int32_t pid, struct space *space)
{
	struct space **entry = table_insert(&spaces->by_pid, &pid, sizeof(pid), NULL);

	if (*entry && !(*entry)->id)
		space_free(*entry);
	else if (*entry && !spaces->keeps_named)
		retire(spaces, *entry);
	*entry = space;
	if (!space)
		table_remove(&spaces->by_pid, entry);
	return space;
}

static void add_mapping(struct spaces *spaces, int32_t pid, int32_t tid, struct mapping mapping)
{
	struct space *space = current(spaces, pid);

	if (!space)
		space = replace(spaces, pid, space_create(pid));
	else if (space->id && space_would_change(space, mapping))
		space = replace(spaces, pid, space_copy(space, pid));
	space_map(space, mapping);
	if (mapping.object && spaces->listener.hear)
		spaces->listener.hear(spaces->listener.context, pid, tid, mapping.object);
}

static void add_thread(struct spaces *spaces, int32_t pid, int32_t tid)
{
	*(int32_t *)table_insert(&spaces->pids, &tid, sizeof(tid), NULL) = pid;
}

static void forget_thread(struct spaces *spaces, int32_t tid)
{
	int32_t *pid = table_find(&spaces->pids, &tid, sizeof(tid));

	if (pid)
		table_remove(&spaces->pids, pid);
	replace(spaces, tid, NULL);
}

/* A first thread can exit before the others, and any can meet probes after its exit record. */
static void note_exit(struct spaces *spaces, int32_t tid)
{
	int32_t *oldest = &spaces->exited[spaces->exit_count++ % REMEMBERED_EXITS];

	if (*oldest && kill(*oldest, 0) < 0 && errno == ESRCH)
		forget_thread(spaces, *oldest);
	*oldest = tid;
}

static void on_record(void *context, const struct perf_event_header *record)
{
	struct spaces *spaces = context;
	const struct mapping_record *map = (const void *)record;
	const struct task_record *task = (const void *)record;

	if (record->type == PERF_RECORD_FORK)
		add_thread(spaces, task->pid, task->tid);
	if (record->type == PERF_RECORD_MMAP2) {
		struct mapping mapping = { map->start, map->start + map->size, map->offset,
					   .is_code = map->protection & PROT_EXEC };
		struct mapped_file file = { makedev(map->major, map->minor), map->inode,
					    map->path };

		add_mapping(spaces, map->pid, map->tid,
			    mapping_describe(&spaces->objects, mapping, file));
	} else if (record->type == PERF_RECORD_COMM &&
		   (record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
		const struct space *old = current(spaces, task->pid);
		int32_t parent = old ? old->parent : 0;

		replace(spaces, task->pid, space_create(task->pid))->parent = parent;
	} else if (is_fork_of_process(record)) {
		struct space *parent = current(spaces, task->ppid);

		replace(spaces, task->pid, parent ? space_copy(parent, task->pid) : NULL);
	} else if (record->type == PERF_RECORD_EXIT) {
		note_exit(spaces, task->tid);
	}
}

static void on_loss(void *context)
{
	struct spaces *spaces = context;

	spaces->whole_from = UINT64_MAX;
	spaces->needs_seed = true;
}

struct seeding {
	struct spaces *spaces;
	int32_t pid;
};

static void seed_thread(void *context, int32_t tid)
{
	const struct seeding *seeding = context;

	add_thread(seeding->spaces, seeding->pid, tid);
}

/* A space that stacks already refer to is kept, so that they still add up. */
static void seed_process(void *context, int32_t pid)
{
	struct spaces *spaces = context;
	struct space *now = space_read(&spaces->objects, pid);
	autofree char *threads = xasprintf("/proc/%d/task", pid);

	procfs_each_number(threads, seed_thread, &(struct seeding){ spaces, pid });
	vec_each(mapping, &now->mappings)
		add_mapping(spaces, pid, 0, *mapping);
	space_free(now);
}

static void seed(struct model *model)
{
	struct spaces *spaces = spaces_of(model);

	if (spaces->watch)
		procfs_each_number("/proc", seed_process, spaces);
}

static void seed_after_loss(void *context, UNUSED struct run *run, UNUSED uint64_t now)
{
	struct spaces *spaces = context;

	if (!spaces->needs_seed)
		return;
	seed(&spaces->model);
	spaces->needs_seed = false;
	spaces->whole_from = live_clock();
}

int spaces_follow(struct spaces *spaces, struct plan *plan, struct diag *diag)
{
	const char *lack = system_lacks(plan->system, FEATURE_PERF);

	if (lack)
		return diag_fail(diag, "user addresses need each process's mappings, but %s", lack);
	if (!spaces->watch) {
		struct watch *watch = plan_watch(plan, WATCH_MAPPINGS, "mappings");

		watch->attributes.mmap = watch->attributes.mmap2 = watch->attributes.task = true;
		watch->attributes.comm = watch->attributes.comm_exec = true;
		watch->on_record = on_record;
		watch->on_loss = on_loss;
		watch->context = spaces;
		spaces->watch = watch;
		vec_push(&plan->timers, (struct timer){ seed_after_loss, spaces });
	}
	return 0;
}

int spaces_listen(struct spaces *spaces, struct plan *plan, struct code_listener listener,
		  struct diag *diag)
{
	if (spaces_follow(spaces, plan, diag) < 0)
		return -1;
	spaces->watch->is_urgent = true;
	spaces->listener = listener;
	return 0;
}

/* A file with no path is reached by its mapping's exact range, which the loader may have cut. */
void spaces_open_file(struct spaces *spaces, int32_t pid, const struct object *object)
{
	spaces_find(spaces, pid);
	if (object->fd >= 0)
		return;

	struct space *now = space_read(&spaces->objects, pid);

	space_open_files(now);
	space_free(now);
}

static bool has_address(const struct type *const *types, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (types[i] && (types[i]->kind == TYPE_USTACK || types[i]->kind == TYPE_SYMBOL))
			return true;
	return false;
}

static bool holds_addresses(const struct program *program)
{
	vec_each(aggregation, &program->aggregations)
		if (has_address((*aggregation)->key_types, (*aggregation)->key_count))
			return true;
	vec_each(variable, &program->variables)
		if (has_address(&(*variable)->type, 1) ||
		    has_address((*variable)->key_types, (*variable)->key_count))
			return true;
	return false;
}

static int require(struct model *model, struct plan *plan, UNUSED enum fact fact, bool is_live_only,
		   struct diag *diag)
{
	spaces_of(model)->keeps_named = holds_addresses(plan->program);
	return is_live_only ? 0 : spaces_follow(spaces_of(model), plan, diag);
}

struct space *spaces_find(struct spaces *spaces, int32_t pid)
{
	struct space *space = current(spaces, pid);

	if (space)
		space_open_files(space);
	return space;
}

static const char *answer_space(struct spaces *spaces, const struct firing *firing, int64_t *id)
{
	const int32_t *known = table_find(&spaces->pids, &firing->tid, sizeof(firing->tid));
	int32_t pid = known ? *known : UNKNOWN_ID;

	if (firing->reads_live) {
		pid = spaces->tasks->system->tracer_pid;
		if (!current(spaces, pid))
			seed_process(spaces, pid);
	}
	if (pid == UNKNOWN_ID)
		return "the thread's process is not known";
	if (!current(spaces, pid))
		replace(spaces, pid, space_create(pid));

	struct space *space = spaces_find(spaces, pid);

	if (!space->id) {
		space->id = ++spaces->named_count;
		*(struct space **)table_insert(&spaces->named, &space->id, sizeof(space->id),
					       NULL) = space;
	}
	*id = space->id;
	return NULL;
}

static const char *answer(struct model *model, const struct firing *firing, enum fact fact,
			  UNUSED int64_t index, union scalar_or_text *value)
{
	if (firing->timestamp < spaces_of(model)->whole_from && !firing->reads_live)
		return "events about mappings were lost just before (a larger -b may help)";
	if (fact == FACT_ADDRESS_SPACE)
		return answer_space(spaces_of(model), firing, &value->integer);
	return user_stack_fact(firing_ustack(firing), fact, &value->integer);
}

const struct space *spaces_get(struct spaces *spaces, uint64_t id)
{
	struct space **named = table_find(&spaces->named, &id, sizeof(id));
	struct space *space = named ? *named : NULL;

	if (space)
		space_open_files(space);
	return space;
}

struct symbol_name space_name(const struct space *space, uint64_t address)
{
	struct symbol_name name = { 0 };
	uint64_t within;

	if (address == FRAME_MORE || address == FRAME_LOST)
		return (struct symbol_name){ .function = address == FRAME_MORE ? "..." : "[lost]" };
	if (!space)
		return name;

	struct object *object = space_locate(space, address, &within);
	struct user_symbol *symbol = object ? object_symbol_at(object, within) : NULL;
	const struct mapping *mapping = space_find(space, address);

	if (symbol)
		return (struct symbol_name){ object->name, symbol_title(object, symbol),
					     within - symbol->address };
	if (object)
		return (struct symbol_name){ object->name, .offset = within };
	if (space->jit_map && jit_map_name(space->jit_map, address, &name))
		return name;
	if (mapping && mapping->object)
		name.module = mapping->object->name;
	return name;
}

struct symbol_name spaces_name(struct spaces *spaces, uint64_t id, uint64_t address)
{
	return space_name(spaces_get(spaces, id), address);
}

static void free_spaces(struct model *model)
{
	struct spaces *spaces = spaces_of(model);
	struct space **space;

	table_each(space, &spaces->by_pid)
		if (!(*space)->id)
			space_free(*space);
	table_each(space, &spaces->named)
		space_free(*space);
	table_free(&spaces->by_pid);
	table_free(&spaces->named);
	table_free(&spaces->pids);
	objects_free(&spaces->objects);
	free(spaces);
}

struct spaces *spaces_create(struct tasks *tasks)
{
	struct spaces *spaces = xcalloc(1, sizeof(*spaces));

	spaces->model = (struct model){ space_facts, require, seed, answer, .free = free_spaces };
	spaces->tasks = tasks;
	spaces->by_pid = TABLE_OF(struct space *);
	spaces->named = TABLE_OF(struct space *);
	spaces->pids = TABLE_OF(int32_t);
	add_thread(spaces, 0, 0); /* the idle threads */
	return spaces;
}

struct model *spaces_model(struct spaces *spaces)
{
	return &spaces->model;
}

static int follow_for_stacks(struct address_spaces *face, struct plan *plan, struct diag *diag)
{
	return spaces_follow(CONTAINER_OF(face, struct spaces, for_stacks), plan, diag);
}

static struct space *find_for_stacks(struct address_spaces *face, int32_t pid)
{
	return spaces_find(CONTAINER_OF(face, struct spaces, for_stacks), pid);
}

struct address_spaces *spaces_for_stacks(struct spaces *spaces)
{
	spaces->for_stacks = (struct address_spaces){ follow_for_stacks, find_for_stacks };
	return &spaces->for_stacks;
}

struct objects *spaces_objects(struct spaces *spaces)
{
	return &spaces->objects;
}
