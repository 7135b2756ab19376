#include "tuner/formats/veto_causes.h"

#include "base/hash.h"
#include "tuner/formats/as_text.h"

static const char NO_CAUSE[] = "";

typedef struct veto_walk {
    db *database;
    db_veto_filter filter;
    veto_causes *loading;
    const char *own_size;
    text *cause;
    trial_status *status;
    bool ok;
    kerf_error *err;
} veto_walk;

static db_veto_filter filter_of(const db_problem *p, const char *config) {
    return (db_veto_filter){.space = p->space,
                            .fingerprint = p->fingerprint,
                            .backend = p->device.backend,
                            .device = &p->device,
                            .constants = p->constants,
                            .config = config};
}

static uint64_t key_of(db_veto_filter f) {
    const char *parts[] = {f.space,        f.fingerprint, f.device->name,
                           f.device->arch, f.constants,   f.config};
    uint64_t hash = hash_number(f.backend, (uint64_t)f.device->compute_units);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = hash_string(hash, parts[i]);
    return hash;
}

static bool describe_veto(veto_walk *walk, const db_veto *veto, text *out) {
    cJSON *size = db_parse_object(walk->database, veto->size, walk->err);
    if (!size)
        return false;
    text_clear(out);
    if (strncmp(veto->message, "at ", 3) != 0) { /* format 1's have their size in them */
        text_add(out, "at ");
        describe_size(out, size);
        text_add(out, ": ");
    }
    text_add(out, *veto->message ? veto->message : TRIAL_STATUS_NAMES[veto->status]);
    cJSON_Delete(size);
    return !out->failed || fail_memory(walk->err);
}

/* ---- Every winner's ---- */

static bool add_winner(void *context, const db_problem *p, const db_winner *winner) {
    veto_walk *walk = context;
    walk->ok = map_put(&walk->loading->by_config, key_of(filter_of(p, winner->config)),
                       (void *)NO_CAUSE) ||
               fail_memory(walk->err);
    return walk->ok;
}

static bool add_cause(void *context, const db_veto *veto) {
    veto_walk *walk = context;
    veto_causes *known = walk->loading;
    db_veto_filter subject = walk->filter;
    subject.device = &veto->device;
    subject.constants = veto->constants;
    subject.config = veto->config;
    uint64_t key = key_of(subject);
    if (veto->other_basis || map_get(&known->by_config, key) != NO_CAUSE)
        return true;
    text cause = {0};
    walk->ok = describe_veto(walk, veto, &cause);
    char *kept = text_finish(&cause, &known->memory);
    walk->ok =
        walk->ok && ((kept && map_put(&known->by_config, key, kept)) || fail_memory(walk->err));
    return walk->ok;
}

static bool add_version(void *context, const db_space *version) {
    veto_walk *walk = context;
    walk->filter = (db_veto_filter){
        .space = version->name, .fingerprint = version->fingerprint, .backend = version->backend};
    walk->ok = db_each_veto(walk->database, &walk->filter, add_cause, walk, walk->err) && walk->ok;
    return walk->ok;
}

bool veto_causes_load(veto_causes *out, db *database, const char *name, kerf_error *err) {
    veto_walk walk = {.database = database, .loading = out, .ok = true, .err = err};
    return db_each_winner(database, name, add_winner, &walk, err) && walk.ok &&
           db_each_space(database, name, add_version, &walk, err) && walk.ok;
}

void veto_causes_free(veto_causes *known) {
    map_free(&known->by_config);
    arena_free(&known->memory);
}

/* ---- One trial's ---- */

/* A veto at the problem's own size says the most. */
static bool note_cause(void *context, const db_veto *veto) {
    veto_walk *walk = context;
    bool is_here = strcmp(veto->size, walk->own_size) == 0;
    if (veto->other_basis || (walk->cause->length > 0 && !is_here))
        return true;
    walk->ok = describe_veto(walk, veto, walk->cause);
    if (is_here && veto->status != TRIAL_OK)
        *walk->status = veto->status;
    return walk->ok && !is_here;
}

bool veto_cause_find(const veto_causes *known, db *database, const db_problem *owner,
                     const db_trial *trial, text *cause, trial_status *status, kerf_error *err) {
    veto_walk walk = {.database = database,
                      .filter = filter_of(owner, trial->config),
                      .own_size = owner->size,
                      .cause = cause,
                      .ok = true,
                      .err = err};
    walk.status = status;
    const char *loaded = trial->vetoed ? NULL : map_get(&known->by_config, key_of(walk.filter));
    if (!loaded)
        return db_each_veto(database, &walk.filter, note_cause, &walk, err) && walk.ok;
    text_add(cause, loaded);
    return !cause->failed || fail_memory(err);
}
