#include "tuner/draft/syntax/preprocess.h"

#include "tuner/draft/syntax/parse.h"

#include <stdlib.h>
#include <string.h>

typedef struct open_if {
    condition *own;
    const char *guarded;      /* the name that an #ifndef tests */
    const char *turned_on_by; /* the undefined name that the first branch asks for, or NULL */
    bool is_first_branch, is_settled; /* settled: by a name that is defined, whatever its value */
    bool is_live;                     /* the text around it is compiled */
    bool is_taken, was_taken;
} open_if;

typedef struct preprocessor {
    workspace *w;
    preprocessed result;
    token_list out;
    LIST_OF(open_if) open;
    const char *file;
    uint32_t line_shift;
} preprocessor;

static open_if *innermost(const preprocessor *p) {
    return p->open.count ? &p->open.items[p->open.count - 1] : NULL;
}

static bool is_compiled(const preprocessor *p) {
    return !p->open.count || innermost(p)->is_taken;
}

/* Include guards and the like test no value, and are passed over. */
static const condition *current_condition(const preprocessor *p) {
    if (!p->open.count)
        return NULL;
    const condition *own = innermost(p)->own;
    return own->tested.count ? own : own->outer;
}

static void emit(preprocessor *p, span code) {
    for (token *t = (token *)code.first; t < code.end; t++) {
        t->file = p->file;
        t->line += p->line_shift;
        t->under = current_condition(p);
    }
    macros_expand(p->w, p->result.macros, code, &p->out);
}

/* The X of `defined X` or `defined(X)`. *end is set to what follows either. */
static const char *read_defined(const token *defined, const token **end) {
    bool is_bracketed = token_is(defined + 1, "(");
    *end = defined + (is_bracketed ? 4 : 2);
    return defined[1 + is_bracketed].text;
}

static span replace_defined(preprocessor *p, span line) {
    token_list plain = {0};
    for (const token *t = line.first, *next; t < line.end; t = next) {
        token copy = *t;
        next = t + 1;
        if (token_is(t, "defined")) {
            copy.kind = TOKEN_NUMBER;
            copy.text = macro_find(p->result.macros, read_defined(t, &next)) ? "1" : "0";
        }
        LIST_ADD(p->w, plain, copy);
    }
    return tokens_finish(p->w, plain);
}

static void note_tests(preprocessor *p, span test, condition *own) {
    for (const token *t = test.first; t < test.end; t++) {
        bool is_open = t->kind == TOKEN_WORD && !token_is_among(t, "true false and or not");
        if (is_open && token_is(t + 1, "(")) {
            t = token_skip(t + 1) - 1; /* __has_include and its kin */
            continue;
        }
        if (!is_open && !t->macro)
            continue;
        bool is_real;
        tested_macro tested = {.name = is_open ? t->text : t->macro, .is_defined = !is_open};
        tested.value = is_open ? 0 : token_number(t, &is_real);
        tested.is_compared = token_is(t + 1, "==") && t[2].kind == TOKEN_NUMBER;
        tested.compared = tested.is_compared ? token_number(t + 2, &is_real) : 0;
        LIST_ADD(p->w, own->tested, tested);
    }
}

static bool holds(preprocessor *p, const token *keyword, span line, condition *own) {
    if (token_is_among(keyword, "ifdef ifndef"))
        return (macro_find(p->result.macros, line.first->text) != NULL) ==
               token_is(keyword, "ifdef");
    if (token_is(keyword, "else"))
        return true;
    token_list expanded = {0};
    macros_expand(p->w, p->result.macros, replace_defined(p, line), &expanded);
    span test = tokens_finish(p->w, expanded);
    note_tests(p, test, own);
    return node_constant(parse_expression(p->w, test)) != 0;
}

static void start_branch(preprocessor *p, const token *keyword, span line) {
    open_if *top = innermost(p);
    if (!top || !top->is_live)
        return;
    top->is_first_branch = !token_is_among(keyword, "elif else");
    if (top->is_settled) {
        top->is_taken = false;
        return;
    }
    top->is_taken = holds(p, keyword, line, top->own) && !top->was_taken;
    top->was_taken |= top->is_taken;
}

/* The X of `#ifdef X` or `#if defined(X)`; else NULL. */
static const char *name_tested_alone(const token *keyword, span line) {
    size_t count = (size_t)(line.end - line.first);
    if (token_is(keyword, "ifdef"))
        return count > 0 ? line.first->text : NULL;
    if (!token_is(keyword, "if") || count < 2 || !token_is(line.first, "defined"))
        return NULL;
    const token *end;
    const char *name = read_defined(line.first, &end);
    return end == line.end ? name : NULL;
}

static void start_if(preprocessor *p, const token *keyword, span line) {
    open_if opened = {.own = WORK_NEW(p->w, condition), .is_live = is_compiled(p)};
    *opened.own = (condition){.outer = current_condition(p), .position = p->out.count};
    if (token_is(keyword, "ifndef"))
        opened.guarded = line.first->text;
    const token *rest;
    if (token_is(line.first, "!") && token_is(line.first + 1, "defined"))
        opened.guarded = read_defined(line.first + 1, &rest);
    LIST_ADD(p->w, p->open, opened);
    LIST_ADD(p->w, p->result.conditions, opened.own);
    start_branch(p, keyword, line);
    open_if *top = innermost(p);
    const char *tested = top->is_live ? name_tested_alone(keyword, line) : NULL;
    top->is_settled = tested && top->is_taken;
    top->turned_on_by = top->is_taken ? NULL : tested;
}

/* Many sources want one of several names defined, such as SINGLE_PRECISION. */
static void note_switch(preprocessor *p, const token *keyword, span line) {
    const open_if *top = innermost(p);
    if (!top || !top->turned_on_by)
        return;
    if (token_is(keyword, "error") && top->is_taken)
        work_add_once(p->w, &p->result.demanded_switches, top->turned_on_by);
    else if (token_is(keyword, "define") && top->is_first_branch && line.first < line.end &&
             !map_get_name(p->result.switches, line.first->text))
        work_put_name(p->w, p->result.switches, line.first->text, top->turned_on_by);
}

static void define(preprocessor *p, span line) {
    macro_definition *m = macro_define(p->w, p->result.macros, line, current_condition(p));
    const char *guarded = p->open.count ? innermost(p)->guarded : NULL;
    m->is_default = guarded && strcmp(guarded, m->name) == 0;
    if (guarded && !m->is_default && !m->takes_arguments && innermost(p)->is_first_branch)
        LIST_ADD(p->w, p->result.companions, (companion){m, guarded});
}

static void mark_line(preprocessor *p, span line) {
    const token *name = line.first + 1;
    p->line_shift = (uint32_t)strtoul(line.first->text, NULL, 10) - (line.first->line + 1);
    if (name < line.end && strlen(name->text) >= 2)
        p->file = work_copy(p->w, name->text + 1, strlen(name->text) - 2);
}

static void emit_unroll(preprocessor *p, span count) {
    emit(p, tokens_read(p->w, "__unroll__("));
    emit(p, count);
    emit(p, tokens_read(p->w, ");"));
}

static void note_header(preprocessor *p, span line) {
    const char *operand = span_text(p->w, line);
    if (strlen(operand) > 2 && strchr("\"<", *operand))
        work_add_once(p->w, &p->result.missing_headers, operand);
}

static void follow_directive(preprocessor *p, const token *keyword, const token *end) {
    span line = {keyword + 1, end};
    if (token_is_among(keyword, "if ifdef ifndef"))
        start_if(p, keyword, line);
    else if (token_is_among(keyword, "elif else"))
        start_branch(p, keyword, line);
    else if (token_is(keyword, "endif"))
        p->open.count -= p->open.count > 0;
    note_switch(p, keyword, line);
    if (!is_compiled(p) || line.first >= line.end)
        return;
    if (token_is(keyword, "define"))
        define(p, line);
    else if (token_is(keyword, "undef") && macro_find(p->result.macros, line.first->text))
        macro_find(p->result.macros, line.first->text)->is_removed = true;
    else if (token_is(keyword, "line"))
        mark_line(p, line);
    else if (token_is(keyword, "include"))
        note_header(p, line);
    else if (token_is(keyword, "pragma") && token_is(line.first, "unroll") && line.first + 1 < end)
        emit_unroll(p, (span){line.first + 1, end});
}

static bool starts_directive(const token *t) {
    return t->starts_line && token_is(t, "#");
}

preprocessed preprocess(workspace *w, const char *code) {
    preprocessor p = {
        .w = w, .result = {.macros = work_map(w), .switches = work_map(w)}, .file = ""};
    span all = tokens_read(w, code);
    for (const token *t = all.first, *end; t < all.end; t = end) {
        bool is_directive = starts_directive(t);
        end = t + 1;
        while (end < all.end && !(is_directive ? end->starts_line : starts_directive(end)))
            end++;
        if (is_directive && t + 1 < end)
            follow_directive(&p, t + 1, end);
        else if (!is_directive && is_compiled(&p))
            emit(&p, (span){t, end});
    }
    p.result.tokens = tokens_finish(w, p.out);
    return p.result;
}
