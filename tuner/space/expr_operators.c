/* The binary operators, with Python's results. Where Python would go past 64 bits, an error. */
#include "tuner/space/expr_tree.h"

#include <math.h>
#include <string.h>

static bool fail_overflow(evaluation *ev) {
    return fail_input(ev->err, "the result needs more than 64 bits");
}

static bool integer_power(int64_t base, int64_t exponent, int64_t *out) {
    for (*out = 1; exponent; exponent >>= 1)
        if (((exponent & 1) && __builtin_mul_overflow(*out, base, out)) ||
            (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
            return false;
    return true;
}

static bool divide_integers(evaluation *ev, expr_op op, int64_t a, int64_t b, int64_t *out) {
    if (b == 0)
        return fail_input(ev->err, "division by zero");
    if (b == -1)
        return !__builtin_mul_overflow(a, op == OP_MODULO ? 0 : -1, out) || fail_overflow(ev);
    bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
    *out = op == OP_MODULO ? a % b + (rounded_up ? b : 0) : a / b - rounded_up;
    return true;
}

static bool shift(evaluation *ev, expr_op op, int64_t a, int64_t b, int64_t *out) {
    if (b < 0)
        return fail_input(ev->err, "a shift by a negative count");
    *out = a >> (b < 63 ? b : 63);
    return op == OP_SHIFT_RIGHT || a == 0 ||
           (b < 63 && !__builtin_mul_overflow(a, INT64_C(1) << b, out)) || fail_overflow(ev);
}

static bool apply_integers(evaluation *ev, expr_op op, int64_t a, int64_t b, int64_t *out) {
    switch (op) {
    case OP_ADD:
        return !__builtin_add_overflow(a, b, out) || fail_overflow(ev);
    case OP_SUBTRACT:
        return !__builtin_sub_overflow(a, b, out) || fail_overflow(ev);
    case OP_MULTIPLY:
        return !__builtin_mul_overflow(a, b, out) || fail_overflow(ev);
    case OP_POWER:
        return integer_power(a, b, out) || fail_overflow(ev);
    case OP_FLOOR_DIVIDE:
    case OP_MODULO:
        return divide_integers(ev, op, a, b, out);
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        return shift(ev, op, a, b, out);
    default:
        *out = op == OP_BIT_AND ? a & b : op == OP_BIT_OR ? a | b : a ^ b;
        return true;
    }
}

static bool divide_reals(evaluation *ev, expr_op op, double a, double b, double *out) {
    if (b == 0)
        return fail_input(ev->err, "division by zero");
    if (op == OP_DIVIDE) {
        *out = a / b;
        return true;
    }
    double rest = fmod(a, b);
    bool rounded_up = rest != 0 && (rest < 0) != (b < 0);
    *out = op == OP_MODULO ? rest + (rounded_up ? b : 0) : round((a - rest) / b) - rounded_up;
    return true;
}

static bool apply_reals(evaluation *ev, expr_op op, double a, double b, double *out) {
    if (op >= OP_BIT_AND)
        return fail_input(ev->err, "a bit operator needs integers");
    if (op >= OP_DIVIDE && op <= OP_MODULO)
        return divide_reals(ev, op, a, b, out);
    *out = op == OP_ADD ? a + b : op == OP_SUBTRACT ? a - b : op == OP_MULTIPLY ? a * b : pow(a, b);
    return op != OP_POWER || isfinite(*out) || fail_input(ev->err, "%g ** %g has no value", a, b);
}

/* What it costs to compare `v`, whose lists may hold one another many times over. */
static bool spend_on(evaluation *ev, value v) {
    if (v.kind != VALUE_LIST)
        return v.kind != VALUE_STRING || expr_spend(ev, strlen(v.string) / 16);
    for (size_t i = 0; i < v.count; i++)
        if (!spend_on(ev, v.items[i]))
            return false;
    return expr_spend(ev, v.count);
}

static bool compare(evaluation *ev, expr_op op, value a, value b, value *out) {
    bool less, equal, greater;
    if (a.kind == VALUE_INT && b.kind == VALUE_INT) {
        less = a.integer < b.integer, equal = a.integer == b.integer,
        greater = b.integer < a.integer;
    } else if (value_is_number(a) && value_is_number(b)) {
        long double x = a.kind == VALUE_INT ? (long double)a.integer : a.real;
        long double y = b.kind == VALUE_INT ? (long double)b.integer : b.real;
        less = x < y, equal = x == y, greater = y < x;
    } else if (!spend_on(ev, a)) {
        return false;
    } else if (a.kind == VALUE_STRING && b.kind == VALUE_STRING) {
        int order = strcmp(a.string, b.string);
        less = order < 0, equal = order == 0, greater = 0 < order;
    } else if (op == OP_EQUAL || op == OP_NOT_EQUAL) {
        less = greater = false, equal = value_equal(a, b);
    } else {
        return fail_input(ev->err, "only two numbers or two strings can be ordered");
    }
    const bool results[] = {equal, !equal, less, less || equal, greater, greater || equal};
    *out = value_int(results[op - OP_EQUAL]);
    return true;
}

static bool contains(evaluation *ev, expr_op op, value item, value list, value *out) {
    bool found = false, substring = item.kind == VALUE_STRING && list.kind == VALUE_STRING;
    if (!substring && list.kind != VALUE_LIST)
        return fail_input(ev->err, "`in` needs a list");
    if (!spend_on(ev, list))
        return false;
    for (size_t i = 0; !substring && !found && i < list.count; i++)
        found = value_equal(item, list.items[i]);
    *out =
        value_int((substring ? strstr(list.string, item.string) != NULL : found) == (op == OP_IN));
    return true;
}

static bool take_item(evaluation *ev, value list, value index, value *out) {
    if (list.kind != VALUE_LIST || index.kind != VALUE_INT)
        return fail_input(ev->err, "indexing needs a list and an integer");
    int64_t at = index.integer < 0 ? index.integer + list.count : index.integer;
    if (at < 0 || at >= list.count)
        return fail_input(ev->err, "index %lld is outside the list", (long long)index.integer);
    *out = list.items[at];
    return true;
}

static bool apply_sequences(evaluation *ev, expr_op op, value a, value b, value *out) {
    if (op == OP_ADD && a.kind == VALUE_STRING && b.kind == VALUE_STRING) {
        if (!expr_spend(ev, strlen(a.string) + strlen(b.string)))
            return false;
        *out = value_string(arena_printf(ev->memory, "%s%s", a.string, b.string));
        return out->string || fail_memory(ev->err);
    }
    if (op == OP_MULTIPLY && a.kind == VALUE_INT && b.kind == VALUE_LIST)
        return apply_sequences(ev, op, b, a, out);
    bool joins = op == OP_ADD && b.kind == VALUE_LIST;
    if (a.kind != VALUE_LIST || !(joins || (op == OP_MULTIPLY && b.kind == VALUE_INT)))
        return fail_input(ev->err, "arithmetic needs numbers");
    uint64_t copies = joins ? 1 : b.integer < 0 ? 0 : b.integer > INT32_MAX ? INT32_MAX : b.integer;
    uint64_t from_a = copies * a.count, total = from_a + (joins ? b.count : 0);
    value *items = expr_new_list(ev, total, out);
    for (size_t i = 0; items && i < total; i++)
        items[i] = i < from_a ? a.items[i % a.count] : b.items[i - from_a];
    return items;
}

bool expr_apply(evaluation *ev, expr_op op, value a, value b, value *out) {
    if (op >= OP_EQUAL)
        return compare(ev, op, a, b, out);
    if (op >= OP_IN)
        return contains(ev, op, a, b, out);
    if (op == OP_INDEX)
        return take_item(ev, a, b, out);
    if (a.kind == VALUE_INT && b.kind == VALUE_INT && op != OP_DIVIDE &&
        (op != OP_POWER || b.integer >= 0)) {
        *out = value_int(0);
        return apply_integers(ev, op, a.integer, b.integer, &out->integer);
    }
    if (!value_is_number(a) || !value_is_number(b))
        return apply_sequences(ev, op, a, b, out);
    *out = value_real(0);
    return apply_reals(ev, op, value_number(a), value_number(b), &out->real);
}
