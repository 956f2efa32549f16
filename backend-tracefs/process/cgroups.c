#include "backend-tracefs/process/cgroups.h"

#include <limits.h>
#include <linux/sched.h>
#include <unistd.h>

#include "backend-tracefs/capture/tap.h"
#include "backend-tracefs/task/cgroup_tree.h"
#include "dcore/base/text.h"

#define UNKNOWN_CGROUP "the thread's cgroup is not known"

enum {
	MOST_CAPTURES = 3
};

struct cgroups {
	struct model model;
	struct tasks *tasks;
	struct cgroup_name chosen; /* with no path if there is none */
	struct table paths;	   /* the set of all that have been met */
	struct table by_id;	   /* of const char *, by the low half of the id */
	bool is_absent;		   /* from the kernel */
	bool is_required, is_followed, needs_seed;
	uint64_t whole_from; /* a cgroup was renamed before this time */
};

struct subscription {
	struct cgroups *cgroups;
	const struct capture *captures[MOST_CAPTURES];
};

static const enum fact facts[] = { FACT_TASK_CGROUP, FACT_TASK_IS_CHOSEN, FACT_CGROUP_IS_CHOSEN,
				   FACT_COUNT };

static struct cgroups *cgroups_of(struct model *model)
{
	return CONTAINER_OF(model, struct cgroups, model);
}

static const char *keep_path(struct cgroups *cgroups, const char *path)
{
	return table_key(&cgroups->paths, table_insert(&cgroups->paths, path, strlen(path), NULL),
			 NULL);
}

static void add_id(void *context, uint32_t id, const char *path)
{
	struct cgroups *cgroups = context;

	*(const char **)table_insert(&cgroups->by_id, &id, sizeof(id), NULL) =
		keep_path(cgroups, path);
}

static const char *path_of_id(const struct cgroups *cgroups, uint32_t id)
{
	const char **path = table_find(&cgroups->by_id, &id, sizeof(id));

	return path ? *path : NULL;
}

static const char *path_now(struct cgroups *cgroups, int32_t tid)
{
	autofree char *path = tid ? cgroup_of_thread(tid, cgroups->chosen.hierarchy) : xstrdup("/");

	return path ? keep_path(cgroups, path) : NULL;
}

static const char *path_at(const struct task *task, uint64_t time)
{
	return task && task->cgroup.known_from <= time ? task->cgroup.path : NULL;
}

static bool is_chosen(const struct cgroups *cgroups, const char *path)
{
	return path && cgroups->chosen.path && cgroup_is_within(path, cgroups->chosen.path);
}

static int64_t captured(const struct subscription *subscription, const struct hit *hit, int which)
{
	return hit_value(hit, subscription->captures[which]);
}

static struct task *find(const struct subscription *subscription, int32_t tid)
{
	return task_find(&subscription->cgroups->tasks->table, tid);
}

/* The flags and the cgroup of clone3(2), where they can be had. No move is under way. */
static void on_fork(void *context, const struct hit *hit)
{
	const struct subscription *subscription = context;
	struct task *parent = find(subscription, hit->tid);

	if (!parent)
		return;
	if (!subscription->captures[0] || !(captured(subscription, hit, 0) & CLONE_INTO_CGROUP))
		parent->cgroup.next_childs = path_at(parent, hit->timestamp);
	else if (subscription->captures[1])
		parent->cgroup.next_childs =
			path_of_id(subscription->cgroups, captured(subscription, hit, 1));
	else
		parent->cgroup.next_childs = NULL;
}

/* pid. What /proc says holds only from now on. */
static void on_new_task(void *context, const struct hit *hit)
{
	const struct subscription *subscription = context;
	struct task *parent = find(subscription, hit->tid);
	struct task *child = find(subscription, captured(subscription, hit, 0));

	if (!child || child->seeded_at > hit->timestamp)
		return;
	child->cgroup.path = parent ? parent->cgroup.next_childs : NULL;
	if (child->cgroup.path)
		return;
	child->cgroup.path = path_now(subscription->cgroups, child->tid);
	child->cgroup.known_from = live_clock();
}

/* Whether the whole process is to move, which the event does not say. */
static void on_attach(void *context, const struct hit *hit)
{
	struct task *mover = find(context, hit->tid);

	if (mover)
		mover->cgroup.moves_one_thread = !captured(context, hit, 0);
}

/* A call that a thread began in the chosen cgroup must not pair with a later one's return. */
static void move(const struct cgroups *cgroups, struct run *run, struct task *task,
		 const char *path)
{
	if (is_chosen(cgroups, task->cgroup.path) && !is_chosen(cgroups, path) &&
	    run->plan->thread_filter)
		run_move_thread(run, task->tid, 0);
	task->cgroup.path = path;
	task->cgroup.known_from = 0;
}

/* dst_root, pid and dst_path. */
static void hear_move(const struct subscription *subscription, const struct hit *hit,
		      bool is_of_process)
{
	struct cgroups *cgroups = subscription->cgroups;
	struct task *named = find(subscription, captured(subscription, hit, 1)), *task;
	char text[PATH_MAX];

	if (!named || captured(subscription, hit, 0) != cgroups->chosen.hierarchy)
		return;

	const char *path = hit_text(hit, subscription->captures[2], text, sizeof(text))
				   ? keep_path(cgroups, text)
				   : NULL;

	move(cgroups, hit->run, named, path);
	if (is_of_process && named->process && named->process->references > 1)
		table_each(task, &cgroups->tasks->table.tasks)
			if (task->process == named->process)
				move(cgroups, hit->run, task, path);
}

static void on_attached(void *context, const struct hit *hit)
{
	const struct task *mover = find(context, hit->tid);

	hear_move(context, hit, !mover || !mover->cgroup.moves_one_thread);
}

static void on_transferred(void *context, const struct hit *hit)
{
	hear_move(context, hit, false);
}

/* root, id and path. */
static void on_made(void *context, const struct hit *hit)
{
	const struct subscription *subscription = context;
	char path[PATH_MAX];

	if (captured(subscription, hit, 0) == UNIFIED_HIERARCHY &&
	    hit_text(hit, subscription->captures[2], path, sizeof(path)))
		add_id(subscription->cgroups, captured(subscription, hit, 1), path);
}

/* root. The event does not give the old name. */
static void on_renamed(void *context, const struct hit *hit)
{
	const struct subscription *subscription = context;
	struct cgroups *cgroups = subscription->cgroups;

	if (captured(subscription, hit, 0) != cgroups->chosen.hierarchy)
		return;
	cgroups->whole_from = UINT64_MAX;
	cgroups->needs_seed = true;
}

static void seed(struct model *model)
{
	struct cgroups *cgroups = cgroups_of(model);
	struct printer *printer = model->run->printer;
	bool is_first = !cgroups->paths.count, has_chosen = false;
	struct task *task;

	if (!cgroups->is_required || cgroups->is_absent)
		return;
	cgroup_each(add_id, cgroups);
	table_each(task, &cgroups->tasks->table.tasks) {
		task->cgroup.path = task->cgroup.next_childs = path_now(cgroups, task->tid);
		task->cgroup.known_from = 0;
		has_chosen |= is_chosen(cgroups, task->cgroup.path);
	}
	if (is_first && cgroups->is_followed && cgroups->chosen.path && !has_chosen)
		printer->notice(printer, "no process is in the cgroup yet");
}

static void seed_after_rename(void *context, UNUSED struct run *run, UNUSED uint64_t now)
{
	struct cgroups *cgroups = context;

	if (!cgroups->needs_seed)
		return;
	seed(&cgroups->model);
	cgroups->needs_seed = false;
	cgroups->whole_from = live_clock();
}

struct row {
	struct site site;
	void (*hear)(void *context, const struct hit *hit);
	const struct fetch *fetches[MOST_CAPTURES];
};

static int listen_to(struct cgroups *cgroups, struct plan *plan, const struct row *row,
		     struct diag *diag)
{
	struct tap *tap = plan_named_tap(plan, row->site, diag);
	struct subscription *subscription = arena_new(&plan->arena, struct subscription);

	if (!tap)
		return -1;
	subscription->cgroups = cgroups;
	for (int i = 0; i < MOST_CAPTURES && row->fetches[i]; i++)
		subscription->captures[i] = tap_fetch(tap, row->fetches[i]);
	tap_listen(tap, (struct listener){ row->hear, subscription, .keeps_table = true });
	return tap->refusal ? diag_fail(diag, "%s", tap->refusal) : 0;
}

#define MOVE_FIELDS                                                \
	{                                                          \
		FIELD("dst_root"), FIELD("pid"), FIELD("dst_path") \
	}

static const struct row rows[] = {
	{ TRACEPOINT("cgroup", "cgroup_attach_task"), on_attached, MOVE_FIELDS },
	{ TRACEPOINT("task", "task_newtask"), on_new_task, { FIELD("pid") } },
	{ FUNCTION(cgroup_attach_task), on_attach, { AS(ARG(3), U8) } },
};
static const struct row unified_rows[] = {
	{ TRACEPOINT("cgroup", "cgroup_mkdir"),
	  on_made,
	  { FIELD("root"), FIELD("id"), FIELD("path") } },
};
static const struct row older_rows[] = {
	{ TRACEPOINT("cgroup", "cgroup_transfer_tasks"), on_transferred, MOVE_FIELDS },
	{ TRACEPOINT("cgroup", "cgroup_rename"), on_renamed, { FIELD("root") } },
};

/* The flags have been first among clone3(2)'s arguments since they were made a struct. */
static int follow_forks(struct cgroups *cgroups, struct plan *plan, struct diag *diag)
{
	bool has_types = system_member(plan->system, MEMBER_kernel_clone_args_cgrp);
	bool can_go_into = cgroups->chosen.hierarchy == UNIFIED_HIERARCHY && clone_takes_cgroup();
	const struct fetch *flags = AS(LOAD(ARG(2), 0), U64);
	const struct fetch *id = MEMBER(MEMBER(MEMBER(ARG(2), kernel_clone_args, cgrp), cgroup, kn),
					kernfs_node, id);
	const struct row row = { FUNCTION(cgroup_post_fork),
				 on_fork,
				 { can_go_into ? flags : NULL, has_types ? id : NULL } };

	return listen_to(cgroups, plan, &row, diag);
}

static int listen_to_all(struct cgroups *cgroups, struct plan *plan, const struct row *list,
			 size_t count, struct diag *diag)
{
	for (size_t i = 0; i < count; i++)
		if (listen_to(cgroups, plan, &list[i], diag) < 0)
			return -1;
	return 0;
}

static int follow(struct cgroups *cgroups, struct plan *plan, struct diag *diag)
{
	cgroups->is_followed = true;
	vec_push(&plan->timers, (struct timer){ seed_after_rename, cgroups });
	if (tasks_follow(cgroups->tasks, plan, TASK_BASICS, diag) < 0 ||
	    listen_to_all(cgroups, plan, rows, COUNT_OF(rows), diag) < 0 ||
	    follow_forks(cgroups, plan, diag) < 0)
		return -1;
	return cgroups->chosen.hierarchy == UNIFIED_HIERARCHY
		       ? listen_to_all(cgroups, plan, unified_rows, COUNT_OF(unified_rows), diag)
		       : listen_to_all(cgroups, plan, older_rows, COUNT_OF(older_rows), diag);
}

static int require(struct model *model, struct plan *plan, enum fact fact, bool is_live_only,
		   struct diag *diag)
{
	struct cgroups *cgroups = cgroups_of(model);

	if (system_lacks(plan->system, FEATURE_PROCFS))
		return diag_fail(diag, "the recording does not say which cgroup a thread is in");
	if (fact == FACT_CGROUP_IS_CHOSEN && cgroups->chosen.hierarchy != UNIFIED_HIERARCHY)
		return diag_fail(diag, "a socket has a cgroup only in cgroup2's hierarchy");
	cgroups->is_required = true;
	cgroups->is_absent = access("/proc/self/cgroup", F_OK) < 0;
	cgroups->tasks->details |= TASK_BASICS;
	if (check_kernel_cgroup_paths(diag) < 0)
		return -1;
	return is_live_only || cgroups->is_absent || cgroups->is_followed
		       ? 0
		       : follow(cgroups, plan, diag);
}

static const char *answer(struct model *model, const struct firing *firing, enum fact fact,
			  int64_t index, union scalar_or_text *value)
{
	struct cgroups *cgroups = cgroups_of(model);
	bool is_of_thread = fact != FACT_CGROUP_IS_CHOSEN;
	const char *path = cgroups->is_absent ? "/"
			   : is_of_thread     ? path_at(task_find(&cgroups->tasks->table, index),
							firing->timestamp)
					      : path_of_id(cgroups, index);

	if (firing->timestamp < cgroups->whole_from)
		return "a cgroup was renamed just before";
	if (!path)
		return is_of_thread ? UNKNOWN_CGROUP : "the cgroup was removed before the run";
	if (fact != FACT_TASK_CGROUP) {
		value->integer = is_chosen(cgroups, path);
		return NULL;
	}
	value->text = path;
	return strlen(path) > longest_string(cgroups->tasks->system->options)
		       ? "the cgroup's path is longer than strsize"
		       : NULL;
}

static void free_cgroups(struct model *model)
{
	struct cgroups *cgroups = cgroups_of(model);

	table_free(&cgroups->paths);
	table_free(&cgroups->by_id);
	free(cgroups->chosen.path);
	free(cgroups);
}

struct model *cgroups_create(struct tasks *tasks)
{
	struct cgroups *cgroups = xmalloc(sizeof(*cgroups));

	*cgroups = (struct cgroups){ { facts, require, seed, answer, .free = free_cgroups },
				     tasks,
				     .paths = TABLE_OF(char),
				     .by_id = TABLE_OF(const char *) };
	return &cgroups->model;
}

int cgroups_choose(struct model *cgroups, const char *text, struct diag *diag)
{
	return check_kernel_cgroup_paths(diag) < 0
		       ? -1
		       : cgroup_find(text, &cgroups_of(cgroups)->chosen, diag);
}
