#include "tuner/api/race.h"

#include "base/clock.h"
#include "base/hash.h"
#include "tuner/compile/cache.h"
#include "tuner/space/config.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* No compile starts after the first, and no further round of timing after the second. */
static const double BUILDING_S = 2, TIMING_S = 0.015;
enum { MOST_ROUNDS = 15, LEAST_ROUNDS = 3, PATTERN_PAGES = 61 };

typedef struct runner {
    recipe recipe;
    plan *plan; /* NULL if it cannot run here */
    double least_ms;
} runner;

typedef struct race {
    gpu_context *ctx;
    problem problem;
    const binary_finder *stored;
    void *queue, *memory[MAX_BUFFERS];
    buffer_layout layouts[MAX_BUFFERS];
    char *patterns[MAX_BUFFERS], *expected[MAX_BUFFERS];
    size_t pattern_bytes[MAX_BUFFERS];
    runner usual, runners[MAX_RACED];
    kerf_error *err;
} race;

/* ---- The choice, kept in the compile cache ---- */

static uint64_t key_of(const gpu_context *ctx, const problem *p, const race_field *field) {
    text asked = {0};
    text_printf(&asked, "race %s %d %s %s", p->space->fingerprint.string, p->space->objective,
                ctx->device.model.name, ctx->device.driver);
    problem_write_size(p, &asked);
    problem_write_constants(p, &asked);
    for (size_t i = 0; i < field->count; i++)
        config_write_json(p->space, field->configs[i], &asked);
    uint64_t key = hash_string((uint64_t)ctx->device.model.compute_units, text_string(&asked));
    text_free(&asked);
    return key;
}

static bool recall(uint64_t key, const race_field *field, size_t *winner) {
    binary entry = {0};
    *winner = cache_get(key, NULL, &entry) ? strtoul(text_string(&entry.note), NULL, 10) : SIZE_MAX;
    binary_free(&entry);
    return *winner < field->count;
}

static void remember(uint64_t key, size_t winner) {
    binary entry = {0};
    text_printf(&entry.note, "%zu", winner);
    if (!entry.note.failed)
        cache_put(key, &entry);
    binary_free(&entry);
}

/* ---- Scratch data ---- */

/* Random values repeat after a prime count of pages, which is quicker than making them all. */
static bool make_pattern(race *r, size_t index) {
    const buffer *b = &r->problem.space->buffers[index];
    const buffer_layout *layout = &r->layouts[index];
    size_t most = (size_t)PATTERN_PAGES * 4096;
    bool repeats = !buffer_is_input(b) || (b->fill.kind < FILL_VALUE && !b->fill.sorted &&
                                           layout->pitch == layout->row_length);
    size_t bytes = r->pattern_bytes[index] = repeats && layout->bytes > most ? most : layout->bytes;
    if (!(r->patterns[index] = calloc(bytes + 1, 1)))
        return fail_memory(r->err);
    return !buffer_is_input(b) ||
           fill_generate(&r->problem, b, &b->fill, NULL, r->patterns[index], bytes, r->err);
}

static bool copy_within(race *r, void *memory, size_t to, size_t bytes) {
    const backend *gpu = r->ctx->backend;
    void *from_view = NULL, *to_view = NULL;
    bool ok = gpu->view(memory, 0, bytes, &from_view, r->err) &&
              gpu->view(memory, to, bytes, &to_view, r->err) &&
              gpu->copy(r->ctx, r->queue, to_view, from_view, bytes, r->err);
    if (from_view && gpu->release_view)
        gpu->release_view(from_view);
    if (to_view && gpu->release_view)
        gpu->release_view(to_view);
    return ok;
}

static bool lay_pattern(race *r, size_t index) {
    size_t bytes = r->layouts[index].bytes;
    bool ok = r->ctx->backend->upload(r->queue, r->memory[index], r->patterns[index],
                                      r->pattern_bytes[index], r->err);
    for (size_t done = r->pattern_bytes[index]; ok && done < bytes; done *= 2)
        ok = copy_within(r, r->memory[index], done, done < bytes - done ? done : bytes - done);
    return ok;
}

static bool set_up(race *r) {
    const space *s = r->problem.space;
    const backend *gpu = r->ctx->backend;
    bool ok = gpu->create_queue(r->ctx, &r->queue, r->err);
    for (size_t i = 0; ok && i < s->buffer_count; i++)
        ok = !buffer_is_external(&s->buffers[i]) ||
             (problem_buffer_layout(&r->problem, &s->buffers[i], &r->layouts[i], r->err) &&
              gpu->allocate(r->ctx, r->layouts[i].bytes, &r->memory[i], r->err) &&
              make_pattern(r, i) && lay_pattern(r, i));
    return ok;
}

static bool restore(race *r, bool outputs_too) {
    const space *s = r->problem.space;
    for (size_t i = 0; i < s->buffer_count; i++)
        if ((s->buffers[i].role == ROLE_INOUT || (outputs_too && s->buffers[i].role == ROLE_OUT)) &&
            !lay_pattern(r, i))
            return false;
    return true;
}

/* ---- Running ---- */

static bool load(race *r, const value_index *config, runner *out) {
    out->least_ms = INFINITY;
    return recipe_make(&r->problem, config, &out->recipe, r->err) &&
           plan_create(r->ctx, &out->recipe, &(plan_params){.stored = r->stored}, &out->plan,
                       r->err);
}

static void unload(runner *own) {
    plan_destroy(own->plan);
    own->plan = NULL;
    own->least_ms = INFINITY;
}

static bool time_once(race *r, runner *own) {
    const backend *gpu = r->ctx->backend;
    kerf_error later;
    double ms;
    if (!restore(r, false) || !gpu->start_timer(r->ctx, r->queue, true, r->err))
        return false;
    bool ok = plan_run(own->plan, r->memory, r->queue, r->err);
    ok = gpu->stop_timer(r->ctx, r->queue, &ms, ok ? r->err : &later) && ok;
    own->least_ms = ok ? fmin(own->least_ms, ms) : INFINITY;
    return ok;
}

static bool time_all(race *r, size_t count) {
    double end = clock_now() + TIMING_S;
    for (int round = 0; round < MOST_ROUNDS && (round < LEAST_ROUNDS || clock_now() < end); round++)
        for (runner *own = r->runners; own < r->runners + count; own++) {
            if (!own->plan || time_once(r, own))
                continue;
            if (r->err->code == KERF_DEVICE_LOST)
                return false;
            unload(own);
        }
    return true;
}

/* ---- Comparing ---- */

static bool run_afresh(race *r, runner *own) {
    return restore(r, true) && plan_run(own->plan, r->memory, r->queue, r->err);
}

static char *download(race *r, size_t index) {
    const backend *gpu = r->ctx->backend;
    char *data = malloc(r->layouts[index].bytes + 1);
    if (data &&
        gpu->download(r->queue, data, r->memory[index], 0, r->layouts[index].bytes, r->err) &&
        gpu->finish(r->queue, r->err))
        return data;
    free(data);
    return NULL;
}

static double load_element(element_type type, const char *at) {
    float number;
    return type == TYPE_F32 ? *(float *)memcpy(&number, at, sizeof number) : element_load(type, at);
}

static double typical_size(element_type type, const char *data, size_t count) {
    size_t stride = count / 1000 | 1, taken = 0;
    double sum = 0;
    for (size_t i = 0; i < count; i += stride) {
        double own = fabs(load_element(type, data + i * type_bytes(type)));
        sum += isfinite(own) ? log(own + 1e-300) * (own > 0) : 0;
        taken += isfinite(own) && own > 0;
    }
    return taken ? exp(sum / (double)taken) : 0;
}

/* Both may be off by the tolerance, each to its own side. */
static bool agrees(const race *r, size_t index, const char *found) {
    tolerance allowed = problem_tolerance(&r->problem, &r->problem.space->buffers[index]);
    element_type type = type_component(r->layouts[index].type);
    const char *expected = r->expected[index];
    size_t width = type_bytes(type), count = r->layouts[index].bytes / width;
    if (memcmp(found, expected, count * width) == 0)
        return true;
    double rel = 2 * (isnan(allowed.rel) ? type_usual_tolerance(type) : allowed.rel);
    double abs = isnan(allowed.abs) ? rel * typical_size(type, expected, count) : 2 * allowed.abs;
    for (size_t at = 0; at < count * width; at += width) {
        double own = load_element(type, found + at), other = load_element(type, expected + at);
        if (!(fabs(own - other) <= abs + rel * fabs(other)) &&
            memcmp(found + at, expected + at, width) != 0)
            return false;
    }
    return true;
}

static bool take_expected(race *r) {
    const space *s = r->problem.space;
    bool ok = run_afresh(r, &r->usual);
    for (size_t i = 0; ok && i < s->buffer_count; i++)
        ok = !buffer_is_output(&s->buffers[i]) || (r->expected[i] = download(r, i));
    return ok;
}

static bool is_right(race *r, runner *own) {
    bool ok = run_afresh(r, own);
    for (size_t i = 0; ok && i < r->problem.space->buffer_count; i++) {
        char *found = r->expected[i] ? download(r, i) : NULL;
        ok = !r->expected[i] || (found && agrees(r, i, found));
        free(found);
    }
    return ok;
}

static bool find_winner(race *r, size_t count, size_t *winner) {
    while (r->err->code != KERF_DEVICE_LOST) {
        runner *best = r->runners;
        for (runner *own = r->runners; own < r->runners + count; own++)
            best = own->least_ms < best->least_ms ? own : best;
        if (!best->plan || isinf(best->least_ms))
            return false;
        *winner = (size_t)(best - r->runners);
        if (is_right(r, best))
            return true;
        unload(best);
    }
    return false;
}

static void take_down(race *r) {
    const backend *gpu = r->ctx->backend;
    kerf_error ignored;
    if (r->queue)
        gpu->finish(r->queue, &ignored);
    for (size_t i = 0; i <= MAX_RACED; i++) {
        runner *own = i < MAX_RACED ? &r->runners[i] : &r->usual;
        plan_destroy(own->plan);
        recipe_free(&own->recipe);
    }
    for (size_t i = 0; i < MAX_BUFFERS; i++) {
        if (r->memory[i])
            gpu->release(r->memory[i]);
        free(r->patterns[i]);
        free(r->expected[i]);
    }
    if (r->queue)
        gpu->destroy_queue(r->queue);
    free(r);
}

static bool can_be_compared(const space *s) {
    bool can = s->objective == KERF_KERNEL_TIME;
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++)
        can &= !(buffer_is_output(b) && b->tolerance.any_order);
    return can;
}

bool race_configs(gpu_context *ctx, const problem *p, const race_field *field,
                  const binary_finder *stored, size_t *winner, kerf_error *err) {
    *err = (kerf_error){0};
    if (field->count < 2 || !can_be_compared(p->space))
        return false;
    uint64_t key = key_of(ctx, p, field);
    if (recall(key, field, winner))
        return true;
    double end = clock_now() + BUILDING_S;
    value_index usual[MAX_PARAMETERS];
    race *r = calloc(1, sizeof *r);
    if (!r)
        return false;
    *r = (race){.ctx = ctx, .problem = *p, .stored = stored, .err = err};
    bool ok = recipe_default(p, usual, err) && load(r, usual, &r->usual);
    size_t count = 0;
    for (; ok && count < field->count && (count < 2 || clock_now() < end); count++)
        load(r, field->configs[count], &r->runners[count]);
    ok = ok && set_up(r) && take_expected(r) && time_all(r, count) && find_winner(r, count, winner);
    if (ok && count == field->count) /* else the next plan finds these compiled, and goes on */
        remember(key, *winner);
    take_down(r);
    return ok;
}
