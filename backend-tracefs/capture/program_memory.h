/*
 * program_memory.h - knows which bytes a uprobe really copied.
 *
 * A uprobe's fetch brings pages in, and gives zeros where there is none to bring. So bytes that are
 * not all zero were read, and zeros need a witness. A string at the address would be one, but a
 * long string overruns the uprobe's one-page buffer. There are two other routes:
 *
 * - A string that lies behind the word at the address: -2147483648(+1(%di)):string. If the word
 *   cannot be loaded, the field keeps the length that was set aside. If it can, the string fails
 *   and has length 0. The word is out of line and the offset is large, so that the two do not add
 *   up to an address even where the memory holds pointers.
 * - Before Linux 6.5 both have length 0, and until 6.12 a hostile program could still supply a long
 *   string. There the probe's companion reads the address as a kprobe does (memory.h), once the
 *   uprobe has brought the page in.
 *
 * With neither, zeros count as unreadable.
 */
#pragma once

#include "backend-tracefs/capture/place.h"

struct program_witnesses;

const struct program_witnesses *tap_witness_range(struct tap *tap, struct place place,
						  uint32_t size);
/* As tap_room_after(), for the longest witness of a read at the place. */
int program_witness_room(const struct tap *tap, struct place place);
/* Adds what the witnesses need after them. It must be the tap's last fetch. */
void tap_end_witnesses(struct tap *tap);
/* Cuts the snapshot to what could be read. Returns false if that is nothing. */
bool trim_to_witnessed(const struct hit *hit, const struct program_witnesses *witnesses,
		       struct snapshot *snapshot);
