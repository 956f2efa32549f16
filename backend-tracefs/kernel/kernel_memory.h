/* kernel_memory.h - reads the running kernel's memory, for clauses that have no record. */
#pragma once

#include <stdint.h>

#include "dcore/base/diag.h"

struct kernel_memory;

struct kernel_memory *kernel_memory_open(struct diag *diag);
void kernel_memory_close(struct kernel_memory *memory);
/* Returns how many bytes could be read, up to the first that is not mapped. */
size_t kernel_memory_read(struct kernel_memory *memory, uint64_t address, void *bytes, size_t size);
