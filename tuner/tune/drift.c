/* Notices when a device stops being the same yardstick. */
#include "base/clock.h"
#include "tuner/backend/nvml.h"
#include "tuner/tune/board.h"

#include <math.h>
#include <string.h>

static const double CHECK_EVERY_S = 3, SLOWEST_SENTINEL_MS = 100;

static bool has_drifted(const lane *l, double ms) {
    const problem *p = &l->board->task->goal->problem;
    double allowed = p->device.is_cpu                         ? 2
                     : p->space->objective == KERF_END_TO_END ? 1.3
                                                              : 1.1,
           noise_ms = 0.001;
    return ms > allowed * l->sentinel_ms + noise_ms || l->sentinel_ms > allowed * ms + noise_ms;
}

/* NaN if it could not be timed. */
static double time_sentinel(lane *l) {
    measurement m;
    kerf_error ignored;
    return lane_screen(l, l->sentinel, INFINITY, 0, &m, &ignored) == RUN_DONE &&
                   m.status == TRIAL_OK
               ? m.time_ms
               : NAN;
}

static void report_health(lane *l) {
    board *b = l->board;
    crew *c = b->task->crew;
    const device_info *device = &l->runner->settings.device;
    gpu_health health = {0};
    nvml_read_health(device, &health);
    /* On OpenCL the compile workers have contexts too. */
    size_t own = 1 + (device->model.backend == BACKEND_OPENCL ? pool_jobs(c->pool) : 0);
    pthread_mutex_lock(&b->lock);
    if (health.processes > own && !c->warned_of_sharing) {
        c->warned_of_sharing = true;
        task_note(b->task, "another process is using %s, which may disturb the times",
                  device->model.name);
    }
    if (health.throttled_by && !c->warned_of_throttling) {
        c->warned_of_throttling = true;
        task_note(b->task, "%s is held back by %s", device->model.name, health.throttled_by);
    }
    pthread_mutex_unlock(&b->lock);
}

static void report_waiting(lane *l) {
    crew *c = l->board->task->crew;
    pthread_mutex_lock(&l->board->lock);
    if (l->runner->lock.contended && !c->warned_of_sharing) {
        c->warned_of_sharing = true;
        task_note(l->board->task, "another kerf is using %s; the two take turns",
                  l->runner->settings.device.model.name);
    }
    pthread_mutex_unlock(&l->board->lock);
}

static bool choose_sentinel(lane *l) {
    board *b = l->board;
    pthread_mutex_lock(&b->lock);
    bool usable = b->reference_is_settled && b->best_ms < SLOWEST_SENTINEL_MS;
    memcpy(l->sentinel, b->best, sizeof l->sentinel);
    pthread_mutex_unlock(&b->lock);
    return usable;
}

void lane_watch_device(lane *l) {
    board *b = l->board;
    bool is_first = !(l->sentinel_ms > 0);
    report_waiting(l);
    if (b->closing || (l->checked_at && clock_now() < l->checked_at + CHECK_EVERY_S) ||
        (is_first && !choose_sentinel(l)))
        return;
    if (l->checked_at)
        report_health(l);
    double ms = time_sentinel(l);
    if (!is_first && has_drifted(l, ms) && has_drifted(l, ms = time_sentinel(l))) {
        pthread_mutex_lock(&b->lock);
        if (!b->task->crew->warned_of_drift)
            task_note(
                b->task,
                "the device's speed has drifted (%.4g ms where it took %.4g); measuring recent trials again",
                ms, l->sentinel_ms);
        b->task->crew->warned_of_drift = true;
        b->drifted_since = l->checked_at_unix;
        b->best_ms *= ms / l->sentinel_ms;
        map_free(&b->measured);
        pthread_mutex_unlock(&b->lock);
        l->sentinel_ms = ms;
    }
    l->sentinel_ms = is_first ? ms : l->sentinel_ms;
    l->checked_at = clock_now();
    l->checked_at_unix = clock_unix();
}
