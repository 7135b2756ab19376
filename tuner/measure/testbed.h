/* One problem set up on the device, in a run worker: its inputs, the right answer, and the means to
 * judge and time a configuration. */
#pragma once

#include "tuner/measure/helpers.h"
#include "tuner/measure/request.h"
#include "tuner/measure/slack.h"
#include "tuner/measure/tools.h"
#include "tuner/measure/watch.h"

typedef struct testbed_buffer {
    buffer_layout layout;
    element_type type; /* of its numbers: a complex element is two */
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

    const worker_tools *tools;
    open_request settings;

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

    struct testbed *retyped; /* the next of those for configurations with other types */
    double least_precision;  /* in one of those: the usual tolerance of the coarsest changed type */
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
/* Verifies and times the request's configurations. False if the device is lost. In a sweep it
 * fills `returned`, as swept.h says. */
bool testbed_measure(testbed *t, const measure_request *request, measurement *out, text *returned);
/* Leaves the right answer spoilt: prepare the problem anew before judging anything else. */
bool testbed_break_down(testbed *t, const value_index *config, breakdown *out, kerf_error *err);

/* The rest is for this folder. */

/* `original` itself, or one with the types that this configuration gives the buffers. NULL on
 * failure. */
testbed *testbed_for_config(testbed *original, const value_index *config, kerf_error *err);
void testbed_discard_retyped(testbed *t);
/* For one of the buffers that an application passes: its sizes, and then its device memory. */
bool testbed_lay_out(testbed *t, size_t index, kerf_error *err);
bool testbed_allocate(testbed *t, size_t index, kerf_error *err);
/* Sorts contents of an output on the host, if their order does not matter. */
bool testbed_sort(const testbed *t, size_t index, void *contents, kerf_error *err);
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

/* Whether the arrays that were given are all that is compared. */
static inline bool is_answer_given(const testbed *t) {
    for (size_t i = 0; i < MAX_BUFFERS; i++)
        if (t->request.given_expected[i])
            return true;
    return t->settings.sweep.samples > 0;
}

/* Where an input is uploaded to. */
static inline guarded *input_home(testbed_buffer *own) {
    return own->pristine.block ? &own->pristine : &own->live;
}

/* Its numbers, without those that only fill rows up to their pitch. */
static inline size_t compared_count(const testbed_buffer *own) {
    return own->layout.rows * own->layout.row_length * (own->type == own->layout.type ? 1 : 2);
}

/* Which element of the buffer's shape a number in memory belongs to. */
static inline size_t element_index(const testbed_buffer *own, size_t number) {
    size_t element = own->type == own->layout.type ? number : number / 2;
    return element / own->layout.pitch * own->layout.row_length + element % own->layout.pitch;
}

static inline uint32_t usual_poison(element_type type) {
    if (!type_is_float(type))
        return POISON_INTEGER;
    return type_bytes(type) == 1 ? POISON_BYTE_FLOAT : POISON_FLOAT;
}
