/* probe_file.h - gives a probe's clauses a file, to translate into a fileinfo_t. */
#pragma once

#include <limits.h>

#include "backend-tracefs/process/files/file_capture.h"
#include "backend-tracefs/providers/stable.h"

#define FILE_ARGUMENT(from) TRANSLATED_ARGUMENT(from, "struct __probe_file *", "fileinfo_t *")

enum {
	NO_OFFSET = -1
};

/* D's struct __probe_file. */
struct probe_file {
	int64_t offset, flags;
	char name[NAME_MAX + 1], system[NAME_MAX + 1];
	char folder[PATH_MAX], path[PATH_MAX], mount[PATH_MAX];
};

/* Fills `memory`, and returns its address for the firing. `file` is NULL if there is none. */
uint64_t probe_file_add(struct extractor *extractor, struct probe_file *memory,
			const struct file *file, int64_t offset);
/* Reports, at the probe, why its file cannot be captured. Returns -1. */
int probe_file_refuse(const struct enabled_probe *probe, const struct diag *cause,
		      struct diag *diag);
