/* Finds the stored results that can guide a search: other sizes, devices, versions and tuners. */
#pragma once

#include "db/db.h"
#include "tuner/search/search.h"
#include "tuner/space/problem.h"

typedef struct priors {
    arena memory; /* the caller frees it, either way */
    search_prior items[SEARCH_MAX_PRIORS];
    size_t count;
    /* One whose results share no parameter value with this space, or "". */
    char unusable_device[sizeof((device_model *)0)->name];
    double limit_gb_per_s, limit_gflops; /* of this device, if a problem has them; else 0 */
} priors;

/* `own` is the problem's row. */
bool priors_find(priors *out, db *database, const problem *p, const db_problem *own,
                 kerf_error *err);
