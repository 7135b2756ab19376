/* What only this executable holds: the built-ins' C references, which need OpenMP. */
#include "kernels/references.h"
#include "tuner/images/picture.h"
#include "tuner/worker/worker.h"

static int count_threads(void) {
    int threads = 0;
#pragma omp parallel reduction(+ : threads)
    threads++;
    return threads;
}

static const reference_function *const REFERENCES[] = {
    &gaussian_reference,      &bilateral_reference, &sum_squares_reference,
    &broadcast_sub_reference, &conv2d_reference,    NULL};

const worker_tools WORKER_TOOLS = {REFERENCES, picture_decode, count_threads};
