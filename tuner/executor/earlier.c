#include "tuner/executor/earlier.h"

#include "tuner/executor/problem_rows.h"
#include "tuner/lookup/basis.h"
#include "tuner/lookup/size_rule.h"
#include "tuner/space/config.h"

#include <string.h>

enum { MOST_WINNERS = 2 + MAX_RULE_CHOICES };

/* One device's results for the problem. */
typedef struct device_history {
    device_model device;
    bool is_succeeded;
    double stored_at; /* of the version that the winners are from */
    earlier_winner winners[MOST_WINNERS];
    size_t count;
} device_history;

typedef struct finder {
    db *database;
    const problem *problem;
    db_problem key;
    arena *memory;
    device_history *devices;
    size_t device_count;
    bool ok;
    kerf_error *err;

    /* Of the stored problem that is being read. */
    const db_problem *stored;
    const size_rule *rule;
    device_history found;
    bool has_any_size; /* among the found */
} finder;

bool problem_restore(problem *p, const db *database, const char *json, arena *memory,
                     kerf_error *err) {
    cJSON *object = db_parse_object(database, json, err);
    bool ok = object != NULL;
    for (const cJSON *item = ok ? object->child : NULL; ok && item; item = item->next) {
        value v = value_from_number(item->valuedouble);
        if (cJSON_IsString(item))
            ok = (v = value_string(arena_string(memory, item->valuestring))).string ||
                 fail_memory(err);
        kerf_error ignored;
        if (ok && (named_values_find(&p->space->sizes, item->string) >= 0 ||
                   named_values_find(&p->space->constants, item->string) >= 0))
            problem_set(p, item->string, v, &ignored);
    }
    cJSON_Delete(object);
    return ok;
}

/* The space may have gained or lost a constant since. */
static bool has_same_constants(finder *f, const db_problem *stored) {
    if (strcmp(stored->constants, f->key.constants) == 0)
        return true;
    arena memory = {0};
    problem restored;
    db_problem key;
    problem_init(&restored, f->problem->space, &f->problem->device);
    f->ok = problem_restore(&restored, f->database, stored->constants, &memory, f->err) &&
            problem_key(&restored, &memory, &key, f->err);
    bool is_same = f->ok && strcmp(key.constants, f->key.constants) == 0;
    arena_free(&memory);
    return is_same;
}

static bool keep_winner(finder *f, const db_trial *trial) {
    earlier_winner *own = &f->found.winners[f->found.count++];
    *own = (earlier_winner){.device = f->stored->device,
                            .fingerprint = arena_string(f->memory, f->stored->fingerprint),
                            .constants = arena_string(f->memory, f->stored->constants),
                            .config_json = arena_string(f->memory, trial->config),
                            .trial = {.reach = trial->reach,
                                      .time_ms = trial->time_ms,
                                      .spread_ms = trial->spread_ms,
                                      .samples = trial->samples,
                                      .measured_at = trial->measured_at}};
    return ((own->fingerprint && own->constants && own->config_json) || fail_memory(f->err)) &&
           config_adopt(f->problem->space, trial->config, own->config, &own->is_listed, f->err);
}

static bool visit_trial(void *context, const db_trial *trial) {
    finder *f = context;
    bool is_same_code = strcmp(f->stored->fingerprint, f->key.fingerprint) == 0;
    if (trial->status != TRIAL_OK)
        return false;
    if (trial->vetoed)
        return true;
    if (is_same_code && space_basis_holds(f->problem->space, &trial->judge)) {
        f->found.is_succeeded |= !f->has_any_size;
        return false;
    }
    bool is_any_size = trial->reach == DB_REACH_ANY_SIZE;
    if (f->found.count == 0 || (is_any_size && !f->has_any_size) ||
        rule_has_choice(f->rule, f->stored->size, trial->config))
        f->ok = keep_winner(f, trial);
    f->has_any_size |= is_any_size;
    return f->ok && (!f->has_any_size || rule_has_choice(f->rule, f->stored->size, NULL));
}

static device_history *history_of(finder *f, const device_model *device) {
    for (size_t i = 0; i < f->device_count; i++)
        if (model_same(&f->devices[i].device, device))
            return &f->devices[i];
    if (!(f->devices = arena_grow(f->memory, f->devices, f->device_count, sizeof *f->devices)))
        return NULL;
    f->devices[f->device_count] = (device_history){.device = *device};
    return &f->devices[f->device_count++];
}

static bool visit_problem(void *context, const db_problem *stored) {
    finder *f = context;
    if (*stored->origin || stored->device.backend != f->key.device.backend ||
        stored->objective != f->key.objective || strcmp(stored->size, f->key.size) != 0 ||
        !has_same_constants(f, stored))
        return f->ok;
    f->stored = stored;
    f->found = (device_history){.device = stored->device, .stored_at = stored->stored_at};
    f->has_any_size = false;
    device_history *known = history_of(f, &stored->device);
    const space *s = f->problem->space;
    rule_key key = rule_key_of(s, &stored->device, stored->constants);
    key.space.fingerprint = stored->fingerprint;
    if (!(known || fail_memory(f->err)) ||
        !rule_load(f->database, &key, &s->sizes, f->memory, &f->rule, f->err) ||
        !db_each_trial(f->database, stored->id, visit_trial, f, f->err))
        return f->ok = false;
    bool is_succeeded = known->is_succeeded || f->found.is_succeeded;
    if (f->found.count && (!known->count || stored->stored_at >= known->stored_at))
        *known = f->found;
    known->is_succeeded = is_succeeded;
    return f->ok;
}

bool earlier_find(db *database, const problem *p, arena *memory, earlier_winners *out,
                  kerf_error *err) {
    finder f = {.database = database, .problem = p, .memory = memory, .ok = true, .err = err};
    *out = (earlier_winners){0};
    if (!database)
        return true;
    if (!problem_key(p, memory, &f.key, err) ||
        !db_each_problem(database, p->space->name, visit_problem, &f, err) || !f.ok)
        return false;
    if (!(out->items = arena_array(memory, MOST_WINNERS * f.device_count, sizeof *out->items)))
        return fail_memory(err);
    for (const device_history *own = f.devices; own < f.devices + f.device_count; own++) {
        for (size_t i = 0; i < own->count; i++) {
            out->items[out->count] = own->winners[i];
            out->items[out->count++].is_succeeded = own->is_succeeded;
        }
    }
    return true;
}
