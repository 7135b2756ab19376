/* Text to tree, by precedence climbing. Every parse function returns NULL on failure. */
#include "base/hash.h"
#include "tuner/space/expr_tree.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum level { OR, AND, NOT, COMPARE, BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, UNARY };

static const struct binary {
    const char *token;
    enum level level;
    expr_op op;
} BINARIES[] = {
    {"or", OR, OP_OR},
    {"||", OR, OP_OR},
    {"and", AND, OP_AND},
    {"&&", AND, OP_AND},
    {"==", COMPARE, OP_EQUAL},
    {"!=", COMPARE, OP_NOT_EQUAL},
    {"<", COMPARE, OP_LESS},
    {"<=", COMPARE, OP_LESS_EQUAL},
    {">", COMPARE, OP_GREATER},
    {">=", COMPARE, OP_GREATER_EQUAL},
    {"in", COMPARE, OP_IN},
    {"not", COMPARE, OP_NOT_IN},
    {"|", BIT_OR, OP_BIT_OR},
    {"^", BIT_XOR, OP_BIT_XOR},
    {"&", BIT_AND, OP_BIT_AND},
    {"<<", SHIFT, OP_SHIFT_LEFT},
    {">>", SHIFT, OP_SHIFT_RIGHT},
    {"+", SUM, OP_ADD},
    {"-", SUM, OP_SUBTRACT},
    {"*", PRODUCT, OP_MULTIPLY},
    {"/", PRODUCT, OP_DIVIDE},
    {"//", PRODUCT, OP_FLOOR_DIVIDE},
    {"%", PRODUCT, OP_MODULO},
};

static const char *const KEYWORDS[] = {"and", "or",   "not",   "in",   "if",   "else",
                                       "for", "True", "False", "true", "false"};

typedef struct parser {
    arena *memory;
    expr_scope scope;
    const char *source, *token;
    size_t length; /* of the token; 0 at the end */
    const char *locals[MAX_LOCALS];
    int local_count, nesting;
    bool may_loop; /* "for" stands somewhere, so brackets need a look ahead */
    uint64_t hash;
    kerf_error *err;
} parser;

#define parse_error(p, ...) (error_set((p)->err, KERF_BAD_INPUT, __VA_ARGS__), (expr_node *)NULL)

static const expr_node *parse_expression(parser *p);
static const expr_node *parse_level(parser *p, enum level level);

static bool starts_name(char c) {
    return isalpha((unsigned char)c) || c == '_';
}

static bool starts_number(const char *at) {
    return isdigit((unsigned char)at[at[0] == '.']);
}

static size_t token_length(const char *at) {
    static const char pairs[][3] = {"**", "//", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||"};
    const char *end = at;
    if (starts_number(at)) {
        char *after;
        (void)strtod(at, &after);
        return (size_t)(after - at);
    }
    if (starts_name(*at)) {
        while (isalnum((unsigned char)*end) || *end == '_' || (*end == '.' && starts_name(end[1])))
            end++;
        return (size_t)(end - at);
    }
    if ((*at == '\'' || *at == '"') && (end = strchr(at + 1, *at)))
        return (size_t)(end + 1 - at);
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (at[0] == pairs[i][0] && at[1] == pairs[i][1])
            return 2;
    size_t length = *at != '\0';
    while (length && (at[length] & 0xC0) == 0x80) /* the rest of a UTF-8 character */
        length++;
    return length;
}

static void advance(parser *p) {
    p->hash = hash_bytes(p->hash, p->token, p->length);
    p->token += p->length;
    p->token += strspn(p->token, " \t\r\n");
    p->length = token_length(p->token);
}

static bool looking_at(const parser *p, const char *token) {
    return *p->token == *token && strncmp(p->token, token, p->length) == 0 && !token[p->length];
}

static bool accept(parser *p, const char *token) {
    bool found = looking_at(p, token);
    if (found)
        advance(p);
    return found;
}

static expr_node *unexpected(parser *p, const char *wanted) {
    if (!p->length)
        return parse_error(p, "it ends where %s should follow", wanted);
    if (looking_at(p, "="))
        return parse_error(p, "use == to compare");
    return parse_error(p, "expected %s, not \"%.*s\", at column %td", wanted,
                       (int)(p->length < 40 ? p->length : 40), p->token, p->token - p->source + 1);
}

static bool expect(parser *p, const char *token) {
    return accept(p, token) || unexpected(p, token);
}

static expr_node *too_deep(parser *p) {
    return parse_error(p, "it is nested deeper than the limit of %d", EXPR_MAX_DEPTH);
}

/* Passes on a NULL node or operand, so that calls can nest. */
static expr_node *with_operand(parser *p, expr_node *node, const expr_node *operand) {
    if (!node || !operand)
        return NULL;
    node->operands = arena_grow(p->memory, node->operands, node->operand_count, sizeof operand);
    if (!node->operands)
        return (void)fail_memory(p->err), NULL;
    node->operands[node->operand_count++] = operand;
    node->terms += operand->terms;
    if (node->depth <= operand->depth)
        node->depth = operand->depth + 1;
    if (node->terms > EXPR_MAX_TERMS)
        return parse_error(p, "it is longer than the limit of %d terms", EXPR_MAX_TERMS);
    return node->depth > EXPR_MAX_DEPTH ? too_deep(p) : node;
}

static expr_node *new_node(parser *p, expr_node fields) {
    expr_node *node = arena_array(p->memory, 1, sizeof *node);
    if (!node)
        return (void)fail_memory(p->err), NULL;
    *node = fields;
    node->terms = 1;
    return node;
}

static expr_node *literal(parser *p, value v) {
    return new_node(p, (expr_node){.op = OP_LITERAL, .literal = v});
}

static expr_node *unary(parser *p, expr_op op, const expr_node *a) {
    return a ? with_operand(p, new_node(p, (expr_node){.op = op}), a) : NULL;
}

static expr_node *binary(parser *p, expr_op op, const expr_node *a, const expr_node *b) {
    return b ? with_operand(p, unary(p, op, a), b) : NULL;
}

static const char *take_text(parser *p, size_t trim) {
    const char *copy = arena_copy(p->memory, p->token + trim, p->length - 2 * trim);
    if (!copy)
        (void)fail_memory(p->err);
    advance(p);
    return copy;
}

static const expr_node *parse_number(parser *p) {
    char *end;
    errno = 0;
    bool hexadecimal = p->length > 1 && tolower((unsigned char)p->token[1]) == 'x';
    value number = value_int(strtoll(p->token, &end, hexadecimal ? 16 : 10));
    if (end != p->token + p->length)
        number = value_real(strtod(p->token, NULL));
    else if (errno)
        return parse_error(p, "the number at column %td needs more than 64 bits",
                           p->token - p->source + 1);
    advance(p);
    return literal(p, number);
}

/* Moves to the `for` of a comprehension that starts here, if one does. */
static bool skip_to_for(parser *p) {
    for (int depth = 0; p->length && depth >= 0 && depth <= EXPR_MAX_DEPTH; advance(p)) {
        if (depth == 0 && (looking_at(p, "for") || looking_at(p, ",")))
            return looking_at(p, "for");
        depth += (*p->token == '(' || *p->token == '[') - (*p->token == ')' || *p->token == ']');
    }
    return false;
}

/* The clauses come after the item but bind its names, so `item` is where to go back to. */
static const expr_node *parse_comprehension(parser *p, const char *item) {
    if (!expect(p, "for"))
        return NULL;
    if (p->local_count == MAX_LOCALS)
        return parse_error(p, "more than %d nested `for`s", MAX_LOCALS);
    if (!starts_name(*p->token))
        return unexpected(p, "a name");
    const char *name = take_text(p, 0);
    expr_node *node =
        unary(p, OP_COMPREHENSION, name && expect(p, "in") ? parse_level(p, OR) : NULL);
    if (!node)
        return NULL;
    node->slot = p->local_count;
    p->locals[p->local_count++] = name;
    const expr_node *condition = NULL, *body;
    while (accept(p, "if")) {
        const expr_node *test = parse_level(p, OR);
        if (!(condition = condition ? binary(p, OP_AND, condition, test) : test))
            return NULL;
    }
    bool nested = looking_at(p, "for");
    if (nested) {
        body = parse_comprehension(p, item);
    } else {
        const char *end = p->token;
        p->token = item;
        p->length = token_length(item);
        body = parse_expression(p);
        if (body && !looking_at(p, "for"))
            return unexpected(p, "for");
        p->token = end;
        p->length = token_length(end);
    }
    p->local_count--;
    node = with_operand(p, node, body);
    node = condition ? with_operand(p, node, condition) : node;
    return nested ? unary(p, OP_FLATTEN, node) : node;
}

/* What stands between brackets, as a list. *single: one item, without a comma. */
static const expr_node *parse_items(parser *p, const char *closing, bool *single) {
    parser ahead = *p;
    *single = false;
    if (p->may_loop && skip_to_for(&ahead)) {
        const char *item = p->token;
        *p = ahead;
        const expr_node *comprehension = parse_comprehension(p, item);
        return comprehension && expect(p, closing) ? comprehension : NULL;
    }
    expr_node *list = new_node(p, (expr_node){.op = OP_LIST});
    for (bool more = true; list && more && !looking_at(p, closing);) {
        list = with_operand(p, list, parse_expression(p));
        more = accept(p, ",");
        *single = list && list->operand_count == 1 && !more;
    }
    return list && expect(p, closing) ? list : NULL;
}

static const expr_node *parse_call(parser *p, const char *name) {
    const expr_function *function = expr_find_function(name, p->err);
    if (!function)
        return NULL;
    bool single;
    const expr_node *args = parse_items(p, ")", &single);
    if (args && args->op != OP_LIST)
        args = unary(p, OP_LIST, args);
    if (args &&
        (args->operand_count < function->least_args || args->operand_count > function->most_args))
        return parse_error(p, "%s() cannot take %zu arguments", name, args->operand_count);
    expr_node *call = unary(p, OP_CALL, args);
    if (call)
        call->function = function;
    return call;
}

static const expr_node *resolve_name(parser *p, const char *name) {
    for (int i = p->local_count - 1; i >= 0; i--)
        if (strcmp(name, p->locals[i]) == 0)
            return new_node(p, (expr_node){.op = OP_LOCAL, .slot = i});
    for (size_t i = p->scope.count; i-- > 0;) {
        const expr_name *known = &p->scope.names[i];
        if (strcmp(name, known->name) != 0)
            continue;
        if (!known->definition)
            return new_node(
                p, (expr_node){.op = OP_SLOT, .slot = known->slot, .literal = value_string(name)});
        p->hash = hash_number(p->hash, known->definition->hash);
        return known->definition->root;
    }
    error_set(p->err, KERF_BAD_INPUT, "unknown name \"%s\"", name);
    const char **names = arena_array(p->memory, p->scope.count, sizeof *names);
    for (size_t i = 0; names && i < p->scope.count; i++)
        names[i] = p->scope.names[i].name;
    error_suggest(p->err, name, names, names ? p->scope.count : 0);
    return NULL;
}

static const expr_node *parse_atom(parser *p) {
    bool single;
    if (starts_number(p->token))
        return parse_number(p);
    if (accept(p, "True") || accept(p, "true"))
        return literal(p, value_int(1));
    if (accept(p, "False") || accept(p, "false"))
        return literal(p, value_int(0));
    if (accept(p, "["))
        return parse_items(p, "]", &single);
    if (accept(p, "(")) {
        const expr_node *items = parse_items(p, ")", &single);
        return items && single ? items->operands[0] : items;
    }
    bool quoted = p->length > 1 && (*p->token == '\'' || *p->token == '"');
    if (!quoted && !starts_name(*p->token))
        return unexpected(p, "a value");
    const char *word = take_text(p, quoted);
    if (!word)
        return NULL;
    if (quoted)
        return literal(p, value_string(word));
    return accept(p, "(") ? parse_call(p, word) : resolve_name(p, word);
}

static const expr_node *parse_unary(parser *p) {
    if (accept(p, "-"))
        return binary(p, OP_MULTIPLY, literal(p, value_int(-1)), parse_level(p, UNARY));
    if (accept(p, "~"))
        return binary(p, OP_BIT_XOR, literal(p, value_int(-1)), parse_level(p, UNARY));
    if (accept(p, "!"))
        return unary(p, OP_NOT, parse_level(p, UNARY));
    if (accept(p, "+"))
        return parse_level(p, UNARY);
    const expr_node *node = parse_atom(p);
    while (node && accept(p, "[")) {
        const expr_node *index = parse_expression(p);
        node = index && expect(p, "]") ? binary(p, OP_INDEX, node, index) : NULL;
    }
    return node && accept(p, "**") ? binary(p, OP_POWER, node, parse_level(p, UNARY)) : node;
}

static const struct binary *next_binary(const parser *p, enum level least) {
    if (!p->length || *p->token == ')' || *p->token == ']' || *p->token == ',')
        return NULL;
    for (size_t i = 0; i < COUNT_OF(BINARIES); i++)
        if (BINARIES[i].level >= least && looking_at(p, BINARIES[i].token))
            return &BINARIES[i];
    return NULL;
}

/* Operators of `level` and tighter. */
static const expr_node *parse_level(parser *p, enum level level) {
    if (++p->nesting > EXPR_MAX_DEPTH)
        return too_deep(p);
    const expr_node *left =
        level <= NOT && accept(p, "not") ? unary(p, OP_NOT, parse_level(p, NOT)) : parse_unary(p);
    const expr_node *compared = NULL; /* a < b < c becomes a < b and b < c */
    for (const struct binary *next; left && (next = next_binary(p, level));) {
        advance(p);
        if (next->op == OP_NOT_IN && !expect(p, "in"))
            return NULL;
        const expr_node *right = parse_level(p, next->level + 1);
        if (next->level == COMPARE && compared)
            left = binary(p, OP_AND, left, binary(p, next->op, compared, right));
        else
            left = binary(p, next->op, left, right);
        compared = next->level == COMPARE ? right : NULL;
    }
    p->nesting--;
    return left;
}

static const expr_node *parse_expression(parser *p) {
    const expr_node *then = parse_level(p, OR);
    if (!then || !accept(p, "if"))
        return then;
    expr_node *choice = binary(p, OP_CHOICE, parse_level(p, OR), then);
    if (!choice || !expect(p, "else"))
        return NULL;
    p->nesting++;
    choice = with_operand(p, choice, parse_expression(p));
    p->nesting--;
    return choice;
}

const expr *expr_compile(arena *memory, const char *source, expr_scope scope, kerf_error *err) {
    enum { MAX_BYTES = 500000 };
    parser p = {.memory = memory,
                .scope = scope,
                .source = source,
                .token = source,
                .may_loop = strstr(source, "for"),
                .err = err};
    advance(&p);
    const expr_node *root =
        strlen(source) > MAX_BYTES
            ? parse_error(&p, "it is longer than the limit of %d bytes", MAX_BYTES)
            : parse_expression(&p);
    if (root && p.length)
        root = unexpected(&p, "an operator");
    if (!root)
        return error_prefix(err, "\"%.120s\"", source), NULL;
    expr *e = arena_array(memory, 1, sizeof *e);
    if (!e || !(e->source = arena_string(memory, source)))
        return (void)fail_memory(err), NULL;
    e->root = root;
    e->hash = p.hash;
    return e;
}

bool expr_name_is_allowed(const char *name) {
    return is_identifier(name) && name_index(name, KEYWORDS, COUNT_OF(KEYWORDS)) < 0;
}

bool expr_is_slot(const expr *e, int slot) {
    return e->root->op == OP_SLOT && e->root->slot == slot;
}

static uint64_t slots_read(const expr_node *node, int first, int count) {
    bool wanted = node->op == OP_SLOT && node->slot >= first && node->slot < first + count;
    uint64_t mask = wanted ? UINT64_C(1) << (node->slot - first) : 0;
    for (size_t i = 0; i < node->operand_count; i++)
        mask |= slots_read(node->operands[i], first, count);
    return mask;
}

uint64_t expr_slots_read(const expr *e, int first, int count) {
    return slots_read(e->root, first, count);
}
