/* Walks the tree. */
#include "tuner/space/expr_tree.h"

#include <math.h>
#include <string.h>

static bool eval_branch(evaluation *ev, const expr_node *node, value *out);

/* Leaves are most of any tree, and counting a space evaluates millions. */
static inline bool eval(evaluation *ev, const expr_node *node, value *out) {
    if (node->op > OP_SLOT)
        return eval_branch(ev, node, out);
    *out = node->op == OP_SLOT ? ev->slots[node->slot] : node->literal;
    return out->kind != VALUE_UNSET ||
           fail_input(ev->err, "%s has no value here", node->literal.string);
}

bool expr_spend(evaluation *ev, uint64_t steps) {
    if (steps > EXPR_MAX_STEPS - ev->steps)
        return fail_input(ev->err, "its lists pass the limit of %d steps", EXPR_MAX_STEPS);
    ev->steps += steps;
    return true;
}

value *expr_new_list(evaluation *ev, uint64_t count, value *out) {
    if (!expr_spend(ev, count))
        return NULL;
    value *items = arena_array(ev->memory, count, sizeof *items);
    if (!items)
        return (void)fail_memory(ev->err), NULL;
    *out = (value){.kind = VALUE_LIST, .count = (uint32_t)count, .items = items};
    return items;
}

static bool eval_list(evaluation *ev, const expr_node *node, value *items) {
    for (size_t i = 0; i < node->operand_count; i++)
        if (!eval(ev, node->operands[i], &items[i]))
            return false;
    return true;
}

static bool eval_comprehension(evaluation *ev, const expr_node *node, value *out) {
    value list, outer = ev->locals[node->slot]; /* a `let` numbers its locals from 0 again */
    if (!eval(ev, node->operands[0], &list))
        return false;
    if (list.kind != VALUE_LIST)
        return fail_input(ev->err, "`for` needs a list");
    value *items = expr_new_list(ev, list.count, out);
    if (!items || !expr_spend(ev, (uint64_t)list.count * (node->terms - node->operands[0]->terms)))
        return false;
    out->count = 0;
    for (size_t i = 0; i < list.count; i++) {
        value keep = value_int(1);
        ev->locals[node->slot] = list.items[i];
        if (node->operand_count > 2 && !eval(ev, node->operands[2], &keep))
            return false;
        if (value_truth(keep) && !eval(ev, node->operands[1], &items[out->count++]))
            return false;
    }
    ev->locals[node->slot] = outer;
    return true;
}

static bool flatten(evaluation *ev, value lists, value *out) {
    uint64_t total = 0;
    for (size_t i = 0; i < lists.count; i++)
        total += lists.items[i].count;
    value *items = expr_new_list(ev, total, out);
    for (size_t i = 0, at = 0; items && i < lists.count; at += lists.items[i++].count)
        memcpy(items + at, lists.items[i].items, lists.items[i].count * sizeof *items);
    return items;
}

static bool eval_call(evaluation *ev, const expr_node *node, value *out) {
    const expr_node *list = node->operands[0];
    value few[4], many;
    value *args =
        list->operand_count <= COUNT_OF(few) ? few : expr_new_list(ev, list->operand_count, &many);
    if (!args || !eval_list(ev, list, args))
        return false;
    return node->function->call(ev, args, list->operand_count, out) ||
           fail_at(ev->err, "%s()", node->function->name);
}

static bool eval_branch(evaluation *ev, const expr_node *node, value *out) {
    value a, b, *items;
    switch (node->op) {
    case OP_LOCAL:
        *out = ev->locals[node->slot];
        return true;
    case OP_LIST:
        items = expr_new_list(ev, node->operand_count, out);
        return items && eval_list(ev, node, items);
    case OP_COMPREHENSION:
        return eval_comprehension(ev, node, out);
    case OP_FLATTEN:
        return eval(ev, node->operands[0], &a) && flatten(ev, a, out);
    case OP_CALL:
        return eval_call(ev, node, out);
    case OP_CHOICE:
        return eval(ev, node->operands[0], &a) &&
               eval(ev, node->operands[value_truth(a) ? 1 : 2], out);
    case OP_AND:
    case OP_OR:
        return eval(ev, node->operands[0], out) &&
               (value_truth(*out) == (node->op == OP_OR) || eval(ev, node->operands[1], out));
    case OP_NOT:
        if (!eval(ev, node->operands[0], &a))
            return false;
        *out = value_int(!value_truth(a));
        return true;
    default:
        return eval(ev, node->operands[0], &a) && eval(ev, node->operands[1], &b) &&
               expr_apply(ev, node->op, a, b, out);
    }
}

bool expr_eval(const expr *e, const value *slots, arena *memory, value *out, kerf_error *err) {
    evaluation ev = {.slots = slots, .memory = memory, .err = err};
    return eval(&ev, e->root, out) || fail_at(err, "\"%.120s\"", e->source);
}

bool expr_test(const expr *e, const value *slots, bool *out, kerf_error *err) {
    arena memory = {0};
    value result;
    bool ok = expr_eval(e, slots, &memory, &result, err);
    *out = ok && value_truth(result);
    arena_free(&memory);
    return ok;
}

static double shortfall(evaluation *ev, const expr_node *node) {
    const double hopeless = 1000;
    value a, b;
    if (node->op == OP_AND) {
        double first = shortfall(ev, node->operands[0]);
        return first + shortfall(ev, node->operands[1]);
    }
    if (node->op == OP_OR) {
        double first = shortfall(ev, node->operands[0]);
        return first ? fmin(first, shortfall(ev, node->operands[1])) : 0;
    }
    if (!eval(ev, node, &a))
        return hopeless;
    if (value_truth(a))
        return 0;
    if (node->op < OP_EQUAL || !eval(ev, node->operands[0], &a) || !eval(ev, node->operands[1], &b))
        return 1;
    double gap = fabs(value_number(a) - value_number(b));
    return isfinite(gap) ? 1 + log1p(gap) : 1;
}

double expr_shortfall(const expr *e, const value *slots) {
    arena memory = {0};
    kerf_error ignored;
    double result =
        shortfall(&(evaluation){.slots = slots, .memory = &memory, .err = &ignored}, e->root);
    arena_free(&memory);
    return result;
}

bool expr_number(const expr *e, const value *slots, value *out, kerf_error *err) {
    arena memory = {0};
    bool ok = expr_eval(e, slots, &memory, out, err);
    arena_free(&memory);
    return ok &&
           (value_is_number(*out) || fail_input(err, "\"%.120s\" gives no number", e->source));
}

bool expr_count(const expr *e, const value *slots, int64_t least, int64_t *out, kerf_error *err) {
    value result;
    if (!expr_number(e, slots, &result, err))
        return false;
    if (result.kind == VALUE_REAL)
        result = value_from_number(result.real);
    if (result.kind != VALUE_INT)
        return fail_input(
            err, "\"%.120s\" gives %g where a whole number is needed; use // or ceil_div()",
            e->source, result.real);
    if (result.integer < least)
        return fail_input(err, "\"%.120s\" gives %lld where at least %lld is needed", e->source,
                          (long long)result.integer, (long long)least);
    *out = result.integer;
    return true;
}
