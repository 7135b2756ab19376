/* Terms as the expressions of a space. */
#include "tuner/draft/algebra/operations.h"
#include "tuner/draft/syntax/tokens.h"

#include <math.h>
#include <stdlib.h>

/* How tightly an expression holds together, as in Python. */
typedef enum binding { CHOICE, LOGIC, COMPARISON, BITS, SUM, PRODUCT, SINGLE } binding;

typedef struct printed {
    const char *text;
    binding holds;
} printed;

static printed print_term(algebra *g, const term *t);

static const char *at_least(algebra *g, printed p, binding needed) {
    return p.holds >= needed ? p.text : work_printf(g->w, "(%s)", p.text);
}

static binding binding_of(const atom *a) {
    if (atom_is_operation(a, "/ // %"))
        return PRODUCT;
    if (atom_is_operation(a, "< <= =="))
        return COMPARISON;
    if (atom_is_operation(a, "&"))
        return BITS;
    return atom_is_operation(a, "and or") ? LOGIC : SINGLE;
}

static printed print_atom(algebra *g, const atom *a) {
    if (a->kind != ATOM_OPERATION)
        return (printed){a->name, SINGLE};
    printed parts[3] = {{"", SINGLE}, {"", SINGLE}, {"", SINGLE}};
    for (size_t i = 0; i < 3 && a->operands[i]; i++)
        parts[i] = print_term(g, a->operands[i]);
    if (atom_is_operation(a, "if"))
        return (printed){work_printf(g->w, "%s if %s else %s", at_least(g, parts[1], LOGIC),
                                     at_least(g, parts[0], LOGIC), parts[2].text),
                         CHOICE};
    if (atom_is_operation(a, "not"))
        return (printed){work_printf(g->w, "not %s", at_least(g, parts[0], COMPARISON)), LOGIC};
    binding holds = binding_of(a);
    if (holds == SINGLE)
        return (printed){work_printf(g->w, "%s(%s%s%s)", a->name, parts[0].text,
                                     a->operands[1] ? ", " : "", parts[1].text),
                         SINGLE};
    binding inner = holds == BITS ? SINGLE : holds + 1;
    const char *left = at_least(g, parts[0], holds == PRODUCT ? PRODUCT : inner);
    return (printed){work_printf(g->w, "%s %s %s", left, a->name, at_least(g, parts[1], inner)),
                     holds};
}

/* The factors whose powers have that sign, times `number`. */
static printed print_factors(algebra *g, const product *p, int sign, double number) {
    string_list parts = {0};
    printed last = {work_printf(g->w, "%s", number_text(number).string), SINGLE};
    if (number != 1)
        LIST_ADD(g->w, parts, last.text);
    for (size_t i = 0; i < p->count; i++)
        for (int power = sign * p->factors[i].power; power > 0; power--) {
            last = print_atom(g, p->factors[i].base);
            LIST_ADD(g->w, parts, at_least(g, last, SINGLE));
        }
    return parts.count <= 1 ? last : (printed){work_join(g->w, parts, " * "), PRODUCT};
}

/* Without its sign. A quotient is rounded up. */
static printed print_product(algebra *g, const product *p, bool is_real) {
    enum { MOST_DIVISOR = 65536 };
    double size = fabs(p->coefficient);
    int divisor = 1;
    while (!is_real && divisor < MOST_DIVISOR &&
           fabs(size * divisor - round(size * divisor)) > 1e-9)
        divisor++;
    printed above = print_factors(g, p, 1, is_real ? size : round(size * divisor));
    printed below = print_factors(g, p, -1, divisor);
    if (word_is_among(below.text, "1"))
        return above;
    return (printed){work_printf(g->w, "ceil_div(%s, %s)", above.text, below.text), SINGLE};
}

static printed print_term(algebra *g, const term *t) {
    printed sum = {"0", SINGLE};
    bool is_empty = true;
    for (int sign = 1; sign >= -1; sign -= 2)
        for (const product *p = t->products; p < t->products + t->count; p++) {
            if (p->coefficient * sign < 0)
                continue;
            printed part = print_product(g, p, t->is_real);
            if (is_empty && sign > 0)
                sum = part;
            else if (is_empty)
                sum = (printed){work_printf(g->w, "-%s", at_least(g, part, SINGLE)), SUM};
            else
                sum = (printed){work_printf(g->w, "%s %c %s", at_least(g, sum, SUM),
                                            sign > 0 ? '+' : '-', at_least(g, part, PRODUCT)),
                                SUM};
            is_empty = false;
        }
    return sum;
}

const char *term_print(algebra *g, const term *t) {
    return print_term(g, term_settle(g, t)).text;
}
