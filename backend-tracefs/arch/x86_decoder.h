/* x86_decoder.h - where an x86 instruction leads, and whether the kernel can probe it. */
#pragma once

#include "backend-tracefs/arch/instruction_set.h"

bool x86_decode(struct code_cursor *cursor, struct instruction *instruction);
bool x86_decode_32(struct code_cursor *cursor, struct instruction *instruction);
