/* Runs a source's functions on terms in place of numbers. In a kernel, one run stands for all
 * threads and all passes of its loops, and notes each access to memory with the tests that guard
 * it. In host code it follows one way from main() to the kernel's launch. */
#pragma once

#include "tuner/draft/algebra/bounds.h"
#include "tuner/draft/syntax/types.h"

/* ---- Symbols ---- */

typedef enum symbol_origin {
    FROM_ARGUMENT,   /* of the kernel, or a __constant__ number */
    FROM_HOST,       /* a variable of the host code */
    FROM_DEFINITION, /* a macro, constant or enumerator with a plain value */
    FROM_TEMPLATE,   /* of the kernel */
    FROM_LAUNCH,     /* blockDim and gridDim */
    FROM_DEVICE
} symbol_origin;

/* What the draft makes of a symbol. */
typedef enum symbol_use { USE_NONE, USE_SIZE, USE_SCALAR, USE_CONSTANT, USE_PARAMETER } symbol_use;

/* The `owner` of a symbol's atom. */
typedef struct symbol {
    atom *atom;
    const char *name; /* in the source */
    symbol_origin origin;
    bool is_open;    /* the source leaves its value to whoever compiles it */
    bool is_default; /* it is defined under #ifndef */
    bool is_bool;
    bool is_limit, is_stride, is_offset; /* of an argument: its part in the kernel's indices */
    bool is_tile;                        /* a block's share of the work grows with it */
    bool in_kernel, in_condition, shapes_array, steps_loop, unrolls_loop;
    LIST_OF(double) compared; /* the N of each `#if NAME == N` */

    symbol_use use;
    LIST_OF(double) values; /* of a parameter, its default first */
} symbol;

/* ---- Memory ---- */

typedef struct memory_access {
    const term *offset, *width; /* in bytes */
    const fact *facts;
    const term *passes; /* of the loops around it, where they are known */
    bool writes;
} memory_access;

typedef enum region_kind {
    REGION_BUFFER, /* behind a pointer argument, or allocated by the host */
    REGION_TABLE,  /* a __constant__ or __device__ array */
    REGION_DYNAMIC_SHARED,
    REGION_SHARED,
    REGION_PRIVATE,
    REGION_IMAGE
} region_kind;

typedef struct region {
    region_kind kind;
    const char *name;
    data_type type;    /* of its elements */
    const term *bytes; /* as declared or allocated, or NULL */
    LIST_OF(memory_access) accesses;
    bool is_read, is_written, is_atomic;
    bool escapes;                 /* it is passed to a function that the source does not define */
    bool is_zeroed;               /* by the host */
    size_t image_axes;            /* of an image; its channels are type.lanes */
    symbol *value_limit;          /* of whole numbers that are read from it: above them all */
    bool holds_indices, scatters; /* into another buffer; into one that is written */
    bool starts_loops;            /* as the row offsets of a sparse matrix do */
} region;

/* An index into one axis of a shared array. */
typedef struct array_use {
    const term *index, *length;
    const fact *facts;
} array_use;

/* ---- Values ---- */

typedef struct slot slot;

typedef struct datum {
    const term *number; /* of a pointer, its offset in bytes */
    data_type type;
    region *memory;    /* of a pointer */
    term_list lengths; /* of an array, the slowest axis first; the first may be NULL */
    slot **fields;     /* of a struct, a vector or a host array: the head of their list */
    slot *target;      /* of the address of a variable */
    const char *word;  /* of a name that nothing defines */
} datum;

struct slot {
    const char *name;
    datum value;
    slot *alias; /* of a reference */
    slot *next;
    size_t stamp; /* for merging branches */
    const datum *other;
};

typedef struct slot_change {
    slot *changed;
    datum value;
} slot_change;

typedef LIST_OF(slot_change) change_list;
typedef LIST_OF(datum) datum_list;

/* One call of a function. */
typedef struct frame {
    entity *function;
    slot *variables;
    const type_binding *types;
    const term *path; /* the tests passed since the call, or NULL */
    datum result;
    const term *result_path;
    bool has_result;
    const struct frame *caller;
} frame;

/* A __constant__ that is one number. */
typedef struct constant_input {
    symbol *value;
    data_type type;
} constant_input;

typedef struct host_launch {
    const token *place; /* NULL until it is found */
    datum grid, block;
    const term *shared_bytes;
    datum_list arguments, templates;
    span_list template_words;
    bool is_cooperative;
} host_launch;

typedef struct machine {
    workspace *w;
    const unit *u;
    algebra *g;
    entity *kernel;
    frame *frame;
    map *globals, *definitions;
    LIST_OF(symbol *) symbols;
    change_list trail; /* the earlier values of the slots that were assigned */
    size_t stamp;
    int depth;
    bool in_kernel;
    bool follows_pointers; /* a capture can pass pointers to pointers */

    entity_list route; /* in host code: the functions from main() to the launch */
    host_launch launch;
    slot *copied_symbols; /* what the host copies to __constant__ numbers */

    const fact *facts;
    const term *passes;
    atom *thread[3], *block[3];
    symbol *block_size[3], *grid_size[3];
    LIST_OF(region *) regions;
    LIST_OF(array_use) array_uses;
    LIST_OF(constant_input) constant_numbers;
    term_list assertions, divisions; /* those that are the same for all threads */
    bool syncs_grid;
} machine;

machine *machine_create(const unit *u, entity *kernel);
symbol *symbol_create(machine *m, const char *name, symbol_origin origin, double sample);
/* The one symbol for the definition of that name. */
symbol *symbol_of_definition(machine *m, const char *name, double sample);
/* NULL unless the atom is a symbol. */
symbol *symbol_of(const atom *a);
region *region_create(machine *m, region_kind kind, const char *name, data_type type);

datum datum_of(const term *number);
datum datum_unknown(machine *m, data_type type);
datum datum_record(machine *m, data_type type);
/* Adds the field if the record lacks it. */
slot *datum_field(machine *m, datum *record, const char *name);
/* NULL if the list lacks it. */
slot *slot_find(slot *list, const char *name);
/* A component of a dim3, for which a plain number stands for x. */
const term *datum_axis(machine *m, datum dimensions, size_t axis);
extern const char *const AXIS_NAMES[3];

slot *variable_add(machine *m, const char *name, datum content);
/* As C assigns: converts to the slot's type, and copies a struct. */
void slot_assign(machine *m, slot *to, datum content);
/* Stores as it is. */
void slot_store(machine *m, slot *to, datum content);
/* Takes back the assignments since the trail had `mark` entries, and returns what they had left. */
change_list trail_undo(machine *m, size_t mark);

/* ---- Types ---- */

typedef struct struct_field {
    const char *name;
    data_type type;
    size_t count; /* above 1 for an array; 0 if its length is not known */
} struct_field;

typedef LIST_OF(struct_field) field_list;

field_list type_fields(machine *m, data_type type);
/* 0 if it is not known. */
size_t type_size(machine *m, data_type type);
size_t type_alignment(machine *m, data_type type);
data_type type_in_frame(machine *m, span words);

/* ---- Running ---- */

datum evaluate_node(machine *m, const node *n);
const term *evaluate_number(machine *m, const node *n);
const term *evaluate_span(machine *m, span code);
datum evaluate_name(machine *m, const node *name);
/* The static constant `name` of a struct; false if it has none. */
bool evaluate_static_member(machine *m, data_type owner, const char *name, datum *out);
/* The variable that `n` names, or NULL. */
slot *evaluate_slot(machine *m, const node *n);
slot *variable_find(machine *m, const char *name);
datum datum_convert(machine *m, datum content, data_type type);
/* `type(items)` */
datum datum_construct(machine *m, data_type type, node_list items);
/* `a` where the test holds, and else `b`. */
datum datum_choice(machine *m, const term *test, datum a, datum b);
/* Of `count` elements from `pointer` on. A read gives the first. */
datum access_memory(machine *m, datum pointer, const term *count, bool writes);
datum pointer_plus(machine *m, datum pointer, const term *elements);
datum evaluate_call(machine *m, const node *call);
/* Runs `function` on those arguments, in `entered`, which holds its template's names. */
datum run_function(machine *m, frame *entered, node_list argument_nodes, datum_list arguments);
/* The type for the template parameter `name`, from the arguments of a call. */
data_type deduce_type(const char *name, declaration_list parameters, datum_list arguments);
/* Each says whether it knew the function. */
bool call_device_function(machine *m, const node *call, datum_list arguments, datum *out);
bool call_host_function(machine *m, const node *call, datum_list arguments);
bool is_device_variable(machine *m, const char *name, datum *out);
bool is_on_route(const machine *m, const entity *function);

/* False if control never reaches the statement's end. */
bool execute_statement(machine *m, const node *statement);
void declare_name(machine *m, const declaration *d);
void execute_kernel_loop(machine *m, const node *loop);
bool execute_host_branch(machine *m, const node *branch);
void launch_note_templates(machine *m, span_list arguments);
/* Sets m->launch, if the source launches the kernel. */
void trace_host(machine *m);
