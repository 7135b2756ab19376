/* Judges one run. */
#include "tuner/measure/verdict.h"

#include "base/hash.h"
#include "base/must.h"
#include "tuner/measure/numbers.h"
#include "tuner/measure/tolerance.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

static const measurement PASSED = {.status = TRIAL_OK, .time_ms = NAN, .spread_ms = NAN};

void verdict_prefix(measurement *m, const char *format, ...) {
    char words[200], rest[sizeof m->message];
    va_list args;
    va_start(args, format);
    vsnprintf(words, sizeof words, format, args);
    va_end(args);
    memcpy(rest, m->message, sizeof rest);
    snprintf(m->message, sizeof m->message, "%s: %s", words, rest);
}

/* The buffers come first, then the pool's blocks. */
static const char *memory_name(const testbed *t, size_t index) {
    const space *s = t->problem.space;
    if (index < s->buffer_count)
        return s->buffers[index].name;
    return t->pool.blocks[index - s->buffer_count].is_table ? "a table"
                                                            : "a scratch buffer or band";
}

static measurement describe_bounds(const testbed *t, const finding *seen) {
    const space *s = t->problem.space;
    for (size_t i = 0; i < s->buffer_count + t->pool.count; i++) {
        const char *name = memory_name(t, i);
        if (seen[i].wrote_before || seen[i].wrote_after)
            return measurement_failure(TRIAL_WRONG, "it writes %s of %s",
                                       seen[i].wrote_after ? "past the end" : "before the start",
                                       name);
        if (i < s->buffer_count && s->buffers[i].role == ROLE_IN &&
            seen[i].checksum != t->buffers[i].input_checksum)
            return measurement_failure(TRIAL_WRONG, "it changes %s, whose role is in", name);
    }
    return PASSED;
}

bool verdict_on_bounds(testbed *t, const loaded_config *c, measurement *out, kerf_error *err) {
    const space *s = t->problem.space;
    finding *seen = must(calloc(s->buffer_count + t->pool.count, sizeof *seen));
    bool ok = true;
    for (size_t i = 0; ok && i < s->buffer_count; i++)
        ok = !t->buffers[i].live.block ||
             helpers_inspect(t->helpers, &t->buffers[i].live, s->buffers[i].role == ROLE_IN,
                             &seen[i], err);
    for (size_t i = 0; ok && i < t->pool.count; i++)
        ok =
            t->pool.blocks[i].borrower != &c->loans ||
            helpers_inspect(t->helpers, &t->pool.blocks[i], false, &seen[s->buffer_count + i], err);
    ok = helpers_collect(t->helpers, err) && ok;
    *out = describe_bounds(t, seen);
    free(seen);
    return ok;
}

/* "dst[12, 7]" */
static void write_element_name(const testbed *t, const buffer *b, size_t flat, text *out) {
    int64_t place[MAX_AXES];
    for (size_t axis = b->shape.count; axis-- > 0;) {
        int64_t length = 1;
        kerf_error ignored;
        expr_count(b->shape.items[axis], t->problem.slots, 1, &length, &ignored);
        place[axis] = (int64_t)flat % length;
        flat /= (size_t)length;
    }
    text_add(out, b->name);
    for (size_t axis = 0; axis < b->shape.count; axis++)
        text_printf(out, "%s%lld%s", axis ? ", " : "[", (long long)place[axis],
                    axis + 1 == b->shape.count ? "]" : "");
}

static double abs_at(const testbed_buffer *own, size_t element) {
    const slack *s = &own->slack;
    return fmax(own->comparison.abs, s->values ? number_at(slack_type(s), s->values, element) : 0);
}

static bool describe_mismatch(testbed *t, size_t index, const finding *seen, measurement *out,
                              kerf_error *err) {
    const buffer *b = &t->problem.space->buffers[index];
    const testbed_buffer *own = &t->buffers[index];
    size_t width = type_bytes(own->type), offset = seen->first_bad * width;
    uint32_t bits[2] = {0}, poison[2] = {own->live.poison, own->live.poison};
    if (!t->ctx->backend->download(t->helpers->queue, bits, own->live.data, offset, width, err) ||
        !t->ctx->backend->finish(t->helpers->queue, err))
        return false;
    double found = element_load(own->type, bits),
           expected = element_load(own->type, (char *)own->expected_output + offset);
    bool poisoned = memcmp(bits, poison, width) == 0;
    text why = {0};
    if (b->tolerance.any_order)
        text_add(&why, "once sorted, ");
    if (own->type != own->layout.type)
        text_add(&why, seen->first_bad % 2 ? "the imaginary part of " : "the real part of ");
    write_element_name(t, b, element_index(own, seen->first_bad), &why);
    if (poisoned)
        text_add(&why, " was not written, or comes from memory that was not");
    else
        text_printf(&why, " is %.9g, not %.9g", found, expected);
    text_printf(&why, "; %zu of %zu elements fail", seen->bad, compared_count(own));
    if (!poisoned && !seen->not_numbers)
        text_printf(&why, "; a tolerance of abs %.3g would pass (it is abs %.3g, rel %.3g)",
                    1.005 * seen->abs_needed, abs_at(own, seen->first_bad), own->comparison.rel);
    if (t->inputs != INPUTS_POSITIVE)
        text_add(&why, "; if inputs are never negative, say so with a fill");
    *out = measurement_failure(TRIAL_WRONG, "%s", text_string(&why));
    text_clear(&why);
    text_printf(&why, "%zu %zu %.3g", index, seen->first_bad, found);
    out->symptom = poisoned || isnan(found) ? 0 : hash_string(0, text_string(&why));
    text_free(&why);
    return true;
}

/* A share that holds on average is exceeded by chance in a fresh sample, above all a small one. */
static double most_that_may_differ(const tolerance *stated, size_t count, bool is_fresh) {
    double usual = stated->share * (double)count;
    double by_chance = is_fresh && usual > 0 ? 2 + 4 * sqrt(usual) : 0;
    return fmax(usual + by_chance, stated->count);
}

static bool describe_outputs(testbed *t, const finding *seen, measurement *out, kerf_error *err) {
    const space *s = t->problem.space;
    size_t far_off = 0;
    for (size_t i = 0; i < s->buffer_count; i++)
        far_off += seen[i].far_off;
    *out = PASSED;
    for (size_t i = 0; out->status == TRIAL_OK && i < s->buffer_count; i++) {
        const buffer *b = &s->buffers[i];
        tolerance stated = problem_tolerance(&t->problem, b);
        size_t count = compared_count(&t->buffers[i]);
        if (seen[i].bad && !describe_mismatch(t, i, &seen[i], out, err))
            return false;
        if (!seen[i].bad &&
            (double)seen[i].different > most_that_may_differ(&stated, count, t->request.seed != 0))
            *out = measurement_failure(
                TRIAL_WRONG,
                "%zu of the %zu elements of %s differ; a tolerance of share %.3g would pass (it is %.3g)",
                seen[i].different, count, b->name,
                1.005 * (double)seen[i].different / (double)count, stated.share);
        out->near_miss = seen[i].bad && far_off == 0 && type_is_float(t->buffers[i].type);
    }
    return true;
}

/* helpers_collect() must follow. */
static bool queue_comparisons(testbed *t, finding *seen, kerf_error *err) {
    for (size_t i = 0; i < t->problem.space->buffer_count; i++) {
        const testbed_buffer *own = &t->buffers[i];
        if (own->expected.block && !helpers_compare(t->helpers, &own->live, &own->expected,
                                                    own->comparison, &seen[i], err))
            return false;
    }
    return true;
}

static bool compare_outputs(testbed *t, finding *seen, kerf_error *err) {
    bool ok = queue_comparisons(t, seen, err);
    return helpers_collect(t->helpers, err) && ok;
}

static bool any_is_bad(const finding *seen) {
    for (size_t i = 0; i < MAX_BUFFERS; i++)
        if (seen[i].bad)
            return true;
    return false;
}

static bool judge_findings(testbed *t, finding *seen, measurement *out, kerf_error *err) {
    for (bool widened = true; widened && any_is_bad(seen);)
        if (!tolerance_widen(t, seen, &widened, err) || (widened && !compare_outputs(t, seen, err)))
            return false;
    return describe_outputs(t, seen, out, err);
}

static bool sort_output(testbed *t, size_t index, kerf_error *err) {
    const backend *gpu = t->ctx->backend;
    const guarded *live = &t->buffers[index].live;
    void *queue = t->helpers->queue, *contents = malloc(live->bytes);
    bool ok = (contents || fail_memory(err)) &&
              gpu->download(queue, contents, live->data, 0, live->bytes, err) &&
              gpu->finish(queue, err) && testbed_sort(t, index, contents, err) &&
              gpu->upload(queue, live->data, contents, live->bytes, err) && gpu->finish(queue, err);
    free(contents);
    return ok;
}

static bool sort_outputs(testbed *t, kerf_error *err) {
    const space *s = t->problem.space;
    for (size_t i = 0; i < s->buffer_count; i++)
        if (t->buffers[i].expected.block && s->buffers[i].tolerance.any_order &&
            !sort_output(t, i, err))
            return false;
    return true;
}

bool verdict_on_outputs(testbed *t, measurement *out, kerf_error *err) {
    finding seen[MAX_BUFFERS] = {{0}};
    return sort_outputs(t, err) && compare_outputs(t, seen, err) &&
           judge_findings(t, seen, out, err);
}

bool verdict_on_run(testbed *t, const loaded_config *c, measurement *out, kerf_error *err) {
    finding seen[MAX_BUFFERS] = {{0}};
    if (!sort_outputs(t, err))
        return false;
    bool ok = queue_comparisons(t, seen, err);
    if (!verdict_on_bounds(t, c, out, err) || !ok) /* which also collects the comparisons */
        return false;
    return out->status != TRIAL_OK || judge_findings(t, seen, out, err);
}

static bool run_and_judge(testbed *t, loaded_config *c, measurement *out, kerf_error *err) {
    if (!config_run(t, c, (run_conditions){0}, err) || !verdict_on_run(t, c, out, err))
        return false;
    if (out->status != TRIAL_OK || t->problem.space->objective != KERF_END_TO_END)
        return true;
    if (!config_run_from_host(t, c, true, err) || !verdict_on_run(t, c, out, err))
        return false;
    if (out->status != TRIAL_OK)
        verdict_prefix(
            out,
            "right as a whole, but not in %zu bands (is the halo wide enough? If the kernel needs even rows or the like, as for Bayer data, does the pipeline's \"align\" say so?)",
            c->recipe.band_count);
    return true;
}

bool verdict_on_config(testbed *t, loaded_config *c, measurement *out, kerf_error *err) {
    /* If something needed repair, an earlier kernel may be to blame: judge this one again. */
    bool repaired = true;
    for (int attempt = 0; attempt < 2 && repaired; attempt++) {
        repaired = false;
        if (!run_and_judge(t, c, out, err) ||
            (out->status != TRIAL_OK && !testbed_repair(t, &repaired, err)))
            return false;
    }
    return true;
}
