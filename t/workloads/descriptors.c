/*
 * descriptors.c - changes its descriptors, directories and mounts in every way, in the current
 * folder. After each change it calls fremovexattr(fd, label), for a tracer to describe.
 *
 * It ends with random changes, and writes what /proc says after each to the file "truth".
 */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "t/workloads/workload.h"

enum {
	INHERITED = 9,
	KEPT = 20,
	DROPPED = 21,
	HIGH = 700,
	FIRST_RANDOM = 3,
	RANDOM_RANGE = 12,
	RANDOM_STEPS = 200
};

static void show(int fd, const char *label)
{
	char resident[32];

	snprintf(resident, sizeof(resident), "%s", label);
	fremovexattr(fd, resident);
}

static int make(const char *path, int flags)
{
	return MUST(open(path, O_CREAT | flags, 0600));
}

static void open_at(int fd, const char *path, int flags)
{
	int opened = make(path, O_RDWR);

	if (opened == fd)
		return;
	MUST(dup3(opened, fd, flags));
	close(opened);
}

static void enter_new(const char *folder)
{
	MUST(mkdir(folder, 0700));
	MUST(chdir(folder));
}

/* The child is a process that shares what `flags` says. */
static void in_child(int flags, void (*work)(void))
{
	int status;

	if (!MUST(flags ? syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0) : fork())) {
		work();
		_exit(0);
	}
	if (MUST(wait(&status)) && status)
		exit(1);
}

static void single_thread(void)
{
	int fd = make("a", O_WRONLY | O_APPEND), copy = MUST(dup(fd)), on = 1;

	show(INHERITED, "inherited");
	show(fd, "open");
	MUST(fcntl(fd, F_SETFL, 0));
	MUST(ioctl(fd, FIONBIO, &on));
	show(copy, "flags");
	close(fd);
	show(fd, "close");
	open_at(copy, "b", 0);
	show(copy, "dup2");
	/* Linux 5.10 lacks the flag. The descriptor stays open either way. */
	if (close_range(copy, copy, CLOSE_RANGE_CLOEXEC) < 0)
		MUST(fcntl(copy, F_SETFD, FD_CLOEXEC));
	show(copy, "marked");
	closefrom(3);
	show(copy, "close_range");
	show(-1, "negative");
}

static void loose_files(void)
{
	int ends[2];

	MUST(pipe(ends));
	show(ends[1], "pipe");
	show(MUST(socket(AF_UNIX, SOCK_STREAM, 0)), "socket");
	show(MUST(eventfd(0, 0)), "eventfd");
	show(MUST(memfd_create("m", 0)), "memfd");
	closefrom(3);
}

static void change_both(void)
{
	open_at(KEPT, "changed", 0);
	MUST(chdir("sub"));
	show(KEPT, "changer");
}

static void unshare_and_change(void)
{
	MUST(unshare(CLONE_FILES | CLONE_FS));
	change_both();
}

static void *thread_changes(void *unused)
{
	change_both();
	return unused;
}

static void show_and_restore(int home, const char *label)
{
	show(KEPT, label);
	MUST(fchdir(home));
	open_at(KEPT, "kept", 0);
}

static void run_again(void)
{
	open_at(DROPPED, "dropped", O_CLOEXEC);
	open_at(HIGH, "high", O_CLOEXEC);
	MUST(execl("/proc/self/exe", "descriptors", "again", NULL));
}

static void *thread_runs_again(void *unused)
{
	unshare_and_change();
	MUST(execl("/proc/self/exe", "descriptors", "thread", NULL));
	return unused;
}

static void in_thread(void *(*work)(void *))
{
	pthread_t thread;

	REQUIRE(pthread_create(&thread, NULL, work, NULL) == 0);
	pthread_join(thread, NULL);
}

static void run_from_thread(void)
{
	in_thread(thread_runs_again);
}

static void sharing(int home)
{
	MUST(mkdir("sub", 0700));
	open_at(KEPT, "kept", 0);
	in_child(0, change_both);
	show_and_restore(home, "fork");
	in_child(CLONE_FILES, change_both);
	show_and_restore(home, "clone_files");
	in_child(CLONE_FS, change_both);
	show_and_restore(home, "clone_fs");
	in_child(CLONE_FILES | CLONE_FS, unshare_and_change);
	show_and_restore(home, "unshare");
	in_thread(thread_changes);
	show_and_restore(home, "thread");
	in_child(0, run_from_thread);
	in_child(CLONE_FILES, run_again);
	show(DROPPED, "sharer");
}

static void show_new(const char *path, const char *label)
{
	int fd = make(path, O_RDONLY);

	show(fd, label);
	close(fd);
}

/* All of these mounts have gone before a tracer hears of them. */
static void mounts(void)
{
	MUST(unshare(CLONE_NEWNS));
	MUST(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	show_new("a", "namespace");
	MUST(mkdir("m", 0700));
	MUST(mount("none", "m", "ramfs", 0, NULL));
	MUST(mkdir("m/inner", 0700));
	show_new("m/inner/f", "mount");
	MUST(mount("m/inner", "sub", NULL, MS_BIND, NULL));
	show_new("sub/f", "bind");
	MUST(umount("sub"));
	MUST(mount("m", "sub", NULL, MS_MOVE, NULL));
	show_new("sub/inner/f", "move");
	MUST(chdir("sub/inner"));
	MUST(chroot("."));
	show_new("/f", "chroot");
}

static void deep_path(void)
{
	for (char name[] = "c"; *name <= 'l'; ++*name)
		enter_new(name);
	show_new("f", "deep");
}

static void change_at_random(int fd, int choice)
{
	char name[16];
	int ends[2];

	snprintf(name, sizeof(name), "r%d", choice);
	switch (choice % 7) {
	case 0:
		make(name, O_RDWR);
		break;
	case 1:
		dup2(fd, FIRST_RANDOM + choice % RANDOM_RANGE);
		break;
	case 2:
		fcntl(fd, F_DUPFD, FIRST_RANDOM);
		break;
	case 3:
		MUST(choice & 8 ? pipe(ends) : socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
		break;
	case 4:
		close_range(fd, fd + choice % 4, 0);
		break;
	default:
		close(fd);
	}
}

static void random_changes(void)
{
	unsigned seed = 1;

	closefrom(FIRST_RANDOM);
	open_at(HIGH, "truth", 0);
	for (int step = 0; step < RANDOM_STEPS; step++) {
		int fd = FIRST_RANDOM + rand_r(&seed) % RANDOM_RANGE;
		char link[32], path[PATH_MAX] = "";

		change_at_random(fd, rand_r(&seed) % 1000);
		fd = FIRST_RANDOM + rand_r(&seed) % RANDOM_RANGE;
		snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
		dprintf(HIGH, "random %s\n",
			readlink(link, path, sizeof(path) - 1) < 0 ? "<none>" : path);
		show(fd, "random");
	}
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "again")) {
		show(KEPT, "exec");
		show(DROPPED, "cloexec");
		show(HIGH, "high");
		return 0;
	}
	if (argc > 1) {
		show(KEPT, "thread_exec");
		return 0;
	}
	single_thread();
	loose_files();
	sharing(MUST(open(".", O_PATH)));
	in_child(0, mounts);
	in_child(0, deep_path);
	in_child(0, random_changes);
	return 0;
}
