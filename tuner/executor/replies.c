#include "tuner/executor/replies.h"

#include <math.h>
#include <string.h>

#define IS_STRING(array) (memchr((array), '\0', sizeof(array)) != NULL)

/* Reading a bool that holds neither 0 nor 1 is undefined. */
static bool is_bool(const bool *flag) {
    return *(const unsigned char *)flag <= 1;
}

static bool is_amount(double number) {
    return isfinite(number) && number >= 0;
}

static bool is_error(const kerf_error *err) {
    return (unsigned)err->code <= KERF_CANCELLED && IS_STRING(err->message);
}

bool reply_take_error(message *m, kerf_error *out) {
    return message_take(m, out, sizeof *out) && is_error(out);
}

static bool is_device(const device_info *d, backend_id which) {
    const device_model *model = &d->model;
    bool has_limits = model->max_threads > 0 && model->compute_units >= 0;
    return model->backend == which && has_limits && IS_STRING(model->name) &&
           IS_STRING(model->arch) && IS_STRING(d->driver) && IS_STRING(d->uuid) &&
           !strchr(d->uuid, '/') && is_bool(&model->is_cpu) && is_bool(&model->has_f64) &&
           is_bool(&d->compiles_per_block) && is_bool(&d->shares_host_memory) &&
           is_bool(&d->is_exclusive) && is_bool(&d->is_behind_mps);
}

bool reply_take_devices(message *m, backend_id which, devices_reply *out) {
    if (!message_take(m, out, sizeof *out) || out->list.count > MAX_DEVICES ||
        !is_error(&out->list.why_empty))
        return false;
    for (size_t i = 0; i < out->list.count; i++) {
        out->list.devices[i].handle = NULL;
        if (!is_device(&out->list.devices[i], which) || !IS_STRING(out->compilers[i].name) ||
            !is_error(&out->compilers[i].why_none))
            return false;
    }
    return true;
}

bool reply_take_compile(message *m, compile_reply *out) {
    return message_take(m, out, sizeof *out) && is_error(&out->err) && is_amount(out->ms) &&
           IS_STRING(out->note);
}

bool reply_take_prepare(message *m, prepare_reply *out) {
    const reference_notes *notes = &out->notes;
    return message_take(m, out, sizeof *out) && is_error(&out->err) && is_bool(&notes->stored) &&
           is_bool(&notes->by_host_clock) && (unsigned)notes->inputs <= INPUTS_WITH_TIES;
}

static bool is_measurement(const measurement *own, measure_mode mode) {
    if ((unsigned)own->status >= TRIAL_STATUS_COUNT || !IS_STRING(own->message) ||
        !is_bool(&own->transient) || !is_bool(&own->space_is_bad) || !is_bool(&own->near_miss))
        return false;
    bool is_timed = own->status == TRIAL_OK && mode != MEASURE_VERIFY;
    return !is_timed || (is_amount(own->time_ms) && own->time_ms > 0 && is_amount(own->spread_ms));
}

bool reply_take_measurements(message *m, const measure_request *request, measurement *out) {
    if (!message_take(m, out, request->count * sizeof *out))
        return false;
    /* A configuration that loses the device leaves the others without a time. */
    bool lost_device = false;
    for (size_t i = 0; i < request->count; i++)
        lost_device |= out[i].status == TRIAL_CRASHED || out[i].status == TRIAL_TIMEOUT;
    for (size_t i = 0; i < request->count; i++)
        if (!is_measurement(&out[i], lost_device ? MEASURE_VERIFY : request->mode))
            return false;
    return true;
}

bool reply_take_limits(message *m, limits_reply *out) {
    return message_take(m, out, sizeof *out) && is_error(&out->err) && !(out->gflops < 0) &&
           !(out->gb_per_s < 0);
}

bool reply_take_health(message *m, health_reply *out) {
    return message_take(m, out, sizeof *out) && is_error(&out->err) && IS_STRING(out->throttled_by);
}

bool reply_take_breakdown(message *m, breakdown_reply *out) {
    return message_take(m, out, sizeof *out) && is_error(&out->err);
}
