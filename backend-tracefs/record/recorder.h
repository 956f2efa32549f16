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

/* These are called in this order. Only recorder_open() touches the file. */
void recorder_watch(struct recorder *recorder, struct compile_request *request);
struct host *recorder_host(struct recorder *recorder);
void recorder_join(struct recorder *recorder, struct plan *plan);
/* Once the plan has its VM and printer. From now on the printer's flush fails if a write has. */
int recorder_open(struct recorder *recorder, struct diag *diag);
/* Puts its own sources in the place of ftrace's. */
void recorder_tap(struct recorder *recorder, struct record_source **sources, size_t count);
/* Once the tables are seeded. */
int recorder_describe(struct recorder *recorder, struct diag *diag);
/* Just before BEGIN, and just before END. */
void recorder_start(struct recorder *recorder, uint64_t time);
void recorder_stop(struct recorder *recorder, uint64_t time);
/* Once nothing more will be printed. */
int recorder_finish(struct recorder *recorder, struct diag *diag);

/* The VM has just told of its drops. */
void recorder_note_report(struct recorder *recorder);
/* As plan_announce_exit(), which a replay then decides for itself. */
void recorder_announce_exit(struct recorder *recorder, int32_t pid);
