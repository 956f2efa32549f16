/*
 * arm_unwind.h - finds a frame's caller from a 32-bit Arm object's .ARM.exidx.
 *
 * Its entries say how to undo a whole prologue, so they are true only in a function's body.
 */
#pragma once

#include "backend-tracefs/user/frame_rules.h"

/* As frame_rules_step(). */
enum frame_step arm_unwind_step(struct object *object, uint64_t address, struct frame *frame);
