#include "tuner/draft/algebra/operations.h"

#include "base/hash.h"
#include "tuner/draft/syntax/parse.h"

#include <math.h>
#include <string.h>

static bool is(const char *name, const char *spelling) {
    return strcmp(name, spelling) == 0;
}

bool atom_is_operation(const atom *a, const char *names) {
    return a->kind == ATOM_OPERATION && word_is_among(a->name, names);
}

atom *term_operation(const term *t, const char *name) {
    atom *a = term_atom(t);
    return a && atom_is_operation(a, name) ? a : NULL;
}

static double compute(const char *name, const double x[3]) {
    static const struct {
        const char *name;
        double (*of_one)(double);
    } functions[] = {
        {"int", trunc}, {"ceil", ceil}, {"floor", floor}, {"sqrt", sqrt}, {"log2", log2}};
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (is(name, functions[i].name))
            return functions[i].of_one(x[0]);
    if (isnan(x[0]) || isnan(x[1]))
        return NAN;
    if (word_is_among(name, "/ // ceil_div")) {
        double quotient = x[0] / x[1];
        if (is(name, "/"))
            return quotient;
        return is(name, "//") ? floor(quotient) : ceil(quotient);
    }
    if (word_is_among(name, "min max"))
        return is(name, "min") ? fmin(x[0], x[1]) : fmax(x[0], x[1]);
    if (word_is_among(name, "and or"))
        return whole_operation(is(name, "and") ? "&&" : "||", x[0], x[1]);
    if (is(name, "if"))
        return x[0] != 0 ? x[1] : x[2];
    if (is(name, "pow")) {
        double power = pow(x[0], x[1]);
        return fabs(power) < 0x1p63 ? power : NAN; /* a space's own pow() refuses more */
    }
    return is(name, "not") ? x[0] == 0 : whole_operation(name, x[0], x[1]);
}

static const term *make_operation(algebra *g, const char *name, const term *const operands[3]) {
    uint64_t key = hash_string(0, name);
    bool is_real = word_is_among(name, "/ sqrt log2"), all_numbers = true;
    double numbers[3] = {0};
    for (size_t i = 0; i < 3 && operands[i]; i++) {
        key = hash_bytes(key, &operands[i]->hash, sizeof operands[i]->hash);
        is_real |= operands[i]->is_real && word_is_among(name, "min max if pow");
        all_numbers &= term_is_number(operands[i]);
        numbers[i] = term_constant(operands[i]);
    }
    if (all_numbers)
        return term_as_real(g, term_number(g, compute(name, numbers)), is_real);
    atom *a = map_get(g->operations, key);
    if (!a) {
        a = atom_create(g, ATOM_OPERATION, name);
        memcpy(a->operands, operands, sizeof a->operands);
        a->is_real = is_real;
        work_put(g->w, g->operations, key, a);
    }
    return term_of(g, a);
}

static const term *exact_quotient(algebra *g, const term *a, const term *b) {
    const term *quotient = term_equal(a, b) ? term_number(g, 1) : term_ratio(g, a, b);
    return quotient && term_is_whole(quotient) ? quotient : NULL;
}

/* (a + b - 1) / b, and (a - 1) / b for the + 1 that follows it. */
static const term *simplify_division(algebra *g, const term *a, const term *b) {
    if (a->varies || term_is_number(a))
        return NULL;
    const term *without_divisor = term_plus(g, term_subtract(g, a, b), 1);
    if (without_divisor->count < a->count)
        return term_operate(g, "ceil_div", without_divisor, b, NULL);
    if (term_constant(a) == -1)
        return term_plus(g, term_operate(g, "ceil_div", term_plus(g, a, 1), b, NULL), -1);
    return NULL;
}

static const term *simplify_rounding(algebra *g, const char *name, const term *a) {
    const atom *quotient = term_operation(a, "/");
    if (quotient && term_is_whole(quotient->operands[0]) && term_is_whole(quotient->operands[1]))
        return term_operate(g, is(name, "ceil") ? "ceil_div" : "//",
                            term_as_real(g, quotient->operands[0], false),
                            term_as_real(g, quotient->operands[1], false), NULL);
    atom_list atoms = term_atoms(g, a);
    bool is_whole = term_is_whole(a);
    for (size_t i = 0; i < atoms.count; i++)
        is_whole &= !atoms.items[i]->is_real;
    return is_whole ? term_as_real(g, a, false) : NULL;
}

/* `a % b ? a / b + 1 : a / b` and its like, as a sum in which the quotient cancels. */
static const term *simplify_choice(algebra *g, const term *test, const term *yes, const term *no) {
    if (term_is_number(test))
        return term_constant(test) != 0 ? yes : no;
    if (term_equal(yes, no))
        return yes;
    const atom *op = term_operation(test, "not == < %");
    if (op && atom_is_operation(op, "not"))
        return term_operate(g, "if", op->operands[0], no, yes);
    if (op && atom_is_operation(op, "==") && !op->operands[1]->count)
        return term_operation(op->operands[0], "%") ? simplify_choice(g, op->operands[0], no, yes)
                                                    : NULL;
    if (op && atom_is_operation(op, "<") && !op->operands[0]->count)
        op = term_operation(op->operands[1], "%");
    if (!op || !atom_is_operation(op, "%") || test->varies || !term_equal(yes, term_plus(g, no, 1)))
        return NULL;
    const term *up = term_operate(g, "ceil_div", op->operands[0], op->operands[1], NULL);
    const term *down = term_operate(g, "//", op->operands[0], op->operands[1], NULL);
    return term_add(g, no, term_subtract(g, up, down));
}

static const term *simplify(algebra *g, const char *name, const term *a, const term *b,
                            const term *c) {
    const term *quotient = word_is_among(name, "// ceil_div %") ? exact_quotient(g, a, b) : NULL;
    if (quotient)
        return is(name, "%") ? term_number(g, 0) : quotient;
    if (is(name, "//"))
        return simplify_division(g, a, b);
    if (word_is_among(name, "int ceil floor"))
        return simplify_rounding(g, name, a);
    if (is(name, "if"))
        return simplify_choice(g, a, b, c);
    if (word_is_among(name, "== <=") && term_equal(a, b))
        return term_number(g, 1);
    if (word_is_among(name, "min max") && term_is_number(term_subtract(g, a, b)))
        return (term_constant(a) < term_constant(b)) == is(name, "min") ? a : b;
    return NULL;
}

const term *term_operate(algebra *g, const char *name, const term *a, const term *b,
                         const term *c) {
    const term *simpler = simplify(g, name, a, b, c);
    return simpler ? simpler : make_operation(g, name, (const term *const[]){a, b, c});
}

static const term *shift(algebra *g, const char *sign, const term *a, const term *b) {
    const term *scale = term_operate(g, "pow", term_number(g, 2), b, NULL);
    return *sign == '<' ? term_multiply(g, a, scale) : term_operate(g, "//", a, scale, NULL);
}

const term *term_c_operator(algebra *g, const char *sign, const term *a, const term *b) {
    if (word_is_among(sign, "+ -"))
        return *sign == '+' ? term_add(g, a, b) : term_subtract(g, a, b);
    if (is(sign, "*"))
        return term_multiply(g, a, b);
    if (is(sign, "/") && (a->is_real || b->is_real))
        return term_operate(g, "/", a, b, NULL);
    if (term_is_number(a) && term_is_number(b))
        return term_number(g, whole_operation(sign, term_constant(a), term_constant(b)));
    if (word_is_among(sign, "<< >>"))
        return shift(g, sign, a, b);
    if (word_is_among(sign, "> >="))
        return term_operate(g, sign[1] ? "<=" : "<", b, a, NULL);
    if (is(sign, "!="))
        return term_operate(g, "not", term_operate(g, "==", a, b, NULL), NULL, NULL);
    if (word_is_among(sign, "&& ||"))
        return term_operate(g, *sign == '&' ? "and" : "or", a, b, NULL);
    if (word_is_among(sign, "/ % & < <= =="))
        return term_operate(g, is(sign, "/") ? "//" : sign, a, b, NULL);
    return term_unknown(g);
}

static const term *rewrite_atom(algebra *g, atom *a, atom_rule *rule, void *context) {
    const term *result = term_of(g, a);
    if (a->kind == ATOM_OPERATION) {
        const term *operands[3] = {term_rewrite(g, a->operands[0], rule, context)};
        for (size_t i = 1; i < 3 && a->operands[i]; i++)
            operands[i] = term_rewrite(g, a->operands[i], rule, context);
        result = term_operate(g, a->name, operands[0], operands[1], operands[2]);
        a = term_atom(result);
        if (!a || a->kind != ATOM_OPERATION)
            return result;
    }
    const term *replacement = rule(g, a, context);
    return replacement ? replacement : result;
}

static const term *times_power(algebra *g, const term *scaled, const term *base, int power) {
    for (; power > 0; power--)
        scaled = term_multiply(g, scaled, base);
    for (; power < 0; power++) {
        const term *quotient = term_ratio(g, scaled, base);
        scaled = quotient ? quotient : term_operate(g, "ceil_div", scaled, base, NULL);
    }
    return scaled;
}

const term *term_rewrite(algebra *g, const term *t, atom_rule *rule, void *context) {
    const term *sum = term_number(g, 0);
    for (const product *p = t->products; p < t->products + t->count; p++) {
        const term *part = term_number(g, p->coefficient);
        for (const factor *f = p->factors; f && f < p->factors + p->count; f++)
            part = times_power(g, part, rewrite_atom(g, f->base, rule, context), f->power);
        sum = term_add(g, sum, part);
    }
    return term_as_real(g, sum, t->is_real);
}

typedef struct replacement_rule {
    const atom *old;
    const term *replacement;
} replacement_rule;

static const term *replace_one(algebra *g, atom *a, void *context) {
    (void)g;
    const replacement_rule *rule = context;
    return a == rule->old ? rule->replacement : NULL;
}

const term *term_replace(algebra *g, const term *t, atom *old, const term *replacement) {
    if (!term_mentions(t, old))
        return t;
    return term_rewrite(g, t, replace_one, &(replacement_rule){old, replacement});
}

static const term *write_out(algebra *g, atom *a, void *context) {
    (void)context;
    if (a->formula && a->settled_at != g->epoch) {
        a->settled = term_settle(g, a->formula);
        a->settled_at = g->epoch;
    }
    return a->formula ? a->settled : NULL;
}

const term *term_settle(algebra *g, const term *t) {
    return term_rewrite(g, t, write_out, NULL);
}

static double settled_value(const term *t);

static double atom_value(const atom *a) {
    if (a->kind != ATOM_OPERATION)
        return a->kind == ATOM_SYMBOL ? a->sample : NAN;
    double operands[3] = {0};
    for (size_t i = 0; i < 3 && a->operands[i]; i++)
        operands[i] = settled_value(a->operands[i]);
    return compute(a->name, operands);
}

static double settled_value(const term *t) {
    double sum = 0;
    for (const product *p = t->products; p < t->products + t->count; p++) {
        double above = p->coefficient, below = 1;
        for (size_t i = 0; i < p->count; i++)
            if (p->factors[i].power > 0)
                above *= pow(atom_value(p->factors[i].base), p->factors[i].power);
            else
                below *= pow(atom_value(p->factors[i].base), -p->factors[i].power);
        sum += above / below;
    }
    return sum;
}

double term_value(algebra *g, const term *t) {
    return settled_value(term_settle(g, t));
}
