#include "tuner/draft/syntax/parse.h"

enum { MOST_LEVELS = 200 };

typedef struct statement_parser {
    workspace *w;
    const token *at, *end;
    int depth;
} statement_parser;

static const node *read_statement(statement_parser *p);

static node *new_node(workspace *w, node_kind kind, span source) {
    node *n = WORK_NEW(w, node);
    *n = (node){.kind = kind, .source = source, .text = ""};
    return n;
}

static node_list read_all(statement_parser p) {
    node_list items = {0};
    while (p.at < p.end && p.at->kind != TOKEN_END) {
        const node *statement = read_statement(&p);
        LIST_ADD(p.w, items, statement);
    }
    return items;
}

/* A declaration or an expression; NULL if it is empty. */
static const node *read_simple(workspace *w, span code) {
    if (code.first >= code.end)
        return NULL;
    if (!parse_starts_declaration(code))
        return parse_expression(w, code);
    node *n = new_node(w, NODE_DECLARE, code);
    n->declared = parse_declaration(w, code);
    return n;
}

static span take_until(statement_parser *p, const char *sign) {
    span taken = {p->at, span_find((span){p->at, p->end}, sign)};
    p->at = taken.end + 1;
    return taken;
}

static span take_head(statement_parser *p) {
    p->at++;
    p->at += token_is(p->at, "constexpr");
    span head = token_inside(p->at);
    p->at = token_skip(p->at);
    return head;
}

static void read_for(statement_parser *p, node *n) {
    span head = take_head(p);
    statement_parser parts = {p->w, head.first, head.end, 0};
    n->a = read_simple(p->w, take_until(&parts, ";"));
    span test = take_until(&parts, ";");
    n->b = test.first < test.end ? parse_expression(p->w, test) : NULL;
    n->c = read_simple(p->w, (span){parts.at, head.end});
    n->d = read_statement(p);
}

static void read_loop(statement_parser *p, node *n) {
    n->kind = NODE_LOOP;
    if (token_is(p->at, "for")) {
        read_for(p, n);
    } else if (token_is(p->at, "while")) {
        n->b = parse_expression(p->w, take_head(p));
        n->d = read_statement(p);
    } else {
        p->at++;
        n->d = read_statement(p);
        if (token_is(p->at, "while"))
            n->b = parse_expression(p->w, take_head(p));
        if (n->b && n->b->kind == NODE_NUMBER && node_constant(n->b) == 0)
            *n = *n->d;
    }
}

static void read_branch(statement_parser *p, node *n) {
    n->kind = token_is(p->at, "if") ? NODE_IF : NODE_SWITCH;
    n->a = parse_expression(p->w, take_head(p));
    n->b = read_statement(p);
    if (n->kind == NODE_IF && p->at < p->end && token_is(p->at, "else")) {
        p->at++;
        n->c = read_statement(p);
    }
}

/* An unrolling pragma stands between an `if` and its loop, so the two make one statement. */
static void read_unrolled(statement_parser *p, node *n) {
    const node *pragma = parse_expression(p->w, take_until(p, ";"));
    const node *loop = read_statement(p);
    n->kind = NODE_BLOCK;
    LIST_ADD(p->w, n->items, pragma);
    LIST_ADD(p->w, n->items, loop);
}

static void read_kind(statement_parser *p, node *n) {
    const token *first = p->at;
    if (token_is(first, "{")) {
        span inside = token_inside(first);
        n->kind = NODE_BLOCK;
        n->items = read_all((statement_parser){p->w, inside.first, inside.end, p->depth});
        p->at = token_skip(first);
    } else if (token_is_among(first, "for while do")) {
        read_loop(p, n);
    } else if (token_is_among(first, "if switch")) {
        read_branch(p, n);
    } else if (token_is(first, "__unroll__")) {
        read_unrolled(p, n);
    } else if (token_is(first, "case") || (first->kind == TOKEN_WORD && token_is(first + 1, ":"))) {
        take_until(p, ":");
    } else if (token_is_among(first, "try catch _Pragma")) {
        p->at = token_is(first, "try") ? first + 1 : token_skip(first + 1);
    } else if (token_is_among(first, "return break continue")) {
        n->kind = NODE_JUMP;
        n->text = p->at++->text;
        span rest = take_until(p, ";");
        n->a = rest.first < rest.end ? parse_expression(p->w, rest) : NULL;
    } else {
        const node *simple = read_simple(p->w, take_until(p, ";"));
        *n = simple ? *simple : *n;
    }
}

static const node *read_statement(statement_parser *p) {
    const token *first = p->at;
    node *n = new_node(p->w, NODE_UNKNOWN, (span){first, first});
    if (p->depth >= MOST_LEVELS || first >= p->end) {
        p->at = p->end;
        return n;
    }
    p->depth++;
    read_kind(p, n);
    p->depth--;
    if (n->kind >= NODE_BLOCK)
        n->source = (span){first, p->at < p->end ? p->at : p->end};
    return n;
}

const node *parse_statements(workspace *w, span code) {
    node *block = new_node(w, NODE_BLOCK, code);
    block->items = read_all((statement_parser){w, code.first, code.end, 0});
    return block;
}
