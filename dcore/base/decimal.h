/* decimal.h - integers as text, in a fraction of the time that printf takes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "dcore/base/strbuf.h"

/* As %*d, or %*u: a negative width pads on the right. */
void decimal_add(struct strbuf *out, int64_t number, bool is_signed, int width);
/* Of a signed number, with no padding. */
int decimal_length(int64_t number);
