/* One turn at one problem: what its stages share, and the actions that they take. */
#pragma once

#include "tuner/tune/budget.h"
#include "tuner/tune/loop.h"
#include "tuner/tune/trials.h"

/* What outlasts a turn. */
typedef struct loop_memory {
    uint64_t last_ticket;
    bool cancelled, warned_of_drift, noted_host_clock;
    const space *noted_no_reference; /* once is enough for all its sizes */
} loop_memory;

typedef struct turn {
    const loop_settings *settings;
    loop_memory *lasting;
    goal *goal;
    const space *space;
    tune_result *result;
    bool is_first; /* of this goal's turns */
    bool is_last;  /* of the run's turns that search */
    double now;
    turn_budget budget;
    arena memory;

    opened_problem opened;
    trial_table trials;
    test_case own_case;    /* what every trial is run on */
    reference_notes notes; /* of its right answer, once `notes.stored` */
    bool has_stand_in;     /* for a default that cannot serve as the reference */

    size_t runs_out, checker_runs_out; /* ordered, and not yet reported */
    double give_up_at;                 /* when those are abandoned */
    bool failed, ends_run;
    kerf_error error;
} turn;

void turn_act(turn *t, action what);
/* Each returns the ticket that its answer will carry. */
uint64_t turn_build(turn *t, action_kind kind, const value_index *config);
uint64_t turn_run(turn *t, run_order order);
/* `request` is for one configuration. */
uint64_t turn_run_one(turn *t, run_order order, measure_request request, const value_index *config);

/* Sets a configuration's result in the table. NULL if that failed the turn. */
trial *turn_record(turn *t, const value_index *config, const measurement *m, double compile_ms);
/* Stores a trial as it now stands. */
void turn_store(turn *t, const trial *which, const char *cause, bool is_new);
/* Moves a trial that had passed to the count of its new status, and says so. */
void turn_note_reversal(turn *t, const trial *which, const char *role, const measurement *failure);
void turn_note(turn *t, const char *format, ...) PRINTF_LIKE(2);

/* The first failure stands. With `ends_run`, no other problem gets its turn either. */
void turn_fail(turn *t, const kerf_error *err, bool ends_run);
/* Fails the turn for want of memory if `allocation` is NULL, and returns it. */
void *turn_check(turn *t, void *allocation);
/* Whether it has failed or was cancelled. */
bool turn_is_ending(const turn *t);

bool turn_allows(const turn *t, const value_index *config);
/* Whether it is this run's to try, and has no result yet. */
bool turn_is_untried(const turn *t, const value_index *config);
