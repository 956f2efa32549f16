/*
 * printk.h - gives ftrace/bprint and ftrace/bputs a `buf` field of finished text.
 *
 * Their records hold the address of a format, which the file's table of printk formats resolves.
 * Records are rewritten only once someone has asked the catalog for the event.
 *
 * libtraceevent can parse that table, but gives a format out only through tep_print_event(), which
 * gets values wrong; see binary_printf.h.
 */
#pragma once

#include "backend-tracefs/offline/dat/dat_file.h"

struct printk_table;

/* Changes the two formats in the file's catalog. */
struct printk_table *printk_table_create(const struct dat_file *file);
void printk_table_free(struct printk_table *table);
/* Takes over the inner stream. */
struct stream *printk_stream_open(const struct printk_table *table, struct stream *inner);
