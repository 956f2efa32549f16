/* format_check.h - keeps damaged format files from libtraceevent, whose parser crashes on them. */
#pragma once

#include "backend-tracefs/offline/input/span.h"

/* A copy for the library, or NULL if the layout is not written as a kernel writes it. */
char *format_make_safe(struct span text);
