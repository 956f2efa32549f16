/* unpack.h - takes compression, archives and UTF-16 off a capture, telling each by its content. */
#pragma once

#include "backend-tracefs/offline/input/capture_file.h"

/*
 * Replaces the capture's file with a temporary one that holds what is inside, and names the
 * packing. If that ends early, what it has is kept, and `cut` says where it ended.
 */
int unpack_capture(struct capture_file *capture, struct diag *cut, struct diag *diag);
