/* view_thread.h - the thread on which views run, and the queue that brings them samples. */
#pragma once

#include "viz/view.h"

struct view_thread;

/* The views stay the caller's, who must not touch their histories until the thread is closed. */
struct view_thread *view_thread_open(struct view *const *views, size_t count, struct diag *diag);
/* The thread's id, which the tracer must not trace. */
int32_t view_thread_id(const struct view_thread *thread);
/* Takes over what the sample holds. It never waits. */
void view_thread_send(struct view_thread *thread, const struct sample *sample);
/* About how many bytes are in the samples that the views have yet to finish with. */
size_t view_thread_backlog(struct view_thread *thread);
/* Waits until that is no more than `most`. */
void view_thread_wait(struct view_thread *thread, size_t most);
/* Fails if a view has. */
int view_thread_check(struct view_thread *thread, struct diag *diag);
/* Waits until the views are done. They are told of the error that the diag holds, if any. */
int view_thread_close(struct view_thread *thread, struct diag *diag);
