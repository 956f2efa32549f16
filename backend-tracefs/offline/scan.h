/* scan.h - what only a pass over a recording's records can tell. */
#pragma once

#include "backend-tracefs/offline/input/capture_file.h"

/* A reading for the replay, which spares the questions below from reading the same again. */
struct stream *scan_open_stream(struct capture_file *capture, size_t index);

bool scan_holds(struct recording *recording, const struct event_format *event);
const struct listed_thread *scan_find_thread(struct recording *recording, int32_t tid);
int scan_check(struct recording *recording, struct diag *diag);
void scan_each_record(struct recording *recording, const struct event_format *event,
		      record_visitor *visit, void *context);
void scan_free(struct scan *scan);
