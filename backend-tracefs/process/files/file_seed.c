/* file_seed.c - what /proc says about threads' files and directories now. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend-tracefs/process/files/files.h"
#include "backend-tracefs/stream/live_source.h"
#include "backend-tracefs/task/procfs.h"
#include "dcore/base/text.h"

enum {
	FDINFO_HEAD = 256
};

struct reading {
	struct mounts *mounts;
	int32_t tid;
	struct descriptors *table;
};

struct seeding {
	struct files *files;
	int32_t pid, previous_tid;
};

/* Files that are on no mount, by how /proc begins their names. */
static const struct {
	const char *prefix, *system;
} loose_files[] = {
	{ "pipe:", "pipefs" },
	{ "socket:", "sockfs" },
	{ "anon_inode:", "anon_inodefs" },
	{ "/memfd:", "tmpfs" },
};

static bool read_link(const char *link, char target[PATH_MAX])
{
	ssize_t length = readlink(link, target, PATH_MAX - 1);

	if (length < 0)
		return false;
	target[length] = '\0';
	if (procfs_path_length(target) < (size_t)length && access(target, F_OK) < 0)
		target[procfs_path_length(target)] = '\0';
	return true;
}

static struct file *describe(const struct reading *reading, const char *path, int32_t mount_id)
{
	const char *system;
	STRBUF(point);

	if (mounts_find_current(reading->mounts, reading->tid, mount_id, &point, &system))
		return file_create(path, system, point.length ? point.bytes : "/");
	for (size_t i = 0; i < COUNT_OF(loose_files); i++)
		if (text_starts_with(path, loose_files[i].prefix))
			return file_create(path + (*path == '/'), loose_files[i].system, NO_FILE);
	if (*path != '/')
		return file_create(path, "", NO_FILE);

	/* Its mount is detached or hidden, so the path starts nobody knows where. */
	autofree char *cut = xasprintf(CUT_PATH "%s", path);

	return file_create(cut, "", NULL);
}

static bool read_number(const char *text, const char *label, int base, int *number)
{
	const char *line = strstr(text, label);

	if (line)
		*number = strtoul(line + strlen(label), NULL, base);
	return line;
}

static bool read_details(int32_t tid, int32_t fd, int *flags, int *mount_id)
{
	autofree char *path = xasprintf("/proc/%d/fdinfo/%d", tid, fd);
	autoclose int details = open(path, O_RDONLY | O_CLOEXEC);
	char text[FDINFO_HEAD] = "";

	return details >= 0 && read(details, text, sizeof(text) - 1) > 0 &&
	       read_number(text, "\nflags:", 8, flags) &&
	       read_number(text, "\nmnt_id:", 10, mount_id);
}

/* One that is closed while it is read is put right by its event. */
static void read_descriptor(void *context, int32_t fd)
{
	const struct reading *reading = context;
	autofree char *link = xasprintf("/proc/%d/fd/%d", reading->tid, fd);
	struct descriptor entry = { 0 };
	char path[PATH_MAX];
	int flags, mount_id;

	if (read_link(link, path) && read_details(reading->tid, fd, &flags, &mount_id)) {
		entry = (struct descriptor){ describe(reading, path, mount_id), true };
		entry.file->flags = flags & ~O_CLOEXEC;
	}
	descriptors_set(reading->table, fd, entry);
}

static void read_directory(const struct reading *reading, const char *name, enum directory which)
{
	autofree char *link = xasprintf("/proc/%d/%s", reading->tid, name);
	char path[PATH_MAX];

	if (read_link(link, path))
		descriptors_set(reading->table, which,
				(struct descriptor){ file_create(path, "", NULL), true });
}

struct descriptors *file_seed_table(struct mounts *mounts, int32_t tid, enum holding which)
{
	struct reading reading = { mounts, tid, descriptors_create(which == OPEN_FILES) };
	autofree char *folder = xasprintf("/proc/%d/fd", tid);

	if (which == DIRECTORIES) {
		read_directory(&reading, "cwd", WORKING_DIRECTORY);
		read_directory(&reading, "root", ROOT_DIRECTORY);
		return reading.table;
	}
	procfs_each_number(folder, read_descriptor, &reading);
	if (access(folder, R_OK) == 0)
		return reading.table;
	descriptors_release(reading.table);
	return descriptors_create(false);
}

/* Without kcmp(2), threads are taken to share everything, and processes nothing. */
static bool shares(int32_t tid, int32_t other, enum holding which, bool is_sibling)
{
	long order =
		syscall(SYS_kcmp, tid, other, which == OPEN_FILES ? KCMP_FILES : KCMP_FS, 0, 0);

	return order < 0 ? is_sibling && errno != ESRCH : order == 0;
}

static struct descriptors *find_table(const struct seeding *seeding, int32_t tid,
				      enum holding which)
{
	struct files *files = seeding->files;
	const struct task *task = task_find(&files->tasks->table, tid);
	int32_t parent = task && task->process ? task->process->ppid : 0;
	const int32_t relatives[] = { seeding->previous_tid, seeding->pid, parent };

	for (size_t i = 0; i < COUNT_OF(relatives); i++) {
		const struct holdings *other = holdings_find(&files->threads, relatives[i]);

		if (other && relatives[i] > 0 && relatives[i] != tid &&
		    shares(tid, relatives[i], which, relatives[i] != parent))
			return descriptors_share(other->tables[which]);
	}
	return file_seed_table(files->mounts, tid, which);
}

static void seed_thread(void *context, int32_t tid)
{
	struct seeding *seeding = context;
	unsigned followed = seeding->files->followed;
	struct holdings *holdings = holdings_of(&seeding->files->threads, tid);

	if (followed & FILE_DESCRIPTORS)
		holdings_set(holdings, OPEN_FILES, find_table(seeding, tid, OPEN_FILES));
	if (followed & (FILE_WORKING_DIRECTORY | FILE_ROOT_DIRECTORY))
		holdings_set(holdings, DIRECTORIES, find_table(seeding, tid, DIRECTORIES));
	holdings->seeded_at = live_clock();
	seeding->previous_tid = tid;
}

static void seed_process(void *files, int32_t pid)
{
	autofree char *folder = xasprintf("/proc/%d/task", pid);

	procfs_each_number(folder, seed_thread, &(struct seeding){ files, pid, pid });
}

void file_seed_all(struct files *files)
{
	struct holdings *idle = holdings_of(&files->threads, 0);

	for (int which = 0; which < HOLDING_COUNT; which++)
		holdings_set(idle, which, descriptors_create(true));
	procfs_each_number("/proc", seed_process, files);
}
