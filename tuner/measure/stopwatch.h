/* Times work on a queue: by the device's timer if that agrees with the host's clock, else by that.
 */
#pragma once

#include "tuner/backend/backend.h"

typedef struct stopwatch {
    gpu_context *ctx;
    void *queue;
    bool by_host;
    double step_ms; /* of the device's timer; 0 by the host's clock */
    double started_at;
} stopwatch;

typedef struct reading {
    double ms;      /* 0 is possible, for work shorter than a step */
    double host_ms; /* with the host's delays, and any work queued before the start */
} reading;

/* Compares the two clocks. */
bool stopwatch_open(stopwatch *w, gpu_context *ctx, void *queue, kerf_error *err);
/* As a back end's start_timer() and stop_timer(). */
bool stopwatch_start(stopwatch *w, bool hold, kerf_error *err);
bool stopwatch_stop(stopwatch *w, reading *out, kerf_error *err);
