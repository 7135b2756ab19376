#include "tuner/lookup/find_space.h"

#include <string.h>

typedef struct finder {
    unsigned mask;
    backend_id backend;
    kerf_objective objective;
    space **out; /* NULL to find the mask alone */
    bool ok, imported;
    kerf_error *err;
} finder;

typedef struct name_list {
    short_text storage[64];
    const char *names[64];
    size_t count;
} name_list;

static bool visit_version(void *context, const db_space *stored) {
    finder *f = context;
    f->imported |= !*stored->bundle;
    if (!*stored->bundle || stored->superseded)
        return true;
    f->mask |= 1u << stored->backend;
    if (!f->out || stored->backend != f->backend)
        return true;
    f->ok = space_from_bundle(stored->bundle, "", f->backend, f->objective, f->out, f->err);
    return false;
}

static bool add_name(void *context, const db_space *stored) {
    name_list *list = context;
    snprintf(list->storage[list->count].string, sizeof(short_text), "%s", stored->name);
    list->names[list->count] = list->storage[list->count].string;
    list->count += name_index(list->names[list->count], list->names, list->count) < 0;
    return list->count < COUNT_OF(list->names);
}

static bool fail_unknown(const char *spec, db *database, bool imported, kerf_error *err) {
    if (imported)
        return fail_input(
            err,
            "the database has only imported results for \"%s\"; give its space file, or see them with kerf export",
            spec);
    name_list known = {0};
    for (; space_builtin(known.count, &known.storage[known.count]); known.count++)
        known.names[known.count] = known.storage[known.count].string;
    if (database)
        db_each_space(database, NULL, add_name, &known, err);
    error_set(err, KERF_BAD_INPUT,
              "\"%s\" is no built-in space, space file or space in the database", spec);
    error_suggest(err, spec, known.names, known.count);
    return false;
}

static bool search_database(const char *spec, db *database, finder *f) {
    if (f->err->code != KERF_NOT_FOUND ||
        (database && !db_each_space(database, spec, visit_version, f, f->err)))
        return false;
    return f->mask || fail_unknown(spec, database, f->imported, f->err);
}

bool find_space_backends(const char *spec, db *database, unsigned *mask, kerf_error *err) {
    finder f = {.err = err};
    if (space_backends(spec, mask, err))
        return true;
    bool found = search_database(spec, database, &f);
    *mask = f.mask;
    return found;
}

bool find_space(const char *spec, db *database, backend_id which, kerf_objective objective,
                space **out, kerf_error *err) {
    finder f = {.backend = which, .objective = objective, .out = out, .err = err};
    if (space_open(spec, which, objective, out, err))
        return true;
    if (!search_database(spec, database, &f))
        return false;
    return f.mask >> which & 1 ? f.ok
                               : fail(err, KERF_NO_DEVICE, "the database has no %s source for %s",
                                      BACKEND_NAMES[which], spec);
}
