#include "backend-tracefs/tracefs/pid_list.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "backend-tracefs/tracefs/files.h"

/* The folder is listed first, so a thread that is not in the list and still lives was missed. */
static int find_missing(struct tracefs_instance *tracefs, const char *path, int32_t pid,
			struct strbuf *missing, struct diag *diag)
{
	autofree char *folder = xasprintf("/proc/%d/task", pid);
	autofree struct dirent **threads = NULL;
	int count = scandir(folder, &threads, NULL, NULL);
	STRBUF(list);

	strbuf_putc(&list, '\n');
	tracing_read(tracefs, path, &list, diag);
	for (int i = 0; i < count; i++) {
		const char *tid = threads[i]->d_name;
		autofree char *line = xasprintf("\n%s\n", tid);
		autofree char *thread = xasprintf("%s/%s", folder, tid);

		if (*tid != '.' && !strstr(list.bytes, line) && access(thread, F_OK) == 0)
			strbuf_printf(missing, "%s ", tid);
		free(threads[i]);
	}
	return diag_failed(diag) ? -1 : 0;
}

/* A thread that is not yet listed may start another, so this goes on until none is new. */
int pid_list_add_threads(struct tracefs_instance *tracefs, const char *instance, int32_t pid,
			 struct diag *diag)
{
	enum {
		MOST_ROUNDS = 1000
	};
	autofree char *path = xasprintf("%s/set_event_pid", instance);

	for (int round = 0; round < MOST_ROUNDS; round++) {
		STRBUF(missing);

		if (find_missing(tracefs, path, pid, &missing, diag) < 0)
			return -1;
		if (!missing.length)
			return 0;
		if (tracing_write(tracefs, path, O_APPEND, missing.bytes) < 0)
			return diag_errno(diag, "cannot write %s in tracefs", path);
	}
	return diag_fail(diag, "process %d starts threads too fast to list: use -x pushdown=off",
			 pid);
}
