#include "tuner/formats/inputs.h"

#include "tuner/space/fill.h"

#include <stdlib.h>
#include <string.h>

typedef struct output_check {
    const char *path;
    char target[PATH_MAX]; /* with links followed */
    bool by_name;          /* a stored space does not know its folder */
    bool ok;
    kerf_error *err;
} output_check;

static bool check_file(output_check *c, const space *s, const char *path, const char *kind) {
    if (file_same(c->path, path))
        return fail_input(c->err, "%s is a %s of %s; name another file", c->path, kind, s->name);
    if (c->by_name && strcmp(basename(c->target), basename(path)) == 0)
        return fail_input(c->err, "%s has the name of a %s of %s; name another file", c->path, kind,
                          s->name);
    return true;
}

/* A stored source has no files, but each that went into it left a #line directive with its name. */
static bool check_source(output_check *c, const space *s, const kernel_source *source) {
    char path[PATH_MAX];
    for (const char *line = source->files; *line; line = code_next_line(line)) {
        snprintf(path, sizeof path, "%.*s", (int)strcspn(line, "\n"), line);
        if (!check_file(c, s, path, "source"))
            return false;
    }
    for (const char *at = source->text; c->by_name && (at = strstr(at, "#line 1 \"")); at++) {
        at = strchr(at, '"') + 1;
        snprintf(path, sizeof path, "%.*s", (int)strcspn(at, "\"\n"), at);
        if (!check_file(c, s, path, "source"))
            return false;
    }
    return true;
}

static bool check_fill(output_check *c, const space *s, const fill *f) {
    if (!f || f->kind != FILL_FILE)
        return true;
    char path[PATH_MAX];
    fill_path(s, f, path, sizeof path);
    return check_file(c, s, path, "data file");
}

static bool check_space(output_check *c, const space *s) {
    for (size_t i = 0; i < s->source_count; i++)
        if (!check_source(c, s, s->sources[i]))
            return false;
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++)
        if (!check_fill(c, s, &b->fill) || !check_fill(c, s, b->expected))
            return false;
    return true;
}

/* A space that cannot be read protects nothing, and is not this check's to report. */
static bool check_if_open(output_check *c, bool opened, space *s) {
    bool ok = opened ? check_space(c, s) : c->err->code != KERF_NO_MEMORY;
    if (opened)
        space_close(s);
    return ok;
}

static bool check_named_space(output_check *c, const char *spec) {
    for (backend_id which = 0; which < BACKEND_COUNT; which++) {
        space *s = NULL;
        bool opened = space_open(spec, which, KERF_KERNEL_TIME, &s, c->err);
        if (!check_if_open(c, opened, s))
            return false;
    }
    return true;
}

static bool check_stored_space(void *context, const db_space *stored) {
    output_check *c = context;
    if (!*stored->bundle || stored->superseded)
        return true;
    space *s = NULL;
    bool opened =
        space_from_bundle(stored->bundle, "", stored->backend, KERF_KERNEL_TIME, &s, c->err);
    c->ok = check_if_open(c, opened, s);
    return c->ok;
}

bool inputs_check_output(const selection *chosen, const char *path, kerf_error *err) {
    const char *spec = chosen->filter->space;
    if (file_same(path, db_path(chosen->db)))
        return fail_input(err, "%s is the database itself; name another file", path);
    if (spec && file_same(path, spec))
        return fail_input(err, "%s is the space file itself; name another file", path);
    if (!file_check_output(path, NULL, 0, err))
        return false;
    /* A kernel may include the generated header, which is still there to be replaced. */
    output_check c = {.path = path, .ok = true, .err = err};
    if (!file_exists(path) || file_is_generated(path) || !realpath(path, c.target))
        return true;
    if (spec && !check_named_space(&c, spec))
        return false;
    c.by_name = true;
    return db_each_space(chosen->db, NULL, check_stored_space, &c, err) && c.ok;
}
