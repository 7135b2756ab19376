/* What the words of a declaration mean, through aliases and template parameters. */
#pragma once

#include "tuner/draft/syntax/unit.h"
#include "tuner/space/element.h"

typedef enum data_kind {
    DATA_UNKNOWN,
    DATA_VOID,
    DATA_NUMBER,
    DATA_STRUCT,
    DATA_TEXTURE, /* or a read-only image */
    DATA_SURFACE, /* or a writable image */
    DATA_SAMPLER,
    DATA_TENSOR_MAP
} data_kind;

typedef enum address_space { SPACE_GLOBAL, SPACE_CONSTANT, SPACE_SHARED } address_space;

typedef struct data_type {
    data_kind kind;
    element_type element;
    size_t lanes; /* 4 for a float4, and for OpenCL's float3 */
    int pointers;
    bool is_const; /* what a pointer points to */
    address_space space;
    const char *name;       /* the word that it came down to */
    const char *parameter;  /* the template parameter that it came through, or NULL */
    const condition *under; /* the #if that chose it, or NULL */
    span body;              /* of a struct */
    const struct type_binding *bindings;
} data_type;

/* A name that stands for a type, or for a value among a struct's template arguments. */
typedef struct type_binding {
    const char *name;
    data_type type;
    span value; /* empty for a type */
    bool is_parameter;
    const struct type_binding *next;
} type_binding;

/* `words` may end in stars. */
data_type type_resolve(const unit *u, const type_binding *bindings, span words);
/* An array's lengths are left to the caller. */
data_type type_of_declared(const unit *u, const type_binding *bindings, const declaration *d);
data_type type_of_number(element_type element);
const type_binding *type_bind(workspace *w, const type_binding *bindings, const char *name,
                              data_type type);

static inline bool type_is_whole_number(data_type type) {
    return type.kind == DATA_NUMBER && !type.pointers && !type_is_float(type.element);
}
