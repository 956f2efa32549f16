/* compile.h - from D source to a checked program. */
#pragma once

#include "dcore/check/request.h"

/* Parses every source before it matches any probe. The program keeps its own copy of the text. */
struct program *compile(const struct compile_request *request, struct diag *diag);
