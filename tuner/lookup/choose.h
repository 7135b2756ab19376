/* From stored winners to the one that answers a problem.
 *
 * Results for the problem's constants are tried in this order, and the first whose configuration is
 * valid at the size asked is the answer:
 *   1. current results, before stale and then imported ones (which only hints allow);
 *   2. the device itself, before others in the order of device_is_closer(); a CPU never stands in
 *      for a GPU that is present, nor a GPU for a CPU;
 *   3. the least size_distance(), and of two equally near the larger size, first axis first.
 * At its own size a result offers its winner. At another, it offers its best configuration that
 * passed at a ragged size. If nothing is valid, the answer is the default. */
#pragma once

#include "tuner/lookup/shelf.h"
#include "tuner/plan/recipe.h"

typedef struct choice {
    kerf_match match;
    const shelf_item *item; /* NULL for the default */
    double time_ms;
    value_index config[MAX_PARAMETERS];
    recipe outline; /* for the size asked */
    /* Why there was nothing better. */
    bool has_other_constants, has_stale, has_refused;
} choice;

/* `database` is the one that the shelf was read from; NULL will do for an empty shelf. Free the
 * outline either way. */
bool choose(shelf *winners, db *database, const problem *p, bool allow_hints, choice *out,
            kerf_error *err);
