/* One group of devices at work: its loop, and all that the loop's actions need. */
#pragma once

#include "tuner/executor/builds.h"
#include "tuner/executor/domain.h"
#include "tuner/executor/executor.h"
#include "tuner/executor/run_queue.h"
#include "tuner/executor/verify_targets.h"

/* What all groups share. */
typedef struct executor {
    const executor_settings *settings;
    device_catalog *catalog;
    compile_pool *pool;
    lazy_db database;
    wakeup wakeup;
    uint64_t data_sets; /* opened so far */
    map notes_given;    /* by hash, of those that are given once */
    listings listings;
    bool has_compiled;
} executor;

/* The problem whose turn it is. */
typedef struct open_problem {
    goal *goal; /* NULL between turns */
    arena memory;
    data_set data;
    problem_rows rows;
    domain domain;
    verify_targets targets;
    earlier_winners earlier;
    opened_problem view; /* the loop's */
    double commit_at;
    size_t findings;
} open_problem;

typedef struct group_run {
    executor *shared;
    const device_group *group;
    loop *loop;
    run_queue *runs;
    build_list builds;
    open_problem open;
    double limit_gflops, limit_gb_per_s;

    /* What actions have asked for, and the next events will answer. */
    goal *to_open;
    bool must_rank, must_report_failure;
    kerf_error failure;
    bool database_failed; /* so nothing more is written */
    bool lost_a_run;      /* its report will never come, so the loop cannot go on */
    double acting_s;      /* spent in actions so far */
} group_run;

/* actions.c: a loop_settings.act; `context` is a group_run. */
void group_act(void *context, const action *what);
/* Fails the turn, and the run, with the next event. */
void group_fail(group_run *g, const kerf_error *err);
/* Stores the trials that are queued. */
void group_commit(group_run *g, bool new_finals);
/* Gives a note about the open problem, unless one of that `topic` has been given. */
void group_note_once(group_run *g, const char *topic, const char *format, ...) PRINTF_LIKE(3);

/* open_problem.c. On failure, *ends_run says whether the cause is the database's. */
bool problem_open(group_run *g, goal *which, bool *ends_run, kerf_error *err);
void problem_close(open_problem *open);
