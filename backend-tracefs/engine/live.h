/* live.h - the driver of the running kernel. */
#pragma once

#include "backend-tracefs/engine/driver.h"

struct driver *live_driver_create(const struct options *options);
