/* capture_file.h - the inside of a recording: what the reader of each file format fills in. */
#pragma once

#include "backend-tracefs/offline/input/file_catalog.h"
#include "backend-tracefs/offline/input/input_file.h"
#include "backend-tracefs/offline/input/recording.h"

/* One reading of the records of one CPU in one buffer. */
struct stream {
	struct record_source source;
	void (*close)(struct stream *stream);
};

struct format_reader {
	size_t stream_count;
	/* From its beginning, whatever other readings of it are open. */
	struct stream *(*open_stream)(struct format_reader *reader, size_t index);
	void (*close)(struct format_reader *reader);
};

struct capture_file {
	struct recording recording;
	struct input_file file;
	struct arena arena;
	struct file_catalog catalog;
	struct format_reader *reader;
	struct table threads;		    /* of struct thread_facts, by tid */
	struct diag damage;		    /* that is in no one stream */
	struct record_source damage_source; /* reports it */
	struct scan *scan;
};

struct thread_facts {
	struct listed_thread thread;
	bool is_dated; /* whether the name comes from a record, rather than from a list */
	uint64_t date;
	size_t stream; /* of that record */
};

/* recording_open() for a file that is open already, and which this takes over. */
struct recording *capture_read(const struct input_file *file, struct diag *diag);

/* Adds the thread if it is new. */
struct thread_facts *capture_thread(struct capture_file *capture, int32_t tid);
void capture_name_thread(struct capture_file *capture, int32_t tid, struct span name);
/* Keeps the first. */
void capture_name_kernel(struct capture_file *capture, struct span release);
void capture_warn(struct capture_file *capture, const char *format, ...) PRINTF_LIKE(2, 3);
