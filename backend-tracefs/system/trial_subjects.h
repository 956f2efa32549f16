/* trial_subjects.h - places that a trial can probe in any kernel, and how to pass through them. */
#pragma once

#include "backend-tracefs/system/trial.h"

/* Modules call it, so no kernel has inlined or renamed it. Its first argument is a descriptor. */
#define TRIAL_FUNCTION "fd_install"
#define TRIAL_NAME "dtracefs-trial"

enum {
	UNMAPPED_ADDRESS = 2048
};

/* Returns that descriptor, which has been closed again. */
int call_trial_function(void);
/* Fires task:task_rename, with TRIAL_NAME. */
void rename_trial(void);
/* "/proc/self/exe:0x1234": a function that nothing calls but pass_trial_uprobe(). */
const char *trial_uprobe_place(struct trial *trial);
void pass_trial_uprobe(void);
