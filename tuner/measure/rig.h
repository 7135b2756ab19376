/* One problem set up on the device, in a run worker: its inputs, the right answer, and the means to
 * judge and time a configuration. */
#pragma once

#include "tuner/measure/helpers.h"
#include "tuner/measure/request.h"
#include "tuner/measure/tools.h"
#include "tuner/measure/watch.h"

typedef struct rig_buffer {
    size_t bytes;
    guarded live;     /* what kernels are given */
    guarded pristine; /* an inout buffer's contents before a run */
    guarded expected; /* an output's, if it is compared */
    uint32_t input_checksum, expected_checksum;
    comparison comparison;
    void *input;           /* on the host */
    void *expected_output; /* on the host, in the store */
    host_memory pinned;    /* for runs from host to host */
} rig_buffer;

typedef struct rig {
    gpu_context *ctx;
    helpers *helpers;
    void **queues; /* for pipelines; they last as long as the process */
    const worker_tools *tools;
    open_request settings;

    problem problem;
    rig_buffer buffers[MAX_BUFFERS];
    void *live[MAX_BUFFERS], *pinned[MAX_BUFFERS];
    guarded_pool pool;
    allocator allocator;
    void *store;
    size_t store_bytes;
} rig;

/* A configuration ready to run. */
typedef struct entrant {
    recipe recipe;
    plan *plan;
    double first_run_allowance_s; /* beyond the run time-out, for a driver that compiles then */
    double first_run_ms;
} entrant;

/* The fields down to `problem` are set, and the rest zero. Fills the inputs. */
bool rig_set_up(rig *r, const prepare_request *request, kerf_error *err);
/* Frees what rig_set_up() made, or part of it. */
void rig_take_down(rig *r);
/* Computes the right answer, or takes it from the store. */
bool rig_find_reference(rig *r, const prepare_request *request, reference_notes *notes,
                        kerf_error *err);
/* Runs the space's C reference into its place in the store. */
bool rig_run_reference_function(rig *r, kerf_error *err);

/* Unload it either way. */
bool entrant_load(rig *r, const value_index *config, bool as_reference, entrant *out,
                  kerf_error *err);
void entrant_unload(entrant *e);

/* Uploads the inputs and the expected outputs, and notes their checksums. */
bool rig_upload(rig *r, kerf_error *err);
/* Poisons outputs and scratch, restores what a run changes, runs once on device memory, and waits.
 */
bool rig_run_clean(rig *r, entrant *e, kerf_error *err);
/* Whether the last run kept to its buffers and left the inputs alone; if not, *out is `wrong`. */
bool rig_check_bounds(rig *r, measurement *out, kerf_error *err);
/* Runs it and judges the result: *out is `ok` or `wrong`. False only if it could not run. */
bool rig_verify(rig *r, entrant *e, measurement *out, kerf_error *err);
/* Allocates the pinned buffers if need be, and puts the inputs in them. */
bool rig_prepare_host(rig *r, kerf_error *err);
/* Queues a run between the device's timer events, and waits. */
bool rig_time_on_device(rig *r, entrant *e, bool hold, double *ms, kerf_error *err);

/* Verifies and times the request's configurations. False if the device is lost. */
bool rig_measure(rig *r, const measure_request *request, measurement *out);
/* Leaves the right answer spoilt: prepare the problem anew before judging anything else. */
bool rig_break_down(rig *r, const value_index *config, breakdown *out, kerf_error *err);
