/* scan.h - what only a pass over a recording's records can tell. */
#pragma once

#include "backend-tracefs/offline/input/capture_file.h"

bool scan_holds(struct recording *recording, const struct event_format *event);
void scan_list_threads(struct recording *recording);
int scan_check(struct recording *recording, struct diag *diag);
void scan_each_record(struct recording *recording, const struct event_format *event,
		      record_visitor *visit, void *context);
void scan_free(struct scan *scan);
