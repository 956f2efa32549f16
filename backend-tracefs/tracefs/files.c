#include "backend-tracefs/tracefs/files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "backend-tracefs/tracefs/confinement.h"
#include "dcore/base/text.h"

#define USUAL_PLACE "/sys/kernel/tracing"

static bool is_tracefs(const char *path)
{
	struct statfs about;

	return statfs(path, &about) == 0 && about.f_type == TRACEFS_MAGIC;
}

struct tracefs_instance *tracing_find(struct diag *diag)
{
	const char *path = USUAL_PLACE;

	/* The library goes by /proc/mounts, which also lists a mount that another one hides. */
	if (is_tracefs(path) ||
	    (tracefs_tracing_dir_is_mounted(false, &path) > 0 && is_tracefs(path)))
		return tracefs_instance_alloc(path, NULL);
	if (access(USUAL_PLACE, F_OK) < 0)
		diag_fail(diag,
			  "there is no tracefs at " USUAL_PLACE ": the kernel needs CONFIG_FTRACE");
	else
		diag_fail(diag, "tracefs is not mounted: as root, run 'mount -t tracefs "
				"tracefs " USUAL_PLACE "'");
	return NULL;
}

static int check_access(struct tracefs_instance *tracefs, struct diag *diag)
{
	const char *path = tracefs_instance_get_trace_dir(tracefs);
	autofree char *instances = tracing_path(tracefs, "instances");

	if (faccessat(AT_FDCWD, instances, W_OK | X_OK, AT_EACCESS) == 0)
		return 0;
	if (errno == EROFS)
		return diag_fail(diag, "%s is read-only: run 'mount -o remount,rw %s'", path, path);
	return diag_fail(diag, "tracing needs root, or write access to %s: run it with sudo", path);
}

struct tracefs_instance *tracing_open(struct diag *diag)
{
	struct tracefs_instance *tracefs = check_no_lockdown(diag) < 0 ? NULL : tracing_find(diag);

	if (tracefs && (check_access(tracefs, diag) < 0 || check_kernel_process_ids(diag) < 0))
		tracing_close(&tracefs);
	return tracefs;
}

void tracing_close(struct tracefs_instance **tracefs)
{
	tracefs_instance_free(*tracefs);
	*tracefs = NULL;
}

char *tracing_path(struct tracefs_instance *tracefs, const char *path)
{
	return xasprintf("%s/%s", tracefs_instance_get_trace_dir(tracefs), path);
}

bool tracing_has(struct tracefs_instance *tracefs, const char *path)
{
	return tracefs_file_exists(tracefs, path) || tracefs_dir_exists(tracefs, path);
}

/* Linux 4.19.315 has the file for synthetic events alone, and no error_log. */
bool tracing_has_dynamic_events(struct tracefs_instance *tracefs)
{
	return tracing_has(tracefs, "dynamic_events") && tracing_has(tracefs, "error_log");
}

int tracing_load(struct tracefs_instance *tracefs, const char *path, struct strbuf *text)
{
	autoclose int fd = tracefs_instance_file_open(tracefs, path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -1 : strbuf_read_fd(text, fd, LARGEST_KERNEL_FILE);
}

int tracing_mkdir(struct tracefs_instance *tracefs, const char *path)
{
	autofree char *full = tracing_path(tracefs, path);

	return mkdir(full, 0750);
}

int tracing_rmdir(struct tracefs_instance *tracefs, const char *path)
{
	autofree char *full = tracing_path(tracefs, path);

	return rmdir(full);
}

int tracing_read(struct tracefs_instance *tracefs, const char *path, struct strbuf *text,
		 struct diag *diag)
{
	if (tracing_load(tracefs, path, text) < 0)
		return diag_errno(diag, "cannot read %s in tracefs", path);
	return 0;
}

int tracing_write(struct tracefs_instance *tracefs, const char *path, int flags, const char *text)
{
	autoclose int fd = tracefs_instance_file_open(tracefs, path, O_WRONLY | O_CLOEXEC | flags);

	if (fd < 0)
		return -1;

	const char *end = strchr(text, '\0');

	/* Some files take one word at a time, and a text can have a hundred thousand. */
	for (ssize_t taken; text < end; text += taken)
		if ((taken = TEMP_FAILURE_RETRY(write(fd, text, end - text))) <= 0)
			return -1;
	return 0;
}

void tracing_note_access(struct tracefs_instance *tracefs, int error, struct diag *diag)
{
	if (error == EACCES)
		diag_note(diag, NO_LOC,
			  "a group is not enough, since the kernel lets only the owner write to a "
			  "new instance: run it with sudo, or as root 'chown -R USER %s'",
			  tracefs_instance_get_trace_dir(tracefs));
}

/* An entry is "[time] source: error: reason", "  Command: text", and a caret. */
static bool note_entry(struct tracefs_instance *tracefs, const char *log_path, const char *command,
		       struct diag *diag)
{
	STRBUF(log);
	const char *found = NULL;

	if (tracing_load(tracefs, log_path, &log) < 0)
		return false;
	for (const char *at = strbuf_text(&log); (at = strstr(at, "\n  Command: ")); at++) {
		const char *logged = at + strlen("\n  Command: ");
		autofree char *line = xstrndup(logged, strcspn(logged, "\n"));

		if (*line && strstr(command, line))
			found = at;
	}
	if (!found)
		return false;

	const char *reason = memrchr(log.bytes, ']', found - log.bytes);

	reason = reason ? reason + 2 : log.bytes;
	diag_note(diag, NO_LOC, "the kernel says: %.*s", (int)(found - reason), reason);
	return true;
}

void tracing_note_error_log(struct tracefs_instance *tracefs, const char *path, const char *command,
			    struct diag *diag)
{
	if (text_starts_with(path, "instances/")) {
		const char *name = path + strlen("instances/");
		autofree char *log =
			xasprintf("instances/%.*s/error_log", (int)strcspn(name, "/"), name);

		if (note_entry(tracefs, log, command, diag))
			return;
	}
	note_entry(tracefs, "error_log", command, diag);
}

bool tracing_starts_with(struct tracefs_instance *tracefs, const char *path, const char *prefix)
{
	autofree char *full = tracing_path(tracefs, path);

	return file_starts_with(full, prefix);
}

bool file_starts_with(const char *path, const char *prefix)
{
	STRBUF(text);

	return strbuf_read_file(&text, AT_FDCWD, path, LARGEST_KERNEL_FILE) == 0 &&
	       text_starts_with(strbuf_text(&text), prefix);
}
