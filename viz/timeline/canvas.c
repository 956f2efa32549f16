#include "viz/timeline/canvas.h"

#include <sys/param.h>

#include "backend-tracefs/offline/input/recording.h"
#include "viz/text/human.h"

enum {
	DEEPEST = 512
};

static const struct {
	const char *category, *suffix;
	int id_steps;
} lane_infos[LANE_KINDS] = {
	[LANE_STATE] = { "state", " state", 1 },
	[LANE_SLICES] = { "slice", "", 0 },
	[LANE_CALLS] = { "syscall", " system calls", 2 },
	[LANE_FUNCTIONS] = { "function", " kernel functions", 3 },
	[LANE_RUNNING] = { "running", "", 5 },
	[LANE_INTERRUPTS] = { "interrupt", " interrupts", 6 },
	[LANE_IDLE] = { "idle", " idle states", 7 },
	[LANE_EVENTS] = { "event", " events", 8 },
};

void canvas_init(struct canvas *canvas, struct tasks *tasks)
{
	*canvas = (struct canvas){
		.tasks = tasks,
		.threads = TABLE_OF(struct owner),
		.cpus = TABLE_OF(struct owner),
		.async_slices = TABLE_OF(struct open_slice),
	};
	counters_init(&canvas->counters);
}

static void free_lanes(struct owner *owner)
{
	for (struct lane *lane = owner->lanes; lane < owner->lanes + LANES_EACH; lane++) {
		vec_each(slice, &lane->open)
			free(slice->name);
		vec_free(&lane->open);
	}
}

void canvas_free(struct canvas *canvas)
{
	struct owner *owner;
	struct open_slice *slice;

	table_each(owner, &canvas->threads)
		free_lanes(owner);
	table_each(owner, &canvas->cpus)
		free_lanes(owner);
	table_each(slice, &canvas->async_slices)
		free(slice->name);
	table_free(&canvas->threads);
	table_free(&canvas->cpus);
	table_free(&canvas->async_slices);
	counters_free(&canvas->counters);
}

static struct owner *find_owner(struct table *table, int32_t id, bool is_cpu)
{
	bool is_new;
	struct owner *owner = table_insert(table, &id, sizeof(id), &is_new);

	if (is_new)
		*owner = (struct owner){ id, is_cpu, .partner = NOBODY };
	return owner;
}

struct owner *canvas_thread(struct canvas *canvas, int64_t tid)
{
	return tid > 0 && tid < ID_STEP ? find_owner(&canvas->threads, (int32_t)tid, false) : NULL;
}

struct owner *canvas_cpu(struct canvas *canvas, int64_t cpu)
{
	return cpu >= 0 && cpu < MAX_CPUS ? find_owner(&canvas->cpus, (int32_t)cpu, true) : NULL;
}

/* In a gap, only a thread that is running elsewhere cannot be on the CPU that has it. */
struct owner *canvas_watched_thread(struct canvas *canvas, int64_t tid)
{
	struct owner *thread = canvas_thread(canvas, tid);

	return thread && (!canvas->cpus_in_gap || thread->partner != NOBODY) ? thread : NULL;
}

void canvas_forget_thread(struct canvas *canvas, struct owner *thread)
{
	free_lanes(thread);
	table_remove(&canvas->threads, thread);
}

/* A thread that has left the table of tasks keeps what was last known. */
static void refresh_thread(struct canvas *canvas, struct owner *thread)
{
	const struct task *task = task_find(&canvas->tasks->table, thread->id);
	int32_t pid = task && task->process ? task->process->pid : thread->claimed_pid ?: thread->pid;
	bool is_renamed = task && task->has_name && strcmp(task->name, thread->name) != 0;

	if (is_renamed)
		memcpy(thread->name, task->name, sizeof(thread->name));
	for (size_t i = 0; i < LANES_EACH; i++)
		thread->lanes[i].is_named &= !is_renamed && pid == thread->pid;
	thread->pid = pid;
}

const char *canvas_thread_name(struct canvas *canvas, struct owner *thread)
{
	refresh_thread(canvas, thread);
	return *thread->name ? thread->name : "<...>";
}

int32_t canvas_process(struct canvas *canvas, int32_t pid)
{
	struct owner *leader = canvas_thread(canvas, pid);

	if (leader)
		refresh_thread(canvas, leader);
	if (leader && (!leader->pid || leader->pid == pid))
		canvas_track(canvas, leader, LANE_SLICES);
	return pid;
}

static struct lane *lane_of(struct owner *owner, enum lane_kind kind)
{
	return &owner->lanes[kind % LANES_EACH];
}

/* A thread whose process is not known is shown as one of its own. */
struct track canvas_track(struct canvas *canvas, struct owner *owner, enum lane_kind kind)
{
	const char *name = owner->is_cpu ? NULL : canvas_thread_name(canvas, owner);
	struct track track = { owner->is_cpu ? MACHINE_PID : owner->pid ?: owner->id,
			       owner->id + lane_infos[kind].id_steps * ID_STEP };
	struct lane *lane = lane_of(owner, kind);

	if (lane->is_named)
		return track;
	lane->is_named = true;

	struct phrase title = name ? phrase_of("%s%s", name, lane_infos[kind].suffix)
				   : phrase_of("CPU %d%s", owner->id, lane_infos[kind].suffix);

	trace_name_track(&canvas->events, track, title.text,
			 (int64_t)owner->id * LANES_EACH + kind % LANES_EACH);
	if (name && track.pid == owner->id)
		trace_name_process(&canvas->events, track.pid, name);
	else if (name)
		canvas_process(canvas, track.pid);
	return track;
}

struct open_slice *lane_top(struct owner *owner, enum lane_kind kind)
{
	struct lane *lane = lane_of(owner, kind);

	return lane->open.count ? vec_last(&lane->open) : NULL;
}

void lane_begin(struct canvas *canvas, struct owner *owner, enum lane_kind kind, int64_t key,
		const char *name)
{
	struct lane *lane = lane_of(owner, kind);

	if (lane->open.count < DEEPEST) {
		vec_push(&lane->open, (struct open_slice){ canvas->now, key, xstrdup(name) });
	} else {
		lane->too_deep++;
		canvas->left_out++;
	}
}

static void drop_top(struct lane *lane)
{
	free(lane->open.items[--lane->open.count].name);
}

static void draw_top(struct canvas *canvas, struct owner *owner, enum lane_kind kind, bool is_cut,
		     const char *arguments)
{
	const struct open_slice *top = lane_top(owner, kind);

	if (trace_events_shows(&canvas->events, top->start, canvas->now))
		trace_slice(&canvas->events, canvas_track(canvas, owner, kind),
			    &(struct slice){ lane_infos[kind].category, top->name, top->start,
					     canvas->now, is_cut, arguments });
	drop_top(lane_of(owner, kind));
}

/* Drops those inside the innermost one that has the key. False if none has. */
static bool unwind_to(struct canvas *canvas, struct lane *lane, int64_t key)
{
	size_t depth = lane->open.count;

	while (depth && lane->open.items[depth - 1].key != key)
		depth--;
	for (; depth && lane->open.count > depth; canvas->left_out++)
		drop_top(lane);
	return depth;
}

void lane_end(struct canvas *canvas, struct owner *owner, enum lane_kind kind, int64_t key,
	      const char *arguments)
{
	struct lane *lane = lane_of(owner, kind);

	if (lane->too_deep)
		lane->too_deep--;
	else if (unwind_to(canvas, lane, key))
		draw_top(canvas, owner, kind, false, arguments);
}

void lane_abandon(struct canvas *canvas, struct owner *owner, enum lane_kind kind, int64_t key)
{
	if (!unwind_to(canvas, lane_of(owner, kind), key))
		return;
	drop_top(lane_of(owner, kind));
	canvas->left_out++;
}

void owner_cut(struct canvas *canvas, struct owner *owner)
{
	enum lane_kind first = owner->is_cpu ? LANE_RUNNING : LANE_STATE;

	for (enum lane_kind kind = first; kind < first + LANES_EACH; kind++) {
		while (lane_top(owner, kind))
			draw_top(canvas, owner, kind, true, NULL);
		lane_of(owner, kind)->too_deep = 0;
	}
	owner->partner = NOBODY;
}

/* Drawing may add a process's first thread to the table, so that cannot be walked meanwhile. */
void canvas_cut_threads(struct canvas *canvas, bool even_running)
{
	VEC(struct owner *) threads = { 0 };
	struct owner *owner;

	table_each(owner, &canvas->threads)
		if (even_running || owner->partner == NOBODY)
			vec_push(&threads, owner);
	vec_each(thread, &threads)
		owner_cut(canvas, *thread);
	vec_free(&threads);
}

void canvas_mark(struct canvas *canvas, struct owner *owner, enum lane_kind kind,
		 const struct slice *mark)
{
	if (trace_events_shows(&canvas->events, mark->start, mark->start))
		trace_instant(&canvas->events, canvas_track(canvas, owner, kind), mark);
}

void canvas_advance(struct canvas *canvas, uint64_t time)
{
	canvas->now = MAX(canvas->now, time);
}
