/* jit_map.h - names for generated code, from the /tmp/perf-PID.map that a runtime writes. */
#pragma once

#include "dcore/host/host.h"

struct jit_map;

/* Opens the file now if it is there, so that it outlasts the process's mount namespace. */
struct jit_map *jit_map_create(int32_t pid);
/* The same file, for another thread to read. */
struct jit_map *jit_map_twin(const struct jit_map *map);
void jit_map_free(struct jit_map *map);
/*
 * Reads what has been added to the file first. Returns false if the address is in no entry, or if
 * the file is past a limit: what cannot be read might overrule the rest.
 */
bool jit_map_name(struct jit_map *map, uint64_t address, struct symbol_name *name);
