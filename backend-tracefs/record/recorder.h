/*
 * recorder.h - saves a live run, so that a replay prints the same bytes.
 *
 * It stands between the VM and all the rest, and saves what passes: each firing, and each answer
 * about it. So a replay needs neither the providers nor the tables, files and kernel behind them.
 * The kernel's own records are saved too, for trace-cmd and for other scripts.
 */
#pragma once

#include "backend-tracefs/engine/driver.h"

/* Takes over the live driver. The file is not touched before the run. */
struct driver *recorder_wrap(struct driver *live, const char *path);
