/* A tuning run: joins the search, the workers and the database. */
#pragma once

#include "db/db.h"
#include "tuner/executor/runner.h"
#include "tuner/search/search.h"

/* Pixels in place of one random input. */
typedef struct goal_image {
    /* Fills `bytes` of the buffer, or is NULL for no image. */
    void (*render)(const void *picture, const problem *p, size_t buffer_index, void *out);
    const void *picture;
    size_t buffer_index;
} goal_image;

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
    double compiling; /* summed over the pool */
    double loading, verifying, timing;
    double searching, storing;
} time_spent;

typedef struct tune_result {
    stop_reason stop;
    kerf_error error; /* with STOP_FAILED */
    bool has_winner;  /* among those that meet the pins */
    value_index winner[MAX_PARAMETERS];
    double time_ms, default_ms; /* NaN if unknown */
    db_reach reach;
    bool lacks_presets; /* the default or a preset has not been tried */
    size_t trials[TRIAL_STATUS_COUNT], reused;
    atomic_size_t compiled;
    char first_cause[TRIAL_STATUS_COUNT][sizeof((measurement *)0)->message];
    double configurations; /* perhaps an estimate */
    double late_gain;      /* the share of time saved in the second half of the search */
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
    goal_image image;
    tune_result result;
} goal;

/* Identical devices, which share one search for each goal in turn. */
typedef struct team {
    const device_info *devices[MAX_DEVICES];
    size_t device_count;
    goal *goals;
    size_t goal_count;
} team;

typedef struct tune_options {
    const char *db_path;
    double started_at, budget_s; /* clock_now() when the command began, and its whole time */
    size_t trial_limit;          /* for each goal; SIZE_MAX for none */
    search_strategy strategy;
    uint64_t seed;
    size_t jobs;
    timeouts timeouts;
    bool warm_cache;
    size_t shard, shard_count; /* of each goal's configurations; a count of 1 for all */

    /* Any thread may call these. Trials that `progress` is given are committed. */
    bool (*interrupted)(void);
    void (*progress)(const goal *g, double seconds_left);
    void (*note)(const char *format, ...);
} tune_options;

/* Tunes every goal, the teams at once. A goal that fails says so in its result, and the rest go on.
 * False if the run as a whole could not: the database or a device failed. */
bool tune_run(team *teams, size_t team_count, const tune_options *options, kerf_error *err);

/* The default without the goal's pins, which must not change what counts as right. */
bool goal_reference_config(const goal *g, value_index *config, kerf_error *err);
/* The worker's assignment for a goal. Free its image with free(). */
assignment goal_assignment(const goal *g, const value_index *reference_config);
