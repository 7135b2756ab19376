/* One problem in the database: its stored trials, and those on their way there. */
#pragma once

#include "tuner/executor/child.h"
#include "tuner/executor/judge.h"
#include "tuner/lookup/space_store.h"

/* A database that is opened for writing only when there is something to write. */
typedef struct lazy_db {
    const char *path;
    db *handle; /* NULL while the file does not exist */
    bool is_writable;
    cancel_check cancel;
} lazy_db;

bool lazy_db_open(lazy_db *database, db_mode mode, kerf_error *err);

typedef struct problem_rows {
    arena memory;
    lazy_db *database;
    const problem *problem;
    db_problem row; /* its id is 0 while it is not stored */
    db_judge judge;
    stored_space version;

    stored_trial *trials; /* as they were when it was opened, in rank order */
    size_t count;
    bool lost_a_finalist; /* a stored one is no longer in the space */

    arena batch_memory;
    db_trial *batch;
    size_t batch_count;
} problem_rows;

/* What the database files `p` under. Its strings live in `memory` and in the space. */
bool problem_key(const problem *p, arena *memory, db_problem *out, kerf_error *err);

/* Loads the problem's trials. With `to_tune`, first stores the problem, and its space as the
 * version that the name stands for. Close it either way. */
bool rows_open(problem_rows *rows, lazy_db *database, const problem *p,
               const value_index *default_config, db_judge judge, bool to_tune, kerf_error *err);
void rows_close(problem_rows *rows);

/* Queues a trial for the next commit. */
bool rows_queue(problem_rows *rows, const trial_update *update, kerf_error *err);
/* With `new_finals`, only the finalists in this batch stay finalists. */
bool rows_commit(problem_rows *rows, bool new_finals, kerf_error *err);
bool rows_put_veto(problem_rows *rows, const value_index *config, const test_case *on,
                   run_checker checker, const measurement *failure, kerf_error *err);

typedef struct ranked_configs {
    value_index (*items)[MAX_PARAMETERS]; /* the caller frees it */
    size_t count;
} ranked_configs;

/* The best that may be served and meet the constraints, and the best of those that meet the pins.
 */
bool rows_rank(problem_rows *rows, ranked_configs *out, kerf_error *err);
