/* kernel_stack.h - reads the stack record that follows an event, without the tracer's frames. */
#pragma once

#include "backend-tracefs/capture/tap.h"

struct kernel_stack;

/* NULL if the system has no stack records. */
const struct event_format *kernel_stack_format(struct system *system);
struct kernel_stack *kernel_stack_create(struct system *system);
void kernel_stack_free(struct kernel_stack *stack);
/*
 * The frames last until the next call. As in DTrace, a probed function is not among them.
 * `link` is its caller if the record lacks that, or else 0.
 */
struct stack_trace kernel_stack_decode(struct kernel_stack *stack, struct site site,
				       struct hit_part record, uint64_t link);
