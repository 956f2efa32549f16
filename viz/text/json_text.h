/* json_text.h - any bytes as a JSON string. */
#pragma once

#include "dcore/base/strbuf.h"

/* A byte that is no part of a character becomes the four characters of its C escape. */
void json_add_text(struct strbuf *out, const char *text, size_t length);
