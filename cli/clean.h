/* clean.h - `dtracefs clean`: removes what dead runs left in tracefs. */
#pragma once

#include "dcore/base/diag.h"

int clean(struct diag *diag);
