/* operand.h - turns x86-64 assembler operands into fetch expressions. */
#pragma once

#include "backend-tracefs/user/object.h"
#include "dcore/base/strbuf.h"

/* The kernel's name for the register that "eax" or "r8b" is the low part of, or NULL. */
const char *register_fetch_name(const char *name, size_t length);
/*
 * Appends the fetch for an operand such as "%eax", "$5", "-8(%rbp)" or "total+4(%rip)" of the
 * instruction at `address`. Returns false if no fetch can express it.
 */
bool operand_fetch(struct strbuf *fetch, const char *operand, struct object *object,
		   uint64_t address);
