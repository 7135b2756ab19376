#include "tuner/executor/runner.h"

#include "base/clock.h"
#include "base/hash.h"
#include "tuner/executor/replies.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, MOST_ATTEMPTS = 3 };

/* On a device that allows one context: how long a turn is, and how long to wait for one. */
static const double CONTEXT_TURN_S = 3, CONTEXT_WAIT_S = 30;

void runner_init(runner *r, const open_message *settings, child worker) {
    *r = (runner){.settings = *settings, .worker = worker, .lock = NO_DEVICE_LOCK};
    /* A checker runs at small sizes and times nothing, so it waits for no turn. */
    if (!settings->request.under_checker)
        r->lock = device_lock_open(&settings->request.device);
}

void runner_free(runner *r) {
    child_free(&r->worker);
    device_lock_close(&r->lock);
}

/* Opening the device takes long and runs nothing on it, so it waits for no turn. */
static call_result call(runner *r, kerf_error *err) {
    if (r->is_open && !device_lock_take(&r->lock, r->cancel))
        return CALL_ABANDONED;
    call_result result = child_call(&r->worker, INFINITY, r->cancel, err);
    device_lock_release(&r->lock);
    r->lost_worker |= result == CALL_DIED || result == CALL_TIMED_OUT;
    return result;
}

/* Ends a call whose reply starts with an error, once that reply has been taken. */
static call_result take_error(runner *r, bool is_sound, const kerf_error *reply, kerf_error *err) {
    if (!is_sound) {
        r->lost_worker = true;
        return child_reject_reply(&r->worker, err);
    }
    *err = *reply;
    if (err->code == KERF_DEVICE_LOST) {
        r->lost_worker = true;
        child_kill(&r->worker);
    }
    return CALL_ANSWERED;
}

static run_outcome outcome_of(call_result result, const kerf_error *err) {
    if (result == CALL_ABANDONED)
        return RUN_ABANDONED;
    return result == CALL_ANSWERED && err->code == KERF_OK ? RUN_DONE : RUN_FAILED;
}

static run_outcome open_once(runner *r, kerf_error *err) {
    r->is_open = r->is_prepared = false;
    r->measured = 0;
    call_result result = CALL_HINDERED;
    for (int attempt = 0; attempt < 2 && result == CALL_HINDERED; attempt++) {
        message_start(&r->worker.message, REQUEST_OPEN, &r->settings, sizeof r->settings);
        result = call(r, err);
    }
    kerf_error reply;
    if (result == CALL_ANSWERED)
        result = take_error(r, reply_take_error(&r->worker.message, &reply), &reply, err);
    run_outcome outcome = outcome_of(result, err);
    r->is_open = outcome == RUN_DONE;
    r->opened_at = clock_now();
    if (!r->is_open)
        child_kill(&r->worker);
    return outcome;
}

/* Whoever has the context may be another kerf, or one of this one's compile workers. */
static run_outcome wait_for_context(runner *r, kerf_error *err) {
    double end = clock_now() + CONTEXT_WAIT_S;
    run_outcome outcome;
    if (r->pool)
        pool_give_up_contexts(r->pool);
    do {
        usleep(100000);
        outcome = open_once(r, err);
    } while (outcome == RUN_FAILED && error_is_taken(err) && clock_now() < end);
    return outcome;
}

run_outcome runner_open(runner *r, kerf_error *err) {
    bool is_open = r->is_open && r->worker.pid;
    if (is_open &&
        (clock_now() < r->opened_at + CONTEXT_TURN_S || !device_lock_is_context_wanted(&r->lock)))
        return RUN_DONE;
    if (is_open)
        child_kill(&r->worker);
    run_outcome outcome = is_open ? RUN_FAILED : open_once(r, err);
    bool must_wait = is_open || (outcome == RUN_FAILED && error_is_taken(err));
    if (!must_wait || r->settings.request.under_checker)
        return outcome;
    if (!device_lock_ask_for_context(&r->lock, r->cancel))
        return RUN_ABANDONED;
    outcome = wait_for_context(r, err);
    device_lock_stop_asking(&r->lock);
    return outcome;
}

/* Gives the array its place in the store, and writes it there unless it is still there. */
static bool place_array(runner *r, given_array array, size_t *place, size_t *end, kerf_error *err) {
    if (!array.data)
        return true;
    *place = *end ? *end : WATCH_BYTES;
    *end = *place + (array.bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    return r->notes.stored || child_write_store(&r->worker, *place, array.data, array.bytes, err);
}

static void add_values(message *m, const value *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        message_add_value(m, values[i]);
}

static bool write_preparation(runner *r, run_input input, kerf_error *err) {
    const test_case *on = input.on;
    const space *s = on->problem.space;
    prepare_request request = {.objective = s->objective,
                               .seed = on->seed,
                               .signed_inputs = on->signed_inputs,
                               .against_default = on->against_default,
                               .must_be_written = on->must_be_written,
                               .notes = r->notes};
    memcpy(request.reference_config, on->reference_config, sizeof request.reference_config);
    for (size_t i = 0; i < s->buffer_count; i++)
        if (!place_array(r, input.arrays->inputs[i], &request.given_input[i], &request.given_end,
                         err) ||
            !place_array(r, input.arrays->expected[i], &request.given_expected[i],
                         &request.given_end, err))
            return false;
    message *m = &r->worker.message;
    message_start(m, REQUEST_PREPARE, &request, sizeof request);
    space_write_bundle(s, &m->bytes);
    message_add_string(m, "");
    message_add_string(m, s->folder);
    add_values(m, on->problem.slots + SLOT_SIZES, s->sizes.count);
    add_values(m, on->problem.slots + SLOT_CONSTANTS, s->constants.count);
    add_values(m, on->problem.slots + SLOT_SCALARS, s->scalars.count);
    return true;
}

/* The failure of whatever a worker was running when it stopped answering. */
static measurement failure_of(const runner *r, call_result result, const kerf_error *err) {
    const timeouts *limits = &r->settings.request.timeouts;
    if (result == CALL_TIMED_OUT && r->worker.phase == PHASE_COMPILING)
        return measurement_failure(TRIAL_TIMEOUT,
                                   "compiling took more than %g s; see `compile_timeout`",
                                   limits->compile_s);
    if (result == CALL_TIMED_OUT)
        return measurement_failure(TRIAL_TIMEOUT, "a run took more than %g s; see `run_timeout`",
                                   limits->run_s);
    measurement m = measurement_from_error(err);
    if (result == CALL_DIED && r->worker.phase == PHASE_COMPILING)
        m.status = TRIAL_COMPILE_ERROR; /* the kernel never ran, so this is no veto */
    else if (result != CALL_ANSWERED)
        m.status = TRIAL_CRASHED;
    return m;
}

static void switch_case(runner *r, run_input input) {
    uint64_t hash = hash_number(test_case_hash(input.on), input.arrays->serial);
    if (hash == r->case_hash)
        return;
    r->case_hash = hash;
    r->notes = (reference_notes){0};
    r->is_prepared = false;
}

run_outcome runner_prepare(runner *r, run_input input, measurement *failure, kerf_error *err) {
    call_result result = CALL_HINDERED;
    prepare_reply reply = {0};
    switch_case(r, input);
    for (int attempt = 0; attempt < 2 && result == CALL_HINDERED; attempt++) {
        run_outcome opened = runner_open(r, err);
        if (opened != RUN_DONE || r->is_prepared)
            return opened;
        if (!write_preparation(r, input, err))
            return RUN_FAILED;
        result = call(r, err);
    }
    if (result == CALL_ANSWERED)
        result = take_error(r, reply_take_prepare(&r->worker.message, &reply), &reply.err, err);
    run_outcome outcome = outcome_of(result, err);
    if (outcome == RUN_DONE) {
        r->is_prepared = true;
        r->notes = reply.notes;
    }
    if (outcome != RUN_FAILED)
        return outcome;
    *failure = failure_of(r, result, err);
    failure->thread_limit = result == CALL_ANSWERED ? reply.notes.thread_limit : 0;
    bool in_reference =
        result == CALL_ANSWERED ? reply.reference_failed != 0 : r->worker.phase != PHASE_HOST;
    error_set(err, err->code, "%s", failure->message);
    return in_reference && !failure->transient && !r->notes.stored ? RUN_REFERENCE_FAILED
                                                                   : RUN_FAILED;
}

/* Measures all, or sets *culprit to the one that ended the worker. */
static run_outcome measure_once(runner *r, run_input input, const measure_request *request,
                                measurement *out, int *culprit, kerf_error *err) {
    run_outcome prepared = runner_prepare(r, input, out, err);
    if (prepared != RUN_DONE)
        return prepared;
    message_start(&r->worker.message, REQUEST_MEASURE, request, sizeof *request);
    call_result result = call(r, err);
    if (result == CALL_ABANDONED)
        return RUN_ABANDONED;
    if (result == CALL_ANSWERED && !reply_take_measurements(&r->worker.message, request, out))
        result = child_reject_reply(&r->worker, err);
    r->measured++;
    size_t last = r->worker.config_index < request->count ? r->worker.config_index : 0;
    if (result != CALL_ANSWERED)
        out[last] = failure_of(r, result, err);
    *culprit = result == CALL_ANSWERED ? -1 : (int)last;
    for (size_t i = 0; result == CALL_ANSWERED && i < request->count; i++)
        if (out[i].status == TRIAL_CRASHED || out[i].status == TRIAL_TIMEOUT)
            *culprit = (int)i;
    if (*culprit >= 0) {
        r->lost_worker = true;
        child_kill(&r->worker);
    }
    return RUN_DONE;
}

static bool deserves_another_attempt(const runner *r, const measure_request *request,
                                     const measurement *out, int culprit) {
    if (culprit < 0)
        return r->worker.was_suspended && request->mode != MEASURE_VERIFY;
    /* On a CPU, kernels share the worker's memory, so an earlier one may have caused the crash. */
    bool may_be_another = r->settings.request.device.model.is_cpu && r->measured > 1 &&
                          out[culprit].status != TRIAL_TIMEOUT;
    return out[culprit].transient || may_be_another;
}

run_outcome runner_measure(runner *r, run_input input, const measure_request *request,
                           measurement *out, kerf_error *err) {
    int culprit = -1, attempts = 0;
    run_outcome outcome;
    do
        outcome = measure_once(r, input, request, out, &culprit, err);
    while (outcome == RUN_DONE && ++attempts < MOST_ATTEMPTS &&
           deserves_another_attempt(r, request, out, culprit));
    if (outcome != RUN_DONE || culprit < 0 || request->count == 1)
        return outcome;
    size_t gone = (size_t)culprit, after = request->count - gone - 1;
    measurement failure = out[gone];
    measure_request rest = *request;
    rest.count--;
    memmove(rest.configs[gone], rest.configs + gone + 1, after * sizeof rest.configs[0]);
    outcome = runner_measure(r, input, &rest, out, err);
    if (outcome != RUN_DONE)
        return outcome;
    memmove(out + gone + 1, out + gone, after * sizeof *out);
    out[gone] = failure;
    return outcome;
}

void runner_take_returned(runner *r, text *out) {
    const message *m = &r->worker.message;
    if (m->read < m->bytes.length)
        text_append(out, m->bytes.data + m->read, m->bytes.length - m->read);
}

run_outcome runner_measure_limits(runner *r, limits_reply *out, kerf_error *err) {
    run_outcome opened = runner_open(r, err);
    if (opened != RUN_DONE)
        return opened;
    message_start(&r->worker.message, REQUEST_LIMITS, NULL, 0);
    call_result result = call(r, err);
    if (result == CALL_ANSWERED)
        result = take_error(r, reply_take_limits(&r->worker.message, out), &out->err, err);
    return outcome_of(result, err);
}

run_outcome runner_read_health(runner *r, health_reply *out, kerf_error *err) {
    run_outcome opened = runner_open(r, err);
    if (opened != RUN_DONE)
        return opened;
    message_start(&r->worker.message, REQUEST_HEALTH, NULL, 0);
    call_result result = child_call(&r->worker, INFINITY, r->cancel, err);
    if (result == CALL_ANSWERED)
        result = take_error(r, reply_take_health(&r->worker.message, out), &out->err, err);
    return outcome_of(result, err);
}

run_outcome runner_break_down(runner *r, run_input input, const value_index *config, breakdown *out,
                              kerf_error *err) {
    measurement failure;
    run_outcome prepared = runner_prepare(r, input, &failure, err);
    if (prepared != RUN_DONE)
        return prepared;
    measure_request request = {.count = 1};
    breakdown_reply reply = {0};
    memcpy(request.configs[0], config, input.on->problem.space->parameter_count * sizeof *config);
    message_start(&r->worker.message, REQUEST_BREAKDOWN, &request, sizeof request);
    call_result result = call(r, err);
    if (result == CALL_ANSWERED)
        result = take_error(r, reply_take_breakdown(&r->worker.message, &reply), &reply.err, err);
    *out = reply.parts;
    r->case_hash = 0; /* it spoils the right answer */
    return outcome_of(result, err);
}
