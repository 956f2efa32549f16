/*
 * assembler.h - gathers the records of one pass through a tap, and gives the hit to its listeners.
 *
 * A hit's records lie together in one CPU's buffer, except that an interrupt may put its own
 * between them. Most hits are one record, and go straight through.
 */
#pragma once

#include "backend-tracefs/capture/tap.h"
#include "backend-tracefs/stream/merge.h"

struct assembler;

/* The plan's captures must have been located. */
struct assembler *assembler_create(struct run *run, size_t source_count);
void assembler_free(struct assembler *assembler);

/* Returns how many it took: all, or up to the one whose firing called exit(). */
size_t assembler_take(struct assembler *assembler, const struct merged_record *records,
		      size_t count);
/* Records were lost, so no hit under way can be trusted. */
void assembler_interrupt(struct assembler *assembler, size_t source);
/* Every hit that was under way at this time has given all its records, so one that waits is a drop.
 */
void assembler_expire(struct assembler *assembler, uint64_t time);
/* How many hits were incomplete or malformed since the last call. */
uint64_t assembler_take_drops(struct assembler *assembler, size_t source);
