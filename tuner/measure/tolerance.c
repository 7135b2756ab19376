#include "tuner/measure/tolerance.h"

#include "tuner/measure/inputs.h"
#include "tuner/measure/numbers.h"
#include "tuner/measure/right_answer.h"

#include <math.h>
#include <stdlib.h>

enum { NUDGED_RUNS = 4 };

void tolerance_set(testbed *t, size_t index, padding unwritten) {
    tolerance stated = problem_tolerance(&t->problem, &t->problem.space->buffers[index]);
    testbed_buffer *own = &t->buffers[index];
    double usual =
        type_is_float(own->type) ? fmax(type_usual_tolerance(own->type), t->least_precision) : 0;
    bool has_abs = !isnan(stated.abs), is_signed = t->inputs != INPUTS_POSITIVE;
    own->comparison = (comparison){.layout = own->layout,
                                   .abs = has_abs ? stated.abs : 0,
                                   .rel = isnan(stated.rel) ? usual : stated.rel,
                                   .padding = unwritten,
                                   .nan_is_equal = stated.nan_equal,
                                   .skips_infinities = is_signed};
    own->slack = (slack){.type = own->type, .count = own->bytes / type_bytes(own->type)};
    /* The space's author chose `abs` for positive inputs, whose sums do not cancel. */
    bool is_exact = has_abs && own->comparison.abs == 0 && own->comparison.rel == 0;
    if (is_signed && usual > 0 && !is_exact)
        own->slack.precision = fmax(usual, own->comparison.rel);
    else if (!has_abs)
        own->slack.precision = usual;
    /* A function that saturates, as 1 + tanh(x) does, may leave few outputs of ordinary size to go
     * by, or none. So allow a few roundings of a number as large as the inputs. */
    own->slack.least = is_signed && !is_exact ? usual / 50 : 0;
    if (seed_makes_all_negative(t->request.seed))
        own->comparison.abs = fmax(own->comparison.abs, own->slack.least);
}

static bool fail_room(kerf_error *err) {
    return fail(err, KERF_NO_MEMORY, "no room on the host for the tolerances");
}

static bool upload_slack(testbed *t, testbed_buffer *own, kerf_error *err) {
    const backend *gpu = t->ctx->backend;
    size_t bytes = own->slack.count * type_bytes(slack_type(&own->slack));
    return (own->comparison.slack || gpu->allocate(t->ctx, bytes, &own->comparison.slack, err)) &&
           gpu->upload(t->helpers->queue, own->comparison.slack, own->slack.values, bytes, err) &&
           gpu->finish(t->helpers->queue, err);
}

static bool take_in_neighbours(testbed *t, kerf_error *err) {
    /* With inputs that the space's author never saw, a lone sum may come out near 0 by chance. */
    double reach = t->request.seed ? 1000 : 1;
    for (testbed_buffer *own = t->buffers; own < t->buffers + MAX_BUFFERS; own++) {
        if (own->slack.precision == 0)
            continue;
        if (!own->slack.values && !slack_from_neighbours(&own->slack, own->expected_output))
            return fail_room(err);
        own->slack.sensitive_most = reach * own->slack.usual_most;
        if (!upload_slack(t, own, err))
            return false;
    }
    return true;
}

/* Large enough to show in every type that it passes through; 0 if there is nothing to nudge. */
static double nudge_size(const testbed *t) {
    const space *s = t->problem.space;
    double of_inputs = 0, of_outputs = 0;
    for (size_t i = 0; i < s->buffer_count; i++) {
        if (t->buffers[i].input)
            of_inputs = fmax(of_inputs, type_usual_tolerance(t->buffers[i].type));
        of_outputs = fmax(of_outputs, t->buffers[i].slack.precision);
    }
    return of_inputs > 0 ? fmin(fmax(of_inputs, of_outputs), 0.125) : 0;
}

/* The reference's outputs for inputs that are each a little off. */
typedef struct nudged_runs {
    arena memory;
    void *inputs[MAX_BUFFERS];
    void *outputs[NUDGED_RUNS][MAX_BUFFERS];
} nudged_runs;

static bool allocate_runs(const testbed *t, nudged_runs *runs, kerf_error *err) {
    const space *s = t->problem.space;
    bool ok = true;
    for (size_t i = 0; i < s->buffer_count; i++) {
        const testbed_buffer *own = &t->buffers[i];
        runs->inputs[i] = own->input;
        if (own->input && type_is_float(t->buffers[i].type))
            ok = ok && (runs->inputs[i] = arena_array(&runs->memory, own->bytes, 1));
        for (int k = 0; k < NUDGED_RUNS && buffer_is_output(&s->buffers[i]); k++)
            ok = ok && (runs->outputs[k][i] = arena_array(&runs->memory, own->bytes, 1));
    }
    return ok || fail_room(err);
}

static bool run_nudged(testbed *t, double size, nudged_runs *runs, kerf_error *err) {
    const space *s = t->problem.space;
    rng random = {t->request.seed};
    for (int k = 0; k < NUDGED_RUNS; k++) {
        for (size_t i = 0; i < s->buffer_count; i++)
            if (runs->inputs[i] != t->buffers[i].input)
                input_nudge(t->buffers[i].type, 4 * size, &random, t->buffers[i].input,
                            runs->inputs[i], t->buffers[i].bytes);
        if (!reference_compute_aside(t, runs->inputs, runs->outputs[k], err))
            return false;
    }
    return true;
}

static bool add_spreads(testbed *t, double size, const nudged_runs *runs, kerf_error *err) {
    for (size_t i = 0; i < MAX_BUFFERS; i++) {
        testbed_buffer *own = &t->buffers[i];
        if (own->slack.precision == 0)
            continue;
        void *outputs[NUDGED_RUNS];
        for (int k = 0; k < NUDGED_RUNS; k++) {
            outputs[k] = runs->outputs[k][i];
            if (!testbed_sort(t, i, outputs[k], err))
                return false;
        }
        if (!slack_add_spread(&own->slack, outputs, NUDGED_RUNS, own->slack.precision / size))
            return fail_room(err);
        /* Signs can bring a sum that is divided by close to 0, which positive inputs never do. */
        if (t->inputs != INPUTS_POSITIVE)
            slack_excuse_unstable(&own->slack, own->expected_output, outputs, NUDGED_RUNS);
        if (!upload_slack(t, own, err))
            return false;
    }
    return true;
}

static bool take_in_sensitivity(testbed *t, kerf_error *err) {
    nudged_runs runs = {0};
    double size = nudge_size(t);
    bool ok = allocate_runs(t, &runs, err) && run_nudged(t, size, &runs, err) &&
              add_spreads(t, size, &runs, err);
    arena_free(&runs.memory);
    /* Beside expected values, the default need not even run. Then nothing more is known. */
    return ok || err->code == KERF_COMPILE_FAILED || err->code == KERF_LAUNCH_FAILED;
}

static bool could_pass(const testbed *t, const finding *seen) {
    for (size_t i = 0; i < t->problem.space->buffer_count; i++) {
        const slack *s = &t->buffers[i].slack;
        bool beyond_reach = t->slack_from == SLACK_NEIGHBOURS && t->inputs == INPUTS_POSITIVE &&
                            (seen[i].not_numbers || seen[i].abs_needed > s->sensitive_most);
        if (seen[i].bad && (s->precision == 0 || beyond_reach))
            return false;
    }
    return true;
}

bool tolerance_widen(testbed *t, const finding *seen, bool *widened, kerf_error *err) {
    *widened = false;
    if (t->slack_from == SLACK_SENSITIVITY || !could_pass(t, seen))
        return true;
    worker_announce(PHASE_HOST, INFINITY);
    if (t->slack_from == SLACK_NONE) {
        if (!take_in_neighbours(t, err))
            return false;
    } else if (nudge_size(t) > 0 && !take_in_sensitivity(t, err)) {
        return false;
    }
    t->slack_from++;
    *widened = true;
    return true;
}

void tolerance_forget_slack(testbed *t) {
    for (testbed_buffer *own = t->buffers; own < t->buffers + MAX_BUFFERS; own++) {
        if (own->comparison.slack)
            t->ctx->backend->release(own->comparison.slack);
        own->comparison.slack = NULL;
        slack_free(&own->slack);
    }
    t->slack_from = SLACK_NONE;
}
