#include "base/typed.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double parse_length(const char **at) {
    char digits[32] = "", *end;
    *at += strspn(*at, " ");
    size_t length = strspn(*at, "0123456789eE^-");
    snprintf(digits, sizeof digits, "%.*s", (int)length, *at); /* strtod() would read 0x10 as one */
    *at += length + strspn(*at + length, " ");
    double number = strtod(digits, &end);
    if (end > digits && *end == '^' && end[1])
        number = pow(number, strtod(end + 1, &end));
    return *end || end == digits ? NAN : number;
}

bool size_parse(const char *typed, typed_size *out, kerf_error *err) {
    static const char times[] = "\xC3\x97";
    *out = (typed_size){{0}, 0};
    for (const char *at = typed;; at += *at == times[0] ? 2 : 1) {
        double length = parse_length(&at);
        if (length != floor(length) || out->count == KERF_MAX_SIZES ||
            (*at && !strchr("xX*", *at) && strncmp(at, times, 2) != 0))
            return fail_input(
                err, "--size %s: expected whole numbers joined by x, such as 1920x1080", typed);
        if (length < 1 || length > 0x1p53)
            return fail_input(err, "--size %s: a size must be %s", typed,
                              length < 1 ? "above 0" : "below 2^53");
        out->lengths[out->count++] = (int64_t)length;
        if (!*at)
            return true;
    }
}

bool setting_parse(const char *typed, typed_setting *out, kerf_error *err) {
    const char *equals = strchr(typed, '=');
    if (!equals || sscanf(typed, " %255[^= ]", out->name) != 1)
        return fail_input(err, "--set %s: expected NAME=VALUE", typed);
    out->value = equals + 1 + strspn(equals + 1, " ");
    return true;
}

bool range_parse(const char *typed, typed_size ends[2], kerf_error *err) {
    const char *dots = strstr(typed, "..");
    char least[256];
    if (!dots || dots == typed || !dots[2] || dots - typed >= (long)sizeof least)
        return fail_input(
            err, "--range %s: expected the least and the greatest size, such as 64x64..7680x4320",
            typed);
    snprintf(least, sizeof least, "%.*s", (int)(dots - typed), typed);
    return (size_parse(least, &ends[0], err) && size_parse(dots + 2, &ends[1], err)) ||
           fail_at(err, "--range %s", typed);
}

bool word_take(char **rest, char **word, kerf_error *err) {
    char *at = *rest + strspn(*rest, " \t"), *to = at, quote = 0;
    *word = *at && *at != '#' ? at : NULL;
    for (; *word && *at && (quote || (*at != ' ' && *at != '\t')); at++) {
        if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else if (quote == '"' && *at == '\\' && (at[1] == '"' || at[1] == '\\'))
            *to++ = *++at;
        else
            *to++ = *at;
    }
    *rest = at + (*word && *at);
    if (*word)
        *to = '\0';
    return !quote || fail_input(err, "a %c is never closed", quote);
}

void word_write(text *out, const char *word) {
    if (*word && !strpbrk(word, " \t\"'#")) {
        text_add(out, word);
        return;
    }
    text_add(out, "\"");
    for (const char *at = word; *at; at++)
        text_printf(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    text_add(out, "\"");
}
