/* feature_trials.h - uses each feature once, with a known answer, for `dtracefs doctor`. */
#pragma once

#include "backend-tracefs/system/trial.h"

trial_body try_tracepoint, try_raw_syscall_events, try_syscall_events, try_kprobes, try_eprobe,
	try_hist_trigger, try_function_tracer, try_graph_tracer, try_stack_trace, try_uprobe;
/* The subject is a struct counter, which must give a sample within a second of work. */
trial_body try_sampling;
