#include "tuner/api/record.h"

#include "base/hash.h"
#include "base/typed.h"

#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

void record_start(kerf_db *h) {
    const char *path = secure_getenv("KERF_WRITE_MANIFEST");
    snprintf(h->manifest_path, sizeof h->manifest_path, "%s", path ? path : "");
}

static void write_setting(text *out, const char *name, value v) {
    short_text digits;
    text setting = {0};
    text_printf(&setting, "%s=%s", name, value_text(v, &digits));
    text_add(out, " --set ");
    word_write(out, text_string(&setting));
    text_free(&setting);
}

/* Scalars are left out, since they need no tuning and may change with every frame. */
static void write_line(text *out, const char *spec, const problem *p) {
    const space *s = p->space;
    char path[PATH_MAX];
    word_write(out, strcmp(spec, s->name) != 0 && realpath(spec, path) ? path : s->name);
    for (size_t i = 0; i < s->sizes.count; i++)
        text_printf(out, "%s%lld", i ? "x" : " --size ", (long long)problem_size(p, i));
    for (size_t i = 0; i < s->constants.count; i++)
        if (!value_equal(p->slots[SLOT_CONSTANTS + i], s->constants.items[i].value))
            write_setting(out, s->constants.items[i].name, p->slots[SLOT_CONSTANTS + i]);
    for (size_t i = 0; i < s->parameter_count; i++)
        if (p->pins[i] != NO_VALUE)
            write_setting(out, s->parameters[i].name, s->parameters[i].values[p->pins[i]]);
    if (s->objective != KERF_KERNEL_TIME)
        text_printf(out, " --objective %s", OBJECTIVE_NAMES[s->objective]);
}

/* Under a lock, since several processes may write one manifest. */
static void append_if_new(const char *path, const char *line) {
    FILE *file = fopen(path, "ae");
    if (!file)
        return;
    flock(fileno(file), LOCK_EX);
    text before = {0};
    kerf_error ignored;
    bool is_new = file_read(path, MANIFEST_MAX_BYTES - strlen(line) - 2, &before, &ignored);
    bool needs_break = before.length && before.data[before.length - 1] != '\n';
    for (char *rest = before.data; is_new && rest && *rest;)
        is_new = strcmp(cut_line(&rest), line) != 0;
    if (is_new)
        fprintf(file, "%s%s\n", needs_break ? "\n" : "", line);
    text_free(&before);
    fclose(file);
}

void record_request(kerf_db *h, const kerf_request *request, const problem *p) {
    if (!*h->manifest_path)
        return;
    text line = {0};
    write_line(&line, request->space, p);
    uint64_t key = hash_string(0, text_string(&line));
    if (!line.failed && !strpbrk(line.data, "\r\n") && !map_get(&h->recorded, key) &&
        map_put(&h->recorded, key, h))
        append_if_new(h->manifest_path, line.data);
    text_free(&line);
}
