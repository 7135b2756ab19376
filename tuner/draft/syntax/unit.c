#include "tuner/draft/syntax/unit.h"

#include <string.h>

enum { MOST_NAMESPACES = 64 };

static entity *add_entity(unit *u, entity_kind kind, const token *name, const char *prefix,
                          span whole) {
    entity *added = WORK_NEW(u->w, entity);
    *added = (entity){.kind = kind, .name = name, .whole = whole};
    added->qualified_name = work_printf(u->w, "%s%s", prefix, name->text);
    entity *first = map_get_name(u->entities, name->text);
    if (first) {
        added->namesake = first->namesake;
        first->namesake = added;
    } else {
        work_put_name(u->w, u->entities, name->text, added);
    }
    return added;
}

entity *unit_find(const unit *u, const char *name, entity_kind kind) {
    entity *e = map_get_name(u->entities, name);
    for (; e && e->kind != kind; e = e->namesake)
        work_spend(u->w, 1);
    return e;
}

entity *unit_find_kernel(const unit *u, const char *name) {
    for (size_t i = 0; i < u->kernels.count; i++)
        if (strcmp(u->kernels.items[i]->qualified_name, name) == 0)
            return u->kernels.items[i];
    for (size_t i = 0; i < u->kernels.count; i++)
        if (token_is(u->kernels.items[i]->name, name))
            return u->kernels.items[i];
    return NULL;
}

/* Moves `code` past any `template <...>`. */
static template_list read_templates(workspace *w, span *code) {
    template_list list = {0};
    const token *opening = code->first + 1;
    const token *closing =
        token_is(code->first, "template") ? parse_angle_end(opening, code->end) : NULL;
    if (!closing)
        return list;
    code->first = closing + 1;
    span_list parts = parse_split(w, (span){opening + 1, closing});
    for (size_t i = 0; i < parts.count; i++) {
        span part = parts.items[i];
        const token *equals = span_find(part, "=");
        template_parameter added = {.name = equals[-1].text,
                                    .is_type = token_is_among(part.first, "typename class"),
                                    .is_bool = token_is(equals - 2, "bool"),
                                    .usual = {equals + (equals < part.end), part.end}};
        added.is_number = token_is_basic_type(equals - 2) || strstr(equals[-2].text, "int") ||
                          token_is(equals - 2, "size_t");
        LIST_ADD(w, list, added);
    }
    return list;
}

/* The bracket that opens the parameters, if `code` starts with a function; else NULL. */
static const token *find_parameters(span code) {
    const token *t = code.first;
    while (t < code.end && t->kind != TOKEN_END && !token_is_among(t, "; { = (")) {
        if (token_is(t, "operator"))
            return span_find((span){token_skip(t + 1), code.end}, "(");
        const token *past_attribute = parse_skip_attribute(t);
        t = past_attribute != t ? past_attribute : token_skip(t);
    }
    if (t >= code.end || !token_is(t, "("))
        return NULL;
    /* An attribute from an unknown header may stand before the name. */
    const token *next = token_skip(t);
    bool is_attribute =
        token_is(next, "void") || (token_is(t - 2, "void") && token_is(next + 1, "(") &&
                                   next->kind == TOKEN_WORD && parse_skip_attribute(next) == next);
    return is_attribute ? span_find((span){next, code.end}, "(") : t;
}

/* Sets `body` to the brace of a function's body, or to NULL, and returns where the item ends. */
static const token *find_end(span code, const token *parameters, const token **body) {
    const token *stop = parameters ? span_find((span){parameters, code.end}, "; { =") : code.first;
    *body = parameters && stop < code.end && token_is(stop, "{") ? stop : NULL;
    return *body ? token_skip(stop) : span_find((span){stop, code.end}, ";");
}

static void add_function(unit *u, const char *prefix, span whole, const token *parameters,
                         const token *body, template_list templates) {
    if (parameters[-1].kind != TOKEN_WORD)
        return;
    entity *f = add_entity(u, ENTITY_FUNCTION, parameters - 1, prefix, whole);
    f->templates = templates;
    f->head = (span){whole.first, body};
    f->parameters = token_inside(parameters);
    f->body = token_inside(body);
    span before_name = {whole.first, f->name};
    f->is_kernel = span_find(before_name, "__global__ __kernel kernel") < f->name;
    LIST_ADD(u->w, u->functions, f);
    if (f->is_kernel)
        LIST_ADD(u->w, u->kernels, f);
}

static void add_enumerators(unit *u, const char *prefix, span body) {
    span_list parts = parse_split(u->w, body);
    const entity *before = NULL;
    for (size_t i = 0; i < parts.count; i++) {
        span part = parts.items[i];
        entity *added = add_entity(u, ENTITY_ENUMERATOR, part.first, prefix, part);
        if (part.end - part.first > 2)
            added->declared.value = parse_expression(u->w, (span){part.first + 2, part.end});
        added->before = before;
        before = added;
    }
}

static void add_type(unit *u, const char *prefix, span specifiers, template_list templates) {
    const token *keyword = span_find(specifiers, "struct class union enum");
    const token *brace = span_find((span){keyword, specifiers.end}, "{");
    if (brace == specifiers.end)
        return;
    bool is_enum = token_is(keyword, "enum");
    const token *name = span_find((span){keyword, brace}, "{ : <") - 1;
    if (is_enum)
        add_enumerators(u, prefix, token_inside(brace));
    if (name == keyword || name->kind != TOKEN_WORD)
        return;
    entity *added = add_entity(u, is_enum ? ENTITY_ENUM : ENTITY_STRUCT, name, prefix, specifiers);
    added->templates = templates;
    added->head = (span){keyword, brace};
    added->body = token_inside(brace);
}

static void add_declarations(unit *u, const char *prefix, span code, template_list templates) {
    declaration_list all = parse_declaration(u->w, code);
    add_type(u, prefix, all.items[0].specifiers, templates);
    for (const declaration *d = all.items; d < all.items + all.count; d++) {
        if (!d->name)
            continue;
        entity *added =
            add_entity(u, d->is_alias ? ENTITY_ALIAS : ENTITY_VARIABLE, d->name, prefix, code);
        added->declared = *d;
        added->templates = templates;
    }
}

/* The brace of `namespace a {` or `extern "C" {`, or NULL. */
static const token *find_scope(span code) {
    const token *t = code.first + token_is(code.first, "inline");
    if (token_is(t, "extern") && t[1].kind == TOKEN_LITERAL && token_is(t + 2, "{"))
        return t + 2;
    t = token_is(t, "namespace") ? span_find(code, "{ = ;") : code.end;
    return t < code.end && token_is(t, "{") ? t : NULL;
}

static void read_scope(unit *u, span code, const char *prefix, int depth) {
    if (depth > MOST_NAMESPACES)
        work_give_up(u->w, "its namespaces nest deeper than the limit of %d", MOST_NAMESPACES);
    while (code.first < code.end && code.first->kind != TOKEN_END) {
        const token *brace = find_scope(code), *body;
        if (brace) {
            bool is_named = token_is(code.first, "namespace") && brace > code.first + 1;
            const char *name = span_text(u->w, (span){code.first + 1, brace});
            read_scope(u, token_inside(brace),
                       is_named ? work_printf(u->w, "%s%s::", prefix, name) : prefix, depth + 1);
            code.first = token_skip(brace);
            continue;
        }
        template_list templates = read_templates(u->w, &code);
        const token *parameters = find_parameters(code);
        span item = {code.first, find_end(code, parameters, &body)};
        if (body)
            add_function(u, prefix, item, parameters, body, templates);
        else if (!parameters && item.first < item.end)
            add_declarations(u, prefix, item, templates);
        code.first = item.end + !body;
    }
}

static const char *compiler_macros(workspace *w, backend_id backend, int capability) {
    if (backend == BACKEND_OPENCL)
        return "#define __OPENCL_VERSION__ 300\n#define __OPENCL_C_VERSION__ 120\n"
               "#define cl_khr_fp64 1\n";
    return work_printf(w,
                       "#define __CUDACC__ 1\n#define __NVCC__ 1\n#define __CUDA_ARCH__ %d0\n"
                       "#define __cplusplus 201703L\n#define __linux__ 1\n#define __GNUC__ 12\n"
                       "#define __CUDACC_VER_MAJOR__ 13\n#define CUDART_VERSION 13000\n"
                       "#define CUDA_VERSION 13000\n",
                       capability);
}

unit *unit_read(workspace *w, backend_id backend, int capability, const char *defines,
                const char *code) {
    unit *u = WORK_NEW(w, unit);
    *u = (unit){.w = w, .backend = backend, .entities = work_map(w)};
    u->source = preprocess(
        w, work_printf(w, "%s%s\n%s", compiler_macros(w, backend, capability), defines, code));
    read_scope(u, u->source.tokens, "", 0);
    return u;
}

const node *entity_statements(const unit *u, entity *function) {
    if (!function->statements)
        function->statements = parse_statements(u->w, function->body);
    return function->statements;
}

declaration_list entity_parameters(const unit *u, const entity *function) {
    declaration_list all = {0};
    span_list parts = parse_split(u->w, function->parameters);
    for (const span *part = parts.items; part && part < parts.items + parts.count; part++)
        if (part->end - part->first > token_is(part->first, "void"))
            LIST_ADD(u->w, all, parse_declaration(u->w, *part).items[0]);
    return all;
}

span_list entity_attribute(const unit *u, const entity *function, const char *name) {
    for (const token *t = function->head.first; t < function->head.end; t++)
        if (token_is(t, name) && token_is(t + 1, "("))
            return parse_split(u->w, token_inside(t + 1));
    return (span_list){0};
}

declaration_list unit_members(const unit *u, span body) {
    declaration_list all = {0};
    while (body.first < body.end && body.first->kind != TOKEN_END) {
        if (token_is_among(body.first, "public private protected") &&
            token_is(body.first + 1, ":")) {
            body.first += 2;
            continue;
        }
        read_templates(u->w, &body);
        const token *parameters = find_parameters(body), *method_body;
        span item = {body.first, find_end(body, parameters, &method_body)};
        declaration_list found = {0};
        if (!parameters && item.first < item.end)
            found = parse_declaration(u->w, item);
        for (size_t i = 0; i < found.count; i++)
            if (found.items[i].name)
                LIST_ADD(u->w, all, found.items[i]);
        body.first = item.end + !method_body;
    }
    return all;
}
