/* Arithmetic on the constants of a source. */
#include "tuner/draft/syntax/parse.h"

#include <math.h>
#include <string.h>

static bool is(const char *sign, const char *spelling) {
    return strcmp(sign, spelling) == 0;
}

static double bit_operation(char sign, double a, double b) {
    if (!(fabs(a) < 0x1p63 && fabs(b) < 0x1p63))
        return NAN;
    int64_t x = (int64_t)a, y = (int64_t)b;
    if (sign == '&')
        return (double)(x & y);
    return (double)(sign == '|' ? x | y : x ^ y);
}

static bool compare(const char *sign, double a, double b) {
    if (is(sign, "&&"))
        return a != 0 && b != 0;
    if (is(sign, "||"))
        return a != 0 || b != 0;
    if (is(sign, "!="))
        return a != b;
    return (*sign == '<' && a < b) || (*sign == '>' && a > b) || (sign[1] == '=' && a == b);
}

double whole_operation(const char *sign, double a, double b) {
    if (is(sign, "<<"))
        return a * exp2(b);
    if (is(sign, ">>"))
        return floor(a / exp2(b));
    if (word_is_among(sign, "& | ^"))
        return bit_operation(*sign, a, b);
    switch (*sign) {
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return b != 0 ? trunc(a / b) : NAN;
    case '%':
        return fmod(a, b);
    case ',':
        return b;
    default:
        return compare(sign, a, b);
    }
}

static double constant_within(const node *n, int depth) {
    bool is_real;
    if (depth == 0)
        return 0;
    if (n->kind == NODE_NUMBER)
        return token_number(n->source.first, &is_real);
    if (n->kind == NODE_NAME)
        return is(n->text, "true");
    if (n->kind != NODE_PREFIX && n->kind != NODE_BINARY && n->kind != NODE_CHOICE)
        return 0;
    double first = constant_within(n->a, depth - 1);
    if (n->kind == NODE_CHOICE)
        return constant_within(first != 0 ? n->b : n->c, depth - 1);
    if (n->kind == NODE_BINARY)
        return whole_operation(n->text, first, constant_within(n->b, depth - 1));
    if (is(n->text, "!"))
        return first == 0;
    return is(n->text, "+") ? first : -first - is(n->text, "~");
}

double node_constant(const node *n) {
    enum { MOST_LEVELS = 500 };
    return constant_within(n, MOST_LEVELS);
}
