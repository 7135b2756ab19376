/* A run worker's requests: one device, and one test case on it at a time. */
#include "base/clock.h"
#include "base/hash.h"
#include "base/must.h"
#include "tuner/backend/devices.h"
#include "tuner/backend/nvml.h"
#include "tuner/compile/surroundings.h"
#include "tuner/measure/testbed.h"
#include "tuner/worker/worker.h"

#include <math.h>

static struct run_state {
    gpu_context ctx;
    double context_ms;
    device_model model; /* that problems are for; a simulator may stand in for it */
    space *space;
    uint64_t space_hash;
    arena strings;
    testbed testbed;
} state;

static bool find_simulator(device_info *device, kerf_error *err) {
    const device_info *list;
    size_t count;
    if (!devices_list(device->model.backend, &list, &count, err))
        return false;
    *device = *list;
    return true;
}

static bool open_device(message *m, kerf_error *err) {
    open_message asked;
    message_take(m, &asked, sizeof asked);
    worker_announce(PHASE_COMPILING, fmax(60, asked.request.timeouts.compile_s));
    device_info *device = &asked.request.device;
    gpu_context *ctx = &state.ctx;
    state.model = device->model;
    bool found = asked.simulated ? find_simulator(device, err) : worker_find_device(device, err);
    double start = clock_now();
    if (!found || !context_open(ctx, device, NULL, err))
        return false;
    if (ctx->backend->enter)
        ctx->backend->enter(ctx);
    state.context_ms = driver_start_ms() + 1e3 * (clock_now() - start);
    return testbed_open(&state.testbed, ctx, &WORKER_TOOLS, &asked.request, err);
}

static void take_values(message *m, value *slots, size_t count) {
    for (size_t i = 0; i < count; i++) {
        slots[i] = message_take_value(m);
        if (slots[i].kind == VALUE_STRING)
            slots[i].string = must(arena_string(&state.strings, slots[i].string));
    }
}

/* A winner is checked at a dozen sizes of one space, which is read once. */
static bool take_space(message *m, kerf_objective objective, kerf_error *err) {
    const char *bundle = message_take_string(m), *folder = message_take_string(m);
    uint64_t hash = hash_string(hash_string(objective, bundle), folder);
    if (state.space && hash == state.space_hash)
        return true;
    space_close(state.space);
    state.space = NULL;
    state.space_hash = hash;
    return space_from_bundle(bundle, folder, state.model.backend, objective, &state.space, err);
}

static bool take_problem(message *m, kerf_objective objective, problem *p, kerf_error *err) {
    if (!take_space(m, objective, err))
        return false;
    arena_free(&state.strings);
    problem_init(p, state.space, &state.model);
    take_values(m, p->slots + SLOT_SIZES, state.space->sizes.count);
    take_values(m, p->slots + SLOT_CONSTANTS, state.space->constants.count);
    take_values(m, p->slots + SLOT_SCALARS, state.space->scalars.count);
    p->given_scalars = UINT64_MAX;
    return true;
}

static bool prepare(message *m, prepare_reply *reply, kerf_error *err) {
    testbed *bed = &state.testbed;
    prepare_request request;
    message_take(m, &request, sizeof request);
    testbed_take_down(bed);
    if (!take_problem(m, request.objective, &bed->problem, err) ||
        !testbed_set_up(bed, &request, err))
        return false;
    reply->reference_failed = !testbed_find_reference(bed, &request, &reply->notes, err);
    return !reply->reference_failed;
}

static bool read_health(health_reply *reply) {
    gpu_health health = {0};
    nvml_read_health(&state.ctx.device, &health);
    reply->processes = health.processes;
    snprintf(reply->throttled_by, sizeof reply->throttled_by, "%s",
             health.throttled_by ? health.throttled_by : "");
    return true;
}

static bool break_down(message *m, breakdown_reply *reply, kerf_error *err) {
    measure_request request;
    message_take(m, &request, sizeof request);
    reply->parts.context_ms = state.context_ms;
    return testbed_break_down(&state.testbed, request.configs[0], &reply->parts, err);
}

static bool serve_measure(message *m) {
    measure_request request;
    measurement results[MAX_CONFIGS] = {{0}};
    message_take(m, &request, sizeof request);
    text returned = {0};
    bool alive = testbed_measure(&state.testbed, &request, results, &returned);
    message_start(m, REQUEST_MEASURE, results, request.count * sizeof *results);
    text_append(&m->bytes, text_string(&returned), returned.length);
    text_free(&returned);
    return alive;
}

bool serve_run(request_kind kind, message *m) {
    if (kind == REQUEST_MEASURE)
        return serve_measure(m);
    union { /* each starts with its error */
        kerf_error err;
        prepare_reply prepared;
        limits_reply limits;
        health_reply health;
        breakdown_reply broken_down;
    } reply;
    memset(&reply, 0, sizeof reply);
    kerf_error err = {0};
    bool ok;
    if (kind == REQUEST_OPEN)
        ok = open_device(m, &err);
    else if (kind == REQUEST_PREPARE)
        ok = prepare(m, &reply.prepared, &err);
    else if (kind == REQUEST_LIMITS)
        ok = helpers_measure_limits(state.testbed.helpers, &reply.limits.gflops,
                                    &reply.limits.gb_per_s, &err);
    else if (kind == REQUEST_HEALTH)
        ok = read_health(&reply.health);
    else
        ok = break_down(m, &reply.broken_down, &err);
    if (!ok) {
        surroundings_take_blame(&err);
        reply.err = err;
    }
    message_start(m, kind, &reply, sizeof reply);
    return ok || err.code != KERF_DEVICE_LOST;
}
