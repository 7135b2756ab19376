#include "tuner/draft/syntax/types.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ALIASES = 32 };

typedef struct resolver {
    const unit *u;
    const type_binding *bindings;
    int depth;
} resolver;

data_type type_of_number(element_type element) {
    return (data_type){
        .kind = DATA_NUMBER, .element = element, .lanes = 1, .name = TYPE_NAMES[element]};
}

const type_binding *type_bind(workspace *w, const type_binding *bindings, const char *name,
                              data_type type) {
    type_binding *added = WORK_NEW(w, type_binding);
    type.name = type.name ? type.name : name; /* deduced from a value that could not be followed */
    *added = (type_binding){.name = name, .type = type, .next = bindings};
    return added;
}

static bool find_element(const char *word, element_type *out) {
    static const char *const others[TYPE_COUNT] = {[TYPE_I64] = "longlong ssize_t intptr_t",
                                                   [TYPE_U64] = "ulonglong uintptr_t",
                                                   [TYPE_C64] = "cufftComplex",
                                                   [TYPE_C128] = "cufftDoubleComplex"};
    for (element_type type = 0; type < TYPE_COUNT; type++)
        if (others[type] && word_is_among(word, others[type])) {
            *out = type;
            return true;
        }
    /* In a signature these are pairs, and need not be complex numbers. */
    return !word_is_among(word, "float2 double2") && type_from_name(word, out);
}

/* A vector's name is its element's with a count after it, as in float4 and __nv_bfloat162. */
static bool read_number(const unit *u, const char *word, data_type *out) {
    static const char *const counts[] = {"", "1", "2", "3", "4", "8", "16"};
    size_t length = strlen(word);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        size_t digits = strlen(counts[i]);
        if (length <= digits || strcmp(word + length - digits, counts[i]) != 0 ||
            !find_element(work_copy(u->w, word, length - digits), &out->element))
            continue;
        out->kind = DATA_NUMBER;
        out->lanes = digits ? strtoul(counts[i], NULL, 10) : 1;
        out->lanes += out->lanes == 3 && u->backend == BACKEND_OPENCL;
        return true;
    }
    return false;
}

static data_type read_built_in(const unit *u, const char *word) {
    data_type type = {.name = word};
    if (read_number(u, strcmp(word, "dim3") == 0 ? "uint3" : word, &type))
        return type;
    if (word_is_among(word, "cudaTextureObject_t CUtexObject") ||
        (strncmp(word, "image", 5) == 0 && isdigit((unsigned char)word[5])))
        type.kind = DATA_TEXTURE;
    else if (word_is_among(word, "cudaSurfaceObject_t CUsurfObject"))
        type.kind = DATA_SURFACE;
    else if (word_is_among(word, "sampler_t"))
        type.kind = DATA_SAMPLER;
    else if (word_is_among(word, "CUtensorMap"))
        type.kind = DATA_TENSOR_MAP;
    else if (word_is_among(word, "void"))
        type.kind = DATA_VOID;
    return type;
}

static data_type resolve(resolver r, span words);

static data_type resolve_declared(resolver r, const declaration *d) {
    r.depth++;
    data_type type = resolve(r, d->specifiers);
    type.pointers += d->pointers;
    type.under = d->name && d->name->under ? d->name->under : type.under;
    return type;
}

static const type_binding *bind_templates(resolver r, const entity *e, span_list arguments) {
    const type_binding *bound = NULL;
    r.depth++;
    for (size_t i = 0; i < e->templates.count; i++) {
        const template_parameter *p = &e->templates.items[i];
        span given = i < arguments.count ? arguments.items[i] : p->usual;
        type_binding *added = WORK_NEW(r.u->w, type_binding);
        *added = (type_binding){.name = p->name, .next = bound};
        if (p->is_type)
            added->type = resolve(r, given);
        else
            added->value = given;
        bound = added;
    }
    return bound;
}

static data_type struct_of(const char *name, span body, const type_binding *bindings) {
    return (data_type){.kind = DATA_STRUCT, .name = name, .body = body, .bindings = bindings};
}

static data_type enum_of(resolver r, span head) {
    const token *colon = span_find(head, ":");
    r.depth++;
    return colon < head.end ? resolve(r, (span){colon + 1, head.end}) : type_of_number(TYPE_I32);
}

static data_type resolve_name(resolver r, const char *name, span_list arguments) {
    for (const type_binding *b = r.bindings; b; b = b->next)
        if (!b->value.first && strcmp(b->name, name) == 0) {
            data_type type = b->type;
            type.parameter = b->is_parameter ? name : type.parameter;
            return type;
        }
    const entity *e = unit_find(r.u, name, ENTITY_STRUCT);
    data_type built_in = read_built_in(r.u, name);
    if (e && built_in.kind == DATA_UNKNOWN)
        return struct_of(name, e->body, bind_templates(r, e, arguments));
    if ((e = unit_find(r.u, name, ENTITY_ENUM)))
        return enum_of(r, e->head);
    if ((e = unit_find(r.u, name, ENTITY_ALIAS)) && !e->declared.lengths.count) {
        r.bindings = bind_templates(r, e, arguments);
        return resolve_declared(r, &e->declared);
    }
    if (strcmp(name, "complex") == 0 && arguments.count == 1) {
        r.depth++;
        return type_of_number(resolve(r, *arguments.items).element == TYPE_F64 ? TYPE_C128
                                                                               : TYPE_C64);
    }
    return built_in;
}

static data_type resolve_member(resolver r, data_type owner, const char *name) {
    declaration_list members = unit_members(r.u, owner.body);
    r.bindings = owner.bindings;
    for (size_t i = 0; i < members.count; i++)
        if (members.items[i].is_alias && token_is(members.items[i].name, name))
            return resolve_declared(r, &members.items[i]);
    return (data_type){.name = name};
}

/* Reads `name<arguments>`, as a member of `type` if that is a struct, and moves `words` past it. */
static data_type read_name(resolver r, data_type type, span *words) {
    const token *name = words->first++;
    const token *closing =
        token_is(words->first, "<") ? parse_angle_end(words->first, words->end) : NULL;
    span_list arguments = {0};
    if (closing) {
        arguments = parse_split(r.u->w, (span){name + 2, closing});
        words->first = closing + 1;
    }
    if (type.kind == DATA_STRUCT && token_is(name - 1, "::"))
        return resolve_member(r, type, name->text);
    type = resolve_name(r, name->text, arguments);
    type.under = type.under ? type.under : name->under;
    return type;
}

static data_type read_base(resolver r, span words) {
    data_type type = {.name = ""};
    const token *brace = span_find(words, "{");
    if (brace < words.end && span_mentions((span){words.first, brace}, "enum"))
        return enum_of(r, (span){words.first, brace});
    if (brace < words.end)
        return struct_of("struct", token_inside(brace), r.bindings);
    while (words.first < words.end && words.first->kind != TOKEN_END) {
        const token *t = words.first;
        bool adds_nothing = token_is_qualifier(t) || token_is_among(t, "signed unsigned") ||
                            (token_is(t, "int") && type.kind == DATA_NUMBER);
        if (parse_skip_attribute(t) != t)
            words.first = parse_skip_attribute(t);
        else if (t->kind != TOKEN_WORD || adds_nothing)
            words.first = token_skip(t);
        else
            type = read_name(r, type, &words);
    }
    return type;
}

static bool has_word(span words, const char *choices) {
    return span_find(words, choices) < words.end;
}

static data_type resolve(resolver r, span words) {
    if (r.depth > MOST_ALIASES)
        work_give_up(r.u->w, "its types are too intricate to follow");
    work_spend(r.u->w, 100);
    data_type type = read_base(r, words);
    if (!*type.name && has_word(words, "signed unsigned"))
        type = type_of_number(TYPE_I32);
    if (type.kind == DATA_NUMBER && type.element < TYPE_U8 && has_word(words, "unsigned"))
        type.element += TYPE_U8;
    if (type.kind == DATA_TEXTURE &&
        has_word(words, "write_only __write_only read_write __read_write"))
        type.kind = DATA_SURFACE;
    if (has_word(words, "constant __constant __constant__"))
        type.space = SPACE_CONSTANT;
    if (has_word(words, "local __local __shared__"))
        type.space = SPACE_SHARED;
    span pointee = {words.first, span_find(words, "*")};
    type.is_const |= !type.pointers && has_word(pointee, "const constexpr constant __constant");
    for (const token *t = words.end - 1; t >= words.first && !token_is_among(t, "> }"); t--)
        type.pointers += token_is(t, "*");
    return type;
}

data_type type_resolve(const unit *u, const type_binding *bindings, span words) {
    return resolve((resolver){u, bindings, 0}, words);
}

data_type type_of_declared(const unit *u, const type_binding *bindings, const declaration *d) {
    return resolve_declared((resolver){u, bindings, 0}, d);
}
