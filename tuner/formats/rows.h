/* A problem's trials as exports and reports show them: in the database's ranking, and with what
 * vetoes, ties and a changed reference say about each. */
#pragma once

#include "tuner/formats/results.h"

typedef struct result_row {
    const result_problem *problem;
    /* One that passed, but is vetoed at this size, comes as the veto's failure. One that failed at
     * another size has no verified range, and reaches its exact size alone. */
    const db_trial *trial;
    const cJSON *config;
    const cJSON *verified_range; /* {"n":[1,8192]}, or NULL */
    const char *veto;            /* "at 263x67: dst[9] is 0", or "" */
    bool stale;             /* of another version, or judged by another reference or tolerance */
    size_t ties;            /* for a problem's winner: how many others are within its noise */
    bool tied_with_default; /* the default is one of those */
} result_row;

/* False to stop. */
typedef bool result_visitor(void *context, const result_row *row);

/* Those that the filter keeps, in rank order, so the first is the winner if it is ok. */
bool results_each_trial(const results *found, const result_problem *owner, result_visitor *visit,
                        void *context, kerf_error *err);
/* The same in no order and with no ties, in time proportional to their number. */
bool results_each_trial_unranked(const results *found, const result_problem *owner,
                                 result_visitor *visit, void *context, kerf_error *err);
