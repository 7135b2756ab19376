/* Finds the right answer, and the hardest inputs for which there is one. */
#include "tuner/measure/right_answer.h"

#include "base/clock.h"
#include "tuner/compile/surroundings.h"
#include "tuner/measure/inputs.h"
#include "tuner/measure/numbers.h"
#include "tuner/measure/tolerance.h"
#include "tuner/measure/verdict.h"

#include <math.h>
#include <string.h>

static reference_kind reference_in_use(const testbed *t) {
    if (t->request.against_default)
        return REFERENCE_DEFAULT;
    return is_answer_given(t) ? REFERENCE_EXPECTED : t->problem.space->reference;
}

static bool load_reference(testbed *t, loaded_config *out, kerf_error *err) {
    return config_load(t, t->request.reference_config, reference_in_use(t) == REFERENCE_LAUNCHES,
                       out, err);
}

static bool call_function(testbed *t, void *const *inputs, void *const *outputs, kerf_error *err) {
    void *arrays[MAX_BUFFERS] = {0};
    for (size_t i = 0; i < t->problem.space->buffer_count; i++) {
        arrays[i] = outputs[i] ? outputs[i] : inputs[i];
        if (inputs[i] && outputs[i])
            memcpy(outputs[i], inputs[i], t->buffers[i].bytes);
    }
    return worker_call_reference(t->tools, &t->problem, arrays, err);
}

bool reference_run_function(testbed *t, kerf_error *err) {
    void *arrays[MAX_BUFFERS];
    for (size_t i = 0; i < MAX_BUFFERS; i++)
        arrays[i] =
            t->buffers[i].expected_output ? t->buffers[i].expected_output : t->buffers[i].input;
    return worker_call_reference(t->tools, &t->problem, arrays, err);
}

/* Swaps in fresh memory for the outputs, so that a configuration's stay to be judged. */
static bool run_aside(testbed *t, void *const *inputs, void *const *outputs, loaded_config *c,
                      kerf_error *err) {
    const backend *gpu = t->ctx->backend;
    void *queue = t->helpers->queue;
    guarded kept[MAX_BUFFERS];
    bool ok = true;
    for (size_t i = 0; i < MAX_BUFFERS; i++) {
        testbed_buffer *own = &t->buffers[i];
        kept[i] = own->live;
        if (outputs[i]) {
            own->live = (guarded){0};
            ok = ok && guarded_create(t->ctx, queue, own->bytes, kept[i].poison, &own->live, err);
            t->live[i] = own->live.data;
        }
        ok = ok &&
             (!inputs[i] || gpu->upload(queue, input_home(own)->data, inputs[i], own->bytes, err));
    }
    ok = ok && config_run(t, c, (run_conditions){0}, err);
    for (size_t i = 0; ok && i < MAX_BUFFERS; i++)
        ok = !outputs[i] ||
             gpu->download(queue, outputs[i], t->live[i], 0, t->buffers[i].bytes, err);
    kerf_error later;
    ok = gpu->finish(queue, ok ? err : &later) && ok;
    for (size_t i = 0; i < MAX_BUFFERS; i++)
        if (outputs[i]) {
            guarded_destroy(t->ctx, &t->buffers[i].live);
            t->buffers[i].live = kept[i];
            t->live[i] = kept[i].data;
        }
    return testbed_upload_inputs(t, ok ? err : &later) && ok;
}

bool reference_compute_aside(testbed *t, void *const *inputs, void *const *outputs,
                             kerf_error *err) {
    if (reference_in_use(t) == REFERENCE_FUNCTION)
        return call_function(t, inputs, outputs, err);
    loaded_config c;
    bool ok = load_reference(t, &c, err) && run_aside(t, inputs, outputs, &c, err);
    config_unload(&c);
    return ok;
}

static bool compute_on_host(testbed *t, reference_notes *notes, kerf_error *err) {
    const space *s = t->problem.space;
    bool is_function = reference_in_use(t) == REFERENCE_FUNCTION;
    double start = clock_now();
    void *inputs[MAX_BUFFERS], *outputs[MAX_BUFFERS];
    for (size_t i = 0; i < s->buffer_count; i++) {
        const buffer *b = &s->buffers[i];
        inputs[i] = t->buffers[i].input;
        outputs[i] = t->buffers[i].expected_output;
        if (outputs[i] && !is_function && !t->request.given_expected[i] &&
            !fill_generate(&t->problem, b, b->expected, t->tools->decode_image, outputs[i],
                           t->buffers[i].bytes, err))
            return false;
    }
    if (is_function && !call_function(t, inputs, outputs, err))
        return false;
    notes->reference_s = clock_now() - start;
    return testbed_upload_expected(t, err);
}

static bool compare_now(testbed *t, const guarded *found, const guarded *expected, comparison how,
                        finding *out, kerf_error *err) {
    bool ok = helpers_compare(t->helpers, found, expected, how, out, err);
    return helpers_collect(t->helpers, err) && ok;
}

/* A byte or short may equal the poison by chance. Run with another, and only padding changes. */
static bool confirm_padding(testbed *t, loaded_config *c, size_t index, size_t *unwritten,
                            kerf_error *err) {
    const testbed_buffer *own = &t->buffers[index];
    finding again = {0};
    bool ok = config_run(t, c, (run_conditions){.large_garbage = true}, err) &&
              compare_now(t, &own->live, &own->expected, (comparison){.layout = own->layout},
                          &again, err);
    *unwritten = again.different < *unwritten ? again.different : *unwritten;
    return ok;
}

static bool find_padding(testbed *t, loaded_config *c, reference_notes *notes, kerf_error *err) {
    const space *s = t->problem.space;
    bool wrote_any = false;
    for (size_t i = 0; i < s->buffer_count; i++) {
        const buffer *b = &s->buffers[i];
        const testbed_buffer *own = &t->buffers[i];
        const guarded *expected = &own->expected;
        if (!expected->block)
            continue;
        finding seen = {0};
        if (b->role == ROLE_OUT &&
            !compare_now(t, expected, expected,
                         (comparison){.layout = own->layout, .padding = PADDING_SKIPPED}, &seen,
                         err))
            return false;
        if (seen.unwritten && !type_is_float(own->type) && type_bytes(own->type) < 4 &&
            !b->tolerance.any_order && !confirm_padding(t, c, i, &seen.unwritten, err))
            return false;
        size_t count = compared_count(own);
        notes->padded |= (uint64_t)(seen.unwritten > 0) << i;
        notes->unwritten[i] = (float)((double)seen.unwritten / (double)count);
        wrote_any |= seen.unwritten < count;
    }
    return wrote_any ||
           fail(err, KERF_LAUNCH_FAILED,
                "it writes no output; if it adds to one, give that the role inout or a fill step");
}

static bool compute_on_device(testbed *t, loaded_config *c, reference_notes *notes,
                              kerf_error *err) {
    const backend *gpu = t->ctx->backend;
    measurement bounds;
    if (!config_run(t, c, (run_conditions){0}, err) || !verdict_on_bounds(t, c, &bounds, err))
        return false;
    notes->reference_s = 1e-3 * c->last_run_ms;
    if (bounds.status != TRIAL_OK)
        return fail(err, KERF_LAUNCH_FAILED, "%s", bounds.message);
    for (const testbed_buffer *own = t->buffers; own < t->buffers + MAX_BUFFERS; own++)
        if (own->expected_output && !gpu->download(t->helpers->queue, own->expected_output,
                                                   own->live.data, 0, own->bytes, err))
            return false;
    return gpu->finish(t->helpers->queue, err) && testbed_upload_expected(t, err) &&
           find_padding(t, c, notes, err);
}

static bool set_comparison(testbed *t, size_t index, bool padded, kerf_error *err) {
    const buffer *b = &t->problem.space->buffers[index];
    testbed_buffer *own = &t->buffers[index];
    tolerance_set(t, index, padded ? PADDING_SKIPPED : PADDING_NONE);
    finding own_flaws;
    if (!compare_now(t, &own->expected, &own->expected, own->comparison, &own_flaws, err))
        return false;
    if (own_flaws.bad)
        return fail(err, KERF_LAUNCH_FAILED,
                    "it gives NaN at element %zu of %s, which nothing could match; check the "
                    "inputs' sizes and fills, and that an output it reads has the role inout",
                    element_index(own, own_flaws.first_bad), b->name);
    /* A filter may write nothing for a negative input. */
    if (padded && (t->request.must_be_written >> index & 1) && t->inputs == INPUTS_POSITIVE)
        own->comparison.padding = PADDING_DUE;
    /* A kernel need not agree with the reference on what dividing by zero gives. */
    return !own_flaws.infinite || t->inputs != INPUTS_WITH_TIES ||
           fail(err, KERF_LAUNCH_FAILED, "it gives an infinity in %s", b->name);
}

static bool set_comparisons(testbed *t, const reference_notes *notes, kerf_error *err) {
    for (size_t i = 0; i < t->problem.space->buffer_count; i++)
        if (t->buffers[i].expected_output && !set_comparison(t, i, notes->padded >> i & 1, err))
            return false;
    return true;
}

static bool has_negative_integers(const testbed *t) {
    const space *s = t->problem.space;
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++)
        if (buffer_is_input(b) && input_takes_signs(&t->problem, b) &&
            !type_is_float(problem_buffer_type(&t->problem, b)))
            return t->inputs != INPUTS_POSITIVE;
    return false;
}

/* Negative integers may be indices. If so, the reference reads the guards around its inputs, and
 * gives another answer when those change. */
static bool check_own_answer(testbed *t, loaded_config *c, kerf_error *err) {
    measurement again;
    bool ok = testbed_change_input_guards(t, true, err) &&
              config_run(t, c, (run_conditions){0}, err) && verdict_on_run(t, c, &again, err);
    kerf_error later;
    ok = testbed_change_input_guards(t, false, ok ? err : &later) && ok;
    return ok && (again.status == TRIAL_OK || fail(err, KERF_LAUNCH_FAILED, "%s", again.message));
}

static bool compute(testbed *t, reference_notes *notes, kerf_error *err) {
    reference_kind kind = reference_in_use(t);
    *notes = (reference_notes){
        .inputs = t->inputs, .by_host_clock = t->helpers->stopwatch.by_host, .fill_s = t->fill_s};
    if (!testbed_upload_inputs(t, err))
        return false;
    if (kind == REFERENCE_EXPECTED || kind == REFERENCE_FUNCTION)
        return compute_on_host(t, notes, err) && set_comparisons(t, notes, err);
    loaded_config c;
    bool ok = load_reference(t, &c, err) && compute_on_device(t, &c, notes, err) &&
              set_comparisons(t, notes, err) &&
              (!has_negative_integers(t) || check_own_answer(t, &c, err));
    notes->thread_limit = c.thread_limit;
    config_unload(&c);
    return ok;
}

bool testbed_find_reference(testbed *t, const prepare_request *request, reference_notes *notes,
                            kerf_error *err) {
    *notes = request->notes;
    if (t->settings.under_checker)
        return true;
    if (notes->stored)
        return testbed_upload_inputs(t, err) && testbed_upload_expected(t, err) &&
               set_comparisons(t, notes, err);
    while (!compute(t, notes, err)) {
        if (surroundings_take_blame(err) || err->code != KERF_LAUNCH_FAILED ||
            t->inputs == INPUTS_POSITIVE || !testbed_fill_inputs(t, t->inputs - 1, err))
            return false;
    }
    notes->stored = true;
    return true;
}
