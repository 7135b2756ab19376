/* Random replacements in random files, against a small applier of diffs. */
#include "base/rng.h"
#include "tuner/formats/export/diff.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum { MOST_REPLACEMENTS = 8 };

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

static size_t count_newlines(const char *from, const char *to) {
    size_t count = 0;
    for (; from < to; from++)
        count += *from == '\n';
    return count;
}

/* Checks every line number, count and context line. Returns the next hunk. */
static const char *apply_hunk(const char *hunk, const char *file, const char **old, text *out) {
    char *end = (char *)hunk + strlen("@@ ");
    long numbers[4];
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = labs(strtol(end + (i > 0), &end, 10));
    for (; (long)count_newlines(file, *old) + 1 < numbers[0]; *old = next_line(*old))
        text_append(out, *old, (size_t)(next_line(*old) - *old));
    assert_int_equal(count_newlines(file, *old) + 1, numbers[0]);
    assert_int_equal(count_newlines(text_string(out), text_string(out) + out->length) + 1,
                     numbers[2]);
    const char *line = next_line(hunk);
    for (; *line && *line != '@'; line = next_line(line)) {
        if (*line == '\\')
            continue;
        size_t length = (size_t)(next_line(line) - line) - 1 - (*next_line(line) == '\\');
        if (*line != '+') {
            assert_int_equal(next_line(*old) - *old, length);
            assert_memory_equal(*old, line + 1, length);
            *old += length;
            numbers[1]--;
        }
        if (*line != '-') {
            text_append(out, line + 1, length);
            numbers[3]--;
        }
    }
    assert_true(numbers[1] == 0 && numbers[3] == 0);
    return line;
}

static size_t make_file(rng *random, const char *path, replacement *items, text *before,
                        text *after) {
    static const char *const pieces[] = {"a", "bc ", "\n", "\n", "\r\n", "x\n"};
    static const char *const values[] = {"1", "22", "3 \\\n+ 4", ""};
    size_t count = 0;
    for (size_t left = rng_below(random, 80); left > 0; left--) {
        const char *piece = pieces[rng_below(random, COUNT_OF(pieces))];
        text_add(before, piece);
        text_add(after, piece);
        if (count == MOST_REPLACEMENTS || rng_below(random, 12) > 0)
            continue;
        replacement r = {
            .path = path, .start = before->length, .text = values[rng_below(random, 2)]};
        text_add(before, values[rng_below(random, COUNT_OF(values))]);
        text_add(after, r.text);
        r.end = before->length;
        items[count++] = r;
    }
    return count;
}

static void a_diff_turns_the_old_file_into_the_new(void **state) {
    (void)state;
    char path[] = "/tmp/kerf-diff-XXXXXX";
    int file = mkstemp(path);
    assert_true(file >= 0);
    rng random = {1};
    for (int round = 0; round < 2000; round++) {
        text before = {0}, after = {0}, diff = {0}, applied = {0};
        replacement items[2 * MOST_REPLACEMENTS];
        size_t count = make_file(&random, path, items, &before, &after);
        memcpy(items + count, items, count * sizeof *items); /* as a header included twice gives */
        assert_int_equal(ftruncate(file, 0), 0);
        assert_int_equal(pwrite(file, text_string(&before), before.length, 0), before.length);
        kerf_error err;
        assert_true(diff_write(items, 2 * count, "/tmp/", &diff, &err));

        const char *old = text_string(&before);
        for (const char *hunk = strchrnul(text_string(&diff), '@'); *hunk;)
            hunk = apply_hunk(hunk, text_string(&before), &old, &applied);
        text_add(&applied, old);
        assert_string_equal(text_string(&applied), text_string(&after));
        text *texts[] = {&before, &after, &diff, &applied};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            text_free(texts[i]);
    }
    close(file);
    unlink(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_diff_turns_the_old_file_into_the_new)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
