/* path_reader.h - how a plan copies what a struct path stands for: the reads in SPACE_PATHS. */
#pragma once

#include "backend-tracefs/capture/tap.h"

struct path_capture {
	/* Its bytes last until the next hit. False if the path could not be read. */
	bool (*snapshot)(struct path_capture *capture, const struct hit *hit,
			 struct snapshot *snapshot);
};

struct path_reader {
	/* A request that cannot be met sets the tap's refusal. */
	struct path_capture *(*plan)(struct path_reader *reader, struct tap *tap,
				     struct place path);
};
