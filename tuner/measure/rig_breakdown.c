/* What a configuration costs apart from its steady run: compiling, the first run, the copies; and
 * what the CPU takes for the same work. */
#include "base/clock.h"
#include "tuner/measure/rig.h"

#include <math.h>

typedef bool timed_action(rig *r, kerf_error *err);

static bool time_action(rig *r, timed_action *action, measurement *out, kerf_error *err) {
    double samples[25], start = clock_now();
    int count = 0;
    for (; count < (int)COUNT_OF(samples) && (count == 0 || clock_now() - start < 0.5); count++) {
        double before = clock_now();
        if (!action(r, err))
            return false;
        samples[count] = 1e3 * (clock_now() - before);
    }
    measurement_summarise(out, samples, count);
    return true;
}

static bool upload_inputs(rig *r, kerf_error *err) {
    for (size_t i = 0; i < r->problem.space->buffer_count; i++)
        if (r->buffers[i].input && !r->ctx->backend->upload(r->helpers->queue, r->live[i],
                                                            r->pinned[i], r->buffers[i].bytes, err))
            return false;
    return r->ctx->backend->finish(r->helpers->queue, err);
}

static bool download_outputs(rig *r, kerf_error *err) {
    const space *s = r->problem.space;
    for (size_t i = 0; i < s->buffer_count; i++)
        if (buffer_is_output(&s->buffers[i]) &&
            !r->ctx->backend->download(r->helpers->queue, r->pinned[i], r->live[i], 0,
                                       r->buffers[i].bytes, err))
            return false;
    return r->ctx->backend->finish(r->helpers->queue, err);
}

/* With a define that no cache, kerf's or the driver's, has seen. */
static bool time_first_use(rig *r, const value_index *config, breakdown *out, kerf_error *err) {
    entrant e = {0};
    bool ok = recipe_make(&r->problem, config, &e.recipe, err);
    for (size_t i = 0; ok && i < e.recipe.program_count; i++) {
        program *source = &e.recipe.programs[i];
        source->prologue = arena_printf(&e.recipe.memory, "%stypedef int kerf_unseen_%.0f;\n",
                                        source->prologue, 1e6 * clock_unix());
        ok = source->prologue || fail_memory(err);
    }
    worker_announce(PHASE_COMPILING, 2 * r->settings.timeouts.compile_s);
    double start = clock_now();
    ok = ok && plan_create(r->ctx, &e.recipe,
                           &(plan_params){.decode_image = r->tools->decode_image}, &e.plan, err);
    double created = clock_now();
    ok = ok && plan_run(e.plan, r->live, r->helpers->queue, err) &&
         r->ctx->backend->finish(r->helpers->queue, err);
    out->compile_ms = 1e3 * (created - start);
    out->first_run_ms = 1e3 * (clock_now() - created);
    worker_announce(PHASE_HOST, INFINITY);
    entrant_unload(&e);
    return ok;
}

bool rig_break_down(rig *r, const value_index *config, breakdown *out, kerf_error *err) {
    measurement upload, download, cpu = {.time_ms = NAN};
    bool has_cpu = r->problem.space->reference == REFERENCE_FUNCTION;
    if (!time_first_use(r, config, out, err) || !rig_prepare_host(r, err) ||
        !time_action(r, upload_inputs, &upload, err) ||
        !time_action(r, download_outputs, &download, err) ||
        (has_cpu && !time_action(r, rig_run_reference_function, &cpu, err)))
        return false;
    out->upload_ms = upload.time_ms;
    out->download_ms = download.time_ms;
    out->cpu_ms = cpu.time_ms;
    out->cpu_spread_ms = cpu.spread_ms;
    out->cpu_threads = has_cpu ? r->tools->reference_threads() : 0;
    return true;
}
