/* The stored version of a space that a new one is compared with. */
#pragma once

#include "db/db.h"
#include "tuner/space/problem.h"

typedef enum baseline_kind {
    BASELINE_PREVIOUS, /* the last one with results that is not the new one itself */
    BASELINE_STORED,   /* the one that the name stands for, even if it is */
    BASELINE_KIND_COUNT
} baseline_kind;
extern const char *const BASELINE_NAMES[BASELINE_KIND_COUNT];

/* Why there is nothing to compare with. */
typedef enum baseline_absence {
    BASELINE_WAS_NEVER_STORED,
    BASELINE_IS_ITSELF,    /* the space is the only version that was ever stored */
    BASELINE_HAS_SAME_CODE /* there is one, but it runs what the space runs */
} baseline_absence;

/* The caller closes *out. If that is NULL, *absence says why. `database` may be NULL. */
bool baseline_open(db *database, const space *s, baseline_kind kind, space **out,
                   baseline_absence *absence, kerf_error *err);
/* The same problem under the other version. False if that one does not take it. */
bool baseline_problem(const problem *p, const space *other, problem *out);
