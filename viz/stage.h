/* stage.h - the thread on which views run, and the queue that brings them samples. */
#pragma once

#include "viz/view.h"

struct stage;

/* The views stay the caller's, who must not touch their ledgers until the stage is closed. */
struct stage *stage_open(struct view *const *views, size_t count, struct diag *diag);
/* The thread's id, which the tracer must not trace. */
int32_t stage_thread(const struct stage *stage);
/* Takes over what the sample holds. It never waits. */
void stage_send(struct stage *stage, const struct sample *sample);
/* About how many bytes are in the samples that the views have yet to finish with. */
size_t stage_backlog(struct stage *stage);
/* Waits until that is no more than `most`. */
void stage_wait(struct stage *stage, size_t most);
/* Fails if a view has. */
int stage_check(struct stage *stage, struct diag *diag);
/* Waits until the views are done. They are told of the error that the diag holds, if any. */
int stage_close(struct stage *stage, struct diag *diag);
