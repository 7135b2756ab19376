#include "tuner/check/trial_build.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/must.h"
#include "tuner/compile/cache.h"
#include "tuner/compile/compile.h"
#include "tuner/space/walk.h"

#include <stdlib.h>

static const binary *compile_once(trial_builder *b, const program *source, kerf_error *err) {
    uint64_t key = cache_key(&b->context.device, source);
    binary *code = map_get(&b->by_key, key);
    if (code)
        return code;
    b->binaries = must(arena_grow(&b->memory, b->binaries, b->binary_count, sizeof code));
    code = b->binaries[b->binary_count++] = must(arena_array(&b->memory, 1, sizeof *code));
    if (!compile_program(&b->context, source, code, err))
        return NULL;
    must_succeed(map_put(&b->by_key, key, code));
    return code;
}

bool trial_build(trial_builder *b, const problem *p, const value_index *config, bool reference,
                 uint64_t *identity, kerf_error *err) {
    recipe r;
    bool ok = (reference ? recipe_make_reference : recipe_make)(p, config, &r, err);
    uint64_t *hashes = must(calloc(r.program_count + 1, sizeof *hashes));
    for (size_t i = 0; ok && i < r.program_count; i++) {
        const binary *code = compile_once(b, &r.programs[i], err);
        ok = code && recipe_check_arguments(&r, i, code, err);
        hashes[i] = ok ? hash_bytes(0, code->code.data, code->code.length) : 0;
    }
    *identity = ok ? recipe_identity(&r, hashes) : 0;
    free(hashes);
    recipe_free(&r);
    return ok;
}

void trial_builder_close(trial_builder *b) {
    for (size_t i = 0; i < b->binary_count; i++)
        binary_free(b->binaries[i]);
    map_free(&b->by_key);
    arena_free(&b->memory);
    context_close(&b->context);
}

typedef struct variation {
    trial_builder *builder;
    const problem *problem;
    const value_index *usual;
    walk *walk;
    rng random;
    text *warnings;
} variation;

/* Gives parameter `index` another value that is possible, looking from the `skip`th on. */
static bool change_value(const problem *p, size_t index, size_t skip, value_index *config) {
    enum { MOST_VALUES = 64 };
    size_t others = p->space->parameters[index].value_count - 1, own = config[index];
    kerf_error ignored;
    for (size_t i = 0; i < others && i < MOST_VALUES; i++) {
        config[index] = (value_index)((own + 1 + (skip + i) % others) % (others + 1));
        if (recipe_is_possible(p, config, &ignored))
            return true;
    }
    return false;
}

/* A parameter may matter only beside certain values of the others, so one pair proves little. */
static void vary(variation *v, size_t index) {
    enum { PAIRS = 6, DRAWS = 100 };
    const problem *p = v->problem;
    const parameter *varied = &p->space->parameters[index];
    value_index base[MAX_PARAMETERS], changed[MAX_PARAMETERS];
    memcpy(base, v->usual, sizeof base);
    size_t alike = 0;
    for (int draw = 0; draw < DRAWS && alike < PAIRS; draw++) {
        uint64_t before, after;
        kerf_error why;
        short_text digits;
        if (draw && !walk_sample(v->walk, &v->random, base))
            break;
        memcpy(changed, base, sizeof changed);
        if (!recipe_is_possible(p, base, &why) || !change_value(p, index, alike, changed))
            continue;
        if (!trial_build(v->builder, p, base, false, &before, &why))
            return;
        bool built = trial_build(v->builder, p, changed, false, &after, &why);
        if (!built)
            text_printf(v->warnings, "with %s=%s: %.*s\n", varied->name,
                        value_text(varied->values[changed[index]], &digits),
                        (int)strcspn(why.message, "\n"), why.message);
        if (!built || before != after)
            return;
        alike++;
    }
    if (alike)
        text_printf(v->warnings,
                    "%s changes nothing: code and launches were the same in %zu trial pairs; "
                    "check its spelling, and that the source does not define it\n",
                    varied->name, alike);
}

static bool source_names(const space *s, const char *name) {
    for (size_t i = 0; i < s->source_count; i++)
        if (find_word(s->sources[i]->text, name))
            return true;
    return false;
}

void trial_vary_parameters(trial_builder *b, const problem *p, const value_index *usual,
                           text *warnings) {
    enum { SECONDS = 15 };
    const space *s = p->space;
    variation v = {b, p, usual, must(walk_create(p)), {1}, warnings};
    double deadline = clock_now() + SECONDS;
    size_t left_out = 0;
    /* Those that the source never names are the likeliest to be idle, so they go first. */
    for (int named = 0; named <= 1; named++)
        for (size_t i = 0; i < s->parameter_count; i++) {
            if (s->parameters[i].value_count == 1 || p->pins[i] != NO_VALUE ||
                source_names(s, s->parameters[i].name) != named)
                continue;
            if (clock_now() < deadline)
                vary(&v, i);
            else
                left_out++;
        }
    if (left_out)
        text_printf(warnings, "compiling is slow, so %zu of the parameters were not varied\n",
                    left_out);
    walk_destroy(v.walk);
}
