/* stage.h - the thread on which views run, and the queue that brings them samples. */
#pragma once

#include "viz/view.h"

struct stage;

/* The views stay the caller's, who must not touch their ledgers until the stage is closed. */
struct stage *stage_open(struct view *const *views, size_t count, struct diag *diag);
/* The thread's id, which the tracer must not trace. */
int32_t stage_thread(const struct stage *stage);
/* Takes over what the sample holds. Only with `may_wait` does it wait for views that are behind. */
void stage_send(struct stage *stage, const struct sample *sample, bool may_wait);
/* Fails if a view has. */
int stage_check(struct stage *stage, struct diag *diag);
/* Waits until the views are done. They are told of the error that the diag holds, if any. */
int stage_close(struct stage *stage, struct diag *diag);
