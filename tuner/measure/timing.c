/* Times configurations that have been verified. */
#include "base/clock.h"
#include "base/must.h"
#include "tuner/measure/testbed.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SCREEN_SAMPLES = 7, LEAST_ROUNDS = 5, MOST_ROUNDS = 201, MOST_HELD_OPERATIONS = 200 };

static bool sample_from_host(testbed *t, loaded_config *c, double *ms, kerf_error *err) {
    if (!testbed_prepare_host(t, err))
        return false;
    double start = clock_now();
    bool ok = plan_run_host(c->plan, t->pinned, err);
    *ms = 1e3 * (clock_now() - start);
    return ok;
}

static bool sample(testbed *t, loaded_config *c, double *ms, kerf_error *err) {
    worker_announce(PHASE_RUNNING, t->settings.timeouts.run_s);
    if (t->problem.space->objective == KERF_END_TO_END)
        return sample_from_host(t, c, ms, err);
    for (const testbed_buffer *own = t->buffers; own < t->buffers + t->problem.space->buffer_count;
         own++)
        if (own->pristine.block && !t->ctx->backend->copy(t->ctx, t->helpers->queue, own->live.data,
                                                          own->pristine.data, own->bytes, err))
            return false;
    return (t->settings.warm_cache || helpers_chill(t->helpers, err)) &&
           testbed_time_on_device(t, c, c->recipe.schedules[0].count <= MOST_HELD_OPERATIONS, ms,
                                  err);
}

/* Whether the samples so far settle the matter. One slow sample may be an interruption. */
static bool has_seen_enough(int count, double least_ms, double total_ms, double best_ms,
                            bool noisy) {
    if (count == 1)
        return total_ms > 1000 || (least_ms > 2 * best_ms && (!noisy || least_ms > 20));
    return count == SCREEN_SAMPLES || least_ms > 1.2 * best_ms || (count >= 3 && total_ms > 30);
}

static bool screen(testbed *t, loaded_config *c, double best_ms, measurement *out,
                   kerf_error *err) {
    const space *s = t->problem.space;
    double samples[SCREEN_SAMPLES] = {c->first_run_ms}, least = INFINITY, total = 0;
    /* Where nothing compiles at launch, the verifying run already shows a hopeless one. */
    bool hopeless = s->backend == BACKEND_CUDA && c->first_run_ms > fmax(10, 4 * best_ms);
    bool noisy = t->ctx->device.model.is_cpu || s->objective == KERF_END_TO_END;
    int count = hopeless && !noisy;
    for (bool enough = count; !enough;) {
        if (!sample(t, c, &samples[count], err))
            return false;
        least = fmin(least, samples[count]);
        total += samples[count++];
        enough = has_seen_enough(count, least, total, best_ms, noisy);
    }
    measurement_summarise(out, samples, count);
    return true;
}

typedef struct timed_config {
    loaded_config config;
    double samples[MOST_ROUNDS];
    int count;
    bool in_contention;
} timed_config;

static bool note_failure(measurement *out, const kerf_error *err) {
    *out = measurement_from_error(err);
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
static bool race(testbed *t, timed_config *timed, size_t count, double deadline, measurement *out) {
    double round_s = 0;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        double start = clock_now();
        bool cheap = round < LEAST_ROUNDS && round_s < 0.1;
        if (round > 0 && !cheap && start + round_s > deadline)
            break;
        for (size_t turn = 0; turn < count; turn++) {
            size_t i = (turn + (size_t)round) % count;
            timed_config *own = &timed[i];
            kerf_error err;
            if (!own->in_contention)
                continue;
            worker_announce_config(i);
            own->in_contention = sample(t, &own->config, &own->samples[own->count++], &err);
            if (own->in_contention)
                measurement_summarise(&out[i], own->samples, own->count);
            else if (!note_failure(&out[i], &err))
                return false;
        }
        if (round + 1 >= LEAST_ROUNDS)
            thin_out(timed, out, count, round + 1);
        round_s = clock_now() - start;
    }
    return true;
}

static bool admit(testbed *t, const measure_request *request, size_t index, timed_config *own,
                  measurement *out) {
    kerf_error err;
    double start = clock_now();
    worker_announce_config(index);
    if (!config_load(t, request->configs[index], false, &own->config, &err))
        return note_failure(out, &err);
    double loaded = clock_now();
    /* A driver that compiles at launch takes about as long again; the whole compile time-out would
     * let every hang run for a minute. */
    if (request->mode == MEASURE_SCREEN)
        own->config.first_run_allowance_s =
            fmin(own->config.first_run_allowance_s,
                 2 + 3e-3 * request->compile_ms + 3 * (loaded - start));
    if (!testbed_verify(t, &own->config, out, &err))
        return note_failure(out, &err);
    double verified = clock_now();
    own->in_contention = out->status == TRIAL_OK;
    if (own->in_contention && request->mode == MEASURE_SCREEN &&
        !screen(t, &own->config, request->best_ms, out, &err))
        return note_failure(out, &err);
    out->load_s = loaded - start;
    out->verify_s = verified - loaded;
    out->timing_s = clock_now() - verified;
    return true;
}

bool testbed_measure(testbed *t, const measure_request *request, measurement *out) {
    double deadline = clock_now() + request->seconds;
    timed_config *timed = must(calloc(request->count, sizeof *timed));
    bool alive = true;
    for (size_t i = 0; alive && i < request->count; i++)
        alive = admit(t, request, i, &timed[i], &out[i]);
    /* Verifying from host memory is slow, and must not leave the race without samples. */
    deadline = fmax(deadline, clock_now() + request->seconds / 2);
    alive =
        alive && (request->mode != MEASURE_RACE || race(t, timed, request->count, deadline, out));
    worker_announce(PHASE_HOST, INFINITY);
    for (size_t i = 0; alive && i < request->count; i++)
        config_unload(&timed[i].config);
    free(timed);
    return alive;
}
