/* counter.h - things that perf can count, and interrupt after a number of. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct counter {
	uint32_t type;
	uint64_t config;
	uint64_t period;
	bool skips_user, skips_kernel;
};

struct counter_name {
	const char *name;
	uint32_t type;
	uint64_t config;
};

/* Each known event in turn, for an index from 0; then NULL. */
const struct counter_name *counter_name_get(size_t index);
/* Sets `type` and `config` from perf's name for an event, PAPI's, or "r" and a raw code in hex. */
bool counter_set_event(struct counter *counter, const char *name);
/* Whether it counts nanoseconds. */
bool counter_is_clock(uint32_t type, uint64_t config);
void counter_describe(const struct counter *counter, struct perf_event_attr *attributes);
/* 0 if this machine can sample on it, or else the errno that says why not. */
int counter_try(const struct counter *counter);
