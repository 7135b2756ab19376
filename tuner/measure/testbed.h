/* One problem set up on the device, in a run worker: its inputs, the right answer, and the means to
 * judge and time a configuration. */
#pragma once

#include "tuner/measure/helpers.h"
#include "tuner/measure/request.h"
#include "tuner/measure/slack.h"
#include "tuner/measure/tools.h"
#include "tuner/measure/watch.h"

typedef struct testbed_buffer {
    size_t bytes;
    guarded live;     /* what kernels are given */
    guarded pristine; /* an inout buffer's contents before a run */
    guarded expected; /* an output's, if it is compared */
    uint32_t input_checksum, expected_checksum;
    comparison comparison;
    slack slack;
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
    prepare_request request;
    input_kind inputs;
    double fill_s;
    slack_source slack_from; /* the last that has been taken in */
    testbed_buffer buffers[MAX_BUFFERS];
    void *live[MAX_BUFFERS], *pinned[MAX_BUFFERS];
    guarded_pool pool;
    void *store;
    size_t store_bytes;
} testbed;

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
/* Verifies and times the request's configurations. False if the device is lost. */
bool testbed_measure(testbed *t, const measure_request *request, measurement *out);
/* Leaves the right answer spoilt: prepare the problem anew before judging anything else. */
bool testbed_break_down(testbed *t, const value_index *config, breakdown *out, kerf_error *err);

/* The rest is for this folder. */

/* Makes the inputs on the host, again. */
bool testbed_fill_inputs(testbed *t, input_kind kind, kerf_error *err);
/* Each uploads, with fresh guards, and notes the checksums. */
bool testbed_upload_inputs(testbed *t, kerf_error *err);
bool testbed_upload_expected(testbed *t, kerf_error *err);
/* Uploads the inputs between guards of POISON_LARGE, or else of their usual poison. */
bool testbed_change_input_guards(testbed *t, bool large, kerf_error *err);
/* A wrong kernel may have written anywhere. Uploads all again if an input or the right answer is
 * damaged. */
bool testbed_repair(testbed *t, bool *repaired, kerf_error *err);
/* Allocates the pinned buffers if need be, and puts the inputs in them. */
bool testbed_prepare_host(testbed *t, kerf_error *err);

/* Where an input is uploaded to. */
static inline guarded *input_home(testbed_buffer *own) {
    return own->pristine.block ? &own->pristine : &own->live;
}

static inline uint32_t usual_poison(element_type type) {
    return type_is_float(type) ? POISON_FLOAT : POISON_INTEGER;
}
