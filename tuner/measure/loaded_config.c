#include "tuner/measure/loaded_config.h"

#include "base/clock.h"

#include <math.h>
#include <string.h>

enum { MOST_HELD_OPERATIONS = 200, STEPS_IN_A_SAMPLE = 50, MOST_RUNS_IN_A_SAMPLE = 100 };

static bool ask_for_line_numbers(recipe *r, kerf_error *err) {
    for (program *p = r->programs; p < r->programs + r->program_count; p++)
        if (!(p->options = arena_printf(&r->memory, "%s-lineinfo\n", p->options)))
            return fail_memory(err);
    return true;
}

bool config_load(testbed *t, const value_index *config, bool reference_launches, loaded_config *out,
                 kerf_error *err) {
    *out = (loaded_config){.first_run_allowance_s = t->settings.timeouts.compile_s};
    guarded_loans_init(&out->loans, &t->pool);
    plan_params params = {.compiler = t->helpers->compiler,
                          .allocator = t->settings.under_checker ? NULL : &out->loans.allocator,
                          .decode_image = t->tools->decode_image,
                          .queues = t->helpers->plan_queues,
                          .thread_limit = &out->thread_limit};
    worker_announce(PHASE_COMPILING, t->settings.timeouts.compile_s);
    bool made = reference_launches ? recipe_make_reference(&t->problem, config, &out->recipe, err)
                                   : recipe_make(&t->problem, config, &out->recipe, err);
    if (made && t->settings.with_line_numbers && !t->ctx->backend->traits->driver_compiles)
        made = ask_for_line_numbers(&out->recipe, err);
    return made && plan_create(t->ctx, &out->recipe, &params, &out->plan, err);
}

void config_unload(loaded_config *c) {
    plan_destroy(c->plan);
    recipe_free(&c->recipe);
    c->plan = NULL;
}

static bool poison(testbed *t, guarded *memory, uint32_t pattern, kerf_error *err) {
    memory->poison = pattern;
    return guarded_poison(t->ctx, t->helpers->queue, memory, err);
}

static bool poison_scratch(testbed *t, loaded_config *c, uint32_t pattern, kerf_error *err) {
    for (guarded *block = t->pool.blocks; block < t->pool.blocks + t->pool.count; block++)
        if (block->borrower == &c->loans && !block->is_table && !poison(t, block, pattern, err))
            return false;
    return true;
}

static bool restore_inouts(testbed *t, kerf_error *err) {
    for (size_t i = 0; i < t->problem.space->buffer_count; i++) {
        const testbed_buffer *own = &t->buffers[i];
        if (own->pristine.block && !t->ctx->backend->copy(t->ctx, t->helpers->queue, own->live.data,
                                                          own->pristine.data, own->bytes, err))
            return false;
    }
    return true;
}

static bool wipe_last_run(testbed *t, loaded_config *c, bool large, kerf_error *err) {
    const space *s = t->problem.space;
    for (size_t i = 0; i < s->buffer_count; i++) {
        testbed_buffer *own = &t->buffers[i];
        /* Sorting knows unwritten elements by their usual poison. */
        bool varies = large && !s->buffers[i].tolerance.any_order;
        if (buffer_is_output(&s->buffers[i]) &&
            !poison(t, &own->live, varies ? POISON_LARGE : usual_poison(own->type), err))
            return false;
    }
    return restore_inouts(t, err) && poison_scratch(t, c, large ? POISON_LARGE : POISON_FLOAT, err);
}

static bool run_between_events(testbed *t, loaded_config *c, bool hold, reading *out,
                               kerf_error *err) {
    stopwatch *watch = &t->helpers->stopwatch;
    if (!stopwatch_start(watch, hold, err))
        return false;
    kerf_error later;
    bool ok = plan_run(c->plan, t->live, watch->queue, err);
    return stopwatch_stop(watch, out, ok ? err : &later) && ok;
}

/* Its time would mean nothing, and NVIDIA's OpenCL has none to give while another queue is busy. */
static bool run_amid_traffic(testbed *t, loaded_config *c, kerf_error *err) {
    void *queue = t->helpers->queue;
    kerf_error later;
    bool ok = plan_run(c->plan, t->live, queue, err);
    ok = t->ctx->backend->finish(queue, ok ? err : &later) && ok;
    return helpers_calm(t->helpers, ok ? err : &later) && ok;
}

static void announce_run(const testbed *t, const loaded_config *c) {
    bool may_compile = t->ctx->backend->traits->driver_compiles;
    worker_announce(PHASE_RUNNING,
                    t->settings.timeouts.run_s + (may_compile ? c->first_run_allowance_s : 0));
}

bool config_run(testbed *t, loaded_config *c, run_conditions conditions, kerf_error *err) {
    worker_announce(PHASE_HOST, INFINITY);
    if (!wipe_last_run(t, c, conditions.large_garbage, err) ||
        (conditions.disturbed && !helpers_disturb(t->helpers, conditions.with_traffic, err)))
        return false;
    announce_run(t, c);
    reading seen = {.ms = c->last_run_ms};
    bool ok = conditions.with_traffic ? run_amid_traffic(t, c, err)
                                      : run_between_events(t, c, false, &seen, err);
    c->last_run_ms = seen.ms;
    worker_announce(PHASE_HOST, INFINITY);
    return ok;
}

static bool time_one_run(testbed *t, loaded_config *c, bool poisoned, reading *out,
                         kerf_error *err) {
    bool hold = c->recipe.schedules[0].count <= MOST_HELD_OPERATIONS;
    worker_announce(PHASE_RUNNING, t->settings.timeouts.run_s);
    bool ok = (poisoned ? wipe_last_run(t, c, false, err) : restore_inouts(t, err)) &&
              (t->settings.warm_cache || helpers_chill(t->helpers, err)) &&
              run_between_events(t, c, hold, out, err);
    worker_announce(PHASE_HOST, INFINITY);
    return ok;
}

/* A run starts anywhere within a step of the timer, so the mean of a batch is finer than a step.
 * Each is timed alone: back to back, they would find a warm cache and each other's results. */
bool config_run_timed(testbed *t, loaded_config *c, bool poisoned, kerf_error *err) {
    double enough_ms = STEPS_IN_A_SAMPLE * t->helpers->stopwatch.step_ms;
    double total_ms = 0, least_host_ms = INFINITY;
    int runs = 0;
    do {
        reading seen;
        if (!time_one_run(t, c, poisoned, &seen, err))
            return false;
        total_ms += seen.ms;
        least_host_ms = fmin(least_host_ms, seen.host_ms);
    } while (++runs < MOST_RUNS_IN_A_SAMPLE && total_ms < enough_ms);
    c->last_run_ms = total_ms > 0 ? total_ms / runs : least_host_ms;
    return true;
}

static void poison_pinned_outputs(const testbed *t) {
    const space *s = t->problem.space;
    for (size_t i = 0; i < s->buffer_count; i++)
        if (s->buffers[i].role == ROLE_OUT)
            memset(t->pinned[i], type_is_float(t->buffers[i].type) ? 0xFF : 0xA5,
                   t->buffers[i].bytes);
}

static bool upload_pinned_outputs(const testbed *t, kerf_error *err) {
    const space *s = t->problem.space;
    for (size_t i = 0; i < s->buffer_count; i++)
        if (buffer_is_output(&s->buffers[i]) &&
            !t->ctx->backend->upload(t->helpers->queue, t->live[i], t->pinned[i],
                                     t->buffers[i].bytes, err))
            return false;
    return true;
}

bool config_run_from_host(testbed *t, loaded_config *c, bool to_be_judged, kerf_error *err) {
    if (!testbed_prepare_host(t, err))
        return false;
    if (to_be_judged) {
        poison_pinned_outputs(t);
        if (!poison_scratch(t, c, POISON_FLOAT, err) ||
            !t->ctx->backend->finish(t->helpers->queue, err))
            return false;
    }
    announce_run(t, c);
    double start = clock_now();
    bool ok = plan_run_host(c->plan, t->pinned, err);
    c->last_run_ms = 1e3 * (clock_now() - start);
    worker_announce(PHASE_HOST, INFINITY);
    return ok && (!to_be_judged || upload_pinned_outputs(t, err));
}

bool config_run_bare(testbed *t, loaded_config *c, kerf_error *err) {
    const backend *gpu = t->ctx->backend;
    const space *s = t->problem.space;
    void *queue = t->helpers->queue, *memory[MAX_BUFFERS] = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < s->buffer_count; i++) {
        const testbed_buffer *own = &t->buffers[i];
        ok = !buffer_is_external(&s->buffers[i]) ||
             (gpu->allocate(t->ctx, own->bytes, &memory[i], err) &&
              (!own->input || gpu->upload(queue, memory[i], own->input, own->bytes, err)));
    }
    announce_run(t, c);
    ok = ok && plan_run(c->plan, memory, queue, err);
    kerf_error later;
    ok = gpu->finish(queue, ok ? err : &later) && ok;
    worker_announce(PHASE_HOST, INFINITY);
    for (size_t i = 0; i < s->buffer_count; i++)
        if (memory[i])
            gpu->release(memory[i]);
    return ok;
}
