/*
 * stalled_terminal stopped|unread COMMAND...: runs the command with a terminal as its standard
 * input and output. Once that has taken some output, it is stopped or no longer read, and when it
 * takes no more the command gets SIGTERM. Prints the exit status, and whether the modes are back.
 */
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void wait_until_full(int terminal)
{
	for (int looks = 0; looks < 10; usleep(20000))
		looks = poll(&(struct pollfd){ terminal, POLLOUT, 0 }, 1, 0) ? 0 : looks + 1;
}

int main(int argc, char **argv)
{
	struct winsize size = { .ws_row = 60, .ws_col = 200 };
	struct termios before, after;
	int emulator, terminal, status;
	char byte;

	if (argc < 3 || openpty(&emulator, &terminal, NULL, NULL, &size) < 0)
		return 2;
	tcgetattr(terminal, &before);

	pid_t command = fork();

	if (!command) {
		close(emulator);
		dup2(terminal, STDIN_FILENO);
		dup2(terminal, STDOUT_FILENO);
		execvp(argv[2], argv + 2);
		_exit(127);
	}
	if (command < 0 || read(emulator, &byte, 1) != 1 ||
	    (!strcmp(argv[1], "stopped") && write(emulator, &before.c_cc[VSTOP], 1) != 1))
		return 2;
	wait_until_full(terminal);
	kill(command, SIGTERM);
	waitpid(command, &status, 0);
	tcgetattr(terminal, &after);
	printf("%d %s\n", WIFEXITED(status) ? WEXITSTATUS(status) : -1,
	       before.c_lflag == after.c_lflag ? "restored" : "changed");
	return 0;
}
