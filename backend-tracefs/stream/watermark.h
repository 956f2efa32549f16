/*
 * watermark.h - finds a time up to which every record has been written.
 *
 * That takes an RCU grace period, which is longest when the machine is busy and the buffers fill
 * fastest. So another thread waits for it, and the reader stays free to empty them.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "dcore/base/diag.h"

struct watermark;

struct watermark *watermark_create(struct diag *diag);
/* Takes NULL. */
void watermark_free(struct watermark *watermark);
int32_t watermark_thread_id(const struct watermark *watermark);

/* Returns the present time. */
uint64_t watermark_ask(struct watermark *watermark);
/* Whether every record up to that time has been written. It waits a few milliseconds at most. */
bool watermark_wait(struct watermark *watermark);
