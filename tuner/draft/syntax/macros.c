#include "tuner/draft/syntax/macros.h"

#include <string.h>

enum { MOST_NESTED = 200 };

typedef struct expander {
    workspace *w;
    const map *macros;
    int depth;
} expander;

macro_definition *macro_define(workspace *w, map *macros, span line,
                               const struct condition *under) {
    macro_definition *m = WORK_NEW(w, macro_definition);
    const token *after = line.first + 1;
    *m = (macro_definition){.name = line.first->text, .under = under};
    m->takes_arguments = after < line.end && token_is(after, "(") && !after->follows_space;
    for (; m->takes_arguments && after < line.end && !token_is(after - 1, ")"); after++) {
        m->is_variadic |= token_is(after, "...");
        if (after->kind == TOKEN_WORD)
            LIST_ADD(w, m->parameters, after->text);
        else if (token_is(after, "...") && after[-1].kind != TOKEN_WORD)
            LIST_ADD(w, m->parameters, "__VA_ARGS__");
    }
    m->body = (span){after, line.end};
    work_put_name(w, macros, m->name, m);
    return m;
}

macro_definition *macro_find(const map *macros, const char *name) {
    macro_definition *m = map_get_name(macros, name);
    return m && !m->is_removed ? m : NULL;
}

/* Returns the closing parenthesis, or NULL. Only parentheses hold an argument's commas together. */
static const token *split_arguments(workspace *w, const macro_definition *m, span from_opening,
                                    span_list *out) {
    const token *start = from_opening.first + 1;
    int depth = 0;
    for (const token *t = from_opening.first; t < from_opening.end; t++) {
        work_spend(w, 1);
        depth += token_is(t, "(") - token_is(t, ")");
        bool takes_rest = m->is_variadic && out->count + 1 == m->parameters.count;
        if (depth == 0 || (depth == 1 && token_is(t, ",") && !takes_rest)) {
            LIST_ADD(w, *out, (span){start, t});
            start = t + 1;
        }
        if (depth == 0)
            return t;
    }
    return NULL;
}

static void expand(expander *e, span in, token_list *out);

/* Joins the token at `seam` to the one before it. */
static void paste(workspace *w, token_list *list, size_t seam) {
    if (seam == 0 || seam >= list->count || token_is(&list->items[seam - 1], ","))
        return;
    token *left = &list->items[seam - 1];
    left->text = work_printf(w, "%s%s", left->text, left[1].text);
    left->macro = NULL;
    list->count--;
    memmove(left + 1, left + 2, (list->count - seam) * sizeof *left);
}

static token_list substitute(expander *e, const macro_definition *m, const token *use,
                             span_list arguments) {
    token_list body = {0};
    for (const token *t = m->body.first; t < m->body.end; t++) {
        int index = name_index(t->text, m->parameters.items, m->parameters.count);
        bool is_given = index >= 0 && arguments.items && (size_t)index < arguments.count;
        span given = is_given ? arguments.items[index] : (span){t, t};
        bool follows_paste = token_is(t - 1, "##");
        size_t seam = body.count;
        token copy = *t;
        copy.file = use->file;
        copy.line = use->line;
        copy.under = m->under ? m->under : use->under;
        if (token_is_among(t, "# ##"))
            continue;
        if (index >= 0 && token_is(t - 1, "#")) {
            copy.kind = TOKEN_LITERAL;
            copy.text = "\"\"";
            LIST_ADD(e->w, body, copy);
        } else if (index < 0) {
            LIST_ADD(e->w, body, copy);
        } else if (follows_paste || token_is(t + 1, "##")) {
            for (const token *part = given.first; part < given.end; part++)
                LIST_ADD(e->w, body, *part);
        } else {
            expand(e, given, &body);
        }
        if (follows_paste)
            paste(e->w, &body, seam);
    }
    return body;
}

/* The number in `16` or `(16)` remembers whose value it is, since that may be tuned. */
static void mark_value(const macro_definition *m, token_list body) {
    bool is_real;
    bool bracketed = body.count == 3 && token_is(body.items, "(");
    if (m->takes_arguments || (body.count != 1 && !bracketed))
        return;
    token *number = &body.items[bracketed];
    if (number->kind != TOKEN_NUMBER)
        return;
    token_number(number, &is_real);
    if (!is_real || m->is_default)
        number->macro = m->name;
}

/* After `#define A B`, A(x) calls B. */
static macro_definition *called_through(const expander *e, macro_definition *m) {
    if (m->takes_arguments || m->body.end - m->body.first != 1)
        return m;
    macro_definition *other = macro_find(e->macros, m->body.first->text);
    return other && other->takes_arguments ? other : m;
}

static void expand(expander *e, span in, token_list *out) {
    if (++e->depth > MOST_NESTED)
        work_give_up(e->w, "its macros nest deeper than the limit of %d", MOST_NESTED);
    for (const token *t = in.first; t < in.end; t++) {
        macro_definition *m = t->kind == TOKEN_WORD ? macro_find(e->macros, t->text) : NULL;
        m = m ? called_through(e, m) : NULL;
        const token *last = m && !m->is_expanding && !m->takes_arguments ? t : NULL;
        span_list arguments = {0};
        if (m && !m->is_expanding && m->takes_arguments && t + 1 < in.end && token_is(t + 1, "("))
            last = split_arguments(e->w, m, (span){t + 1, in.end}, &arguments);
        if (!last) {
            LIST_ADD(e->w, *out, *t);
            continue;
        }
        token_list body = substitute(e, m, t, arguments);
        mark_value(m, body);
        m->is_expanding = true;
        if (body.count)
            expand(e, (span){body.items, body.items + body.count}, out);
        m->is_expanding = false;
        t = last;
    }
    e->depth--;
}

void macros_expand(workspace *w, const map *macros, span in, token_list *out) {
    expander e = {.w = w, .macros = macros};
    expand(&e, in, out);
}
