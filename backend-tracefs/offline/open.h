/* open.h - opens files of any format that --replay reads, telling it by their content. */
#pragma once

#include "backend-tracefs/offline/input/recording.h"

/* `path` is "-" for standard input. `watcher` may be NULL. */
struct recording *recording_open(const char *path, struct parse_watcher *watcher,
				 struct diag *diag);
/* One or more files as one recording, whose sources are all of theirs. */
struct recording *recording_open_all(const char *const *paths, size_t count,
				     struct parse_watcher *watcher, struct diag *diag);
