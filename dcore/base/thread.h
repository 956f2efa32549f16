/* thread.h - starts a thread that leaves signals to the main one, whose waits they must cut short.
 */
#pragma once

#include <pthread.h>
#include <sys/types.h>

/* Returns its id once it runs, or -1 with errno set. */
pid_t thread_start(pthread_t *handle, void (*work)(void *context), void *context);
