/* In place, mat[i, j] = vec[i] - mat[i, j], for a column-major f64 matrix and an int32 vector.
 * A block takes BLOCK * ITEMS items, of which each thread has UNROLL in flight. */
#include "portable.clh"

#if !ON_CUDA
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

/* Values of MAPPING */
#define FLAT 1         /* the matrix is one array, and the row is a remainder */
#define ALONG_COLUMN 2 /* blocks lie along a column */
#define ALONG_ROW 3    /* blocks lie along a row, so neighbouring threads are a column apart */
#define WHOLE_COLUMN 4 /* a block walks down a column */

#if MAPPING == FLAT

#if VECTOR == 2
typedef double2 item;
#else
typedef double item;
#endif

INLINE item subtract(const GLOBAL int *vec, u32 row, u32 rows, item value) {
#if VECTOR == 2
    value.x = vec[row] - value.x;
    value.y = vec[row + 1 < rows ? row + 1 : 0] - value.y;
    return value;
#else
    return vec[row] - value;
#endif
}

KERNEL(BLOCK, 1)
broadcast_sub(GLOBAL double *mat, const GLOBAL int *RESTRICT vec, int rows, int cols) {
    const u64 elements = (u64)rows * cols;
    u64 first = (u64)GROUP_X * (BLOCK * ITEMS) + THREAD_X;
    GLOBAL item *items = (GLOBAL item *)mat + first;
    const int count = (int)min((i64)(elements / VECTOR - first), (i64)(BLOCK * ITEMS));
    UNROLLED_BY(1) for (int done = 0; done < count; done += BLOCK * UNROLL) {
        item batch[UNROLL];
        UNROLLED for (int i = 0; i < UNROLL; i++) {
            if (done + i * BLOCK < count)
                batch[i] = items[done + i * BLOCK];
        }
        u32 row = (first + done) * VECTOR % (u32)rows;
        UNROLLED for (int i = 0; i < UNROLL; i++) {
            if (done + i * BLOCK < count)
                items[done + i * BLOCK] = subtract(vec, row, rows, batch[i]);
            row = (row + BLOCK * VECTOR) % (u32)rows;
        }
    }
    if (first == 0 && elements % VECTOR != 0)
        mat[elements - 1] = vec[rows - 1] - mat[elements - 1];
}

#else

/* Updates places first, first + BLOCK, ... before `end` along one row or column. */
INLINE void update_line(GLOBAL double *mat, const GLOBAL int *vec, int rows, u32 line,
                        u32 first, u32 end) {
    const i64 step = MAPPING == ALONG_ROW ? rows : 1;
    mat += MAPPING == ALONG_ROW ? line : (i64)line * rows;
    UNROLLED_BY(1) for (; first < end; first += BLOCK * UNROLL) {
        double batch[UNROLL];
        UNROLLED for (u32 i = 0, at = first; i < UNROLL; i++, at += BLOCK) {
            if (at < end)
                batch[i] = vec[MAPPING == ALONG_ROW ? line : at] - mat[at * step];
        }
        UNROLLED for (u32 i = 0, at = first; i < UNROLL; i++, at += BLOCK) {
            if (at < end)
                mat[at * step] = batch[i];
        }
    }
}

KERNEL(BLOCK, 1)
broadcast_sub(GLOBAL double *mat, const GLOBAL int *RESTRICT vec, int rows, int cols) {
#if MAPPING == WHOLE_COLUMN
    update_line(mat, vec, rows, GROUP_X, THREAD_X, rows);
#else
    const u32 lines = MAPPING == ALONG_ROW ? rows : cols;
    const u32 length = MAPPING == ALONG_ROW ? cols : rows;
    const u32 first = (u32)GROUP_X * (BLOCK * ITEMS), end = min(first + BLOCK * ITEMS, length);
    for (u32 line = GROUP_Y; line < lines; line += GROUPS_Y) /* a grid's y ends at 65535 */
        update_line(mat, vec, rows, line, first + THREAD_X, end);
#endif
}

#endif
