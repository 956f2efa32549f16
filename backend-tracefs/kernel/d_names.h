/* d_names.h - the kernel's types and `symbols, as the compiler looks them up. */
#pragma once

#include "backend-tracefs/kernel/system.h"

/* To be copied into a struct system, which its functions then find. */
extern const struct kernel_names d_names;

/* Whether it is a per-CPU variable's, which becomes an address once a CPU's offset is added. */
bool is_per_cpu_address(struct system *system, uint64_t address);
