#include "backend-tracefs/kernel/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "backend-tracefs/kernel/confinement.h"
#include "dcore/base/text.h"

static const char *const mount_points[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };

int tracefs_find(const char **path, struct diag *diag)
{
	for (size_t i = 0; i < COUNT_OF(mount_points); i++) {
		int fd = open(mount_points[i], O_PATH | O_DIRECTORY | O_CLOEXEC);
		struct statfs about;

		if (path)
			*path = mount_points[i];
		if (fd >= 0 && fstatfs(fd, &about) == 0 && about.f_type == TRACEFS_MAGIC)
			return fd;
		close_variable(&fd);
	}
	if (access(mount_points[0], F_OK) < 0)
		return diag_fail(diag, "there is no tracefs at %s: the kernel needs CONFIG_FTRACE",
				 mount_points[0]);
	return diag_fail(diag, "tracefs is not mounted: as root, run 'mount -t tracefs tracefs %s'",
			 mount_points[0]);
}

static int check_access(int tracefs, const char *path, struct diag *diag)
{
	if (faccessat(tracefs, "instances", W_OK | X_OK, AT_EACCESS) == 0)
		return 0;
	if (errno == EROFS)
		return diag_fail(diag, "%s is read-only: run 'mount -o remount,rw %s'", path, path);
	return diag_fail(diag, "tracing needs root, or write access to %s: run it with sudo", path);
}

int tracefs_open(struct diag *diag)
{
	const char *path;
	int tracefs = check_no_lockdown(diag) < 0 ? -1 : tracefs_find(&path, diag);

	if (tracefs >= 0 && check_access(tracefs, path, diag) == 0 &&
	    check_kernel_process_ids(diag) == 0)
		return tracefs;
	close_variable(&tracefs);
	return -1;
}

bool tracefs_has(int tracefs, const char *path)
{
	return faccessat(tracefs, path, F_OK, 0) == 0;
}

int tracefs_read(int tracefs, const char *path, struct strbuf *text, struct diag *diag)
{
	if (strbuf_read_file(text, tracefs, path, LARGEST_KERNEL_FILE) < 0)
		return diag_errno(diag, "cannot read %s in tracefs", path);
	return 0;
}

int tracefs_write(int tracefs, const char *path, int flags, const char *text)
{
	autoclose int fd = openat(tracefs, path, O_WRONLY | O_CLOEXEC | flags);

	if (fd < 0)
		return -1;
	for (ssize_t taken; *text; text += taken)
		if ((taken = TEMP_FAILURE_RETRY(write(fd, text, strlen(text)))) <= 0)
			return -1;
	return 0;
}

void tracefs_note_access(int error, struct diag *diag)
{
	if (error == EACCES)
		diag_note(diag, NO_LOC,
			  "a group is not enough, since the kernel lets only the owner write to a "
			  "new instance: run it with sudo, or as root 'chown -R USER %s'",
			  mount_points[0]);
}

/* An entry is "[time] source: error: reason", "  Command: text", and a caret. */
static bool note_entry(int tracefs, const char *log_path, const char *command, struct diag *diag)
{
	STRBUF(log);
	const char *found = NULL;

	if (strbuf_read_file(&log, tracefs, log_path, LARGEST_KERNEL_FILE) < 0)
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

void tracefs_note_error_log(int tracefs, const char *path, const char *command, struct diag *diag)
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

bool file_starts_with(int directory, const char *path, const char *prefix)
{
	STRBUF(text);

	return strbuf_read_file(&text, directory, path, LARGEST_KERNEL_FILE) == 0 &&
	       text_starts_with(strbuf_text(&text), prefix);
}
