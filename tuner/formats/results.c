#include "tuner/formats/results.h"

#include "base/hash.h"
#include "base/map.h"
#include "tuner/formats/options.h"

/* ---- The filter's sizes and settings ---- */

static bool size_matches(const kerf_size *wanted, const cJSON *size) {
    size_t same = 0, axes = options_size_axes(wanted);
    const cJSON *item = size->child;
    for (; item && same < axes && item->valuedouble == (double)wanted->lengths[same]; same++)
        item = item->next;
    return !item && same == axes;
}

static bool has_chosen_size(const selection *chosen, const cJSON *size) {
    for (size_t i = 0; i < chosen->filter->size_count; i++)
        if (size_matches(&chosen->filter->sizes[i], size))
            return true;
    return chosen->filter->size_count == 0;
}

static bool has_value(const cJSON *item, const kerf_setting *setting) {
    if (cJSON_IsString(item))
        return setting->text && strcmp(item->valuestring, setting->text) == 0;
    return cJSON_IsNumber(item) &&
           value_number(options_setting_value(setting)) == item->valuedouble;
}

bool results_meet_settings(const selection *chosen, const result_problem *owner,
                           const cJSON *config) {
    for (size_t i = 0; i < chosen->filter->setting_count; i++) {
        const kerf_setting *setting = &chosen->filter->settings[i];
        const cJSON *item = json_get(owner->size, setting->name);
        item = item ? item : json_get(owner->constants, setting->name);
        item = item ? item : json_get(owner->optional, setting->name);
        item = item ? item : json_get(config, setting->name);
        if (item ? !has_value(item, setting) : config != NULL)
            return false;
    }
    return true;
}

/* ---- Problems ---- */

/* For no more than these, asking about each winner is quicker than reading every veto. */
enum { FEW_PROBLEMS = 32 };

typedef struct gathering {
    results *found;
    map measured; /* keys of the problems that have a current winner of kerf's own */
    bool ok;
    kerf_error *err;
} gathering;

uint64_t loose_key(const db_problem *p) {
    const char *parts[] = {p->space, p->device.name, p->constants, p->size};
    uint64_t hash = hash_number(p->device.backend, p->objective);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = hash_string(hash, parts[i]);
    return hash;
}

static bool is_stale(const selection *chosen, const db_problem *p) {
    return selection_is_stale(chosen, p->device.backend, p->fingerprint, p->superseded);
}

static bool note_measured(void *context, const db_problem *p, const db_winner *winner) {
    (void)winner;
    gathering *g = context;
    if (!*p->origin && !is_stale(g->found->chosen, p))
        g->ok = map_put(&g->measured, loose_key(p), g) || fail_memory(g->err);
    return g->ok;
}

static bool note_optional(void *context, const db_space *stored) {
    gathering *g = context;
    if (!strstr(stored->bundle, "\"optional\""))
        return true;
    cJSON *bundle = db_parse_object(g->found->chosen->db, stored->bundle, g->err);
    cJSON *definition = cJSON_GetObjectItemCaseSensitive(bundle, "definition");
    cJSON *optional = cJSON_DetachItemFromObjectCaseSensitive(definition, "optional");
    g->ok = bundle != NULL;
    if (optional &&
        !cJSON_AddItemToObject(g->found->optional_by_version, stored->fingerprint, optional)) {
        cJSON_Delete(optional);
        g->ok = fail_memory(g->err);
    }
    cJSON_Delete(bundle);
    return g->ok;
}

static bool read_optional_values(gathering *g) {
    const selection *chosen = g->found->chosen;
    if (chosen->filter->setting_count == 0)
        return true;
    if (!(g->found->optional_by_version = cJSON_CreateObject()))
        return fail_memory(g->err);
    return db_each_space(chosen->db, chosen->space_name, note_optional, g, g->err) && g->ok;
}

static bool keep_problem(results *found, result_problem kept) {
    arena *memory = &found->chosen->memory;
    db_problem *p = &kept.stored;
    const char **strings[] = {&p->space,  &p->fingerprint,    &p->constants, &p->size,
                              &p->origin, &p->default_config, &p->spellings};
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        *strings[i] = arena_string(memory, *strings[i]);
        if (!*strings[i])
            return false;
    }
    result_problem *problems = arena_grow(memory, found->problems, found->count, sizeof kept);
    if (!problems)
        return false;
    found->problems = problems;
    found->problems[found->count++] = kept;
    return true;
}

static void free_problem(result_problem *p) {
    cJSON_Delete(p->size);
    cJSON_Delete(p->constants);
}

static bool gather_problem(void *context, const db_problem *p) {
    gathering *g = context;
    const selection *chosen = g->found->chosen;
    bool stale = is_stale(chosen, p);
    if (!selection_has_device(chosen, &p->device) || !selection_wants(chosen, p, &stale) ||
        (chosen->objective >= 0 && (int)p->objective != chosen->objective))
        return true;
    result_problem next = {.stored = *p,
                           .size = db_parse_object(chosen->db, p->size, g->err),
                           .constants = db_parse_object(chosen->db, p->constants, g->err),
                           .optional = json_get(g->found->optional_by_version, p->fingerprint),
                           .stale = stale,
                           .imported = *p->origin != '\0',
                           .outranked = *p->origin && map_get(&g->measured, loose_key(p))};
    g->ok = next.size && next.constants;
    bool wanted =
        g->ok && has_chosen_size(chosen, next.size) && results_meet_settings(chosen, &next, NULL);
    bool left_out = wanted && next.stale && !chosen->filter->stale;
    g->found->stale_left_out += left_out;
    if (wanted && !left_out)
        g->ok = keep_problem(g->found, next) || fail_memory(g->err);
    if (!wanted || left_out || !g->ok)
        free_problem(&next);
    return g->ok;
}

static void release(results *found) {
    for (size_t i = 0; i < found->count; i++)
        free_problem(&found->problems[i]);
    veto_causes_free(&found->causes);
    cJSON_Delete(found->optional_by_version);
    db_end_read(found->chosen->db);
}

bool results_open(results *found, selection *chosen, kerf_error *err) {
    *found = (results){.chosen = chosen};
    if (!db_begin_read(chosen->db, err))
        return false;
    gathering g = {.found = found, .ok = true, .err = err};
    bool ok = read_optional_values(&g) &&
              db_each_winner(chosen->db, chosen->space_name, note_measured, &g, err) && g.ok &&
              db_each_problem(chosen->db, chosen->space_name, gather_problem, &g, err) && g.ok;
    map_free(&g.measured);
    if (ok && found->count > FEW_PROBLEMS)
        ok = veto_causes_load(&found->causes, chosen->db, chosen->space_name, err);
    if (!ok)
        release(found);
    return ok;
}

void results_close(results *found) {
    release(found);
    if (found->chosen->is_lookup)
        return;
    if (found->chosen->left_out_outdated)
        selection_note(
            found->chosen,
            "left out results that were judged by another reference or tolerance; `kerf tune` checks them again, and `stale` includes them");
    if (found->stale_left_out > 0)
        selection_note(found->chosen,
                       "left out the stale results of %zu problem%s; `stale` includes them",
                       found->stale_left_out, plural(found->stale_left_out));
    else if (found->count == 0)
        selection_note(found->chosen, "%s holds no such results; `kerf list` shows what it holds",
                       db_path(found->chosen->db));
}
