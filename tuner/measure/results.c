#include "tuner/measure/results.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

measurement measurement_failure(trial_status status, const char *format, ...) {
    measurement m = {.status = status, .time_ms = NAN, .spread_ms = NAN, .usage = {-1, -1, -1}};
    va_list args;
    va_start(args, format);
    vsnprintf(m.message, sizeof m.message, format, args);
    va_end(args);
    return m;
}

static trial_status status_of(const kerf_error *err) {
    if (err->code == KERF_COMPILE_FAILED)
        return TRIAL_COMPILE_ERROR;
    if (err->code != KERF_DEVICE_LOST)
        return TRIAL_LAUNCH_ERROR;
    return error_is_watchdog(err) ? TRIAL_TIMEOUT : TRIAL_CRASHED;
}

measurement measurement_from_error(const kerf_error *err) {
    measurement m = measurement_failure(status_of(err), "%s", err->message);
    m.transient = err->code == KERF_NO_MEMORY || err->code == KERF_NO_DEVICE ||
                  err->code == KERF_NO_COMPILER || err->code == KERF_IO_ERROR;
    m.space_is_bad = err->code == KERF_BAD_INPUT;
    return m;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double quantile(const double *sorted, int count, double share) {
    double place = share * (count - 1), below = sorted[(int)floor(place)];
    return below + (place - floor(place)) * (sorted[(int)ceil(place)] - below);
}

void measurement_summarise(measurement *m, double *samples, int count) {
    qsort(samples, (size_t)count, sizeof *samples, ascending);
    m->time_ms = quantile(samples, count, 0.5);
    m->spread_ms = quantile(samples, count, 0.75) - quantile(samples, count, 0.25);
    m->samples = count;
}
