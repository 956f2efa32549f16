/* live_system.h - the running kernel, as tracefs, /proc and /sys show it. */
#pragma once

#include "backend-tracefs/kernel/system.h"
#include "backend-tracefs/tracefs/files.h"

struct system *live_system_create(const struct options *options);
/* For a system that that has made. NULL until system_catalog() has succeeded. */
struct tracefs_instance *live_system_tracefs(struct system *system);
/* Has each self-test run again when it is asked for, and its verdict replace the remembered one. */
void live_system_repeat_self_tests(struct system *system);
