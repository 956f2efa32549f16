/* recording_dump.h - everything that a recording yields, as text that a test can compare. */
#pragma once

#include "backend-tracefs/offline/input/recording.h"

/* Opens a copy of the bytes as a file. */
struct recording *recording_from_bytes(const void *bytes, size_t size, struct diag *diag);

/*
 * A line for each record, source by source: "BUFFER.CPU TIME TID SYSTEM/EVENT FIELD=VALUE...".
 * A loss is "lost N", and a failure is its message.
 */
void recording_dump(struct recording *recording, struct strbuf *out);
