/*
 * recorder.h - saves a live run, so that a replay prints the same bytes.
 *
 * It stands between the VM and all the rest, and saves what passes: each firing, and each answer
 * about it. So a replay needs neither the providers nor the tables, files and kernel behind them.
 * The kernel's own records are saved too, for trace-cmd and for other scripts.
 */
#pragma once

#include "backend-tracefs/engine/backend.h"
#include "dcore/compile.h"

struct recorder *recorder_create(struct backend *backend, const char *path);
void recorder_free(struct recorder *recorder);
struct host *recorder_host(struct recorder *recorder);
struct run_listener *recorder_listener(struct recorder *recorder);

/* These are called in this order. The file is not touched before recorder_open(). */
void recorder_watch(struct recorder *recorder, struct compile_request *request);
void recorder_join(struct recorder *recorder, struct plan *plan);
/* Once the plan has its VM and printer. From now on the printer's flush fails if a write has. */
int recorder_open(struct recorder *recorder, struct diag *diag);
/* Once nothing more will be printed. */
int recorder_finish(struct recorder *recorder, struct diag *diag);
