#include "tuner/executor/judge.h"

#include "base/hash.h"
#include "tuner/lookup/basis.h"
#include "tuner/space/config.h"
#include "tuner/space/fingerprint.h"

enum { CHUNK_BYTES = 1 << 16 };

const db_judge JUDGE_UNKNOWN = {"", "", "", "", "", "", "", 0, 0};

static bool hash_fill(const space *s, const fill *f, uint64_t *hash, kerf_error *err) {
    *hash = fingerprint_fill(*hash, f);
    if (f->kind != FILL_FILE)
        return true;
    if (f->data) { /* a table's, which travels with the space */
        for (size_t done = 0; done < f->data_bytes; done += CHUNK_BYTES)
            *hash =
                hash_bytes(*hash, f->data + done,
                           f->data_bytes - done < CHUNK_BYTES ? f->data_bytes - done : CHUNK_BYTES);
        return true;
    }
    char path[PATH_MAX], chunk[CHUNK_BYTES];
    fill_path(s, f, path, sizeof path);
    if (!file_exists(path))
        return fail_input(err, "%s: the data file %s is missing, or is no plain file", s->origin,
                          path);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail_input(err, "%s: cannot read %s: %m", s->origin, path);
    for (size_t got; (got = fread(chunk, 1, sizeof chunk, file)) > 0;)
        *hash = hash_bytes(*hash, chunk, got);
    fclose(file);
    return true;
}

static bool has_conditional_step(const step_list *steps) {
    for (const step *own = steps->items; own < steps->items + steps->count; own++)
        if (own->when || has_conditional_step(&own->body))
            return true;
    return false;
}

/* kerf 0.1.0 let one kernel inherit the verdict of another that `when` chose in its place. Another
 * hash for such spaces has those trials run again, and lets a pass lift their vetoes. */
static uint64_t hash_reference(const space *s, const value_index *reference_config) {
    text config = {0};
    if (s->reference == REFERENCE_DEFAULT || s->reference == REFERENCE_LAUNCHES)
        config_write_json(s, reference_config, &config);
    uint64_t hash =
        hash_string(fingerprint_steps(s->reference, &s->reference_steps, s->backend),
                    s->reference_function ? s->reference_function : text_string(&config));
    text_free(&config);
    return has_conditional_step(&s->steps) ? hash_string(hash, "kernels by name") : hash;
}

const char *judge_describe_scalars(arena *memory, const problem *p) {
    text scalars = {0};
    short_text digits;
    for (size_t i = 0; i < p->space->scalars.count; i++)
        text_printf(&scalars, "%s%s=%s", i ? " " : "", p->space->scalars.items[i].name,
                    value_text(p->slots[SLOT_SCALARS + i], &digits));
    return text_finish(&scalars, memory);
}

/* The caller's arrays and image take the place of the fills, which are then not read. */
static bool hash_data(const data_set *data, uint64_t *inputs, uint64_t *reference,
                      kerf_error *err) {
    const space *s = data->problem.space;
    const kerf_problem *asked = data->source.asked;
    bool expects_callers = asked && (asked->expected_count || asked->reference);
    for (size_t i = 0; i < s->buffer_count; i++) {
        given_array input = data->own.inputs[i];
        if (input.data && ((int)i == data->image_buffer || s->buffers[i].fill.kind != FILL_FILE))
            *inputs = hash_bytes(*inputs, input.data, input.bytes);
    }
    for (size_t i = 0; i < s->buffer_count; i++) {
        const buffer *b = &s->buffers[i];
        given_array input = data->own.inputs[i], expected = data->own.expected[i];
        if (asked && asked->input_count && input.data && b->fill.kind == FILL_FILE)
            *inputs = hash_bytes(*inputs, input.data, input.bytes);
        else if (!hash_fill(s, &b->fill, inputs, err))
            return false;
        *inputs = hash_string(*inputs, b->name); /* which seeds its random values */
        if (expects_callers && expected.data)
            *reference = hash_bytes(*reference, expected.data, expected.bytes);
        else if (b->expected && !expects_callers && !hash_fill(s, b->expected, reference, err))
            return false;
    }
    return true;
}

bool judge_describe(arena *memory, const data_set *data, const value_index *reference_config,
                    const run_conditions *conditions, db_judge *out, kerf_error *err) {
    const space *s = data->problem.space;
    uint64_t reference = hash_reference(s, reference_config), inputs = 0;
    if (!hash_data(data, &inputs, &reference, err))
        return false;
    *out = (db_judge){.basis = arena_string(memory, space_basis(s).string),
                      .reference = arena_string(memory, hash_text(reference).string),
                      .tolerance = arena_string(memory, space_tolerances(s).string),
                      .inputs = arena_printf(memory, "%s%s", hash_text(inputs).string,
                                             conditions->warm_cache ? ", warm cache" : ""),
                      .scalars = judge_describe_scalars(memory, &data->problem),
                      .driver = conditions->driver,
                      .compiler = conditions->compiler,
                      .compile_timeout_s = conditions->timeouts.compile_s,
                      .run_timeout_s = conditions->timeouts.run_s};
    return (out->basis && out->reference && out->tolerance && out->inputs && out->scalars) ||
           fail_memory(err);
}

bool judge_same_inputs(const db_judge *a, const db_judge *b) {
    return strncmp(a->inputs, b->inputs, strcspn(b->inputs, ",")) == 0;
}

static bool same_data(const db_judge *a, const db_judge *b) {
    return strcmp(a->inputs, b->inputs) == 0 && strcmp(a->scalars, b->scalars) == 0;
}

static bool same_answer(const db_judge *a, const db_judge *b) {
    return same_data(a, b) && strcmp(a->reference, b->reference) == 0 &&
           strcmp(a->tolerance, b->tolerance) == 0;
}

bool judge_same_software(const db_judge *a, const db_judge *b) {
    return strcmp(a->driver, b->driver) == 0 && strcmp(a->compiler, b->compiler) == 0;
}

bool judge_same(const db_judge *a, const db_judge *b) {
    return same_answer(a, b) && judge_same_software(a, b);
}

bool judge_doubts(const db_trial *stored, const db_judge *now) {
    const db_judge *then = &stored->judge;
    if (stored->transient || stored->doubted ||
        (stored->other_basis && stored->status <= TRIAL_WRONG))
        return true;
    switch (stored->status) {
    case TRIAL_OK: /* with new software only the finalists are verified again */
        return !same_answer(then, now);
    case TRIAL_WRONG:
        return !judge_same(then, now);
    case TRIAL_COMPILE_ERROR:
        return strcmp(then->compiler, now->compiler) != 0;
    case TRIAL_TIMEOUT:
        if (now->compile_timeout_s > then->compile_timeout_s ||
            now->run_timeout_s > then->run_timeout_s)
            return true;
        break;
    default:
        break;
    }
    bool may_be_inherited = !*then->basis && strcmp(then->reference, now->reference) != 0;
    return may_be_inherited || !same_data(then, now) || !judge_same_software(then, now);
}
