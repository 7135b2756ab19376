#include "tuner/space/header_names.h"

#include "base/hash.h"

enum { MAX_RESULTS = 256, MAX_CHOICES = 16, MAX_DEPTH = 16, MAX_ARGUMENTS = 8, MAX_BYTES = 16384 };

typedef struct definitions {
    macro_text *items;
    size_t count;
} definitions;

/* One expansion, with one definition picked for each macro that it meets. */
typedef struct expansion {
    macro_table *table;
    struct choice {
        const definitions *among;
        size_t picked;
    } choices[MAX_CHOICES];
    size_t choice_count;
    const macro_text *active[MAX_DEPTH]; /* which do not expand again inside themselves */
    size_t depth, bytes_read;
} expansion;

typedef struct span {
    const char *start, *end;
} span;

static uint64_t name_key(const macro_text *macro) {
    return hash_bytes(0, macro->name, macro->name_length);
}

static unsigned body_number(const macro_text *macro) {
    return (unsigned)(hash_bytes(0, macro->body, macro->body_length) >> 33) | 1;
}

bool macro_table_add(macro_table *table, const macro_text *macro) {
    definitions *known = map_get(&table->by_name, name_key(macro));
    if (!known && (!(known = arena_array(&table->memory, 1, sizeof *known)) ||
                   !map_put(&table->by_name, name_key(macro), known)))
        return false;
    for (size_t i = 0; i < known->count; i++)
        if (known->count == MAX_RESULTS || body_number(&known->items[i]) == body_number(macro))
            return true;
    const char *copy = arena_copy(&table->memory, macro->name,
                                  (size_t)(macro->body - macro->name) + macro->body_length);
    macro_text *items = arena_grow(&table->memory, known->items, known->count, sizeof *items);
    if (!copy || !items)
        return false;
    known->items = items;
    macro_text *added = &items[known->count++];
    *added = *macro;
    added->name = copy;
    added->body = copy + (macro->body - macro->name);
    added->parameters = macro->parameters ? copy + macro->name_length + 1 : NULL;
    return true;
}

bool macro_table_decides(const macro_table *table, const macro_text *macro) {
    return map_get(&table->deciding, name_key(macro));
}

void macro_table_free(macro_table *table) {
    map_free(&table->by_name);
    map_free(&table->deciding);
    arena_free(&table->memory);
}

void header_names_mark(const macro_text *macro, text *out) {
    int length = (int)macro->name_length;
    text_printf(out, "#undef %s%.*s\n#define %s%.*s %u\n", HEADER_MARK, length, macro->name,
                HEADER_MARK, length, macro->name, body_number(macro));
}

bool header_names_test(const char *code, const macro_text *macro) {
    char word[256];
    snprintf(word, sizeof word, "%s%.*s", HEADER_MARK, (int)macro->name_length, macro->name);
    return find_word(code, word);
}

static const macro_text *pick(expansion *e, span word) {
    const definitions *among =
        map_get(&e->table->by_name, hash_bytes(0, word.start, (size_t)(word.end - word.start)));
    size_t index = 0;
    while (index < e->choice_count && e->choices[index].among != among)
        index++;
    if (!among || !among->count || index == MAX_CHOICES || e->depth == MAX_DEPTH)
        return NULL;
    if (index == e->choice_count)
        e->choices[e->choice_count++] = (struct choice){among, 0};
    const macro_text *macro = &among->items[e->choices[index].picked];
    for (size_t i = 0; i < e->depth; i++)
        if (e->active[i] == macro)
            return NULL;
    return macro;
}

static const char *token_end(const char *at) {
    if (*at == '"')
        return code_skip_literal(at);
    return code_in_word(*at) ? at + code_word_length(at) : at + 1;
}

/* `at` is a "(". Returns what follows its ")", or NULL. */
static const char *split_arguments(const char *at, const char *end, span out[MAX_ARGUMENTS]) {
    size_t count = 0, depth = 0;
    for (const char *start = ++at; at < end && count < MAX_ARGUMENTS; at = token_end(at)) {
        if (depth == 0 && (*at == ',' || *at == ')')) {
            span *argument = &out[count++];
            *argument = (span){code_skip_blanks(start), at};
            while (argument->end > argument->start && argument->end[-1] == ' ')
                argument->end--;
            if (*at == ')')
                return at + 1;
            start = at + 1;
        }
        depth += (*at == '(') - (*at == ')');
    }
    return NULL;
}

static const span *find_argument(const macro_text *macro, const span *arguments, span word) {
    size_t length = (size_t)(word.end - word.start);
    const char *at = macro->parameters;
    for (size_t i = 0; at && i < MAX_ARGUMENTS && arguments[i].start; i++) {
        at = code_skip_blanks(at);
        bool is_rest = *at == '.' && strncmp(word.start, "__VA_ARGS__", 11) == 0;
        if (is_rest || (code_word_length(at) == length && memcmp(at, word.start, length) == 0))
            return &arguments[i];
        at += strcspn(at, ",)");
        at = *at == ',' ? at + 1 : NULL;
    }
    return NULL;
}

static void append_span(text *out, span piece) {
    text_append(out, piece.start, (size_t)(piece.end - piece.start));
}

static void expand(expansion *e, span in, text *out);

/* The body with its arguments put in, and # and ## applied. */
static void substitute(expansion *e, const macro_text *macro, const span *arguments, text *out) {
    bool pastes = false;
    for (const char *at = macro->body; *at && out->length < MAX_BYTES;) {
        bool quotes = *at == '#' && at[1] != '#';
        at = quotes ? code_skip_blanks(at + 1) : at;
        span token = {at, *at ? token_end(at) : at};
        const span *argument = code_in_word(*at) ? find_argument(macro, arguments, token) : NULL;
        const char *next = code_skip_blanks(token.end);
        bool pastes_next = strncmp(next, "##", 2) == 0;
        text_add(out, quotes ? "\"" : "");
        if (argument && !quotes && !pastes && !pastes_next)
            expand(e, *argument, out);
        else
            append_span(out, argument ? *argument : token);
        text_add(out, quotes ? "\"" : "");
        pastes = pastes_next;
        at = pastes ? code_skip_blanks(next + 2) : token.end;
    }
}

static void expand(expansion *e, span in, text *out) {
    for (const char *at = in.start; at && at < in.end && e->bytes_read < MAX_BYTES;) {
        span token = {at, token_end(at)}, arguments[MAX_ARGUMENTS] = {{0}};
        const macro_text *macro = code_in_word(*at) ? pick(e, token) : NULL;
        const char *after = token.end, *next = code_skip_blanks(after);
        e->bytes_read += (size_t)(token.end - at);
        if (macro && macro->parameters)
            after = next < in.end && *next == '(' ? split_arguments(next, in.end, arguments) : NULL;
        if (!macro || !after) {
            append_span(out, token);
            at = token.end;
            continue;
        }
        text body = {0};
        e->active[e->depth++] = NULL; /* an argument may use the same macro */
        substitute(e, macro, arguments, &body);
        e->active[e->depth - 1] = macro;
        expand(e, (span){text_string(&body), text_string(&body) + body.length}, out);
        e->depth--;
        out->failed |= body.failed;
        text_free(&body);
        at = after;
    }
}

static const char *write_condition(expansion *e) {
    text condition = {0};
    for (size_t i = 0; i < e->choice_count; i++) {
        const macro_text *macro = &e->choices[i].among->items[e->choices[i].picked];
        text_printf(&condition, "%s%s%.*s == %u", i ? " && " : "", HEADER_MARK,
                    (int)macro->name_length, macro->name, body_number(macro));
        condition.failed |= !map_put(&e->table->deciding, name_key(macro), e->table);
    }
    return text_finish(&condition, &e->table->memory);
}

/* Counts on, as an odometer does. False after the last combination. */
static bool pick_next(expansion *e) {
    for (; e->choice_count; e->choice_count--) {
        struct choice *last = &e->choices[e->choice_count - 1];
        if (++last->picked < last->among->count)
            return true;
    }
    return false;
}

bool header_names_find(macro_table *table, const char *operand, header_name **out, size_t *count) {
    expansion e = {.table = table};
    *out = NULL;
    *count = 0;
    do {
        text name = {0};
        e.bytes_read = 0;
        expand(&e, (span){code_skip_blanks(operand), code_line_end(operand)}, &name);
        header_name found = {.operand = text_finish(&name, &table->memory),
                             .condition = write_condition(&e)};
        if (!found.operand || !found.condition ||
            !(*out = arena_grow(&table->memory, *out, *count, sizeof found)))
            return false;
        (*out)[(*count)++] = found;
    } while (*count < MAX_RESULTS && pick_next(&e));
    return true;
}
