/* The functions that expressions may call. The parser has checked the number of arguments. */
#include "tuner/space/expr_tree.h"

#include <math.h>
#include <string.h>

static bool need_number(evaluation *ev, value v) {
    return value_is_number(v) || fail_input(ev->err, "it needs a number");
}

static bool need_list(evaluation *ev, value v) {
    return v.kind == VALUE_LIST ? expr_spend(ev, v.count) : fail_input(ev->err, "it needs a list");
}

static bool extreme(evaluation *ev, expr_op better, const value *args, size_t count, value *out) {
    if (count == 1) {
        if (!need_list(ev, args[0]))
            return false;
        count = args[0].count;
        args = args[0].items;
    }
    if (count == 0)
        return fail_input(ev->err, "the list is empty");
    *out = args[0];
    for (size_t i = 1; i < count; i++) {
        value wins;
        if (!expr_apply(ev, better, args[i], *out, &wins))
            return false;
        *out = wins.integer ? args[i] : *out;
    }
    return true;
}

static bool to_integer(evaluation *ev, double (*rounding)(double), value v, value *out) {
    if (!need_number(ev, v))
        return false;
    if (v.kind == VALUE_REAL && !(fabs(v.real) < 0x1p63))
        return fail_input(ev->err, "the result needs more than 64 bits");
    *out = v.kind == VALUE_INT ? v : value_int((int64_t)rounding(v.real));
    return true;
}

static bool to_real(evaluation *ev, double (*function)(double), value v, value *out) {
    if (!need_number(ev, v))
        return false;
    *out = value_real(function ? function(value_number(v)) : value_number(v));
    return isfinite(out->real) || fail_input(ev->err, "it has no value for %g", value_number(v));
}

/* any() looks for a true item, all() for a false one. */
static bool look_for(evaluation *ev, bool truth, value list, value *out) {
    if (!need_list(ev, list))
        return false;
    bool found = false;
    for (size_t i = 0; i < list.count; i++)
        found |= value_truth(list.items[i]) == truth;
    *out = value_int(found == truth);
    return true;
}

#define FUNCTION(name)                                                                             \
    static bool call_##name(evaluation *ev, const value *args,                                     \
                            __attribute__((unused)) size_t count, value *out)

FUNCTION(min) {
    return extreme(ev, OP_LESS, args, count, out);
}

FUNCTION(max) {
    return extreme(ev, OP_GREATER, args, count, out);
}

FUNCTION(any) {
    return look_for(ev, true, args[0], out);
}

FUNCTION(all) {
    return look_for(ev, false, args[0], out);
}

FUNCTION(int) {
    return to_integer(ev, trunc, args[0], out);
}

FUNCTION(round) {
    return to_integer(ev, nearbyint, args[0], out);
}

FUNCTION(ceil) {
    return to_integer(ev, ceil, args[0], out);
}

FUNCTION(floor) {
    return to_integer(ev, floor, args[0], out);
}

FUNCTION(float) {
    return to_real(ev, NULL, args[0], out);
}

FUNCTION(exp) {
    return to_real(ev, exp, args[0], out);
}

FUNCTION(sqrt) {
    return to_real(ev, sqrt, args[0], out);
}

FUNCTION(log2) {
    return to_real(ev, log2, args[0], out);
}

FUNCTION(pow) {
    return expr_apply(ev, OP_POWER, args[0], args[1], out);
}

FUNCTION(abs) {
    return need_number(ev, args[0]) &&
           expr_apply(ev, OP_MULTIPLY, args[0], value_int(value_number(args[0]) < 0 ? -1 : 1), out);
}

FUNCTION(ceil_div) {
    value negated;
    return expr_apply(ev, OP_SUBTRACT, value_int(0), args[0], &negated) &&
           expr_apply(ev, OP_FLOOR_DIVIDE, negated, args[1], &negated) &&
           expr_apply(ev, OP_SUBTRACT, value_int(0), negated, out);
}

FUNCTION(list) {
    *out = args[0];
    return need_list(ev, args[0]);
}

FUNCTION(len) {
    *out = value_int(args[0].count);
    return need_list(ev, args[0]);
}

FUNCTION(sum) {
    bool ok = need_list(ev, args[0]);
    *out = value_int(0);
    for (size_t i = 0; ok && i < args[0].count; i++)
        ok = expr_apply(ev, OP_ADD, *out, args[0].items[i], out);
    return ok;
}

FUNCTION(range) {
    for (size_t i = 0; i < count; i++)
        if (args[i].kind != VALUE_INT)
            return fail_input(ev->err, "it needs integers");
    int64_t start = count > 1 ? args[0].integer : 0, stop = args[count > 1].integer;
    int64_t stride = count > 2 ? args[2].integer : 1;
    if (stride == 0)
        return fail_input(ev->err, "the step is 0");
    uint64_t span =
        stride > 0 ? (uint64_t)stop - (uint64_t)start : (uint64_t)start - (uint64_t)stop;
    uint64_t step = stride > 0 ? (uint64_t)stride : -(uint64_t)stride;
    bool empty = stride > 0 ? start >= stop : start <= stop;
    value *items = expr_new_list(ev, empty ? 0 : (span - 1) / step + 1, out);
    for (uint64_t i = 0; items && i < out->count; i++)
        items[i] = value_int((int64_t)((uint64_t)start + i * (uint64_t)stride));
    return items;
}

static const expr_function FUNCTIONS[] = {
    {"min", 1, SIZE_MAX, call_min},    {"max", 1, SIZE_MAX, call_max},
    {"abs", 1, 1, call_abs},           {"sum", 1, 1, call_sum},
    {"len", 1, 1, call_len},           {"any", 1, 1, call_any},
    {"all", 1, 1, call_all},           {"int", 1, 1, call_int},
    {"float", 1, 1, call_float},       {"round", 1, 1, call_round},
    {"range", 1, 3, call_range},       {"list", 1, 1, call_list},
    {"ceil", 1, 1, call_ceil},         {"floor", 1, 1, call_floor},
    {"ceil_div", 2, 2, call_ceil_div}, {"exp", 1, 1, call_exp},
    {"sqrt", 1, 1, call_sqrt},         {"log2", 1, 1, call_log2},
    {"pow", 2, 2, call_pow},
};

const expr_function *expr_find_function(const char *name, kerf_error *err) {
    const char *names[COUNT_OF(FUNCTIONS)],
        *bare = strncmp(name, "math.", 5) == 0 ? name + 5 : name;
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        if (strcmp(bare, names[i] = FUNCTIONS[i].name) == 0)
            return &FUNCTIONS[i];
    error_set(err, KERF_BAD_INPUT, "unknown function \"%s\"", name);
    error_suggest(err, bare, names, COUNT_OF(names));
    return NULL;
}
