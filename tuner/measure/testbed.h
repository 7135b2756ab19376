/* One problem set up on the device, in a run worker: its inputs, the right answer, and the means to
 * judge and time a configuration. */
#pragma once

#include "tuner/measure/helpers.h"
#include "tuner/measure/request.h"
#include "tuner/measure/tools.h"
#include "tuner/measure/watch.h"

typedef struct testbed_buffer {
    size_t bytes;
    guarded live;     /* what kernels are given */
    guarded pristine; /* an inout buffer's contents before a run */
    guarded expected; /* an output's, if it is compared */
    uint32_t input_checksum, expected_checksum;
    comparison comparison;
    void *input;           /* on the host */
    void *expected_output; /* on the host, in the store */
    host_memory pinned;    /* for runs from host to host */
} testbed_buffer;

typedef struct testbed {
    gpu_context *ctx;
    helpers *helpers;
    void *queues[MAX_STREAMS]; /* for pipelines; they last as long as the process */
    const worker_tools *tools;
    open_request settings;
    char compiler[128];

    problem problem;
    testbed_buffer buffers[MAX_BUFFERS];
    void *live[MAX_BUFFERS], *pinned[MAX_BUFFERS];
    guarded_pool pool;
    allocator allocator;
    void *store;
    size_t store_bytes;
} testbed;

/* A configuration ready to run. */
typedef struct loaded_config {
    recipe recipe;
    plan *plan;
    double first_run_allowance_s; /* beyond the run time-out, for a driver that compiles then */
    double first_run_ms;
} loaded_config;

/* Once for a process. `ctx` is open and entered, and it and `tools` last as long as the process. */
bool testbed_open(testbed *t, gpu_context *ctx, const worker_tools *tools,
                  const open_request *settings, kerf_error *err);
/* For t->problem, which the caller sets after taking the last one down. Fills the inputs. */
bool testbed_set_up(testbed *t, const prepare_request *request, kerf_error *err);
/* Frees what testbed_set_up() made, or part of it. */
void testbed_take_down(testbed *t);
/* Computes the right answer, or takes it from the store. */
bool testbed_find_reference(testbed *t, const prepare_request *request, reference_notes *notes,
                            kerf_error *err);
/* Runs the space's C reference into its place in the store. */
bool testbed_run_reference_function(testbed *t, kerf_error *err);

/* Unload it either way. */
bool config_load(testbed *t, const value_index *config, bool as_reference, loaded_config *out,
                 kerf_error *err);
void config_unload(loaded_config *c);

/* Uploads the inputs and the expected outputs, and notes their checksums. */
bool testbed_upload(testbed *t, kerf_error *err);
/* Poisons outputs and scratch, restores what a run changes, runs once on device memory, and waits.
 */
bool testbed_run_clean(testbed *t, loaded_config *c, kerf_error *err);
/* Whether the last run kept to its buffers and left the inputs alone; if not, *out is `wrong`. */
bool testbed_check_bounds(testbed *t, measurement *out, kerf_error *err);
/* Runs it and judges the result: *out is `ok` or `wrong`. False only if it could not run. */
bool testbed_verify(testbed *t, loaded_config *c, measurement *out, kerf_error *err);
/* Allocates the pinned buffers if need be, and puts the inputs in them. */
bool testbed_prepare_host(testbed *t, kerf_error *err);
/* Queues a run between the device's timer events, and waits. */
bool testbed_time_on_device(testbed *t, loaded_config *c, bool hold, double *ms, kerf_error *err);

/* Verifies and times the request's configurations. False if the device is lost. */
bool testbed_measure(testbed *t, const measure_request *request, measurement *out);
/* Leaves the right answer spoilt: prepare the problem anew before judging anything else. */
bool testbed_break_down(testbed *t, const value_index *config, breakdown *out, kerf_error *err);
