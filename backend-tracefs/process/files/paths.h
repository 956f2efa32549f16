/* paths.h - copies the struct path that a clause gives to d_path(). */
#pragma once

#include "backend-tracefs/capture/path_reader.h"
#include "backend-tracefs/process/files/mounts.h"

/* It is freed with the plan. */
struct path_reader *path_reader_create(struct plan *plan, struct mounts *mounts);
