/* usdt_site.h - one place of a static probe: its arguments as the note gives them, and their
 * values. */
#pragma once

#include "backend-tracefs/providers/program/programs.h"
#include "backend-tracefs/user/notes.h"

enum {
	MOST_NOTE_ARGUMENTS = 16
};

struct signature usdt_site_signature(struct arena *arena, const struct probe_note *note);
/* Plans the site too. */
int usdt_site_bind(struct plan *plan, const struct enabled_probe *probe,
		   const struct probe_note *note, struct binding *binding, struct diag *diag);
int usdt_site_plan(struct plan *plan, const struct enabled_probe *probe,
		   const struct probe_note *note, struct diag *diag);
