#include "backend-tracefs/process/target.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend-tracefs/task/procfs.h"
#include "backend-tracefs/tracefs/confinement.h"

typedef VEC(char *) word_list;

/* In place. No shell runs, so nothing is expanded. Returns false if a quote is left open. */
static bool split_words(char *text, word_list *words)
{
	char *out = text, quote = 0;
	bool in_word = false;

	for (; *text; text++) {
		if (!quote && isspace((unsigned char)*text)) {
			if (in_word)
				*out++ = '\0';
			in_word = false;
			continue;
		}
		if (!in_word)
			vec_push(words, out);
		in_word = true;
		if (*text == quote)
			quote = 0;
		else if (!quote && (*text == '"' || *text == '\''))
			quote = *text;
		else
			*out++ = *text;
	}
	*out = '\0';
	vec_push(words, NULL);
	return !quote;
}

static bool is_named_in(const char *variable, const char *const *changes, size_t count)
{
	size_t length = strcspn(variable, "=");

	for (size_t i = 0; i < count; i++)
		if (strcspn(changes[i], "=") == length && !strncmp(changes[i], variable, length))
			return true;
	return false;
}

/* Of two changes to one variable, the later wins. */
static void list_environment(const environment_changes *changes, word_list *variables)
{
	for (char **variable = environ; *variable; variable++)
		if (!is_named_in(*variable, changes->items, changes->count))
			vec_push(variables, *variable);
	for (size_t i = 0; i < changes->count; i++)
		if (strchr(changes->items[i], '=') &&
		    !is_named_in(changes->items[i], changes->items + i + 1, changes->count - i - 1))
			vec_push(variables, (char *)changes->items[i]);
	vec_push(variables, NULL);
}

/* A traced process stops once its exec is done. If the run dies, no later stop holds it either. */
static void become(char *const *words, char *const *variables, int errors)
{
	prctl(PR_SET_PDEATHSIG, SIGCONT);
	if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
		execvpe(words[0], words, variables);

	int error = errno;

	_exit(write(errors, &error, sizeof(error)) < 0 ? 126 : 127);
}

static int spawn(struct target *target, char *const *words, char *const *variables,
		 struct diag *diag)
{
	int ends[2], error, status;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return diag_errno(diag, "cannot run %s", words[0]);

	autoclose int errors = ends[0];

	target->pid = fork();
	if (!target->pid)
		become(words, variables, ends[1]);
	close(ends[1]);
	if (target->pid < 0 || TEMP_FAILURE_RETRY(waitpid(target->pid, &status, 0)) < 0)
		return diag_errno(diag, "cannot run %s", words[0]);
	if (WIFSTOPPED(status)) {
		target->is_child = target->is_held = true;
		return 0;
	}
	errno = read(errors, &error, sizeof(error)) == sizeof(error) ? error : EINTR;
	return diag_errno(diag, "cannot run %s", words[0]);
}

int target_start(struct target *target, const char *command, const environment_changes *changes,
		 struct diag *diag)
{
	autofree char *text = xstrdup(command);
	word_list words = { 0 }, variables = { 0 };
	int result;

	list_environment(changes, &variables);
	*target = (struct target){ .command = command, .changes = changes };
	if (!split_words(text, &words))
		result = diag_fail(diag, "a quote is not closed in the command %s", command);
	else if (!words.items[0])
		result = diag_fail(diag, "the command of -c is empty");
	else
		result = spawn(target, words.items, variables.items, diag);
	vec_free(&variables);
	vec_free(&words);
	return result;
}

int target_attach(struct target *target, const char *pid, struct diag *diag)
{
	char *end;
	long number = strtol(pid, &end, 10);

	if (end == pid || *end || number <= 0 || number > INT32_MAX)
		return diag_fail(diag, "-p takes a process id, not '%s'", pid);
	if (check_own_procfs(diag) < 0)
		return -1;
	*target = (struct target){ .pid = number };
	/* Signal 0 to one thread of a group succeeds only if that thread leads it. */
	if (!procfs_is_running(target->pid) || (tgkill(number, number, 0) < 0 && errno == ESRCH))
		return diag_fail(diag, "there is no process %ld", number);
	return 0;
}

void target_release(struct target *target)
{
	if (target->is_held)
		ptrace(PTRACE_DETACH, target->pid, NULL, NULL);
	target->is_held = false;
}

bool target_has_exited(struct target *target)
{
	if (target->has_exited)
		return true;
	target->has_exited = target->is_child ? waitpid(target->pid, NULL, WNOHANG) != 0
					      : !procfs_is_running(target->pid);
	return target->has_exited;
}

void target_finish(struct target *target)
{
	if (!target->is_child || target->has_exited)
		return;
	kill(target->pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(target->pid, NULL, 0));
	target->has_exited = true;
}
