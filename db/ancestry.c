/* Which of two files has the newer version of a space, and merging by that. See versions.h. */
#include "db/maintain.h"
#include "db/versions.h"

#include <string.h>

/* What a name stands for in one file. The fingerprint is "" for a back end that it lacks. */
typedef struct current_version {
    db *file;
    db_space on[BACKEND_COUNT];
    arena memory;
    bool out_of_memory;
} current_version;

static bool note_current(void *context, const db_space *found) {
    current_version *version = context;
    db_space *own = &version->on[found->backend];
    if (found->superseded || !*found->fingerprint || *own->fingerprint)
        return true;
    const char *from[] = {found->fingerprint, found->bundle, found->basis.whole,
                          found->basis.tolerances};
    const char **to[] = {&own->fingerprint, &own->bundle, &own->basis.whole,
                         &own->basis.tolerances};
    for (size_t i = 0; i < COUNT_OF(from); i++)
        version->out_of_memory |= !(*to[i] = arena_string(&version->memory, from[i]));
    return !version->out_of_memory;
}

static bool read_current(db *file, const char *name, current_version *out, kerf_error *err) {
    out->file = file;
    for (int backend = 0; backend < BACKEND_COUNT; backend++)
        out->on[backend] =
            (db_space){.name = name, .backend = (backend_id)backend, .fingerprint = ""};
    return db_each_space(file, name, note_current, out, err) &&
           (!out->out_of_memory || fail_memory(err));
}

static bool read_times(db *file, const db_space *space, const char *edition, int64_t *out,
                       kerf_error *err) {
    query q = query_start_reading(file,
                                  "SELECT times FROM history WHERE name = ? AND backend = ? AND "
                                  "fingerprint = ? AND edition = ?",
                                  err);
    bind_version(&q, space);
    bind_text(&q, edition);
    return query_integer(&q, out);
}

bool db_count_editions(db *handle, const db_space *space, int64_t *out, kerf_error *err) {
    query q = query_start_reading(handle,
                                  "SELECT count(*) FROM history WHERE name = ? AND backend = ? AND "
                                  "fingerprint = ? AND edition <> '' AND times > 0",
                                  err);
    bind_version(&q, space);
    return query_integer(&q, out);
}

/* Whether `viewer` has seen what the name stands for in `holder`. */
static bool has_seen(const current_version *viewer, const current_version *holder, int backend,
                     bool *out, kerf_error *err) {
    const db_space *held = &holder->on[backend], *own = &viewer->on[backend];
    bool same_code = strcmp(held->fingerprint, own->fingerprint) == 0;
    if (!*held->fingerprint) {
        *out = true;
        return true;
    }
    short_text edition = same_code ? edition_of(held->bundle) : (short_text){""};
    int64_t seen, stored;
    if (!read_times(viewer->file, held, edition.string, &seen, err) ||
        !read_times(holder->file, held, edition.string, &stored, err))
        return false;
    *out = seen > 0 && seen >= stored;
    return true;
}

static bool compare_on(const current_version *ours, const current_version *theirs, int backend,
                       db_order *out, kerf_error *err) {
    const db_space *a = &ours->on[backend], *b = &theirs->on[backend];
    *out = DB_SAME;
    bool same_code = strcmp(a->fingerprint, b->fingerprint) == 0;
    if (same_code && (!*a->fingerprint || strcmp(a->bundle, b->bundle) == 0))
        return true;
    bool we_saw, they_saw;
    if (!has_seen(ours, theirs, backend, &we_saw, err) ||
        !has_seen(theirs, ours, backend, &they_saw, err))
        return false;
    if (we_saw != they_saw)
        *out = we_saw ? DB_OLDER : DB_NEWER;
    else if (!*a->fingerprint || !*b->fingerprint) /* the file that lacks it has dropped it */
        *out = *a->fingerprint ? DB_NEWER : DB_OLDER;
    else
        *out = DB_UNORDERED;
    return true;
}

/* The back ends that both have decide. Format 1 stored only those that were tuned, so a missing one
 * says less. */
static bool compare(const current_version *ours, const current_version *theirs, db_order *out,
                    kerf_error *err) {
    db_order shared = DB_SAME, one_sided = DB_SAME;
    for (int backend = 0; backend < BACKEND_COUNT; backend++) {
        db_order own;
        if (!compare_on(ours, theirs, backend, &own, err))
            return false;
        bool both = *ours->on[backend].fingerprint && *theirs->on[backend].fingerprint;
        db_order *sum = both ? &shared : &one_sided;
        if (own != DB_SAME)
            *sum = *sum == DB_SAME || *sum == own ? own : DB_UNORDERED;
    }
    *out = shared == DB_SAME && one_sided != DB_UNORDERED ? one_sided : shared;
    return true;
}

bool db_compare_versions(db *handle, db *other, const char *name, db_order *out, kerf_error *err) {
    current_version ours = {0}, theirs = {0};
    bool ok = read_current(handle, name, &ours, err) && read_current(other, name, &theirs, err) &&
              compare(&ours, &theirs, out, err);
    arena_free(&ours.memory);
    arena_free(&theirs.memory);
    return ok;
}

/* ---- Merging ---- */

/* A back end that this file has never heard of is taken along with an equal version too. */
static bool move_forward(const current_version *ours, const current_version *theirs, db_order order,
                         kerf_error *err) {
    for (int backend = 0; backend < BACKEND_COUNT; backend++) {
        const db_space *own = &ours->on[backend], *other = &theirs->on[backend];
        db_order here;
        if (!compare_on(ours, theirs, backend, &here, err))
            return false;
        bool is_newer = here == DB_NEWER && (order == DB_NEWER || order == DB_SAME);
        bool gains_basis = here == DB_SAME && *own->fingerprint && !*own->basis.whole;
        if ((is_newer || gains_basis) &&
            !(set_current(ours->file, other, err) &&
              (!*other->fingerprint || set_edition(ours->file, other, err))))
            return false;
    }
    return true;
}

static bool copy_history(db *target, db *source, const char *name, kerf_error *err) {
    query from = query_start_reading(
        source, "SELECT backend, fingerprint, edition, times FROM history WHERE name = ?", err);
    bind_text(&from, name);
    bool ok = true;
    while (ok && query_row(&from)) {
        query to = query_start(target,
                               "INSERT INTO history VALUES(?, ?, ?, ?, ?) "
                               "ON CONFLICT DO UPDATE SET times = ?5 WHERE ?5 > times",
                               err);
        bind_text(&to, name);
        for (int column = 0; column < 3; column++)
            bind_text(&to, column_text(&from));
        bind_integer(&to, column_integer(&from, 0));
        ok = query_run(&to);
    }
    return query_end(&from) && ok;
}

/* Where the order is unknown the other history stays out, or it would claim an order. */
static bool merge_name(db *target, db *source, const char *name, kerf_error *err) {
    current_version ours = {0}, theirs = {0};
    db_order order;
    bool ok = read_current(target, name, &ours, err) && read_current(source, name, &theirs, err) &&
              compare(&ours, &theirs, &order, err) && move_forward(&ours, &theirs, order, err) &&
              (order == DB_UNORDERED || copy_history(target, source, name, err));
    arena_free(&ours.memory);
    arena_free(&theirs.memory);
    return ok;
}

typedef struct version_copier {
    db *target;
    bool ok;
    kerf_error *err;
} version_copier;

static bool copy_version(void *context, const db_space *space) {
    version_copier *copier = context;
    return copier->ok = insert_version(copier->target, space, copier->err);
}

bool merge_versions(db *target, db *source, kerf_error *err) {
    version_copier copier = {target, true, err};
    bool ok = db_each_space(source, NULL, copy_version, &copier, err) && copier.ok;
    if (!ok)
        return false;
    query names = query_start_reading(source, "SELECT DISTINCT name FROM spaces", err);
    while (ok && query_row(&names))
        ok = merge_name(target, source, column_text(&names), err);
    return query_end(&names) && ok;
}
