/* label.h - values as one line of valid UTF-8 with no control characters. */
#pragma once

#include "dcore/format/datum.h"

/* No label holds this, so it can go between the frames of a stack. */
#define FRAME_SEPARATOR "\n"
/* In a stack, what follows the module of a frame that has no symbol. */
#define UNNAMED_FUNCTION "?"

/* With C escapes, a backslash's too, so that texts that differ stay different. */
void label_text(struct strbuf *out, const char *text, size_t length);
/* A stack is its functions without offsets, outermost first. */
void label_datum(struct strbuf *out, struct host *host, const struct datum *datum);
/* Of a stack, its last frame; otherwise the label itself. */
const char *label_innermost(const char *label);
bool type_is_stack(const struct type *type);
bool type_has_kernel_frames(const struct type *type);
