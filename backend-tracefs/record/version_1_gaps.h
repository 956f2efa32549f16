/*
 * version_1_gaps.h - where a version 1 recording may lack firings.
 *
 * It has no entries for gaps, only the reports of drops, which came once a second. So a gap is
 * taken to run from the report before one with drops up to the report after it.
 */
#pragma once

#include "backend-tracefs/offline/dat/additions.h"
#include "dcore/base/vec.h"

struct version_1_gaps {
	VEC(bool) has_drops; /* by report */
	size_t reports;	     /* that have been replayed; the caller's to advance */
};

void version_1_gaps_find(struct version_1_gaps *gaps, const struct additions *additions);
bool version_1_gaps_is_open(const struct version_1_gaps *gaps);
