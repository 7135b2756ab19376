/* Single questions to the database, for code that keeps no stored_results. `database` may be NULL.
 */
#pragma once

#include "db/db.h"
#include "tuner/space/problem.h"

typedef struct served_config {
    kerf_match match;
    value_index config[MAX_PARAMETERS];
    double time_ms; /* NaN for the default */
    bool verified_here, confirmed;
    bool failed; /* it is the default, and is vetoed */
} served_config;

/* What a plan for `p` would run: a current result, else the default. */
bool served_find(db *database, const problem *p, served_config *out, kerf_error *err);

/* Whether the problem's own device showed a failure that keeps `config` from being served at the
 * problem's size, even if it passes there. If so, `cause` says which. */
bool served_find_veto(db *database, const problem *p, const value_index *config, bool *vetoed,
                      kerf_error *cause, kerf_error *err);
