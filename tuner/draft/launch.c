/* The block and the grid: the file's own launch where it has one, tied to what the kernel's code
 * says, so that both follow the parameters. */
#include "tuner/draft/drafter.h"

#include <math.h>

symbol *host_origin(const term *t) {
    symbol *s = symbol_of(term_atom(t));
    while (s && s->atom->formula && symbol_of(term_atom(s->atom->formula)))
        s = symbol_of(term_atom(s->atom->formula));
    return s;
}

static const term *from_host(drafter *d, datum dimensions, size_t axis) {
    if (!d->m->launch.place)
        return NULL;
    const term *t = datum_axis(d->m, dimensions, axis);
    return term_value(d->g, t) >= 1 ? t : NULL;
}

static bool is_shared_with_kernel(drafter *d, const term *t) {
    atom_list atoms = term_atoms(d->g, term_settle(d->g, t));
    for (size_t i = 0; i < atoms.count; i++) {
        const symbol *s = symbol_of(atoms.items[i]);
        if (s && (s->in_kernel || s->origin == FROM_ARGUMENT))
            return true;
    }
    return false;
}

/* As in k<<<1, n>>>(data, n), where the block's size is the problem's. */
static bool is_whole_problem(drafter *d, size_t axis, const symbol *origin) {
    for (size_t i = 0; origin && !d->clues[axis].has_blocks && i < d->in->numbers.count; i++) {
        const datum *given = d->in->numbers.items[i]->given;
        if (given && host_origin(given->number) == origin)
            return true;
    }
    return false;
}

static double usual_block_size(const drafter *d, size_t axis) {
    static const double sizes[3][3] = {{256}, {32, 8}, {32, 4, 2}};
    size_t axes = d->clues[2].has_threads ? 3 : 1 + d->clues[1].has_threads;
    return axis < axes ? sizes[axes - 1][axis] : 1;
}

/* `origin` is the host's variable for it, or NULL. */
static const term *free_block_size(drafter *d, size_t axis, symbol *origin, double usual) {
    static const char *const names[] = {"THREADS_X", "THREADS_Y", "THREADS_Z"};
    if (origin && origin->use == USE_PARAMETER)
        return term_of(d->g, origin->atom);
    symbol *s = origin;
    if (!origin || origin->origin != FROM_DEFINITION) {
        s = symbol_create(d->m, names[axis], FROM_HOST, usual);
        if (origin)
            symbol_define(d->g, origin->atom, term_of(d->g, s->atom));
    }
    s->use = USE_PARAMETER;
    return term_of(d->g, s->atom);
}

static const term *block_with_host(drafter *d, size_t axis, const term *host) {
    const axis_clues *clues = &d->clues[axis];
    symbol *origin = host_origin(host);
    symbol *wanted = clues->block ? symbol_of(term_atom(clues->block)) : NULL;
    double amount = host->is_guessed ? usual_block_size(d, axis) : term_value(d->g, host);
    if (is_shared_with_kernel(d, host) || is_whole_problem(d, axis, origin))
        return host;
    if (wanted && wanted->is_open && !host->is_guessed) {
        wanted->atom->sample = amount;
        wanted->is_open = wanted->origin == FROM_DEFINITION;
        wanted->is_default = true;
    }
    if (clues->block && (host->is_guessed || term_value(d->g, clues->block) == amount)) {
        if (origin)
            symbol_define(d->g, origin->atom, clues->block);
        return clues->block;
    }
    if (clues->has_threads && amount > 1 && (clues->asks_block_size || !clues->block))
        return free_block_size(d, axis, origin, amount);
    return term_number(d->g, amount);
}

static const term *block_alone(drafter *d, size_t axis) {
    const axis_clues *clues = &d->clues[axis];
    if (clues->block)
        return clues->block;
    if (!clues->has_threads)
        return term_number(d->g, 1);
    return free_block_size(d, axis, NULL, usual_block_size(d, axis));
}

const term *launch_threads(drafter *d) {
    return term_settle(
        d->g, term_multiply(d->g, term_multiply(d->g, d->block[0], d->block[1]), d->block[2]));
}

void launch_choose_block(drafter *d) {
    for (size_t axis = 0; axis < 3; axis++) {
        const term *host = from_host(d, d->m->launch.block, axis);
        d->block[axis] = host ? block_with_host(d, axis, host) : block_alone(d, axis);
        symbol_define(d->g, d->m->block_size[axis]->atom, d->block[axis]);
        if (axis >= d->axes && term_value(d->g, d->block[axis]) > 1)
            d->axes = axis + 1;
    }
}

/* Whether `host` changes with every symbol that `own` changes with. */
static bool follows(drafter *d, const term *host, const term *own) {
    atom_list needed = term_atoms(d->g, term_settle(d->g, own));
    host = term_settle(d->g, host);
    for (size_t i = 0; i < needed.count; i++)
        if (symbol_of(needed.items[i]) && !term_mentions(host, needed.items[i]))
            return false;
    return true;
}

static const term *invent_length(drafter *d, size_t axis, const term *host, const term *tile) {
    static const char *const names[] = {"width", "height", "depth"};
    bool is_flat = !d->clues[1].has_blocks && !d->clues[2].has_blocks;
    symbol *s = drafter_invent_size(d, is_flat ? "n" : names[axis]);
    bool is_given = host && !host->is_guessed;
    double length = is_given ? ceil(term_value(d->g, host) * term_value(d->g, tile)) : 0;
    if (isfinite(length) && length >= 1) {
        s->atom->sample = length;
        s->atom->is_guessed = false;
    }
    GUESS(d, "no argument says how far the grid reaches along %s, so a size stands for that",
          AXIS_NAMES[axis]);
    return term_of(d->g, s->atom);
}

static const term *choose_grid(drafter *d, size_t axis) {
    axis_clues *clues = &d->clues[axis];
    const term *host = from_host(d, d->m->launch.grid, axis);
    const term *tile = clues->tile ? clues->tile : d->block[axis];
    const symbol *bare = host ? symbol_of(term_atom(term_settle(d->g, host))) : NULL;
    if (bare && bare->origin == FROM_HOST && bare->atom->is_guessed && clues->length)
        host = NULL; /* worked out in a way that could not be followed */
    if (!clues->has_blocks || (!clues->tile && clues->asks_grid_size && d->clues[0].tile))
        return host ? host : term_number(d->g, 1);
    if (!clues->length && host && (follows(d, host, tile) || !clues->tile) &&
        !term_is_number(term_settle(d->g, host)))
        return host;
    if (!clues->length)
        clues->length = invent_length(d, axis, host, tile);
    const term *own = term_cover(d->g, term_settle(d->g, clues->length), term_settle(d->g, tile));
    if (!host)
        return own;
    bool agree = term_value(d->g, host) == term_value(d->g, own);
    if (follows(d, host, own) || (!agree && (clues->asks_grid_size || follows(d, host, tile))))
        return host;
    return own;
}

void launch_choose_grid(drafter *d) {
    for (size_t axis = 0; axis < 3; axis++) {
        d->grid[axis] = choose_grid(d, axis);
        /* Its blocks wait for each other, so all must fit on the device at once. */
        if (d->m->syncs_grid && axis == 0 && d->clues[0].asks_grid_size)
            d->grid[0] =
                term_of(d->g, symbol_create(d->m, "device.compute_units", FROM_DEVICE, 48)->atom);
        symbol_define(d->g, d->m->grid_size[axis]->atom, d->grid[axis]);
    }
}
