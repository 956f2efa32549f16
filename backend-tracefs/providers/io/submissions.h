/*
 * submissions.h - finds the file of a transfer, which no block event tells.
 *
 * Cached data has it in its first page's mapping, and direct I/O in its request. Either is noted
 * in the thread that submits, just before the block layer's first event.
 */
#pragma once

#include "backend-tracefs/process/files/mounts.h"
#include "backend-tracefs/providers/io/transfers.h"

struct submissions;

struct submissions *submissions_plan(struct plan *plan, struct mounts *mounts, struct diag *diag);
/* Has transfers say whether they are direct or paged. */
int submissions_tell_kinds(struct submissions *submissions, struct plan *plan, struct diag *diag);
/* Takes NULL. */
void submissions_free(struct submissions *submissions);
/* For a hit of block_bio_remap. One just before a bio is queued shows its partition. */
void submissions_remap(struct submissions *submissions, const struct hit *hit, uint32_t from);
/* Sets the file and offset of the transfer that this hit queues. False if they may be lost. */
bool submissions_claim(struct submissions *submissions, const struct hit *hit,
		       struct transfer *transfer);
