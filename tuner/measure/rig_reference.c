/* Finds the right answer. */
#include "tuner/measure/rig.h"

#include <math.h>
#include <string.h>

struct reference_call {
    const rig *rig;
};

double reference_number(const reference_call *call, const char *name) {
    const problem *p = &call->rig->problem;
    int index = named_values_find(&p->space->sizes, name);
    if (index >= 0)
        return value_number(p->slots[SLOT_SIZES + index]);
    if ((index = named_values_find(&p->space->constants, name)) >= 0)
        return value_number(p->slots[SLOT_CONSTANTS + index]);
    index = named_values_find(&p->space->scalars, name);
    return index >= 0 ? value_number(p->slots[SLOT_SCALARS + index]) : NAN;
}

const char *reference_text(const reference_call *call, const char *name) {
    const problem *p = &call->rig->problem;
    int index = named_values_find(&p->space->constants, name);
    const value *constant = index >= 0 ? &p->slots[SLOT_CONSTANTS + index] : NULL;
    return constant && constant->kind == VALUE_STRING ? constant->string : "";
}

void *reference_buffer(const reference_call *call, const char *name) {
    int index = space_find_buffer(call->rig->problem.space, name);
    const rig_buffer *own = index >= 0 ? &call->rig->buffers[index] : NULL;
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

bool rig_run_reference_function(rig *r, kerf_error *err) {
    const reference_function *f = worker_find_reference(r->tools, r->problem.space, err);
    return f && (f->run(&(reference_call){r}) || fail_memory(err));
}

static bool compute_on_host(rig *r, kerf_error *err) {
    const space *s = r->problem.space;
    for (size_t i = 0; i < s->buffer_count; i++) {
        const buffer *b = &s->buffers[i];
        const rig_buffer *own = &r->buffers[i];
        if (b->expected && !fill_generate(&r->problem, b, b->expected, r->tools->decode_image,
                                          own->expected_output, own->bytes, err))
            return false;
        if (s->reference == REFERENCE_FUNCTION && b->role == ROLE_INOUT)
            memcpy(own->expected_output, own->input, own->bytes);
    }
    return s->reference != REFERENCE_FUNCTION || rig_run_reference_function(r, err);
}

static bool compare_now(rig *r, const guarded *found, const guarded *expected, comparison how,
                        finding *out, kerf_error *err) {
    bool ok = helpers_compare(r->helpers, found, expected, how, out, err);
    return helpers_collect(r->helpers, err) && ok;
}

/* A byte or short may equal the poison by chance. Run with another, and only padding changes. */
static bool confirm_padding(rig *r, entrant *e, size_t index, size_t *unwritten, kerf_error *err) {
    rig_buffer *own = &r->buffers[index];
    finding again = {0};
    own->live.poison = ~own->live.poison;
    bool ok = rig_run_clean(r, e, err) &&
              compare_now(r, &own->live, &own->expected,
                          (comparison){.type = r->problem.space->buffers[index].type}, &again, err);
    own->live.poison = ~own->live.poison;
    *unwritten = again.different < *unwritten ? again.different : *unwritten;
    return ok;
}

static bool find_padding(rig *r, entrant *e, reference_notes *notes, kerf_error *err) {
    const space *s = r->problem.space;
    bool wrote_any = false;
    for (size_t i = 0; i < s->buffer_count; i++) {
        const buffer *b = &s->buffers[i];
        const guarded *expected = &r->buffers[i].expected;
        finding seen = {0};
        if (b->role == ROLE_OUT &&
            !compare_now(r, expected, expected,
                         (comparison){.type = b->type, .padding = PADDING_SKIPPED}, &seen, err))
            return false;
        if (seen.unwritten && !type_is_float(b->type) && type_bytes(b->type) < 4 &&
            !confirm_padding(r, e, i, &seen.unwritten, err))
            return false;
        notes->padded |= (uint64_t)(seen.unwritten > 0) << i;
        wrote_any |= buffer_is_output(b) && seen.unwritten < expected->bytes / type_bytes(b->type);
    }
    return wrote_any ||
           fail(err, KERF_LAUNCH_FAILED,
                "it writes no output; if it adds to one, give that the role inout or a fill step");
}

static bool compute_on_device(rig *r, entrant *e, reference_notes *notes, kerf_error *err) {
    const backend *gpu = r->ctx->backend;
    measurement bounds;
    if (!rig_run_clean(r, e, err) || !rig_check_bounds(r, &bounds, err))
        return false;
    if (bounds.status != TRIAL_OK)
        return fail(err, KERF_LAUNCH_FAILED, "%s", bounds.message);
    for (const rig_buffer *own = r->buffers; own < r->buffers + MAX_BUFFERS; own++)
        if (own->expected_output && !gpu->download(r->helpers->queue, own->expected_output,
                                                   own->live.data, 0, own->bytes, err))
            return false;
    return gpu->finish(r->helpers->queue, err) && rig_upload(r, err) &&
           find_padding(r, e, notes, err);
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

static bool set_comparison(rig *r, size_t index, bool padded, bool must_be_written,
                           kerf_error *err) {
    const buffer *b = &r->problem.space->buffers[index];
    rig_buffer *own = &r->buffers[index];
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
    if (!compare_now(r, &own->expected, &own->expected, *how, &own_flaws, err))
        return false;
    how->padding = padded && must_be_written ? PADDING_DUE : how->padding;
    return !own_flaws.bad ||
           fail(err, KERF_LAUNCH_FAILED,
                "it gives NaN at element %zu of %s, which nothing could match; check the inputs' "
                "sizes and fills, and that an output it reads has the role inout",
                own_flaws.first_bad, b->name);
}

bool rig_find_reference(rig *r, const prepare_request *request, reference_notes *notes,
                        kerf_error *err) {
    const space *s = r->problem.space;
    bool on_host = s->reference == REFERENCE_EXPECTED || s->reference == REFERENCE_FUNCTION;
    *notes = request->notes;
    if ((!notes->stored && on_host && !compute_on_host(r, err)) || !rig_upload(r, err))
        return false;
    if (!notes->stored && !on_host) {
        entrant e;
        bool ok = entrant_load(r, request->reference_config, true, &e, err) &&
                  compute_on_device(r, &e, notes, err);
        entrant_unload(&e);
        if (!ok)
            return false;
    }
    for (size_t i = 0; i < s->buffer_count; i++)
        if (r->buffers[i].expected_output &&
            !set_comparison(r, i, notes->padded >> i & 1, request->must_be_written >> i & 1, err))
            return false;
    return notes->stored = true;
}
