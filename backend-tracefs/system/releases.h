/* releases.h - what is decided by the kernel's version, because a trial could crash it. */
#pragma once

#include <stdbool.h>

/*
 * `release` is as `uname -r`. Debian's and Ubuntu's hide the stable version, which is then the last
 * word of `signature`. Elsewhere that is empty.
 */
bool eprobes_may_crash(const char *release, const char *signature);
/* Whether a string of over 4 KiB overruns a uprobe's buffer. */
bool uprobe_strings_may_overrun(const char *release, const char *signature);
