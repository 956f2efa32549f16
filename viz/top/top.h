/* top.h - --top: the aggregations as they change, on a full screen or as plain text. */
#pragma once

#include <stdio.h>

#include "viz/view.h"

/*
 * Call it on the tracing thread. The screen opens with the first sample, and closes when the user
 * quits, which sends this process SIGINT, or when the run is interrupted.
 */
struct view *top_screen_create(const struct subject *subject);
/* Prints each frame's tables to `out`, and at the end the totals. */
struct view *top_plain_create(const struct subject *subject, FILE *out);
