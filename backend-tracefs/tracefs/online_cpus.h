/* online_cpus.h - notices that a CPU has come online. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* A number that is new each time the CPU begins to come online; 0 while it is offline. */
ino_t cpu_incarnation(int cpu);

/* A socket for the kernel's announcements, which tell even of a CPU that has gone again. Or -1. */
int cpu_announcements_open(void);
/* Takes what has come, and sets `came_online[cpu]` for each of `count` CPUs that it names. */
void cpu_announcements_read(int socket, bool *came_online, int count);
