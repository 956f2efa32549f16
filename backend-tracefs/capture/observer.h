/* observer.h - someone who sees every one of the kernel's records that a run goes through. */
#pragma once

#include "backend-tracefs/stream/record_source.h"

struct observer {
	/* In time order. The tables are as they were just before the record. */
	void (*see)(struct observer *observer, const struct record_source *source,
		    const struct record *record);
	/* A source's records are missing from its last one on; or its next one ends that. */
	void (*set_gap)(struct observer *observer, const struct record_source *source,
			bool is_open);
};
