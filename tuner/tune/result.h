/* What tuning one problem came to. */
#pragma once

#include "db/db.h"
#include "tuner/lookup/size_rule.h"
#include "tuner/measure/results.h"

typedef enum stop_reason {
    STOP_NOT_STARTED,
    STOP_EXHAUSTED,
    STOP_CONVERGED,
    STOP_TRIALS,
    STOP_BUDGET,
    STOP_INTERRUPTED,
    STOP_FAILED,
    STOP_REASON_COUNT
} stop_reason;
extern const char *const STOP_REASON_NAMES[STOP_REASON_COUNT];

/* Where the time went, in seconds. Compiling and the device's work overlap the rest. */
typedef struct time_spent {
    double total, setup, finals;
    double evidence;  /* the part of `finals` that went into checking winners */
    double compiling; /* summed over the compile workers */
    double loading, verifying, timing;
    double searching, storing;
} time_spent;

enum { MOST_RUNNERS_UP = 6 };

typedef struct tune_result {
    stop_reason stop;
    kerf_error error; /* with STOP_FAILED */

    bool has_winner; /* among those that meet the pins */
    value_index winner[MAX_PARAMETERS];
    double time_ms, default_ms; /* NaN if unknown */
    db_reach reach;
    bool confirmed;            /* it passed a winner's checks at the tuned size */
    char verified_range[1024]; /* JSON, or "" */
    char unchecked[400];       /* what the winner could not be checked on, or "" */
    size_t ties;               /* other finalists within noise of the winner */
    bool ties_with_default;
    value_index runners_up[MOST_RUNNERS_UP][MAX_PARAMETERS]; /* the best first */
    size_t runner_up_count;

    bool lacks_presets; /* the default or a preset has not been tried */
    size_t trials[TRIAL_STATUS_COUNT], reused, compiled;
    char first_cause[TRIAL_STATUS_COUNT][sizeof((measurement *)0)->message];
    size_t unjudged; /* tried, but the surroundings got in the way, so nothing is stored */
    char unjudged_cause[sizeof((measurement *)0)->message];
    double configurations; /* perhaps an estimate */
    double late_gain;      /* the share of time saved in the second half of the search */
    size_t surveyed_sizes; /* at which a range's winners were timed, after its last goal */
    const char *rule;      /* what came of that, from rule_describe(); or NULL */
    time_spent spent;
} tune_result;

static inline size_t new_trials(const tune_result *result) {
    size_t total = 0;
    for (int status = 0; status < TRIAL_STATUS_COUNT; status++)
        total += result->trials[status];
    return total;
}

/* One problem to tune. */
typedef struct goal {
    problem problem;
    const char *label; /* "gaussian 1920x1080" */
    const char *name;  /* in its suite, or "" */
    double weight;
    bool is_layer;           /* of a network */
    const size_range *range; /* shared by the neighbouring goals that serve one; else NULL */
    tune_result result;
} goal;

static inline bool goal_ends_range(const goal *goals, size_t count, size_t index) {
    return goals[index].range &&
           (index + 1 == count || goals[index + 1].range != goals[index].range);
}
