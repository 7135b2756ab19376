#include "tuner/tune/judge.h"

#include "base/hash.h"
#include "base/must.h"
#include "tuner/compile/compile.h"
#include "tuner/space/config.h"
#include "tuner/space/fingerprint.h"

static bool hash_fill(const space *s, const fill *f, uint64_t *hash, kerf_error *err) {
    *hash = fingerprint_fill(*hash, f);
    if (f->kind != FILL_FILE)
        return true;
    char path[PATH_MAX], chunk[1 << 16];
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

static uint64_t hash_reference(const assignment *work) {
    const space *s = work->problem->space;
    text config = {0};
    if (s->reference == REFERENCE_DEFAULT || s->reference == REFERENCE_LAUNCHES)
        config_write_json(s, work->reference_config, &config);
    uint64_t hash =
        hash_string(fingerprint_steps(s->reference, &s->reference_steps, s->backend),
                    s->reference_function ? s->reference_function : text_string(&config));
    text_free(&config);
    return hash;
}

static const char *describe_scalars(arena *memory, const problem *p) {
    text scalars = {0};
    short_text digits;
    for (size_t i = 0; i < p->space->scalars.count; i++)
        text_printf(&scalars, "%s%s=%s", i ? " " : "", p->space->scalars.items[i].name,
                    value_text(p->slots[SLOT_SCALARS + i], &digits));
    return must(text_finish(&scalars, memory));
}

bool judge_describe(arena *memory, const assignment *work, const open_request *settings,
                    db_judge *out, kerf_error *err) {
    const space *s = work->problem->space;
    const device_info *device = &settings->device;
    uint64_t reference = hash_reference(work), tolerances = 0;
    uint64_t inputs = work->image ? hash_bytes(0, work->image, work->image_bytes) : 0;
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++) {
        if (!hash_fill(s, &b->fill, &inputs, err) ||
            (b->expected && !hash_fill(s, b->expected, &reference, err)))
            return false;
        inputs = hash_string(inputs, b->name); /* which seeds its random values */
        if (buffer_is_output(b))
            tolerances = hash_bytes(tolerances, &b->tolerance, sizeof b->tolerance);
    }
    char compiler[128];
    if (!compiler_identify(device, compiler, err))
        return false;
    *out = (db_judge){.reference = must(arena_string(memory, hash_text(reference).string)),
                      .tolerance = must(arena_string(memory, hash_text(tolerances).string)),
                      .inputs = must(arena_printf(memory, "%s%s", hash_text(inputs).string,
                                                  settings->warm_cache ? ", warm cache" : "")),
                      .scalars = describe_scalars(memory, work->problem),
                      .driver = must(arena_string(memory, device->driver)),
                      .compiler = must(arena_string(memory, compiler)),
                      .compile_timeout_s = settings->timeouts.compile_s,
                      .run_timeout_s = settings->timeouts.run_s};
    return true;
}

static bool same_data(const db_judge *a, const db_judge *b) {
    return strcmp(a->inputs, b->inputs) == 0 && strcmp(a->scalars, b->scalars) == 0;
}

static bool same_answer(const db_judge *a, const db_judge *b) {
    return same_data(a, b) && strcmp(a->reference, b->reference) == 0 &&
           strcmp(a->tolerance, b->tolerance) == 0;
}

static bool same_software(const db_judge *a, const db_judge *b) {
    return strcmp(a->driver, b->driver) == 0 && strcmp(a->compiler, b->compiler) == 0;
}

bool judge_same(const db_judge *a, const db_judge *b) {
    return same_answer(a, b) && same_software(a, b);
}

bool judge_doubts(const db_trial *stored, const db_judge *now) {
    const db_judge *then = &stored->judge;
    if (stored->transient)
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
    return !same_data(then, now) || !same_software(then, now);
}

bool judge_uses_files(const space *s) {
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++)
        if ((b->fill.kind == FILL_FILE && b->role != ROLE_TABLE) ||
            (b->expected && b->expected->kind == FILL_FILE))
            return true;
    return false;
}
