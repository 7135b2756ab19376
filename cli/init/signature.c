/* Finds a kernel in its source: its namespaces, template parameters, arguments and body. */
#include "base/must.h"
#include "cli/init/kernel.h"

#include <string.h>

enum { MAX_NAMESPACES = 16 };

typedef struct scopes {
    const token *names[MAX_NAMESPACES], *ends[MAX_NAMESPACES];
    size_t depth;
} scopes;

knob *sketch_add_knob(kernel_sketch *k, const char *name) {
    k->knobs = must(arena_grow(&k->memory, k->knobs, k->knob_count, sizeof *k->knobs));
    k->knobs[k->knob_count] = (knob){.name = name};
    return &k->knobs[k->knob_count++];
}

knob *sketch_find_knob(const kernel_sketch *k, const char *name) {
    for (size_t i = 0; i < k->knob_count; i++)
        if (strcmp(k->knobs[i].name, name) == 0)
            return &k->knobs[i];
    return NULL;
}

/* The name that follows a kernel's keyword, past attributes; NULL unless a body follows. */
static const token *defined_name(const token *keyword) {
    enum { MOST_WORDS = 16 };
    const token *t = keyword + 1;
    for (int i = 0; i < MOST_WORDS && is_identifier(t->text); i++, t++) {
        if (!token_is(t + 1, "("))
            continue;
        const token *closing = t[1].closing;
        if (token_is(closing + 1, "{"))
            return t;
        t = closing;
    }
    return NULL;
}

static bool read_template(kernel_sketch *k, const token *keyword, kerf_error *err) {
    const token *t = keyword;
    while (*t->text && !token_is_among(t, "template ; { }"))
        t--;
    const token *end = token_is(t, "template") ? t[1].closing : t;
    for (const token *at = t + 2, *comma; at < end; at = comma + 1) {
        comma = token_find(at, end, ",");
        const token *equals = token_find(at, comma, "=");
        if (k->knob_count == MAX_PARAMETERS)
            return fail_input(err, "more than %d template parameters", MAX_PARAMETERS);
        knob *added = sketch_add_knob(k, equals[-1].text);
        added->in_template = true;
        added->is_bool = token_is(at, "bool");
        added->usual = equals + 2 == comma ? equals[1].text : NULL;
        if (token_is_among(at, "typename class"))
            added->type = added->usual ? added->usual : "float";
    }
    return true;
}

static const char *qualify(kernel_sketch *k, const scopes *open, const token *name) {
    text whole = {0};
    for (size_t i = 0; i < open->depth; i++) {
        for (const token *t = open->names[i]; !token_is(t, "{"); t++)
            text_add(&whole, t->text);
        text_add(&whole, token_is(open->names[i], "{") ? "" : "::");
    }
    text_add(&whole, name->text);
    return must(text_finish(&whole, &k->memory));
}

static void follow_namespaces(scopes *open, const token *t) {
    if (open->depth && t == open->ends[open->depth - 1])
        open->depth--;
    if (!token_is(t, "namespace") || open->depth == MAX_NAMESPACES)
        return;
    const token *brace = t + 1;
    while ((is_identifier(brace->text) && !token_is(brace, "namespace")) || token_is(brace, ":"))
        brace++;
    if (token_is(brace, "{")) {
        open->names[open->depth] = t + 1;
        open->ends[open->depth++] = brace->closing;
    }
}

bool sketch_read(kernel_sketch *k, const char *code, const char *wanted, kerf_error *err) {
    k->all = tokens_read(&k->memory, code, false);
    k->code = tokens_read(&k->memory, code, true);
    types_index(k);
    scopes open = {0};
    text others = {0};
    const token *keyword = NULL, *name = NULL, *found;
    for (const token *t = k->code.first; t < k->code.end; t++) {
        follow_namespaces(&open, t);
        if (!token_is_among(t, "__global__ __kernel kernel") || !(found = defined_name(t)))
            continue;
        const char *qualified = qualify(k, &open, found);
        if (!name && (!wanted || token_is(found, wanted) || strcmp(wanted, qualified) == 0))
            keyword = t, name = found, k->qualified_name = qualified;
        else
            text_printf(&others, "%s%s", others.length ? ", " : "", qualified);
        t = found;
    }
    k->others = must(text_finish(&others, &k->memory));
    if (!name && *k->others)
        return fail_input(err, "it has no kernel named %s, only %s", wanted, k->others);
    if (!name)
        return fail_input(err, "it defines no __global__ or __kernel function");
    const token *closing = name[1].closing;
    k->name = name->text;
    k->body = (token_list){closing + 1, closing[1].closing};
    return (read_template(k, keyword, err) &&
            types_read_arguments(k, (token_list){name + 2, closing}, err)) ||
           fail_at(err, "%s", k->name);
}
