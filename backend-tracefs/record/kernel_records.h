/* kernel_records.h - saves the kernel's own records, with what trace-cmd needs to show them. */
#pragma once

#include "backend-tracefs/capture/plan.h"
#include "backend-tracefs/record/dat_writer.h"
#include "backend-tracefs/record/page_tee.h"
#include "backend-tracefs/task/task.h"

struct kernel_records {
	const struct plan *plan;
	struct dat_writer *file;
	struct page_tee *tees;
	struct written_stream *streams;
	size_t stream_count;
	struct table task_names; /* by tid */
};

/* Puts sources of its own in the place of ftrace's. */
void kernel_records_init(struct kernel_records *records, const struct plan *plan,
			 struct dat_writer *file, struct page_sink *sink,
			 struct record_source **sources, size_t count);
/* Takes a zeroed one too. */
void kernel_records_free(struct kernel_records *records);

/* Begins the file: its formats, its streams, and a list of threads, which may be empty. */
void kernel_records_begin(struct kernel_records *records, int cpu_count,
			  const struct strbuf *threads);
/* Makes that list. trace-cmd will have their names too. */
void kernel_records_list_threads(struct kernel_records *records, const struct task_table *threads,
				 struct strbuf *out);
void kernel_records_name_task(struct kernel_records *records, int32_t tid, const char *name);
/* Writes the records up to a time. */
void kernel_records_flush(struct kernel_records *records, uint64_t time);
/* Finishes the file, or a copy of it. */
void kernel_records_finish(const struct kernel_records *records, struct dat_writer *file,
			   const struct strbuf *kallsyms);
