/* A run worker's requests: one device, and one problem on it at a time. */
#include "base/clock.h"
#include "tuner/measure/testbed.h"
#include "tuner/worker/worker.h"

#include <math.h>

static struct run_state {
    gpu_context ctx;
    double context_ms;
    open_request settings;
    space *space;
    arena strings;
    testbed testbed;
} state;

static bool open_device(const worker_tools *tools, message *m, kerf_error *err) {
    message_take(m, &state.settings, sizeof state.settings);
    worker_announce(PHASE_COMPILING, fmax(60, state.settings.timeouts.compile_s));
    double start = clock_now();
    gpu_context *ctx = &state.ctx;
    if (!worker_find_device(&state.settings.device, err) ||
        !context_open(ctx, &state.settings.device, NULL, err))
        return false;
    if (ctx->backend->enter)
        ctx->backend->enter(ctx);
    state.context_ms = 1e3 * (clock_now() - start);
    return testbed_open(&state.testbed, ctx, tools, &state.settings, err);
}

static bool take_values(message *m, const named_values *list, kerf_error *err) {
    for (size_t i = 0; i < list->count; i++) {
        const char *typed = arena_string(&state.strings, message_take_string(m));
        if (!typed)
            return fail_memory(err);
        if (!problem_set(&state.testbed.problem, list->items[i].name, value_from_text(typed), err))
            return false;
    }
    return true;
}

static bool take_problem(message *m, kerf_objective objective, kerf_error *err) {
    const char *bundle = message_take_string(m), *folder = message_take_string(m);
    if (!space_from_bundle(bundle, folder, state.ctx.device.model.backend, objective, &state.space,
                           err))
        return false;
    problem_init(&state.testbed.problem, state.space, &state.ctx.device.model);
    return take_values(m, &state.space->sizes, err) &&
           take_values(m, &state.space->constants, err) &&
           take_values(m, &state.space->scalars, err);
}

static bool prepare(message *m, prepare_reply *reply, kerf_error *err) {
    prepare_request request;
    message_take(m, &request, sizeof request);
    testbed_take_down(&state.testbed);
    space_close(state.space);
    state.space = NULL;
    arena_free(&state.strings);
    if (!take_problem(m, request.objective, err) || !testbed_set_up(&state.testbed, &request, err))
        return false;
    reply->reference_failed = !testbed_find_reference(&state.testbed, &request, &reply->notes, err);
    return !reply->reference_failed;
}

static bool serve_measure(message *m) {
    measure_request request;
    measurement results[MAX_CONFIGS] = {{0}};
    message_take(m, &request, sizeof request);
    bool alive = testbed_measure(&state.testbed, &request, results);
    message_start(m, REQUEST_MEASURE, results, request.count * sizeof *results);
    return alive;
}

bool serve_run(const worker_tools *tools, request_kind kind, message *m) {
    if (kind == REQUEST_MEASURE)
        return serve_measure(m);
    union { /* each starts with its error */
        status_reply status;
        prepare_reply prepared;
        limits_reply limits;
        breakdown_reply broken_down;
    } reply = {.broken_down = {.parts.context_ms = state.context_ms}};
    kerf_error err;
    measure_request request;
    bool ok;
    if (kind == REQUEST_OPEN) {
        ok = open_device(tools, m, &err);
    } else if (kind == REQUEST_PREPARE) {
        reply.prepared = (prepare_reply){0};
        ok = prepare(m, &reply.prepared, &err);
    } else if (kind == REQUEST_LIMITS) {
        ok = helpers_measure_limits(state.testbed.helpers, &reply.limits.gflops,
                                    &reply.limits.gb_per_s, &err);
    } else {
        message_take(m, &request, sizeof request);
        ok = testbed_break_down(&state.testbed, request.configs[0], &reply.broken_down.parts, &err);
    }
    if (!ok)
        reply.status.err = err;
    message_start(m, kind, &reply, sizeof reply);
    return ok || err.code != KERF_DEVICE_LOST;
}
