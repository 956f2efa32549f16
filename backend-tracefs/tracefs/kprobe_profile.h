/* kprobe_profile.h - the kernel's count of the hits that each kprobe has missed. */
#pragma once

#include "backend-tracefs/tracefs/files.h"

/* -1 if there is no such kprobe. `profile` starts empty, and keeps the file for later calls. */
int64_t kprobe_misses(struct tracefs_instance *tracefs, struct strbuf *profile, const char *name);
