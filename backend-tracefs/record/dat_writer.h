/*
 * dat_writer.h - writes a version 7 trace.dat that can be replayed at any moment.
 *
 * Blocks are appended, each whole or not at all; chunks go round a ring. trace-cmd needs each CPU's
 * pages side by side, so finishing the file copies them to its end, or the newest that there is
 * room for. After a write fails, nothing more is written.
 */
#pragma once

#include "backend-tracefs/events/event_format.h"
#include "backend-tracefs/record/block_writer.h"
#include "backend-tracefs/record/output_file.h"
#include "dcore/base/vec.h"

typedef VEC(const struct event_format *) event_format_list;

/* Those of one buffer are numbered one after another. */
struct written_stream {
	const char *buffer; /* "" for the top level, which comes first or not at all */
	int cpu;
};

struct dat_writer;

struct dat_writer *dat_writer_open(const char *path, struct diag *diag);
/* Takes over an empty file, and gives it all that is in the writer's. The two then go their own
 * ways. */
struct dat_writer *dat_writer_copy(const struct dat_writer *writer, struct output_file file);
/* The errno of the first failure, or 0. */
int dat_writer_error(const struct dat_writer *writer);
/* It is checked and freed through this. */
struct block_writer *dat_writer_blocks(struct dat_writer *writer);

/* The streams must last as long as the writer. */
void dat_writer_begin(struct dat_writer *writer, const event_format_list *formats, int cpu_count,
		      const struct written_stream *streams, size_t stream_count);
/* The texts are as in /proc/kallsyms and in tracefs's saved_cmdlines. */
void dat_writer_finish(struct dat_writer *writer, const struct strbuf *kallsyms,
		       const struct strbuf *task_names);
