/* Storing versions of spaces, and the bytes filed with them. */
#include "db/versions.h"

#include "base/clock.h"
#include "base/hash.h"

#define THE_VERSION " WHERE name = ?1 AND backend = ?2 AND fingerprint = ?3"

void bind_version(query *q, const db_space *space) {
    bind_text(q, space->name);
    bind_text(q, BACKEND_NAMES[space->backend]);
    bind_text(q, or_empty(space->fingerprint));
}

static query start_on_version(db *handle, const char *sql, const db_space *space, kerf_error *err) {
    query q = query_start(handle, sql, err);
    bind_version(&q, space);
    return q;
}

static query start_on_edition(db *handle, const char *sql, const db_space *space, kerf_error *err) {
    query q = start_on_version(handle, sql, space, err);
    bind_text(&q, or_empty(space->bundle));
    bind_text(&q, or_empty(space->basis.whole));
    bind_text(&q, or_empty(space->basis.tolerances));
    return q;
}

short_text edition_of(const char *bundle) {
    return hash_text(hash_string(0, or_empty(bundle)));
}

/* Imported results have no fingerprint: they are never stale, and make nothing stale. */
bool insert_version(db *handle, const db_space *space, kerf_error *err) {
    query q = start_on_edition(
        handle,
        "INSERT INTO spaces(name, backend, fingerprint, bundle, basis, tolerances, stored_at, stale) "
        "VALUES(?, ?, ?, ?, nullif(?, ''), nullif(?, ''), ?, ?3 <> '') "
        "ON CONFLICT DO UPDATE SET stored_at = ?7 WHERE ?7 > stored_at",
        space, err);
    bind_real(&q, space->stored_at);
    return query_run(&q);
}

bool set_edition(db *handle, const db_space *space, kerf_error *err) {
    query q = start_on_edition(handle,
                               "UPDATE spaces SET bundle = ?4, basis = nullif(?5, ''), "
                               "tolerances = nullif(?6, '')" THE_VERSION,
                               space, err);
    return query_run(&q);
}

bool set_current(db *handle, const db_space *space, kerf_error *err) {
    query q =
        start_on_version(handle,
                         "UPDATE spaces SET stale = fingerprint NOT IN ('', ?3) WHERE name = ?1 "
                         "AND backend = ?2 AND stale IS NOT (fingerprint NOT IN ('', ?3))",
                         space, err);
    return query_run(&q);
}

static bool count_in_history(db *handle, const db_space *space, const char *edition, int step,
                             kerf_error *err) {
    query q = start_on_version(handle,
                               "INSERT INTO history VALUES(?, ?, ?, ?, max(?5, 0)) "
                               "ON CONFLICT DO UPDATE SET times = max(times + ?5, 0)",
                               space, err);
    bind_text(&q, edition);
    bind_integer(&q, step);
    return query_run(&q);
}

/* How what is stored compares with a version. */
typedef struct stored_state {
    bool is_current, same_bundle, same_basis, has_basis, name_is_taken;
    short_text edition; /* "" if the version is not stored */
} stored_state;

static bool read_state(db *handle, const db_space *space, stored_state *out, kerf_error *err) {
    query q = start_on_edition(
        handle,
        "SELECT NOT stale, bundle = ?4, (basis, tolerances) = (?5, ?6), basis IS NOT NULL, "
        "EXISTS(SELECT 1 FROM spaces WHERE name = ?1 AND fingerprint <> '' AND NOT stale), bundle "
        "FROM (SELECT 1) LEFT JOIN spaces ON name = ?1 AND backend = ?2 AND fingerprint = ?3",
        space, err);
    *out = (stored_state){0};
    if (query_row(&q)) {
        out->is_current = column_integer(&q, 0) != 0;
        out->same_bundle = column_integer(&q, 0) != 0;
        out->same_basis = column_integer(&q, 0) != 0;
        out->has_basis = column_integer(&q, 0) != 0;
        out->name_is_taken = column_integer(&q, 0) != 0;
        const char *bundle = column_text(&q);
        if (*bundle)
            out->edition = edition_of(bundle);
    }
    return query_end(&q);
}

static bool add_version(db *handle, const db_space *space, stored_state *before, kerf_error *err) {
    db_space stamped = *space;
    stamped.stored_at = clock_unix();
    return read_state(handle, space, before, err) && insert_version(handle, &stamped, err);
}

/* Format 1 kept no history of editions, so its own enters when it is first met. */
static bool note_edition_of_format_1(db *handle, const db_space *space, stored_state before,
                                     kerf_error *err) {
    if (before.has_basis || !*before.edition.string)
        return true;
    query q =
        start_on_version(handle, "INSERT OR IGNORE INTO history VALUES(?, ?, ?, ?, 1)", space, err);
    bind_text(&q, before.edition.string);
    return query_run(&q);
}

static bool change_edition(db *handle, const db_space *space, stored_state before,
                           kerf_error *err) {
    short_text edition = edition_of(space->bundle);
    return note_edition_of_format_1(handle, space, before, err) &&
           set_edition(handle, space, err) &&
           (before.same_bundle || count_in_history(handle, space, edition.string, 1, err)) &&
           (before.same_basis || refresh_winners_of_space(handle, space, err));
}

/* For a row of format 1, whose bundle stays as it is. */
static bool learn_basis(db *handle, const db_space *space, stored_state before, kerf_error *err) {
    if (!note_edition_of_format_1(handle, space, before, err))
        return false;
    query q = start_on_edition(
        handle, "UPDATE spaces SET basis = nullif(?5, ''), tolerances = nullif(?6, '')" THE_VERSION,
        space, err);
    return query_run(&q) && refresh_winners_of_space(handle, space, err);
}

static bool make_current(db *handle, const db_space *space, stored_state before, kerf_error *err) {
    if (!*or_empty(space->fingerprint))
        return true;
    return change_edition(handle, space, before, err) && set_current(handle, space, err) &&
           (before.is_current || count_in_history(handle, space, "", 1, err));
}

bool db_put_space(db *handle, const db_space *space, kerf_error *err) {
    stored_state before;
    return db_begin(handle, err) && db_end(handle,
                                           add_version(handle, space, &before, err) &&
                                               make_current(handle, space, before, err),
                                           err);
}

bool db_keep_space(db *handle, const db_space *space, kerf_error *err) {
    if (!db_begin(handle, err))
        return false;
    stored_state before;
    bool ok = add_version(handle, space, &before, err);
    if (ok && !before.name_is_taken)
        ok = make_current(handle, space, before, err);
    else if (ok && !before.has_basis)
        ok = learn_basis(handle, space, before, err);
    return db_end(handle, ok, err);
}

bool db_retire_space(db *handle, const char *name, backend_id backend, kerf_error *err) {
    db_space none = {.name = name, .backend = backend};
    return db_begin(handle, err) && db_end(handle, set_current(handle, &none, err), err);
}

static bool step_back(db *handle, const db_space *space, const db_space *previous,
                      kerf_error *err) {
    db_space none = {.name = space->name, .backend = space->backend};
    if (!previous || strcmp(previous->fingerprint, space->fingerprint) != 0)
        return count_in_history(handle, space, "", -1, err) &&
               (!previous || insert_version(handle, previous, err)) &&
               set_current(handle, previous ? previous : &none, err);
    if (strcmp(previous->bundle, space->bundle) == 0)
        return true;
    return count_in_history(handle, space, edition_of(space->bundle).string, -1, err) &&
           set_edition(handle, previous, err) && refresh_winners_of_space(handle, previous, err);
}

bool db_withdraw_space(db *handle, const db_space *space, const db_space *previous,
                       kerf_error *err) {
    if (!db_begin(handle, err))
        return false;
    stored_state now;
    bool ok = read_state(handle, space, &now, err) &&
              (!now.is_current || !now.same_bundle || step_back(handle, space, previous, err));
    return db_end(handle, ok, err);
}

/* ---- Blobs ---- */

static bool insert_blob(db *handle, const db_space *owner, const char *key, const void *data,
                        size_t bytes, bool replaces, kerf_error *err) {
    query find = start_on_version(handle, "SELECT " THE_SPACE, owner, err);
    int64_t space_id;
    if (!query_integer(&find, &space_id))
        return false;
    if (!space_id)
        return fail_input(err, "%s does not hold this version of the space %s", handle->path,
                          owner->name);
    query q = query_start(handle,
                          replaces ? "INSERT OR REPLACE INTO blobs VALUES(?, ?, ?)"
                                   : "INSERT OR IGNORE INTO blobs VALUES(?, ?, ?)",
                          err);
    bind_integer(&q, space_id);
    bind_text(&q, key);
    bind_blob(&q, data, bytes);
    return query_run(&q);
}

bool db_put_blob(db *handle, const db_space *owner, const char *key, const void *data, size_t bytes,
                 kerf_error *err) {
    return db_begin(handle, err) &&
           db_end(handle, insert_blob(handle, owner, key, data, bytes, true, err), err);
}

bool db_get_blob(db *handle, const db_space *owner, const char *key, text *out, bool *found,
                 kerf_error *err) {
    query q = query_start_reading(
        handle, "SELECT data FROM blobs WHERE space_id = " THE_SPACE " AND key = ?4", err);
    bind_version(&q, owner);
    bind_text(&q, key);
    *found = query_row(&q);
    if (*found) {
        size_t bytes;
        const void *data = column_blob(&q, &bytes);
        text_append(out, data, bytes);
    }
    return query_end(&q) && (!out->failed || fail_memory(err));
}

bool merge_blobs(db *target, db *source, kerf_error *err) {
    query q = query_start_reading(
        source,
        "SELECT name, backend, fingerprint, key, data FROM blobs JOIN spaces ON id = space_id",
        err);
    bool ok = true;
    while (ok && query_row(&q)) {
        db_space owner = {.name = column_text(&q)};
        owner.backend = (backend_id)column_choice(&q, BACKEND_NAMES, BACKEND_COUNT);
        owner.fingerprint = column_text(&q);
        const char *key = column_text(&q);
        size_t bytes;
        const void *data = column_blob(&q, &bytes);
        ok = !q.failed && insert_blob(target, &owner, key, data, bytes, false, err);
    }
    return query_end(&q) && ok;
}
