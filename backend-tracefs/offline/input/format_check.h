/*
 * format_check.h - keeps damaged format files from libtraceevent. Its parser crashes on some: in
 * 1.7.1, on a control character between the brackets of "field:int a[6];".
 */
#pragma once

#include "backend-tracefs/offline/input/span.h"

/* A copy for the library, or NULL if the layout is not written as a kernel writes it. */
char *format_make_safe(struct span text);
