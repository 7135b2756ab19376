/* Why a configuration that passed as a trial is vetoed on its own device, in words. */
#pragma once

#include "base/map.h"
#include "db/db.h"

/* The causes of every winner, read in one pass. In a database of format 1, each single question
 * reads every problem, so asking for each problem's winner would take quadratic time. A zeroed one
 * knows none. */
typedef struct veto_causes {
    map by_config;
    arena memory;
} veto_causes;

/* Of the space `name`, or with NULL of every space. Free it after a failure too. */
bool veto_causes_load(veto_causes *out, db *database, const char *name, kerf_error *err);
void veto_causes_free(veto_causes *known);

/* Appends "at 263x67: dst[9] is 0", if there is a veto. Where that is at the problem's own size, it
 * also sets *status. */
bool veto_cause_find(const veto_causes *known, db *database, const db_problem *owner,
                     const db_trial *trial, text *cause, trial_status *status, kerf_error *err);
