/* A space, read for one back end and one objective. Immutable once open, so threads may share it.
 * docs/spaces.md describes the file. */
#pragma once

#include "base/model.h"
#include "tuner/space/element.h"
#include "tuner/space/expr.h"
#include "tuner/space/sampling.h"
#include "tuner/space/source.h"

enum {
    SPACE_MAX_BYTES = 4000000,
    MAX_TABLE_BYTES = 128000000, /* of all its tables' files */
    MAX_SIZES = KERF_MAX_SIZES,
    MAX_CONSTANTS = 64,
    MAX_SCALARS = 64,
    MAX_SETTINGS = MAX_SIZES + MAX_CONSTANTS + MAX_SCALARS + MAX_PARAMETERS,
    MAX_LETS = 256,
    MAX_BUFFERS = 64,
    MAX_AXES = 8,
    MAX_TENSOR_AXES = 5,
    MAX_LOOPS = 4,
    MAX_STREAMS = 32,
    MAX_BANDS = 1024,
    MAX_LIST_ITEMS = 4096, /* steps, arguments, constraints, presets, a suite's problems */
};

/* The folder in a capture that holds copies of the user's files, each under its whole path. */
#define CAPTURE_COPIES "files"

/* Where expressions find each kind of name. */
enum {
    SLOT_PARAMETERS = 0,
    SLOT_SIZES = SLOT_PARAMETERS + MAX_PARAMETERS,
    SLOT_CONSTANTS = SLOT_SIZES + MAX_SIZES,
    SLOT_SCALARS = SLOT_CONSTANTS + MAX_CONSTANTS,
    SLOT_BACKEND = SLOT_SCALARS + MAX_SCALARS,
    SLOT_MAX_THREADS,
    SLOT_MAX_SHARED,
    SLOT_COMPUTE_UNITS,
    SLOT_WARP_SIZE,
    SLOT_COMPUTE_CAPABILITY,
    SLOT_HAS_F64,
    SLOT_IS_CPU,
    SLOT_LOOPS,
    SLOT_ELEMENT = SLOT_LOOPS + MAX_LOOPS, /* `i` in a fill */
    SLOT_COUNT
};

typedef struct named_value {
    const char *name;
    value value;
    const expr *formula; /* a scalar's, in place of the value */
} named_value;

typedef struct named_values {
    named_value *items;
    size_t count;
} named_values;

typedef struct expr_list {
    const expr **items;
    size_t count;
} expr_list;

typedef struct parameter {
    const char *name;
    value *values; /* no two are equal */
    size_t value_count;
} parameter;

/* Fingerprints hold the numbers of this enum, and of the roles and kinds below. */
typedef enum fill_kind { FILL_RANDOM, FILL_RANGE, FILL_NORMAL, FILL_VALUE, FILL_FILE } fill_kind;

typedef struct fill {
    fill_kind kind;
    const expr *first, *second; /* the value; a range's ends; the mean and deviation */
    bool sorted, normalise;
    const char *path;
    const char *data; /* a table's file, which is read with the space; else NULL */
    size_t data_bytes;
    uint64_t seed; /* 0 from the reader; another gives other random values */
} fill;

enum { TOLERANCE_AMOUNTS = 4 };

/* NaN where the type's default applies. */
typedef struct tolerance {
    double abs, rel, share, count;
    const expr *formulas[TOLERANCE_AMOUNTS]; /* in place of those: ask problem_tolerance() */
    bool any_order;                          /* values are compared sorted */
    bool nan_equal;                          /* NaN is right where the reference has it */
} tolerance;

typedef enum buffer_role { ROLE_IN, ROLE_OUT, ROLE_INOUT, ROLE_SCRATCH, ROLE_TABLE } buffer_role;

/* Eight bytes of a table that are to hold the address of an element of a buffer. */
typedef struct table_pointer {
    size_t at, buffer, offset_bytes;
} table_pointer;

typedef struct buffer {
    const char *name;
    /* `type_name` is a parameter or constant that names the type, or NULL. With one, `type` is
     * only its first value: ask problem_buffer_type(). */
    element_type type;
    const expr *type_name;
    buffer_role role;
    expr_list shape;
    const expr *pitch, *alignment; /* or NULL */
    fill fill;
    const char *symbol;   /* or NULL */
    const fill *expected; /* or NULL */
    table_pointer *pointers;
    size_t pointer_count;
    tolerance tolerance;
    bool banded; /* its first axis is the pipeline's split */
} buffer;

static inline bool buffer_is_input(const buffer *b) {
    return b->role == ROLE_IN || b->role == ROLE_INOUT;
}

static inline bool buffer_is_output(const buffer *b) {
    return b->role == ROLE_OUT || b->role == ROLE_INOUT;
}

static inline bool buffer_type_is_tuned(const buffer *b) {
    return b->type_name && expr_slots_read(b->type_name, SLOT_PARAMETERS, MAX_PARAMETERS);
}

/* Passed by the application, not owned by the plan. */
static inline bool buffer_is_external(const buffer *b) {
    return b->role <= ROLE_INOUT;
}

typedef enum argument_kind {
    ARG_BUFFER,
    ARG_NUMBER,
    ARG_LOCAL,
    ARG_STRUCT,
    ARG_NULL,
    ARG_TEXTURE,
    ARG_SURFACE,
    ARG_SAMPLER,
    ARG_TENSOR_MAP
} argument_kind;

typedef struct argument {
    argument_kind kind;
    size_t buffer;
    element_type type;
    const expr *type_name; /* as a buffer's */
    /* A number; local memory's bytes; and, or else NULL, a buffer's offset or a tensor map's
     * swizzle. */
    const expr *value;
    struct argument *fields;
    size_t field_count;
    sampling sampling;
    expr_list box; /* of a tensor map */
} argument;

typedef enum step_kind { STEP_LAUNCH, STEP_FILL, STEP_COPY, STEP_REPEAT } step_kind;

typedef struct step_list {
    struct step *items;
    size_t count;
} step_list;

typedef struct step {
    step_kind kind;
    const expr *when; /* or NULL */

    const char *kernel;
    const kernel_source *source;
    named_values defines; /* each with a formula */
    expr_list block, grid;
    expr_list cluster; /* may be empty */
    bool cooperative;
    const expr *driver_block; /* where true, OpenCL chooses the block; or NULL */
    const expr *shared;       /* or NULL */
    argument args;            /* a struct whose fields are the arguments */

    size_t buffer, other; /* filled; copied from and to; swapped (equal for no swap) */
    const expr *value;    /* a fill's value; a repeat's count */
    const char *index;    /* a repeat's name for its pass, or NULL */
    int index_slot;
    step_list body;
} step;

typedef struct preset {
    const char *name;
    value_index config[MAX_PARAMETERS];
} preset;

typedef struct suite_entry {
    const char *name; /* or "" */
    named_values settings;
    double weight;
} suite_entry;

typedef struct suite {
    const char *name;
    suite_entry *entries;
    size_t count;
} suite;

typedef enum reference_kind {
    REFERENCE_DEFAULT,
    REFERENCE_LAUNCHES,
    REFERENCE_EXPECTED,
    REFERENCE_FUNCTION
} reference_kind;

typedef struct space {
    arena memory;
    const char *name, *description;
    const char *origin; /* for messages: its path, or its name */
    const char *folder; /* where its data files are: "" or ending in a slash */
    bool captured;
    const char *launched_in; /* of a capture: the program's file that has its launch, or "" */
    backend_id backend;
    kerf_objective objective;
    short_text fingerprint;
    const struct space_document *document;
    struct space_document *own_document; /* the same, or NULL if it is borrowed */
    _Atomic size_t sharers;              /* owners beyond the first, each of whom closes it */

    named_values sizes, constants, scalars;
    size_t first_optional; /* among the constants; the optional ones come last */
    parameter *parameters; /* in a pipelined space the last two are STREAMS and BANDS */
    size_t parameter_count;
    value_index default_config[MAX_PARAMETERS];
    bool names_type[SLOT_SCALARS]; /* by slot: a buffer or an argument takes its type from it */
    expr_list requirements, constraints;
    expr_list preferences; /* what meets them all is the default, and is tried first */
    compiler_choice compiler;
    expr_list options; /* each gives a list of pieces to join */
    const kernel_source **sources;
    size_t source_count;
    buffer *buffers;
    size_t buffer_count;
    step_list steps;

    reference_kind reference;
    step_list reference_steps;
    const char *reference_function;

    preset *presets;
    size_t preset_count;
    suite *suites;
    size_t suite_count;
    const expr *work_bytes, *work_flop, *work_pixels; /* or NULL */

    const expr *band_alignment; /* or NULL */
    const expr *halo;           /* NULL if the space declares no pipeline */
    size_t split;               /* the size that a pipeline cuts */
    bool pipelined;             /* it declares one, and the objective is end-to-end */
} space;

/* Whether `spec` is a space's JSON text, whose paths start at the working folder. */
bool space_spec_is_text(const char *spec);
/* `spec` is a built-in's name, a path or JSON text. KERF_NOT_FOUND if it is none and could be a
 * name; KERF_NO_DEVICE if the space has no source for `backend`. */
bool space_open(const char *spec, backend_id backend, kerf_objective objective, space **out,
                kerf_error *err);
/* Sets bit b for each back end b that the space has a source for. Fails as space_open() does. */
bool space_backends(const char *spec, unsigned *mask, kerf_error *err);

/* A space's file, parsed once for a caller that needs its back ends first and then one space or
 * several. Opening fails as space_open() does. It must outlive the spaces that are read from it. */
typedef struct space_document space_document;
bool space_document_open(const char *spec, space_document **out, kerf_error *err);
unsigned space_document_backends(const space_document *doc);
bool space_from_document(const space_document *doc, backend_id backend, kerf_objective objective,
                         space **out, kerf_error *err);
void space_document_close(space_document *doc);

/* Reads `length` bytes of JSON, ending in a NUL, as though they were the file `path`. */
bool space_parse(const char *json, size_t length, const char *path, backend_id backend,
                 kerf_objective objective, space **out, kerf_error *err);

/* Appends the space with its sources, as JSON. Of its data files, only the tables' are included. */
void space_write_bundle(const space *s, text *out);
/* Reads no file. Data files will be looked for in `folder`. */
bool space_from_bundle(const char *bundle, const char *folder, backend_id backend,
                       kerf_objective objective, space **out, kerf_error *err);
void space_close(space *s);

/* The name of the `index`th built-in; false past the last. */
bool space_builtin(size_t index, short_text *name);

/* The index of a name, or -1. */
int named_values_find(const named_values *list, const char *name);
int space_find_parameter(const space *s, const char *name);
int space_find_buffer(const space *s, const char *name);
/* Lists the sizes, constants, scalars and parameters, and returns how many there are. */
size_t space_setting_names(const space *s, const char *names[MAX_SETTINGS]);
/* Whether `name` is a parameter of its pipeline, which the kernel objective leaves out. */
bool space_lacks_for_objective(const space *s, const char *name);
/* The index of a value in a parameter's list, or NO_VALUE. */
value_index parameter_find(const parameter *p, value wanted);
