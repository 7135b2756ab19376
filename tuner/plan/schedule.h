/* A space's steps worked out for one configuration and size: a flat list of launches, fills and
 * copies, with every number known. Needs no GPU. */
#pragma once

#include "tuner/backend/backend.h"
#include "tuner/space/problem.h"

enum { MAX_OPERATIONS = 100000, MAX_STORES = 2 * MAX_BUFFERS };

/* A store is a piece of device memory. Store i is the home of buffer i; any beyond those are
 * scratch for undoing swaps. */

/* An image or a sampler, which a plan makes. An image mirrors a store. */
typedef struct resource {
    argument_kind kind;
    size_t store;
    image_format format; /* of a sampler, only the sampling */
} resource;

/* A part of a launch's argument bytes that is known only when it is launched. */
typedef struct binding {
    argument_kind kind;
    void *at;
    size_t store, offset; /* the offset is in bytes */
    size_t resource;      /* of an image or a sampler: its index in the schedule */
    bool is_up_to_date; /* an image that an earlier launch has filled, of a store that never changes
                         */
    const tensor_layout *tensor;
} binding;

/* A number among a launch's arguments that follows from a scalar, and so may change. */
typedef struct scalar_use {
    void *at;
    element_type type;
    const expr *value;
} scalar_use;

typedef struct operation {
    step_kind kind; /* never a repeat */

    const step *step;
    const char *kernel;  /* with template arguments substituted */
    const char *defines; /* the step's own, as #define lines */
    launch launch;
    uint64_t local_bytes;  /* of OpenCL __local arguments */
    parameter_kind *kinds; /* of the arguments */
    binding *bindings;
    size_t binding_count;
    scalar_use *scalar_uses;
    size_t scalar_use_count;
    int64_t passes[MAX_LOOPS]; /* the indices of the repeats around it */
    size_t program, entry;     /* set by the recipe: which program, and which of its kernels */

    size_t store, from, bytes; /* of a fill or copy */
    uint32_t pattern;
    size_t pattern_bytes;
} operation;

typedef struct schedule {
    operation *operations;
    size_t count;
    size_t store_bytes[MAX_STORES];
    size_t store_count;
    resource *resources;
    size_t resource_count;
    value split; /* the size that a pipeline cuts, as this schedule has it */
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
