/* A space's steps worked out for one configuration and size: a flat list of launches, fills and
 * copies, with every number known. Needs no GPU. */
#pragma once

#include "tuner/backend/backend.h"
#include "tuner/space/problem.h"

enum { MAX_OPERATIONS = 100000, MAX_STORES = 2 * MAX_BUFFERS };

/* A store is a piece of device memory. Store i is the home of buffer i; any beyond those are
 * scratch for undoing swaps. */

/* Where in a launch's argument bytes a store's handle goes. */
typedef struct store_link {
    void *at;
    size_t store;
} store_link;

typedef struct operation {
    step_kind kind; /* never a repeat */

    const step *step;
    const char *kernel;  /* with template arguments substituted */
    const char *defines; /* the step's own, as #define lines */
    launch launch;
    uint64_t local_bytes;  /* of OpenCL __local arguments */
    parameter_kind *kinds; /* of the arguments */
    store_link *links;
    size_t link_count;
    size_t program, entry; /* set by the recipe: which program, and which of its kernels */

    size_t store, from, bytes; /* of a fill or copy */
    uint32_t pattern;
    size_t pattern_bytes;
} operation;

typedef struct schedule {
    operation *operations;
    size_t count;
    size_t store_bytes[MAX_STORES];
    size_t store_count;
} schedule;

/* `p` has a configuration bound, and is left as it was but for loop indices. An expression that
 * fails is KERF_BAD_INPUT; a launch beyond the device's limits is KERF_LAUNCH_FAILED. */
bool schedule_resolve(arena *memory, problem *p, const step_list *steps, schedule *out,
                      kerf_error *err);

/* Appends a #define line. */
void write_define(text *out, const char *name, value v);
/* A parameter or constant as `code` gets it: a type in kerf's spelling has the language's instead,
 * unless the source knows that spelling. */
value value_in_source(const problem *p, const kernel_source *code, int slot);
