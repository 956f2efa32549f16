/* notes.h - the static probes that a file describes in SystemTap's notes. */
#pragma once

#include "backend-tracefs/user/object.h"

struct probe_note {
	uint64_t address;
	uint64_t semaphore; /* its address, or 0 */
	/* Spelled as in D, with a hyphen for two underscores. */
	const char *provider, *name;
	const char *arguments; /* "-4@%eax 8@8(%rbx)" */
};

typedef VEC(struct probe_note) probe_note_list;

/* The text lasts as long as the object. */
void object_probe_notes(struct object *object, probe_note_list *notes);
