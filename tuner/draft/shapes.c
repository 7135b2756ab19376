/* How large each buffer must be: from the kernel's indices, and else from the host's allocations.
 */
#include "tuner/draft/drafter.h"
#include "tuner/draft/names.h"

#include <math.h>

static const term *element_size(drafter *d, const region *memory) {
    size_t bytes = type_size(d->m, memory->type);
    return term_number(d->g, bytes ? (double)bytes : 1);
}

/* With each parameter at the value that makes it largest. */
static const term *for_any_configuration(drafter *d, const term *extent) {
    atom_list atoms = term_atoms(d->g, extent);
    for (size_t i = 0; i < atoms.count; i++) {
        const symbol *s = symbol_of(atoms.items[i]);
        const term *largest = NULL;
        for (size_t j = 0; s && s->use == USE_PARAMETER && j < s->values.count; j++) {
            const term *with =
                term_replace(d->g, extent, s->atom, term_number(d->g, s->values.items[j]));
            largest =
                !largest || term_value(d->g, with) > term_value(d->g, largest) ? with : largest;
        }
        extent = largest ? largest : extent;
    }
    return extent;
}

static const term *without_negative_parts(drafter *d, const term *t) {
    const term *sum = term_number(d->g, 0);
    for (size_t i = 0; i < t->count; i++)
        if (t->products[i].coefficient > 0)
            sum = term_add(d->g, sum, term_of_product(d->g, &t->products[i]));
    return sum;
}

/* A function that is not in the source is taken to cover its caller's share: the index's smallest
 * step. */
static const term *width_of(drafter *d, const region *memory, const memory_access *a) {
    const term *width = a->width, *offset = term_linear(d->g, a->offset), *least = NULL;
    atom_list atoms = term_atoms(d->g, offset);
    for (size_t i = 0; memory->escapes && i < atoms.count; i++) {
        const term *step = term_coefficient(d->g, offset, atoms.items[i]);
        if (atom_varies(atoms.items[i]) && term_value(d->g, step) > 0 &&
            (!least || term_value(d->g, step) < term_value(d->g, least)))
            least = step;
    }
    return least && term_value(d->g, least) > term_value(d->g, width) ? least : width;
}

/* Past the last byte that is reached; NULL if no access can be bounded. Sets *is_whole if all can.
 */
static const term *reach_of(drafter *d, const region *memory, term_list *assumed, bool *is_whole) {
    enum { MOST_ACCESSES = 48 };
    const term *reach = NULL;
    size_t count = memory->accesses.count, step = 1 + count / MOST_ACCESSES;
    *is_whole = !memory->escapes && count > 0;
    for (size_t i = count; i > 0; i -= i > step ? step : i) {
        const memory_access *a = &memory->accesses.items[i - 1];
        const term *end =
            bound_above(d->g, term_add(d->g, a->offset, width_of(d, memory, a)), a->facts);
        *is_whole &= end != NULL;
        if (end && assumed && term_has_use(d, end, USE_PARAMETER))
            end = term_without_remainders(d->g, end, assumed);
        reach = bound_larger(d->g, reach, end);
    }
    return reach;
}

const term *shapes_shared_bytes(drafter *d, const region *memory) {
    enum { BYTES_PER_THREAD = 16 };
    bool is_whole;
    const term *reach = memory->bytes ? memory->bytes : reach_of(d, memory, NULL, &is_whole);
    if (!memory->bytes && (!reach || !is_whole)) {
        double each = fmax(term_constant(element_size(d, memory)),
                           d->m->u->backend == BACKEND_CUDA ? BYTES_PER_THREAD : 1);
        reach = bound_larger(d->g, reach, term_times(d->g, launch_threads(d), each));
    }
    return reach;
}

static void choose_shared_bytes(drafter *d) {
    const term *host = d->m->launch.shared_bytes;
    host = host && term_value(d->g, host) > 0 ? host : NULL;
    for (size_t i = 0; i < d->m->regions.count; i++) {
        region *r = d->m->regions.items[i];
        if (r->kind != REGION_DYNAMIC_SHARED)
            continue;
        r->bytes = shapes_shared_bytes(d, r);
        if (d->m->u->backend == BACKEND_CUDA)
            d->shared_bytes = bound_larger(d->g, d->shared_bytes, r->bytes);
    }
    bool host_follows = host && (!d->shared_bytes || term_has_use(d, host, USE_PARAMETER) ||
                                 !term_has_use(d, d->shared_bytes, USE_PARAMETER));
    if (host_follows)
        d->shared_bytes = host;
    else if (host)
        d->shared_bytes = term_operate(d->g, "max", host, d->shared_bytes, NULL);
}

/* ---- Arrays of indices ---- */

static const term *allocated_elements(drafter *d, const region *memory) {
    for (size_t i = 0; i < d->in->pointers.count; i++) {
        const input *in = d->in->pointers.items[i];
        const region *host = in->memory == memory && in->given ? in->given->memory : NULL;
        if (host && host->bytes && term_value(d->g, host->bytes) >= 1)
            return term_settle(d->g, term_ratio(d->g, host->bytes, element_size(d, memory)));
    }
    return NULL;
}

static const term *any_size(drafter *d) {
    for (size_t axis = 0; axis < 3; axis++)
        if (d->clues[axis].length && !term_is_number(term_dimensions(d, d->clues[axis].length)))
            return term_dimensions(d, d->clues[axis].length);
    for (size_t i = 0; i < d->m->symbols.count; i++)
        if (d->m->symbols.items[i]->use == USE_SIZE)
            return term_of(d->g, d->m->symbols.items[i]->atom);
    GUESS(d, "no argument looks like a size, so n stands for one");
    return term_of(d->g, drafter_invent_size(d, "n")->atom);
}

static const term *spare_size(drafter *d) {
    symbol *spare = indexing_spare_size(d, ANY_AXIS);
    if (spare && spare->atom->is_guessed && spare->origin == FROM_ARGUMENT) {
        symbol_define(d->g, spare->atom, NULL);
        spare->atom->sample = 1024;
        spare->use = USE_SIZE;
    }
    return spare ? term_of(d->g, spare->atom) : NULL;
}

static const term *limit_of_index(drafter *d, const indexing *x, atom *loaded) {
    enum { ENTRIES_IN_A_ROW = 16 };
    const region *from = loaded->owner;
    const term *step = term_coefficient(d->g, x->index, loaded);
    const term *limit = indexing_axis_length(d, x->index, term_dimensions(d, step));
    const term *allocated = allocated_elements(d, x->memory);
    if (!limit && allocated && step->count == 1 && !term_has_use(d, allocated, USE_PARAMETER))
        limit = term_cover(d->g, allocated, term_settle(d->g, step));
    if (!limit && type_bytes(from->type.element) == 1 && from->type.kind == DATA_NUMBER)
        return term_number(d->g, from->type.element == TYPE_U8 ? 256 : 128);
    limit = limit ? limit : spare_size(d);
    return limit ? limit : term_times(d->g, any_size(d), from->starts_loops ? ENTRIES_IN_A_ROW : 1);
}

static bool awaits_limit(const atom *a, const term *index, const term *bound) {
    const symbol *limit = a->kind == ATOM_LOADED ? ((region *)a->owner)->value_limit : NULL;
    return limit && !limit->atom->formula && term_mentions(index, a) &&
           (!bound || term_mentions(bound, limit->atom));
}

static void set_limit(drafter *d, const atom *loaded, const term *limit) {
    region *from = loaded->owner;
    /* All configurations get the same inputs, so these must suit the one with the least room. */
    if (term_has_use(d, limit, USE_PARAMETER)) {
        const term *negated = term_times(d->g, term_settle(d->g, limit), -1);
        limit = term_times(d->g, for_any_configuration(d, negated), -1);
    }
    /* The last of the row offsets is the count itself. */
    symbol_define(d->g, from->value_limit->atom, term_plus(d->g, limit, from->starts_loops));
    from->holds_indices = true;
}

static void limit_index_arrays(drafter *d) {
    for (const indexing *x = d->indexings.items; x && x < d->indexings.items + d->indexings.count;
         x++) {
        atom_list atoms = term_atoms(d->g, x->index);
        for (size_t i = 0; i < atoms.count; i++) {
            atom *a = atoms.items[i];
            if (!awaits_limit(a, x->index, NULL))
                continue;
            bool is_direct = term_coefficient(d->g, x->index, a)->count > 0;
            if (is_direct || awaits_limit(a, x->index, bound_above(d->g, x->index, x->facts)))
                set_limit(d, a, limit_of_index(d, x, a));
            ((region *)a->owner)->scatters |= x->writes && !x->memory->is_atomic && is_direct;
        }
    }
    for (size_t i = 0; i < d->m->array_uses.count; i++) {
        const array_use *use = &d->m->array_uses.items[i];
        const atom *a = term_atom(use->index);
        if (a && awaits_limit(a, use->index, NULL))
            set_limit(d, a, use->length);
    }
    for (size_t i = 0; i < d->m->regions.count; i++) { /* the rest keep the usual fill, 1 to 100 */
        const symbol *limit = d->m->regions.items[i]->value_limit;
        if (limit && !limit->atom->formula)
            symbol_define(d->g, limit->atom, term_number(d->g, 101));
    }
}

/* ---- Extents ---- */

/* An array of structs is drafted as the widest of their numbers, or as indices if they hold any. */
static void find_element(drafter *d, data_type type, drafted_buffer *b, int depth) {
    enum { MOST_LEVELS = 8 };
    bool is_better = b->element == TYPE_COUNT ||
                     type_bytes(type.element) > type_bytes(b->element) ||
                     (type_bytes(type.element) == type_bytes(b->element) &&
                      type_is_float(type.element) != b->memory->holds_indices);
    if (type.kind == DATA_NUMBER && !type.pointers && is_better)
        b->element = type.element;
    field_list fields =
        depth < MOST_LEVELS && !type.pointers ? type_fields(d->m, type) : (field_list){0};
    for (size_t i = 0; i < fields.count; i++)
        find_element(d, fields.items[i].type, b, depth + 1);
}

static void add_buffer(drafter *d, region *memory, const input *argument) {
    drafted_buffer b = {.memory = memory, .argument = argument, .element = TYPE_COUNT};
    find_element(d, memory->type, &b, 0);
    b.element = b.element == TYPE_COUNT ? TYPE_U8 : b.element;
    b.lanes = (size_t)ceil(term_constant(element_size(d, memory)) / (double)type_bytes(b.element));
    LIST_ADD(d->w, d->buffers, b);
}

/* A definition that sets a buffer's size is part of the problem, whatever else it does. */
static void keep_problem_fixed(drafter *d, const term *extent) {
    atom_list atoms = term_atoms(d->g, extent);
    for (size_t i = 0; i < atoms.count; i++) {
        symbol *s = symbol_of(atoms.items[i]);
        if (s && s->use == USE_PARAMETER && !s->is_tile && !name_suggests_tuning(s->name) &&
            !term_mentions(launch_threads(d), s->atom))
            s->use = USE_NONE;
    }
}

static void make_room_before(drafter *d, drafted_buffer *b) {
    enum { ALIGNMENT = 1024, MOST_ACCESSES = 48 };
    const term *before = NULL;
    for (size_t i = 0; i < b->memory->accesses.count && i < MOST_ACCESSES; i++) {
        const memory_access *a = &b->memory->accesses.items[i];
        const term *first = bound_below(d->g, a->offset, a->facts);
        if (first && term_value(d->g, first) < 0)
            before = bound_larger(d->g, before, term_times(d->g, first, -1));
    }
    if (!before || b->memory->is_written)
        return;
    before = term_cover(d->g, for_any_configuration(d, before), term_number(d->g, ALIGNMENT));
    b->offset = term_ratio(d->g, term_times(d->g, before, ALIGNMENT),
                           term_number(d->g, (double)type_bytes(b->element)));
    b->extent =
        term_add(d->g, b->extent, term_ratio(d->g, b->offset, term_number(d->g, (double)b->lanes)));
}

static const term *extent_by_indexing(drafter *d, drafted_buffer *b, bool *is_whole) {
    const term *reach = reach_of(d, b->memory, &d->conditions, is_whole);
    if (!reach)
        return NULL;
    reach = term_ratio(d->g, reach, element_size(d, b->memory));
    const term *tidy = without_negative_parts(d, reach);
    if (tidy->count > 1 && bound_larger(d->g, term_largest_product(d->g, tidy), reach)->count == 1)
        tidy = bound_larger(d->g, term_largest_product(d->g, tidy), reach);
    keep_problem_fixed(d, tidy);
    return tidy;
}

static void find_extent(drafter *d, drafted_buffer *b) {
    bool is_whole;
    const term *own = extent_by_indexing(d, b, &is_whole), *host = allocated_elements(d, b->memory);
    bool host_is_fixed = host && !term_has_use(d, host, USE_PARAMETER);
    if (own && term_has_use(d, own, USE_PARAMETER) && host_is_fixed &&
        term_value(d->g, host) > 0.9 * term_value(d->g, own))
        own = NULL; /* a test that could not be followed keeps the kernel inside */
    if (own && term_has_use(d, own, USE_PARAMETER)) {
        if (b->memory->is_written && !b->memory->is_atomic && own->count == 1)
            GUESS(d,
                  "how much the kernel writes to %s seems to change with the parameters: correct "
                  "the grid or its shape, or, if it holds partial results, make it scratch and "
                  "add the launch that finishes them",
                  b->memory->name);
        const term *spare = term_has_use(d, own, USE_SIZE) ? NULL : spare_size(d);
        spare = spare && !term_has_use(d, spare, USE_PARAMETER) ? spare : NULL;
        if (spare)
            LIST_ADD(d->w, d->conditions, term_c_operator(d->g, "<=", own, spare));
        own = spare ? spare : for_any_configuration(d, own);
    }
    host = host ? for_any_configuration(d, host) : NULL;
    double ratio = own && host ? term_value(d->g, own) / term_value(d->g, host) : 1;
    bool takes_host =
        host &&
        (!own || ratio > 4 || (!is_whole && ratio <= 1) ||
         (ratio == 1 && host->weight < own->weight && term_is_whole(host) && !term_is_whole(own)));
    b->extent = takes_host ? host : own;
    b->basis = takes_host ? "the host's allocation" : "its indices";
    if (own && !takes_host && is_whole)
        make_room_before(d, b);
    if (!takes_host && !is_whole)
        b->basis = NULL;
}

static void find_image_shape(drafter *d, drafted_buffer *b) {
    if (b->memory->image_axes != 2)
        work_give_up(d->w, "%s: %s is a %zu-D texture or image, and a space takes only 2-D ones",
                     d->m->kernel->name->text, b->memory->name, b->memory->image_axes);
    b->extent = term_number(d->g, 1);
    b->basis = "the grid";
    for (size_t axis = 2; axis-- > 0;) {
        const term *length =
            d->clues[axis].length ? term_dimensions(d, d->clues[axis].length) : NULL;
        if (!length || term_is_number(length) || !d->clues[1].length)
            length = term_number(d->g, 1024);
        LIST_ADD(d->w, b->shape, length);
        b->extent = term_multiply(d->g, b->extent, length);
    }
}

/* What nothing bounds gets the size of the largest buffer. */
static void guess_other_extents(drafter *d) {
    const term *largest = NULL;
    for (const drafted_buffer *b = d->buffers.items; b && b < d->buffers.items + d->buffers.count;
         b++)
        if (b->argument && b->extent && !term_is_number(term_settle(d->g, b->extent)) &&
            (!largest || term_value(d->g, b->extent) > term_value(d->g, largest)))
            largest = b->extent;
    for (drafted_buffer *b = d->buffers.items; b && b < d->buffers.items + d->buffers.count; b++) {
        if (b->basis)
            continue;
        const term *guess = largest ? largest : any_size(d);
        if (b->memory->type.space == SPACE_CONSTANT)
            guess = term_number(d->g, 512); /* GPUs have about 64 KB of it */
        b->extent = bound_larger(d->g, b->extent ? term_settle(d->g, b->extent) : NULL,
                                 term_settle(d->g, guess));
        b->basis = "a guess, since its indices could not all be followed";
    }
}

void shapes_find_extents(drafter *d) {
    limit_index_arrays(d);
    for (size_t i = 0; i < d->in->pointers.count; i++)
        if (d->in->pointers.items[i]->memory->kind != REGION_DYNAMIC_SHARED)
            add_buffer(d, d->in->pointers.items[i]->memory, d->in->pointers.items[i]);
    for (size_t i = 0; i < d->m->regions.count; i++) {
        region *r = d->m->regions.items[i];
        if (r->kind == REGION_TABLE && r->type.space == SPACE_CONSTANT && r->bytes &&
            !r->bytes->varies)
            add_buffer(d, r, NULL);
    }
    for (drafted_buffer *b = d->buffers.items; b && b < d->buffers.items + d->buffers.count; b++) {
        if (b->memory->kind == REGION_IMAGE) {
            find_image_shape(d, b);
        } else if (b->argument) {
            find_extent(d, b);
        } else {
            b->extent = term_ratio(d->g, b->memory->bytes, element_size(d, b->memory));
            b->basis = "its declaration";
            keep_problem_fixed(d, term_settle(d->g, b->extent));
        }
    }
    guess_other_extents(d);
    choose_shared_bytes(d);
}

/* ---- Shapes ---- */

/* The more of an index's terms a size multiplies, the faster its axis is. */
static size_t count_multiplied(drafter *d, const region *memory, const atom *size) {
    size_t count = 0;
    for (const indexing *x = d->indexings.items; x && x < d->indexings.items + d->indexings.count;
         x++) {
        const term *index = x->memory == memory ? term_settle(d->g, x->index) : NULL;
        for (size_t i = 0; index && i < index->count; i++)
            count += product_power(&index->products[i], size) > 0;
    }
    return count;
}

static void factor_extent(drafter *d, drafted_buffer *b, const term *extent) {
    const product *p = extent->products;
    bool is_taken[MOST_FACTORS] = {0};
    for (size_t turn = 0; turn < p->count; turn++) {
        size_t slowest = 0, least = SIZE_MAX;
        for (size_t i = 0; i < p->count; i++) {
            size_t count =
                is_taken[i] ? SIZE_MAX : count_multiplied(d, b->memory, p->factors[i].base);
            slowest = count < least ? i : slowest;
            least = count < least ? count : least;
        }
        is_taken[slowest] = true;
        for (int i = 0; i < p->factors[slowest].power; i++)
            LIST_ADD(d->w, b->shape, term_of(d->g, p->factors[slowest].base));
    }
    if (p->coefficient != 1 || !p->count)
        LIST_ADD(d->w, b->shape, term_number(d->g, p->coefficient));
}

static const term *constant_as_number(algebra *g, atom *a, void *context) {
    (void)context;
    return symbol_of(a) && !symbol_of(a)->use ? term_number(g, a->sample) : NULL;
}

void shapes_choose(drafter *d) {
    enum { MOST_AXES = 8, MOST_WEIGHT = 16 };
    for (drafted_buffer *b = d->buffers.items; b && b < d->buffers.items + d->buffers.count; b++) {
        const term *extent = term_settle(d->g, b->extent);
        if (extent->weight > MOST_WEIGHT)
            extent = term_rewrite(d->g, extent, constant_as_number, NULL);
        const term *numbers = term_times(d->g, extent, (double)b->lanes);
        if (!b->shape.count && extent->count == 1 && term_is_whole(extent))
            factor_extent(d, b, extent);
        if (b->shape.count == 0 || b->shape.count >= MOST_AXES) {
            b->shape = (term_list){0};
            LIST_ADD(d->w, b->shape,
                     term_value(d->g, numbers) >= 1 ? numbers
                                                    : term_number(d->g, (double)b->lanes));
        } else if (b->lanes > 1) {
            LIST_ADD(d->w, b->shape, term_number(d->g, (double)b->lanes));
        }
    }
}
