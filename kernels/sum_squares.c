#include "base/simd.h"
#include "kernels/references.h"

#include <stdint.h>

enum { SMALLEST_THREADED = 1 << 15 };

/* Unsigned, so that it wraps around as the kernels do. */
WIDEST_VECTORS static uint64_t sum_squares(const int32_t *values, int64_t n) {
    uint64_t sum = 0;
#pragma omp parallel for simd reduction(+ : sum) if (parallel : n >= SMALLEST_THREADED)
    for (int64_t i = 0; i < n; i++)
        sum += (uint64_t)((int64_t)values[i] * values[i]);
    return sum;
}

static bool run(const reference_call *call) {
    uint64_t *total = reference_buffer(call, "total");
    *total = sum_squares(reference_buffer(call, "values"), (int64_t)reference_number(call, "n"));
    return true;
}

const reference_function sum_squares_reference = {"sum_squares", run};
