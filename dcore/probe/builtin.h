/* builtin.h - the probes that need no kernel: BEGIN, END, ERROR and tick-N. */
#pragma once

#include "dcore/probe/provider.h"

struct provider *builtin_provider_create(void);
/* From then on they match only by name, so that profile::: can mean a capture's samples. */
void builtin_provider_hide_ticks(struct provider *provider);
void builtin_provider_free(struct provider *provider);
bool probe_is_builtin(const struct probe *probe);
/* Where scripts print their results: a tick that has become a sample is such a place too. */
bool probe_is_builtin_or_tick(const struct probe *probe);
/* In nanoseconds; 0 unless it is a tick probe. */
uint64_t probe_tick_period(const struct probe *probe);
