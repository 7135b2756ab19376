/* What workers report. Plain data, sent between processes as it is. */
#pragma once

#include "tuner/plan/plan.h"

enum { MAX_CONFIGS = 32 };

typedef struct measurement {
    trial_status status;
    bool transient;    /* the surroundings are the cause, not the configuration */
    bool space_is_bad; /* the cause is an error in the space, such as a wrong argument */
    bool near_miss;    /* wrong by so little that rounding in a longer sum could explain it */
    uint64_t symptom;  /* of a wrong result: equal for those that agree on the first bad element */
    double time_ms, spread_ms;
    int samples; /* of the time; under MEASURE_VERIFY, the runs that were checked */
    plan_usage usage;
    int64_t thread_limit;              /* of a kernel that refused its block; else 0 */
    double load_s, verify_s, timing_s; /* where the worker's time went */
    char message[600];                 /* last, so that a copy can leave out what is unused */
} measurement;

/* The parts of one configuration's cost, in milliseconds; NaN for one that is not known. */
typedef struct breakdown {
    double context_ms, compile_ms, first_run_ms, upload_ms, download_ms;
    double cpu_ms, cpu_spread_ms; /* the C reference */
    int cpu_threads;
} breakdown;

/* The failure that an error stands for. */
measurement measurement_from_error(const kerf_error *err);
measurement measurement_failure(trial_status status, const char *format, ...) PRINTF_LIKE(2);
/* Sorts the samples, and sets the median, the interquartile range and the count. */
void measurement_summarise(measurement *m, double *samples, int count);
