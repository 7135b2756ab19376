#include "tuner/plan/recipe.h"

#include "base/hash.h"
#include "tuner/plan/arguments.h"
#include "tuner/plan/programs.h"

static bool add_schedule(recipe *r, problem *p, const step_list *steps, kerf_error *err) {
    if (!(r->schedules =
              arena_grow(&r->memory, r->schedules, r->schedule_count, sizeof *r->schedules)))
        return fail_memory(err);
    return schedule_resolve(&r->memory, p, steps, &r->schedules[r->schedule_count++], err);
}

/* A band is the same problem with fewer rows; scalars keep the values of the whole. */
static bool schedule_band(recipe *r, const value_index *config, band *b, kerf_error *err) {
    if (b->count == r->rows)
        return true;
    for (const band *earlier = r->bands; earlier < b; earlier++)
        if (earlier->count == b->count) {
            b->schedule = earlier->schedule;
            return true;
        }
    problem part = r->problem;
    part.slots[SLOT_SIZES + part.space->split] = value_int((int64_t)b->count);
    const expr *broken = problem_broken_constraint(&part, config, err);
    if (broken)
        return fail(err, KERF_LAUNCH_FAILED, "a band of %zu rows breaks the constraint %s",
                    b->count, broken->source);
    b->schedule = r->schedule_count;
    return add_schedule(r, &part, &part.space->steps, err);
}

static bool cut_into_bands(recipe *r, const value_index *config, kerf_error *err) {
    const problem *p = &r->problem;
    const value *own = &p->slots[SLOT_PARAMETERS + p->space->parameter_count - 2];
    int64_t halo_rows, alignment = 1;
    if (!expr_count(p->space->halo, p->slots, 0, &halo_rows, err))
        return fail_at(err, "pipeline: halo");
    if (p->space->band_alignment &&
        !expr_count(p->space->band_alignment, p->slots, 1, &alignment, err))
        return fail_at(err, "pipeline: align");
    size_t unit = (size_t)alignment, halo = ((size_t)halo_rows + unit - 1) / unit * unit;
    size_t streams = (size_t)own[0].integer, bands = (size_t)own[1].integer;
    r->rows = (size_t)problem_size(p, p->space->split);
    size_t units = r->rows < unit ? 1 : r->rows / unit; /* the last band takes what is left over */
    r->band_count = bands < units ? bands : units;
    r->stream_count = streams < r->band_count ? streams : r->band_count;
    if (!(r->bands = arena_array(&r->memory, r->band_count, sizeof *r->bands)))
        return fail_memory(err);
    for (size_t i = 0, first = 0; i < r->band_count; i++) {
        size_t share = unit * (units / r->band_count + (i < units % r->band_count));
        size_t count = i + 1 < r->band_count ? share : r->rows - first, end = first + count;
        size_t above = first < halo ? first : halo,
               below = r->rows - end < halo ? r->rows - end : halo;
        r->bands[i] = (band){first - above, above + count + below, first, count, 0};
        if (!schedule_band(r, config, &r->bands[i], err))
            return false;
        first = end;
    }
    return true;
}

static bool outline(const problem *p, const value_index *config, const step_list *steps,
                    recipe *out, kerf_error *err) {
    static band whole = {.count = 1, .own_count = 1};
    *out = (recipe){.problem = *p, .bands = &whole, .band_count = 1, .stream_count = 1, .rows = 1};
    problem_bind(&out->problem, config);
    return add_schedule(out, &out->problem, steps, err);
}

bool recipe_outline(const problem *p, const value_index *config, recipe *out, kerf_error *err) {
    return outline(p, config, &p->space->steps, out, err) &&
           (!p->space->pipelined || cut_into_bands(out, config, err));
}

bool recipe_make(const problem *p, const value_index *config, recipe *out, kerf_error *err) {
    return recipe_outline(p, config, out, err) && programs_gather(out, err);
}

bool recipe_make_reference(const problem *p, const value_index *config, recipe *out,
                           kerf_error *err) {
    return (outline(p, config, &p->space->reference_steps, out, err) &&
            programs_gather(out, err)) ||
           fail_at(err, "reference");
}

void recipe_free(recipe *r) {
    arena_free(&r->memory);
}

static uint64_t hash_operation(uint64_t hash, const operation *op, const uint64_t *binary_hashes) {
    const uint64_t fields[] = {op->kind,  op->store,   op->from,
                               op->bytes, op->pattern, op->launch.shared_bytes};
    hash = hash_bytes(hash, fields, sizeof fields);
    if (op->kind != STEP_LAUNCH)
        return hash;
    /* One binary holds every kernel of its source, whichever were asked for. */
    hash = hash_string(hash_number(hash, binary_hashes[op->program]), op->kernel);
    hash = hash_bytes(hash_bytes(hash, op->launch.grid, sizeof op->launch.grid), op->launch.block,
                      sizeof op->launch.block);
    for (size_t i = 0; i < op->launch.arg_count; i++)
        hash = op->launch.args[i] ? hash_bytes(hash, op->launch.args[i], op->launch.arg_bytes[i])
                                  : hash_number(hash, op->launch.arg_bytes[i]);
    hash = hash_bytes(hash_number(hash, op->launch.cooperative + 2 * op->launch.driver_block),
                      op->launch.cluster, sizeof op->launch.cluster);
    for (const binding *b = op->bindings; b < op->bindings + op->binding_count; b++) {
        const uint64_t bound[] = {b->kind, b->store, b->offset, b->resource};
        hash = hash_bytes(hash, bound, sizeof bound);
        if (b->tensor)
            hash = hash_bytes(hash_number(hash, b->tensor->swizzle_bytes), b->tensor->box,
                              sizeof b->tensor->box);
    }
    return hash;
}

/* A table's contents follow from the parameters that its fill reads. */
static uint64_t hash_table(uint64_t hash, const problem *p, const fill *f) {
    uint64_t used = (f->first ? expr_slots_read(f->first, SLOT_PARAMETERS, MAX_PARAMETERS) : 0) |
                    (f->second ? expr_slots_read(f->second, SLOT_PARAMETERS, MAX_PARAMETERS) : 0);
    short_text digits;
    for (; used; used &= used - 1)
        hash = hash_string(hash,
                           value_text(p->slots[SLOT_PARAMETERS + __builtin_ctzll(used)], &digits));
    return hash;
}

uint64_t recipe_identity(const recipe *r, const uint64_t *binary_hashes) {
    const space *sp = r->problem.space;
    uint64_t hash = hash_bytes(r->stream_count, r->bands, r->band_count * sizeof *r->bands);
    for (const schedule *s = r->schedules; s < r->schedules + r->schedule_count; s++) {
        hash = hash_bytes(hash, s->store_bytes, s->store_count * sizeof *s->store_bytes);
        for (size_t i = 0; i < s->resource_count; i++)
            hash = hash_number(hash, resource_hash(&s->resources[i]));
        for (size_t i = 0; i < s->count; i++)
            hash = hash_operation(hash, &s->operations[i], binary_hashes);
    }
    for (size_t i = 0; i < sp->buffer_count; i++)
        hash = hash_table(hash_number(hash, problem_buffer_type(&r->problem, &sp->buffers[i])),
                          &r->problem, &sp->buffers[i].fill);
    return hash;
}

const char *nth_line(const char *list, size_t index) {
    for (; list && index; index--)
        list = strchr(list, '\n') ? strchr(list, '\n') + 1 : NULL;
    return list && *list ? list : NULL;
}

/* A plan takes a symbol that it cannot find as compiled out, but this one is there, mangled. */
static bool check_symbols(const space *s, const binary *code, kerf_error *err) {
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++) {
        char mangled[256];
        if (!BACKEND_TRAITS[s->backend].has_symbols || !b->symbol)
            continue;
        snprintf(mangled, sizeof mangled, "%zu%sE", strlen(b->symbol), b->symbol);
        if (memmem(code->code.data, code->code.length, mangled, strlen(mangled) + 1))
            return fail_input(err,
                              "the symbol of the table %s needs its namespace, as in NAMESPACE::%s",
                              b->name, b->symbol);
    }
    return true;
}

bool recipe_check_arguments(const recipe *r, size_t index, const binary *code, kerf_error *err) {
    for (const schedule *s = r->schedules; s < r->schedules + r->schedule_count; s++)
        for (const operation *op = s->operations; op < s->operations + s->count; op++) {
            if (op->kind != STEP_LAUNCH || op->program != index)
                continue;
            const char *line = nth_line(text_string(&code->entries), op->entry);
            if (!line)
                return fail(err, KERF_COMPILE_FAILED, "the compiled code lacks %s", op->kernel);
            if (!arguments_check(op, line + strcspn(line, " \n"), err))
                return false;
        }
    return check_symbols(r->problem.space, code, err);
}
