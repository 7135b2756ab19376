#include "tuner/lookup/stored_results.h"

#include "base/hash.h"
#include "tuner/lookup/basis.h"

#include <math.h>
#include <string.h>

enum { MOST_RANKED = 4096 };

/* What the keys of `kept` start from. */
enum {
    KEPT_DEVICE = 1,
    KEPT_TEXT,
    KEPT_RANGE,
    KEPT_PROBLEMS,
    KEPT_IS_TUNED,
    KEPT_FAILURES,
    KEPT_RULE
};

/* The context of the visitors. */
typedef struct reader {
    stored_results *results;
    void *out;
    const char *constants;
    list_extent extent;
    bool out_of_memory;
} reader;

void stored_results_init(stored_results *out, db *database, const space *s) {
    *out = (stored_results){.database = database,
                            .space = s,
                            .basis = space_basis(s),
                            .tolerances = space_tolerances(s)};
}

void stored_results_free(stored_results *results) {
    map_free(&results->kept);
    arena_free(&results->memory);
    *results = (stored_results){0};
}

static uint64_t hash_model(uint64_t hash, const device_model *model) {
    hash = hash_string(hash_string(hash, model->name), model->arch);
    return hash_number(hash, (uint64_t)model->compute_units);
}

/* One copy for all who ask with that key. NULL only with r->out_of_memory. */
static void *keep(reader *r, uint64_t key, const void *data, size_t bytes) {
    void *copy = map_get(&r->results->kept, key);
    if (copy)
        return copy;
    copy = arena_copy(&r->results->memory, data, bytes);
    if (copy && map_put(&r->results->kept, key, copy))
        return copy;
    r->out_of_memory = true;
    return NULL;
}

static const char *keep_text(reader *r, const char *string) {
    return keep(r, hash_string(KEPT_TEXT, string), string, strlen(string));
}

static const device_model *keep_device(reader *r, const device_model *model) {
    return keep(r, hash_model(KEPT_DEVICE, model), model, sizeof *model);
}

static const size_range *keep_range(reader *r, const char *json) {
    uint64_t key = hash_string(KEPT_RANGE, json);
    const size_range *known = map_get(&r->results->kept, key);
    if (known || !*json)
        return known;
    size_range range;
    bool valid = false;
    kerf_error ignored;
    r->out_of_memory |= !size_range_read_json(r->results->space, json, &range, &valid, &ignored);
    return valid ? keep(r, key, &range, sizeof range) : NULL;
}

static bool holds(const stored_results *results, const db_judge *judge) {
    return db_basis_holds((db_basis){results->basis.string, results->tolerances.string}, judge);
}

static bool finish(const reader *r, kerf_error *err) {
    return !r->out_of_memory || fail_memory(err);
}

/* ---- Problems ---- */

static kerf_standing standing_of(const space *s, const db_tuned *row) {
    if (row->imported)
        return KERF_IMPORTED;
    return strcmp(row->fingerprint, s->fingerprint.string) == 0 ? KERF_CURRENT : KERF_STALE;
}

static bool add_problem(void *context, const db_tuned *row) {
    reader *r = context;
    tuned_problems *list = r->out;
    arena *memory = &r->results->memory;
    tuned_problem *added = arena_array(memory, 1, sizeof *added);
    list->items = arena_grow(memory, list->items, list->count, sizeof added);
    if ((r->out_of_memory = !added || !list->items))
        return false;
    *added = (tuned_problem){.id = row->id,
                             .device = keep_device(r, row->device),
                             .standing = standing_of(r->results->space, row),
                             .fingerprint = keep_text(r, row->fingerprint),
                             .constants = keep_text(r, row->constants),
                             .size = keep_text(r, row->size),
                             .has_winner = row->has_winner,
                             .range = keep_range(r, row->verified_range)};
    kerf_error ignored;
    r->out_of_memory |= !size_read_json(r->results->space, row->size, added->sizes, &ignored);
    list->items[list->count++] = added;
    return !r->out_of_memory;
}

static db_tuned_filter filter_for(const space *s, const device_model *device) {
    return (db_tuned_filter){
        .space = s->name, .backend = s->backend, .objective = s->objective, .device = device};
}

bool stored_problems(stored_results *results, const char *constants, const device_model *device,
                     const char *size, tuned_problems **out, kerf_error *err) {
    uint64_t key = hash_string(hash_string(KEPT_PROBLEMS, constants), size ? size : "");
    key = device ? hash_model(key, device) : key;
    if ((*out = map_get(&results->kept, key)))
        return true;
    tuned_problems list = {.other_constants = -1};
    reader r = {.results = results, .out = &list};
    db_tuned_filter filter = filter_for(results->space, device);
    filter.constants = constants;
    filter.size = size;
    if ((results->database && !db_each_tuned(results->database, &filter, add_problem, &r, err)) ||
        !finish(&r, err))
        return false;
    *out = keep(&r, key, &list, sizeof list);
    return finish(&r, err);
}

static bool find_other_constants(void *context, const db_tuned *row) {
    reader *r = context;
    bool *found = r->out;
    *found = row->has_winner && strcmp(row->constants, r->constants) != 0 &&
             !(row->imported && strcmp(row->constants, "{}") == 0);
    return !*found;
}

bool stored_other_constants(stored_results *results, const char *constants, tuned_problems *found,
                            kerf_error *err) {
    if (found->other_constants >= 0)
        return true;
    bool any = false;
    reader r = {.results = results, .out = &any, .constants = constants};
    db_tuned_filter filter = filter_for(results->space, NULL);
    if (results->database &&
        !db_each_tuned(results->database, &filter, find_other_constants, &r, err))
        return false;
    found->other_constants = any;
    return true;
}

static bool find_current_winner(void *context, const db_tuned *row) {
    reader *r = context;
    bool *found = r->out;
    *found = row->has_winner && standing_of(r->results->space, row) == KERF_CURRENT;
    return !*found;
}

bool stored_device_is_tuned(stored_results *results, const device_model *device, bool *out,
                            kerf_error *err) {
    uint64_t key = hash_model(KEPT_IS_TUNED, device);
    const bool *known = map_get(&results->kept, key);
    *out = known && *known;
    if (known || !results->database)
        return true;
    reader r = {.results = results, .out = out};
    db_tuned_filter filter = filter_for(results->space, device);
    if (!db_each_tuned(results->database, &filter, find_current_winner, &r, err))
        return false;
    keep(&r, key, out, sizeof *out);
    return finish(&r, err);
}

/* ---- Trials ---- */

static bool add_passed(void *context, const db_pass *trial) {
    reader *r = context;
    passed_configs *list = r->out;
    bool is_leading = list->count == 0 || trial->is_finalist || trial->tied;
    if (list->count == MOST_RANKED || (r->extent == LIST_FINALISTS && !is_leading))
        return false;
    arena *memory = &r->results->memory;
    passed_config *added = arena_array(memory, 1, sizeof *added);
    list->items = arena_grow(memory, list->items, list->count, sizeof added);
    if ((r->out_of_memory = !added || !list->items))
        return false;
    *added = (passed_config){.json = keep_text(r, trial->config),
                             .time_ms = trial->time_ms,
                             .holds = holds(r->results, &trial->judge),
                             .any_size = trial->any_size,
                             .confirmed = trial->confirmed,
                             .is_finalist = is_leading,
                             .tied = trial->tied,
                             .carried = trial->carried,
                             .verified_range = keep_range(r, trial->verified_range),
                             .passed_sizes = keep_text(r, trial->passed_sizes),
                             .unchecked = keep_text(r, trial->unchecked),
                             .driver = keep_text(r, trial->judge.driver)};
    list->items[list->count++] = added;
    return !r->out_of_memory;
}

bool stored_ranking(stored_results *results, tuned_problem *owner, list_extent extent,
                    kerf_error *err) {
    if (owner->ranking.extent >= extent)
        return true;
    passed_configs list = {.extent = extent};
    reader r = {.results = results, .out = &list, .extent = extent};
    if (!db_each_pass(results->database, owner->id, DB_ALL_PASSES, add_passed, &r, err) ||
        !finish(&r, err))
        return false;
    owner->ranking = list;
    return true;
}

bool stored_far_reaching(stored_results *results, tuned_problem *owner, kerf_error *err) {
    if (owner->far_reaching.extent == LIST_WHOLE)
        return true;
    passed_configs list = {.extent = LIST_WHOLE};
    reader r = {.results = results, .out = &list, .extent = LIST_WHOLE};
    if (!db_each_pass(results->database, owner->id, DB_FAR_REACHING_PASSES, add_passed, &r, err) ||
        !finish(&r, err))
        return false;
    owner->far_reaching = list;
    return true;
}

/* ---- Vetoes ---- */

static const char *describe_veto(reader *r, const db_veto *veto) {
    const space *s = r->results->space;
    double sizes[MAX_SIZES];
    kerf_error ignored;
    if (!size_read_json(s, veto->size, sizes, &ignored))
        return NULL;
    text out = {0};
    text_printf(&out, "%s on %s", veto->status == TRIAL_WRONG ? "was wrong" : "crashed",
                veto->device.name);
    for (size_t i = 0; i < s->sizes.count && !isnan(sizes[i]); i++)
        text_printf(&out, "%s%.0f", i ? "x" : " at ", sizes[i]);
    if (*veto->message)
        text_printf(&out, " (%s)", veto->message);
    return text_finish(&out, &r->results->memory);
}

static bool add_failure(void *context, const db_veto *veto) {
    reader *r = context;
    known_failures *list = r->out;
    list->items = arena_grow(&r->results->memory, list->items, list->count, sizeof *list->items);
    const char *description = describe_veto(r, veto);
    if ((r->out_of_memory = !list->items || !description))
        return false;
    list->items[list->count++] = (known_failure){.device = keep_device(r, &veto->device),
                                                 .size = keep_text(r, veto->size),
                                                 .description = description,
                                                 .also_passed = veto->also_passed,
                                                 .holds = holds(r->results, &veto->judge)};
    return !r->out_of_memory;
}

bool stored_failures(stored_results *results, const char *fingerprint, const device_model *device,
                     const char *constants, const char *config, const known_failures **out,
                     kerf_error *err) {
    uint64_t key =
        hash_string(hash_string(hash_string(KEPT_FAILURES, fingerprint), constants), config);
    key = device ? hash_model(key, device) : key;
    if ((*out = map_get(&results->kept, key)))
        return true;
    known_failures list = {0};
    reader r = {.results = results, .out = &list};
    db_veto_filter filter = {.space = results->space->name,
                             .fingerprint = fingerprint,
                             .backend = results->space->backend,
                             .device = device,
                             .constants = constants,
                             .config = config};
    if ((results->database && !db_each_veto(results->database, &filter, add_failure, &r, err)) ||
        !finish(&r, err))
        return false;
    *out = keep(&r, key, &list, sizeof list);
    return finish(&r, err);
}

/* ---- Rules ---- */

bool stored_rule(stored_results *results, const device_model *device, const char *constants,
                 const size_rule **out, kerf_error *err) {
    uint64_t key = hash_model(hash_string(KEPT_RULE, constants), device);
    const size_rule *const *known = map_get(&results->kept, key);
    *out = known ? *known : NULL;
    if (known || !results->database)
        return true;
    rule_key filed = rule_key_of(results->space, device, constants);
    if (!rule_load(results->database, &filed, &results->space->sizes, &results->memory, out, err))
        return false;
    reader r = {.results = results};
    keep(&r, key, out, sizeof *out);
    return finish(&r, err);
}

tuned_problem *stored_find_choice(const tuned_problems *stored, const device_model *device,
                                  const rule_choice *wanted) {
    for (size_t i = 0; i < stored->count; i++) {
        tuned_problem *own = stored->items[i];
        if (own->standing == KERF_CURRENT && strcmp(own->size, wanted->size) == 0 &&
            model_same(own->device, device))
            return own;
    }
    return NULL;
}
