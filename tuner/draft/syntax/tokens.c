#include "tuner/draft/syntax/tokens.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MARGIN = 8 };

static bool in_word(char c) {
    return isalnum((unsigned char)c) || c == '_' || (c & 0x80);
}

static size_t number_length(const char *at) {
    size_t length = 1;
    while (in_word(at[length]) || at[length] == '.' ||
           (at[length] == '\'' && in_word(at[length + 1])) ||
           ((at[length] == '+' || at[length] == '-') && strchr("eEpP", at[length - 1])))
        length++;
    return length;
}

static size_t literal_length(const char *at) {
    size_t length = 1;
    for (; at[length] && at[length] != '\n' && at[length] != *at; length++)
        length += at[length] == '\\' && at[length + 1];
    return length + (at[length] == *at);
}

/* `at` is at the R of R"mark( ... )mark". */
static size_t raw_literal_length(const char *at) {
    char ending[24];
    int mark = (int)strcspn(at + 2, "(\n");
    snprintf(ending, sizeof ending, ")%.*s\"", mark, at + 2);
    const char *end = strstr(at + 2, ending);
    return end ? (size_t)(end - at) + strlen(ending) : strlen(at);
}

static size_t sign_length(const char *at) {
    static const char *const signs[] = {"<<<", "<<=", "...", "::", "->", "++", "--", "<<",
                                        "<=",  ">=",  "==",  "!=", "&&", "||", "+=", "-=",
                                        "*=",  "/=",  "%=",  "&=", "|=", "^=", "##"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (*at == *signs[i] && strncmp(at, signs[i], strlen(signs[i])) == 0)
            return strlen(signs[i]);
    return 1;
}

static size_t measure(const char *at, token_kind *kind) {
    *kind = TOKEN_LITERAL;
    if (*at == 'R' && at[1] == '"')
        return raw_literal_length(at);
    if (*at == '"' || *at == '\'')
        return literal_length(at);
    *kind = TOKEN_NUMBER;
    if (isdigit((unsigned char)at[*at == '.']))
        return number_length(at);
    size_t length = 0;
    while (in_word(at[length]))
        length++;
    *kind = length ? TOKEN_WORD : TOKEN_SIGN;
    return length ? length : sign_length(at);
}

span tokens_read(workspace *w, const char *code) {
    token_list list = {0};
    token next = {.file = "", .line = 1, .starts_line = true};
    for (const char *at = code; *at;) {
        bool continues_line = *at == '\\' && at[1] == '\n';
        if (continues_line || isspace((unsigned char)*at)) {
            next.starts_line |= *at == '\n';
            next.follows_space = true;
            at += continues_line;
            next.line += *at++ == '\n';
            continue;
        }
        size_t length = measure(at, &next.kind);
        next.text = work_copy(w, at, length);
        LIST_ADD(w, list, next);
        for (; length; length--)
            next.line += *at++ == '\n';
        next.starts_line = next.follows_space = false;
    }
    return tokens_finish(w, list);
}

/* While a bracket is open, its `reach` holds the number of the one around it, counted from 1. */
static void pair_brackets(token *first, uint32_t count) {
    uint32_t open = 0;
    for (uint32_t i = 0; i < count || open; i += i < count) {
        const char *sign = first[i].kind == TOKEN_SIGN ? first[i].text : " ";
        if (strchr("([{", *sign)) {
            first[i].reach = open;
            open = i + 1;
        } else if (open && (i == count || strchr(")]}", *sign))) {
            uint32_t outer = first[open - 1].reach;
            first[open - 1].reach = i - (open - 1);
            open = outer;
        }
    }
}

span tokens_finish(workspace *w, token_list list) {
    token *all = work_array(w, list.count + 2 * (size_t)MARGIN, sizeof *all);
    token *first = all + MARGIN;
    for (size_t i = 0; i < MARGIN; i++)
        all[i] = first[list.count + i] = (token){.text = "", .file = ""};
    for (size_t i = 0; i < list.count; i++) {
        first[i] = list.items[i];
        first[i].reach = 0;
    }
    pair_brackets(first, (uint32_t)list.count);
    return (span){first, first + list.count};
}

bool token_is(const token *t, const char *spelling) {
    return *t->text == *spelling && strcmp(t->text, spelling) == 0;
}

bool token_is_among(const token *t, const char *choices) {
    return word_is_among(t->text, choices);
}

const token *token_skip(const token *t) {
    const token *last = t + t->reach;
    return last + (last->kind != TOKEN_END);
}

span token_inside(const token *opening) {
    return opening->reach ? (span){opening + 1, opening + opening->reach}
                          : (span){opening, opening};
}

const token *span_find(span within, const char *choices) {
    const token *t = within.first;
    while (t < within.end && t->kind != TOKEN_END && !token_is_among(t, choices))
        t = token_skip(t);
    return t < within.end ? t : within.end;
}

bool span_mentions(span within, const char *word) {
    for (const token *t = within.first; t < within.end; t++)
        if (token_is(t, word))
            return true;
    return false;
}

const char *span_text(workspace *w, span words) {
    text spelt = {0};
    for (const token *t = words.first; t < words.end; t++) {
        bool apart = t > words.first && t->kind != TOKEN_SIGN && t[-1].kind != TOKEN_SIGN;
        text_printf(&spelt, "%s%s", apart ? " " : "", t->text);
    }
    return work_take(w, &spelt);
}

const char *token_place(workspace *w, const token *t) {
    return work_printf(w, "%s:%u", t->file, t->line);
}

double token_number(const token *t, bool *is_real) {
    char digits[64];
    size_t length = 0;
    for (const char *at = t->text; *at && length + 1 < sizeof digits; at++)
        if (*at != '\'')
            digits[length++] = (char)tolower((unsigned char)*at);
    digits[length] = '\0';
    *is_real = strpbrk(digits, strncmp(digits, "0x", 2) == 0 ? ".p" : ".e") != NULL;
    if (*is_real)
        return strtod(digits, NULL);
    bool is_binary = strncmp(digits, "0b", 2) == 0;
    return (double)(is_binary ? strtoull(digits + 2, NULL, 2) : strtoull(digits, NULL, 0));
}

bool name_has_part(const char *name, const char *parts) {
    static const char separators[] = "_.0123456789";
    while (*(name += strspn(name, separators))) {
        char part[64];
        size_t length = 0;
        do
            part[length++] = (char)tolower((unsigned char)*name++);
        while (*name && !strchr(separators, *name) && length + 1 < sizeof part &&
               !(isupper((unsigned char)*name) && islower((unsigned char)name[-1])));
        part[length] = '\0';
        if (word_is_among(part, parts))
            return true;
    }
    return false;
}
