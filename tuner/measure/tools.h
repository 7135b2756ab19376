/* What only the worker's executable holds: the built-ins' C references, which need OpenMP. */
#pragma once

#include "tuner/measure/reference.h"
#include "tuner/space/fill.h"

typedef struct worker_tools {
    const reference_function *const *references; /* ends in NULL */
    image_decoder *decode_image;
    int (*reference_threads)(void);
} worker_tools;

/* The C reference that the space names. NULL, as KERF_BAD_INPUT, if there is none of that name. */
const reference_function *worker_find_reference(const worker_tools *tools, const space *s,
                                                kerf_error *err);
/* Runs it. `arrays` has host memory for each of the buffers that an application passes. */
bool worker_call_reference(const worker_tools *tools, const problem *p, void *const *arrays,
                           kerf_error *err);
