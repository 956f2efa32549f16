/* machine.h - facts about the whole machine that no event carries. They are read when asked for. */
#pragma once

#include "backend-tracefs/process/model.h"

struct model *machine_create(void);
