/* x86_decoder.h - x86-64's hooks that need Zydis. A static build has x86_decoder_absent.c. */
#pragma once

#include "backend-tracefs/arch/instruction_set.h"

bool x86_decode(struct code_cursor *cursor, struct instruction *instruction);
bool x86_can_probe(struct code_cursor *cursor);
const char *x86_lacks_decoder(void);

/* Whether the kernel refuses to step an instruction with this one-byte opcode, or this prefix. */
bool x86_opcode_is_refused(uint8_t opcode);
bool x86_prefix_is_refused(uint8_t prefix);
