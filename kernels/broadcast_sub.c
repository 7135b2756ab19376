#include "base/simd.h"
#include "kernels/references.h"

#include <stdint.h>

/* Columns are cut into pieces, so that a few long ones still give every thread work. */
enum { PIECE = 1 << 13 };

WIDEST_VECTORS static void subtract(double *restrict column, const int32_t *restrict vec,
                                    int64_t count) {
    for (int64_t i = 0; i < count; i++)
        column[i] = vec[i] - column[i];
}

static bool run(const reference_call *call) {
    const int64_t rows = (int64_t)reference_number(call, "rows");
    const int64_t cols = (int64_t)reference_number(call, "cols");
    double *mat = reference_buffer(call, "mat");
    const int32_t *vec = reference_buffer(call, "vec");
#pragma omp parallel for collapse(2)
    for (int64_t col = 0; col < cols; col++)
        for (int64_t row = 0; row < rows; row += PIECE)
            subtract(mat + col * rows + row, vec + row, rows - row < PIECE ? rows - row : PIECE);
    return true;
}

const reference_function broadcast_sub_reference = {"broadcast_sub", run};
