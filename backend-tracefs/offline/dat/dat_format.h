/* dat_format.h - the numbers in a trace.dat, and in what --record adds to one. */
#pragma once

#include <stdint.h>

#define DAT_MAGIC "\027\010\104tracing"

/* A section has the number of the option that points to it. */
enum dat_option {
	OPTION_DONE = 0,
	OPTION_DATE = 1,
	OPTION_CPU_STATISTICS = 2,
	OPTION_BUFFER = 3,
	OPTION_CLOCK = 4,
	OPTION_UNAME = 5,
	OPTION_OFFSET = 7,
	OPTION_CPU_COUNT = 8,
	OPTION_TIME_SHIFT = 12,
	OPTION_TSC_TO_NANOSECONDS = 14,
	OPTION_PAGE_LAYOUT = 16,
	OPTION_FTRACE_FORMATS = 17,
	OPTION_EVENT_FORMATS = 18,
	OPTION_KALLSYMS = 19,
	OPTION_TASK_NAMES = 21,
	OPTION_BUFFER_TEXT = 22,
};

enum {
	SECTION_IS_COMPRESSED = 1,
	SECTION_HEADER_SIZE = 16,
	CHUNK_HEADER_SIZE = 8, /* its size packed, then unpacked */
};

#define ADDITIONS_MAGIC "dtracefs"
#define STREAM_LINE_ENDS "\r\n\032\n" /* which follow STREAM_MAGIC, and then the version */

enum {
	ADDITIONS_VERSION = 2,
	ADDITION_SECTION = 0xd7f5,
	ADDITION_HEADER_SIZE = SECTION_HEADER_SIZE + 12, /* with its kind, a check and its size */
	JUMP_SIZE = ADDITION_HEADER_SIZE + 8,
	LARGEST_ADDITION = 1 << 28,
	STREAM_HEADER_SIZE = 17,
};

enum addition_kind {
	ADDITION_STREAMS = 1,
	ADDITION_SETUP = 2,
	ADDITION_ENTRIES = 3,
	ADDITION_LAST = 4,
	ADDITION_THREADS = 5,
	ADDITION_JUMP = 6,   /* in a ring: where the next block is */
	ADDITION_UNUSED = 7, /* in a ring: where the next block will be written */
	ADDITION_MACHINE = 8,
	ADDITION_PAGES = 16, /* plus the stream's number */
};

/* Checks the two numbers that a reader trusts without unpacking the block. */
static inline uint32_t addition_check(uint32_t kind, uint64_t section_size)
{
	return ~(kind + (uint32_t)section_size);
}
