/* doctor_plans.h - whether the kernel has all the functions and types that usual programs need. */
#pragma once

#include "dcore/options/options.h"

/* Plans a program for each provider, and prints the planner's refusal of any. */
void print_plans(const struct options *options);
