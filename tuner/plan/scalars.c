/* Changing a scalar in a plan, at the least cost that what depends on it allows. */
#include "tuner/compile/transfer.h"
#include "tuner/plan/arguments.h"
#include "tuner/plan/plan_parts.h"

#include <string.h>

static uint64_t read_by(const expr *e) {
    return e ? expr_slots_read(e, SLOT_SCALARS, MAX_SCALARS) : 0;
}

static uint64_t read_by_list(expr_list list) {
    uint64_t scalars = 0;
    for (size_t i = 0; i < list.count; i++)
        scalars |= read_by(list.items[i]);
    return scalars;
}

static uint64_t shaping_argument(const argument *arg) {
    uint64_t scalars = arg->kind == ARG_NUMBER ? 0 : read_by(arg->value) | read_by_list(arg->box);
    for (size_t i = 0; i < arg->field_count; i++)
        scalars |= shaping_argument(&arg->fields[i]);
    return scalars;
}

static uint64_t shaping_steps(const step_list *steps) {
    uint64_t scalars = 0;
    for (const step *s = steps->items; s < steps->items + steps->count; s++) {
        scalars |= read_by(s->when) | read_by(s->shared) | read_by(s->value) |
                   read_by_list(s->block) | read_by_list(s->grid) | read_by_list(s->cluster) |
                   shaping_argument(&s->args) | shaping_steps(&s->body);
        for (size_t i = 0; i < s->defines.count; i++)
            scalars |= read_by(s->defines.items[i].formula);
    }
    return scalars;
}

static uint64_t filling_table(const buffer *b) {
    return b->role == ROLE_TABLE ? read_by(b->fill.first) | read_by(b->fill.second) |
                                       read_by_list(b->shape) | read_by(b->pitch)
                                 : 0;
}

uint64_t space_shaping_scalars(const space *s) {
    uint64_t scalars = read_by_list(s->options) | read_by_list(s->constraints) | read_by(s->halo) |
                       read_by(s->band_alignment) | shaping_steps(&s->steps);
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++)
        scalars |= read_by_list(b->shape) | read_by(b->pitch) | filling_table(b);
    return scalars;
}

/* Changes the loop indices and the split size in `next`. */
static bool store_numbers(const recipe *r, problem *next, bool write, kerf_error *err) {
    for (size_t index = r->schedule_count;
         index-- > 0;) { /* the whole problem's is left in place */
        const schedule *s = &r->schedules[index];
        next->slots[SLOT_SIZES + next->space->split] = s->split;
        for (const operation *op = s->operations; op < s->operations + s->count; op++) {
            for (size_t i = 0; op->scalar_use_count && i < MAX_LOOPS; i++)
                next->slots[SLOT_LOOPS + i] = value_int(op->passes[i]);
            for (size_t i = 0; i < op->scalar_use_count; i++)
                if (!arguments_store_number(&op->scalar_uses[i], next->slots, write, err))
                    return fail_at(err, "%s: args", op->kernel);
        }
    }
    return true;
}

static bool same_memory(const schedule *a, const schedule *b) {
    if (a->store_count != b->store_count || a->resource_count != b->resource_count ||
        memcmp(a->store_bytes, b->store_bytes, sizeof a->store_bytes) != 0)
        return false;
    for (size_t i = 0; i < a->resource_count; i++)
        if (resource_hash(&a->resources[i]) != resource_hash(&b->resources[i]))
            return false;
    return true;
}

/* Whether the plan's programs and memory serve `next` as they are. */
static bool serves(const plan *p, const recipe *next) {
    const recipe *now = p->recipe;
    if (now->program_count != next->program_count || now->schedule_count != next->schedule_count ||
        now->band_count != next->band_count ||
        memcmp(now->bands, next->bands, now->band_count * sizeof *now->bands) != 0)
        return false;
    for (size_t i = 0; i < now->schedule_count; i++)
        if (!same_memory(&now->schedules[i], &next->schedules[i]))
            return false;
    for (size_t i = 0; i < now->program_count; i++) {
        if (program_hash(&now->programs[i]) != program_hash(&next->programs[i]))
            return false;
        for (size_t entry = 0; entry < p->programs[i].kernel_count; entry++) {
            uint64_t threads[2], shared[2];
            plan_find_demand(now, i, entry, &threads[0], &shared[0]);
            plan_find_demand(next, i, entry, &threads[1], &shared[1]);
            if (threads[0] != threads[1] || shared[0] != shared[1])
                return false;
        }
    }
    return true;
}

static void swap_recipes(recipe *a, recipe *b) {
    recipe first = *a;
    *a = *b;
    *b = first;
}

static bool refill_tables(plan *p, uint64_t changed, kerf_error *err) {
    const space *s = p->recipe->problem.space;
    for (size_t i = 0; i < s->buffer_count; i++)
        if (filling_table(&s->buffers[i]) & changed && !p->given_tables[i] &&
            (!p->ctx->backend->drain(p->ctx, err) || !plan_fill_table(p, i, err)))
            return false;
    return true;
}

/* These two leave in `next` the recipe that is not in use. */
static bool adopt(plan *p, recipe *next, uint64_t changed, kerf_error *err) {
    for (size_t i = 0; i < next->schedule_count; i++)
        if (!plan_check_offsets(&p->ctx->device, &next->schedules[i], err))
            return false;
    swap_recipes(p->recipe, next);
    if (refill_tables(p, changed, err))
        return true;
    kerf_error ignored;
    swap_recipes(p->recipe, next);
    refill_tables(p, changed, &ignored);
    return false;
}

static bool find_in_plan(void *owner, const program *source, binary *out) {
    const plan *p = owner;
    for (size_t i = 0; i < p->recipe->program_count; i++)
        if (p->programs[i].code.code.length &&
            program_hash(&p->recipe->programs[i]) == program_hash(source))
            return binary_copy(&p->programs[i].code, out);
    return false;
}

static bool rebuild(plan **p, recipe *next, kerf_error *err) {
    plan *old = *p, *fresh = NULL;
    recipe *home = old->recipe;
    plan_params params = old->params;
    params.stored = &(binary_finder){old, find_in_plan};
    bool ok = plan_create(old->ctx, next, &params, &fresh, err) &&
              old->ctx->backend->drain(old->ctx, err);
    for (size_t i = 0; ok && i < MAX_BUFFERS; i++)
        ok = !old->given_tables[i] || plan_set_table(fresh, i, old->given_tables[i], err);
    plan_destroy(ok ? old : fresh);
    if (!ok)
        return false;
    swap_recipes(home, next);
    fresh->recipe = home;
    *p = fresh;
    return true;
}

static bool check_callers_memory(const plan *p, const recipe *next, kerf_error *err) {
    const space *s = next->problem.space;
    for (size_t i = 0; i < s->buffer_count; i++)
        if ((buffer_is_external(&s->buffers[i]) || p->given_tables[i]) &&
            next->schedules[0].store_bytes[i] != p->recipe->schedules[0].store_bytes[i])
            return fail_input(err, "that would change the size of %s; make a new plan",
                              s->buffers[i].name);
    return true;
}

static bool remake(plan **p, problem *wanted, const value_index *config, uint64_t changed,
                   kerf_error *err) {
    const expr *broken = problem_broken_constraint(wanted, config, err);
    if (broken)
        return fail_input(
            err, "with that the plan's configuration breaks the constraint %s; make a new plan",
            broken->source);
    recipe next;
    bool ok = recipe_make(wanted, config, &next, err) && check_callers_memory(*p, &next, err) &&
              (serves(*p, &next) ? adopt(*p, &next, changed, err) : rebuild(p, &next, err));
    recipe_free(&next);
    return ok;
}

bool plan_set_scalar(plan **p, const value_index *config, size_t index, value number,
                     kerf_error *err) {
    recipe *r = (*p)->recipe;
    const named_values *scalars = &r->problem.space->scalars;
    problem next = r->problem;
    next.slots[SLOT_SCALARS + index] = number;
    next.given_scalars |= UINT64_C(1) << index;
    if (!problem_finish(&next, err))
        return false;
    uint64_t changed = 0;
    for (size_t i = 0; i < scalars->count; i++)
        if (!value_equal(next.slots[SLOT_SCALARS + i], r->problem.slots[SLOT_SCALARS + i]))
            changed |= UINT64_C(1) << i;
    if (changed & (*p)->shaping_scalars)
        return remake(p, &next, config, changed, err);
    if (!store_numbers(r, &next, false, err))
        return false;
    store_numbers(r, &next, true, err);
    r->problem = next;
    return true;
}
