/* Which of the source's definitions are worth tuning, their values, and the constraints on them. */
#include "base/rng.h"
#include "tuner/draft/drafter.h"
#include "tuner/draft/names.h"

#include <math.h>
#include <string.h>

bool term_has_use(drafter *d, const term *t, symbol_use use) {
    atom_list atoms = term_atoms(d->g, term_settle(d->g, t));
    for (size_t i = 0; i < atoms.count; i++)
        if (symbol_of(atoms.items[i]) && symbol_of(atoms.items[i])->use == use)
            return true;
    return false;
}

static void note_test(drafter *d, const tested_macro *test) {
    if (!test->is_defined || name_is_predefined(test->name))
        return;
    symbol *s = symbol_of_definition(d->m, test->name, test->value);
    s->in_condition = true;
    if (test->is_compared)
        LIST_ADD(d->w, s->compared, test->compared);
}

/* The run of the kernel does not see a macro in a template's arguments, or in an #if. */
void parameters_note_uses(drafter *d) {
    const reading *source = d->source;
    for (size_t i = 0; i < source->reached.count; i++) {
        const entity *e = source->reached.items[i];
        for (const token *t = e->whole.first; t < e->whole.end; t++) {
            bool is_real = false;
            double amount = t->macro ? token_number(t, &is_real) : 0;
            if (t->macro && !name_is_predefined(t->macro))
                symbol_of_definition(d->m, t->macro, amount)->atom->is_real = is_real;
        }
        if (e->kind == ENTITY_ENUMERATOR || (e->kind == ENTITY_VARIABLE && e->declared.value))
            variable_find(d->m, e->name->text);
    }
    for (size_t i = 0; i < source->conditions.count; i++)
        for (size_t j = 0; j < source->conditions.items[i]->tested.count; j++)
            note_test(d, &source->conditions.items[i]->tested.items[j]);
    for (size_t i = 0; i < d->m->symbols.count; i++) {
        symbol *s = d->m->symbols.items[i];
        s->is_open |= s->origin == FROM_DEFINITION && reading_find_open(source, s->name);
    }
}

/* Its power in the count of a block's threads. */
static int power_in_block(drafter *d, const symbol *s) {
    const term *threads = launch_threads(d);
    atom_list atoms = term_atoms(d->g, threads);
    for (size_t i = 0; i < atoms.count; i++)
        if (atom_is_operation(atoms.items[i], "// ceil_div") &&
            term_mentions(atoms.items[i]->operands[1], s->atom))
            return -1;
    int power = threads->count ? product_power(threads->products, s->atom) : 0;
    return power ? power : term_mentions(threads, s->atom);
}

static int axis_of(drafter *d, const symbol *s) {
    for (int axis = 0; axis < 3; axis++)
        if (term_atom(term_settle(d->g, d->block[axis])) == s->atom)
            return axis;
    return -1;
}

static bool is_flat_block(drafter *d) {
    return term_value(d->g, d->block[1]) == 1 && term_value(d->g, d->block[2]) == 1;
}

static bool chooses_a_type(const drafter *d, const symbol *s) {
    for (size_t i = 0; i < d->in->arguments.count; i++)
        for (const condition *c = d->in->arguments.items[i].type.under; c; c = c->outer)
            for (size_t j = 0; j < c->tested.count; j++)
                if (word_is_among(c->tested.items[j].name, s->name))
                    return true;
    return false;
}

static bool is_worth_tuning(drafter *d, const symbol *s) {
    if (!s->in_kernel || s->atom->is_real || s->atom->formula || chooses_a_type(d, s))
        return false;
    if (power_in_block(d, s))
        return name_block_axis(s->name) >= 0 || !name_suggests_meaning(s->name);
    if (name_suggests_meaning(s->name) ||
        (symbol_is_dimension(s) && !s->shapes_array && !s->is_tile))
        return false;
    return s->origin == FROM_TEMPLATE || s->is_open || s->is_default || s->is_tile ||
           s->shapes_array || s->steps_loop || s->unrolls_loop || s->in_condition ||
           name_suggests_tuning(s->name);
}

static double choose_default(drafter *d, const symbol *s) {
    int power = power_in_block(d, s), axis = axis_of(d, s);
    if (axis >= 0 && power == 1 && is_flat_block(d))
        return 256;
    if (axis >= 0)
        return axis == 2 ? 2 : 16;
    if (power < 0)
        return 4;
    if (power > 0)
        return term_is_whole(term_without_remainders(d->g, launch_threads(d), NULL)) ? 16 : 64;
    if (name_size_axis(s->name) >= 0) /* a tuned ROWS is each thread's, and not the problem's */
        return 1;
    return s->atom->sample == 1 && s->steps_loop ? 8 : s->atom->sample;
}

static void add_value(drafter *d, symbol *s, double amount) {
    for (size_t i = 0; i < s->values.count; i++)
        if (s->values.items[i] == amount)
            return;
    if (amount == floor(amount))
        LIST_ADD(d->w, s->values, amount);
}

static void add_doublings(drafter *d, symbol *s, double first, double last) {
    for (int i = 0; ldexp(first, i) <= last; i++)
        add_value(d, s, ldexp(first, i));
}

static bool is_switch(const symbol *s) {
    bool is_tested_alone = s->in_condition && !s->shapes_array && !s->is_tile && !s->unrolls_loop &&
                           !name_suggests_tuning(s->name);
    return s->is_bool || name_suggests_switch(s->name) || (is_tested_alone && s->atom->sample <= 1);
}

static void choose_values(drafter *d, symbol *s) {
    double usual = s->atom->sample;
    int axis = axis_of(d, s);
    add_value(d, s, usual);
    if (axis >= 0 && power_in_block(d, s) == 1) {
        static const double ranges[][2] = {{8, 128}, {1, 32}, {1, 8}};
        bool is_flat = is_flat_block(d);
        add_doublings(d, s, is_flat ? 32 : ranges[axis][0], is_flat ? 1024 : ranges[axis][1]);
        return;
    }
    for (size_t i = 0; i < s->compared.count; i++)
        add_value(d, s, s->compared.items[i]);
    if (is_switch(s) || (name_has_part(s->name, "pad padding") && usual <= 1)) {
        add_value(d, s, 0);
        add_value(d, s, 1);
    } else if (s->values.count == 1 && usual < 16) {
        add_doublings(d, s, 1, fmax(8, 2 * usual));
    } else if (s->values.count == 1) {
        add_doublings(d, s, usual / 4, 2 * usual);
    }
}

void parameters_choose(drafter *d) {
    size_t count = 0;
    for (size_t i = 0; i < d->m->symbols.count; i++) {
        symbol *s = d->m->symbols.items[i];
        if (!s->use && count < MAX_PARAMETERS / 2 && is_worth_tuning(d, s))
            s->use = USE_PARAMETER;
        count += s->use == USE_PARAMETER;
        if (s->use == USE_PARAMETER && s->is_open && !s->is_default && s->compared.count < 2)
            s->atom->sample = choose_default(d, s);
    }
    for (size_t i = 0; i < d->m->symbols.count; i++)
        if (d->m->symbols.items[i]->use == USE_PARAMETER)
            choose_values(d, d->m->symbols.items[i]);
}

/* ---- Constraints ---- */

static void require_at_most(drafter *d, const term *t, const term *most) {
    const term *room = term_subtract(d->g, term_settle(d->g, most), term_settle(d->g, t));
    bool always_holds = true;
    for (size_t i = 0; i < room->count; i++)
        always_holds &= room->products[i].coefficient > 0;
    if (!always_holds)
        LIST_ADD(d->w, d->conditions, term_c_operator(d->g, "<=", t, most));
}

static void constrain_shared_memory(drafter *d) {
    enum { MOST_USES = 64, STATIC_BYTES = 49152 };
    for (size_t i = 0; i < d->m->array_uses.count && i < MOST_USES; i++) {
        const array_use *use = &d->m->array_uses.items[i];
        const term *last = bound_above(d->g, use->index, use->facts);
        if (last && term_has_use(d, term_subtract(d->g, last, use->length), USE_PARAMETER))
            require_at_most(d,
                            term_without_remainders(d->g, term_plus(d->g, last, 1), &d->conditions),
                            use->length);
    }
    const term *bytes = term_number(d->g, 0);
    for (size_t i = 0; i < d->m->regions.count; i++) {
        const region *r = d->m->regions.items[i];
        if (r->kind == REGION_SHARED && r->bytes && !r->bytes->varies)
            bytes = term_add(d->g, bytes, r->bytes);
    }
    const term *most = term_number(d->g, STATIC_BYTES);
    if (d->m->u->backend == BACKEND_OPENCL)
        most = term_of(d->g,
                       symbol_create(d->m, "device.max_shared", FROM_DEVICE, STATIC_BYTES)->atom);
    if (term_has_use(d, bytes, USE_PARAMETER))
        require_at_most(d, bytes, most);
}

/* Whether some configuration breaks it, for all that some draws show. */
static bool can_fail(drafter *d, const term *test) {
    enum { DRAWS = 60 };
    atom_list atoms = term_atoms(d->g, test);
    rng random = {1};
    bool fails = false;
    for (int draw = 0; draw <= DRAWS; draw++) {
        for (size_t i = 0; i < atoms.count; i++) {
            const symbol *s = symbol_of(atoms.items[i]);
            fails |= s && s->origin == FROM_DEVICE;
            if (s && s->use == USE_PARAMETER) /* the last draw puts the default back */
                s->atom->sample =
                    s->values.items[draw == DRAWS ? 0 : rng_below(&random, s->values.count)];
        }
        fails |= term_value(d->g, test) != 1;
    }
    return fails;
}

bool condition_is_needed(drafter *d, const term *test) {
    return !test->varies && term_value(d->g, test) == 1 &&
           (term_has_use(d, test, USE_SIZE) ||
            (term_has_use(d, test, USE_PARAMETER) && can_fail(d, test)));
}

static void constrain_to_warps(drafter *d) {
    bool uses_warps = false;
    for (size_t i = 0; i < d->source->reached.count; i++) {
        span whole = d->source->reached.items[i]->whole;
        for (const token *t = whole.first; t < whole.end; t++)
            uses_warps |= token_is_among(t, "warpSize mma_sync __ballot_sync __syncwarp") ||
                          strncmp(t->text, "__shfl", 6) == 0;
    }
    const term *rest = term_c_operator(d->g, "%", d->block[0], term_number(d->g, 32));
    if (uses_warps)
        LIST_ADD(d->w, d->conditions, term_c_operator(d->g, "==", rest, term_number(d->g, 0)));
}

void parameters_constrain(drafter *d) {
    const term *threads = launch_threads(d);
    symbol *most = symbol_create(d->m, "device.max_threads", FROM_DEVICE, INFINITY);
    if (term_has_use(d, threads, USE_PARAMETER))
        require_at_most(d, threads, term_of(d->g, most->atom));
    term_list bounds = inputs_attribute(d->m, d->in, "__launch_bounds__");
    if (bounds.count)
        require_at_most(d, threads, bounds.items[0]);
    for (size_t i = 0; i < d->m->assertions.count; i++)
        LIST_ADD(d->w, d->conditions, d->m->assertions.items[i]);
    for (size_t i = 0; i < d->m->divisions.count; i++)
        if (term_has_use(d, d->m->divisions.items[i], USE_PARAMETER) &&
            !term_has_use(d, d->m->divisions.items[i], USE_SIZE))
            term_without_remainders(d->g, d->m->divisions.items[i], &d->conditions);
    for (size_t axis = 0; axis < 3; axis++) {
        term_without_remainders(d->g, d->block[axis], &d->conditions);
        /* A grid that is rounded down leaves out the last elements. */
        const term *grid = term_settle(d->g, d->grid[axis]);
        if (term_operation(grid, "//") && !d->clues[axis].asks_grid_size)
            term_without_remainders(d->g, grid, &d->conditions);
    }
    constrain_to_warps(d);
    constrain_shared_memory(d);
}
