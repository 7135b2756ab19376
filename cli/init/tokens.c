#include "cli/init/tokens.h"

#include "base/must.h"
#include "tuner/space/source.h"

#include <ctype.h>
#include <string.h>

static size_t token_length(const char *at) {
    bool number = isdigit((unsigned char)*at);
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || at[length] == '_' || (number && at[length] == '.'))
        length++;
    if (length || (*at != '"' && *at != '\''))
        return length ? length : 1;
    for (length = 1; at[length] && at[length] != '\n' && at[length] != *at; length++)
        length += at[length] == '\\' && at[length + 1];
    return length + (at[length] == *at);
}

/* Moves past the directive's name. */
static token_place read_directive(const char **at) {
    static const struct {
        const char *name;
        token_place place;
    } known[] = {{"define", IN_DEFINE}, {"if", IN_CONDITION}, {"elif", IN_CONDITION},
                 {"ifndef", IN_IFNDEF}, {"ifdef", IN_IFDEF},  {"unroll", IN_PRAGMA_UNROLL}};
    *at += strspn(*at, " \t");
    if (strncmp(*at, "pragma", 6) == 0)
        *at += 6 + strspn(*at + 6, " \t");
    size_t length = strspn(*at, "abcdefghijklmnopqrstuvwxyz");
    *at += length;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strlen(known[i].name) == length && strncmp(*at - length, known[i].name, length) == 0)
            return known[i].place;
    return IN_OTHER_DIRECTIVE;
}

/* Counts them, and stores them unless `out` is NULL. */
static size_t scan(arena *memory, const char *at, bool code_only, token *out) {
    size_t count = 0;
    token next = {0};
    while (*(at += strspn(at, " \t\f\v"))) {
        if (*at == '\n' || (*at == '\\' && at[1] == '\n')) {
            next = *at == '\n' ? (token){0} : next;
            at += 1 + (*at == '\\');
        } else if (*at == '#' && next.place == IN_CODE) {
            at++;
            next = (token){.place = read_directive(&at), .opens_directive = true};
        } else {
            size_t length = token_length(at);
            bool kept = next.place == IN_CODE || (!code_only && next.place != IN_OTHER_DIRECTIVE);
            if (kept && out) {
                next.text = must(arena_copy(memory, at, length));
                out[count] = next;
            }
            count += kept;
            next.opens_directive = false;
            at += length;
        }
    }
    return count;
}

/* The brackets that are still open are chained through their `closing`. */
static void pair_brackets(token *first, token *end, const char pair[2]) {
    token *open = NULL;
    for (token *t = first; t < end || open; t += t < end) {
        if (*t->text == pair[0]) {
            t->closing = open;
            open = t;
        } else if (open && (t == end || *t->text == pair[1])) {
            token *outer = (token *)open->closing;
            open->closing = t;
            open = outer;
        }
    }
}

token_list tokens_read(arena *memory, const char *code, bool code_only) {
    size_t count = scan(memory, code, code_only, NULL);
    token *all = must(arena_array(memory, count + 2 * (size_t)TOKEN_MARGIN, sizeof *all));
    for (size_t i = 0; i < TOKEN_MARGIN; i++)
        all[i].text = all[TOKEN_MARGIN + count + i].text = "";
    scan(memory, code, code_only, all + TOKEN_MARGIN);
    for (size_t i = 0; i < count + 2 * (size_t)TOKEN_MARGIN; i++)
        all[i].closing = &all[i];
    for (const char *pair = "()[]{}<>"; *pair; pair += 2)
        pair_brackets(all + TOKEN_MARGIN, all + TOKEN_MARGIN + count, pair);
    return (token_list){all + TOKEN_MARGIN, all + TOKEN_MARGIN + count};
}

bool token_is(const token *t, const char *spelling) {
    return strcmp(t->text, spelling) == 0;
}

bool token_is_among(const token *t, const char *choices) {
    return *t->text && find_word(choices, t->text);
}

const token *token_find(const token *at, const token *end, const char *separator) {
    while (at < end && !token_is(at, separator))
        at = at->closing + 1;
    return at < end ? at : end;
}

bool name_has_part(const char *name, const char *parts) {
    while (*(name += strspn(name, "_"))) {
        char part[64];
        size_t length = 0;
        do
            part[length++] = (char)tolower((unsigned char)*name++);
        while (*name && *name != '_' && length + 1 < sizeof part &&
               !(isupper((unsigned char)*name) && islower((unsigned char)name[-1])));
        part[length] = '\0';
        if (find_word(parts, part))
            return true;
    }
    return false;
}
