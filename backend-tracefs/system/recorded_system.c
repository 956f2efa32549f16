#include "backend-tracefs/system/recorded_system.h"

#define RECORD_IT " (to record it, run this script with --record)"

struct recorded_system {
	struct system system;
	struct recording *recording;
	struct table met; /* the set of threads that have been looked for */
};

struct recording *recorded_system_recording(struct system *system)
{
	return CONTAINER_OF(system, struct recorded_system, system)->recording;
}

static struct catalog *open_events(struct system *system, UNUSED struct diag *diag)
{
	return recorded_system_recording(system)->catalog;
}

static const char *find_lack(struct system *system, enum kernel_feature feature)
{
	const struct arch *arch = system_arch(system);

	switch (feature) {
	case FEATURE_BTF:
		return kernel_types_absence(system_types(system));
	case FEATURE_CONTROL:
		return "a recording has no kernel to count in";
	case FEATURE_COMPAT:
		return arch && arch->compat_abi ? NULL : "its processor runs no 32-bit programs";
	case FEATURE_STACKS:
		return system_event(system, "ftrace", "kernel_stack")
			       ? NULL
			       : "the recording has no stacks: record with 'trace-cmd record -T'";
	case FEATURE_WALL_CLOCK:
		return recorded_system_recording(system)->has_wall_clock
			       ? NULL
			       : "the recording does not say what the time of day was; "
				 "'trace-cmd record --date' and --record do";
	default:
		return "the recording does not hold it" RECORD_IT;
	}
}

static struct kernel_types *open_types(UNUSED struct system *system)
{
	return kernel_types_create(
		"the recording holds no kernel types (--record saves those that a script uses)");
}

static struct kernel_symbols *open_symbols(struct system *system)
{
	const struct recording *recording = recorded_system_recording(system);

	return kernel_symbols_create(
		recording->kallsyms_size
			? fmemopen((char *)recording->kallsyms, recording->kallsyms_size, "r")
			: NULL);
}

static struct kernel_memory *open_memory(UNUSED struct system *system, struct diag *diag)
{
	diag_fail(diag,
		  "the recording holds no kernel memory (--record saves what a script reads)");
	return NULL;
}

static bool can_give(struct system *system, const struct event_format *event)
{
	return recorded_system_recording(system)->holds(recorded_system_recording(system), event);
}

/* Only --record says how many CPUs there were. */
static bool has_cpu(struct system *system, int64_t cpu)
{
	vec_each(source, &recorded_system_recording(system)->sources)
		if ((*source)->cpu == cpu)
			return true;
	return cpu < system->kernel.cpu_count;
}

/* To find a thread's first name can mean reading ahead, so it waits until the thread is met. */
static void complete_task(void *context, struct task_table *table, int32_t tid)
{
	struct recorded_system *recorded = context;
	bool is_new;

	table_insert(&recorded->met, &tid, sizeof(tid), &is_new);

	const struct listed_thread *thread =
		is_new ? recorded->recording->find_thread(recorded->recording, tid) : NULL;

	if (!thread)
		return;

	struct task *task = task_find(table, tid) ?: task_add(table, tid);

	task->is_sketch = false;
	if (thread->name)
		task_set_name(task, thread->name);
}

static void sketch_task(struct task_table *table, const struct listed_thread *thread)
{
	struct task *task = task_add(table, thread->tid);
	const struct task *leader = table_find(&table->tasks, &thread->tgid, sizeof(thread->tgid));

	task->is_sketch = true;
	if (leader && leader->process)
		task_join_process(task, leader->process);
	else if (thread->tgid)
		task_start_process(table, task, thread->tgid);
}

static void seed_tasks(struct system *system, struct task_table *table, unsigned details,
		       UNUSED bool only_own)
{
	struct recorded_system *recorded = CONTAINER_OF(system, struct recorded_system, system);

	for (int leaders = 1; leaders >= 0; leaders--)
		vec_each(thread, &recorded->recording->threads)
			if ((thread->tid == thread->tgid) == leaders)
				sketch_task(table, thread);
	table_free(&recorded->met);
	/* Word sizes alone need no names. */
	if (details == TASK_BITS)
		return;
	table->complete = complete_task;
	table->context = recorded;
	recorded->recording->find_thread(recorded->recording, 0);
}

static int32_t find_parent(UNUSED struct system *system, UNUSED int32_t pid)
{
	return UNKNOWN_ID;
}

static void preview_records(struct system *system, const struct event_format *event,
			    record_visitor *visit, void *context)
{
	recorded_system_recording(system)->each_record(recorded_system_recording(system), event,
						       visit, context);
}

static int check(struct system *system, struct diag *diag)
{
	return recorded_system_recording(system)->check(recorded_system_recording(system), diag);
}

static void free_system(struct system *system)
{
	struct recorded_system *recorded = CONTAINER_OF(system, struct recorded_system, system);

	recorded->recording->close(recorded->recording);
	table_free(&recorded->met);
	free(recorded);
}

struct system *recorded_system_create(const struct options *options, struct recording *recording,
				      const char *machine)
{
	static const struct system_ops ops = {
		open_events, find_lack,	  open_types, open_symbols, .open_memory = open_memory,
		can_give,    has_cpu,	  seed_tasks, find_parent,  preview_records,
		check,	     free_system,
	};
	struct recorded_system *recorded = xmalloc(sizeof(*recorded));
	struct system *system = &recorded->system;

	recorded->recording = recording;
	recorded->met = TABLE_OF(char);
	system_init(system, &ops, options);
	system->kernel.events = recording->catalog;
	system->kernel.machine = machine ?: recording->catalog->machine;
	system->kernel.word_size = recording->catalog->long_size;
	system->noun = "recording";
	system->record_command = "trace-cmd record -e";
	return system;
}
