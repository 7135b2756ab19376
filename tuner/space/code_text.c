#include "tuner/space/code_text.h"

const char *find_word(const char *code, const char *word) {
    size_t length = strlen(word);
    for (const char *at = code; length && (at = strstr(at, word)); at += length)
        if ((at == code || !code_in_word(at[-1])) && !code_in_word(at[length]))
            return at;
    return NULL;
}

const char *code_skip_literal(const char *at) {
    const char *end = at + 1;
    while (*end && *end != '\n' && *end != *at)
        end += *end == '\\' && end[1] ? 2 : 1;
    return end + (*end == *at);
}

/* `known` is an earlier place that is in one, or NULL. */
static bool is_in_directive(const char *code, const char *known, const char *at) {
    while (at != known && at > code && (at[-1] != '\n' || (at - 1 > code && at[-2] == '\\')))
        at--;
    return at == known || at[strspn(at, " \t")] == '#';
}

static void blank_comments(char *code) {
    const char *known = NULL;
    for (char *at = code; *(at += strcspn(at, "/\"'"));) {
        char *end = at + 1;
        if (*at != '/') {
            at += code_skip_literal(at) - at;
            continue;
        }
        if (*end == '/') {
            do
                end = strchrnul(end + 1, '\n');
            while (*end && end[-1] == '\\');
        } else if (*end == '*') {
            char *closing = strstr(end + 1, "*/");
            end = closing ? closing + 2 : strchr(end, '\0');
        } else {
            at = end;
        }
        /* A comment's line breaks stay; inside a directive they must not end it. */
        bool in_directive =
            memchr(at, '\n', (size_t)(end - at)) && is_in_directive(code, known, at);
        known = in_directive ? end : known;
        for (; at < end; at++)
            if (*at != '\n')
                *at = in_directive && at + 1 < end && at[1] == '\n' ? '\\' : ' ';
    }
}

static void unify_line_ends(char *code) {
    char *out = strchrnul(code, '\r');
    for (const char *in = out; *in; in++)
        if (*in != '\r' || in[1] != '\n')
            *out++ = (char)(*in == '\r' ? '\n' : *in);
    *out = '\0';
}

/* Some projects keep each kernel file inside R"( and )", so that C++ can include it as a string. */
static void blank_raw_string_marks(char *code) {
    if (strncmp(code + strspn(code, " \t\n"), "R\"(", 3) != 0)
        return;
    for (char *line = code; *line; line += code_next_line(line) - line) {
        char *mark = line + strspn(line, " \t");
        if (strncmp(mark, "R\"(", 3) == 0)
            memset(mark, ' ', 3);
        else if (strncmp(mark, ")\"", 2) == 0)
            memset(mark, ' ', strcspn(mark, "\n"));
    }
}

void code_clean(char *code) {
    unify_line_ends(code);
    blank_comments(code);
    blank_raw_string_marks(code);
}

const char *code_directive(const char *line, const char *word) {
    line += strspn(line, " \t");
    if (*line != '#')
        return NULL;
    line += 1 + strspn(line + 1, " \t");
    if (strncmp(line, word, strlen(word)) != 0)
        return NULL;
    return line + strlen(word) + strspn(line + strlen(word), " \t");
}

const char *code_line_end(const char *at) {
    const char *end = strchrnul(at, '\n');
    while (*end && end > at && end[-1] == '\\')
        end = strchrnul(end + 1, '\n');
    return end;
}

const char *code_skip_blanks(const char *at) {
    at += strspn(at, " \t");
    while (at[0] == '\\' && at[1] == '\n')
        at += 2 + strspn(at + 2, " \t");
    return at;
}

void code_mark_line(text *out, size_t number, const char *name) {
    text_printf(out, "#line %zu \"", number);
    while (*name) {
        size_t plain = strcspn(name, "\"\\\n");
        text_append(out, plain ? name : "_", plain ? plain : 1);
        name += plain ? plain : 1;
    }
    text_add(out, "\"\n");
}

bool code_read_define(const char *line, macro_text *out) {
    const char *name = code_directive(line, "define");
    if (!name)
        return false;
    name = code_skip_blanks(name);
    *out = (macro_text){.name = name, .name_length = code_word_length(name)};
    const char *at = name + out->name_length, *end = code_line_end(line);
    if (*at == '(') {
        out->parameters = at + 1;
        const char *closing = memchr(at, ')', (size_t)(end - at));
        at = closing ? closing + 1 : end;
    }
    while (end > at && strchr(" \t\\\n", end[-1]))
        end--;
    out->body = end > at ? code_skip_blanks(at) : at;
    out->body_length = (size_t)(end - out->body);
    return out->name_length > 0;
}
