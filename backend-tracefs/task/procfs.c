#include "backend-tracefs/task/procfs.h"

#include <ctype.h>
#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "backend-tracefs/stream/live_source.h"
#include "dcore/base/text.h"
#include "dcore/base/vec.h"

#define DELETED " (deleted)"

enum {
	LARGEST_PROC_FILE = 4 << 20,
	LARGEST_STAT = 2048,
	KERNEL_THREAD_FLAG = 0x00200000
};

struct thread_status {
	char name[TASK_NAME_SIZE];
	bool has_exited, is_kernel_thread;
	int32_t ppid;
	int priority;
	bool is_runnable;
	long thread_count; /* of its process */
	uint64_t time;	   /* just before the reading */
};

struct seeding {
	struct task_table *table;
	unsigned details;
	int32_t pid;
	struct process *process;
};

static bool read_thread_file(int32_t pid, int32_t tid, const char *file, struct strbuf *text)
{
	autofree char *path = xasprintf("/proc/%d/task/%d/%s", pid, tid, file);

	return strbuf_read_file(text, AT_FDCWD, path, LARGEST_PROC_FILE) == 0;
}

/* /proc adds the current job to a worker's name; events do not. */
static size_t own_name_length(const char *name, size_t length)
{
	if (text_starts_with(name, "kworker/") && !text_starts_with(name, "kworker/R-"))
		length = MIN(length, strcspn(name, "-+"));
	return MIN(length, TASK_NAME_SIZE - 1);
}

static char *skip_fields(char *text, int count)
{
	while (count-- && *text)
		text = strchrnul(text + 1, ' ');
	return text;
}

/* "tid (name) state ppid group session terminal foreground flags", with anything in the name. */
static bool read_stat_file(const char *path, struct thread_status *status)
{
	enum {
		FIELDS_BEFORE_FLAGS = 4,
		FIELDS_TO_PRIORITY = 9,
		FIELDS_TO_THREADS = 1,
		REAL_TIME_PRIORITIES = 100
	};
	uint64_t now = live_clock();
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[LARGEST_STAT];
	ssize_t size = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);

	if (size < 0)
		return false;
	text[size] = '\0';

	const char *name = strchr(text, '(');
	char *rest = strrchr(text, ')');

	if (!name++ || !rest || strlen(rest) < 4)
		return false;

	size_t length = rest - name;

	*status = (struct thread_status){ .has_exited = rest[2] == 'Z' || rest[2] == 'X',
					  .time = now };
	status->is_runnable = rest[2] == 'R';
	status->ppid = strtol(rest + 3, &rest, 10);
	rest = skip_fields(rest, FIELDS_BEFORE_FLAGS);
	status->is_kernel_thread = strtoul(rest, NULL, 10) & KERNEL_THREAD_FLAG;
	status->priority =
		strtol(skip_fields(rest, FIELDS_TO_PRIORITY), &rest, 10) + REAL_TIME_PRIORITIES;
	status->thread_count = strtol(skip_fields(rest, FIELDS_TO_THREADS), NULL, 10);
	memcpy(status->name, name,
	       status->is_kernel_thread ? own_name_length(name, length)
					: MIN(length, TASK_NAME_SIZE - 1));
	return true;
}

static bool read_status(int32_t pid, int32_t tid, struct thread_status *status)
{
	autofree char *path = xasprintf("/proc/%d/task/%d/stat", pid, tid);

	return read_stat_file(path, status);
}

static bool read_id_pair(const char *text, const char *label, uint32_t *real, uint32_t *effective)
{
	char *line = strstr(text, label);

	if (!line)
		return false;
	*real = strtoul(line + strlen(label), &line, 10);
	*effective = strtoul(line, NULL, 10);
	return true;
}

static void read_credentials(int32_t pid, struct task *task)
{
	struct credentials *ids = &task->credentials;
	STRBUF(text);

	ids->is_known = read_thread_file(pid, task->tid, "status", &text) &&
			read_id_pair(strbuf_text(&text), "\nUid:", &ids->uid, &ids->euid) &&
			read_id_pair(strbuf_text(&text), "\nGid:", &ids->gid, &ids->egid);
}

static void read_arguments(struct task *task)
{
	struct process *process = task->process;
	STRBUF(words);

	if (!read_thread_file(process->pid, task->tid, "cmdline", &words))
		return;
	process->argument_count = 0;
	for (size_t i = 0; i < words.length; i++)
		process->argument_count += !words.bytes[i];
	if (!words.length)
		strbuf_puts(&words, task->name);
	process_set_arguments(process, words.bytes, words.length);
}

int procfs_bits(int32_t pid, int32_t tid)
{
	autofree char *path = xasprintf("/proc/%d/task/%d/exe", pid, tid);
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	unsigned char identity[EI_NIDENT];

	if (fd < 0 || read(fd, identity, sizeof(identity)) != sizeof(identity))
		return 0;
	return identity[EI_CLASS] == ELFCLASS32 ? 32 : 64;
}

/* The line has an id for each namespace, ours first. */
int32_t procfs_own_id(int32_t pid, int32_t tid, bool *is_nested)
{
	static const char label[] = "\nNSpid:\t";
	STRBUF(status);

	read_thread_file(pid, tid, "status", &status);

	const char *line = strstr(strbuf_text(&status), label);
	const char *first = line ? line + strlen(label) - 1 : NULL;
	const char *last = first ? memrchr(first, '\t', strcspn(first, "\n")) : NULL;

	/* A kernel with no pid namespaces has no such line. */
	*is_nested = line ? last != first : !status.length;
	if (line)
		return strtol(last, NULL, 10);
	return status.length ? tid : 0;
}

static void add_thread(struct seeding *seeding, int32_t tid, struct thread_status status)
{
	struct task *task = task_add(seeding->table, tid);

	task->seeded_at = status.time;
	task->has_exited = status.has_exited;
	task->priority = status.priority;
	task->state = status.is_runnable ? THREAD_UNSEEN : THREAD_SLEEPING;
	task->has_priority = true;
	task_set_name(task, status.name);
	if (seeding->process)
		task_join_process(task, seeding->process);
	else
		seeding->process = task_start_process(seeding->table, task, seeding->pid);
	task->process->ppid = status.ppid;
	if (seeding->details & TASK_CREDENTIALS)
		read_credentials(seeding->pid, task);
	if ((seeding->details & TASK_ARGUMENTS) && !task->process->argument_count)
		read_arguments(task);
	if ((seeding->details & TASK_BITS) && !task->process->bits && !status.is_kernel_thread)
		task->process->bits = procfs_bits(seeding->pid, tid);
	if ((seeding->details & TASK_OWN_PID) && tid == seeding->pid)
		task->process->own_pid = procfs_own_id(tid, tid, &(bool){ false });
}

static void seed_thread(void *context, int32_t tid)
{
	struct seeding *seeding = context;
	struct thread_status status;

	if (read_status(seeding->pid, tid, &status))
		add_thread(seeding, tid, status);
}

size_t procfs_path_length(const char *path)
{
	return strlen(path) - (text_ends_with(path, DELETED) ? strlen(DELETED) : 0);
}

void procfs_each_number(const char *path, void (*visit)(void *context, int32_t number),
			void *context)
{
	DIR *folder = opendir(path);

	if (!folder)
		return;
	for (struct dirent *entry; (entry = readdir(folder));)
		if (isdigit((unsigned char)entry->d_name[0]))
			visit(context, strtol(entry->d_name, NULL, 10));
	closedir(folder);
}

/* Most processes have one thread, and then their own file saves listing a folder. */
static void seed_process(void *context, int32_t pid)
{
	struct seeding *seeding = context;
	autofree char *file = xasprintf("/proc/%d/stat", pid);
	autofree char *folder = xasprintf("/proc/%d/task", pid);
	struct thread_status status;

	seeding->pid = pid;
	seeding->process = NULL;
	if (read_stat_file(file, &status) && status.thread_count == 1)
		add_thread(seeding, pid, status);
	else
		procfs_each_number(folder, seed_thread, seeding);
}

void procfs_seed_process(struct task_table *table, int32_t pid, unsigned details)
{
	seed_process(&(struct seeding){ table, .details = details }, pid);
}

void procfs_seed_all(struct task_table *table, unsigned details)
{
	struct task *task;

	procfs_each_number("/proc", seed_process, &(struct seeding){ table, .details = details });
	table_each(task, &table->tasks)
		process_set_parent(table, task->process, task->process->ppid);
}

int32_t procfs_parent(int32_t pid)
{
	struct thread_status status;

	return read_status(pid, pid, &status) ? status.ppid : UNKNOWN_ID;
}

struct lineage {
	int32_t pid, ppid;
};

typedef VEC(struct lineage) lineage_list;

static void add_lineage(void *context, int32_t pid)
{
	if (pid != getpid())
		vec_push((lineage_list *)context, (struct lineage){ pid, procfs_parent(pid) });
}

void procfs_add_descendants(struct table *pids)
{
	lineage_list all = { 0 };

	procfs_each_number("/proc", add_lineage, &all);
	for (size_t before = 0; before != pids->count;) {
		before = pids->count;
		vec_each(each, &all)
			if (table_find(pids, &each->ppid, sizeof(each->ppid)))
				table_insert(pids, &each->pid, sizeof(each->pid), NULL);
	}
	vec_free(&all);
}

bool procfs_has_first_thread(int32_t pid)
{
	struct thread_status status;

	return read_status(pid, pid, &status) && !status.has_exited;
}

bool procfs_is_running(int32_t pid)
{
	struct task_table table = { .tasks = TABLE_OF(struct task) };

	if (procfs_has_first_thread(pid))
		return true;
	/* The first thread can exit before the others. */
	procfs_seed_process(&table, pid, TASK_BASICS);

	const struct task *leader = task_find(&table, pid);
	bool is_running = leader && leader->process->live_threads;

	task_table_clear(&table);
	return is_running;
}
