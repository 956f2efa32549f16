#include "backend-tracefs/providers/program/own_ids.h"

#include "backend-tracefs/task/procfs.h"

/* Also true if that is not known. */
static bool is_nested(struct own_ids ids, int32_t pid)
{
	bool is_new, *answer = table_insert(ids.processes, &pid, sizeof(pid), &is_new);

	if (is_new)
		procfs_own_id(pid, pid, answer);
	return *answer;
}

struct own_ids own_ids_create(struct plan *plan, int32_t pid)
{
	struct own_ids ids = { plan_table(plan, sizeof(bool)), plan_table(plan, sizeof(int32_t)) };

	if (pid)
		own_id(ids, pid, pid);
	return ids;
}

int32_t own_id(struct own_ids ids, int32_t pid, int32_t tid)
{
	if (!is_nested(ids, pid))
		return tid;

	const int32_t key[] = { pid, tid };
	bool is_new, ignored;
	int32_t *id = table_insert(ids.threads, key, sizeof(key), &is_new);

	if (is_new)
		*id = procfs_own_id(pid, tid, &ignored);
	return *id;
}
