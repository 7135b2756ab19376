/* Finds the macros that a source leaves open, and which knobs are the block's sizes. */
#include "base/hash.h"
#include "base/must.h"
#include "cli/init/kernel.h"

#include <limits.h>
#include <string.h>

static bool is_predefined(const char *name) {
    static const char *const prefixes[] = {
        "_",     "CL_",    "CLK_",  "CUDA",   "CU_",   "M_",    "FLT_",   "DBL_",   "INT_",
        "UINT",  "INT8",   "INT16", "INT32",  "INT64", "LONG_", "ULONG_", "LLONG_", "ULLONG_",
        "CHAR_", "UCHAR_", "SHRT_", "USHRT_", "HUGE_", "KERF_", "FP_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return token_is_among(&(token){.text = name}, "NULL NAN INFINITY MAXFLOAT SIZE_MAX defined");
}

/* Capitals, or the lower-case names that Kernel Tuner's users choose. */
static bool looks_like_macro(const token *t) {
    bool capitals = !strpbrk(t->text, "abcdefghijklmnopqrstuvwxyz");
    bool tested = t->place == IN_CONDITION && !token_is(t - 1, "defined") &&
                  !token_is(t - 2, "defined") && !token_is_among(t, "true false and or not");
    if (!is_identifier(t->text) || is_predefined(t->text) || token_is_among(t - 1, ". :") ||
        (token_is(t - 1, ">") && token_is(t - 2, "-")) || token_is(t + 1, "("))
        return false;
    if (t->place == IN_CONDITION || t->place == IN_IFDEF || t->place == IN_IFNDEF)
        return tested;
    return capitals || t->place == IN_PRAGMA_UNROLL || strstr(t->text, "block_size") ||
           strstr(t->text, "tile_size") || strstr(t->text, "unroll_factor");
}

static bool is_declared_here(const kernel_sketch *k, const token *t) {
    enum { MOST_QUALIFIERS = 6 };
    const token *before = t - 1;
    while (t - before < MOST_QUALIFIERS &&
           token_is_among(before, "* & const restrict __restrict __restrict__"))
        before--;
    return (token_is(t + 1, "=") && !token_is(t + 2, "=")) ||
           token_is_among(t - 1, "typename class struct enum namespace goto") ||
           types_names_a_type(k, before);
}

static void declare(map *declared, const token *t) {
    must_succeed(map_put(declared, hash_string(0, t->text), declared));
}

/* Also the members of enums, and the parameters of macros. */
static void find_declarations(const kernel_sketch *k, map *declared) {
    const token *list_end = NULL;
    for (const token *t = k->all.first; t < k->all.end; t++) {
        if ((list_end && t < list_end && token_is_among(t - 1, "( { ,")) || is_declared_here(k, t))
            declare(declared, t);
        if (list_end && t < list_end)
            continue;
        if (t->place == IN_DEFINE && t->opens_directive && token_is(t + 1, "(") &&
            token_is_among(t + 3, ", )"))
            list_end = t[1].closing;
        if (token_is(t, "enum"))
            list_end = token_find(t, k->all.end, ";");
    }
}

/* `#ifndef X`, then `#define X value`: the value's text, or NULL. */
static const char *default_of(kernel_sketch *k, const token *t) {
    bool tests = (t->place == IN_IFNDEF && t->opens_directive) ||
                 (t->place == IN_CONDITION && token_is(t - 2, "defined") && token_is(t - 3, "!"));
    const token *name = t + 1 + token_is(t + 1, ")");
    if (!tests || name->place != IN_DEFINE || !token_is(name, t->text) || is_predefined(t->text))
        return NULL;
    const token *first = name + 1, *end = first;
    while (end->place == IN_DEFINE && !end->opens_directive)
        end++;
    if (end - first == 3 && token_is(first, "("))
        first++, end--;
    if (end - first == 2 && token_is(first, "-"))
        return must(arena_printf(&k->memory, "-%s", first[1].text));
    return end - first == 1 && *first->text != '"' ? first->text : NULL;
}

static void note_condition(knob *n, const token *t) {
    value number = value_from_text(t[3].text);
    n->in_condition = true;
    if (!token_is(t + 1, "=") || number.kind != VALUE_INT || number.integer > INT_MAX)
        return;
    for (size_t i = 0; i < n->compared_count; i++)
        if (n->compared[i] == number.integer)
            return;
    if (n->compared_count < MAX_COMPARED)
        n->compared[n->compared_count++] = (int)number.integer;
}

static void add_macro(kernel_sketch *k, const token *t, const map *declared) {
    uint64_t key = hash_string(0, t->text);
    knob *known = sketch_find_knob(k, t->text);
    const char *usual = known ? NULL : default_of(k, t);
    if (!known && (usual || (looks_like_macro(t) && !map_get(declared, key) &&
                             !map_get(&k->definitions, key)))) {
        known = sketch_add_knob(k, t->text);
        known->usual = usual;
        if (usual ? types_names_a_type(k, &(token){.text = usual})
                  : t->place == IN_CODE && is_identifier(t[1].text) && t[1].place == IN_CODE)
            known->type = usual ? usual : "float";
    }
    if (known && t->place == IN_CONDITION)
        note_condition(known, t);
}

/* `blockIdx.y * KNOB + threadIdx.y` settles it. */
static unsigned axes_by_use(const kernel_sketch *k, const char *name) {
    unsigned axes = 0;
    for (const token *t = k->body.first; t < k->body.end; t++)
        if (token_is(t, name) && token_is(t - 1, "*") && token_is(t + 1, "+") &&
            token_is_among(t + 2, "threadIdx get_local_id") &&
            (token_is(t - 4, "blockIdx") || token_is(t - 5, "get_group_id")))
            axes |= token_is_among(t + 4, "z 2") ? 4 : token_is_among(t + 4, "y 1") ? 2 : 1;
    return axes;
}

static unsigned axes_by_name(const kernel_sketch *k, const char *name) {
    (void)k;
    if (name_has_part(name,
                      "items elements elems rows cols unroll blocks use mem memory pad padd") ||
        !name_has_part(name, "block blocksize blockdim threads nthreads wg wgs workgroup group "
                             "local bs bx by bz tpb"))
        return 0;
    return name_has_part(name, "z bz depth") ? 4 : name_has_part(name, "y by h height") ? 2 : 1;
}

/* A kernel that never asks for its block's size takes it from the shape of its shared array. */
static unsigned axes_by_shared_array(const kernel_sketch *k, const char *name) {
    bool shapes_one = false;
    for (const token *t = k->body.first; t < k->body.end; t++) {
        if (token_is_among(t, "blockDim get_local_size"))
            return 0;
        shapes_one |= token_is(t, name) && token_is(t - 1, "[") &&
                      token_is_among(t - 4, "__shared__ __local local");
    }
    return shapes_one;
}

typedef unsigned axes_rule(const kernel_sketch *k, const char *name);
static axes_rule *const RULES[] = {axes_by_use, axes_by_name, axes_by_shared_array};

static void add_fixed_numbers(kernel_sketch *k) {
    for (const token *t = k->all.first; t < k->all.end && k->knob_count < MAX_PARAMETERS; t++)
        if (t->place == IN_DEFINE && t->opens_directive && !sketch_find_knob(k, t->text) &&
            value_from_text(t[1].text).kind == VALUE_INT && t[1].place == IN_DEFINE &&
            (t[2].place != IN_DEFINE || t[2].opens_directive)) {
            knob *added = sketch_add_knob(k, t->text);
            added->usual = t[1].text;
            added->is_fixed = true;
        }
}

static void find_block_axes(kernel_sketch *k) {
    unsigned taken = 0;
    add_fixed_numbers(k);
    for (size_t i = 0; k->knobs && i < COUNT_OF(RULES); i++)
        for (knob *n = k->knobs; n < k->knobs + k->knob_count; n++)
            if (!n->type && !n->is_bool && !n->block_axes)
                taken |= n->block_axes = RULES[i](k, n->name) & ~taken;
}

bool sketch_find_macros(kernel_sketch *k, kerf_error *err) {
    map declared = {0};
    find_declarations(k, &declared);
    for (const token *t = k->all.first; t < k->all.end && k->knob_count <= MAX_PARAMETERS; t++)
        add_macro(k, t, &declared);
    map_free(&declared);
    if (k->knob_count > MAX_PARAMETERS)
        return fail_input(err, "it leaves more than %d macros open", MAX_PARAMETERS);
    find_block_axes(k);
    return true;
}
