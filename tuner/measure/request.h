/* What a run worker is asked to do. Plain data, sent between processes as it is. Zero is each
 * field's default. */
#pragma once

#include "tuner/measure/results.h"

/* A worker shares a file in memory with its controller, on this descriptor: its store. The store
 * outlives it, and holds a `watch`, then the given arrays, then the reference's outputs. */
enum { WORKER_STORE = 4, WATCH_BYTES = 1 << 16 };

typedef struct timeouts {
    double compile_s, run_s;
} timeouts;

enum { MAX_SWEEP_SAMPLES = 1000 };

/* In a sweep, only the outputs that are given are compared, and screening sends more back. */
typedef struct sweep_request {
    size_t samples;   /* 0 unless this is a sweep */
    uint64_t outputs; /* bit i: the contents of buffer i */
} sweep_request;

typedef struct open_request {
    device_info device;
    timeouts timeouts;
    sweep_request sweep;
    bool warm_cache;
    /* A race or memory checker is watching. There is then no reference, no guard and none of kerf's
     * own kernels: a request to measure runs each configuration once, and judges nothing. */
    bool under_checker;
    bool with_line_numbers; /* for a checker's messages; on CUDA this costs a compile */
} open_request;

/* What an input with no fill of its own holds. */
typedef enum input_kind {
    INPUTS_POSITIVE,
    INPUTS_SIGNED,
    INPUTS_WITH_TIES /* signed, with zeros and equal neighbours */
} input_kind;

/* What the reference's outputs are like. */
typedef struct reference_notes {
    bool stored;                  /* they are in the store, so a new worker need not compute them */
    uint64_t padded;              /* bit i: it leaves part of buffer i unwritten */
    float unwritten[MAX_BUFFERS]; /* that part's share of the buffer, from 0 to 1 */
    /* What was made of `signed_inputs`: the hardest kind for which the reference is defined. */
    input_kind inputs;
    bool by_host_clock;         /* the device's timer cannot be used */
    int64_t thread_limit;       /* if it failed: as in a measurement */
    double fill_s, reference_s; /* making the inputs, and one run of the reference */
} reference_notes;

typedef struct prepare_request {
    kerf_objective objective;
    value_index reference_config[MAX_PARAMETERS];
    /* Where in the store a buffer's contents are, in place of its fill, and where its expected
     * contents are; 0 for none. If any output is given, only those that are given are compared. */
    size_t given_input[MAX_BUFFERS], given_expected[MAX_BUFFERS];
    size_t given_end; /* where they end in the store, a whole page; 0 if there are none */
    /* Of random fills; 0 for the inputs that every trial gets. With a multiple of 4, signed inputs
     * are all negative. */
    uint64_t seed;
    bool signed_inputs;       /* an input with no fill of its own takes negative values too */
    bool against_default;     /* the right answer is reference_config's, whatever the space names */
    uint64_t must_be_written; /* bit i: buffer i has no padding, whatever the reference does */
    reference_notes notes;
} prepare_request;

typedef enum measure_mode {
    MEASURE_VERIFY, /* no timing; `runs` runs or as many as fit in `seconds`, each one checked */
    MEASURE_SCREEN, /* a few samples, fewer if it is clearly slower than `best_ms` */
    MEASURE_RACE    /* interleaved rounds for about `seconds` */
} measure_mode;

typedef struct measure_request {
    measure_mode mode;
    double best_ms, seconds;
    int runs;
    double compile_ms; /* what building the first configuration took, if known */
    size_t count;
    value_index configs[MAX_CONFIGS][MAX_PARAMETERS];
} measure_request;
