#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(text *out, size_t bytes) {
    if (out->failed)
        return false;
    if (out->capacity - out->length > bytes)
        return true;
    size_t capacity = 2 * out->length + bytes + 256;
    char *data = realloc(out->data, capacity);
    out->failed = !data;
    if (!data)
        return false;
    out->data = data;
    out->capacity = capacity;
    return true;
}

void text_append(text *out, const void *data, size_t bytes) {
    if (!reserve(out, bytes))
        return;
    if (bytes)
        memcpy(out->data + out->length, data, bytes);
    out->length += bytes;
    out->data[out->length] = '\0';
}

void text_add(text *out, const char *string) {
    text_append(out, string, strlen(string));
}

void text_printf(text *out, const char *format, ...) {
    for (size_t needed = 0; reserve(out, needed);) {
        va_list args;
        va_start(args, format);
        int length = vsnprintf(out->data + out->length, out->capacity - out->length, format, args);
        va_end(args);
        out->failed = length < 0;
        needed = (size_t)length;
        if (!out->failed && needed < out->capacity - out->length) {
            out->length += needed;
            return;
        }
        out->data[out->length] = '\0';
    }
}

/* The length of the well-formed multi-byte UTF-8 sequence at `at`, or 0. */
static size_t utf8_length(const unsigned char *at) {
    size_t length = at[0] >= 0xF5   ? 0
                    : at[0] >= 0xF0 ? 4
                    : at[0] >= 0xE0 ? 3
                    : at[0] >= 0xC2 ? 2
                                    : 0;
    unsigned low = at[0] == 0xE0 ? 0xA0 : at[0] == 0xF0 ? 0x90 : 0x80;
    unsigned high = at[0] == 0xED ? 0x9F : at[0] == 0xF4 ? 0x8F : 0xBF;
    for (size_t i = 1; i < length; i++, low = 0x80, high = 0xBF)
        if (at[i] < low || at[i] > high)
            return 0;
    return length;
}

void text_json_string(text *out, const char *string) {
    text_add(out, "\"");
    for (const unsigned char *at = (const unsigned char *)string; *at;) {
        size_t length = 0;
        while (at[length] >= 0x20 && at[length] < 0x80 && at[length] != '"' && at[length] != '\\')
            length++;
        length = length ? length : *at < 0x80 ? 1 : utf8_length(at);
        if (*at == '"' || *at == '\\')
            text_printf(out, "\\%c", *at);
        else if (*at == '\n')
            text_add(out, "\\n");
        else if (*at < 0x20 || length == 0)
            text_printf(out, "\\u%04x", length ? *at : 0xFFFD);
        else
            text_append(out, at, length);
        at += length ? length : 1;
    }
    text_add(out, "\"");
}

const char *text_string(const text *in) {
    return in->length ? in->data : "";
}

void text_clear(text *out) {
    out->length = 0;
    if (out->data)
        out->data[0] = '\0';
}

void text_free(text *out) {
    free(out->data);
    *out = (text){0};
}

char *text_finish(text *in, arena *memory) {
    char *copy = in->failed ? NULL : arena_copy(memory, in->data, in->length);
    text_free(in);
    return copy;
}

short_text number_text(double number) {
    short_text out;
    if (number == floor(number) && fabs(number) < 1e16) {
        snprintf(out.string, sizeof out.string, "%lld", (long long)number);
        return out;
    }
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(out.string, sizeof out.string, "%.*g", digits, number);
        if (strtod(out.string, NULL) == number)
            break;
    }
    return out;
}

short_text bytes_text(double bytes) {
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1000;
    short_text out;
    snprintf(out.string, sizeof out.string, "%.3g %s", bytes, units[unit]);
    return out;
}

short_text figure_text(double number) {
    short_text out = {"-"};
    int decimals = number > 0 && isfinite(number) ? 3 - (int)floor(log10(number)) : 0;
    if (isfinite(number))
        snprintf(out.string, sizeof out.string, "%.*f", decimals < 0 ? 0 : decimals, number);
    return out;
}

size_t bom_length(const char *string) {
    return strncmp(string, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

const char *find_bad_utf8(const char *string) {
    for (const char *at = string, *end = strchr(string, '\0'); at < end;) {
        uint64_t eight = UINT64_MAX; /* nearly all is ASCII, and passes eight bytes at a time */
        if (end - at >= 8)
            memcpy(&eight, at, 8);
        size_t length = !(eight & 0x8080808080808080u) ? 8
                        : !(*at & 0x80)                ? 1
                                                       : utf8_length((const unsigned char *)at);
        if (!length)
            return at;
        at += length;
    }
    return NULL;
}

bool is_identifier(const char *string) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return *string && !isdigit((unsigned char)*string) && !string[strspn(string, allowed)];
}

/* Levenshtein distance, ignoring case, over the first bytes of each. */
static size_t edit_distance(const char *a, const char *b) {
    enum { LONGEST = 64 };
    size_t row[LONGEST + 1], a_length = strnlen(a, LONGEST), b_length = strnlen(b, LONGEST);
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_length; j++) {
            size_t best = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
            diagonal = row[j + 1];
            best = diagonal + 1 < best ? diagonal + 1 : best;
            row[j + 1] = row[j] + 1 < best ? row[j] + 1 : best;
        }
    }
    return row[b_length];
}

void error_suggest(kerf_error *err, const char *word, const char *const *names, size_t count) {
    const char *nearest = NULL;
    size_t length = strlen(word), least = length / 3 + 2;
    for (size_t i = 0; i < count; i++) {
        bool starts_it = length >= 3 && strncasecmp(word, names[i], length) == 0;
        size_t distance = edit_distance(word, names[i]);
        distance = starts_it && distance > 1 ? 1 : distance;
        if (distance < least) {
            least = distance;
            nearest = names[i];
        }
    }
    if (nearest) {
        error_append(err, "; did you mean \"%s\"?", nearest);
        return;
    }
    for (size_t i = 0; i < count; i++)
        error_append(err, "%s%s", i ? ", " : "; known: ", names[i]);
}

int name_index(const char *word, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(word, names[i]) == 0)
            return (int)i;
    return -1;
}

bool word_is_among(const char *word, const char *choices) {
    size_t length = strlen(word);
    for (const char *at = choices; length && (at = strstr(at, word)); at++)
        if ((at == choices || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

char *cut_line(char **rest) {
    char *line = *rest, *end = line + strcspn(line, "\r\n");
    *rest = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
    *end = '\0';
    return line;
}

/* An underscore inside a word is no markup, so BLOCK_X stays legible in the source. */
static bool is_markup(const char *string, const char *at) {
    if (*at == '_')
        return at == string || !isalnum((unsigned char)at[-1]) || !isalnum((unsigned char)at[1]);
    return strchr("\\`*[]|~$", *at) != NULL;
}

static const char *entity_of(char character) {
    switch (character) {
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '&':
        return "&amp;";
    default:
        return NULL;
    }
}

void text_markdown(text *out, const char *string) {
    for (const char *at = string; *at; at++) {
        const char *entity = entity_of(*at);
        text_add(out, is_markup(string, at) ? "\\" : "");
        if (entity)
            text_add(out, entity);
        else
            text_append(out, iscntrl((unsigned char)*at) ? " " : at, 1);
    }
}
