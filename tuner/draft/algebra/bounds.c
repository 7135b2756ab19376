#include "tuner/draft/algebra/bounds.h"

#include <math.h>

/* Each atom can be bounded in several ways, so the search is cut short. */
enum { MOST_FACTS = 40, MOST_TRIES = 400, MOST_LEVELS = 60 };

static const fact *add_fact(algebra *g, const fact *known, const term *at_most_zero) {
    if (at_most_zero->is_real)
        return known;
    for (const product *p = at_most_zero->products;
         p < at_most_zero->products + at_most_zero->count; p++) {
        atom *a = p->count == 1 ? p->factors->base : NULL;
        if (!a || !atom_is_operation(a, p->coefficient < 0 ? "min" : "max") || !atom_varies(a))
            continue;
        known = add_fact(g, known, term_replace(g, at_most_zero, a, a->operands[0]));
        return add_fact(g, known, term_replace(g, at_most_zero, a, a->operands[1]));
    }
    fact *added = WORK_NEW(g->w, fact);
    *added = (fact){at_most_zero, known};
    return added;
}

/* In a kernel, `i != 0` keeps the first element out, and `i != n - 1` the last. */
static const fact *assume_unequal(algebra *g, const fact *known, const term *a, const term *b) {
    if (b->count == 0)
        return add_fact(g, known, term_plus(g, term_times(g, a, -1), 1));
    if (a->varies && !b->varies && term_constant(b) == -1)
        return add_fact(g, known, term_plus(g, term_subtract(g, a, b), 1));
    return known;
}

const fact *facts_assume(algebra *g, const fact *known, const term *test, bool truth) {
    const atom *op = term_operation(test, "< <= == and or not");
    if (!op)
        return truth ? assume_unequal(g, known, test, term_number(g, 0)) : add_fact(g, known, test);
    const term *a = op->operands[0], *b = op->operands[1];
    if (atom_is_operation(op, "not"))
        return facts_assume(g, known, a, !truth);
    if (atom_is_operation(op, truth ? "and" : "or"))
        return facts_assume(g, facts_assume(g, known, a, truth), b, truth);
    if (atom_is_operation(op, "and or"))
        return known;
    const term *excess = term_subtract(g, a, b), *shortfall = term_subtract(g, b, a);
    if (atom_is_operation(op, "=="))
        return truth ? add_fact(g, add_fact(g, known, excess), shortfall)
                     : assume_unequal(g, known, a, b);
    bool is_strict = atom_is_operation(op, "<") == truth;
    return add_fact(g, known, term_plus(g, truth ? excess : shortfall, is_strict));
}

typedef struct search {
    algebra *g;
    int tries, depth;
} search;

/* The facts that a line of the search has not used yet. */
typedef struct fact_set {
    const term *items[MOST_FACTS];
    size_t count;
} fact_set;

static fact_set with_facts(algebra *g, fact_set set, const fact *known) {
    for (; known && set.count < MOST_FACTS; known = known->next)
        if (known->at_most_zero->varies)
            set.items[set.count++] = term_settle(g, known->at_most_zero);
    return set;
}

static const term *smaller(algebra *g, const term *a, const term *b) {
    if (!a || !b)
        return a ? a : b;
    double first = term_value(g, a), second = term_value(g, b);
    return second < first || (second == first && b->weight < a->weight) ? b : a;
}

const term *bound_larger(algebra *g, const term *a, const term *b) {
    if (!a || !b)
        return a ? a : b;
    const term *difference = term_subtract(g, a, b);
    atom_list atoms = term_atoms(g, difference);
    double usual = term_value(g, difference);
    bool a_holds = usual >= 0, b_holds = usual <= 0;
    for (size_t i = 0; i < atoms.count; i++) {
        double sample = atoms.items[i]->sample;
        atoms.items[i]->sample = 4 * sample;
        double changed = term_value(g, difference);
        atoms.items[i]->sample = sample;
        a_holds &= changed >= 0;
        b_holds &= changed <= 0;
    }
    if (a_holds && b_holds)
        return a->weight <= b->weight ? a : b;
    if (a_holds || b_holds)
        return a_holds ? a : b;
    return term_operate(g, "max", a, b, NULL);
}

const term *term_largest_product(algebra *g, const term *t) {
    const term *largest = term_of_product(g, t->products);
    for (size_t i = 1; i < t->count; i++) {
        const term *part = term_of_product(g, &t->products[i]);
        largest = term_value(g, part) > term_value(g, largest) ? part : largest;
    }
    return largest;
}

static atom *newest_varying(const term *t) {
    atom *newest = NULL;
    for (const product *p = t->products; p < t->products + t->count; p++)
        for (size_t i = 0; i < p->count; i++)
            if (atom_varies(p->factors[i].base) && (!newest || p->factors[i].base->id > newest->id))
                newest = p->factors[i].base;
    return newest;
}

bool term_is_positive(algebra *g, const term *t) {
    if (t->varies || t->count == 1)
        return t->products->coefficient > 0;
    return term_value(g, t) > 0;
}

static const term *above(search *s, const term *t, const fact_set *known);

static const term *toward(search *s, const term *t, bool upward, const fact_set *known) {
    const term *found = above(s, upward ? t : term_times(s->g, t, -1), known);
    return found && !upward ? term_times(s->g, found, -1) : found;
}

/* t = rest + scale * x, and x is to be replaced by its bound. */
typedef struct split {
    atom *x;
    const term *scale, *rest;
    bool upward;
} split;

static const term *above_with(search *s, const split *t, const term *x, const fact_set *known) {
    if (!x)
        return NULL;
    const term *scaled = term_multiply(s->g, t->scale, term_settle(s->g, x));
    return above(s, term_add(s->g, t->rest, scaled), known);
}

static const term *larger_of_both(algebra *g, const term *a, const term *b) {
    return a && b ? bound_larger(g, a, b) : NULL;
}

static const term *above_choice(search *s, const split *t, const fact_set *known) {
    const term *const *operands = t->x->operands, *found[2];
    for (size_t i = 0; i < 2; i++) {
        fact_set more = with_facts(s->g, *known, facts_assume(s->g, NULL, operands[0], i == 0));
        found[i] = above_with(s, t, operands[1 + i], &more);
    }
    return larger_of_both(s->g, found[0], found[1]);
}

static const term *above_operation(search *s, const split *t, const fact_set *known) {
    algebra *g = s->g;
    const term *a = t->x->operands[0], *b = t->x->operands[1], *zero = term_number(g, 0);
    if (atom_is_operation(t->x, "if"))
        return above_choice(s, t, known);
    if (atom_is_operation(t->x, "min max")) {
        const term *first = above_with(s, t, a, known), *second = above_with(s, t, b, known);
        bool either_serves = atom_is_operation(t->x, "min") == t->upward;
        return either_serves ? smaller(g, first, second) : larger_of_both(g, first, second);
    }
    if (atom_is_operation(t->x, "// ceil_div") && !b->varies) {
        const term *end = toward(s, a, t->upward, known);
        return end ? above_with(s, t, term_operate(g, t->x->name, end, b, NULL), known) : NULL;
    }
    if (atom_is_operation(t->x, "%"))
        return above_with(s, t, t->upward ? term_plus(g, b, -1) : zero, known);
    if (atom_is_operation(t->x, "&"))
        return above_with(s, t, t->upward ? (term_value(g, b) >= 0 ? b : a) : zero, known);
    if (atom_is_operation(t->x, "< <= == and or not"))
        return above_with(s, t, term_number(g, t->upward), known);
    return NULL;
}

/* From c * x + r <= 0, where t's scale is a positive multiple of c. */
static const term *above_by_fact(search *s, const term *t, const split *parts,
                                 const fact_set *known, size_t index) {
    const term *c = term_coefficient(s->g, known->items[index], parts->x);
    if (!c->count || c->varies || term_is_positive(s->g, c) != parts->upward)
        return NULL;
    const term *multiple =
        term_equal(c, parts->scale) ? term_number(s->g, 1) : term_ratio(s->g, parts->scale, c);
    if (!multiple || !term_is_whole(multiple))
        return NULL;
    fact_set others = *known;
    others.items[index] = others.items[--others.count];
    return above(s, term_subtract(s->g, t, term_multiply(s->g, multiple, known->items[index])),
                 &others);
}

static const term *above(search *s, const term *t, const fact_set *known) {
    algebra *g = s->g;
    split parts = {.x = newest_varying(t)};
    if (!parts.x)
        return t;
    if (s->depth == MOST_LEVELS || s->tries++ > 4 * MOST_TRIES)
        return NULL;
    parts.scale = term_coefficient(g, t, parts.x);
    parts.rest = term_subtract(g, t, term_multiply(g, parts.scale, term_of(g, parts.x)));
    parts.upward = term_is_positive(g, parts.scale);
    s->depth++;
    const term *best = NULL;
    for (size_t i = 0; i < known->count && s->tries < MOST_TRIES; i++)
        best = smaller(g, best, above_by_fact(s, t, &parts, known, i));
    if (parts.x->kind == ATOM_OPERATION)
        best = smaller(g, best, above_operation(s, &parts, known));
    else
        best = smaller(g, best,
                       above_with(s, &parts, parts.upward ? parts.x->most : parts.x->least, known));
    s->depth--;
    return best;
}

const term *bound_above(algebra *g, const term *t, const fact *known) {
    fact_set set = with_facts(g, (fact_set){0}, known);
    return above(&(search){.g = g}, term_settle(g, t), &set);
}

const term *bound_below(algebra *g, const term *t, const fact *known) {
    const term *found = bound_above(g, term_times(g, t, -1), known);
    return found ? term_times(g, found, -1) : NULL;
}

/* Multiplies both by what clears `t` of fractions and negative powers. */
static void clear_fractions(algebra *g, const term **t, const term **other) {
    enum { MOST_DIVISOR = 4096 };
    for (size_t i = 0; i < (*t)->count; i++)
        for (size_t j = 0; j < (*t)->products[i].count; j++) {
            factor f = (*t)->products[i].factors[j];
            if (f.power > 0)
                continue;
            *t = term_multiply(g, *t, term_of(g, f.base));
            *other = term_multiply(g, *other, term_of(g, f.base));
            clear_fractions(g, t, other);
            return;
        }
    for (size_t i = 0; i < (*t)->count; i++) {
        double coefficient = (*t)->products[i].coefficient;
        int divisor = 1;
        while (divisor < MOST_DIVISOR && fmod(coefficient * divisor, 1) != 0)
            divisor++;
        *t = term_times(g, *t, divisor);
        *other = term_times(g, *other, divisor);
    }
}

const term *term_cover(algebra *g, const term *a, const term *b) {
    clear_fractions(g, &a, &b);
    clear_fractions(g, &b, &a);
    return term_operate(g, "ceil_div", a, b, NULL);
}

static const term *drop_remainder(algebra *g, atom *x, void *context) {
    term_list *assumed = context;
    if (!atom_is_operation(x, "// ceil_div %") || atom_varies(x))
        return NULL;
    const term *a = x->operands[0], *b = x->operands[1], *quotient = term_ratio(g, a, b);
    if (!quotient || fmod(term_value(g, a), term_value(g, b)) != 0)
        return NULL;
    a = quotient;
    b = term_number(g, 1);
    clear_fractions(g, &a, &b);
    if (assumed)
        LIST_ADD(g->w, *assumed,
                 term_c_operator(g, "==", term_c_operator(g, "%", a, b), term_number(g, 0)));
    return atom_is_operation(x, "%") ? term_number(g, 0) : quotient;
}

const term *term_without_remainders(algebra *g, const term *t, term_list *assumed) {
    /* A rewrite may bring out a division that it has not seen, as in ceil_div(a, b) - 1. */
    const term *once = term_rewrite(g, term_settle(g, t), drop_remainder, assumed);
    return term_rewrite(g, once, drop_remainder, assumed);
}

static const term *as_fraction(algebra *g, atom *x, void *context) {
    (void)context;
    if (!atom_is_operation(x, "//") || !x->operands[0]->varies || x->operands[1]->varies)
        return NULL;
    return term_ratio(g, x->operands[0], x->operands[1]);
}

const term *term_linear(algebra *g, const term *t) {
    return term_rewrite(g, term_settle(g, t), as_fraction, NULL);
}
