/* kerf_merge() */
#include "db/maintain.h"
#include "tuner/formats/options.h"
#include "tuner/kerf_tune.h"
#include "tuner/lookup/space_store.h"
#include "tuner/tune_api/listener.h"

#include <string.h>

typedef struct merging {
    const kerf_merge_options *options;
    db *target;
    int64_t trials_before, trials_after;
    text notes; /* each ends in a NUL; the listener must not run under a database's lock */
} merging;

/* Before the target is created. */
static bool check_inputs(const kerf_merge_options *options, kerf_error *err) {
    for (size_t i = 0; i < options->path_count; i++) {
        const char *path = options->paths ? options->paths[i] : NULL;
        db *source;
        if (!path)
            return fail_input(err, "path %zu of `paths` is NULL", i);
        if (!db_open(path, DB_READ, &source, err)) {
            if (err->code == KERF_NOT_FOUND)
                error_set(err, KERF_BAD_INPUT, "cannot merge %s: there is no such file", path);
            return false;
        }
        db_close(source);
    }
    return true;
}

typedef struct version_check {
    merging *merge;
    db *source;
    text last_name;
    bool ok;
    kerf_error *err;
} version_check;

/* Shards that ran on both sides of an edit would otherwise pass for one search. */
static bool note_other_version(void *context, const db_space *version) {
    version_check *check = context;
    if (version->superseded || !*version->fingerprint ||
        strcmp(version->name, text_string(&check->last_name)) == 0)
        return true;
    text_clear(&check->last_name);
    text_add(&check->last_name, version->name);
    db *target = check->merge->target;
    text *notes = &check->merge->notes;
    db_order order;
    if (!(check->ok =
              db_compare_versions(target, check->source, version->name, &order, check->err)))
        return false;
    if (order == DB_OLDER)
        text_printf(notes,
                    "the results of %s in %s are stale, since %s has a later version of it%c",
                    version->name, db_path(check->source), db_path(target), '\0');
    else if (order == DB_UNORDERED)
        text_printf(
            notes,
            "%s has another version of %s, and nothing shows which is later. %s keeps its "
            "own, and results that do not hold for it are stale. Tuning a space's file makes "
            "that version current%c",
            db_path(check->source), version->name, db_path(target), '\0');
    return true;
}

static bool note_other_versions(merging *m, const char *path, kerf_error *err) {
    version_check check = {.merge = m, .ok = true, .err = err};
    if (file_same(path, db_path(m->target)))
        return true;
    bool ok = db_open(path, DB_READ, &check.source, err) &&
              db_each_space(check.source, NULL, note_other_version, &check, err) && check.ok;
    db_close(check.source);
    text_free(&check.last_name);
    return ok;
}

static bool merge_all(merging *m, kerf_error *err) {
    const kerf_merge_options *options = m->options;
    bool ok = db_total_trials(m->target, &m->trials_before, err) &&
              space_store_missing_bases(m->target, err) &&
              db_merge(m->target, options->paths, options->path_count, err) &&
              space_store_missing_bases(m->target, err) &&
              db_total_trials(m->target, &m->trials_after, err);
    for (size_t i = 0; ok && i < options->path_count; i++)
        ok = note_other_versions(m, options->paths[i], err);
    return ok && (!m->notes.failed || fail_memory(err));
}

static bool is_cancelled(void *context) {
    const merging *m = context;
    return listener_is_cancelled(&m->options->listener);
}

static bool merge(const kerf_merge_options *options, char **json, kerf_error *err) {
    char path[PATH_MAX];
    merging m = {.options = options};
    if (!db_resolve_path(options->db, path, err) || !check_inputs(options, err) ||
        !db_open(path, DB_WRITE, &m.target, err))
        return false;
    db_set_cancel(m.target, is_cancelled, &m);
    bool ok = db_begin_bulk(m.target, err) && db_end(m.target, merge_all(&m, err), err);
    db_close(m.target);
    for (size_t at = 0; ok && at < m.notes.length; at += strlen(m.notes.data + at) + 1)
        listener_note(&options->listener, "%s", m.notes.data + at);
    text_free(&m.notes);
    if (!ok)
        return false;
    text out = {0};
    text_printf(&out, "{\"databases\":%zu,\"new_trials\":%lld,\"trials\":%lld,\"database\":",
                options->path_count, (long long)(m.trials_after - m.trials_before),
                (long long)m.trials_after);
    text_json_string(&out, path);
    text_add(&out, "}");
    return text_hand_over(&out, json, err);
}

kerf_status kerf_merge(const kerf_merge_options *options, char **json, kerf_error *err) {
    api_call call;
    call_begin(&call);
    if (json)
        *json = NULL;
    return call_end(&call, OPTIONS_CHECK(options, &call.err) && merge(options, json, &call.err),
                    err);
}
