/*
 * sums.h - the routes to memory whose address is a base plus a number that the probe computes.
 *
 * A fetch cannot add two values. So a hist trigger adds them, or else every place that the sum may
 * be is copied, and the VM finds among the copies the address that it computes. A route that
 * guesses reads only within an array, or less than a page from the true address, so it cannot pass
 * the guard page before a device's registers. It follows no pointer that lies outside an array.
 */
#pragma once

#include "backend-tracefs/capture/locate.h"

struct sum_need {
	const struct sum *sum;
	struct plan *plan;
	struct tap *tap; /* NULL where no probe can be added */
	struct site site;
	uint32_t size;	  /* of the read at the sum */
	bool is_followed; /* that read gives a pointer or an index for another */
	location_list bases;
	location_list indexes; /* each one's base is the value of i; none if it cannot be fetched */
};

/* Appends the locations of the first route that serves. */
int locate_sum(const struct sum_need *need, location_list *found, struct diag *diag);
