/*
 * dat_builder.h - writes a trace.dat as any kind of machine would.
 *
 * Each CPU of each buffer has `pages` pages of RECORDS_PER_PAGE records. Record N of a CPU is
 * raw_syscalls/sys_enter with id 3 and arguments N, CPU, -1, 0, 0, 0, at raw time
 * 1 s + N us + CPU ns. The threads, from 100 up, make one record each in turn.
 */
#pragma once

#include "backend-tracefs/offline/dat/compression.h"
#include "dcore/base/strbuf.h"

enum {
	BUILT_CPUS = 2, /* unless the recipe says */
	MOST_BUILT_CPUS = 256,
	RECORDS_PER_PAGE = 50
};

struct dat_recipe {
	int version;
	enum compression compression;
	bool is_big_endian;
	unsigned long_size;
	unsigned pages;
	unsigned cpus, threads;
	const char *machine; /* NULL for no uname */
	const char *clock;
	bool has_instance;
	bool has_time_options; /* time = raw * 3 / 2 + 5 us + 7 ns */
	bool has_guest_shift;  /* by 1 ms */
	int64_t lost;	       /* before the second page of CPU 1; -1 for an unknown number */
	unsigned dropped;      /* on CPU 0 of the top-level buffer, says its statistics file */
};

#define USUAL_RECIPE                                                                         \
	.version = 6, .long_size = 8, .pages = 3, .cpus = BUILT_CPUS, .threads = BUILT_CPUS, \
	.machine = "x86_64", .clock = "mono"

void dat_build(const struct dat_recipe *recipe, struct strbuf *file);
