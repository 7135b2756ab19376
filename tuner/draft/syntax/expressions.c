#include "tuner/draft/syntax/parse.h"

#include <string.h>

enum { MOST_LEVELS = 200, MOST_TEMPLATE_TOKENS = 300, LEVEL_ASSIGN = 2, LEVEL_CHOICE = 3 };

typedef struct parser {
    workspace *w;
    const token *at, *end;
    int depth;
} parser;

const token *parse_angle_end(const token *opening, const token *end) {
    int depth = 0;
    for (const token *t = opening; t < end && t - opening < MOST_TEMPLATE_TOKENS;
         t = token_skip(t)) {
        if (t->kind == TOKEN_END || token_is_among(t, "; && || { ) ] ?"))
            return NULL;
        depth += token_is(t, "<") - token_is(t, ">");
        if (depth == 0)
            return t > opening ? t : NULL;
    }
    return NULL;
}

/* No number follows template arguments, as one does in `a < b, c > 0`. */
static const token *skip_template_arguments(const token *t, span item) {
    bool after_word = t > item.first && t[-1].kind == TOKEN_WORD;
    const token *closing = after_word && token_is(t, "<") ? parse_angle_end(t, item.end) : NULL;
    if (!closing || closing[1].kind == TOKEN_NUMBER)
        return token_skip(t);
    return closing + 1;
}

span_list parse_split(workspace *w, span code) {
    span_list parts = {0};
    for (const token *start = code.first, *t = start; start < code.end; start = ++t) {
        while (t < code.end && t->kind != TOKEN_END && !token_is(t, ","))
            t = skip_template_arguments(t, (span){start, code.end});
        LIST_ADD(w, parts, (span){start, t < code.end ? t : code.end});
    }
    return parts;
}

static bool sees(const parser *p, const char *choices) {
    return p->at < p->end && token_is_among(p->at, choices);
}

static node *start_node(parser *p, node_kind kind, const token *first) {
    node *n = WORK_NEW(p->w, node);
    *n = (node){.kind = kind, .source = {first, p->at}, .text = ""};
    return n;
}

static const node *read_expression(parser *p, int least_level);
static const node *read_prefix(parser *p);

static const node *read_span(const parser *outer, span code) {
    parser p = {outer->w, code.first, code.end, outer->depth};
    return read_expression(&p, 1);
}

static node_list read_list(const parser *outer, span code) {
    parser p = {outer->w, code.first, code.end, outer->depth};
    node_list items = {0};
    while (p.at < p.end) {
        const node *item = read_expression(&p, LEVEL_ASSIGN);
        LIST_ADD(p.w, items, item);
        p.at = span_find((span){p.at, p.end}, ",") + 1;
    }
    return items;
}

static span take_brackets(parser *p) {
    span inside = token_inside(p->at);
    p->at = token_skip(p->at);
    return inside;
}

static span_list read_template_arguments(parser *p) {
    const token *closing = sees(p, "<") ? parse_angle_end(p->at, p->end) : NULL;
    if (!closing || (closing + 1 < p->end && !token_is_among(closing + 1, "( <<< :: { , ;")))
        return (span_list){0};
    span inside = {p->at + 1, closing};
    p->at = closing + 1;
    return parse_split(p->w, inside);
}

static const node *read_name(parser *p) {
    node *n = start_node(p, NODE_NAME, p->at);
    p->at += sees(p, "::");
    do {
        n->owner = (span){n->source.first, n->source.first};
        if (sees(p, "::"))
            n->owner.end = p->at++;
        p->at += sees(p, "template");
        n->text = p->at++->text;
        n->templates = read_template_arguments(p);
    } while (sees(p, "::") && p->at + 1 < p->end);
    n->source.end = p->at;
    return n;
}

static bool is_cast(const parser *p) {
    span inside = token_inside(p->at);
    const token *next = token_skip(p->at);
    if (inside.first == inside.end || next >= p->end || inside.first->kind != TOKEN_WORD)
        return false;
    if (token_is_among(inside.end - 1, "* &"))
        return true;
    if (token_is_qualifier(inside.first) || token_is_basic_type(inside.first))
        return !span_mentions(inside, "(");
    return next->kind == TOKEN_WORD || next->kind == TOKEN_NUMBER;
}

static const node *read_primary(parser *p) {
    const token *first = p->at;
    if (sees(p, "("))
        return read_span(p, take_brackets(p));
    if (sees(p, "::") || (first < p->end && first->kind == TOKEN_WORD))
        return read_name(p);
    node *n = start_node(p, NODE_UNKNOWN, first);
    if (sees(p, "{")) {
        n->kind = NODE_LIST;
        n->items = read_list(p, take_brackets(p));
    } else if (sees(p, "[")) { /* a lambda */
        p->at = token_skip(span_find((span){first, p->end}, "{"));
    } else if (first < p->end && !sees(p, ", :")) {
        n->kind = first->kind == TOKEN_NUMBER ? NODE_NUMBER : NODE_UNKNOWN;
        p->at++;
    }
    n->source.end = p->at;
    return n;
}

static const node *read_launch_settings(parser *p) {
    const token *first = ++p->at;
    while (p->at < p->end && !(sees(p, ">") && token_is(p->at + 1, ">") &&
                               token_is(p->at + 2, ">") && token_is(p->at + 3, "(")))
        p->at = token_skip(p->at);
    node *settings = start_node(p, NODE_LIST, first);
    settings->items = read_list(p, settings->source);
    p->at += p->at < p->end ? 3 : 0;
    return settings;
}

static const node *dereferenced(parser *p, const node *pointer) {
    node *n = start_node(p, NODE_PREFIX, pointer->source.first);
    n->text = "*";
    n->a = pointer;
    return n;
}

static const node *read_suffixes(parser *p, const node *inner) {
    const token *first = inner->source.first;
    while (sees(p, "( [ . -> ++ -- <<<") || (sees(p, "{") && inner->kind == NODE_NAME)) {
        node *n = start_node(p, NODE_CALL, first);
        n->a = sees(p, "->") ? dereferenced(p, inner) : inner;
        if (sees(p, "[")) {
            n->kind = NODE_INDEX;
            n->b = read_span(p, take_brackets(p));
        } else if (sees(p, ". ->")) {
            p->at++;
            n->kind = NODE_MEMBER;
            n->text = read_name(p)->text;
        } else if (sees(p, "++ --")) {
            n->kind = NODE_POSTFIX;
            n->text = p->at++->text;
        } else {
            n->b = sees(p, "<<<") ? read_launch_settings(p) : NULL;
            n->items = read_list(p, take_brackets(p));
        }
        n->source.end = p->at;
        inner = n;
    }
    return inner;
}

static const node *read_prefix_once(parser *p) {
    const token *first = p->at;
    bool is_named_cast = sees(p, "static_cast reinterpret_cast const_cast dynamic_cast");
    const token *closing = is_named_cast ? parse_angle_end(first + 1, p->end) : NULL;
    bool is_c_cast = sees(p, "(") && is_cast(p);
    if (!closing && !is_c_cast && !sees(p, "sizeof + - ! ~ * & ++ -- new delete"))
        return read_suffixes(p, read_primary(p));
    node *n = start_node(p, NODE_CAST, first);
    if (closing) {
        n->type = (span){first + 2, closing};
        p->at = closing + 1;
        n->a = read_primary(p);
    } else if (is_c_cast) {
        n->type = take_brackets(p);
        n->a = read_prefix(p);
    } else if (token_is(first, "sizeof")) {
        p->at++;
        n->kind = NODE_SIZEOF;
        n->type = sees(p, "(") ? take_brackets(p) : read_prefix(p)->source;
    } else {
        n->kind = NODE_PREFIX;
        n->text = p->at++->text;
        n->a = read_prefix(p);
    }
    n->source.end = p->at;
    return closing ? read_suffixes(p, n) : n;
}

static const node *read_prefix(parser *p) {
    const token *first = p->at;
    if (p->depth >= MOST_LEVELS) {
        p->at = p->end;
        return start_node(p, NODE_UNKNOWN, first);
    }
    p->depth++;
    const node *n = read_prefix_once(p);
    p->depth--;
    return n;
}

/* The operator at hand, whose `>>` is two tokens. */
static const char *operator_at(const parser *p, int *token_count) {
    bool shifts = sees(p, ">") && token_is_among(p->at + 1, "> >=") && !p->at[1].follows_space;
    *token_count = 1 + shifts;
    if (shifts)
        return token_is(p->at + 1, ">") ? ">>" : ">>=";
    if (sees(p, "and or"))
        return sees(p, "and") ? "&&" : "||";
    return p->at < p->end ? p->at->text : "";
}

static int level_of(const char *sign) {
    static const char *const levels[] = {",",     "= += -= *= /= %= &= |= ^= <<= >>=",
                                         "?",     "||",
                                         "&&",    "|",
                                         "^",     "&",
                                         "== !=", "< > <= >=",
                                         "<< >>", "+ -",
                                         "* / %"};
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        if (word_is_among(sign, levels[i]))
            return (int)i + 1;
    return 0;
}

static const node *read_expression(parser *p, int least_level) {
    const token *first = p->at;
    const node *left = read_prefix(p);
    int token_count;
    p->depth++;
    for (const char *sign; level_of(sign = operator_at(p, &token_count)) >= least_level;) {
        int level = level_of(sign);
        node *n = start_node(p, NODE_BINARY, first);
        p->at += token_count;
        n->a = left;
        n->text = sign;
        if (level == LEVEL_ASSIGN) {
            n->kind = NODE_ASSIGN;
            n->text = work_copy(p->w, sign, strlen(sign) - 1);
            n->b = read_expression(p, LEVEL_ASSIGN);
        } else if (level == LEVEL_CHOICE) {
            n->kind = NODE_CHOICE;
            n->b = read_expression(p, 1);
            p->at += sees(p, ":");
            n->c = read_expression(p, LEVEL_ASSIGN);
        } else {
            n->b = read_expression(p, level + 1);
        }
        n->source.end = p->at;
        left = n;
    }
    p->depth--;
    return left;
}

const node *parse_expression(workspace *w, span code) {
    return read_span(&(parser){.w = w}, code);
}
