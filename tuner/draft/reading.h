/* A kernel in its source, with a value for each macro that the source leaves open. */
#pragma once

#include "tuner/draft/syntax/unit.h"

enum { DRAFT_MAX_BYTES = 2000000, USUAL_CAPABILITY = 90 };

typedef struct open_macro {
    const char *name, *value;
    bool is_type;
} open_macro;

typedef struct reading {
    const char *code;
    unit *u;
    entity *kernel;
    entity_list reached;                   /* the kernel, and what it names, directly or not */
    LIST_OF(const condition *) conditions; /* the #ifs that bear on those */
    LIST_OF(open_macro) open;
} reading;

/* The kernel `wanted`, or the first if that is NULL. */
reading reading_find_kernel(workspace *w, backend_id backend, const char *code, const char *wanted);
/* The same, for a source whose macros are all known: `defines` has a #define line for each. */
reading reading_as_built(workspace *w, backend_id backend, const char *defines, const char *code,
                         const char *wanted);
/* The kernel and what it names, directly or not. */
entity_list entities_reached(const unit *u, entity *kernel);
const open_macro *reading_find_open(const reading *r, const char *name);
/* The qualified names of the source's kernels. */
string_list reading_kernel_names(const unit *u);
