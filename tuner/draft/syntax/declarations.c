#include "tuner/draft/syntax/parse.h"

bool token_is_qualifier(const token *t) {
    return token_is_among(
               t,
               "const volatile static extern inline constexpr register mutable typedef typename struct "
               "class union enum restrict __restrict __restrict__ __device__ __host__ __global__ "
               "__shared__ __constant__ __managed__ __forceinline__ __noinline__ __inline__ "
               "__grid_constant__ __kernel __global __local __constant __private __read_only "
               "__write_only __read_write") ||
           (token_is_among(t, "global local constant private kernel read_only write_only "
                              "read_write") &&
            (t[1].kind == TOKEN_WORD || (token_is(t + 1, "*") && token_is_basic_type(t - 1))));
}

bool token_is_basic_type(const token *t) {
    return token_is_among(t, "void bool char short int long float double signed unsigned auto");
}

const token *parse_skip_attribute(const token *t) {
    if (token_is(t, "[") && token_is(t + 1, "["))
        return token_skip(t);
    bool is_attribute = token_is_among(t, "__attribute__ __attribute __launch_bounds__ __align__ "
                                          "alignas __declspec __cluster_dims__ __maxnreg__");
    return is_attribute && token_is(t + 1, "(") ? token_skip(t + 1) : t;
}

/* Past `a::b<c>::d`. */
static const token *skip_name(const token *t, const token *end) {
    do {
        t += token_is(t, "::");
        t += token_is(t, "template");
        if (token_is(t, "decltype"))
            return token_skip(t + 1);
        t++;
        const token *closing = t < end && token_is(t, "<") ? parse_angle_end(t, end) : NULL;
        t = closing ? closing + 1 : t;
    } while (t < end && token_is(t, "::"));
    return t;
}

/* The brace of `struct alignas(16) name : base {`, or NULL. */
static const token *find_type_body(span code) {
    const token *t = code.first;
    if (!token_is_among(t, "struct class union enum"))
        return NULL;
    while (t < code.end && t->kind != TOKEN_END && !token_is_among(t, "{ = ("))
        t = parse_skip_attribute(t) != t ? parse_skip_attribute(t) : token_skip(t);
    return t < code.end && token_is(t, "{") ? t : NULL;
}

static const token *skip_specifiers(span code) {
    const token *t = code.first;
    bool has_type = false;
    while (t < code.end) {
        if (parse_skip_attribute(t) != t) {
            t = parse_skip_attribute(t);
        } else if (find_type_body((span){t, code.end})) {
            t = token_skip(find_type_body((span){t, code.end}));
            has_type = true;
        } else if (token_is_qualifier(t) || token_is_basic_type(t)) {
            has_type |= token_is_basic_type(t++);
        } else if (!has_type && (t->kind == TOKEN_WORD || token_is(t, "::"))) {
            t = skip_name(t, code.end);
            has_type = true;
        } else {
            break;
        }
    }
    return t < code.end ? t : code.end;
}

bool parse_starts_declaration(span code) {
    const token *t = code.first;
    if (token_is_qualifier(t) || token_is_basic_type(t) || parse_skip_attribute(t) != t ||
        (token_is(t, "using") && token_is(t + 2, "=")))
        return true;
    if (t->kind != TOKEN_WORD || token_is_among(t, "delete new throw using"))
        return false;
    t = skip_name(t, code.end);
    while (t < code.end && (token_is_among(t, "* &") || token_is_qualifier(t)))
        t++;
    return t < code.end && t->kind == TOKEN_WORD &&
           (t + 1 == code.end || token_is_among(t + 1, "= , [ ( { :"));
}

static const token *read_pointers_and_name(span code, declaration *d) {
    const token *t = code.first;
    for (; t < code.end && (token_is_among(t, "* & && ...") || token_is_qualifier(t)); t++) {
        d->pointers += token_is(t, "*");
        d->is_reference |= token_is_among(t, "& &&");
    }
    if (t < code.end && t->kind == TOKEN_WORD)
        d->name = t++;
    return t;
}

static const node *read_initialiser(workspace *w, span code) {
    if (token_is(code.first, "="))
        return parse_expression(w, (span){code.first + 1, code.end});
    if (!token_is_among(code.first, "( {"))
        return NULL;
    node *list = WORK_NEW(w, node);
    *list = (node){.kind = NODE_LIST, .source = code, .text = ""};
    span_list parts = parse_split(w, token_inside(code.first));
    for (size_t i = 0; i < parts.count; i++)
        LIST_ADD(w, list->items, parse_expression(w, parts.items[i]));
    return list;
}

static void read_declarator(workspace *w, span code, declaration *d) {
    const token *t = read_pointers_and_name(code, d);
    bool points_to_rows = !d->name && token_is(t, "(") && token_is(t + 1, "*");
    if (points_to_rows) { /* float (*rows)[4] is read as float rows[][4] */
        read_pointers_and_name(token_inside(t), d);
        t = token_skip(t);
        d->pointers -= token_is(t, "[");
        if (token_is(t, "["))
            LIST_ADD(w, d->lengths, NULL);
    }
    for (; t < code.end && token_is(t, "["); t = token_skip(t))
        LIST_ADD(w, d->lengths, t->reach > 1 ? parse_expression(w, token_inside(t)) : NULL);
    t = parse_skip_attribute(t);
    if (t < code.end)
        d->value = read_initialiser(w, (span){t, code.end});
}

static declaration read_using(span code) {
    span type = {code.first + 3, code.end};
    declaration d = {.specifiers = {type.first, skip_specifiers(type)}, .is_alias = true};
    read_pointers_and_name((span){d.specifiers.end, code.end}, &d);
    d.name = code.first + 1;
    return d;
}

declaration_list parse_declaration(workspace *w, span code) {
    declaration_list all = {0};
    if (code.end - code.first > 3 && token_is(code.first, "using")) {
        LIST_ADD(w, all, read_using(code));
        return all;
    }
    declaration common = {.specifiers = {code.first, skip_specifiers(code)}};
    common.is_alias = span_find(common.specifiers, "typedef") < common.specifiers.end;
    span_list parts = parse_split(w, (span){common.specifiers.end, code.end});
    for (size_t i = 0; i == 0 || i < parts.count; i++) {
        declaration d = common;
        if (i < parts.count)
            read_declarator(w, parts.items[i], &d);
        LIST_ADD(w, all, d);
    }
    return all;
}
