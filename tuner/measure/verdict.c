/* Judges a configuration's output. */
#include "base/hash.h"
#include "base/must.h"
#include "tuner/measure/testbed.h"

#include <math.h>
#include <stdlib.h>

static measurement describe_bounds(const testbed *t, const finding *seen) {
    const space *s = t->problem.space;
    for (size_t i = 0; i < s->buffer_count + t->pool.count; i++) {
        const char *name = i < s->buffer_count ? s->buffers[i].name : "a scratch buffer or band";
        if (seen[i].wrote_before || seen[i].wrote_after)
            return measurement_failure(TRIAL_WRONG, "it writes %s of %s",
                                       seen[i].wrote_after ? "past the end" : "before the start",
                                       name);
        if (i < s->buffer_count && s->buffers[i].role == ROLE_IN &&
            seen[i].checksum != t->buffers[i].input_checksum)
            return measurement_failure(TRIAL_WRONG, "it changes %s, whose role is in", name);
    }
    return (measurement){.status = TRIAL_OK, .time_ms = NAN, .spread_ms = NAN};
}

bool testbed_check_bounds(testbed *t, measurement *out, kerf_error *err) {
    const space *s = t->problem.space;
    finding *seen = must(calloc(s->buffer_count + t->pool.count, sizeof *seen));
    bool ok = true;
    for (size_t i = 0; ok && i < s->buffer_count; i++)
        ok = !t->buffers[i].live.block ||
             helpers_inspect(t->helpers, &t->buffers[i].live, s->buffers[i].role == ROLE_IN,
                             &seen[i], err);
    for (size_t i = 0; ok && i < t->pool.count; i++)
        ok = !t->pool.blocks[i].lent || helpers_inspect(t->helpers, &t->pool.blocks[i], false,
                                                        &seen[s->buffer_count + i], err);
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

static bool describe_mismatch(testbed *t, size_t index, const finding *seen, measurement *out,
                              kerf_error *err) {
    const buffer *b = &t->problem.space->buffers[index];
    const testbed_buffer *own = &t->buffers[index];
    size_t width = type_bytes(b->type), offset = seen->first_bad * width;
    uint32_t bits[2] = {0}, poison[2] = {own->live.poison, own->live.poison};
    if (!t->ctx->backend->download(t->helpers->queue, bits, own->live.data, offset, width, err) ||
        !t->ctx->backend->finish(t->helpers->queue, err))
        return false;
    double found = element_load(b->type, bits),
           expected = element_load(b->type, (char *)own->expected_output + offset);
    bool poisoned = memcmp(bits, poison, width) == 0;
    text why = {0};
    write_element_name(t, b, seen->first_bad, &why);
    if (poisoned)
        text_add(&why, " was not written, or comes from memory that was not");
    else
        text_printf(&why, " is %.9g, not %.9g", found, expected);
    text_printf(&why, "; %zu of %zu elements fail", seen->bad, own->bytes / width);
    if (!poisoned && isfinite(found))
        text_printf(&why, "; a tolerance of abs %.3g would pass (it is abs %.3g, rel %.3g)",
                    1.005 * seen->abs_needed, own->comparison.abs, own->comparison.rel);
    *out = measurement_failure(TRIAL_WRONG, "%s", text_string(&why));
    text_clear(&why);
    text_printf(&why, "%zu %zu %.3g", index, seen->first_bad, found);
    out->symptom = poisoned || isnan(found) ? 0 : hash_string(0, text_string(&why));
    text_free(&why);
    return true;
}

static bool judge_outputs(testbed *t, measurement *out, kerf_error *err) {
    const space *s = t->problem.space;
    finding seen[MAX_BUFFERS] = {{0}};
    bool ok = true;
    for (size_t i = 0; ok && i < s->buffer_count; i++) {
        const testbed_buffer *own = &t->buffers[i];
        ok = !own->expected.block || helpers_compare(t->helpers, &own->live, &own->expected,
                                                     own->comparison, &seen[i], err);
    }
    if (!testbed_check_bounds(t, out, err) || !ok) /* which also collects the comparisons */
        return false;
    for (size_t i = 0; out->status == TRIAL_OK && i < s->buffer_count; i++) {
        const buffer *b = &s->buffers[i];
        size_t count = t->buffers[i].bytes / type_bytes(b->type);
        if (seen[i].bad)
            return describe_mismatch(t, i, &seen[i], out, err);
        if ((double)seen[i].different >
            fmax(b->tolerance.share * (double)count, b->tolerance.count))
            *out = measurement_failure(
                TRIAL_WRONG,
                "%zu of the %zu elements of %s differ; a tolerance of share %.3g would pass (it is %.3g)",
                seen[i].different, count, b->name,
                1.005 * (double)seen[i].different / (double)count, b->tolerance.share);
    }
    return true;
}

/* From poisoned pinned memory, through the bands, and back up to the device to be compared. */
static bool verify_pipeline(testbed *t, loaded_config *c, measurement *out, kerf_error *err) {
    const space *s = t->problem.space;
    if (!testbed_prepare_host(t, err))
        return false;
    for (size_t i = 0; i < s->buffer_count; i++)
        if (s->buffers[i].role == ROLE_OUT)
            memset(t->pinned[i], type_is_float(s->buffers[i].type) ? 0xFF : 0xA5,
                   t->buffers[i].bytes);
    worker_announce(PHASE_RUNNING, t->settings.timeouts.run_s + c->first_run_allowance_s);
    if (!plan_run_host(c->plan, t->pinned, err))
        return false;
    worker_announce(PHASE_HOST, INFINITY);
    for (size_t i = 0; i < s->buffer_count; i++)
        if (buffer_is_output(&s->buffers[i]) &&
            !t->ctx->backend->upload(t->helpers->queue, t->live[i], t->pinned[i],
                                     t->buffers[i].bytes, err))
            return false;
    if (!judge_outputs(t, out, err))
        return false;
    if (out->status != TRIAL_OK)
        *out = measurement_failure(
            TRIAL_WRONG, "right as a whole, but not in %zu bands (is the halo wide enough?): %s",
            c->recipe.band_count, out->message);
    return true;
}

static bool run_and_judge(testbed *t, loaded_config *c, measurement *out, kerf_error *err) {
    bool from_host = t->problem.space->objective == KERF_END_TO_END;
    return testbed_run_clean(t, c, err) && judge_outputs(t, out, err) &&
           (out->status != TRIAL_OK || !from_host || verify_pipeline(t, c, out, err));
}

static bool was_damaged(const finding *seen, uint32_t checksum) {
    return seen->checksum != checksum || seen->wrote_before || seen->wrote_after;
}

/* A wrong kernel may have written anywhere, the inputs and the right answer included. */
static bool repair(testbed *t, bool *repaired, kerf_error *err) {
    *repaired = false;
    for (const testbed_buffer *own = t->buffers; own < t->buffers + t->problem.space->buffer_count;
         own++) {
        finding input = {0}, expected = {0};
        bool ok = (!own->input ||
                   helpers_inspect(t->helpers, own->pristine.block ? &own->pristine : &own->live,
                                   true, &input, err)) &&
                  (!own->expected.block ||
                   helpers_inspect(t->helpers, &own->expected, true, &expected, err));
        if (!helpers_collect(t->helpers, err) || !ok)
            return false;
        *repaired |= was_damaged(&input, own->input_checksum) ||
                     was_damaged(&expected, own->expected_checksum);
    }
    return !*repaired || testbed_upload(t, err);
}

bool testbed_verify(testbed *t, loaded_config *c, measurement *out, kerf_error *err) {
    /* If something needed repair, an earlier kernel may be to blame: judge this one again. */
    bool repaired = true;
    for (int attempt = 0; attempt < 2 && repaired; attempt++) {
        repaired = false;
        if (!run_and_judge(t, c, out, err) ||
            (out->status != TRIAL_OK && !repair(t, &repaired, err)))
            return false;
    }
    out->usage = plan_get_usage(c->plan);
    return true;
}
