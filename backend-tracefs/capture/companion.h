/*
 * companion.h - what a probe in a program cannot fetch, fetched by the kernel on its behalf.
 *
 * A uprobe reads only the process's memory, and one that is opened through perf has no triggers.
 * But its record passes through perf_tp_event(), in the same thread and just before the sample is
 * taken. A kprobe there can read kernel memory and feed hist variables. It knows the records that
 * it is for by their first field, the mark.
 *
 * Before Linux 5.16 that function takes no kprobe. The site is then perf_misc_flags(), which is
 * called a little later, and the record is found through a register that a self-test names.
 *
 * A companion is the tap of such a kprobe. It keeps its last hit until the sample has been heard.
 */
#pragma once

#include "backend-tracefs/capture/tap.h"

/* Appends what a companion's events must fetch, for its site's filter to test. */
void companion_list_marks(struct speller *speller, struct strbuf *fetches);

/* Gives a program's tap its mark, before any other fetch. `index` counts the run's sampled taps. */
void companion_mark(struct tap *tap, size_t index);
/* That index, from a record of the tap whose mark this is or of one that shares its event. */
uint32_t marked_index(const struct capture *mark, const uint8_t *record);

/* Where the kernel sees the hits of this tap alone. */
struct site companion_site(const struct tap *tap);
/* Whether it is in a 32-bit program's memory, where a 64-bit kernel's uprobe cannot follow it. */
bool is_short_pointer(const struct plan *plan, const struct fetch *fetch);
/* How that site reads a value that the tap fetches. */
const struct fetch *companion_relay(struct tap *tap, const struct fetch *fetch);

/* The tap at that site, and one that sees the hits of all programs. NULL if it cannot be had. */
struct tap *plan_own_companion(struct tap *tap, struct loc loc, struct diag *diag);
struct tap *plan_shared_companion(struct tap *tap, struct loc loc, struct diag *diag);
/* Why this system can give a uprobe no companion, or NULL. */
const char *companion_obstacle(struct plan *plan);
size_t companion_count(const struct plan *plan);

/* For a companion at another site: see iterator.h. The last two do as those below, and take NULL.
 */
struct tap *plan_companion(struct plan *plan, struct site site, struct loc loc, struct diag *diag);
bool companion_is_off(const struct tap *companion, const struct hit *hit);
void companion_dismiss(const struct tap *companion, int cpu);

/* The companion's hit for a hit of the program's. NULL if it was lost. */
const struct hit *companion_hit(const struct tap *companion, const struct hit *hit);
/* Whether the hit came while the tap's companions were not yet on, or no longer. */
bool lacks_companion(const struct tap *tap, const struct hit *hit);
/* To be called once a program's hit has been heard. */
void companions_dismiss(const struct tap *tap, const struct hit *hit);
