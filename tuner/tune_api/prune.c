/* kerf_prune() */
#include "db/maintain.h"
#include "tuner/formats/options.h"
#include "tuner/formats/selection.h"
#include "tuner/kerf_tune.h"
#include "tuner/tune_api/listener.h"

typedef struct stale_version {
    db_space space;
    int64_t problems, trials;
} stale_version;

typedef struct pruning {
    selection chosen;
    stale_version *versions;
    size_t count;
    bool ok;
    kerf_error *err;
} pruning;

static bool note_if_stale(void *context, const db_space *found) {
    pruning *p = context;
    if (!selection_is_stale(&p->chosen, found->backend, found->fingerprint, found->superseded))
        return true;
    arena *memory = &p->chosen.memory;
    stale_version version = {.space = {.name = arena_string(memory, found->name),
                                       .backend = found->backend,
                                       .fingerprint = arena_string(memory, found->fingerprint)}};
    p->versions = arena_grow(memory, p->versions, p->count, sizeof version);
    if (!p->versions || !version.space.name || !version.space.fingerprint)
        return p->ok = fail_memory(p->err);
    p->ok = db_count_space(p->chosen.db, found, &version.problems, &version.trials, p->err);
    p->versions[p->count++] = version;
    return p->ok;
}

static bool find_stale(pruning *p) {
    return db_each_space(p->chosen.db, p->chosen.space_name, note_if_stale, p, p->err) && p->ok;
}

static bool is_cancelled(void *context) {
    const pruning *p = context;
    return listener_is_cancelled(p->chosen.listener);
}

/* What is stale is decided under the write lock, as a tuner may be making a version current. */
static bool delete_stale(pruning *p) {
    db *handle = p->chosen.db;
    db_set_cancel(handle, is_cancelled, p);
    if (!db_begin_bulk(handle, p->err))
        return false;
    bool ok = find_stale(p);
    for (size_t i = 0; ok && i < p->count; i++)
        ok = db_remove_space(handle, &p->versions[i].space, p->err);
    return db_end(handle, ok && (p->count == 0 || db_compact(handle, p->err)), p->err);
}

static bool hand_over_json(const pruning *p, bool dry_run, char **json) {
    text out = {0};
    text_printf(&out, "{\"dry_run\":%s,\"stale\":[", dry_run ? "true" : "false");
    for (size_t i = 0, listed = 0; i < p->count; i++) {
        const stale_version *v = &p->versions[i];
        if (v->problems == 0) /* a back end that was never tuned */
            continue;
        text_add(&out, listed++ ? ",{\"space\":" : "{\"space\":");
        text_json_string(&out, v->space.name);
        text_printf(&out, ",\"backend\":\"%s\",\"fingerprint\":", BACKEND_NAMES[v->space.backend]);
        text_json_string(&out, v->space.fingerprint);
        text_printf(&out, ",\"problems\":%lld,\"trials\":%lld}", (long long)v->problems,
                    (long long)v->trials);
    }
    text_add(&out, "]}");
    return text_hand_over(&out, json, p->err);
}

static bool prune(const kerf_prune_options *options, char **json, kerf_error *err) {
    bool dry_run = options->dry_run != 0;
    pruning p = {.ok = true, .err = err};
    kerf_filter filter = {.db = options->db, .space = options->space};
    bool ok =
        selection_open(&p.chosen, &filter, &options->listener, dry_run ? DB_READ : DB_WRITE, err) &&
        (dry_run ? find_stale(&p) : delete_stale(&p)) && hand_over_json(&p, dry_run, json);
    selection_close(&p.chosen);
    return ok;
}

kerf_status kerf_prune(const kerf_prune_options *options, char **json, kerf_error *err) {
    api_call call;
    call_begin(&call);
    if (json)
        *json = NULL;
    return call_end(&call, OPTIONS_CHECK(options, &call.err) && prune(options, json, &call.err),
                    err);
}
