/*
 * unpacker.h - unpacks chunks on a second thread, ahead of the one thread that reads them.
 *
 * The reader does not wait while a chunk is queued: it takes a share of the work. So nothing
 * depends on the second thread, which starts only once there is enough for it to do.
 */
#pragma once

#include "backend-tracefs/offline/dat/chunk.h"

struct unpacker;

struct unpacker *unpacker_create(enum compression compression);
/* Every chunk must have been finished. */
void unpacker_free(struct unpacker *unpacker);

/* The chunk is the unpacker's until unpacker_finish() returns. */
void unpacker_add(struct unpacker *unpacker, struct chunk *chunk);
void unpacker_finish(struct unpacker *unpacker, const struct chunk *chunk);
