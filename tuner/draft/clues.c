/* What a kernel's own code says of its block and grid. */
#include "tuner/draft/drafter.h"
#include "tuner/draft/names.h"

#include <math.h>

static bool mentions_launch(drafter *d, const term *t) {
    atom_list atoms = term_atoms(d->g, t);
    for (size_t i = 0; i < atoms.count; i++)
        if (symbol_of(atoms.items[i]) && symbol_of(atoms.items[i])->origin == FROM_LAUNCH)
            return true;
    return false;
}

static bool is_along(const token *t, size_t axis) {
    if (token_is(t + 1, "."))
        return token_is(t + 2, AXIS_NAMES[axis]);
    return token_is(t + 1, "(") && *t[2].text == (char)('0' + axis);
}

static bool is_asked(const drafter *d, const char *names, size_t axis) {
    for (size_t i = 0; i < d->source->reached.count; i++) {
        span whole = d->source->reached.items[i]->whole;
        for (const token *t = whole.first; t < whole.end; t++)
            if (token_is_among(t, names) && is_along(t, axis))
                return true;
    }
    return false;
}

/* Through groups and helpers a kernel can use an index that it never names. */
static bool is_in_an_index(const drafter *d, const atom *a) {
    for (const indexing *x = d->indexings.items; x && x < d->indexings.items + d->indexings.count;
         x++) {
        if (term_mentions(x->index, a))
            return true;
        for (const fact *f = x->facts; f; f = f->next)
            if (term_mentions(f->at_most_zero, a))
                return true;
    }
    return false;
}

static void find_uses(drafter *d, size_t axis) {
    const machine *m = d->m;
    d->clues[axis] = (axis_clues){
        .has_threads = is_asked(d, "threadIdx get_local_id get_global_id", axis) ||
                       is_in_an_index(d, m->thread[axis]),
        .has_blocks = is_asked(d, "blockIdx get_group_id get_global_id", axis) ||
                      is_in_an_index(d, m->block[axis]),
        .asks_block_size = is_asked(d, "blockDim get_local_size get_global_id", axis) ||
                           is_in_an_index(d, m->block_size[axis]->atom),
        .asks_grid_size = is_in_an_index(d, m->grid_size[axis]->atom)};
}

/* ---- The block ---- */

static const term *usable_size(drafter *d, const term *t) {
    bool is_usable = t && t->count == 1 && !t->varies && !mentions_launch(d, t) &&
                     t->products->coefficient > 0 && !term_equal(t, term_number(d->g, 1));
    return is_usable ? t : NULL;
}

/* As in a transposed index, where the block's step is along another axis than the thread's. */
static bool has_size_argument(drafter *d, const term *t) {
    atom_list atoms = term_atoms(d->g, term_dimensions(d, t));
    for (size_t i = 0; i < atoms.count; i++)
        if (symbol_of(atoms.items[i])->origin == FROM_ARGUMENT)
            return true;
    return false;
}

static bool could_be_block(drafter *d, size_t axis, const term *t) {
    return !d->known_block[axis] || term_value(d->g, t) == d->known_block[axis];
}

static const term *block_by_declaration(drafter *d, size_t axis) {
    term_list required = inputs_attribute(d->m, d->in, "reqd_work_group_size");
    if (axis < required.count && !required.items[axis]->varies)
        return required.items[axis];
    const term *own = term_of(d->g, d->m->block_size[axis]->atom);
    for (size_t i = 0; i < d->m->assertions.count; i++) {
        const atom *equal = term_operation(d->m->assertions.items[i], "==");
        for (size_t side = 0; equal && side < 2; side++)
            if (term_equal(equal->operands[side], own) &&
                !mentions_launch(d, equal->operands[!side]))
                return equal->operands[!side];
    }
    return NULL;
}

/* How many steps of `thread` make one of `other`, in an index or a test. */
static const term *steps_of_thread(drafter *d, const term *t, atom *thread, atom *other) {
    const term *own = term_coefficient(d->g, t, thread), *larger = term_coefficient(d->g, t, other);
    if (!own->count || !larger->count)
        return NULL;
    return usable_size(
        d, term_ratio(d->g, term_largest_product(d->g, larger), term_largest_product(d->g, own)));
}

/* A loop's step along the thread's own axis, as in `for (i = threadIdx.x; i < n; i += 64)`. */
static const term *step_of_loop(drafter *d, const term *t, size_t axis) {
    atom_list atoms = term_atoms(d->g, t);
    for (size_t i = 0; i < atoms.count; i++) {
        const term *steps = atoms.items[i]->kind == ATOM_COUNTER
                                ? steps_of_thread(d, t, d->m->thread[axis], atoms.items[i])
                                : NULL;
        if (steps && term_is_whole(steps) && term_is_number(term_dimensions(d, steps)) &&
            (!term_is_number(steps) || term_constant(steps) >= 8))
            return steps;
    }
    return NULL;
}

/* In `blockIdx.x * TILE + threadIdx.x` it is TILE, unless a loop takes each thread through the
 * tile.
 */
static const term *block_by_indexing(drafter *d, size_t axis) {
    for (const indexing *x = d->indexings.items; x && x < d->indexings.items + d->indexings.count;
         x++) {
        const term *tile = steps_of_thread(d, x->index, d->m->thread[axis], d->m->block[axis]);
        const term *step = step_of_loop(d, x->index, axis);
        if (step && could_be_block(d, axis, step) &&
            (tile || term_coefficient(d->g, x->index, d->m->block[axis])->count == 0))
            return step;
        if (tile && term_is_whole(tile) && !has_size_argument(d, tile) &&
            could_be_block(d, axis, tile))
            return tile;
    }
    return NULL;
}

static const term *block_by_shared_array(drafter *d, size_t axis) {
    for (size_t i = 0; i < d->m->array_uses.count; i++) {
        const array_use *use = &d->m->array_uses.items[i];
        const term *index = term_linear(d->g, use->index);
        const term *own = term_coefficient(d->g, index, d->m->thread[axis]);
        if (index->count > 2 || own->count != 1 || use->length->count == 0 || use->facts)
            continue;
        const term *size = term_ratio(d->g, term_largest_product(d->g, use->length), own);
        if (usable_size(d, size) && term_is_whole(size) && could_be_block(d, axis, size))
            return size;
    }
    return NULL;
}

static const term *block_by_name(drafter *d, size_t axis) {
    for (size_t i = 0; i < d->m->symbols.count; i++) {
        const symbol *s = d->m->symbols.items[i];
        if (s->in_kernel && name_block_axis(s->name) == (int)axis &&
            could_be_block(d, axis, term_of(d->g, s->atom)))
            return term_of(d->g, s->atom);
    }
    return NULL;
}

static const term *block_by_launch_bounds(drafter *d) {
    term_list bounds = inputs_attribute(d->m, d->in, "__launch_bounds__");
    bool is_flat = !d->clues[1].has_threads && !d->clues[2].has_threads;
    if (!bounds.count || !is_flat || bounds.items[0]->varies)
        return NULL;
    return d->clues[0].asks_block_size && term_is_number(bounds.items[0]) ? NULL : bounds.items[0];
}

/* get_global_id() implies the block's size, but a kernel that also steps by groups may fix that. */
static bool may_fix_block(const drafter *d, size_t axis) {
    return !d->clues[axis].asks_block_size ||
           (is_asked(d, "get_group_id", axis) && !is_asked(d, "get_local_size", axis));
}

static const term *find_block(drafter *d, size_t axis) {
    const term *block = block_by_declaration(d, axis);
    if (block || !d->clues[axis].has_threads)
        return block;
    if (may_fix_block(d, axis))
        block = block_by_indexing(d, axis);
    if (!block && axis == 0)
        block = block_by_launch_bounds(d);
    block = block ? block : block_by_shared_array(d, axis);
    return block ? block : block_by_name(d, axis);
}

/* ---- The grid ---- */

static const term *block_coefficient(drafter *d, const term *t, size_t axis) {
    const term *c = term_coefficient(d->g, t, d->m->block[axis]);
    return c->count && !c->varies && term_is_positive(d->g, c) ? c : NULL;
}

static bool mentions_grid_size(const drafter *d, const term *t) {
    for (size_t axis = 0; axis < 3; axis++)
        if (term_mentions(t, d->m->grid_size[axis]->atom))
            return true;
    return false;
}

/* `if (blockIdx.x * TILE + threadIdx.x < n)` */
static bool grid_by_guard(drafter *d, const indexing *x, size_t axis) {
    bool is_found = false;
    for (const fact *f = x->facts; f; f = f->next) { /* the outermost test comes last */
        const term *test = term_linear(d->g, f->at_most_zero);
        const term *tile = block_coefficient(d, test, axis);
        const term *length =
            term_plus(d->g, term_times(d->g, term_uniform_part(d->g, test), -1), 1);
        if (!tile || mentions_grid_size(d, tile) || mentions_grid_size(d, length) ||
            !(term_value(d->g, length) > 32) ||
            (term_is_number(term_dimensions(d, length)) && !term_is_number(length)))
            continue;
        d->clues[axis].tile = tile;
        d->clues[axis].length = length;
        d->clues[axis].is_guarded = is_found = true;
    }
    return is_found;
}

/* In `row * width + blockIdx.x * TILE`, the blocks along x cover `width`. */
static bool grid_by_stride(drafter *d, const indexing *x, size_t axis) {
    const term *step = block_coefficient(d, x->index, axis);
    if (!step || mentions_grid_size(d, step))
        return false;
    step = term_largest_product(d->g, step);
    const term *stride = term_dimensions(d, step);
    const term *length = indexing_axis_length(d, x->index, stride);
    if (length || !d->clues[axis].tile)
        d->clues[axis].tile = term_ratio(d->g, step, stride);
    d->clues[axis].length = length;
    return length != NULL;
}

static void find_grid(drafter *d, size_t axis) {
    for (size_t i = 0; i < d->indexings.count; i++)
        if (grid_by_guard(d, &d->indexings.items[i], axis))
            return;
    for (size_t i = 0; i < d->indexings.count; i++)
        if (grid_by_stride(d, &d->indexings.items[i], axis))
            return;
}

static void mark_tile(drafter *d, const term *tile) {
    atom_list atoms = tile ? term_atoms(d->g, tile) : (atom_list){0};
    for (size_t i = 0; i < atoms.count; i++)
        if (symbol_of(atoms.items[i]))
            symbol_of(atoms.items[i])->is_tile = true;
}

void clues_find(drafter *d) {
    for (size_t axis = 0; axis < 3; axis++)
        find_uses(d, axis);
    for (size_t axis = 0; axis < 3; axis++) {
        axis_clues *clues = &d->clues[axis];
        clues->block = find_block(d, axis);
        find_grid(d, axis);
        mark_tile(d, clues->tile);
        if (clues->has_threads || clues->has_blocks || axis == 0)
            d->axes = axis + 1;
    }
    for (size_t axis = d->axes; axis-- > 0;) {
        axis_clues *clues = &d->clues[axis];
        bool needs_length =
            clues->has_blocks && !clues->length && (clues->tile || !clues->asks_grid_size);
        symbol *spare = needs_length ? indexing_spare_size(d, axis) : NULL;
        clues->length = spare ? term_of(d->g, spare->atom) : clues->length;
    }
}
