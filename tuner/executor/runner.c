#include "tuner/executor/runner.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

bool runner_init(runner *r, const device_info *device, timeouts limits, bool warm_cache,
                 kerf_error *err) {
    *r = (runner){.settings = {*device, limits, warm_cache}, .lock = device_lock_open(device)};
    return child_init(&r->worker, err);
}

void runner_free(runner *r) {
    child_free(&r->worker);
    device_lock_close(&r->lock);
}

/* Opening the device takes long and runs nothing on it, so it waits for no turn. */
static call_result call(runner *r, kerf_error *err) {
    if (r->worker.pid && !device_lock_take(&r->lock, r->patience))
        return CALL_ABANDONED;
    r->worker.watch->phase = PHASE_HOST;
    call_result result = child_call(&r->worker, INFINITY, r->patience, err);
    device_lock_release(&r->lock);
    return result;
}

/* For a request whose reply starts with an error. */
static call_result call_for(runner *r, void *reply, size_t bytes, kerf_error *err) {
    call_result result = call(r, err);
    if (result != CALL_ANSWERED)
        return result;
    message_take(&r->worker.message, reply, bytes);
    memcpy(err, reply, sizeof *err);
    if (err->code == KERF_DEVICE_LOST)
        child_kill(&r->worker);
    return result;
}

static run_result outcome_of(call_result result, const kerf_error *err) {
    return result == CALL_ABANDONED                          ? RUN_ABANDONED
           : result == CALL_ANSWERED && err->code == KERF_OK ? RUN_DONE
                                                             : RUN_FAILED;
}

run_result runner_open(runner *r, kerf_error *err) {
    if (r->worker.pid)
        return RUN_DONE;
    r->prepared = false;
    r->measured = 0;
    status_reply reply;
    message_start(&r->worker.message, REQUEST_OPEN, &r->settings, sizeof r->settings);
    run_result result = outcome_of(call_for(r, &reply, sizeof reply, err), err);
    if (result != RUN_DONE)
        child_kill(&r->worker);
    return result;
}

void runner_assign(runner *r, const assignment *work) {
    r->assignment = *work;
    r->notes = (reference_notes){0};
    r->prepared = false;
}

static void add_values(message *m, const value *values, size_t count) {
    short_text digits;
    for (size_t i = 0; i < count; i++)
        message_add_string(m, value_text(values[i], &digits));
}

static void write_preparation(runner *r) {
    const assignment *work = &r->assignment;
    const space *s = work->problem->space;
    message *m = &r->worker.message;
    prepare_request request = {
        .objective = s->objective, .must_be_written = work->must_be_written, .notes = r->notes};
    if (work->image) {
        request.given_input[work->image_buffer] = WATCH_BYTES;
        request.given_end = WATCH_BYTES + (work->image_bytes + 4095) / 4096 * 4096;
    }
    memcpy(request.reference_config, work->reference_config,
           s->parameter_count * sizeof(value_index));
    message_start(m, REQUEST_PREPARE, &request, sizeof request);
    space_write_bundle(s, &m->bytes);
    message_add_string(m, "");
    message_add_string(m, s->folder);
    add_values(m, work->problem->slots + SLOT_SIZES, s->sizes.count);
    add_values(m, work->problem->slots + SLOT_CONSTANTS, s->constants.count);
    add_values(m, work->problem->slots + SLOT_SCALARS, s->scalars.count);
}

static bool store_image(const runner *r, kerf_error *err) {
    const assignment *work = &r->assignment;
    for (size_t done = 0; work->image && !r->notes.stored && done < work->image_bytes;) {
        ssize_t written = pwrite(r->worker.store, (const char *)work->image + done,
                                 work->image_bytes - done, (off_t)(WATCH_BYTES + done));
        if (written <= 0)
            return fail(err, KERF_NO_MEMORY, "cannot hand the image to the worker: %m");
        done += (size_t)written;
    }
    return true;
}

/* The failure of whatever a worker was running when it stopped answering. */
static measurement failure_of(const runner *r, call_result result, const kerf_error *err) {
    if (result == CALL_TIMED_OUT && r->worker.watch->phase == PHASE_COMPILING)
        return measurement_failure(TRIAL_TIMEOUT,
                                   "compiling took more than %g s; see --compile-timeout",
                                   r->settings.timeouts.compile_s);
    if (result == CALL_TIMED_OUT)
        return measurement_failure(TRIAL_TIMEOUT, "a run took more than %g s; see --run-timeout",
                                   r->settings.timeouts.run_s);
    measurement m = measurement_from_error(err);
    m.status = result == CALL_ANSWERED ? m.status : TRIAL_CRASHED;
    return m;
}

run_result runner_prepare(runner *r, measurement *failure, kerf_error *err) {
    call_result result = CALL_KILLED;
    prepare_reply reply = {0};
    for (int attempt = 0; attempt < 2 && result == CALL_KILLED; attempt++) {
        run_result opened = runner_open(r, err);
        if (opened != RUN_DONE || r->prepared)
            return opened;
        if (!store_image(r, err))
            return RUN_FAILED;
        write_preparation(r);
        result = call_for(r, &reply, sizeof reply, err);
    }
    if (outcome_of(result, err) != RUN_FAILED) {
        r->prepared = result == CALL_ANSWERED;
        r->notes = r->prepared ? reply.notes : r->notes;
        return outcome_of(result, err);
    }
    *failure = failure_of(r, result, err);
    bool in_reference =
        result == CALL_ANSWERED ? reply.reference_failed : r->worker.watch->phase != PHASE_HOST;
    error_set(err, err->code, "%s", failure->message);
    return in_reference && !failure->transient && !r->notes.stored ? RUN_REFERENCE_FAILED
                                                                   : RUN_FAILED;
}

/* Measures all, or sets *culprit to the one that ended the worker. */
static run_result measure_once(runner *r, const measure_request *request, measurement *out,
                               int *culprit, kerf_error *err) {
    run_result prepared = runner_prepare(r, out, err);
    if (prepared != RUN_DONE)
        return prepared;
    message_start(&r->worker.message, REQUEST_MEASURE, request, sizeof *request);
    call_result result = call(r, err);
    if (result == CALL_ABANDONED)
        return RUN_ABANDONED;
    r->measured++;
    int last = r->worker.watch->config_index;
    if (result == CALL_ANSWERED)
        message_take(&r->worker.message, out, request->count * sizeof *out);
    else
        out[last] = failure_of(r, result, err);
    *culprit = result != CALL_ANSWERED || out[last].status == TRIAL_CRASHED ? last : -1;
    if (*culprit >= 0)
        child_kill(&r->worker);
    return RUN_DONE;
}

run_result runner_measure(runner *r, const measure_request *request, measurement *out,
                          kerf_error *err) {
    int culprit;
    run_result result = measure_once(r, request, out, &culprit, err);
    /* On a CPU, kernels share the worker's memory, so an earlier one may have caused the crash. */
    if (result == RUN_DONE && culprit >= 0 && out[culprit].status == TRIAL_CRASHED &&
        (out[culprit].transient || (r->settings.device.model.is_cpu && r->measured > 1)))
        result = measure_once(r, request, out, &culprit, err);
    if (result != RUN_DONE || culprit < 0 || request->count == 1)
        return result;
    size_t gone = (size_t)culprit, after = request->count - gone - 1;
    measurement failure = out[gone];
    measure_request rest = *request;
    rest.count--;
    memmove(rest.configs[gone], rest.configs + gone + 1, after * sizeof rest.configs[0]);
    result = runner_measure(r, &rest, out, err);
    memmove(out + gone + 1, out + gone, after * sizeof *out);
    out[gone] = failure;
    return result;
}

run_result runner_measure_limits(runner *r, double *gflops, double *gb_per_s, kerf_error *err) {
    limits_reply reply = {0};
    run_result result = runner_open(r, err);
    if (result != RUN_DONE)
        return result;
    message_start(&r->worker.message, REQUEST_LIMITS, NULL, 0);
    result = outcome_of(call_for(r, &reply, sizeof reply, err), err);
    *gflops = result == RUN_DONE ? reply.gflops : 0;
    *gb_per_s = result == RUN_DONE ? reply.gb_per_s : 0;
    return result;
}

run_result runner_break_down(runner *r, const value_index *config, breakdown *out,
                             kerf_error *err) {
    measurement failure;
    run_result result = runner_prepare(r, &failure, err);
    if (result != RUN_DONE)
        return result;
    measure_request request = {.count = 1};
    breakdown_reply reply = {0};
    memcpy(request.configs[0], config,
           r->assignment.problem->space->parameter_count * sizeof *config);
    message_start(&r->worker.message, REQUEST_BREAKDOWN, &request, sizeof request);
    result = outcome_of(call_for(r, &reply, sizeof reply, err), err);
    *out = reply.parts;
    runner_assign(r, &(assignment){0});
    return result;
}

bool runner_check_fit(const device_info *device, const recipe *default_recipe, kerf_error *err) {
    const space *s = default_recipe->problem.space;
    const schedule *whole = &default_recipe->schedules[0];
    double total = device->model.is_cpu ? 0 : 2.0 * (double)device->cache_bytes;
    for (size_t i = 0; i < s->buffer_count; i++) {
        const buffer *b = &s->buffers[i];
        /* Beside each buffer: its expected contents, its contents before a run, its bands. */
        int copies =
            1 + buffer_is_output(b) + (b->role == ROLE_INOUT) + (s->objective == KERF_END_TO_END);
        copies += device->model.is_cpu *
                  (buffer_is_input(b) + buffer_is_output(b)); /* the host's are here too */
        total += copies * (double)whole->store_bytes[i];
        if (whole->store_bytes[i] > device->max_allocation)
            return fail(err, KERF_NO_MEMORY,
                        "the buffer %s takes %s, but %s allows %s in one piece; use a smaller size",
                        b->name, bytes_text((double)whole->store_bytes[i]).string,
                        device->model.name, bytes_text((double)device->max_allocation).string);
    }
    return total <= 0.95 * (double)device->memory_bytes ||
           fail(
               err, KERF_NO_MEMORY,
               "with the copies that verifying needs it takes %s, but %s has %s; use a smaller size",
               bytes_text(total).string, device->model.name,
               bytes_text((double)device->memory_bytes).string);
}
