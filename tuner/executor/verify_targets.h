/* What `kerf verify` checks for one problem, and the vetoes that a pass lifts. */
#pragma once

#include "tuner/executor/carry.h"

typedef enum target_role {
    TARGET_WINNER, /* of this problem, on some device */
    TARGET_SERVED, /* nothing is stored for the problem, and a lookup gives this */
    TARGET_PINNED,
    TARGET_DOUBTED, /* vetoed, but the driver, the compiler or the inputs have changed since */
    TARGET_CARRIED, /* some device's winner under an earlier version */
    TARGET_ROLE_COUNT
} target_role;
extern const char *const TARGET_ROLE_NAMES[TARGET_ROLE_COUNT];

typedef struct target_vetoes {
    target_role role;
    db_veto *repeated; /* one for each of the target's past failures */
    size_t kept;       /* those that cannot be repeated, since their inputs are gone */
} target_vetoes;

typedef struct verify_targets {
    verify_target *items;
    target_vetoes *vetoes; /* one for each */
    size_t count;
} verify_targets;

/* With `new_inputs`, a run that failed on other inputs is repeated on today's. All that it finds
 * lives in the rows' memory. `to_carry`, unless it is NULL, gives the targets. */
bool targets_find(verify_targets *out, problem_rows *rows, const opened_problem *opened,
                  bool new_inputs, const earlier_winners *to_carry, kerf_error *err);
bool targets_lift_vetoes(const verify_targets *targets, size_t index, problem_rows *rows,
                         kerf_error *err);
