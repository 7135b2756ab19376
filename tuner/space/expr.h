/* The expression language of spaces: a subset of Python, with 64-bit integers. A compiled
 * expression is immutable, and may be evaluated from any number of threads. */
#pragma once

#include "tuner/space/value.h"

enum {
    EXPR_MAX_DEPTH = 100,     /* of its tree, `let` names written out */
    EXPR_MAX_TERMS = 200000,  /* likewise */
    EXPR_MAX_STEPS = 4000000, /* list items made or visited in one evaluation */
};

typedef struct expr {
    const struct expr_node *root;
    const char *source; /* as written */
    uint64_t hash;      /* of its tokens, so spacing does not count; part of fingerprints */
} expr;

/* A name stands for a slot of the array given to expr_eval(), or for another expression. */
typedef struct expr_name {
    const char *name;
    int slot;
    const expr *definition;
} expr_name;

typedef struct expr_scope {
    const expr_name *names;
    size_t count;
} expr_scope;

/* The result lives in `memory`. */
const expr *expr_compile(arena *memory, const char *source, expr_scope scope, kerf_error *err);
/* Whether a space may define a name that is spelt so. */
bool expr_name_is_allowed(const char *name);
/* Whether it is that slot's name and nothing more. */
bool expr_is_slot(const expr *e, int slot);
/* Bit i is set if it may read slot `first` + i, for i below `count` (at most 64). */
uint64_t expr_slots_read(const expr *e, int first, int count);

/* Lists and strings that it builds live in `memory`. Reading an unset slot is an error. */
bool expr_eval(const expr *e, const value *slots, arena *memory, value *out, kerf_error *err);
bool expr_test(const expr *e, const value *slots, bool *out, kerf_error *err);
/* 0 for a condition that holds. Otherwise at least 1, and more the further apart the numbers are
 * that it compares. */
double expr_shortfall(const expr *e, const value *slots);
/* An integer or a real. */
bool expr_number(const expr *e, const value *slots, value *out, kerf_error *err);
/* A whole number of at least `least`. */
bool expr_count(const expr *e, const value *slots, int64_t least, int64_t *out, kerf_error *err);
