/* One problem's trials: those the database holds and those on their way there. */
#pragma once

#include "base/map.h"
#include "tuner/lookup/space_store.h"
#include "tuner/measure/results.h"

typedef struct entry {
    db_trial trial;        /* without its strings */
    const char *json;      /* the configuration, as the database knows it */
    bool in_doubt;         /* stored, but under conditions whose change could alter the verdict */
    bool judged_otherwise; /* stored under any other conditions */
    bool counted;          /* among this run's new trials */
    value_index config[];
} entry;

typedef struct ledger {
    arena memory;
    const space *space;
    db *database;
    db_problem row;
    db_judge judge;
    entry **entries; /* stored ones first, in rank order */
    size_t count;
    map by_config;
    bool lost_a_finalist;       /* a stored one is no longer in the space */
    const char *stored_failure; /* the first one's cause, or NULL */

    stored_space version;
    arena batch_memory;
    db_trial *batch;
    size_t batch_count;
} ledger;

/* What the database files `p` under. Its strings live in `memory` and in the space. */
db_problem ledger_key(const problem *p, arena *memory);

/* Stores the space and the problem, and loads its trials. Close it either way. */
bool ledger_open(ledger *l, db *database, const problem *p, const value_index *default_config,
                 db_judge judge, kerf_error *err);
void ledger_close(ledger *l);

/* NULL if it was never tried. */
entry *ledger_find(const ledger *l, const value_index *config);
/* Sets a configuration's result, as no finalist. */
entry *ledger_record(ledger *l, const value_index *config, const measurement *m, double compile_ms);
/* Queues an entry as it now stands, for the next commit. */
void ledger_queue(ledger *l, const entry *e, const char *cause);
/* With `new_finals`, only the finalists in this batch stay finalists in the database. */
bool ledger_commit(ledger *l, bool new_finals, kerf_error *err);
/* For a version that never worked: makes the one before it the newest again. */
bool ledger_withdraw_space(ledger *l, kerf_error *err);

/* The ok entries, in the order in which lookups serve them. The caller frees the array. */
entry **ledger_ranking(const ledger *l, size_t *count);
