/*
 * refuse.c - a preloaded library that makes one of a process's changes to tracefs fail.
 *
 * It appends each change to the file $CHANGES, as a path, and fails change number $REFUSE. A
 * command that the kernel parses is spoilt in place, so that the kernel itself refuses and logs it.
 * Removals are let through.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TRACEFS "/sys/kernel/tracing/"

static bool is_refused(const char *path)
{
	static long count;
	const char *chosen = getenv("REFUSE"), *log = getenv("CHANGES");
	FILE *changes = log ? fopen(log, "ae") : NULL;

	if (changes) {
		fprintf(changes, "%s\n", path);
		fclose(changes);
	}
	return chosen && ++count == strtol(chosen, NULL, 10);
}

static bool is_removal(const char *text)
{
	return !strncmp(text, "-:", 2) || !strncmp(text, "!hist", strlen("!hist"));
}

/* The first letter of a name, or NULL if the kernel would log nothing about this text. */
static char *place_to_spoil(const char *file, char *text)
{
	char *keys = strstr(text, "keys=");

	if (!strcmp(file, "dynamic_events") || !strcmp(file, "kprobe_events") ||
	    !strcmp(file, "uprobe_events"))
		return strchr(text, ':') + 1;
	if (!strcmp(file, "filter"))
		return text + strspn(text, "(!");
	return keys && !strcmp(file, "trigger") ? keys + strlen("keys=") : NULL;
}

ssize_t write(int fd, const void *buf, size_t n)
{
	char link[sizeof("/proc/self/fd/-2147483648")], path[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (readlink(link, path, sizeof(path) - 1) > 0 &&
	    !strncmp(path, TRACEFS, strlen(TRACEFS)) && !is_removal(buf) &&
	    is_refused(path + strlen(TRACEFS))) {
		char *letter = place_to_spoil(basename(path), (char *)buf);

		if (!letter) {
			errno = ENOMEM;
			return -1;
		}
		*letter = '?';
	}
	return syscall(SYS_write, fd, buf, n);
}

/* Truncating a pid list is a change, even if nothing is then written. */
int openat(int fd, const char *file, int oflag, ...)
{
	va_list arguments;

	va_start(arguments, oflag);
	mode_t mode = oflag & O_CREAT ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);
	if (!(oflag & O_TRUNC) || strcmp(basename(file), "set_event_pid") != 0 || !is_refused(file))
		return (int)syscall(SYS_openat, fd, file, oflag, mode);
	errno = ENOMEM;
	return -1;
}

int mkdirat(int fd, const char *path, mode_t mode)
{
	if (!is_refused(path))
		return syscall(SYS_mkdirat, fd, path, mode);
	errno = ENOMEM;
	return -1;
}
