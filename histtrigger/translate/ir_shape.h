/* ir_shape.h - questions about the form of an expression or a statement. */
#pragma once

#include "dcore/ir/ir.h"

bool ir_is_fact(const struct ir *node, enum fact fact);
bool ir_is_zero(const struct ir *node);
/* Whether it can neither fault nor change anything. */
bool ir_is_quiet(const struct ir *node);
/* Whether the statements call exit(), and none of them can fail. */
bool ir_always_exits(const struct ir *body);
