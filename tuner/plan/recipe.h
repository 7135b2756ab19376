/* All that one configuration needs at one size: what to compile, the schedule for the whole
 * problem, and how a pipeline cuts it into bands. Needs no GPU. */
#pragma once

#include "tuner/plan/schedule.h"

/* Rows along the split axis. */
typedef struct band {
    size_t first, count;         /* uploaded: its own rows and the halo */
    size_t own_first, own_count; /* downloaded */
    size_t schedule;
} band;

typedef struct recipe {
    arena memory;
    problem problem;     /* with the configuration bound */
    schedule *schedules; /* the whole problem, then one for each other height of band */
    size_t schedule_count;
    band *bands; /* at least one */
    size_t band_count, stream_count;
    size_t rows; /* of the whole problem; 1 without a pipeline */
    program *programs;
    size_t program_count;
} recipe;

/* Each fails as schedule_resolve() does, and also with KERF_LAUNCH_FAILED if a band breaks a
 * constraint. Free the recipe either way. */

/* The schedules and bands alone, which is all that a lookup needs. */
bool recipe_outline(const problem *p, const value_index *config, recipe *out, kerf_error *err);
/* With its programs. */
bool recipe_make(const problem *p, const value_index *config, recipe *out, kerf_error *err);
/* For the space's reference launches, in one band. */
bool recipe_make_reference(const problem *p, const value_index *config, recipe *out,
                           kerf_error *err);
void recipe_free(recipe *r);

/* Whether `config` meets the pins and constraints, and the device's limits allow it. On false,
 * `err` says why. */
bool recipe_is_possible(const problem *p, const value_index *config, kerf_error *err);
/* The space's default with the pins applied, or the nearest configuration that is possible.
 * KERF_BAD_INPUT if the space's expressions fail for it, or if nothing is possible. */
bool recipe_default(const problem *p, value_index *config, kerf_error *err);

/* Equal for recipes that do the same on the device, given a hash of each program's binary. */
uint64_t recipe_identity(const recipe *r, const uint64_t *binary_hashes);
/* Checks program `index`'s launches and the tables' symbols against its binary. */
bool recipe_check_arguments(const recipe *r, size_t index, const binary *code, kerf_error *err);
/* Line `index` of a list whose items each end in a newline, or NULL. */
const char *nth_line(const char *list, size_t index);
