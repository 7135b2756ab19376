#include "tuner/space/definitions.h"

#include "base/hash.h"
#include "base/map.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_BRANCH_DEPTH = 256 };

static const char NUMBER_TYPES[] = "int uint float double size_t bool int32_t uint32_t int64_t";

typedef struct token {
    const char *start;
    size_t length;
} token;

/* One #if, with its #elifs and #else so far. */
typedef struct branch {
    const char *condition;
    presence taken;     /* this branch */
    presence exhausted; /* an earlier one was taken */
} branch;

typedef struct statement {
    bool is_constant, is_enum, is_namespace, in_enum_body, in_template_header, has_declared;
    const char *typedef_start; /* of the type */
    int parentheses, angles;
} statement;

typedef struct scanner {
    arena *memory;
    const char *code, *wanted, *predefined;
    const char *file, *line_start;
    size_t line;
    branch branches[MAX_BRANCH_DEPTH];
    size_t branch_depth, brace_depth;
    statement now;
    token previous;
    definition *found;
    size_t count;
    map places;
    bool failed;
} scanner;

static bool is(token t, const char *word) {
    return t.length && *t.start == *word && strncmp(t.start, word, t.length) == 0 &&
           !word[t.length];
}

/* `words` are between spaces. */
static bool is_among(token t, const char *words) {
    for (const char *at = words; t.length && (at = strchr(at, *t.start)); at++)
        if ((at == words || at[-1] == ' ') && strncmp(at, t.start, t.length) == 0 &&
            (at[t.length] == ' ' || !at[t.length]))
            return true;
    return false;
}

static const char *skip_space(const char *at) {
    return at + strspn(at, " \t\n\\");
}

static token token_at(const char *at) {
    size_t length = code_word_length(at);
    while (isdigit((unsigned char)*at) && at[length] == '\'') /* 1'000 */
        length += 1 + code_word_length(at + length + 1);
    if (*at == '"' || *at == '\'')
        length = (size_t)(code_skip_literal(at) - at);
    return (token){at, length ? length : *at != '\0'};
}

static token token_after(token t) {
    return token_at(skip_space(t.start + t.length));
}

/* ---- Conditions ---- */

static presence opposite(presence p) {
    return PRESENCE_ALWAYS - p;
}

static presence both(presence a, presence b) {
    return a < b ? a : b;
}

static presence is_defined(const scanner *s, const char *name) {
    return is_among(token_at(name), s->predefined) ? PRESENCE_ALWAYS : PRESENCE_PERHAPS;
}

/* Knows 0, 1 and one `defined`, with or without a "!". */
static presence evaluate(const scanner *s, const char *condition) {
    const char *at = code_skip_blanks(condition);
    if (*at == '!')
        return at[1] == '!' ? PRESENCE_PERHAPS : opposite(evaluate(s, at + 1));
    token first = token_at(at);
    presence result = PRESENCE_PERHAPS;
    at += first.length;
    if (is(first, "defined")) {
        at += strspn(at, " \t(");
        result = is_defined(s, at);
        at += code_word_length(at);
    } else if (is_among(first, "0 1")) {
        result = is(first, "1") ? PRESENCE_ALWAYS : PRESENCE_NEVER;
    }
    return at[strspn(at, " \t)")] == '\n' ? result : PRESENCE_PERHAPS;
}

static bool is_include_guard(const char *name) {
    macro_text macro;
    return code_read_define(skip_space(code_line_end(name)), &macro) && macro.body_length == 0 &&
           macro.name_length == code_word_length(name) &&
           memcmp(macro.name, name, macro.name_length) == 0;
}

static presence evaluate_if(const scanner *s, const char *line) {
    const char *name = code_directive(line, "ifdef");
    if (name)
        return is_defined(s, name);
    if (!(name = code_directive(line, "ifndef")))
        return evaluate(s, code_directive(line, "if"));
    presence defined = is_defined(s, name);
    return defined == PRESENCE_PERHAPS && is_include_guard(name) ? PRESENCE_ALWAYS
                                                                 : opposite(defined);
}

static void follow_condition(scanner *s, const char *line) {
    if (code_directive(line, "if")) {
        if (s->branch_depth < MAX_BRANCH_DEPTH)
            s->branches[s->branch_depth] = (branch){line, evaluate_if(s, line), PRESENCE_NEVER};
        s->branch_depth++;
    } else if (code_directive(line, "endif")) {
        s->branch_depth -= s->branch_depth > 0;
    } else if (code_directive(line, "el") && s->branch_depth - 1 < MAX_BRANCH_DEPTH) {
        branch *b = &s->branches[s->branch_depth - 1];
        const char *condition = code_directive(line, "elif");
        b->exhausted = b->taken > b->exhausted ? b->taken : b->exhausted;
        b->taken =
            both(opposite(b->exhausted), condition ? evaluate(s, condition) : PRESENCE_ALWAYS);
    }
}

static bool line_names(const char *line, token name) {
    for (token t = token_at(line); t.start < code_line_end(line); t = token_after(t))
        if (t.length == name.length && memcmp(t.start, name.start, t.length) == 0)
            return true;
    return false;
}

/* ---- Results ---- */

/* `at` is in the same file as the scanner. */
static code_place place_of(const scanner *s, const char *at) {
    code_place place = {.offset = (size_t)(at - s->code), .line = s->line};
    for (const char *c = s->line_start; c < at; c++)
        place.line += *c == '\n';
    for (const char *c = at; c < s->line_start; c++)
        place.line -= *c == '\n';
    if (at >= s->line_start && place.line == s->line)
        place.column = (size_t)(at - s->line_start);
    else
        while (place.column < place.offset && *(at - place.column - 1) != '\n')
            place.column++;
    return place;
}

static void add(scanner *s, definition_kind kind, token name, const char *start, const char *end) {
    if (s->failed || (s->wanted && !is_among(name, s->wanted)))
        return;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    definition d = {.name = arena_copy(s->memory, name.start, name.length),
                    .value = arena_copy(s->memory, start, (size_t)(end - start)),
                    .kind = kind,
                    .presence = PRESENCE_ALWAYS,
                    .is_nested = s->brace_depth > (s->now.in_enum_body ? 1 : 0),
                    .file = s->file,
                    .at = place_of(s, name.start),
                    .value_start = place_of(s, start),
                    .value_end = place_of(s, end)};
    for (size_t i = 0; i < s->branch_depth && i < MAX_BRANCH_DEPTH; i++) {
        d.presence = both(d.presence, s->branches[i].taken);
        d.is_fallback |= line_names(s->branches[i].condition, name);
    }
    uint64_t place = hash_number(hash_number(hash_string(0, d.file), d.at.line), d.at.column);
    d.is_repeat = map_get(&s->places, place);
    s->failed = !d.name || !d.value || !map_put(&s->places, place, s) ||
                !(s->found = arena_grow(s->memory, s->found, s->count, sizeof d));
    if (!s->failed)
        s->found[s->count++] = d;
}

/* ---- Declarations ---- */

/* The token that ends a value, or NULL if a directive or the text's end comes first. A comma
 * between a template's arguments ends none. */
static const char *value_end(token first, bool in_enum) {
    enum { MAX_TOKENS = 1000 };
    int depth = 0, count = 0;
    for (token t = first; t.length && !is(t, "#") && count++ < MAX_TOKENS; t = token_after(t)) {
        depth += is_among(t, "( [ {") - is_among(t, ") ] }");
        if (depth < 0 || (depth == 0 && is(t, ";")))
            return t.start;
        if (depth == 0 && is(t, ",") && (in_enum || is_among(token_after(token_after(t)), "= {")))
            return t.start;
    }
    return NULL;
}

/* Whether it added one, for the value that follows `sign`. */
static bool add_initialised(scanner *s, definition_kind kind, token name, token sign) {
    token first = token_after(sign);
    const char *end = value_end(first, kind == DEFINITION_ENUM);
    if (!end || is(first, "=") || (is(sign, "{") && *end != '}'))
        return false;
    add(s, kind, name, first.start, end);
    s->now.has_declared = true;
    return true;
}

/* Tells `const int N(32);` from a function. */
static bool opens_value(token parenthesis) {
    token first = token_after(parenthesis), second = token_after(first);
    const char *end = value_end(first, false);
    bool is_parameter = is_among(first, NUMBER_TYPES) || is_among(first, ") void") ||
                        (code_in_word(*first.start) && code_in_word(*second.start));
    return !is_parameter && end && *end == ')' && is_among(token_after(token_at(end)), "; ,");
}

static void read_name(scanner *s, token name) {
    const statement *now = &s->now;
    token next = token_after(name);
    if (!next.length || !strchr("={([;,)}", *next.start) || now->in_template_header)
        return;
    bool outermost = now->parentheses == 0;
    if (is(next, "(") && !(now->is_constant && outermost && opens_value(next)))
        return;
    if (now->in_enum_body) {
        if (outermost && is_among(s->previous, "{ ,") &&
            !(is(next, "=") && add_initialised(s, DEFINITION_ENUM, name, next)))
            add(s, DEFINITION_COUNTED_ENUM, name, next.start, next.start);
        return;
    }
    if (now->typedef_start && outermost && is(next, ";")) {
        if (!memchr(now->typedef_start, '#', (size_t)(name.start - now->typedef_start)))
            add(s, DEFINITION_TYPE, name, now->typedef_start, name.start);
        return;
    }
    if (is(s->previous, "using") && is(next, "=") &&
        add_initialised(s, DEFINITION_TYPE, name, next))
        return;
    bool is_declared = now->has_declared ? is(s->previous, ",") : code_in_word(*s->previous.start);
    if (now->is_constant && outermost && is_declared && is_among(next, "= { (") &&
        add_initialised(s, DEFINITION_CONSTANT, name, next))
        return;
    if (is_among(s->previous, NUMBER_TYPES) || (is(s->previous, "unsigned") && is(next, "=")))
        add(s, DEFINITION_VARIABLE, name, next.start, next.start);
}

static void read_word(scanner *s, token word) {
    statement *now = &s->now;
    if (is_among(word, "const constexpr constant __constant"))
        now->is_constant |= now->parentheses == 0 && !now->in_template_header;
    else if (is(word, "enum"))
        now->is_enum = true;
    else if (is(word, "namespace"))
        now->is_namespace = true;
    else if (is(word, "typedef"))
        now->typedef_start = token_after(word).start;
    else if (is(word, "template"))
        now->in_template_header = is(token_after(word), "<");
    else if (!isdigit((unsigned char)*word.start))
        read_name(s, word);
}

static void read_sign(scanner *s, char sign) {
    statement *now = &s->now;
    /* The braces of `const int A{1}, B{2};` are part of the statement. */
    bool in_declaration = now->has_declared && !now->in_enum_body;
    if (sign == '(' || (sign == '{' && in_declaration)) {
        now->parentheses++;
    } else if (sign == ')' || (sign == '}' && in_declaration)) {
        now->parentheses -= now->parentheses > 0;
    } else if (now->in_template_header && now->parentheses == 0 && (sign == '<' || sign == '>')) {
        now->angles += sign == '<' ? 1 : -1;
        now->in_template_header = now->angles > 0;
    } else if (sign == '{') {
        s->brace_depth += !now->is_namespace && *s->previous.start != '"';
        *now = (statement){.in_enum_body = now->is_enum && !is(s->previous, ")")};
    } else if (sign == '}' || sign == ';') {
        s->brace_depth -= sign == '}' && s->brace_depth > 0;
        *now = (statement){0};
    }
}

static void read_directive(scanner *s, const char *line) {
    macro_text macro;
    const char *mark = code_directive(line, "line");
    if (code_read_define(line, &macro)) {
        add(s, macro.parameters ? DEFINITION_FUNCTION_MACRO : DEFINITION_MACRO,
            (token){macro.name, macro.name_length}, macro.body, macro.body + macro.body_length);
    } else if (mark) {
        char *name;
        s->line = strtoul(mark, &name, 10) - 1;
        name += strspn(name, " ");
        const char *file =
            *name == '"' ? arena_copy(s->memory, name + 1, strcspn(name + 1, "\"\n")) : s->file;
        s->failed |= !file;
        s->file = file ? file : "";
    } else {
        follow_condition(s, line);
    }
}

static void pass_over(scanner *s, const char *start, const char *end) {
    for (const char *at = start; at < end; at++)
        if (*at == '\n') {
            s->line++;
            s->line_start = at + 1;
        }
}

static bool may_be_defined_at(const char *code, token name, bool has_enums) {
    const char *end = name.start, *next = skip_space(name.start + name.length);
    while (end > code && strchr(" \t\n\\", end[-1]))
        end--;
    token before = {end, 0};
    for (; before.start > code && code_in_word(before.start[-1]); before.start--)
        before.length++;
    if (is(before, "define") || is_among(before, NUMBER_TYPES) || *next == '{' || *next == '(' ||
        (*next == '=' && next[1] != '='))
        return true;
    if (*next != ';')
        return has_enums && (*next == ',' || *next == '}');
    while (end > code && end[-1] != ';')
        end--;
    return memmem(end, (size_t)(name.start - end), "typedef", strlen("typedef"));
}

/* Most sources define none of a space's names, which shows around the places that name them. Every
 * lookup opens a space, and this takes a fraction of the time of reading all of it. */
static bool may_define_any(const char *code, const char *names) {
    bool has_enums = find_word(code, "enum");
    for (token name = token_at(skip_space(names)); name.length; name = token_after(name)) {
        char word[256];
        if (snprintf(word, sizeof word, "%.*s", (int)name.length, name.start) >= (int)sizeof word)
            return true;
        for (const char *at = code; (at = find_word(at, word)); at += name.length)
            if (may_be_defined_at(code, (token){at, name.length}, has_enums))
                return true;
    }
    return false;
}

bool definitions_find(arena *memory, const char *code, const char *wanted, const char *predefined,
                      definition **out, size_t *count, kerf_error *err) {
    scanner s = {.memory = memory,
                 .code = code,
                 .wanted = wanted,
                 .predefined = predefined,
                 .file = "",
                 .line_start = code,
                 .line = 1,
                 .previous = {";", 1}};
    for (const char *at = !wanted || may_define_any(code, wanted) ? code : ""; !s.failed;) {
        token t = token_at(skip_space(at));
        pass_over(&s, at, t.start);
        if (t.length == 0)
            break;
        at = t.start + t.length;
        if (*t.start == '#') {
            read_directive(&s, t.start);
            at = code_line_end(t.start);
        } else if (code_in_word(*t.start)) {
            read_word(&s, t);
        } else {
            read_sign(&s, *t.start);
        }
        s.previous = *t.start == '#' ? s.previous : t;
        pass_over(&s, t.start, at);
    }
    map_free(&s.places);
    *out = s.found;
    *count = s.count;
    return !s.failed || fail_memory(err);
}

static const char *find_place(const char *file, code_place place) {
    const char *at = file + bom_length(file);
    for (size_t line = 1; line < place.line && *at; line++) {
        at += strcspn(at, "\r\n");
        at += at[0] == '\r' && at[1] == '\n' ? 2 : *at != '\0';
    }
    return place.column <= strcspn(at, "\r\n") ? at + place.column : NULL;
}

bool definition_find_bytes(const definition *d, const char *file_bytes, size_t *start,
                           size_t *end) {
    const char *name = find_place(file_bytes, d->at),
               *first = find_place(file_bytes, d->value_start),
               *last = find_place(file_bytes, d->value_end);
    if (!name || !first || !last || strncmp(name, d->name, strlen(d->name)) != 0 ||
        (*d->value && *first != *d->value))
        return false;
    *start = (size_t)(first - file_bytes);
    *end = (size_t)(last - file_bytes);
    return true;
}
