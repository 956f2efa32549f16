/* layout_processes.c - the layout tests of credentials, programs, threads and mappings. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend-tracefs/system/layout_tests.h"
#include "backend-tracefs/system/trial_subjects.h"
#include "dcore/base/linux.h"

enum {
	/* Ids of no account. */
	FIRST_ID = 0x7ace0000,
	ID_COUNT = 4,
	/* Fewer than a vm_area_struct has, since its neighbours may have the same values. */
	VMA_WORDS = 14,
	LARGEST_TASK = 8192
};

/* The saved ids stay 0 and those for files return to it, so each value is in just one member. */
static int take_ids(const uint32_t ids[ID_COUNT])
{
	if (setresgid(ids[2], ids[3], 0) < 0)
		return errno;
	setfsgid(0);
	if (setresuid(ids[0], ids[1], 0) < 0)
		return errno;
	setfsuid(0);
	return 0;
}

static void test_credentials(struct layout_trial *trial)
{
	for (uint32_t first = FIRST_ID; first < FIRST_ID + 2 * ID_COUNT; first += ID_COUNT) {
		const uint32_t ids[ID_COUNT] = { first, first + 1, first + 2, first + 3 };
		pid_t child = fork();
		int status = 0;

		if (!child)
			_exit(take_ids(ids));
		if (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) > 0)
			errno = WEXITSTATUS(status);
		if (!layout_step(trial, child > 0 && !status, "change the ids of a process"))
			return;

		struct memory_copy cred = last_call(trial, FN_commit_creds).copy;

		for (size_t i = 0; i < ID_COUNT; i++)
			search_number(trial->search, trial->test->members[i], U32, cred, ids[i]);
	}
}

const struct layout_test credentials_test = {
	"credentials",
	"uid and gid",
	test_credentials,
	{ { FN_commit_creds, 1, .word_count = 16 } },
	.members = { MEMBER_cred_uid, MEMBER_cred_euid, MEMBER_cred_gid, MEMBER_cred_egid },
};

/* It is stopped before the program's first instruction, and killed. */
static bool begin_program(struct layout_trial *trial, const char *path, char *const *arguments)
{
	pid_t child = fork();
	int status = 0;

	if (!child) {
		if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && ptrace(PTRACE_TRACEME, 0, 0, 0) == 0)
			execve(path, arguments, (char *[]){ NULL });
		_exit(errno);
	}
	if (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) > 0)
		errno = WEXITSTATUS(status);
	if (!layout_step(trial, WIFSTOPPED(status), "start a program under ptrace"))
		return false;
	kill(child, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return true;
}

/* The new stack ends with a page. Below its last word come the path and then the arguments. */
static void examine_program(struct layout_trial *trial, int argument_count)
{
	static const char path[] = "/proc/self/exe";
	char *arguments[] = { TRIAL_NAME, "-V", "a", "bb", "ccc", "dddd", "eeeee", NULL };
	struct layout_search *search = trial->search;
	uint64_t used = trial->word + sizeof(path);

	arguments[argument_count] = NULL;
	for (int i = 0; i < argument_count; i++)
		used += strlen(arguments[i]) + 1;
	if (!begin_program(trial, path, arguments))
		return;

	struct memory_copy program = last_call(trial, FN_setup_new_exec).copy;

	search_number(search, MEMBER_linux_binprm_argc, S32, program, argument_count);
	search_begin(search, MEMBER_linux_binprm_p, search_word_type(search), used);
	each_word(at, trial, program)
		if ((word_at(trial, program, at) + used) % getpagesize() == 0)
			search_admit(search, MEMBER_linux_binprm_p, at, 0);
}

static void test_arguments(struct layout_trial *trial)
{
	examine_program(trial, 3);
	examine_program(trial, 7);
}

const struct layout_test arguments_test = {
	"arguments",
	"pr_psargs and pr_argc",
	test_arguments,
	{ { FN_setup_new_exec, 1, .word_count = 64 } },
	.members = { MEMBER_linux_binprm_argc, MEMBER_linux_binprm_p },
};

/* The ids come before the name. Past it may lie another thread of the same process. */
static void *examine_own_task(void *context)
{
	struct layout_trial *trial = context;
	char name[LONGEST_EXECNAME + 1];

	snprintf(name, sizeof(name), "trial-%x", gettid());
	prctl(PR_SET_NAME, name);

	struct memory_copy task =
		read_words(trial, last_call(trial, FN___set_task_comm).arguments[1],
			   LARGEST_TASK / trial->word);
	const uint8_t *found = memmem(task.bytes, task.size, name, strlen(name) + 1);

	search_bytes(trial->search, MEMBER_task_struct_comm, task, name, strlen(name) + 1);
	task.size = found ? found - task.bytes : 0;
	search_number(trial->search, MEMBER_task_struct_pid, S32, task, gettid());
	search_number(trial->search, MEMBER_task_struct_tgid, S32, task, getpid());
	return NULL;
}

/* For the second value of tgid. */
static void examine_child_task(struct layout_trial *trial)
{
	pid_t child = fork();
	int status = 0;

	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		rename_trial();
		_exit(raise(SIGSTOP));
	}
	if (!layout_step(trial, child > 0, "start a process"))
		return;
	TEMP_FAILURE_RETRY(waitpid(child, &status, WUNTRACED));

	int64_t name = search_offset(trial->search, MEMBER_task_struct_comm);
	uint64_t task = last_call(trial, FN___set_task_comm).arguments[1];

	search_number(trial->search, MEMBER_task_struct_tgid, S32,
		      read_words(trial, task, name < 0 ? 0 : name / trial->word), child);
	if (WIFSTOPPED(status)) {
		kill(child, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	}
}

static void test_threads(struct layout_trial *trial)
{
	pthread_t thread;

	examine_own_task(trial);
	errno = pthread_create(&thread, NULL, examine_own_task, trial);
	if (errno) {
		layout_step(trial, false, "start a thread");
		return;
	}
	pthread_join(thread, NULL);
	examine_child_task(trial);
}

const struct layout_test threads_test = {
	"threads",
	"execname, where a rename does not name its thread",
	test_threads,
	{ { .function = FN___set_task_comm } },
	.reads_memory = true,
	.members = { MEMBER_task_struct_comm, MEMBER_task_struct_pid, MEMBER_task_struct_tgid },
};

/* The lowest bits of vm_flags are the protection, and from the fifth on what it may be changed to.
 */
static void examine_mapping(struct layout_trial *trial, int protection)
{
	const unsigned mask = PROT_READ | PROT_WRITE | PROT_EXEC;
	struct layout_search *search = trial->search;
	autoclose int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	void *page = mmap(NULL, 1, protection, MAP_PRIVATE, fd, 0);

	if (!layout_step(trial, page != MAP_FAILED, "map its own program"))
		return;

	uint64_t address = last_call(trial, FN_vma_set_page_prot).arguments[1];
	struct memory_copy vma = read_words(trial, address, VMA_WORDS);

	search_begin(search, MEMBER_vm_area_struct_vm_flags, search_word_type(search), protection);
	each_word(at, trial, vma)
		if ((word_at(trial, vma, at) & (mask | mask << 4)) == (protection | mask << 4))
			search_admit(search, MEMBER_vm_area_struct_vm_flags, at, 0);
}

static void test_mappings(struct layout_trial *trial)
{
	examine_mapping(trial, PROT_READ | PROT_WRITE);
	examine_mapping(trial, PROT_READ | PROT_EXEC);
	examine_mapping(trial, PROT_WRITE);
}

const struct layout_test mappings_test = {
	"mappings",	      "dvmstat",
	test_mappings,	      { { .function = FN_vma_set_page_prot } },
	.reads_memory = true, .members = { MEMBER_vm_area_struct_vm_flags },
};
