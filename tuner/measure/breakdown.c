/* What a configuration costs apart from its steady run: compiling, the first run, the copies; and
 * what the CPU takes for the same work. */
#include "base/clock.h"
#include "tuner/measure/loaded_config.h"
#include "tuner/measure/right_answer.h"

#include <math.h>

typedef bool timed_action(testbed *t, kerf_error *err);

static bool time_action(testbed *t, timed_action *action, measurement *out, kerf_error *err) {
    double samples[25], start = clock_now();
    int count = 0;
    for (; count < (int)COUNT_OF(samples) && (count == 0 || clock_now() - start < 0.5); count++) {
        double before = clock_now();
        if (!action(t, err))
            return false;
        samples[count] = 1e3 * (clock_now() - before);
    }
    measurement_summarise(out, samples, count);
    return true;
}

static bool upload_inputs(testbed *t, kerf_error *err) {
    for (size_t i = 0; i < t->problem.space->buffer_count; i++)
        if (t->buffers[i].input && !t->ctx->backend->upload(t->helpers->queue, t->live[i],
                                                            t->pinned[i], t->buffers[i].bytes, err))
            return false;
    return t->ctx->backend->finish(t->helpers->queue, err);
}

static bool download_outputs(testbed *t, kerf_error *err) {
    const space *s = t->problem.space;
    for (size_t i = 0; i < s->buffer_count; i++)
        if (buffer_is_output(&s->buffers[i]) &&
            !t->ctx->backend->download(t->helpers->queue, t->pinned[i], t->live[i], 0,
                                       t->buffers[i].bytes, err))
            return false;
    return t->ctx->backend->finish(t->helpers->queue, err);
}

/* With a define that no cache, kerf's or the driver's, has seen. */
static bool time_first_use(testbed *t, const value_index *config, breakdown *out, kerf_error *err) {
    loaded_config c = {0};
    bool ok = recipe_make(&t->problem, config, &c.recipe, err);
    for (size_t i = 0; ok && i < c.recipe.program_count; i++) {
        program *source = &c.recipe.programs[i];
        source->prologue = arena_printf(&c.recipe.memory, "%stypedef int kerf_unseen_%.0f;\n",
                                        source->prologue, 1e6 * clock_unix());
        ok = source->prologue || fail_memory(err);
    }
    worker_announce(PHASE_COMPILING, 2 * t->settings.timeouts.compile_s);
    double start = clock_now();
    ok = ok && plan_create(t->ctx, &c.recipe,
                           &(plan_params){.decode_image = t->tools->decode_image}, &c.plan, err);
    double created = clock_now();
    ok = ok && plan_run(c.plan, t->live, t->helpers->queue, err) &&
         t->ctx->backend->finish(t->helpers->queue, err);
    out->compile_ms = 1e3 * (created - start);
    out->first_run_ms = 1e3 * (clock_now() - created);
    worker_announce(PHASE_HOST, INFINITY);
    config_unload(&c);
    return ok;
}

bool testbed_break_down(testbed *t, const value_index *config, breakdown *out, kerf_error *err) {
    measurement upload, download, cpu = {.time_ms = NAN};
    bool has_cpu = t->problem.space->reference == REFERENCE_FUNCTION && !is_answer_given(t);
    testbed *own = testbed_for_config(t, config, err);
    if (!own || !time_first_use(own, config, out, err) || !testbed_prepare_host(own, err) ||
        !time_action(own, upload_inputs, &upload, err) ||
        !time_action(own, download_outputs, &download, err) ||
        (has_cpu && !time_action(t, reference_run_function, &cpu, err)))
        return false;
    out->upload_ms = upload.time_ms;
    out->download_ms = download.time_ms;
    out->cpu_ms = cpu.time_ms;
    out->cpu_spread_ms = cpu.spread_ms;
    out->cpu_threads = has_cpu ? t->tools->reference_threads() : 0;
    return true;
}
