/* What a source declares outside functions, by name. Namespaces do not tell names apart. */
#pragma once

#include "base/model.h"
#include "tuner/draft/syntax/parse.h"
#include "tuner/draft/syntax/preprocess.h"

typedef struct template_parameter {
    const char *name;
    bool is_type, is_bool, is_number;
    span usual; /* its default; may be empty */
} template_parameter;

typedef LIST_OF(template_parameter) template_list;

typedef enum entity_kind {
    ENTITY_FUNCTION,
    ENTITY_VARIABLE,
    ENTITY_ENUMERATOR,
    ENTITY_ALIAS,
    ENTITY_STRUCT,
    ENTITY_ENUM
} entity_kind;

typedef struct entity {
    entity_kind kind;
    const token *name;
    const char *qualified_name;
    span whole;
    template_list templates;
    declaration declared;        /* of a variable or alias; an enumerator's value, if it has one */
    const struct entity *before; /* the enumerator before this one */
    span head, parameters, body; /* of a function; a struct has a head and a body */
    bool is_kernel;
    const node *statements; /* see entity_statements() */
    struct entity *namesake;
} entity;

typedef LIST_OF(entity *) entity_list;

typedef struct unit {
    workspace *w;
    backend_id backend;
    preprocessed source;
    map *entities;
    entity_list functions, kernels;
} unit;

/* `code` is a kernel_source's text, and `defines` any #define lines to put before it. The macros of
 * the back end's compiler are defined too: for CUDA, those of `capability`, as in 90. */
unit *unit_read(workspace *w, backend_id backend, int capability, const char *defines,
                const char *code);
/* The first entity of that name and kind, or NULL. */
entity *unit_find(const unit *u, const char *name, entity_kind kind);
/* By its plain or qualified name, or NULL. */
entity *unit_find_kernel(const unit *u, const char *name);

const node *entity_statements(const unit *u, entity *function);
declaration_list entity_parameters(const unit *u, const entity *function);
/* The arguments of the attribute `name` in a function's head; none if it has no such attribute. */
span_list entity_attribute(const unit *u, const entity *function, const char *name);
/* The variables and aliases in a struct's body. */
declaration_list unit_members(const unit *u, span body);
