/* NumPy's .npy files, format versions 1 to 3. */
#pragma once

#include "tuner/space/space.h"

#include <stdio.h>

enum { NPY_MAX_HEADER_BYTES = 65535 };

typedef struct npy_shape {
    int64_t lengths[MAX_AXES];
    size_t axis_count;
} npy_shape;

/* Reads an array of that shape into `out`; a flat array, or a flat buffer, need only have as many
 * elements. Other byte orders are converted, and so are other types unless that loses an integer.
 */
bool npy_read(FILE *file, element_type type, const npy_shape *shape, void *out, kerf_error *err);
