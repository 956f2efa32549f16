/* byte_range.h - a run of bytes in memory, copied by as many fetches as the kernel needs. */
#pragma once

#include "backend-tracefs/capture/tap.h"

struct byte_range;

/* Nothing shows whether they could be read; see memory.h for checked reads. */
const struct byte_range *tap_fetch_bytes(struct tap *tap, struct place place, uint32_t size);
const struct byte_range *tap_fetch_bytes_in(struct tap *tap, enum part_role role,
					    struct place place, uint32_t size);
/* NULL if an optional part did not come. The bytes last until the next hit. */
const uint8_t *hit_range(const struct hit *hit, const struct byte_range *range);
