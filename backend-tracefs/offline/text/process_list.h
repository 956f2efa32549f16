/*
 * process_list.h - the output of Android's ps, which systrace and the System Tracing app save with
 * a trace. It gives threads the processes and names that the trace's own lines lack.
 *
 *   USER PID PPID VSZ RSS WCHAN PC S NAME COMM     processes
 *   USER PID TID ... CMD                           threads
 *   USER PID PPID VSIZE RSS WCHAN PC NAME          before Android 8: processes, and then the same
 *                                                  again with each one's threads as its children
 */
#pragma once

#include "backend-tracefs/offline/input/capture_file.h"

struct process_list {
	struct table threads;
	/* Of the listing that is being read. */
	size_t column_count; /* 0 before the first */
	size_t tid_column;   /* or 0 */
	bool has_names, is_old;
	unsigned old_count; /* of such listings so far */
	uint64_t process, process_size;
};

void process_list_init(struct process_list *list);
/* False if the line is not part of a listing. */
bool process_list_read(struct process_list *list, struct span line);
/* Fills in what the capture does not know yet. */
void process_list_finish(struct process_list *list, struct capture_file *capture);
void process_list_free(struct process_list *list);
