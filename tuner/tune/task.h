/* One turn at one goal: what its stages share. It belongs to its team's thread. */
#pragma once

#include "tuner/executor/pool.h"
#include "tuner/tune/domain.h"
#include "tuner/tune/ledger.h"
#include "tuner/tune/tune.h"

/* A team at work. */
typedef struct crew {
    const tune_options *options;
    const team *team;
    pool *pool;
    db *database;
    runner *runners; /* one for each device */
    double limit_gflops, limit_gb_per_s;
    double last_call;     /* when whatever is still running is abandoned */
    atomic_bool *aborted; /* another team hit an error that ends the run */
    bool warned_of_sharing, warned_of_throttling, warned_of_drift;
} crew;

typedef struct task {
    crew *crew;
    goal *goal;
    tune_result *result;
    double deadline;
    bool is_first_turn;
    arena memory;
    value_index default_config[MAX_PARAMETERS];   /* with the pins */
    value_index reference_config[MAX_PARAMETERS]; /* the default without them, or a stand-in */
    assignment assignment;
    ledger ledger;
    domain domain;
    search *search;
    bool ends_run; /* the error in hand is the database's or the device's, not the goal's */
} task;

/* Tunes until `deadline`. False only for an error that ends the run. */
bool task_run(crew *c, goal *g, double deadline, kerf_error *err);

/* The stages. Each returns false with the goal's error, or the run's if it sets `ends_run`. */
bool task_find_priors(task *t, arena *memory, search_params *params, kerf_error *err);
bool task_screen(task *t, kerf_error *err);
bool task_run_finals(task *t, kerf_error *err);
bool task_check_ragged(task *t, kerf_error *err);

/* Prints a note about this goal. */
void task_note(const task *t, const char *format, ...) PRINTF_LIKE(2);
bool task_is_cancelled(const task *t);
/* Whether it is this run's to try, and has no result yet. */
bool task_is_untried(task *t, const value_index *config);
bool task_commit(task *t, bool new_finals, kerf_error *err);
/* Runs one request on the first device, with the cores to itself if that is a CPU. */
run_result task_measure(task *t, const measure_request *request, measurement *out, kerf_error *err);
/* Has the first device measure its limits, for reports, if the space counts its work. */
void task_measure_limits(task *t);
/* The part of the turn to leave for the finals, given the best time so far. */
double task_finals_seconds(const task *t, double best_ms);
