/* One problem's trials in memory: those that were stored before, and this turn's. */
#pragma once

#include "base/map.h"
#include "tuner/tune/events.h"

typedef struct trial {
    db_trial row;          /* without its configuration and judge */
    bool in_doubt;         /* trying it again could give another status */
    bool judged_otherwise; /* stored under any other conditions */
    bool counted;          /* among this run's new trials */
    bool was_checked;      /* this turn has put it through a winner's checks */
    value_index config[];
} trial;

typedef struct trial_table {
    arena memory;
    const space *space;
    trial **items; /* stored ones first, in rank order */
    size_t count;
    map by_config;
} trial_table;

/* False when memory runs out. Free the table either way. */
bool trials_load(trial_table *table, const space *s, const stored_trial *stored, size_t count);
void trials_free(trial_table *table);

/* NULL if it was never tried. */
trial *trials_find(const trial_table *table, const value_index *config);
/* Sets a configuration's result, as no finalist. NULL when memory runs out. */
trial *trials_record(trial_table *table, const value_index *config, const measurement *m,
                     double compile_ms, double unix_time);
/* Puts the quickest of some ok trials first. */
void trials_sort_by_time(trial **list, size_t count);

bool trial_is_finalist(const trial *t);
bool configs_equal(const space *s, const value_index *a, const value_index *b);
void config_copy(const space *s, value_index *to, const value_index *from);
