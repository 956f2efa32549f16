/* errors.h - reports the first errors at each place in full, and then only how many there were. */
#pragma once

#include "dcore/base/table.h"
#include "dcore/output/printer.h"

/* It is ready when zeroed. */
struct error_log {
	struct table places;
	VEC(struct error_place *) in_order;
};

/* `place` is any address that stands for the statement. */
void error_log_add(struct error_log *log, struct printer *printer, const void *place,
		   const struct clause_error *error);
/* Tells of those that have been held back since the last call. */
void error_log_report(struct error_log *log, struct printer *printer);
void error_log_free(struct error_log *log);
