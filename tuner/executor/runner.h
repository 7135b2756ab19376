/* One device's run worker, as the controller sees it. A worker that crashes or hangs is replaced by
 * the next call, with the same test case and without computing its right answer again. Calls block,
 * take the device's lock, and serve one thread at a time. */
#pragma once

#include "tuner/executor/compile_pool.h"
#include "tuner/executor/data_set.h"
#include "tuner/executor/device_lock.h"
#include "tuner/tune/events.h"

typedef struct runner {
    open_message settings;
    child worker;
    device_lock lock;
    cancel_check cancel; /* the caller's to set */
    compile_pool *pool;  /* likewise, if its workers may hold contexts on the device */

    bool is_open, is_prepared;
    double opened_at;
    uint64_t case_hash; /* of what the store holds, or 0 */
    reference_notes notes;
    size_t measured;  /* requests that this process has served */
    bool lost_worker; /* to a crash or a hang, since the caller last cleared this */
} runner;

/* A test case with its arrays, which need last only for a call. */
typedef struct run_input {
    const test_case *on;
    const case_arrays *arrays;
} run_input;

/* Takes `worker` over, whether it has a process or not. */
void runner_init(runner *r, const open_message *settings, child worker);
void runner_free(runner *r);

/* Starts the process and opens the device, unless that is done. The calls below do so too. */
run_outcome runner_open(runner *r, kerf_error *err);
/* Sets the test case up, unless that is done. With RUN_REFERENCE_FAILED, *failure says how. */
run_outcome runner_prepare(runner *r, run_input input, measurement *failure, kerf_error *err);
/* With RUN_DONE every configuration has a result, whatever became of the worker. When one takes the
 * worker down with it, the others are measured again in a new one. */
run_outcome runner_measure(runner *r, run_input input, const measure_request *request,
                           measurement *out, kerf_error *err);
/* What followed the measurements in the last reply, which a sweep asks for. */
void runner_take_returned(runner *r, text *out);
run_outcome runner_measure_limits(runner *r, limits_reply *out, kerf_error *err);
run_outcome runner_read_health(runner *r, health_reply *out, kerf_error *err);
run_outcome runner_break_down(runner *r, run_input input, const value_index *config, breakdown *out,
                              kerf_error *err);
