/* Judges a configuration's output. */
#include "base/hash.h"
#include "base/must.h"
#include "tuner/measure/rig.h"

#include <math.h>
#include <stdlib.h>

static measurement describe_bounds(const rig *r, const finding *seen) {
    const space *s = r->problem.space;
    for (size_t i = 0; i < s->buffer_count + r->pool.count; i++) {
        const char *name = i < s->buffer_count ? s->buffers[i].name : "a scratch buffer or band";
        if (seen[i].wrote_before || seen[i].wrote_after)
            return measurement_failure(TRIAL_WRONG, "it writes %s of %s",
                                       seen[i].wrote_after ? "past the end" : "before the start",
                                       name);
        if (i < s->buffer_count && s->buffers[i].role == ROLE_IN &&
            seen[i].checksum != r->buffers[i].input_checksum)
            return measurement_failure(TRIAL_WRONG, "it changes %s, whose role is in", name);
    }
    return (measurement){.status = TRIAL_OK, .time_ms = NAN, .spread_ms = NAN};
}

bool rig_check_bounds(rig *r, measurement *out, kerf_error *err) {
    const space *s = r->problem.space;
    finding *seen = must(calloc(s->buffer_count + r->pool.count, sizeof *seen));
    bool ok = true;
    for (size_t i = 0; ok && i < s->buffer_count; i++)
        ok = !r->buffers[i].live.block ||
             helpers_inspect(r->helpers, &r->buffers[i].live, s->buffers[i].role == ROLE_IN,
                             &seen[i], err);
    for (size_t i = 0; ok && i < r->pool.count; i++)
        ok = !r->pool.blocks[i].lent || helpers_inspect(r->helpers, &r->pool.blocks[i], false,
                                                        &seen[s->buffer_count + i], err);
    ok = helpers_collect(r->helpers, err) && ok;
    *out = describe_bounds(r, seen);
    free(seen);
    return ok;
}

/* "dst[12, 7]" */
static void write_element_name(const rig *r, const buffer *b, size_t flat, text *out) {
    int64_t place[MAX_AXES];
    for (size_t axis = b->shape.count; axis-- > 0;) {
        int64_t length = 1;
        kerf_error ignored;
        expr_count(b->shape.items[axis], r->problem.slots, 1, &length, &ignored);
        place[axis] = (int64_t)flat % length;
        flat /= (size_t)length;
    }
    text_add(out, b->name);
    for (size_t axis = 0; axis < b->shape.count; axis++)
        text_printf(out, "%s%lld%s", axis ? ", " : "[", (long long)place[axis],
                    axis + 1 == b->shape.count ? "]" : "");
}

static bool describe_mismatch(rig *r, size_t index, const finding *seen, measurement *out,
                              kerf_error *err) {
    const buffer *b = &r->problem.space->buffers[index];
    const rig_buffer *own = &r->buffers[index];
    size_t width = type_bytes(b->type), offset = seen->first_bad * width;
    uint32_t bits[2] = {0}, poison[2] = {own->live.poison, own->live.poison};
    if (!r->ctx->backend->download(r->helpers->queue, bits, own->live.data, offset, width, err) ||
        !r->ctx->backend->finish(r->helpers->queue, err))
        return false;
    double found = element_load(b->type, bits),
           expected = element_load(b->type, (char *)own->expected_output + offset);
    bool poisoned = memcmp(bits, poison, width) == 0;
    text why = {0};
    write_element_name(r, b, seen->first_bad, &why);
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

static bool judge_outputs(rig *r, measurement *out, kerf_error *err) {
    const space *s = r->problem.space;
    finding seen[MAX_BUFFERS] = {{0}};
    bool ok = true;
    for (size_t i = 0; ok && i < s->buffer_count; i++) {
        const rig_buffer *own = &r->buffers[i];
        ok = !own->expected.block || helpers_compare(r->helpers, &own->live, &own->expected,
                                                     own->comparison, &seen[i], err);
    }
    if (!rig_check_bounds(r, out, err) || !ok) /* which also collects the comparisons */
        return false;
    for (size_t i = 0; out->status == TRIAL_OK && i < s->buffer_count; i++) {
        const buffer *b = &s->buffers[i];
        size_t count = r->buffers[i].bytes / type_bytes(b->type);
        if (seen[i].bad)
            return describe_mismatch(r, i, &seen[i], out, err);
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
static bool verify_pipeline(rig *r, entrant *e, measurement *out, kerf_error *err) {
    const space *s = r->problem.space;
    if (!rig_prepare_host(r, err))
        return false;
    for (size_t i = 0; i < s->buffer_count; i++)
        if (s->buffers[i].role == ROLE_OUT)
            memset(r->pinned[i], type_is_float(s->buffers[i].type) ? 0xFF : 0xA5,
                   r->buffers[i].bytes);
    worker_announce(PHASE_RUNNING, r->settings.timeouts.run_s + e->first_run_allowance_s);
    if (!plan_run_host(e->plan, r->pinned, err))
        return false;
    worker_announce(PHASE_HOST, INFINITY);
    for (size_t i = 0; i < s->buffer_count; i++)
        if (buffer_is_output(&s->buffers[i]) &&
            !r->ctx->backend->upload(r->helpers->queue, r->live[i], r->pinned[i],
                                     r->buffers[i].bytes, err))
            return false;
    if (!judge_outputs(r, out, err))
        return false;
    if (out->status != TRIAL_OK)
        *out = measurement_failure(
            TRIAL_WRONG, "right as a whole, but not in %zu bands (is the halo wide enough?): %s",
            e->recipe.band_count, out->message);
    return true;
}

static bool run_and_judge(rig *r, entrant *e, measurement *out, kerf_error *err) {
    bool from_host = r->problem.space->objective == KERF_END_TO_END;
    return rig_run_clean(r, e, err) && judge_outputs(r, out, err) &&
           (out->status != TRIAL_OK || !from_host || verify_pipeline(r, e, out, err));
}

static bool was_damaged(const finding *seen, uint32_t checksum) {
    return seen->checksum != checksum || seen->wrote_before || seen->wrote_after;
}

/* A wrong kernel may have written anywhere, the inputs and the right answer included. */
static bool repair(rig *r, bool *repaired, kerf_error *err) {
    *repaired = false;
    for (const rig_buffer *own = r->buffers; own < r->buffers + r->problem.space->buffer_count;
         own++) {
        finding input = {0}, expected = {0};
        bool ok = (!own->input ||
                   helpers_inspect(r->helpers, own->pristine.block ? &own->pristine : &own->live,
                                   true, &input, err)) &&
                  (!own->expected.block ||
                   helpers_inspect(r->helpers, &own->expected, true, &expected, err));
        if (!helpers_collect(r->helpers, err) || !ok)
            return false;
        *repaired |= was_damaged(&input, own->input_checksum) ||
                     was_damaged(&expected, own->expected_checksum);
    }
    return !*repaired || rig_upload(r, err);
}

bool rig_verify(rig *r, entrant *e, measurement *out, kerf_error *err) {
    /* If something needed repair, an earlier kernel may be to blame: judge this one again. */
    bool repaired = true;
    for (int attempt = 0; attempt < 2 && repaired; attempt++) {
        repaired = false;
        if (!run_and_judge(r, e, out, err) ||
            (out->status != TRIAL_OK && !repair(r, &repaired, err)))
            return false;
    }
    out->usage = plan_get_usage(e->plan);
    return true;
}
