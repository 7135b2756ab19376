/* A space on one kind of device, with its sizes, constants and scalars settled. A plain value: copy
 * it freely. It points into its space, and at any strings it was given. */
#pragma once

#include "tuner/space/space.h"

typedef struct problem {
    const space *space;
    device_model device;
    value slots[SLOT_COUNT];          /* parameters are unset until problem_bind() */
    value_index pins[MAX_PARAMETERS]; /* NO_VALUE where a parameter is free */
    uint64_t given_scalars;           /* bit i: scalar i was set, so its formula is not used */
} problem;

/* Starts from the space's own values. Then set others, and finish. */
void problem_init(problem *p, const space *s, const device_model *device);
/* Sets a size, constant or scalar, or pins a parameter to one of its values. */
bool problem_set(problem *p, const char *name, value v, kerf_error *err);
/* From text as it was typed, which must outlive the problem. A constant that the space gives as a
 * string keeps its spelling, so "2.0" does not become 2. */
bool problem_set_text(problem *p, const char *name, const char *typed, kerf_error *err);
/* Treats the device as one that allows no more than that in a block. */
void problem_limit_threads(problem *p, int64_t threads);
/* Works out the scalars and checks what the space requires. KERF_NO_DEVICE if it is the device that
 * falls short. Call it again after any change. */
bool problem_finish(problem *p, kerf_error *err);

static inline int64_t problem_size(const problem *p, size_t index) {
    return p->slots[SLOT_SIZES + index].integer;
}

/* Gives the parameters the values of `config`, for evaluating expressions in `slots`. */
void problem_bind(problem *p, const value_index *config);
bool problem_meets_pins(const problem *p, const value_index *config);
/* Binds `config`, and returns the first constraint that it breaks, or NULL. One that cannot be
 * evaluated is broken, and sets `err`; otherwise err->code is KERF_OK. */
const expr *problem_broken_constraint(problem *p, const value_index *config, kerf_error *err);
/* A preference that cannot be evaluated is not met. */
bool problem_prefers(const problem *p, const value_index *config);
/* Whether `config` meets the constraints at every size, since they do not read one for it. */
bool problem_allows_any_size(const problem *p, const value_index *config);

/* A parameter that names the type counts as bound, else as pinned, else as the default. */
element_type problem_type(const problem *p, const expr *type_name);
static inline element_type problem_buffer_type(const problem *p, const buffer *b) {
    return b->type_name ? problem_type(p, b->type_name) : b->type;
}

/* A buffer is `rows` rows, `pitch` elements apart, of which the first `row_length` count and the
 * rest are padding. A row is the last axis, or the last two of [height, width, channels]. */
typedef struct buffer_layout {
    element_type type;
    size_t rows, row_length, pitch;
    size_t bytes;     /* with the padding of every row */
    size_t alignment; /* in bytes, that a caller's device memory must have */
} buffer_layout;

/* The bytes from its first element to its last, which is all that a caller's memory must have. */
static inline size_t layout_reach(const buffer_layout *layout) {
    return layout->bytes - (layout->pitch - layout->row_length) * type_bytes(layout->type);
}

/* Whether two buffers at these addresses share an element. Regions of one image may not. */
bool layouts_overlap(const void *a, const buffer_layout *of_a, const void *b,
                     const buffer_layout *of_b);

bool problem_buffer_layout(const problem *p, const buffer *b, buffer_layout *out, kerf_error *err);
/* A scratch or table buffer needs a bound configuration. */
bool problem_buffer_bytes(const problem *p, const buffer *b, size_t *out, kerf_error *err);
/* With its formulas worked out, which problem_finish() has checked. */
tolerance problem_tolerance(const problem *p, const buffer *b);
/* One of the space's work counts; 0 if it is NULL or cannot be evaluated. */
double problem_work(const problem *p, const expr *count);

/* An optional constant that has the space's own value is no part of a result's key. */
bool problem_omits_constant(const problem *p, size_t index);
/* Append the JSON objects that the database files results under. */
void problem_write_size(const problem *p, text *out);
void problem_write_constants(const problem *p, text *out);
/* Appends "1920x1080", and any constant that is not the space's own. */
void problem_describe(const problem *p, text *out);
