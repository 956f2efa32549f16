/* explain.h - prints a finished plan, for --explain. */
#pragma once

#include <stdio.h>

#include "histtrigger/pushdown.h"

void explain(const struct pushdown *pushdown, FILE *out);
