#include "backend-tracefs/providers/program/own_ids.h"

#include <fcntl.h>
#include <string.h>

enum {
	LONGEST_STATUS = 1 << 20 /* it lists the groups */
};

/* The line has an id for each namespace, ours first. Returns the last, or 0. */
static int32_t read_innermost_id(int32_t pid, int32_t tid, bool *is_nested)
{
	static const char label[] = "\nNSpid:\t";
	autofree char *path = xasprintf("/proc/%d/task/%d/status", pid, tid);
	STRBUF(status);

	strbuf_read_file(&status, AT_FDCWD, path, LONGEST_STATUS);

	const char *line = strstr(strbuf_text(&status), label);
	const char *first = line ? line + strlen(label) - 1 : NULL;
	const char *last = first ? memrchr(first, '\t', strcspn(first, "\n")) : NULL;

	/* A kernel with no pid namespaces has no such line. */
	*is_nested = line ? last != first : !status.length;
	if (line)
		return strtol(last, NULL, 10);
	return status.length ? tid : 0;
}

/* Also true if that is not known. */
static bool is_nested(struct own_ids ids, int32_t pid)
{
	bool is_new, *answer = table_insert(ids.processes, &pid, sizeof(pid), &is_new);

	if (is_new)
		read_innermost_id(pid, pid, answer);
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
		*id = read_innermost_id(pid, tid, &ignored);
	return *id;
}
