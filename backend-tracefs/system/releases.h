/* releases.h - what is decided by the kernel's version, because to try it could crash the kernel.
 */
#pragma once

#include <stdbool.h>

/*
 * `release` is as `uname -r`. Ubuntu's hides the stable version, which is the last word of its
 * /proc/version_signature; elsewhere `signature` is empty.
 */
bool eprobes_may_crash(const char *release, const char *signature);
