/*
 * family.h - a process whose code is probed, and under --follow its descendants.
 *
 * Children could inherit the process's perf events. But the kernel swaps such copies between
 * relatives, and takes the uprobes out of one when another exits. So a family's uprobes are in
 * every process that maps the file, and this says whose hits count.
 */
#pragma once

#include "backend-tracefs/capture/run.h"

struct family {
	int32_t root;
	struct table *members; /* of struct relative, by pid; NULL unless it is followed */
	bool has_children, has_fired;
	bool lacks_forks; /* records of them were lost */
};

/* The one family of a process. A plan that extends another must find it there. */
struct family *plan_family(struct plan *plan, int32_t root);
/* For the records of a watch on the root alone, if it is not followed. */
void family_hear_root(struct family *family, const struct perf_event_header *record);
/* As of the record that is being run. */
bool family_has(const struct family *family, int32_t pid);

/* Once the watches have started. */
void families_seed(const struct plan *plan);
/* False only if it is followed and has a process left. */
bool family_has_ended(const struct plan *plan, int32_t root);
/* Whether a member has gone, and the stream has yet to pass that time. */
bool families_need_round(const struct plan *plan);
/* Tells if the process is not followed, has had children, and has fired no probe. */
void family_report(const struct plan *plan, int32_t root, struct printer *printer);
