/* From stored results to the one that answers a problem.
 *
 * The tuned problems with its constants are asked in this order, and the first offer is the answer
 * (offer.h says what each offers):
 *   1. current results, before stale and then imported ones (which only hints allow);
 *   2. the device itself, before others in the order of device_is_closer(); a CPU never stands in
 *      for a GPU that is present, nor a GPU for a CPU;
 *   3. the size itself, then what the device's rule for a range chooses, then those whose verified
 * range holds it, then the rest;
 *   4. the least size_distance(), and of two equally near the larger size, first axis first.
 * If there is no offer, the answer is the default. */
#pragma once

#include "tuner/lookup/offer.h"

/* It points into the stored results. */
typedef struct choice {
    kerf_match match;
    kerf_standing standing;
    const tuned_problem *source; /* NULL for the default, like the next */
    const passed_config *passed;
    bool verified_here, by_rule;
    const char *failure; /* how the default is known to fail, or NULL */
    value_index config[MAX_PARAMETERS];
    recipe outline; /* for the size asked */
    /* Why there was nothing better. */
    bool has_other_constants, has_stale, has_refused;
} choice;

enum { MAX_RACED = 8 };

typedef struct race_field {
    value_index configs[MAX_RACED][MAX_PARAMETERS];
    size_t count;
} race_field;

/* What a plan may time for itself: what choose() gives, and then other problems' winners in the
 * same order. Each has a verified range that holds the size, and no veto on any device. */
bool choose_to_race(stored_results *results, const problem *p, race_field *out, kerf_error *err);

typedef enum choice_scope { CHOOSE_CURRENT, CHOOSE_WITH_HINTS, CHOOSE_DEFAULT } choice_scope;

/* `driver` is that of the device if it is present, else NULL. Free the outline either way. */
bool choose(stored_results *results, const problem *p, const char *driver, choice_scope scope,
            choice *out, kerf_error *err);
