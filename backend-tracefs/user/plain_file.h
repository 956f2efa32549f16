/* plain_file.h - opens a path that another user may control. */
#pragma once

#include <sys/stat.h>

/*
 * Returns a descriptor for reading, and fills `about`; or -1 unless the file is one that holds
 * data. To open a device or one of the kernel's own files can do things, and a FIFO would block.
 * `flags` is 0 or O_NOFOLLOW.
 */
int open_plain_file(const char *path, int flags, struct stat *about);
