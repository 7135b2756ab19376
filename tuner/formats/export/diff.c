#include "tuner/formats/export/diff.h"

#include "tuner/space/source.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CONTEXT_LINES = 3 };

/* ---- Paths ---- */

static bool holds_all(const char *folder, const replacement *items, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strncmp(items[i].path, folder, strlen(folder)) != 0)
            return false;
    return true;
}

/* From "/a/b" or "/a/b/" to "/a/". False at the root. */
static bool go_up(char *path) {
    size_t length = strlen(path);
    char *slash = length > 1 ? memrchr(path, '/', length - 1) : NULL;
    if (slash)
        slash[1] = '\0';
    return slash != NULL;
}

static bool is_repository(const char *folder) {
    char marker[PATH_MAX];
    snprintf(marker, sizeof marker, "%s.git", folder);
    return access(marker, F_OK) == 0;
}

void diff_find_base(const replacement *items, size_t count, char base[PATH_MAX]) {
    snprintf(base, PATH_MAX, "%s", count ? items[0].path : "/");
    while (go_up(base) && !holds_all(base, items, count))
        continue;
    char above[PATH_MAX], working[PATH_MAX];
    memcpy(above, base, PATH_MAX);
    while (!is_repository(above) && go_up(above))
        continue;
    if (!is_repository(above)) {
        if (!getcwd(working, sizeof working))
            return;
        snprintf(above, sizeof above, "%s%s", working, working[1] ? "/" : "");
    }
    if (holds_all(above, items, count))
        memcpy(base, above, PATH_MAX);
}

static bool needs_escape(char character) {
    return (unsigned char)character < ' ' || character == '"' || character == '\\';
}

/* In quotes, as git does it, if it has a character that would end or split it. */
static void write_path(text *out, const char *side, const char *path) {
    bool quoted = strchr(path, ' ') != NULL;
    for (const char *at = path; *at; at++)
        quoted |= needs_escape(*at);
    text_printf(out, "%s%s/", quoted ? "\"" : "", side);
    for (const char *at = path; *at; at++) {
        if (needs_escape(*at))
            text_printf(out, "\\%03o", (unsigned char)*at);
        else
            text_append(out, at, 1);
    }
    text_add(out, quoted ? "\"" : "");
}

static void write_heading(text *out, const char *path) {
    static const char *const parts[][2] = {
        {"diff --git ", "a"}, {" ", "b"}, {"\n--- ", "a"}, {"\n+++ ", "b"}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        text_add(out, parts[i][0]);
        write_path(out, parts[i][1], path);
    }
    text_add(out, "\n");
}

/* ---- Hunks. A carriage return is part of its line, as it is to git. ---- */

typedef struct file_diff {
    const char *data;
    size_t length;
    const replacement *next, *end;
    size_t at;                 /* the start of the first line that is not yet passed */
    size_t old_line, new_line; /* its number before and after the change */
} file_diff;

/* The start of the line `lines` before the one that holds `at`. */
static size_t line_start(const file_diff *d, size_t at, int lines) {
    for (; at > 0; at--)
        if (d->data[at - 1] == '\n' && lines-- == 0)
            break;
    return at;
}

/* Past the end of `lines` lines, the first of which holds `at`. */
static size_t line_end(const file_diff *d, size_t at, int lines) {
    for (; at < d->length && lines > 0; at++)
        lines -= d->data[at] == '\n';
    return at;
}

/* Returns how many lines there were. */
static size_t write_lines(text *out, char mark, const char *data, size_t length) {
    size_t count = 0;
    for (const char *end = data + length, *next; data < end; data = next, count++) {
        const char *newline = memchr(data, '\n', (size_t)(end - data));
        next = newline ? newline + 1 : end;
        text_append(out, &mark, 1);
        text_append(out, data, (size_t)(next - data));
        text_add(out, newline ? "" : "\n\\ No newline at end of file\n");
    }
    return count;
}

static void pass_lines(file_diff *d, size_t to, text *shown) {
    if (shown)
        write_lines(shown, ' ', d->data + d->at, to - d->at);
    for (; d->at < to; d->at = line_end(d, d->at, 1)) {
        d->old_line++;
        d->new_line++;
    }
}

/* The lines of the next replacement, and of any others that share them. */
static void write_change(file_diff *d, text *out) {
    text changed = {0};
    size_t copied = d->at, end;
    do {
        text_append(&changed, d->data + copied, d->next->start - copied);
        text_add(&changed, d->next->text);
        copied = d->next->end;
        end = line_end(d, copied, 1);
    } while (++d->next < d->end && d->next->start < end);
    text_append(&changed, d->data + copied, end - copied);
    d->old_line += write_lines(out, '-', d->data + d->at, end - d->at);
    d->new_line += write_lines(out, '+', text_string(&changed), changed.length);
    d->at = end;
    out->failed |= changed.failed;
    text_free(&changed);
}

static void write_hunk(file_diff *d, text *out) {
    pass_lines(d, line_start(d, d->next->start, CONTEXT_LINES), NULL);
    size_t old_first = d->old_line, new_first = d->new_line;
    text body = {0};
    do {
        pass_lines(d, line_start(d, d->next->start, 0), &body);
        write_change(d, &body);
    } while (d->next < d->end && d->next->start < line_end(d, d->at, 2 * CONTEXT_LINES + 1));
    pass_lines(d, line_end(d, d->at, CONTEXT_LINES), &body);
    text_printf(out, "@@ -%zu,%zu +%zu,%zu @@\n", old_first, d->old_line - old_first, new_first,
                d->new_line - new_first);
    text_append(out, text_string(&body), body.length);
    out->failed |= body.failed;
    text_free(&body);
}

/* Moves those that count to the front, and returns their number. */
static size_t keep_changes(replacement *items, size_t count, const char *data) {
    size_t kept = 0, covered = 0;
    for (size_t i = 0; i < count; i++) {
        replacement r = items[i];
        bool is_same = strlen(r.text) == r.end - r.start &&
                       memcmp(r.text, data + r.start, r.end - r.start) == 0;
        bool overlaps = r.start < covered;
        covered = overlaps ? covered : r.end + 1;
        if (!is_same && !overlaps)
            items[kept++] = r;
    }
    return kept;
}

static bool write_file(replacement *items, size_t count, const char *base, text *out,
                       kerf_error *err) {
    const char *path = items[0].path;
    text contents = {0};
    bool ok = file_read(path, SOURCE_MAX_BYTES, &contents, err);
    for (size_t i = 0; ok && i < count; i++)
        if (items[i].end > contents.length)
            ok = fail_input(err, "%s changed while it was being read; try again", path);
    count = ok ? keep_changes(items, count, text_string(&contents)) : 0;
    if (count > 0)
        write_heading(out, path + strlen(base));
    file_diff d = {text_string(&contents), contents.length, items,
                   items + count,          .old_line = 1,   .new_line = 1};
    while (d.next < d.end)
        write_hunk(&d, out);
    text_free(&contents);
    return ok;
}

static int by_place(const void *left, const void *right) {
    const replacement *a = left, *b = right;
    int order = strcmp(a->path, b->path);
    return order ? order : (a->start > b->start) - (a->start < b->start);
}

bool diff_write(replacement *items, size_t count, const char *base, text *out, kerf_error *err) {
    if (count > 0)
        qsort(items, count, sizeof *items, by_place);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(items[end].path, items[first].path) == 0)
            end++;
        if (!write_file(items + first, end - first, base, out, err))
            return false;
    }
    return true;
}
