/* firings.h - surveys the firings that --record has saved, some of which are no kernel record. */
#pragma once

#include "backend-tracefs/offline/survey.h"
#include "cli/info/trial.h"

/* Returns how many drops the run reported. */
uint64_t survey_firings(struct survey *survey, const struct opened_file *file, struct diag *diag);
