/* Serves a request to measure: verifies each configuration, and times those that pass. */
#include "base/clock.h"
#include "base/must.h"
#include "tuner/compile/surroundings.h"
#include "tuner/measure/swept.h"
#include "tuner/measure/verdict.h"
#include "tuner/measure/warm_up.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SCREEN_SAMPLES = 7, LEAST_ROUNDS = 5, MOST_ROUNDS = 201, RUNS_PER_SLOW_CHECK = 8 };

/* Times the best so far: one that is slower than this will not win. */
static const double CLOSE_ENOUGH = 1.2;

typedef struct timed_config {
    testbed *testbed;
    loaded_config config;
    double samples[MOST_ROUNDS];
    int count;
    bool in_contention;
} timed_config;

/* Where outputs must cross to or from the host to be judged, that takes longer than the run. */
static bool is_slow_to_judge(const space *s) {
    bool is_sorted = false;
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++)
        is_sorted |= buffer_is_output(b) && b->tolerance.any_order;
    return is_sorted || s->objective == KERF_END_TO_END;
}

static double least_sample(const timed_config *own) {
    double least_ms = INFINITY;
    for (int i = 0; i < own->count; i++)
        least_ms = fmin(least_ms, own->samples[i]);
    return least_ms;
}

/* Poisoning and judging cost as much as the sample, so they are for those that might win. */
static bool run_and_judge(timed_config *own, double best_ms, measurement *seen, kerf_error *err) {
    testbed *t = own->testbed;
    loaded_config *c = &own->config;
    double bar_ms = CLOSE_ENOUGH * best_ms;
    bool might_win = least_sample(own) <= bar_ms,
         is_due = !is_slow_to_judge(t->problem.space) || own->count % RUNS_PER_SLOW_CHECK == 2;
    *seen = (measurement){.status = TRIAL_OK};
    if (t->problem.space->objective == KERF_END_TO_END) {
        if (!config_run_from_host(t, c, might_win && is_due, err))
            return false;
    } else {
        if (!config_run_timed(t, c, might_win, err))
            return false;
        might_win |= c->last_run_ms <= bar_ms;
    }
    return !might_win || !is_due || verdict_on_outputs(t, seen, err);
}

/* Adds a sample to *out, or makes it `wrong`. */
static bool sample(timed_config *own, double best_ms, measurement *out, kerf_error *err) {
    testbed *t = own->testbed;
    measurement seen;
    bool repaired = false;
    if (!warm_up(t, &own->config, err) || !run_and_judge(own, best_ms, &seen, err) ||
        (seen.status != TRIAL_OK && !testbed_repair(t, &repaired, err)))
        return false;
    double ms = own->config.last_run_ms;
    t->helpers->warmth.sampled_at = clock_now();
    /* The damage may be another configuration's doing. */
    if (repaired && !verdict_on_config(t, &own->config, &seen, err))
        return false;
    own->in_contention = seen.status == TRIAL_OK;
    if (own->in_contention) {
        own->samples[own->count++] = ms;
        measurement_summarise(out, own->samples, own->count);
    } else {
        verdict_prefix(&seen, "right at first, but not when run again (a race, or state that it "
                              "keeps from run to run?)");
        seen.usage = out->usage;
        *out = seen;
    }
    return true;
}

/* Whether the samples so far settle the matter. One slow sample may be an interruption. */
static bool has_seen_enough(const timed_config *own, double best_ms, bool noisy) {
    double least_ms = least_sample(own), total_ms = 0;
    for (int i = 0; i < own->count; i++)
        total_ms += own->samples[i];
    if (own->count == 1)
        return total_ms > 1000 || (least_ms > 2 * best_ms && (!noisy || least_ms > 20));
    return own->count == SCREEN_SAMPLES || least_ms > CLOSE_ENOUGH * best_ms ||
           (own->count >= 3 && total_ms > 30);
}

static bool screen(testbed *t, timed_config *own, double best_ms, measurement *out, text *returned,
                   kerf_error *err) {
    if (t->settings.sweep.samples)
        return sweep_config(t, &own->config, out, returned, err);
    const space *s = t->problem.space;
    bool noisy = t->ctx->device.model.is_cpu || s->objective == KERF_END_TO_END;
    /* Where nothing compiles at launch, the verifying run already shows a hopeless one. */
    if (!t->ctx->backend->traits->driver_compiles && !noisy &&
        own->config.last_run_ms > fmax(10, 4 * best_ms)) {
        measurement_summarise(out, &own->config.last_run_ms, 1);
        return true;
    }
    do {
        if (!sample(own, best_ms, out, err))
            return false;
    } while (own->in_contention && !has_seen_enough(own, best_ms, noisy));
    return true;
}

/* False if the device is lost. */
static bool note_failure(timed_config *own, measurement *out, kerf_error *err) {
    own->in_contention = false;
    surroundings_take_blame(err);
    *out = measurement_from_error(err);
    out->thread_limit = own->config.thread_limit;
    return err->code != KERF_DEVICE_LOST;
}

/* Stops timing those that cannot win, so that the time goes to those that can. */
static void thin_out(timed_config *timed, const measurement *results, size_t count, int rounds) {
    double best = INFINITY;
    for (size_t i = 0; i < count; i++)
        best = timed[i].in_contention ? fmin(best, results[i].time_ms) : best;
    for (size_t i = 0; i < count; i++)
        if (results[i].time_ms - results[i].spread_ms >
            (rounds < 3 * LEAST_ROUNDS ? 4 : 1.1) * best)
            timed[i].in_contention = false;
}

/* In rounds, each starting with another, so that drift and order favour none. */
static bool race(timed_config *timed, size_t count, double deadline, measurement *out) {
    double round_s = 0;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        double start = clock_now();
        bool cheap = round < LEAST_ROUNDS && round_s < 0.1;
        if (round > 0 && !cheap && start + round_s > deadline)
            break;
        for (size_t turn = 0; turn < count; turn++) {
            size_t i = (turn + (size_t)round) % count;
            kerf_error err;
            if (!timed[i].in_contention)
                continue;
            worker_announce_config(i);
            if (!sample(&timed[i], INFINITY, &out[i], &err) &&
                !note_failure(&timed[i], &out[i], &err))
                return false;
        }
        if (round + 1 >= LEAST_ROUNDS)
            thin_out(timed, out, count, round + 1);
        round_s = clock_now() - start;
    }
    return true;
}

static bool verify(testbed *t, const measure_request *request, size_t index, loaded_config *c,
                   measurement *out, kerf_error *err) {
    double deadline =
        request->seconds > 0 ? clock_now() + request->seconds / (double)request->count : INFINITY;
    if (t->settings.under_checker) {
        *out = (measurement){.status = TRIAL_OK, .time_ms = NAN, .spread_ms = NAN};
        return config_run_bare(t, c, err);
    }
    if (!verdict_on_config(t, c, out, err))
        return false;
    if (request->mode != MEASURE_VERIFY)
        return true;
    out->samples = 1;
    return out->status != TRIAL_OK || request->runs < 2 ||
           verdict_on_more_runs(t, request->configs[index], c, request->runs, deadline, out, err);
}

/* Loads and verifies it, and screens it if that is asked for. False if the device is lost. */
static bool admit(testbed *t, const measure_request *request, size_t index, timed_config *own,
                  measurement *out, text *returned) {
    kerf_error err;
    double start = clock_now();
    worker_announce_config(index);
    t = own->testbed = testbed_for_config(t, request->configs[index], &err);
    if (!t || !config_load(t, request->configs[index], false, &own->config, &err))
        return note_failure(own, out, &err);
    double loaded = clock_now();
    /* A driver that compiles at launch takes about as long again; the whole compile time-out would
     * let every hang run for a minute. */
    if (request->mode == MEASURE_SCREEN)
        own->config.first_run_allowance_s =
            fmin(own->config.first_run_allowance_s,
                 2 + 3e-3 * request->compile_ms + 3 * (loaded - start));
    if (!verify(t, request, index, &own->config, out, &err))
        return note_failure(own, out, &err);
    double verified = clock_now();
    out->usage = plan_get_usage(own->config.plan);
    own->config.first_run_allowance_s = 0;
    own->in_contention = out->status == TRIAL_OK && !t->settings.under_checker;
    if (own->in_contention && request->mode == MEASURE_SCREEN &&
        !screen(t, own, request->best_ms, out, returned, &err))
        return note_failure(own, out, &err);
    out->load_s = loaded - start;
    out->verify_s = verified - loaded;
    out->timing_s = clock_now() - verified;
    return true;
}

bool testbed_measure(testbed *t, const measure_request *request, measurement *out, text *returned) {
    double deadline = clock_now() + request->seconds;
    timed_config *timed = must(calloc(request->count, sizeof *timed));
    bool alive = true;
    for (size_t i = 0; alive && i < request->count; i++)
        alive = admit(t, request, i, &timed[i], &out[i], returned);
    /* Verifying from host memory is slow, and must not leave the race without samples. */
    deadline = fmax(deadline, clock_now() + request->seconds / 2);
    alive = alive && (request->mode != MEASURE_RACE || race(timed, request->count, deadline, out));
    worker_announce(PHASE_HOST, INFINITY);
    for (size_t i = 0; alive && i < request->count; i++)
        config_unload(&timed[i].config);
    free(timed);
    return alive;
}
