/* How large an index can get, given the tests that guard it. Every atom is taken to be 0 or more
 * where a sign matters. */
#pragma once

#include "tuner/draft/algebra/operations.h"

/* Something known at a place in a program. NULL is the empty list. */
typedef struct fact {
    const term *at_most_zero;
    const struct fact *next;
} fact;

/* Adds what follows if `test` comes out as `truth`. */
const fact *facts_assume(algebra *g, const fact *known, const term *test, bool truth);

bool term_is_positive(algebra *g, const term *t);
/* A term that does not vary and is at least `t`, settled; NULL if none is found. Of several, the
 * least for the symbols' samples. */
const term *bound_above(algebra *g, const term *t, const fact *known);
const term *bound_below(algebra *g, const term *t, const fact *known);
/* For the samples. `t` is not 0. */
const term *term_largest_product(algebra *g, const term *t);
/* One that is at least both. Either may be NULL, which gives the other. */
const term *bound_larger(algebra *g, const term *a, const term *b);

/* Takes each division that leaves no remainder for the samples to leave none at all, so that
 * ceil_div(n, B) * B is n. Adds those conditions to `assumed`, unless it is NULL. */
const term *term_without_remainders(algebra *g, const term *t, term_list *assumed);
/* Settled, and with a varying quotient as a fraction, so that an index shows its coefficients. */
const term *term_linear(algebra *g, const term *t);
/* a / b, rounded up, where both may hold fractions. */
const term *term_cover(algebra *g, const term *a, const term *b);
