/* What `kerf init` makes of a kernel's source: first its signature, then its knobs. */
#pragma once

#include "base/map.h"
#include "base/model.h"
#include "cli/init/tokens.h"
#include "tuner/space/element.h"

/* A type, with the name that a declaration gives it. */
typedef struct variable {
    const char *name;
    element_type type;
    size_t lanes; /* of a vector or an array; in a struct that is pointed to, of `type` */
    bool is_pointer, is_const, is_local, is_struct, in_constant_memory;
    struct variable *fields;
    size_t field_count;
} variable;

enum { MAX_COMPARED = 8 };

/* A macro or a template parameter that the source leaves open. */
typedef struct knob {
    const char *name;
    const char *usual; /* the source's own value, or NULL */
    const char *type;  /* if it stands for a type: the one chosen */
    bool in_template, is_bool, in_condition;
    bool is_fixed;       /* the source defines it, so it is of interest only as a block size */
    unsigned block_axes; /* bit i: it is the block's size along axis i */
    int compared[MAX_COMPARED + 1]; /* the N of each `#if X == N` */
    size_t compared_count;
} knob;

typedef struct kernel_sketch {
    arena memory;
    backend_id backend;
    const char **includes; /* folders, from the space's own */
    size_t include_count;
    token_list all, code, body;
    map definitions; /* a type's or macro's name to the token that defines it */
    const char *name, *qualified_name;
    const char *others; /* the source's other kernels, or "" */
    variable arguments; /* its fields */
    knob *knobs;        /* the template's parameters first, in order */
    size_t knob_count;
    size_t steps; /* spent on resolving types */
} kernel_sketch;

/* Reads the kernel named `wanted`, or the first if that is NULL. Set `backend` first. */
bool sketch_read(kernel_sketch *k, const char *code, const char *wanted, kerf_error *err);
/* Adds the macros that are undefined or under #ifndef, and finds the block's sizes. */
bool sketch_find_macros(kernel_sketch *k, kerf_error *err);

knob *sketch_add_knob(kernel_sketch *k, const char *name);
knob *sketch_find_knob(const kernel_sketch *k, const char *name);
/* Fills `definitions`. */
void types_index(kernel_sketch *k);
bool types_names_a_type(const kernel_sketch *k, const token *t);
/* Fills `arguments` from what stands between the kernel's brackets. */
bool types_read_arguments(kernel_sketch *k, token_list list, kerf_error *err);
