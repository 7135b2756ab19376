/* A caller's problem as a problem of its space, with no device at hand. */
#pragma once

#include "db/db.h"
#include "tuner/kerf_tune.h"
#include "tuner/space/problem.h"

/* A size of all zeros changes nothing. */
bool settle_size(const int64_t lengths[KERF_MAX_SIZES], problem *p, kerf_error *err);
bool settle_setting(const kerf_setting *setting, problem *p, kerf_error *err);
/* Opens its space on the first back end that that has, and applies its size and settings.
 * `database` may be NULL. Close *opened either way. */
bool settle_problem(const kerf_problem *asked, db *database, space **opened, problem *out,
                    kerf_error *err);
