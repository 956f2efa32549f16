/*
 * companion.h - what a probe in a program cannot fetch, fetched by the kernel on its behalf.
 *
 * A uprobe reads only the process's memory, and one that is opened through perf has no triggers.
 * But its record passes through perf_tp_event(), in the same thread and just before the sample is
 * taken. A kprobe there can read kernel memory and feed hist variables. It knows the records that
 * it is for by their first field, the mark.
 *
 * A companion is the tap of such a kprobe. It keeps its last hit until the sample has been heard.
 */
#pragma once

#include "backend-tracefs/capture/tap.h"

/* What a companion's events must fetch, for its filter to test. A uretprobe's mark is a word later.
 */
#define COMPANION_FETCH "mark=+16($arg3):x64 rmark=+24($arg3):x64"

/* NULL unless the site is a companion's. */
static inline const char *companion_filter(struct site site)
{
	return site.kind == SITE_FUNCTION ? site.system : NULL;
}

/* Gives a program's tap its mark, before any other fetch. `index` is its place in sampled_taps. */
void companion_mark(struct tap *tap, size_t index);
/* That index, from a record of the tap whose mark this is or of one that shares its event. */
uint32_t marked_index(const struct capture *mark, const uint8_t *record);

/* Where the kernel sees the hits of this tap alone. */
struct site companion_site(const struct tap *tap);
/* Spells one of the tap's fetch expressions for that site. */
const char *companion_relay(struct tap *tap, const char *expression);

/* The tap at that site, and one that sees the hits of all programs. NULL if it cannot be had. */
struct tap *plan_own_companion(struct tap *tap, struct loc loc, struct diag *diag);
struct tap *plan_shared_companion(struct tap *tap, struct loc loc, struct diag *diag);

/* The companion's hit for a hit of the program's. NULL if it was lost. */
const struct hit *companion_hit(const struct tap *companion, const struct hit *hit);
/* Whether the hit came while the tap's companions were not yet on, or no longer. */
bool lacks_companion(const struct tap *tap, const struct hit *hit);
/* To be called once a program's hit has been heard. */
void companions_dismiss(const struct tap *tap, const struct hit *hit);
