/* Guesses what a kernel ranges over, and what it does to each buffer. */
#pragma once

#include "cli/init/kernel.h"

typedef struct extent {
    size_t grid_axes;
    unsigned thread_axes;                  /* bit i: a thread asks for its place along axis i */
    const variable *sizes[KERF_MAX_SIZES]; /* the arguments that are sizes, x first */
    size_t size_count;
    size_t rank; /* of a buffer */
    int length;  /* of every size */
} extent;

extent extent_guess(const kernel_sketch *k);
/* "in", "out" or "inout" */
const char *role_guess(const kernel_sketch *k, const variable *pointer);
