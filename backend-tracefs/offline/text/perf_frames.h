/*
 * perf_frames.h - turns the frames that perf has named into stand-in addresses, which resolve to
 * the same names. A frame with no function goes by the address that perf printed.
 */
#pragma once

#include "backend-tracefs/offline/text/conversion.h"

struct perf_frames {
	struct table user_symbols; /* of their addresses, by module and function */
	VEC(uint64_t) addresses;   /* of the last stack: the kernel's, then the process's */
	size_t kernel_depth;
	struct strbuf key;
};

/* `lines` has a frame on each. False if one is not understood. */
bool perf_frames_read(struct perf_frames *frames, struct conversion *conversion, struct span lines);
void perf_frames_free(struct perf_frames *frames);
