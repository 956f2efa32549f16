/* imports.h - the slots through which an object calls functions that the loader finds for it. */
#pragma once

#include "backend-tracefs/user/instructions.h"

enum {
	STUB_SECTIONS = 4
};

struct import {
	uint64_t slot;
	const char *name;  /* NULL for an IFUNC of the object's own */
	uint64_t resolver; /* of that */
};

struct imports {
	struct object *object;
	VEC(struct import) by_slot;
	struct code_range stubs[STUB_SECTIONS];
	struct table stub_slots; /* by address, for those that have been asked about */
};

void imports_read(struct imports *imports, struct object *object);
void imports_free(struct imports *imports);
bool imports_hold_stub(const struct imports *imports, uint64_t address);
/* What a call or a jump reaches, through the PLT or straight through its slot; or NULL. */
const struct import *imports_find(struct imports *imports, uint64_t target, uint64_t slot);
