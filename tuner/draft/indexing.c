/* The kernel's indices, and the part that each of its arguments plays in them. */
#include "tuner/draft/drafter.h"
#include "tuner/draft/names.h"

bool symbol_is_dimension(const symbol *s) {
    enum { LEAST_DIMENSION = 100 };
    if (!s || s->atom->is_real)
        return false;
    if (s->origin == FROM_ARGUMENT)
        return !name_suggests_radius(s->name) && name_block_axis(s->name) < 0;
    return s->use == USE_SIZE || (s->origin != FROM_LAUNCH && s->atom->sample >= LEAST_DIMENSION &&
                                  !name_suggests_tuning(s->name));
}

const term *term_dimensions(drafter *d, const term *t) {
    const term *kept = term_number(d->g, 1);
    for (size_t i = 0; t->count && i < t->products->count; i++) {
        factor f = t->products->factors[i];
        for (int j = 0; j < f.power && symbol_is_dimension(symbol_of(f.base)); j++)
            kept = term_multiply(d->g, kept, term_of(d->g, f.base));
    }
    return kept;
}

const term *indexing_axis_length(drafter *d, const term *index, const term *stride) {
    const term *shortest = NULL;
    for (const product *p = index->products; p < index->products + index->count; p++) {
        const term *part = term_of_product(d->g, p);
        const term *ratio = term_ratio(d->g, term_dimensions(d, part), stride);
        if (part->varies && ratio && term_is_whole(ratio) && !term_is_number(ratio) &&
            (!shortest || term_value(d->g, ratio) < term_value(d->g, shortest)))
            shortest = ratio;
    }
    return shortest;
}

static void mark_index(drafter *d, const term *index) {
    for (const product *p = index->products; p < index->products + index->count; p++) {
        const term *part = term_of_product(d->g, p);
        atom_list atoms = term_atoms(d->g, part);
        for (size_t i = 0; i < atoms.count; i++) {
            symbol *s = symbol_of(atoms.items[i]);
            if (!s)
                continue;
            s->is_stride |= part->varies;
            s->is_offset |= !part->varies;
        }
    }
}

static void mark_limits(drafter *d, const term *index, const fact *facts) {
    atom_list in_index = term_atoms(d->g, index);
    for (; facts; facts = facts->next) {
        const term *test = facts->at_most_zero;
        atom_list atoms = term_atoms(d->g, test);
        bool guards_index = in_index.count == 0; /* as of an image */
        for (size_t i = 0; i < atoms.count; i++)
            guards_index |= atom_varies(atoms.items[i]) && atom_list_has(in_index, atoms.items[i]);
        const term *limit = term_uniform_part(d->g, test);
        for (size_t i = 0; guards_index && test->varies && i < limit->count; i++) {
            atom_list named = term_atoms(d->g, term_of_product(d->g, &limit->products[i]));
            for (size_t j = 0; limit->products[i].coefficient < 0 && j < named.count; j++)
                if (symbol_of(named.items[j]))
                    symbol_of(named.items[j])->is_limit = true;
        }
    }
}

static void gather_region(drafter *d, region *memory, bool writes) {
    size_t bytes = type_size(d->m, memory->type);
    for (size_t i = 0; i < memory->accesses.count; i++) {
        const memory_access *a = &memory->accesses.items[i];
        if (a->writes != writes)
            continue;
        const term *index =
            term_ratio(d->g, a->offset, term_number(d->g, bytes ? (double)bytes : 1));
        mark_index(d, index);
        mark_limits(d, index, a->facts);
        LIST_ADD(d->w, d->indexings,
                 (indexing){term_linear(d->g, index), a->facts, memory, writes});
    }
}

/* Writes come first: every element of an output is written once, so they tell the most. */
void indexing_gather(drafter *d) {
    for (int writes = 1; writes >= 0; writes--)
        for (size_t i = 0; i < d->m->regions.count; i++) {
            region *memory = d->m->regions.items[i];
            if (memory->kind == REGION_BUFFER || memory->kind == REGION_IMAGE)
                gather_region(d, memory, writes);
        }
}

symbol *indexing_spare_size(drafter *d, size_t axis) {
    symbol *best = NULL;
    for (size_t i = 0; i < d->m->symbols.count; i++) {
        symbol *s = d->m->symbols.items[i];
        int own_axis = name_size_axis(s->name);
        bool is_own = s->origin == FROM_ARGUMENT || (s->origin == FROM_DEFINITION && s->in_kernel);
        bool is_named_so = own_axis == (int)axis && axis != ANY_AXIS;
        if (!is_own || !symbol_is_dimension(s) || (s->is_limit && !is_named_so) || s->is_stride ||
            own_axis < 0)
            continue;
        if (!best || (own_axis == (int)axis && name_size_axis(best->name) != own_axis))
            best = s;
    }
    if (best)
        best->is_limit = true;
    return best;
}

symbol *drafter_invent_size(drafter *d, const char *name) {
    symbol *s = symbol_create(d->m, name, FROM_HOST, 1024);
    s->atom->is_guessed = true;
    s->use = USE_SIZE;
    return s;
}
