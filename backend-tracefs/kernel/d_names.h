/* d_names.h - the kernel's types and `symbols, as the compiler looks them up. */
#pragma once

#include "dcore/probe/provider.h"

/* To be copied into a struct system, which its functions then find. */
extern const struct kernel_names d_names;
