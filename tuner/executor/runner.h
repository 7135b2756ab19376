/* One device's run worker, as the controller sees it. A worker that crashes or hangs is replaced by
 * the next call, with the same problem and without computing the reference again. Calls block, take
 * the device's lock, and serve one thread at a time. */
#pragma once

#include "tuner/executor/device_lock.h"

/* What to set up. It and all it points to must last until the next assignment. */
typedef struct assignment {
    const problem *problem;
    const value_index *reference_config; /* the default, which reference launches use too */
    const void *image;                   /* the contents of one input, or NULL */
    size_t image_buffer, image_bytes;
    uint64_t must_be_written;
} assignment;

typedef struct runner {
    open_request settings;
    child worker;
    device_lock lock;
    patience patience; /* the caller's to set; a call that outlasts it is abandoned */
    assignment assignment;
    reference_notes notes;
    bool prepared;
    size_t measured; /* requests that this process has served */
} runner;

typedef enum run_result {
    RUN_DONE,
    RUN_ABANDONED,
    RUN_REFERENCE_FAILED, /* `err` says how */
    RUN_FAILED            /* the device or the problem cannot be set up */
} run_result;

bool runner_init(runner *r, const device_info *device, timeouts limits, bool warm_cache,
                 kerf_error *err);
void runner_free(runner *r);
/* Starts the process and opens the device, unless that is done. The calls below do so too. */
run_result runner_open(runner *r, kerf_error *err);
void runner_assign(runner *r, const assignment *work);
/* Sets the assignment up, unless that is done. With RUN_REFERENCE_FAILED, *failure says how. */
run_result runner_prepare(runner *r, measurement *failure, kerf_error *err);
/* With RUN_DONE every configuration has a result, whatever became of the worker. When one takes the
 * worker down with it, the others are measured again in a new one. */
run_result runner_measure(runner *r, const measure_request *request, measurement *out,
                          kerf_error *err);
run_result runner_measure_limits(runner *r, double *gflops, double *gb_per_s, kerf_error *err);
run_result runner_break_down(runner *r, const value_index *config, breakdown *out, kerf_error *err);

/* The device memory that tuning takes, and whether the device has it: KERF_NO_MEMORY if not. */
bool runner_check_fit(const device_info *device, const recipe *default_recipe, kerf_error *err);
