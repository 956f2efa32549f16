/* census.h - what only a pass over a recording's records can tell. */
#pragma once

#include "backend-tracefs/offline/input/capture_file.h"

bool census_holds(struct recording *recording, const struct event_format *event);
void census_list_threads(struct recording *recording);
int census_check(struct recording *recording, struct diag *diag);
void census_each_record(struct recording *recording, const struct event_format *event,
			record_visitor *visit, void *context);
void census_free(struct census *census);
