/* A configuration that is ready to run on a testbed, and the ways to run it. */
#pragma once

#include "tuner/measure/testbed.h"

/* It must not move while it is loaded. */
typedef struct loaded_config {
    recipe recipe;
    plan *plan;
    guarded_loans loans;          /* its scratch, tables and bands */
    double first_run_allowance_s; /* beyond the run time-out, for a driver that compiles then */
    double last_run_ms;
    int64_t thread_limit; /* of a kernel that refused its block; else 0 */
} loaded_config;

/* What a run meets, apart from its inputs. Zero is how a trial's first run goes. */
typedef struct run_conditions {
    bool large_garbage; /* POISON_LARGE in outputs and scratch, in place of the usual poison */
    bool disturbed, with_traffic; /* see helpers_disturb() */
} run_conditions;

/* Unload it either way. */
bool config_load(testbed *t, const value_index *config, bool reference_launches, loaded_config *out,
                 kerf_error *err);
void config_unload(loaded_config *c);

/* Each first poisons the outputs and the scratch, and restores the inout buffers, so that nothing
 * is left of the last run. Each waits, and sets last_run_ms. */
bool config_run(testbed *t, loaded_config *c, run_conditions conditions, kerf_error *err);
/* For a sample of its time: with a cold cache if asked for, and without the host's delays. Without
 * `poisoned`, only the inout buffers are restored. A short kernel runs several times. */
bool config_run_timed(testbed *t, loaded_config *c, bool poisoned, kerf_error *err);
/* From pinned memory to pinned memory, by the host's clock. Only `to_be_judged` poisons the
 * outputs, and afterwards uploads them to where they are compared. */
bool config_run_from_host(testbed *t, loaded_config *c, bool to_be_judged, kerf_error *err);
/* On buffers of their exact sizes, for a checker to watch. */
bool config_run_bare(testbed *t, loaded_config *c, kerf_error *err);
