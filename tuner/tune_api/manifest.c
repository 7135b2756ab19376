/* kerf_manifest_read() */
#include "base/typed.h"
#include "tuner/formats/options.h"
#include "tuner/tune_api/listener.h"
#include "tuner/workload/settle.h"

#include <math.h>
#include <string.h>

enum { MAX_PROBLEMS = 2000, MAX_ON_A_LINE = 256 };
enum { KEY_SIZE, KEY_SET, KEY_RANGE, KEY_SUITE, KEY_IMAGE, KEY_OBJECTIVE, KEY_WEIGHT, KEY_COUNT };
static const char *const KEYS[KEY_COUNT] = {"--size",  "--set",       "--range", "--suite",
                                            "--image", "--objective", "--weight"};

typedef struct owned_manifest {
    kerf_manifest public; /* first, so that the caller's pointer leads here */
    arena memory;
} owned_manifest;

typedef struct reader {
    arena memory;
    kerf_manifest found;
    const char *folder; /* ends in a slash, or is "" */
    db *database;

    /* Of the present line. */
    kerf_problem common;
    unsigned given; /* a bit for each key */
    typed_size sizes[MAX_ON_A_LINE];
    size_t size_count;
    kerf_setting settings[MAX_ON_A_LINE];
} reader;

/* A name stays as it is. Anything else is a path from the manifest's folder. */
static bool resolve(reader *r, const char *word, bool is_path, const char **out, kerf_error *err) {
    if (!(*out = arena_printf(&r->memory, "%s%s", *word == '/' ? "" : r->folder, word)))
        return fail_memory(err);
    const char *extension = strrchr(word, '.');
    is_path |= strchr(word, '/') ||
               (extension && (file_exists(*out) || strcasecmp(extension, ".json") == 0));
    *out = is_path ? *out : word;
    return true;
}

static bool read_setting(reader *r, const char *typed, kerf_error *err) {
    typed_setting parsed;
    if (!setting_parse(typed, &parsed, err))
        return false;
    kerf_setting *added = &r->settings[r->common.request.setting_count++];
    *added = (kerf_setting){.name = arena_string(&r->memory, parsed.name), .text = parsed.value};
    return added->name || fail_memory(err);
}

static bool read_range(reader *r, const char *typed, kerf_error *err) {
    typed_size ends[2];
    kerf_size *range = arena_array(&r->memory, 2, sizeof *range);
    if (!range)
        return fail_memory(err);
    if (!range_parse(typed, ends, err))
        return false;
    for (size_t i = 0; i < 2; i++)
        memcpy(range[i].lengths, ends[i].lengths, sizeof range->lengths);
    r->common.range = range;
    return true;
}

static bool read_value(reader *r, int key, const char *typed, kerf_error *err) {
    kerf_problem *own = &r->common;
    int objective = KERF_KERNEL_TIME;
    switch (key) {
    case KEY_SIZE:
        return size_parse(typed, &r->sizes[r->size_count++], err);
    case KEY_SET:
        return read_setting(r, typed, err);
    case KEY_RANGE:
        return read_range(r, typed, err);
    case KEY_SUITE:
        return resolve(r, typed, false, &own->suite, err);
    case KEY_IMAGE:
        return resolve(r, typed, true, &own->image, err) &&
               (file_exists(own->image) || fail_input(err, "there is no file %s", own->image));
    case KEY_WEIGHT:
        own->weight = value_number(value_from_text(typed));
        return (own->weight > 0 && isfinite(own->weight)) ||
               fail_input(err, "--weight %.40s: expected a number above 0", typed);
    default:
        if (!options_choose("objective", typed, OBJECTIVE_NAMES, OBJECTIVE_COUNT, &objective, err))
            return false;
        own->request.objective = (kerf_objective)objective;
        return true;
    }
}

static bool read_key(reader *r, char *word, char **rest, kerf_error *err) {
    char *typed = word, *name = strsep(&typed, "=");
    int key = 0;
    while (key < KEY_COUNT && strcasecmp(name, KEYS[key]) != 0)
        key++;
    if (key == KEY_COUNT) {
        error_set(err, KERF_BAD_INPUT, "unknown key \"%.100s\"", name);
        error_suggest(err, name, KEYS, KEY_COUNT);
        return false;
    }
    if (key > KEY_SET && r->given & 1u << key)
        return fail_input(err, "%s is given twice; use a line for each", KEYS[key]);
    if (r->size_count == MAX_ON_A_LINE || r->common.request.setting_count == MAX_ON_A_LINE)
        return fail_input(err, "a line may have at most %d sizes and as many settings",
                          MAX_ON_A_LINE);
    r->given |= 1u << key;
    return (typed || word_take(rest, &typed, err)) &&
           (typed ? read_value(r, key, typed, err)
                  : fail_input(err, "%s needs a value", KEYS[key]));
}

static bool check_suite(const space *s, const char *wanted, kerf_error *err) {
    for (size_t i = 0; i < s->suite_count; i++)
        if (strcasecmp(s->suites[i].name, wanted) == 0)
            return true;
    return file_exists(wanted) ||
           fail_input(err, "%.200s is neither a suite of %s nor a network's file", wanted, s->name);
}

/* What only a device can refuse is left to the call that has one. */
static bool check_problem(const reader *r, const kerf_problem *own, kerf_error *err) {
    space *s;
    problem p;
    bool ok = settle_problem(own, r->database, &s, &p, err);
    for (size_t end = 0; ok && own->range && end < 2; end++)
        ok = settle_size(own->range[end].lengths, &p, err);
    if (ok && own->suite)
        ok = check_suite(s, own->suite, err);
    else if (ok && !own->range && !own->image)
        ok = problem_finish(&p, err) || err->code == KERF_NO_DEVICE;
    space_close(s);
    return ok;
}

static bool add_problem(reader *r, const kerf_problem *own, kerf_error *err) {
    kerf_manifest *all = &r->found;
    if (all->count == MAX_PROBLEMS)
        return fail_input(
            err, "more problems than the limit of %d; give a --range in place of many sizes",
            MAX_PROBLEMS);
    if (!check_problem(r, own, err))
        return false;
    if (!(all->problems = arena_grow(&r->memory, all->problems, all->count, sizeof *own)))
        return fail_memory(err);
    all->problems[all->count++] = *own;
    return true;
}

static bool read_line(reader *r, char *rest, kerf_error *err) {
    char *word;
    if (!word_take(&rest, &word, err))
        return false;
    if (!word)
        return true;
    if (strchr("-{[", *word))
        return fail_input(
            err, "a line starts with a space's name or file, as in: gaussian --size 1920x1080");
    kerf_problem *own = &r->common;
    *own = (kerf_problem){0};
    r->given = 0;
    r->size_count = 0;
    bool ok = resolve(r, word, false, &own->request.space, err);
    while (ok && (ok = word_take(&rest, &word, err)) && word)
        ok = read_key(r, word, &rest, err);
    if (!ok)
        return false;
    if ((r->size_count > 0) + (own->range != NULL) + (own->suite != NULL) > 1)
        return fail_input(err, "--size, --range and --suite each need a line of their own");
    if (!(own->request.settings = arena_copy(&r->memory, r->settings,
                                             own->request.setting_count * sizeof *r->settings)))
        return fail_memory(err);
    for (size_t i = 0; ok && i < r->size_count; i++) {
        memcpy(own->request.size, r->sizes[i].lengths, sizeof own->request.size);
        ok = add_problem(r, own, err);
    }
    return r->size_count ? ok : add_problem(r, own, err);
}

static bool read_lines(reader *r, const char *path, kerf_error *err) {
    char *rest = file_read_lines(path, MANIFEST_MAX_BYTES, &r->memory, err);
    if (!rest)
        return false;
    if (!(r->folder = arena_copy(&r->memory, path, (size_t)(basename(path) - path))))
        return fail_memory(err);
    for (size_t number = 1; *rest; number++)
        if (!read_line(r, cut_line(&rest), err))
            return fail_at(err, "%s:%zu", path, number);
    return r->found.count || fail_input(err, "%s lists no problem", path);
}

static bool read_manifest(const char *path, const char *given_db, kerf_manifest **out,
                          kerf_error *err) {
    reader r = {0};
    char db_path[PATH_MAX];
    owned_manifest *made = NULL;
    bool ok = db_resolve_path(given_db, db_path, err) &&
              (db_open(db_path, DB_READ, &r.database, err) || err->code == KERF_NOT_FOUND) &&
              read_lines(&r, path, err) &&
              ((made = arena_array(&r.memory, 1, sizeof *made)) || fail_memory(err));
    db_close(r.database);
    if (ok)
        *made = (owned_manifest){r.found, r.memory};
    else
        arena_free(&r.memory);
    *out = ok ? &made->public : NULL;
    return ok;
}

kerf_status kerf_manifest_read(const char *path, const char *database, kerf_manifest **out,
                               kerf_error *err) {
    api_call call;
    call_begin(&call);
    bool ok = path && out ? read_manifest(path, database, out, &call.err)
                          : fail_input(&call.err, "kerf_manifest_read: `path` or `out` is NULL");
    return call_end(&call, ok, err);
}

void kerf_manifest_free(kerf_manifest *manifest) {
    if (!manifest)
        return;
    arena memory = ((owned_manifest *)manifest)->memory;
    arena_free(&memory);
}
