/*
 * boot_cache.h - remembers the results of self-tests and searches until the machine restarts.
 *
 * They are in /run/dtracefs-UID, or in /dev/shm for a user who cannot write there, a line each:
 *
 *     5b0f6a4e-7c1d-4a43-9f0e-2f1f6d0c8a11 fail kprobe ia32_sys_call
 *     5b0f6a4e-7c1d-4a43-9f0e-2f1f6d0c8a11 layout cred.uid = 4 4 0
 *
 * The first word is the boot's id. A file that anyone else could have written is ignored. Without a
 * file, the tests run each time.
 */
#pragma once

#include "dcore/base/strbuf.h"

enum verdict {
	NO_VERDICT,
	VERDICT_PASS,
	VERDICT_FAIL,
};

/* A zeroed one remembers nothing. */
struct boot_cache {
	char *path;
	struct strbuf boot, lines;
};

/* Uses the first of the folders, which end with NULL, where the file is safe or can be made. */
void boot_cache_open(struct boot_cache *cache, const char *const *folders);
void boot_cache_close(struct boot_cache *cache);
enum verdict boot_cache_find(const struct boot_cache *cache, const char *test);
/* Overrides an earlier verdict. */
void boot_cache_add(struct boot_cache *cache, const char *test, enum verdict verdict);
/* For a result that is more than a verdict. The text runs to a newline; or is NULL. */
const char *boot_cache_find_value(const struct boot_cache *cache, const char *key);
void boot_cache_add_value(struct boot_cache *cache, const char *key, const char *value);
