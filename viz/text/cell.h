/* cell.h - text as a field of CSV that a spreadsheet shows as that text, and never evaluates. */
#pragma once

#include "dcore/base/strbuf.h"

/* `label` is one of label.h. The frames of a stack are joined by semicolons. */
void cell_add_label(struct strbuf *out, const char *label);
