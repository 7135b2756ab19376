#include "tuner/draft/algebra/term.h"

#include "base/hash.h"
#include "tuner/draft/algebra/operations.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WEIGHT = 600, MOST_DEPTH = 100, MOST_POWER = 8 };

algebra *algebra_create(workspace *w) {
    algebra *g = WORK_NEW(w, algebra);
    *g = (algebra){.w = w, .operations = work_map(w), .epoch = 1};
    return g;
}

atom *atom_create(algebra *g, atom_kind kind, const char *name) {
    atom *a = WORK_NEW(g->w, atom);
    *a = (atom){.kind = kind, .id = ++g->atom_count, .name = name};
    return a;
}

bool atom_varies(const atom *a) {
    bool varies = a->kind != ATOM_SYMBOL && a->kind != ATOM_OPERATION;
    for (size_t i = 0; i < COUNT_OF(a->operands) && a->operands[i]; i++)
        varies |= a->operands[i]->varies;
    return varies;
}

void symbol_define(algebra *g, atom *symbol, const term *formula) {
    symbol->formula = NULL;
    g->epoch++;
    if (formula && !term_mentions(term_settle(g, formula), symbol))
        symbol->formula = formula;
    g->epoch++;
}

/* Products with more atoms come first, so that a constant comes last. */
static int compare_products(const void *left, const void *right) {
    const product *a = left, *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    for (size_t i = 0; i < a->count; i++) {
        if (a->factors[i].base != b->factors[i].base)
            return a->factors[i].base->id < b->factors[i].base->id ? -1 : 1;
        if (a->factors[i].power != b->factors[i].power)
            return b->factors[i].power - a->factors[i].power;
    }
    return 0;
}

static void take_traits(term *t, const term *inner) {
    t->depth = inner->depth >= t->depth ? inner->depth + 1 : t->depth;
    t->is_guessed |= inner->is_guessed;
}

static void describe_factor(term *t, factor f) {
    uint64_t identity[] = {f.base->id, (uint64_t)f.power};
    t->hash = hash_bytes(t->hash, identity, sizeof identity);
    t->weight += abs(f.power) > MOST_POWER ? MOST_WEIGHT : 1;
    t->varies |= atom_varies(f.base);
    t->is_guessed |= f.base->is_guessed;
    if (f.base->formula)
        take_traits(t, f.base->formula);
    for (size_t i = 0; i < COUNT_OF(f.base->operands) && f.base->operands[i]; i++) {
        t->weight += f.base->operands[i]->weight;
        take_traits(t, f.base->operands[i]);
    }
}

static size_t gather_like_products(product *products, size_t count) {
    size_t kept = 0;
    qsort(products, count, sizeof *products, compare_products);
    for (size_t i = 0; i < count; i++) {
        if (kept && compare_products(&products[kept - 1], &products[i]) == 0)
            products[kept - 1].coefficient += products[i].coefficient;
        else
            products[kept++] = products[i];
        kept -= products[kept - 1].coefficient == 0;
    }
    return kept;
}

static const term *normalise(algebra *g, product *products, size_t count, bool is_real) {
    term *t = WORK_NEW(g->w, term);
    *t = (term){.products = products, .count = gather_like_products(products, count)};
    t->is_real = is_real;
    work_spend(g->w, count);
    bool fits = t->count <= MOST_PRODUCTS;
    for (const product *p = products; p < products + t->count; p++) {
        t->hash = hash_bytes(t->hash, &p->coefficient, sizeof p->coefficient);
        t->weight++;
        fits &= p->count <= MOST_FACTORS && isfinite(p->coefficient);
        for (size_t i = 0; i < p->count; i++)
            describe_factor(t, p->factors[i]);
    }
    if (fits && t->weight <= MOST_WEIGHT && t->depth <= MOST_DEPTH)
        return t;
    return term_as_real(g, term_unknown(g), is_real);
}

const term *term_of_product(algebra *g, const product *p) {
    product *copy = WORK_NEW(g->w, product);
    *copy = *p;
    return normalise(g, copy, 1, false);
}

const term *term_number(algebra *g, double number) {
    return term_of_product(g, &(product){.coefficient = number});
}

const term *term_of(algebra *g, atom *a) {
    factor *only = WORK_NEW(g->w, factor);
    *only = (factor){a, 1};
    return term_as_real(g, term_of_product(g, &(product){1, 1, only}), a->is_real);
}

const term *term_unknown(algebra *g) {
    return term_of(g, atom_create(g, ATOM_UNKNOWN, "?"));
}

const term *term_as_real(algebra *g, const term *t, bool is_real) {
    if (t->is_real == is_real)
        return t;
    term *copy = WORK_NEW(g->w, term);
    *copy = *t;
    copy->is_real = is_real;
    return copy;
}

const term *term_add(algebra *g, const term *a, const term *b) {
    product *sum = work_array(g->w, a->count + b->count, sizeof *sum);
    memcpy(sum, a->products, a->count * sizeof *sum);
    memcpy(sum + a->count, b->products, b->count * sizeof *sum);
    return normalise(g, sum, a->count + b->count, a->is_real || b->is_real);
}

/* `sign` is 1 for a * b, and -1 for a / b. */
static product combine(algebra *g, const product *a, const product *b, int sign) {
    factor *factors = work_array(g->w, a->count + b->count, sizeof *factors);
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        bool from_a =
            i < a->count && (j == b->count || a->factors[i].base->id <= b->factors[j].base->id);
        factor next = from_a ? a->factors[i++] : (factor){b->factors[j].base, 0};
        if (j < b->count && b->factors[j].base == next.base)
            next.power += sign * b->factors[j++].power;
        if (next.power)
            factors[count++] = next;
    }
    double coefficient =
        sign > 0 ? a->coefficient * b->coefficient : a->coefficient / b->coefficient;
    return (product){coefficient, count, factors};
}

static const term *combine_all(algebra *g, const term *a, const term *b, int sign) {
    product *all = work_array(g->w, a->count * b->count, sizeof *all);
    for (size_t i = 0; i < a->count * b->count; i++)
        all[i] = combine(g, &a->products[i / b->count], &b->products[i % b->count], sign);
    return normalise(g, all, a->count * b->count, a->is_real || b->is_real);
}

const term *term_multiply(algebra *g, const term *a, const term *b) {
    return combine_all(g, a, b, 1);
}

const term *term_ratio(algebra *g, const term *a, const term *b) {
    return b->count == 1 ? combine_all(g, a, b, -1) : NULL;
}

const term *term_subtract(algebra *g, const term *a, const term *b) {
    return term_add(g, a, term_times(g, b, -1));
}

const term *term_plus(algebra *g, const term *a, double number) {
    return term_add(g, a, term_number(g, number));
}

const term *term_times(algebra *g, const term *a, double number) {
    return term_multiply(g, a, term_number(g, number));
}

bool term_equal(const term *a, const term *b) {
    return a->hash == b->hash;
}

bool term_is_number(const term *t) {
    return t->count == 0 || t->products[0].count == 0;
}

double term_constant(const term *t) {
    return t->count && !t->products[t->count - 1].count ? t->products[t->count - 1].coefficient : 0;
}

atom *term_atom(const term *t) {
    const product *p = t->products;
    bool is_one = t->count == 1 && p->count == 1 && p->coefficient == 1 && p->factors->power == 1;
    return is_one ? p->factors->base : NULL;
}

bool term_is_whole(const term *t) {
    for (const product *p = t->products; p < t->products + t->count; p++) {
        if (p->coefficient != floor(p->coefficient))
            return false;
        for (size_t i = 0; i < p->count; i++)
            if (p->factors[i].power < 0)
                return false;
    }
    return true;
}

int product_power(const product *p, const atom *a) {
    for (size_t i = 0; i < p->count; i++)
        if (p->factors[i].base == a)
            return p->factors[i].power;
    return 0;
}

const term *term_coefficient(algebra *g, const term *t, atom *a) {
    product *kept = work_array(g->w, t->count, sizeof *kept);
    size_t count = 0;
    for (const product *p = t->products; p < t->products + t->count; p++)
        if (product_power(p, a) > 0)
            kept[count++] = combine(g, p, &(product){1, 1, &(factor){a, 1}}, -1);
    return normalise(g, kept, count, false);
}

const term *term_uniform_part(algebra *g, const term *t) {
    product *kept = work_array(g->w, t->count, sizeof *kept);
    size_t count = 0;
    for (const product *p = t->products; p < t->products + t->count; p++)
        if (!term_of_product(g, p)->varies)
            kept[count++] = *p;
    return normalise(g, kept, count, false);
}

bool atom_list_has(atom_list list, const atom *a) {
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i] == a)
            return true;
    return false;
}

void term_list_atoms(algebra *g, const term *t, atom_list *out) {
    for (const product *p = t->products; p < t->products + t->count; p++)
        for (size_t i = 0; i < p->count; i++) {
            atom *a = p->factors[i].base;
            work_spend(g->w, 1 + out->count / 16);
            if (atom_list_has(*out, a))
                continue;
            LIST_ADD(g->w, *out, a);
            for (size_t j = 0; j < COUNT_OF(a->operands) && a->operands[j]; j++)
                term_list_atoms(g, a->operands[j], out);
        }
}

atom_list term_atoms(algebra *g, const term *t) {
    atom_list atoms = {0};
    term_list_atoms(g, t, &atoms);
    return atoms;
}

bool term_mentions(const term *t, const atom *wanted) {
    for (const product *p = t->products; p < t->products + t->count; p++)
        for (size_t i = 0; i < p->count; i++) {
            const atom *a = p->factors[i].base;
            if (a == wanted)
                return true;
            for (size_t j = 0; j < COUNT_OF(a->operands) && a->operands[j]; j++)
                if (term_mentions(a->operands[j], wanted))
                    return true;
        }
    return false;
}
