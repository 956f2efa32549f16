/* huge.h - memory that is read all over, where misses of the TLB would be much of the cost. */
#pragma once

#include "dcore/base/alloc.h"

/* As xcalloc(). If it is large, the kernel is asked for huge pages. */
NEVER_NULL void *huge_calloc(size_t count, size_t size);
