#include "tuner/formats/import/pieces.h"

#include <string.h>

const char *skip_spaces(const char *at) {
    return at + strspn(at, " \t\r\n");
}

/* The quote that closes the string opened at `at`, or the end of the text. */
static const char *string_end(const char *at) {
    for (at++; *at && *at != '"'; at++)
        at += at[0] == '\\' && at[1];
    return at;
}

static char closer_of(const piece_walk *walk) {
    return walk->opener == '{' ? '}' : ']';
}

piece_walk pieces_of(const char *file, const char *bracket) {
    return (piece_walk){.file = file, .at = bracket, .opener = *bracket};
}

bool piece_next(piece_walk *walk, piece *out) {
    char before = *walk->at;
    if (before == ',' || before == walk->opener)
        walk->at = skip_spaces(walk->at + 1);
    walk->cut_short = !*walk->at;
    if (walk->cut_short || (*walk->at == closer_of(walk) && before != ','))
        return false;
    *out = (piece){.start = walk->at};
    const char *at = walk->at;
    long depth = 0;
    for (; *at && (depth > 0 || (*at != ',' && *at != closer_of(walk))); at++) {
        if (*at == '"' && !*(at = string_end(at))) {
            depth++;
            break;
        }
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        out->inner_commas += depth == 1 && *at == ',';
    }
    out->end = walk->at = at;
    out->unclosed = depth > 0;
    return true;
}

const char *piece_container(const piece *member, const char *key) {
    const char *at = member->start;
    size_t length = strlen(key);
    if (*at != '"' || strncmp(at + 1, key, length) != 0 || at[length + 1] != '"')
        return NULL;
    at = skip_spaces(at + length + 2);
    if (*at != ':')
        return NULL;
    at = skip_spaces(at + 1);
    return *at == '{' || *at == '[' ? at : NULL;
}

static void append_as_json(text *out, const piece *member) {
    static const char *const python_words[] = {"NaN", "Infinity", "-Infinity"};
    const char *copied = member->start;
    for (const char *at = copied; at < member->end; at++) {
        if (*at == '"')
            at = string_end(at);
        for (size_t i = 0; (*at == 'N' || *at == 'I' || *at == '-') && i < COUNT_OF(python_words);
             i++)
            if (strncmp(at, python_words[i], strlen(python_words[i])) == 0) {
                text_append(out, copied, (size_t)(at - copied));
                text_add(out, "null");
                copied = at + strlen(python_words[i]);
                at = copied - 1;
            }
    }
    text_append(out, copied, (size_t)(member->end - copied));
}

/* Blanks as far as `at`, so that what follows has the line and column it has in the file. */
static void append_blanks(text *out, const char *file, const char *at) {
    const char *line = file;
    for (const char *end; (end = memchr(line, '\n', (size_t)(at - line))); line = end + 1)
        text_append(out, "\n", 1);
    for (; line < at; line++)
        text_append(out, " ", (*line & 0xC0) != 0x80);
}

static cJSON *parse_wrapped(const piece_walk *walk, const piece *member, bool in_place,
                            kerf_error *err) {
    text json = {0};
    text_append(&json, &walk->opener, 1);
    if (in_place)
        append_blanks(&json, walk->file + 1, member->start);
    append_as_json(&json, member);
    if (!member->unclosed)
        text_append(&json, &(char){closer_of(walk)}, 1);
    cJSON *wrapper = json.failed ? NULL : json_parse(json.data, json.length, err);
    if (json.failed)
        (void)fail_memory(err);
    text_free(&json);
    return wrapper;
}

cJSON *piece_parse(const piece_walk *walk, const piece *member, kerf_error *err) {
    if (member->start == member->end) {
        error_set(err, KERF_BAD_INPUT, "JSON allows no %s comma",
                  *member->end == ',' ? "extra" : "trailing");
    } else if (member->end - member->start > PIECE_MAX_BYTES) {
        error_set(err, KERF_BAD_INPUT, "this entry is larger than the limit of %s",
                  bytes_text(PIECE_MAX_BYTES).string);
    } else {
        cJSON *wrapper = parse_wrapped(walk, member, false, err);
        if (wrapper || err->code == KERF_NO_MEMORY)
            return wrapper;
        return parse_wrapped(walk, member, true, err);
    }
    const char *comma = member->start - 1;
    while (*comma != ',' && *comma != walk->opener)
        comma--;
    json_prefix_place(walk->file, member->start == member->end ? comma : member->start, err);
    return NULL;
}
