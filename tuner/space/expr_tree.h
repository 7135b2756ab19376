/* What the parser, the evaluator, the operators and the functions of expr.h share. */
#pragma once

#include "tuner/space/expr.h"

enum { MAX_LOCALS = 8 };

typedef enum expr_op {
    OP_LITERAL,
    OP_SLOT,
    OP_LOCAL,
    OP_LIST,
    OP_COMPREHENSION, /* operands: the list, the item, and perhaps a condition */
    OP_FLATTEN,       /* joins the lists of a comprehension with a second `for` */
    OP_CALL,
    OP_CHOICE, /* operands: the condition, then the two results */
    OP_AND,
    OP_OR,
    OP_NOT,
    /* From here on, two operands that are both evaluated. */
    OP_INDEX,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_FLOOR_DIVIDE,
    OP_MODULO,
    OP_POWER,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_IN,
    OP_NOT_IN,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL
} expr_op;

typedef struct evaluation {
    const value *slots;
    value locals[MAX_LOCALS];
    arena *memory;
    size_t steps;
    kerf_error *err;
} evaluation;

typedef struct expr_function {
    const char *name;
    size_t least_args, most_args;
    bool (*call)(evaluation *ev, const value *args, size_t count, value *out);
} expr_function;

typedef struct expr_node {
    expr_op op;
    int slot;      /* or a local's number */
    value literal; /* for a slot, its name */
    const expr_function *function;
    const struct expr_node **operands;
    size_t operand_count;
    size_t depth, terms; /* of this subtree */
} expr_node;

/* NULL if there is none of that name. */
const expr_function *expr_find_function(const char *name, kerf_error *err);
bool expr_apply(evaluation *ev, expr_op op, value a, value b, value *out);
/* Counts work against EXPR_MAX_STEPS. */
bool expr_spend(evaluation *ev, uint64_t steps);
/* Makes *out a list and returns its items for the caller to set; NULL on failure. */
value *expr_new_list(evaluation *ev, uint64_t count, value *out);
