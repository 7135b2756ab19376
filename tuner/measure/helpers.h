/* Checks that run on the device, so that a trial moves no buffer to the host. They are queued, and
 * then read back together. */
#pragma once

#include "tuner/measure/guarded.h"
#include "tuner/measure/stopwatch.h"

typedef enum padding {
    PADDING_NONE,    /* every element is compared */
    PADDING_SKIPPED, /* those that hold poison in the reference are not */
    PADDING_DUE      /* those must have been written, though with what is unknown */
} padding;

typedef struct comparison {
    buffer_layout layout;
    double abs, rel;
    padding padding;
    bool nan_is_equal;
    bool skips_infinities; /* where the reference has one, or a NaN that would be equal */
    /* Device memory with an `abs` for each element, where that is the larger; or NULL. It holds
     * doubles for a type of doubles, and floats otherwise. */
    void *slack;
} comparison;

typedef struct finding {
    bool wrote_before, wrote_after; /* from an inspection */
    uint32_t checksum;
    size_t bad, different, unwritten,
        first_bad;      /* from a comparison; parts of complex count apart */
    size_t infinite;    /* in the reference, and skipped */
    size_t not_numbers; /* the bad ones that no tolerance would pass */
    size_t far_off;     /* the bad ones that rounding cannot explain */
    double abs_needed;  /* the `abs` that would have passed */
} finding;

enum {
    HELPER_INSPECT = TYPE_COUNT,
    HELPER_SCRUB,
    HELPER_COPY,
    HELPER_PEAK,
    HELPER_COUNT
}; /* below these, each type's compare */

typedef struct device_warmth {
    double sampled_at; /* when the last timed run ended; 0 before the first */
    bool ramps;        /* its last warm-up made it clearly quicker */
} device_warmth;

typedef struct helpers {
    gpu_context *ctx;
    void *queue;
    stopwatch stopwatch;
    device_warmth warmth;
    void *plan_queues[MAX_STREAMS]; /* for pipelines; they last as long as the process */
    char compiler[128];
    kernel kernels[HELPER_COUNT];
    void *results;
    finding **queued;
    size_t queued_count;
    void *side_queue;
    guarded sweep; /* larger than the cache */
} helpers;

/* One helper's program, for compiling ahead. Its strings live in `memory`. */
program helpers_program(arena *memory, const device_model *device, int which);

/* Each fills *out at the next helpers_collect(). */
bool helpers_inspect(helpers *h, const guarded *memory, bool with_checksum, finding *out,
                     kerf_error *err);
bool helpers_compare(helpers *h, const guarded *found, const guarded *expected, comparison how,
                     finding *out, kerf_error *err);
/* Waits for the queue. It must follow the two above, when they fail too. */
bool helpers_collect(helpers *h, kerf_error *err);

/* Queues a read of more memory than the last-level cache holds. A read, not a write: the timed
 * kernel would otherwise pay for writing our lines back. Does nothing on a CPU. */
bool helpers_chill(helpers *h, kerf_error *err);
/* Upsets the timing that hides a race, for what is queued next: poisons shared memory, empties the
 * cache and, `with_traffic`, keeps memory busy from another queue. Does nothing on a CPU. */
bool helpers_disturb(helpers *h, bool with_traffic, kerf_error *err);
/* Waits for that traffic to end. */
bool helpers_calm(helpers *h, kerf_error *err);
/* The device's f32 rate in GFLOP/s, and that of a large copy in GB/s, read and written. */
bool helpers_measure_limits(helpers *h, double *gflops, double *gb_per_s, kerf_error *err);
