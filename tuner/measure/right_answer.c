/* Finds the right answer. */
#include "tuner/measure/testbed.h"

#include <math.h>
#include <string.h>

struct reference_call {
    const testbed *testbed;
};

double reference_number(const reference_call *call, const char *name) {
    const problem *p = &call->testbed->problem;
    int index = named_values_find(&p->space->sizes, name);
    if (index >= 0)
        return value_number(p->slots[SLOT_SIZES + index]);
    if ((index = named_values_find(&p->space->constants, name)) >= 0)
        return value_number(p->slots[SLOT_CONSTANTS + index]);
    index = named_values_find(&p->space->scalars, name);
    return index >= 0 ? value_number(p->slots[SLOT_SCALARS + index]) : NAN;
}

const char *reference_text(const reference_call *call, const char *name) {
    const problem *p = &call->testbed->problem;
    int index = named_values_find(&p->space->constants, name);
    const value *constant = index >= 0 ? &p->slots[SLOT_CONSTANTS + index] : NULL;
    return constant && constant->kind == VALUE_STRING ? constant->string : "";
}

void *reference_buffer(const reference_call *call, const char *name) {
    int index = space_find_buffer(call->testbed->problem.space, name);
    const testbed_buffer *own = index >= 0 ? &call->testbed->buffers[index] : NULL;
    return !own ? NULL : own->expected_output ? own->expected_output : own->input;
}

const reference_function *worker_find_reference(const worker_tools *tools, const space *s,
                                                kerf_error *err) {
    for (const reference_function *const *f = tools->references; *f; f++)
        if (strcmp((*f)->name, s->reference_function) == 0)
            return *f;
    error_set(err, KERF_BAD_INPUT, "%s: reference: kerf has no function \"%s\"", s->origin,
              s->reference_function);
    return NULL;
}

bool testbed_run_reference_function(testbed *t, kerf_error *err) {
    const reference_function *f = worker_find_reference(t->tools, t->problem.space, err);
    return f && (f->run(&(reference_call){t}) || fail_memory(err));
}

static bool compute_on_host(testbed *t, kerf_error *err) {
    const space *s = t->problem.space;
    for (size_t i = 0; i < s->buffer_count; i++) {
        const buffer *b = &s->buffers[i];
        const testbed_buffer *own = &t->buffers[i];
        if (b->expected && !fill_generate(&t->problem, b, b->expected, t->tools->decode_image,
                                          own->expected_output, own->bytes, err))
            return false;
        if (s->reference == REFERENCE_FUNCTION && b->role == ROLE_INOUT)
            memcpy(own->expected_output, own->input, own->bytes);
    }
    return s->reference != REFERENCE_FUNCTION || testbed_run_reference_function(t, err);
}

static bool compare_now(testbed *t, const guarded *found, const guarded *expected, comparison how,
                        finding *out, kerf_error *err) {
    bool ok = helpers_compare(t->helpers, found, expected, how, out, err);
    return helpers_collect(t->helpers, err) && ok;
}

/* A byte or short may equal the poison by chance. Run with another, and only padding changes. */
static bool confirm_padding(testbed *t, loaded_config *c, size_t index, size_t *unwritten,
                            kerf_error *err) {
    testbed_buffer *own = &t->buffers[index];
    finding again = {0};
    own->live.poison = ~own->live.poison;
    bool ok = testbed_run_clean(t, c, err) &&
              compare_now(t, &own->live, &own->expected,
                          (comparison){.type = t->problem.space->buffers[index].type}, &again, err);
    own->live.poison = ~own->live.poison;
    *unwritten = again.different < *unwritten ? again.different : *unwritten;
    return ok;
}

static bool find_padding(testbed *t, loaded_config *c, reference_notes *notes, kerf_error *err) {
    const space *s = t->problem.space;
    bool wrote_any = false;
    for (size_t i = 0; i < s->buffer_count; i++) {
        const buffer *b = &s->buffers[i];
        const guarded *expected = &t->buffers[i].expected;
        finding seen = {0};
        if (b->role == ROLE_OUT &&
            !compare_now(t, expected, expected,
                         (comparison){.type = b->type, .padding = PADDING_SKIPPED}, &seen, err))
            return false;
        if (seen.unwritten && !type_is_float(b->type) && type_bytes(b->type) < 4 &&
            !confirm_padding(t, c, i, &seen.unwritten, err))
            return false;
        notes->padded |= (uint64_t)(seen.unwritten > 0) << i;
        wrote_any |= buffer_is_output(b) && seen.unwritten < expected->bytes / type_bytes(b->type);
    }
    return wrote_any ||
           fail(err, KERF_LAUNCH_FAILED,
                "it writes no output; if it adds to one, give that the role inout or a fill step");
}

static bool compute_on_device(testbed *t, loaded_config *c, reference_notes *notes,
                              kerf_error *err) {
    const backend *gpu = t->ctx->backend;
    measurement bounds;
    if (!testbed_run_clean(t, c, err) || !testbed_check_bounds(t, &bounds, err))
        return false;
    if (bounds.status != TRIAL_OK)
        return fail(err, KERF_LAUNCH_FAILED, "%s", bounds.message);
    for (const testbed_buffer *own = t->buffers; own < t->buffers + MAX_BUFFERS; own++)
        if (own->expected_output && !gpu->download(t->helpers->queue, own->expected_output,
                                                   own->live.data, 0, own->bytes, err))
            return false;
    return gpu->finish(t->helpers->queue, err) && testbed_upload(t, err) &&
           find_padding(t, c, notes, err);
}

/* From up to a million elements, evenly spread. */
static double root_mean_square(element_type type, const char *data, size_t bytes) {
    size_t count = bytes / type_bytes(type), stride = (count >> 20) | 1, used = 0;
    double sum = 0;
    for (size_t i = 0; i < count; i += stride) {
        double number = element_load(type, data + i * type_bytes(type));
        sum += isfinite(number) ? number * number : 0;
        used += isfinite(number) != 0;
    }
    return used ? sqrt(sum / (double)used) : 0;
}

static bool set_comparison(testbed *t, size_t index, bool padded, bool must_be_written,
                           kerf_error *err) {
    const buffer *b = &t->problem.space->buffers[index];
    testbed_buffer *own = &t->buffers[index];
    double usual = b->type == TYPE_F16   ? 1e-2
                   : b->type == TYPE_F32 ? 1e-4
                   : b->type == TYPE_F64 ? 1e-10
                                         : 0;
    comparison *how = &own->comparison;
    *how =
        (comparison){b->type, b->tolerance.abs, isnan(b->tolerance.rel) ? usual : b->tolerance.rel,
                     padded ? PADDING_SKIPPED : PADDING_NONE};
    if (isnan(how->abs))
        how->abs = usual ? usual * root_mean_square(b->type, own->expected_output, own->bytes) : 0;
    finding own_flaws;
    if (!compare_now(t, &own->expected, &own->expected, *how, &own_flaws, err))
        return false;
    how->padding = padded && must_be_written ? PADDING_DUE : how->padding;
    return !own_flaws.bad ||
           fail(err, KERF_LAUNCH_FAILED,
                "it gives NaN at element %zu of %s, which nothing could match; check the inputs' "
                "sizes and fills, and that an output it reads has the role inout",
                own_flaws.first_bad, b->name);
}

bool testbed_find_reference(testbed *t, const prepare_request *request, reference_notes *notes,
                            kerf_error *err) {
    const space *s = t->problem.space;
    bool on_host = s->reference == REFERENCE_EXPECTED || s->reference == REFERENCE_FUNCTION;
    *notes = request->notes;
    if ((!notes->stored && on_host && !compute_on_host(t, err)) || !testbed_upload(t, err))
        return false;
    if (!notes->stored && !on_host) {
        loaded_config c;
        bool ok = config_load(t, request->reference_config, true, &c, err) &&
                  compute_on_device(t, &c, notes, err);
        config_unload(&c);
        if (!ok)
            return false;
    }
    for (size_t i = 0; i < s->buffer_count; i++)
        if (t->buffers[i].expected_output &&
            !set_comparison(t, i, notes->padded >> i & 1, request->must_be_written >> i & 1, err))
            return false;
    return notes->stored = true;
}
