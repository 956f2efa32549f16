#include "backend-tracefs/tracefs/pid_list.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#define LIST_FILE "set_event_notrace_pid"

enum {
	MOST_ROUNDS = 4
};

static int write_file(struct tracefs_instance *tracefs, const char *instance, const char *file,
		      const char *ids, struct diag *diag)
{
	autofree char *path = xasprintf("%s/%s", instance, file);

	if (tracing_write(tracefs, path, O_TRUNC, ids) < 0)
		return diag_errno(diag, "the kernel refused '%.40s' in %s", ids, path);
	return 0;
}

static int write_list(struct tracefs_instance *tracefs, struct pid_list list, const char *ids,
		      struct diag *diag)
{
	if (list.hides_functions &&
	    write_file(tracefs, list.instance, FUNCTION_PID_LIST, ids, diag) < 0)
		return -1;
	return write_file(tracefs, list.instance, LIST_FILE, ids, diag);
}

static int read_list(struct tracefs_instance *tracefs, const char *path, struct table *listed,
		     struct diag *diag)
{
	STRBUF(text);

	table_free(listed);
	if (tracing_read(tracefs, path, &text, diag) < 0)
		return -1;
	for (char *rest = text.bytes, *line; (line = strsep(&rest, "\n")) && *line;) {
		int32_t tid = (int32_t)strtol(line, NULL, 10);

		table_insert(listed, &tid, sizeof(tid), NULL);
	}
	return 0;
}

/* Of the folder "/proc/PID/task/TID". */
static const char *id_of(const char *thread)
{
	return strrchr(thread, '/') + 1;
}

/* Empties the names of those that have gone. Returns whether the kernel lists any of them. */
static bool forget_dead(const glob_t *threads, const struct table *listed)
{
	bool is_any_listed = false;

	for (size_t i = 0; i < threads->gl_pathc; i++) {
		char *thread = threads->gl_pathv[i];

		if (!*thread || access(thread, F_OK) == 0)
			continue;

		int32_t tid = (int32_t)strtol(id_of(thread), NULL, 10);

		is_any_listed |= table_find(listed, &tid, sizeof(tid)) != NULL;
		*thread = '\0';
	}
	return is_any_listed;
}

/* The kernel would never unlist a thread that ended before the write, so it is made anew. */
int pid_list_hide_others(struct tracefs_instance *tracefs, struct pid_list list, int32_t pid,
			 struct table *listed, struct diag *diag)
{
	autofree char *path = xasprintf("%s/" LIST_FILE, list.instance);
	autofree char *own = xasprintf("/proc/%d/", pid);
	glob_t threads = { 0 };

	if (!tracing_has(tracefs, path))
		return 0;
	glob("/proc/[0-9]*/task/[0-9]*", GLOB_NOSORT, NULL, &threads);
	for (int round = 0; round < MOST_ROUNDS; round++) {
		STRBUF(ids);

		/* Idle threads make no system calls, but call many functions. */
		if (list.hides_functions)
			strbuf_puts(&ids, "0 ");
		for (size_t i = 0; i < threads.gl_pathc; i++)
			if (*threads.gl_pathv[i] &&
			    strncmp(threads.gl_pathv[i], own, strlen(own)) != 0)
				strbuf_printf(&ids, "%s ", id_of(threads.gl_pathv[i]));
		if (write_list(tracefs, list, strbuf_text(&ids), diag) < 0 ||
		    read_list(tracefs, path, listed, diag) < 0 || !forget_dead(&threads, listed))
			break;
	}
	globfree(&threads);
	return diag_failed(diag) ? -1 : 0;
}

int pid_list_clear(struct tracefs_instance *tracefs, struct pid_list list, struct diag *diag)
{
	return write_list(tracefs, list, "", diag);
}
