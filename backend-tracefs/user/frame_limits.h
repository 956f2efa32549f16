/*
 * frame_limits.h - keeps from libdw unwind programs that would take all of the memory.
 *
 * The library makes room for any register that a program names, and copies all of them for each
 * state that it remembers. So a few bytes can ask for gigabytes.
 */
#pragma once

#include <gelf.h>
#include <stdbool.h>

/* Bytes that are loaded at an address. */
struct loaded_bytes {
	void *bytes; /* NULL if there are none */
	size_t size;
	uint64_t address;
};

/* Of a 64-bit file's .eh_frame, as it is read in order and as its .eh_frame_hdr leads into it. */
bool frame_programs_fit(Elf *elf, struct loaded_bytes frames, struct loaded_bytes index);
