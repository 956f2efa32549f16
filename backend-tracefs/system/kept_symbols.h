/*
 * kept_symbols.h - keeps what searches of kallsyms have found, for later runs in the same boot.
 *
 * The kernel formats every symbol before the one that is wanted, and all of them to show that a
 * name is absent or unique. An answer holds until a module comes or goes, so it is filed under the
 * set of modules. An address is kept as its distance from _stext, which each run must be able to
 * see:
 *
 *     symbols 6c1f0e2b9a7d4e55 first *`fd_install = 0 3f1a20 1 vmlinux fd_install
 */
#pragma once

#include "backend-tracefs/kernel/kernel_symbols.h"
#include "backend-tracefs/system/boot_cache.h"

/* `modules` is the path of /sys/module. The cache must last as long as the symbols are searched. */
void kept_symbols_attach(struct kernel_symbols *symbols, struct boot_cache *cache,
			 const char *modules);
