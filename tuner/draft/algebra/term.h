/* Terms: the numbers of a program as polynomials in what is not known yet. Equal polynomials are
 * spelt alike, so `(a + 1) * b - b` is `a * b`. Terms are immutable. */
#pragma once

#include "tuner/draft/workspace.h"

typedef enum atom_kind {
    ATOM_SYMBOL,    /* a named number that is the same for all threads */
    ATOM_THREAD,    /* a thread's place in its block */
    ATOM_BLOCK,     /* a block's place in the grid */
    ATOM_COUNTER,   /* changes from pass to pass of a loop */
    ATOM_LOADED,    /* read from a buffer */
    ATOM_UNKNOWN,   /* could not be followed */
    ATOM_OPERATION, /* `name` applied to `operands`, where the result is no polynomial */
} atom_kind;

typedef struct atom {
    atom_kind kind;
    size_t id; /* an atom is made after those that it is defined by */
    const char *name;
    const struct term *operands[3];
    const struct term *least, *most; /* of an atom that varies; NULL where not known */
    const struct term *formula;      /* what a symbol stands for, or NULL; see symbol_define() */
    double sample;                   /* a symbol's value, where it has no formula */
    bool is_real;
    bool is_guessed; /* the source does not give the symbol's value */
    void *owner;     /* for the code that made the atom */

    const struct term *settled; /* holds while `settled_at` is the algebra's `epoch` */
    size_t settled_at;
} atom;

enum { MOST_FACTORS = 8, MOST_PRODUCTS = 48 };

typedef struct factor {
    atom *base;
    int power; /* below 0 where a division is taken to leave no remainder */
} factor;

typedef struct product {
    double coefficient;
    size_t count;
    const factor *factors; /* by rising id */
} product;

typedef struct term {
    const product *products;
    size_t count;
    uint64_t hash;
    size_t weight, depth; /* of its tree. A term that grows too large becomes unknown. */
    bool varies;          /* it has an atom that is no symbol, or an operation on one */
    bool is_real, is_guessed;
} term;

typedef struct algebra {
    workspace *w;
    map *operations;
    size_t atom_count, epoch;
} algebra;

typedef LIST_OF(const term *) term_list;
typedef LIST_OF(atom *) atom_list;

algebra *algebra_create(workspace *w);
atom *atom_create(algebra *g, atom_kind kind, const char *name);
bool atom_varies(const atom *a);
/* Makes a symbol stand for `formula`, or for itself again if that is NULL. A formula that holds the
 * symbol itself is passed over. */
void symbol_define(algebra *g, atom *symbol, const term *formula);

const term *term_number(algebra *g, double number);
const term *term_of(algebra *g, atom *a);
const term *term_unknown(algebra *g);
/* The same value, as a C float or as an integer. Nothing is rounded. */
const term *term_as_real(algebra *g, const term *t, bool is_real);
const term *term_of_product(algebra *g, const product *p);
const term *term_add(algebra *g, const term *a, const term *b);
const term *term_subtract(algebra *g, const term *a, const term *b);
const term *term_multiply(algebra *g, const term *a, const term *b);
const term *term_plus(algebra *g, const term *a, double number);
const term *term_times(algebra *g, const term *a, double number);
/* a / b with no rounding. NULL unless `b` is one product. */
const term *term_ratio(algebra *g, const term *a, const term *b);

bool term_equal(const term *a, const term *b);
bool term_is_number(const term *t);
/* The part that has no atom. */
double term_constant(const term *t);
/* The atom, if the term is one and no more; else NULL. */
atom *term_atom(const term *t);
/* Whether it has no fraction and no negative power. */
bool term_is_whole(const term *t);
/* The power of `a` in a product, which may be 0. */
int product_power(const product *p, const atom *a);
/* The q of t = q * a + r, where r has no factor `a`. Operations are not looked into. */
const term *term_coefficient(algebra *g, const term *t, atom *a);
/* The products that do not vary. */
const term *term_uniform_part(algebra *g, const term *t);

/* Adds those of its atoms that the list lacks, those inside operations too. */
void term_list_atoms(algebra *g, const term *t, atom_list *out);
atom_list term_atoms(algebra *g, const term *t);
bool term_mentions(const term *t, const atom *a);
bool atom_list_has(atom_list list, const atom *a);
