#include "backend-tracefs/capture/family.h"

#include "backend-tracefs/task/procfs.h"

struct relative {
	bool may_have_gone; /* its first thread has exited */
	uint64_t gone_by;   /* or 0. Its last records may still be on their way. */
};

static void add_member(void *context, int32_t pid)
{
	struct family *family = context;

	*(struct relative *)table_insert(family->members, &pid, sizeof(pid), NULL) =
		(struct relative){ 0 };
}

static void on_record(void *context, const struct perf_event_header *record)
{
	struct family *family = context;
	const struct task_record *task = (const void *)record;
	struct relative *member = table_find(family->members, &task->pid, sizeof(task->pid));

	if (record->type == PERF_RECORD_EXIT && member && task->tid == task->pid)
		member->may_have_gone = true;
	if (!is_fork_of_process(record))
		return;
	if (family_has(family, task->ppid))
		add_member(family, task->pid);
	else if (member)
		table_remove(family->members, member);
}

static void on_loss(void *context)
{
	((struct family *)context)->lacks_forks = true;
}

static int32_t pid_of(const struct family *family, const struct relative *member)
{
	return *(const int32_t *)table_key(family->members, member, NULL);
}

/* Any of them may have exited unseen. */
static void seed(struct family *family)
{
	struct relative *member;

	procfs_add_descendants(family->members);
	table_each(member, family->members)
		member->may_have_gone |= !procfs_has_first_thread(pid_of(family, member));
}

static void advance(void *context, struct run *run, uint64_t now)
{
	struct family *family = context;
	VEC(struct relative *) gone = { 0 };
	struct relative *member;

	if (family->lacks_forks) {
		run->printer->notice(run->printer,
				     "records of forks were lost, so firings in new children may "
				     "be missing (a larger -b may help)");
		run_lose_firing(run, PERF_BUFFERS);
		run_lose(run, (struct firing_loss){ .kind = LOSS_SOMEWHERE });
		family->lacks_forks = false;
		seed(family);
	}
	table_each(member, family->members) {
		if (member->gone_by && member->gone_by <= now)
			vec_push(&gone, member);
		else if (member->may_have_gone && !member->gone_by &&
			 !procfs_is_running(pid_of(family, member)))
			member->gone_by = live_clock();
	}
	vec_each(each, &gone)
		table_remove(family->members, *each);
	vec_free(&gone);
}

static void follow(struct family *family, struct plan *plan)
{
	struct watch *watch = plan_watch(plan, WATCH_MAPPINGS, "forks");

	watch->attributes.task = true;
	watch->on_record = on_record;
	watch->on_loss = on_loss;
	watch->context = family;
	family->members = plan_table(plan, sizeof(struct relative));
	add_member(family, family->root);
	vec_push(&plan->timers, (struct timer){ advance, family });
}

static struct family *find_family(const struct plan *plan, int32_t root)
{
	vec_each(known, &plan->families)
		if ((*known)->root == root)
			return *known;
	return plan->extends ? find_family(plan->extends, root) : NULL;
}

struct family *plan_family(struct plan *plan, int32_t root)
{
	struct family *family = find_family(plan, root);

	if (family)
		return family;
	family = vec_push(&plan->families, arena_new(&plan->arena, struct family));
	family->root = root;
	if (plan->follows_children)
		follow(family, plan);
	return family;
}

void family_hear_root(struct family *family, const struct perf_event_header *record)
{
	family->has_children |= is_fork_of_process(record);
}

bool family_has(const struct family *family, int32_t pid)
{
	return family->members ? table_find(family->members, &pid, sizeof(pid)) != NULL
			       : pid == family->root;
}

static bool has_children_now(int32_t pid)
{
	struct table pids = TABLE_OF(char);

	table_insert(&pids, &pid, sizeof(pid), NULL);
	procfs_add_descendants(&pids);

	bool has_children = pids.count > 1;

	table_free(&pids);
	return has_children;
}

void families_seed(const struct plan *plan)
{
	vec_each(family, &plan->families) {
		if ((*family)->members)
			seed(*family);
		else
			(*family)->has_children = has_children_now((*family)->root);
	}
}

bool family_has_ended(const struct plan *plan, int32_t root)
{
	const struct family *family = find_family(plan, root);

	return !family || !family->members || !family->members->count;
}

bool families_need_round(const struct plan *plan)
{
	const struct relative *member;

	vec_each(family, &plan->families)
		if ((*family)->members)
			table_each(member, (*family)->members)
				if (member->gone_by)
					return true;
	return false;
}

void family_report(const struct plan *plan, int32_t root, struct printer *printer)
{
	const struct family *family = find_family(plan, root);
	autofree char *text = xasprintf("no probe fired in process %d, and its children "
					"were not traced: --follow traces them too",
					root);

	if (family && family->has_children && !family->has_fired)
		printer->notice(printer, text);
}
