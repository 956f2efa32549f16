/* outlet.h - keeps a reader that has stopped reading from holding up the end of a run. */
#pragma once

#include <signal.h>
#include <stdio.h>

/*
 * Takes over a stream with nothing in its buffer, and returns the one to use in its place. For a
 * pipe or a socket, that has no descriptor. It waits for the reader as long as it takes, but once
 * the run is interrupted and the reader takes nothing for two seconds, it says so and fails.
 */
FILE *outlet_open(FILE *stream, const volatile sig_atomic_t *interrupted);
