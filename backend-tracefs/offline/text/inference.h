/* inference.h - guesses the fields of an event that we do not know, from how it is printed. */
#pragma once

#include "backend-tracefs/offline/text/radix.h"
#include "backend-tracefs/offline/text/text_event.h"

/* Adds each "key=value", "key = value," or "key 12" in the text. */
void infer_fields(struct span text, struct radix_rule rule, struct text_event *event);
