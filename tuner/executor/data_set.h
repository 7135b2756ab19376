/* A problem's data set: its named input arrays and, if known, its expected outputs. They come from
 * the caller, an image or the space's files, and are read once, so that a file which changes in the
 * middle of a turn changes no verdict. The worker invents every input that is not here. */
#pragma once

#include "base/map.h"
#include "tuner/images/image.h"
#include "tuner/kerf_tune.h"
#include "tuner/tune/events.h"

typedef struct given_array {
    const void *data; /* or NULL */
    size_t bytes;
} given_array;

/* What one test case is given, by buffer. */
typedef struct case_arrays {
    given_array inputs[MAX_BUFFERS], expected[MAX_BUFFERS];
    uint64_t serial; /* differs between data sets, and so between their contents */
} case_arrays;

/* Where a data set comes from, beside the space's files. Each may be NULL. */
typedef struct data_source {
    const kerf_problem *asked;
    const image *picture;
} data_source;

typedef struct data_set {
    problem problem; /* bound to the reference configuration */
    data_source source;
    case_arrays own;
    int image_buffer; /* or -1 */
    map other_cases;
    arena memory;
} data_set;

/* Fails unless each array is named after a buffer that it fits. Reads no file. */
bool data_source_check(const kerf_problem *asked, const problem *p, kerf_error *err);

/* May call the caller's reference function. Close it either way. */
bool data_set_open(data_set *data, const problem *p, const value_index *reference_config,
                   data_source source, uint64_t serial, kerf_error *err);
void data_set_close(data_set *data);
/* Sets what the loop needs to know of it. */
void data_set_describe(const data_set *data, opened_problem *out);

/* The arrays for a test case: cropped or repeated to its size, and with the outputs of the caller's
 * function if there is one. They last as long as the data set. NULL on failure, where
 * KERF_LAUNCH_FAILED means that the function gave no answer. */
const case_arrays *data_set_arrays(data_set *data, const test_case *on, kerf_error *err);

/* ---- Between its files ---- */

/* Copies buffer `b` from one size to another, cropping or repeating it along each axis. */
bool array_resize(const buffer *b, const problem *from, const void *source, const problem *to,
                  void *out, kerf_error *err);
/* Sets the expected outputs from the inputs, all of which must be there. */
bool data_set_call_reference(data_set *data, const problem *p, case_arrays *arrays,
                             kerf_error *err);
