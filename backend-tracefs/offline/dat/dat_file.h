/* dat_file.h - the checked structure of a trace.dat, version 6 or 7: all but its pages. */
#pragma once

#include "backend-tracefs/offline/dat/dat_format.h"
#include "backend-tracefs/offline/dat/unpacker.h"
#include "backend-tracefs/offline/input/cursor.h"
#include "backend-tracefs/offline/input/spill_file.h"

/* Where the pages of one CPU are said to be. That may be outside the file. */
struct dat_extent {
	struct stream_id id;
	uint64_t offset, size;
	uint32_t page_size;
	bool is_compressed;
};

struct dat_buffer {
	struct span name; /* empty for the top-level one */
	struct span clock;
};

/* Records that a full buffer turned away. Only the saved statistics tell of them. */
struct dat_drops {
	struct span buffer;
	uint64_t cpu, count;
};

/* time = (raw * multiplier >> shift) + offset, with no scaling if the multiplier is 0. */
struct dat_time {
	uint32_t multiplier, shift;
	uint64_t offset;
	bool has_guest_corrections;
	bool is_of_day; /* the offset makes it the time since 1970 */
};

struct dat_file {
	const struct input_file *input;
	struct file_catalog *catalog; /* is given the formats, the byte order and the word size */
	struct arena *arena;	      /* is given what has to be decompressed */
	enum compression compression;
	struct unpacker *unpacker; /* for the chunks of every CPU */
	struct dat_time time;
	uint32_t page_size;
	uint64_t first_options_end; /* or 0 */
	struct span uname, kallsyms, printk_formats, cmdlines, tgids;
	VEC(struct dat_buffer) buffers;
	VEC(struct dat_extent) extents;
	VEC(struct dat_drops) drops;
};

/* The first three members are set. On failure the file has all that came before the damage. */
int dat_file_parse(struct dat_file *file, struct diag *diag);
/* Has failed already if the offset is outside the file. */
struct cursor dat_file_at(const struct dat_file *file, uint64_t offset);
uint64_t dat_file_offset(const struct dat_file *file, const struct cursor *cursor);
void dat_file_free(struct dat_file *file);
