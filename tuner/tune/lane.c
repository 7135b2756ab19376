/* One device's share of the screening. */
#include "base/clock.h"
#include "base/must.h"
#include "tuner/tune/board.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool must_give_up(void *context) {
    const board *b = context;
    return task_is_cancelled(b->task) || clock_now() > b->give_up_at;
}

static void fail_board(board *b, const kerf_error *err, bool ends_run) {
    pthread_mutex_lock(&b->lock);
    if (!b->failed) {
        b->error = *err;
        b->task->ends_run |= ends_run;
    }
    b->closing = b->failed = true;
    pthread_mutex_unlock(&b->lock);
}

static bool all_built(const build *const *builds, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!builds[i]->done)
            return false;
    return true;
}

bool candidate_is_built(const candidate *c) {
    return all_built(c->builds, c->recipe.program_count);
}

/* Only the first lane works until there is a reference, since a stand-in may have to be chosen. */
static candidate *take(lane *l) {
    board *b = l->board;
    candidate *c = NULL;
    pthread_mutex_lock(&b->lock);
    if (b->reference_is_settled ||
        (l->runner == b->task->crew->runners && all_built(b->groundwork, b->groundwork_count)))
        for (c = b->candidates; c && (c->state != CANDIDATE_WAITING || !candidate_is_built(c));)
            c = c->next;
    if (c)
        c->state = CANDIDATE_TAKEN;
    pthread_mutex_unlock(&b->lock);
    return c;
}

run_result lane_screen(lane *l, const value_index *config, double best_ms, double compile_ms,
                       measurement *out, kerf_error *err) {
    measure_request request = {
        .mode = MEASURE_SCREEN, .best_ms = best_ms, .compile_ms = compile_ms, .count = 1};
    memcpy(request.configs[0], config, sizeof request.configs[0]);
    return runner_measure(l->runner, &request, out, err);
}

/* Sets the problem up. If the default cannot serve as the reference, `c` is tried in its place;
 * RUN_REFERENCE_FAILED then means that c->result says why it cannot either. */
static run_result settle_reference(lane *l, candidate *c, kerf_error *err) {
    board *b = l->board;
    task *t = b->task;
    bool by_default = t->goal->problem.space->reference == REFERENCE_DEFAULT;
    run_result result =
        b->needs_stand_in ? RUN_REFERENCE_FAILED : runner_prepare(l->runner, &c->result, err);
    if (result == RUN_REFERENCE_FAILED && !b->needs_stand_in) {
        if (!by_default || c->result.space_is_bad) {
            error_prefix(err,
                         by_default || c->result.space_is_bad ? "%s" : "%s: the reference fails",
                         t->goal->problem.space->origin);
            return RUN_FAILED;
        }
        b->needs_stand_in = true;
        if (memcmp(c->config, t->reference_config, sizeof c->config) == 0)
            return result;
    }
    if (result == RUN_REFERENCE_FAILED) {
        memcpy(t->reference_config, c->config, sizeof c->config);
        result = runner_prepare(l->runner, &c->result, err);
        if (result == RUN_DONE)
            task_note(
                t,
                "the default configuration fails, so the first that runs serves as the reference");
    }
    pthread_mutex_lock(&b->lock);
    b->reference_is_settled = result == RUN_DONE;
    b->first_ready_at = clock_now();
    pthread_mutex_unlock(&b->lock);
    return result;
}

/* After a crash or a hang: if what worked before now fails too, the device is at fault. */
static run_result confirm_device(lane *l, kerf_error *err) {
    board *b = l->board;
    value_index known_good[MAX_PARAMETERS];
    pthread_mutex_lock(&b->lock);
    bool has_one = isfinite(b->best_ms);
    memcpy(known_good, b->best, sizeof known_good);
    pthread_mutex_unlock(&b->lock);
    measurement again;
    run_result result = has_one
                            ? lane_screen(l, known_good, 0,
                                          1e3 * l->runner->settings.timeouts.compile_s, &again, err)
                            : runner_prepare(l->runner, &again, err);
    if (result == RUN_ABANDONED || (result == RUN_DONE && (!has_one || again.status == TRIAL_OK)))
        return RUN_DONE;
    error_set(
        err, KERF_DEVICE_LOST,
        "%s no longer runs what worked before (%s); stopping, since later failures would not be "
        "the configurations' own. Check the device, and run the same command again",
        l->runner->settings.device.model.name, result == RUN_DONE ? again.message : err->message);
    return RUN_FAILED;
}

static uint64_t identify(const candidate *c) {
    uint64_t *hashes = must(calloc(c->recipe.program_count + 1, sizeof *hashes));
    for (size_t i = 0; i < c->recipe.program_count; i++)
        hashes[i] = c->builds[i]->binary_hash;
    uint64_t identity = recipe_identity(&c->recipe, hashes);
    free(hashes);
    return identity;
}

/* One is kept for each trial of a run, and most of a measurement is room for its message. */
static size_t bytes_in_use(const measurement *m) {
    return offsetof(measurement, message) + strlen(m->message) + 1;
}

static run_result measure(lane *l, candidate *c, kerf_error *err) {
    board *b = l->board;
    uint64_t identity = identify(c);
    pthread_mutex_lock(&b->lock);
    const measurement *twin = map_get(&b->measured, identity);
    if (twin)
        memcpy(&c->result, twin, bytes_in_use(twin));
    double best_ms = b->best_ms;
    pthread_mutex_unlock(&b->lock);
    if (twin)
        return RUN_DONE;
    run_result result = lane_screen(l, c->config, best_ms, c->compile_ms, &c->result, err);
    if (result == RUN_DONE && !l->runner->worker.pid)
        result = confirm_device(l, err);
    if (result != RUN_DONE || c->result.transient)
        return result;
    pthread_mutex_lock(&b->lock);
    measurement *kept = must(arena_copy(&b->memory, &c->result, bytes_in_use(&c->result)));
    kept->load_s = kept->verify_s = kept->timing_s = 0;
    must_succeed(map_put(&b->measured, identity, kept));
    if (c->result.status == TRIAL_OK && c->result.time_ms < b->best_ms) {
        b->best_ms = c->result.time_ms;
        memcpy(b->best, c->config, sizeof b->best);
    }
    pthread_mutex_unlock(&b->lock);
    return RUN_DONE;
}

static bool failed_to_build(candidate *c) {
    for (size_t i = 0; i < c->recipe.program_count; i++) {
        const build *made = c->builds[i];
        c->compile_ms += made->compile_ms;
        if (made->failed) {
            c->result = measurement_failure(made->status, "%s", made->message);
            c->result.transient = made->transient;
            return true;
        }
    }
    return false;
}

static void work_on(lane *l, candidate *c) {
    board *b = l->board;
    kerf_error err;
    run_result result = RUN_DONE;
    if (!failed_to_build(c)) {
        result = b->reference_is_settled ? RUN_DONE : settle_reference(l, c, &err);
        bool was_stand_in = result == RUN_REFERENCE_FAILED;
        result = was_stand_in ? RUN_DONE : result == RUN_DONE ? measure(l, c, &err) : result;
    }
    if (result == RUN_FAILED || result == RUN_REFERENCE_FAILED)
        fail_board(b, &err, b->reference_is_settled && err.code == KERF_DEVICE_LOST);
    pthread_mutex_lock(&b->lock);
    c->state = result == RUN_DONE ? CANDIDATE_FINISHED : CANDIDATE_TAKEN;
    pthread_mutex_unlock(&b->lock);
    pool_notify(b->task->crew->pool);
}

void *lane_run(void *context) {
    lane *l = context;
    board *b = l->board;
    pool *compilers = b->task->crew->pool;
    bool on_cpu = l->runner->settings.device.model.is_cpu;
    kerf_error err;
    l->runner->patience = (patience){must_give_up, b};
    if (runner_open(l->runner, &err) == RUN_FAILED)
        fail_board(b, &err, true);
    else if (!on_cpu && l->runner == b->task->crew->runners) /* while the first programs compile */
        task_measure_limits(b->task);
    while (!b->closing) {
        uint64_t seen = pool_news(compilers);
        candidate *c = take(l);
        if (!c) {
            pool_wait(compilers, seen);
            continue;
        }
        if (on_cpu && !pool_pause(compilers, l->runner->patience))
            break;
        for (; c; c = b->closing ? NULL : take(l)) {
            work_on(l, c);
            lane_watch_device(l);
        }
        if (on_cpu)
            pool_resume(compilers);
    }
    return NULL;
}
