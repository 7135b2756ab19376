/* Which numbers are the problem's sizes and which its scalars, and their values. */
#include "tuner/draft/drafter.h"
#include "tuner/draft/names.h"

#include <math.h>

static bool is_size_argument(const symbol *s) {
    if (!symbol_is_dimension(s) || name_suggests_repeats(s->name))
        return false;
    if (name_suggests_offset(s->name) || name_suggests_pitch(s->name))
        return s->is_limit && !s->is_offset;
    return s->is_limit || s->is_stride;
}

static double usual_scalar(const input *in) {
    if (type_is_float(in->type.element))
        return 0.5;
    if (name_suggests_radius(in->name))
        return 3;
    return name_suggests_offset(in->name) || (in->value->is_offset && !in->value->is_stride) ? 0
                                                                                             : 1;
}

/* ---- The host's values ---- */

static bool is_in_host_block(drafter *d, const atom *a) {
    for (size_t axis = 0; d->m->launch.place && axis < 3; axis++)
        if (term_mentions(term_settle(d->g, datum_axis(d->m, d->m->launch.block, axis)), a))
            return true;
    return false;
}

static bool belongs_to_host(const symbol *s) {
    return s && (s->origin == FROM_HOST || (s->origin == FROM_DEFINITION && !s->in_kernel));
}

static bool host_terms_are_whole(drafter *d) {
    term_list all = {0};
    for (size_t axis = 0; d->m->launch.place && axis < 3; axis++)
        LIST_ADD(d->w, all, datum_axis(d->m, d->m->launch.grid, axis));
    for (size_t i = 0; i < d->in->numbers.count; i++)
        if (d->in->numbers.items[i]->given && !d->in->numbers.items[i]->value->atom->is_real)
            LIST_ADD(d->w, all, d->in->numbers.items[i]->given->number);
    for (size_t i = 0; i < all.count; i++) {
        const term *settled = term_settle(d->g, all.items[i]);
        atom_list atoms = term_atoms(d->g, settled);
        for (size_t j = 0; j < atoms.count; j++)
            if (atom_is_operation(atoms.items[j], "// ceil_div") &&
                !term_is_whole(atoms.items[j]->operands[0]))
                return false;
        if (!term_is_whole(settled))
            return false;
    }
    return true;
}

/* Where the host passes B * T as N, B becomes N / T. All that it works out from them then follows
 * N, unless it also uses them apart. */
static bool stand_in_for_factor(drafter *d, symbol *size, const term *given) {
    atom *largest = NULL;
    for (size_t i = 0; given->count == 1 && i < given->products->count; i++) {
        factor f = given->products->factors[i];
        if (f.power == 1 && belongs_to_host(symbol_of(f.base)) && !is_in_host_block(d, f.base) &&
            (!largest || f.base->sample > largest->sample))
            largest = f.base;
    }
    if (!largest)
        return false;
    const term *others = term_ratio(d->g, given, term_of(d->g, largest));
    symbol_define(d->g, largest, term_ratio(d->g, term_of(d->g, size->atom), others));
    if (host_terms_are_whole(d))
        return true;
    symbol_define(d->g, largest, NULL);
    return false;
}

static bool stand_in_for_variable(drafter *d, symbol *size, const term *given, symbol *variable) {
    atom_list atoms = term_atoms(d->g, given);
    if (!variable || variable->origin != FROM_HOST || !variable->atom->formula)
        return false;
    for (size_t i = 0; i < atoms.count; i++) {
        const symbol *s = symbol_of(atoms.items[i]);
        /* It is worked out from another size, or is a count of blocks. */
        if (s && (s->origin == FROM_ARGUMENT || s->origin == FROM_DEVICE ||
                  (is_in_host_block(d, s->atom) && !(product_power(given->products, s->atom) > 0))))
            return false;
    }
    symbol_define(d->g, variable->atom, term_of(d->g, size->atom));
    return true;
}

static void take_size(drafter *d, const input *in) {
    symbol *size = in->value;
    const term *given = term_settle(d->g, in->given->number);
    double amount = term_value(d->g, given);
    size->atom->is_guessed = given->is_guessed || !(amount >= 1);
    size->atom->sample = size->atom->is_guessed ? 1024 : amount;
    if (term_is_number(given) || stand_in_for_factor(d, size, given) ||
        stand_in_for_variable(d, size, given, host_origin(in->given->number)))
        size->use = USE_SIZE;
    else
        symbol_define(d->g, size->atom, given);
}

static void take_scalar(drafter *d, const input *in) {
    symbol *origin = host_origin(in->given->number);
    if (origin && origin->atom->is_guessed && !origin->atom->formula &&
        origin->origin == FROM_HOST) {
        origin->atom->sample = usual_scalar(in);
        origin->atom->is_guessed = false;
    }
    in->value->atom->is_guessed = in->given->number->is_guessed;
    symbol_define(d->g, in->value->atom, in->given->number);
}

/* A launch of the host's may divide a multiple of its block's size, as in `int n = 10 * block`. */
static void free_dividends(drafter *d, const term *t, bool is_dividend, int depth) {
    enum { MOST_LEVELS = 8 };
    for (const product *p = t->products; depth < MOST_LEVELS && p < t->products + t->count; p++)
        for (size_t i = 0; i < p->count; i++) {
            atom *a = p->factors[i].base;
            const term *settled = term_settle(d->g, term_of(d->g, a));
            bool is_multiple = settled->count == 1 && settled->products->count == 1 &&
                               settled->products->coefficient > 1 &&
                               is_in_host_block(d, settled->products->factors->base);
            if (atom_is_operation(a, "// ceil_div")) {
                free_dividends(d, a->operands[0], true, depth + 1);
            } else if (a->formula && is_dividend && is_multiple) {
                a->sample = term_value(d->g, settled);
                symbol_define(d->g, a, NULL);
            } else if (a->formula) {
                free_dividends(d, a->formula, is_dividend, depth + 1);
            }
        }
}

static void tie_template(drafter *d, const template_argument *t) {
    symbol *origin = t->value && t->given ? host_origin(t->given->number) : NULL;
    if (origin && origin->in_kernel)
        symbol_define(d->g, t->value->atom, term_of(d->g, origin->atom));
    else if (origin)
        symbol_define(d->g, origin->atom, term_of(d->g, t->value->atom));
}

/* Whether the host's grid or allocations grow with what it passes. */
static bool sizes_host_work(drafter *d, const input *in) {
    const atom *a = term_atom(term_settle(d->g, in->given->number));
    bool is_used = false;
    for (size_t axis = 0; axis < 3; axis++)
        is_used |= term_mentions(term_settle(d->g, datum_axis(d->m, d->m->launch.grid, axis)), a);
    for (size_t i = 0; i < d->in->pointers.count; i++) {
        const datum *given = d->in->pointers.items[i]->given;
        if (given && given->memory && given->memory->bytes)
            is_used |= term_mentions(term_settle(d->g, given->memory->bytes), a);
    }
    return is_used && name_size_axis(in->name) >= 0;
}

/* A number that takes blocks away, such as the step of an elimination, is no size. */
static bool shrinks_host_grid(drafter *d, const input *in) {
    atom *a = term_atom(term_settle(d->g, in->given->number));
    bool shrinks = false;
    for (size_t axis = 0; a && axis < 3; axis++) {
        const term *blocks = term_settle(d->g, datum_axis(d->m, d->m->launch.grid, axis));
        double own = a->sample, before = term_value(d->g, blocks);
        a->sample += 0x1p20;
        shrinks |= term_value(d->g, blocks) < fmin(before, 0);
        a->sample = own;
    }
    return shrinks;
}

static bool has_host_value(const input *in) {
    return in->given && !in->given->number->varies && !in->given->memory && !in->given->target;
}

void sizes_take_from_host(drafter *d) {
    for (size_t i = 0; i < d->in->templates.count; i++)
        tie_template(d, &d->in->templates.items[i]);
    /* Plain sizes first, so that one such as width * height can be written in them. */
    for (int turn = 0; turn < 3; turn++)
        for (size_t i = 0; i < d->in->numbers.count; i++) {
            const input *in = d->in->numbers.items[i];
            if (!has_host_value(in) || in->value->use || in->value->atom->formula)
                continue;
            bool is_plain = term_atom(term_settle(d->g, in->given->number)) != NULL;
            bool is_size = is_size_argument(in->value) ||
                           (symbol_is_dimension(in->value) && is_plain && sizes_host_work(d, in));
            if (is_size && (is_plain || turn > 0) && !shrinks_host_grid(d, in))
                take_size(d, in);
            else if (turn == 2)
                take_scalar(d, in);
        }
    for (size_t axis = 0; d->m->launch.place && axis < 3; axis++)
        free_dividends(d, datum_axis(d->m, d->m->launch.grid, axis), false, 0);
}

/* ---- Guesses, for what the host does not give ---- */

static bool is_in_grid(drafter *d, const atom *a) {
    for (size_t axis = 0; axis < 3; axis++)
        if (term_mentions(term_settle(d->g, d->grid[axis]), a))
            return true;
    return false;
}

/* Rows lie as close as they can: the pitch is the reach of the faster axes. */
static const term *guess_pitch(drafter *d, symbol *pitch) {
    const term *longest = NULL;
    for (const indexing *x = d->indexings.items; x && x < d->indexings.items + d->indexings.count;
         x++) {
        const term *rows = term_coefficient(d->g, x->index, pitch->atom);
        const term *within = term_replace(d->g, x->index, pitch->atom, term_number(d->g, 0));
        if (!rows->varies || !within->varies || !term_is_number(term_dimensions(d, within)))
            continue;
        const term *last = bound_above(d->g, within, x->facts);
        if (!last || term_mentions(last, pitch->atom))
            continue;
        /* A pitch in bytes shows as a fraction of an element. */
        double scale = fmin(1, fabs(rows->products->coefficient));
        const term *length = term_without_remainders(d->g, term_plus(d->g, last, 1), NULL);
        longest = bound_larger(d->g, longest, term_times(d->g, length, 1 / scale));
    }
    return longest && !term_has_use(d, longest, USE_PARAMETER) ? longest : NULL;
}

static void guess_argument(drafter *d, const input *in) {
    symbol *s = in->value;
    s->atom->is_guessed = true;
    if (is_size_argument(s) || is_in_grid(d, s->atom)) {
        s->use = USE_SIZE;
    } else if (!s->atom->is_real && name_block_axis(in->name) >= 0) {
        symbol_define(d->g, s->atom, d->block[name_block_axis(in->name)]);
    } else if (!name_suggests_pitch(in->name) || !s->is_stride) {
        s->atom->sample = usual_scalar(in);
        s->use = USE_SCALAR;
        if (!name_suggests_radius(in->name) && !s->atom->is_real)
            symbol_define(d->g, s->atom, term_number(d->g, s->atom->sample));
    }
}

void sizes_guess_arguments(drafter *d) {
    for (size_t i = 0; i < d->in->numbers.count; i++)
        if (!has_host_value(d->in->numbers.items[i]))
            guess_argument(d, d->in->numbers.items[i]);
    for (size_t i = 0; i < d->in->numbers.count; i++) {
        symbol *s = d->in->numbers.items[i]->value;
        if (s->use || s->atom->formula)
            continue;
        const term *pitch = guess_pitch(d, s);
        symbol_define(d->g, s->atom, pitch ? pitch : term_number(d->g, 1));
    }
}

/* ---- The sizes that are left, and how large they are ---- */

static bool grows_a_buffer(drafter *d, atom *a) {
    for (size_t i = 0; i < d->buffers.count; i++) {
        const term *extent = d->buffers.items[i].extent;
        double before = extent ? term_value(d->g, extent) : 0;
        a->sample *= 2;
        double after = extent ? term_value(d->g, extent) : 0;
        a->sample /= 2;
        if (after > 1.4 * before)
            return true;
    }
    return false;
}

static size_t count_sizes(const drafter *d) {
    size_t count = 0;
    for (size_t i = 0; i < d->m->symbols.count; i++)
        count += d->m->symbols.items[i]->use == USE_SIZE;
    return count;
}

/* Any other number of the host's stays as it is. */
static void fix_host_numbers(drafter *d) {
    enum { LEAST_SIZE = 16 };
    size_t sizes = 0;
    for (size_t i = 0; i < d->m->symbols.count; i++) {
        symbol *s = d->m->symbols.items[i];
        if (s->atom->formula)
            continue;
        if (belongs_to_host(s) && !s->use && !s->atom->is_real && s->atom->sample >= LEAST_SIZE &&
            grows_a_buffer(d, s->atom))
            s->use = USE_SIZE;
        if (s->use == USE_SIZE && ++sizes > KERF_MAX_SIZES)
            s->use = s->origin == FROM_ARGUMENT ? USE_SCALAR : USE_NONE;
        if (belongs_to_host(s) && !s->use)
            s->atom->formula =
                term_as_real(d->g, term_number(d->g, s->atom->sample), s->atom->is_real);
    }
    d->g->epoch++;
}

static double count_threads(drafter *d) {
    double threads = term_value(d->g, launch_threads(d));
    for (size_t axis = 0; axis < 3; axis++)
        threads *= term_value(d->g, d->grid[axis]);
    return threads;
}

/* Large enough to keep a GPU busy, and small enough for a run on a CPU to end in a second. */
static bool is_within_reach(drafter *d) {
    enum { ELEMENTS = 1 << 22, STEPS = 1 << 28, SMALL_BYTES = 1 << 15, BLOCKS = 65535 };
    double threads = count_threads(d);
    bool fits = threads <= 4.0 * ELEMENTS && term_value(d->g, d->grid[1]) <= BLOCKS / 64.0 &&
                term_value(d->g, d->grid[2]) <= BLOCKS / 64.0 &&
                (!term_has_use(d, launch_threads(d), USE_SIZE) ||
                 term_value(d->g, launch_threads(d)) <= 256);
    for (const drafted_buffer *b = d->buffers.items; b && b < d->buffers.items + d->buffers.count;
         b++) {
        double count = b->extent ? term_value(d->g, b->extent) : 0;
        bool is_small = b->memory->type.space == SPACE_CONSTANT;
        fits &= !(count > 1.1 * ELEMENTS) &&
                !(is_small && b->argument &&
                  count * (double)type_size(d->m, b->memory->type) > SMALL_BYTES);
    }
    for (size_t i = 0; i < d->m->regions.count; i++) {
        const region *r = d->m->regions.items[i];
        if (r->kind == REGION_DYNAMIC_SHARED)
            fits &= !(term_value(d->g, shapes_shared_bytes(d, r)) > SMALL_BYTES);
        for (size_t j = 0; j < r->accesses.count && j < 16; j++)
            fits &= !(threads * term_value(d->g, r->accesses.items[j].passes) > STEPS);
    }
    return fits;
}

/* Doubles them in turns, while the problem stays within reach. */
static void grow(drafter *d, atom_list sizes, double most, double enough_threads) {
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        double elements = 1;
        for (size_t i = 0; i < sizes.count; i++)
            elements *= sizes.items[i]->sample;
        if (fmax(elements, count_threads(d)) >= enough_threads)
            return;
        for (size_t i = 0; i < sizes.count; i++) {
            sizes.items[i]->sample *= 2;
            bool fits = sizes.items[i]->sample <= most && is_within_reach(d);
            sizes.items[i]->sample /= fits ? 1 : 2;
            has_grown |= fits;
        }
    }
}

static bool is_in_a_condition(drafter *d, const atom *a) {
    for (size_t i = 0; i < d->conditions.count; i++)
        if (term_mentions(term_settle(d->g, d->conditions.items[i]), a))
            return true;
    return false;
}

void sizes_settle(drafter *d) {
    fix_host_numbers(d);
    atom_list along_grid = {0}, others = {0};
    for (size_t i = 0; i < d->m->symbols.count; i++) {
        const symbol *s = d->m->symbols.items[i];
        bool is_free = s->atom->is_guessed && !s->atom->formula &&
                       (s->use == USE_SIZE || (s->use == USE_SCALAR && is_size_argument(s)));
        if (!is_free)
            continue;
        s->atom->sample = is_in_a_condition(d, s->atom) && count_sizes(d) < 4 ? 128 : 8;
        if (is_in_grid(d, s->atom))
            LIST_ADD(d->w, along_grid, s->atom);
        else
            LIST_ADD(d->w, others, s->atom);
    }
    grow(d, along_grid, 1 << 22, 1 << 17);
    grow(d, others, along_grid.count ? 1024 : 1 << 22, INFINITY);
    grow(d, along_grid, 1 << 22, INFINITY);
}
