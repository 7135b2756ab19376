#include "tuner/measure/stopwatch.h"

#include "base/clock.h"

#include <math.h>

enum { FILL_BYTES = 1 << 18, STEP_READINGS = 12 };

/* Past this step, the host's clock with all its delays is the finer one. */
static const double COARSEST_STEP_MS = 0.05;

bool stopwatch_start(stopwatch *w, bool hold, kerf_error *err) {
    const backend *gpu = w->ctx->backend;
    if (w->by_host && !gpu->finish(w->queue, err))
        return false;
    w->started_at = clock_now();
    return w->by_host || gpu->start_timer(w->ctx, w->queue, hold, err);
}

bool stopwatch_stop(stopwatch *w, reading *out, kerf_error *err) {
    const backend *gpu = w->ctx->backend;
    bool ok =
        w->by_host ? gpu->finish(w->queue, err) : gpu->stop_timer(w->ctx, w->queue, &out->ms, err);
    out->host_ms = 1e3 * (clock_now() - w->started_at);
    if (w->by_host)
        out->ms = out->host_ms;
    return ok;
}

static bool time_fills(stopwatch *w, void *memory, int count, reading *out, kerf_error *err) {
    if (!stopwatch_start(w, false, err))
        return false;
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = w->ctx->backend->fill(w->ctx, w->queue, memory, 0, 4, FILL_BYTES, err);
    kerf_error later;
    return stopwatch_stop(w, out, ok ? err : &later) && ok;
}

/* Delays make the host's time the longer, so the work grows until they no longer count. */
static bool compare_clocks(stopwatch *w, void *memory, bool *agree, kerf_error *err) {
    const double long_ms = 60;
    *agree = false;
    for (int count = 16, long_rounds = 0; !*agree && long_rounds < 3 && count <= 1 << 16;) {
        reading seen;
        if (!time_fills(w, memory, count, &seen, err))
            return false;
        *agree = seen.ms >= 0.5 * seen.host_ms && seen.ms <= 1.1 * seen.host_ms;
        bool stands_still = seen.ms < 1e-4 && count >= 64;
        if (stands_still)
            break;
        long_rounds += seen.host_ms > long_ms;
        count *= 2;
    }
    return true;
}

static int64_t common_divisor(int64_t a, int64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

/* What a driver says of its timer's resolution cannot be relied on. */
static bool find_step(stopwatch *w, void *memory, kerf_error *err) {
    int64_t step_ns = 0;
    for (int count = 1; count <= STEP_READINGS; count++) {
        reading seen;
        if (!time_fills(w, memory, count, &seen, err))
            return false;
        step_ns = common_divisor(step_ns, llround(1e6 * seen.ms));
    }
    w->step_ms = step_ns ? 1e-6 * (double)step_ns : INFINITY;
    return true;
}

bool stopwatch_open(stopwatch *w, gpu_context *ctx, void *queue, kerf_error *err) {
    *w = (stopwatch){.ctx = ctx, .queue = queue};
    void *memory;
    if (!ctx->backend->allocate(ctx, FILL_BYTES, &memory, err))
        return false;
    bool agree = false, ok = find_step(w, memory, err) && (w->step_ms > COARSEST_STEP_MS ||
                                                           compare_clocks(w, memory, &agree, err));
    ctx->backend->release(memory);
    if (!agree)
        *w = (stopwatch){.ctx = ctx, .queue = queue, .by_host = true};
    return ok;
}
