/* What can be done to terms beyond sums and products. */
#pragma once

#include "tuner/draft/algebra/term.h"

/* `name` is one of these, with as many operands as it takes and NULL for the rest:
 *   // ceil_div % & min max pow     on whole numbers
 *   / int ceil floor sqrt log2      on reals
 *   < <= == and or not if           conditions; `if` takes the condition first
 * The result is simplified, so that the usual ways of rounding a quotient up become ceil_div. */
const term *term_operate(algebra *g, const char *name, const term *a, const term *b, const term *c);
/* C's binary operator `sign`. */
const term *term_c_operator(algebra *g, const char *sign, const term *a, const term *b);
/* The atom, if the term is that operation and no more; else NULL. */
atom *term_operation(const term *t, const char *name);
bool atom_is_operation(const atom *a, const char *names);

/* What an atom is to become, or NULL to keep it. An operation's operands are replaced first. */
typedef const term *atom_rule(algebra *g, atom *a, void *context);
const term *term_rewrite(algebra *g, const term *t, atom_rule *rule, void *context);
const term *term_replace(algebra *g, const term *t, atom *old, const term *replacement);
/* With every symbol that has a formula written out. */
const term *term_settle(algebra *g, const term *t);
/* Its value for the symbols' samples. NaN if it varies. */
double term_value(algebra *g, const term *t);
/* As an expression of a space, with each symbol under its name. It is settled, and does not vary.
 */
const char *term_print(algebra *g, const term *t);
