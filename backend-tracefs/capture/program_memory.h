/*
 * program_memory.h - knows which bytes a uprobe really copied.
 *
 * A uprobe's fetch brings pages in, and gives zeros where there is none to bring. A string at the
 * address would be a witness, but a long one overruns the uprobe's one page. So a witness loads the
 * word at the address, and asks for a string far beyond where that points. If the load fails, the
 * field keeps the length that was set aside; if it succeeds, the string fails and has length 0.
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
