#include "tuner/measure/warm_up.h"

#include "base/clock.h"

#include <math.h>

static const double FIRST_WINDOW_S = 0.01, LONGEST_S = 3, PAUSE_S = 0.1;
static const double STILL_GAINING = 0.97, CLEAR_RAMP = 0.8; /* of the earlier time */

/* Of all the runs in a window, since an interruption only ever makes one slower. */
static bool find_least_time(testbed *t, loaded_config *c, double seconds, double *least_ms,
                            kerf_error *err) {
    double end = clock_now() + seconds;
    *least_ms = INFINITY;
    do {
        if (!config_run_timed(t, c, false, err))
            return false;
        *least_ms = fmin(*least_ms, c->last_run_ms);
    } while (clock_now() < end);
    return true;
}

/* Each window is twice the last, so a slow rise shows too. Two without a gain end it. */
static bool run_until_settled(testbed *t, loaded_config *c, bool *sped_up, kerf_error *err) {
    double end = clock_now() + LONGEST_S, window_s = FIRST_WINDOW_S, first_ms, least_ms;
    if (!find_least_time(t, c, window_s, &first_ms, err))
        return false;
    least_ms = first_ms;
    bool is_its_own_warm_up = first_ms > 100;
    for (int steady = 0; steady < 2 && !is_its_own_warm_up && clock_now() < end;) {
        double ms;
        window_s = fmin(2 * window_s, end - clock_now());
        if (!find_least_time(t, c, window_s, &ms, err))
            return false;
        steady = ms < STILL_GAINING * least_ms ? 0 : steady + 1;
        least_ms = fmin(least_ms, ms);
    }
    *sped_up = least_ms < CLEAR_RAMP * first_ms;
    return true;
}

bool warm_up(testbed *t, loaded_config *c, kerf_error *err) {
    device_warmth *warmth = &t->helpers->warmth;
    bool has_cooled = warmth->ramps && clock_now() - warmth->sampled_at > PAUSE_S;
    /* A CPU's clocks rise within a run, and what looks like a rise is other work ending. */
    if (t->ctx->device.model.is_cpu || (warmth->sampled_at > 0 && !has_cooled))
        return true;
    return run_until_settled(t, c, &warmth->ramps, err);
}
