/* The conditions under which a verdict was reached, and which changes to them put it in doubt. */
#pragma once

#include "db/db.h"
#include "tuner/executor/data_set.h"

typedef struct run_conditions {
    const char *driver, *compiler; /* they must outlive the judge */
    timeouts timeouts;
    bool warm_cache;
} run_conditions;

/* For reading trials without judging them. */
extern const db_judge JUDGE_UNKNOWN;

/* Reads the space's data files, to hash them. The strings live in `memory`. */
bool judge_describe(arena *memory, const data_set *data, const value_index *reference_config,
                    const run_conditions *conditions, db_judge *out, kerf_error *err);
/* "alpha=2 beta=0.5"; NULL when memory runs out. */
const char *judge_describe_scalars(arena *memory, const problem *p);

/* Apart from the time-outs. */
bool judge_same(const db_judge *a, const db_judge *b);
bool judge_same_inputs(const db_judge *a, const db_judge *b);
bool judge_same_software(const db_judge *a, const db_judge *b);
/* Whether trying it again under `now` could give another status. */
bool judge_doubts(const db_trial *stored, const db_judge *now);
