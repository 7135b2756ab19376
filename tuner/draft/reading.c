#include "tuner/draft/reading.h"

#include "base/hash.h"
#include "tuner/draft/names.h"

#include <math.h>
#include <string.h>

static bool is_first_visit(workspace *w, map *seen, const void *item) {
    uint64_t key = hash_bytes(0, &item, sizeof item);
    bool is_first = !map_get(seen, key);
    work_put(w, seen, key, item);
    return is_first;
}

static bool runs_on_host_alone(const unit *u, const entity *e) {
    return e->kind == ENTITY_FUNCTION && u->backend == BACKEND_CUDA &&
           !span_mentions(e->head, "__device__") && !span_mentions(e->head, "constexpr");
}

static entity_list reach_from(const unit *u, entity *const *kernels, size_t count) {
    entity_list reached = {0};
    map *seen = work_map(u->w);
    for (size_t i = 0; i < count; i++)
        LIST_ADD(u->w, reached, kernels[i]);
    for (size_t i = 0; i < reached.count; i++)
        for (const token *t = reached.items[i]->whole.first; t < reached.items[i]->whole.end; t++) {
            work_spend(u->w, 1);
            bool may_name_one = t->kind == TOKEN_WORD && !token_is_among(t - 1, ". ->");
            entity *e = may_name_one ? map_get_name(u->entities, t->text) : NULL;
            if (!e || !is_first_visit(u->w, seen, e))
                continue;
            for (; e; e = e->namesake)
                if (!e->is_kernel && !runs_on_host_alone(u, e))
                    LIST_ADD(u->w, reached, e);
        }
    return reached;
}

entity_list entities_reached(const unit *u, entity *kernel) {
    return reach_from(u, &kernel, 1);
}

static void add_condition(reading *r, map *seen, const condition *c) {
    for (; c && is_first_visit(r->u->w, seen, c); c = c->outer)
        LIST_ADD(r->u->w, r->conditions, c);
}

static void find_conditions(reading *r) {
    const preprocessed *source = &r->u->source;
    map *seen = work_map(r->u->w);
    r->conditions.items = NULL;
    r->conditions.count = 0;
    for (size_t i = 0; i < r->reached.count; i++) {
        span whole = r->reached.items[i]->whole;
        for (const token *t = whole.first; t < whole.end; t++)
            add_condition(r, seen, t->under);
        work_spend(r->u->w, source->conditions.count);
        for (size_t j = 0; j < source->conditions.count; j++) {
            const token *at = source->tokens.first + source->conditions.items[j]->position;
            if (at > whole.first && at < whole.end)
                add_condition(r, seen, source->conditions.items[j]);
        }
    }
}

/* The names that the reached code declares, and the words that stand where a type does. */
typedef struct local_names {
    workspace *w;
    map *declared, *types;
} local_names;

static void note_declarations(local_names *names, declaration_list list) {
    for (const declaration *d = list.items; d && d < list.items + list.count; d++) {
        if (d->name)
            work_put_name(names->w, names->declared, d->name->text, d);
        for (const token *t = d->specifiers.first; t < d->specifiers.end && !token_is(t, "<");
             t = token_skip(t))
            work_put_name(names->w, names->types, t->text, t);
    }
}

static void note_statement(local_names *names, const node *n) {
    if (!n || n->kind < NODE_BLOCK)
        return;
    note_declarations(names, n->declared);
    const node *const children[] = {n->a, n->b, n->c, n->d};
    for (size_t i = 0; i < COUNT_OF(children); i++)
        note_statement(names, children[i]);
    for (size_t i = 0; i < n->items.count; i++)
        note_statement(names, n->items.items[i]);
}

static local_names find_local_names(const reading *r) {
    workspace *w = r->u->w;
    local_names names = {w, work_map(w), work_map(w)};
    for (size_t i = 0; i < r->reached.count; i++) {
        entity *e = r->reached.items[i];
        for (size_t j = 0; j < e->templates.count; j++)
            work_put_name(w, names.declared, e->templates.items[j].name, e);
        for (const token *t = e->whole.first; t < e->whole.end; t++)
            if (token_is(t + 1, "=") || token_is_among(t - 1, "typename class struct enum goto"))
                work_put_name(w, names.declared, t->text, t);
        if (e->kind == ENTITY_FUNCTION) {
            note_declarations(&names, entity_parameters(r->u, e));
            note_statement(&names, entity_statements(r->u, e));
        } else if (e->kind == ENTITY_STRUCT) {
            note_declarations(&names, unit_members(r->u, e->body));
        } else if (e->kind != ENTITY_ENUM && e->kind != ENTITY_ENUMERATOR) {
            note_declarations(&names, (declaration_list){&e->declared, 1});
            const token *brace = span_find(e->declared.specifiers, "{");
            if (brace < e->declared.specifiers.end)
                note_declarations(&names, unit_members(r->u, token_inside(brace)));
        }
    }
    return names;
}

const open_macro *reading_find_open(const reading *r, const char *name) {
    for (size_t i = 0; i < r->open.count; i++)
        if (strcmp(r->open.items[i].name, name) == 0)
            return &r->open.items[i];
    return NULL;
}

/* The least number that an #if compares it with; infinity if none does. */
static double least_compared(const reading *r, const char *name, size_t *count) {
    double least = INFINITY;
    *count = 0;
    for (size_t i = 0; i < r->conditions.count; i++)
        for (size_t j = 0; j < r->conditions.items[i]->tested.count; j++) {
            const tested_macro *t = &r->conditions.items[i]->tested.items[j];
            if (t->is_compared && strcmp(t->name, name) == 0 && t->compared != least) {
                least = fmin(least, t->compared);
                ++*count;
            }
        }
    return least;
}

static void add_open(reading *r, const char *name, bool is_type, bool is_in_code) {
    workspace *w = r->u->w;
    if (reading_find_open(r, name) || name_is_predefined(name))
        return;
    if (r->open.count == MAX_PARAMETERS)
        work_give_up(w, "it leaves more than %d macros open", MAX_PARAMETERS);
    size_t count;
    double least = least_compared(r, name, &count), value = is_in_code ? name_usual_value(name) : 0;
    if (count > 1)
        value = least;
    LIST_ADD(w, r->open,
             (open_macro){name, is_type ? "float" : work_printf(w, "%.0f", value), is_type});
}

static bool is_undeclared(const reading *r, const local_names *names, const token *word) {
    return !token_is_among(word - 1, ". -> ::") && !token_is_among(word + 1, "( ::") &&
           !map_get_name(names->declared, word->text) && !map_get_name(r->u->entities, word->text);
}

static bool turn_on(reading *r, const char *name) {
    if (!name || reading_find_open(r, name) || name_is_predefined(name))
        return false;
    LIST_ADD(r->u->w, r->open, (open_macro){name, "1", false});
    return true;
}

/* The source's own definitions are better than guesses. True if one more is now in force. */
static bool turn_on_a_switch(reading *r, const local_names *names) {
    const preprocessed *source = &r->u->source;
    for (size_t i = 0; i < source->demanded_switches.count; i++)
        if (turn_on(r, source->demanded_switches.items[i]))
            return true;
    for (size_t i = 0; i < r->reached.count; i++)
        for (const token *t = r->reached.items[i]->whole.first; t < r->reached.items[i]->whole.end;
             t++)
            if (t->kind == TOKEN_WORD && name_looks_like_macro(t->text) &&
                is_undeclared(r, names, t) && turn_on(r, map_get_name(source->switches, t->text)))
                return true;
    return false;
}

/* Looks no further into the code once `enough` are known. */
static void find_open_macros(reading *r, size_t enough) {
    local_names names = find_local_names(r);
    if (turn_on_a_switch(r, &names))
        return;
    for (size_t i = 0; i < r->reached.count; i++)
        for (const token *t = r->reached.items[i]->whole.first; t < r->reached.items[i]->whole.end;
             t++) {
            bool is_unroll_count = token_is(t - 2, "__unroll__");
            if (r->open.count >= enough)
                return;
            if (t->kind == TOKEN_WORD && (is_unroll_count || name_looks_like_macro(t->text)) &&
                is_undeclared(r, &names, t))
                add_open(r, t->text, map_get_name(names.types, t->text) != NULL, true);
        }
    for (size_t i = 0; i < r->conditions.count; i++)
        for (size_t j = 0; j < r->conditions.items[i]->tested.count; j++) {
            const tested_macro *t = &r->conditions.items[i]->tested.items[j];
            if (!t->is_defined && !name_has_part(t->name, "debug verbose"))
                add_open(r, t->name, false, false);
        }
}

/* OpenCL builds a file's other kernels too, and has no headers that might define their macros. */
static void find_macros_of_other_kernels(reading *r) {
    reading all = *r;
    all.reached = reach_from(r->u, r->u->kernels.items, r->u->kernels.count);
    all.conditions.count = 0;
    find_open_macros(&all, MAX_PARAMETERS / 2);
    r->open = all.open;
}

string_list reading_kernel_names(const unit *u) {
    string_list names = {0};
    for (size_t i = 0; i < u->kernels.count; i++)
        LIST_ADD(u->w, names, u->kernels.items[i]->qualified_name);
    return names;
}

static entity *choose_kernel(const unit *u, const char *wanted) {
    if (!u->kernels.count)
        work_give_up(u->w, "it defines no __global__ or __kernel function");
    if (!wanted)
        return u->kernels.items[0];
    entity *kernel = unit_find_kernel(u, wanted);
    if (!kernel)
        work_give_up(u->w, "it has no kernel named %s, only %s", wanted,
                     work_join(u->w, reading_kernel_names(u), ", "));
    return kernel;
}

reading reading_as_built(workspace *w, backend_id backend, const char *defines, const char *code,
                         const char *wanted) {
    reading r = {.code = code, .u = unit_read(w, backend, USUAL_CAPABILITY, defines, code)};
    r.kernel = choose_kernel(r.u, wanted);
    r.reached = entities_reached(r.u, r.kernel);
    find_conditions(&r);
    return r;
}

/* A value for one macro may bring in code that leaves another open, so the source is read again. */
reading reading_find_kernel(workspace *w, backend_id backend, const char *code,
                            const char *wanted) {
    enum { MOST_READINGS = 6 };
    reading r = {.code = code};
    for (int i = 1;; i++) {
        string_list defines = {0};
        size_t known = r.open.count;
        for (const open_macro *m = r.open.items; m && m < r.open.items + known; m++)
            LIST_ADD(w, defines, work_printf(w, "#define %s %s\n", m->name, m->value));
        reading again = reading_as_built(w, backend, work_join(w, defines, ""), code, wanted);
        again.open = r.open;
        r = again;
        if (i == MOST_READINGS)
            return r;
        find_open_macros(&r, SIZE_MAX);
        if (r.open.count == known && !BACKEND_TRAITS[backend].has_toolkit_headers)
            find_macros_of_other_kernels(&r);
        if (r.open.count == known)
            return r;
    }
}
