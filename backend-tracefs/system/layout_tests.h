/*
 * layout_tests.h - finds members of the kernel's structs where there are no types to ask.
 *
 * A layout test is a self-test that makes objects with known contents, and looks for those in the
 * kernel's memory. It runs when a program first needs one of its members. What it finds is kept
 * until the next boot; what it does not find is looked for again by the next run.
 */
#pragma once

#include "backend-tracefs/system/boot_cache.h"
#include "backend-tracefs/system/layout_trial.h"

/* Then NULL. */
extern const struct layout_test *const layout_tests[];

/* layout_processes.c */
extern const struct layout_test credentials_test, arguments_test, threads_test, mappings_test;
/* layout_paths.c and layout_files.c */
extern const struct layout_test paths_test, descriptors_test, transfers_test;
/* layout_network.c */
extern const struct layout_test sockets_test, ipv6_test, packets_test;
/* layout_disk.c */
extern const struct layout_test disk_read_test, disk_flush_test;

/* Puts the layout in the system's description, if some test can find it or say why not. */
void layout_tests_find(struct system *system, struct tracefs_instance *tracefs,
		       struct boot_cache *cache, bool repeats, enum kernel_member wanted);
