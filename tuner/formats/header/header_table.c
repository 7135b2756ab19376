#include "tuner/formats/header/header_table.h"

#include "base/hash.h"
#include "tuner/lookup/find_space.h"
#include "tuner/lookup/offer.h"

#include <stdlib.h>
#include <string.h>

/* A tuned problem that the selection takes in. */
typedef struct candidate {
    tuned_problem *problem;
    size_t source;
} candidate;

typedef struct builder {
    header_table *table;
    const selection *chosen;
    map selected;       /* the ids of the selection's problems */
    map range_indexes;  /* by a hash of the range */
    bool out_of_memory; /* once set, the table is of no use */
    size_t asker, constants;
    question asked; /* by that device, with those constants */
    kerf_error *err;
} builder;

/* Returns the array with `item` at its end, or as it was if memory ran out. */
static void *append(builder *b, void *items, size_t *count, const void *item, size_t bytes) {
    char *grown = arena_grow(&b->table->memory, items, *count, bytes);
    b->out_of_memory |= !grown;
    if (!grown)
        return items;
    memcpy(grown + (*count)++ * bytes, item, bytes);
    return grown;
}

static const void *copy(builder *b, const void *data, size_t bytes) {
    const void *own = arena_copy(&b->table->memory, data, bytes);
    b->out_of_memory |= !own;
    return own;
}

static bool has_memory(const builder *b) {
    return !b->out_of_memory || fail_memory(b->err);
}

/* ---- What the header covers ---- */

/* As a lookup does, it prefers a back end with results, and then CUDA. */
static bool open_space(const results *found, header_table *t, kerf_error *err) {
    selection *chosen = found->chosen;
    const char *spec = chosen->filter->space;
    kerf_objective objective = chosen->objective < 0 ? KERF_KERNEL_TIME : chosen->objective;
    unsigned backends, tuned = 0;
    if (!find_space_backends(spec, chosen->db, &backends, err))
        return false;
    for (const result_problem *p = found->problems; p < found->problems + found->count; p++)
        if (!p->imported && p->stored.objective == objective)
            tuned |= backends & 1u << p->stored.device.backend;
    int which = chosen->backend >= 0 ? chosen->backend : __builtin_ctz(tuned ? tuned : backends);
    if (tuned & (tuned - 1))
        selection_note(chosen,
                       "a header holds one back end: this is for %s, and `backend` picks another",
                       BACKEND_NAMES[which]);
    if (!tuned)
        selection_note(
            chosen, "no verified result has the objective %s, so the header holds only the default",
            OBJECTIVE_NAMES[objective]);
    return find_space(spec, chosen->db, (backend_id)which, objective, &t->space, err);
}

static bool add_device(void *context, const device_model *model) {
    builder *b = context;
    header_table *t = b->table;
    header_device device = {.model = *model};
    if (model->backend == t->space->backend && selection_has_device(b->chosen, model))
        t->devices = append(b, t->devices, &t->device_count, &device, sizeof device);
    return true;
}

static value stored_constant(builder *b, const named_value *own, const cJSON *stored) {
    const cJSON *item = json_get(stored, own->name);
    if (cJSON_IsNumber(item))
        return value_from_number(item->valuedouble);
    if (!cJSON_IsString(item) || value_is_number(own->value))
        return own->value;
    const char *string = copy(b, item->valuestring, strlen(item->valuestring));
    return string ? value_string(string) : own->value;
}

static header_constants *find_constants(const header_table *t, const value *values) {
    size_t count = t->space->constants.count;
    for (size_t set = 0; set < t->constants_count; set++) {
        size_t same = 0;
        while (same < count && value_equal(t->constants[set].values[same], values[same]))
            same++;
        if (same == count)
            return &t->constants[set];
    }
    return NULL;
}

static header_constants *add_values(builder *b, const value *values) {
    header_table *t = b->table;
    if (!find_constants(t, values)) {
        size_t bytes = t->space->constants.count * sizeof *values;
        header_constants added = {.values = copy(b, values, bytes)};
        if (added.values)
            t->constants = append(b, t->constants, &t->constants_count, &added, sizeof added);
    }
    return find_constants(t, values);
}

static bool add_usual_constants(builder *b, const device_model *any) {
    const space *s = b->table->space;
    problem p;
    problem_init(&p, s, any);
    if (!selection_apply_settings(b->chosen, &p, b->err))
        return false;
    value *values = p.slots + SLOT_CONSTANTS;
    for (size_t i = 0; i < s->first_optional; i++)
        values[i] = s->constants.items[i].value;
    return add_values(b, values) || fail_memory(b->err);
}

static header_constants *add_constants(builder *b, const char *json) {
    const named_values *own = &b->table->space->constants;
    kerf_error why = {0};
    cJSON *stored = db_parse_object(b->chosen->db, json, &why);
    b->out_of_memory |= why.code == KERF_NO_MEMORY;
    value values[MAX_CONSTANTS] = {0};
    for (size_t i = 0; i < own->count; i++)
        values[i] = stored_constant(b, &own->items[i], stored);
    cJSON_Delete(stored);
    header_constants *set = add_values(b, values);
    if (set && !set->json)
        set->json = copy(b, json, strlen(json));
    return set;
}

static bool has_usual_optional_values(const header_table *t, const header_constants *set) {
    for (size_t i = t->space->first_optional; i < t->space->constants.count; i++)
        if (!value_equal(set->values[i], t->constants[0].values[i]))
            return false;
    return true;
}

/* A default may be vetoed for constants that were never tuned. */
static bool add_vetoed_constants(void *context, const db_veto *veto) {
    add_constants(context, veto->constants);
    return true;
}

static bool gather(builder *b, const results *found) {
    header_table *t = b->table;
    const space *s = t->space;
    header_device unknown = {.model = model_assumed(s->backend, "")};
    if (!add_usual_constants(b, &unknown.model))
        return false;
    for (size_t i = 0; i < found->count; i++) {
        result_problem *p = &found->problems[i];
        if (p->imported || p->stored.device.backend != s->backend ||
            p->stored.objective != s->objective)
            continue;
        b->out_of_memory |= !map_put(&b->selected, (uint64_t)p->stored.id, p);
        const header_constants *set = add_constants(b, p->stored.constants);
        t->has_other_optional_values |= set && !has_usual_optional_values(t, set);
    }
    db_veto_filter vetoes = {
        .space = s->name, .fingerprint = s->fingerprint.string, .backend = s->backend};
    if (!db_each_veto(b->chosen->db, &vetoes, add_vetoed_constants, b, b->err) ||
        !db_each_device(b->chosen->db, add_device, b, b->err))
        return false;
    for (size_t i = 0; i < t->device_count; i++)
        if (!stored_device_is_tuned(&t->stored, &t->devices[i].model, &t->devices[i].tuned, b->err))
            return false;
    t->devices = append(b, t->devices, &t->device_count, &unknown, sizeof unknown);
    return has_memory(b);
}

/* ---- One tuned problem's offers ---- */

static int index_of_config(builder *b, const value_index *config) {
    header_table *t = b->table;
    size_t bytes = t->space->parameter_count * sizeof *config;
    for (size_t i = 0; i < t->config_count; i++)
        if (memcmp(t->configs[i], config, bytes) == 0)
            return (int)i;
    const value_index *kept = copy(b, config, bytes);
    if (kept)
        t->configs = append(b, t->configs, &t->config_count, &kept, sizeof kept);
    return (int)t->config_count - 1;
}

static int index_of_range(builder *b, const size_range *range) {
    header_table *t = b->table;
    if (!range)
        return NO_RANGE;
    uint64_t key = hash_bytes(0, range, sizeof *range);
    const int *known = map_get(&b->range_indexes, key);
    if (known)
        return *known;
    int index = (int)t->range_count, *kept = arena_copy(&t->memory, &index, sizeof index);
    t->ranges = append(b, t->ranges, &t->range_count, range, sizeof *range);
    b->out_of_memory |= !kept || !map_put(&b->range_indexes, key, kept);
    return index;
}

/* Asks at `sizes`, or with `any_size` for what does at every size. *out has no outline. */
static bool ask(builder *b, tuned_problem *source, const double *sizes, bool any_size, offer *out) {
    question asked = b->asked;
    kerf_error ignored;
    *out = (offer){0};
    for (size_t i = 0; i < b->table->space->sizes.count; i++) {
        if (!(sizes[i] < 0x1p63))
            return true;
        asked.problem.slots[SLOT_SIZES + i] = value_int((int64_t)sizes[i]);
    }
    if (!problem_finish(&asked.problem, &ignored))
        return true;
    text size = {0};
    problem_write_size(&asked.problem, &size);
    asked.size = any_size ? NULL : size.data;
    bool ok = (!size.failed || fail_memory(b->err)) &&
              offer_find(&asked, source, KERF_CURRENT, out, b->err);
    recipe_free(&out->outline);
    text_free(&size);
    return ok;
}

static void add_offer(builder *b, header_offer row, const passed_config *passed) {
    header_table *t = b->table;
    row.config = index_of_config(b, passed->config);
    t->offers = append(b, t->offers, &t->offer_count, &row, sizeof row);
}

/* Adds what the problem offers at one size, unless its offer for any size says the same. */
static bool add_offer_at(builder *b, tuned_problem *source, header_offer row, const double *sizes,
                         const passed_config *general) {
    offer found;
    if (!ask(b, source, sizes, false, &found))
        return false;
    if (!found.passed)
        return true;
    size_range point = {0};
    bool within_general = general && general->verified_range && row.source == row.asker;
    for (size_t i = 0; i < b->table->space->sizes.count; i++) {
        point.least[i] = point.greatest[i] = (int64_t)sizes[i];
        within_general = within_general && general->verified_range->least[i] <= point.least[i] &&
                         point.least[i] <= general->verified_range->greatest[i];
    }
    if (general && strcmp(general->json, found.passed->json) == 0 &&
        found.verified_here == within_general)
        return true;
    row.only = index_of_range(b, &point);
    row.verified = found.verified_here ? row.only : NO_RANGE;
    add_offer(b, row, found.passed);
    return true;
}

static bool add_passed_sizes(builder *b, tuned_problem *source, header_offer row,
                             const passed_config *passed, const passed_config *general) {
    const named_values *names = &b->table->space->sizes;
    kerf_error why = {0};
    cJSON *list = json_parse(passed->passed_sizes, strlen(passed->passed_sizes), &why);
    bool ok = why.code != KERF_NO_MEMORY || fail_memory(b->err);
    for (const cJSON *size = list ? list->child : NULL; ok && size; size = size->next) {
        double sizes[MAX_SIZES];
        size_read_object(names, size, sizes);
        ok = add_offer_at(b, source, row, sizes, general);
    }
    cJSON_Delete(list);
    return ok;
}

/* Sets *covered if it has an offer for every size. */
static bool add_offers_of(builder *b, const candidate *c, size_t tier, bool *covered) {
    tuned_problem *source = c->problem;
    header_offer row = {.asker = b->asker,
                        .source = c->source,
                        .constants = b->constants,
                        .tier = tier,
                        .sizes = source->sizes,
                        .only = NO_RANGE,
                        .preferred = index_of_range(b, source->range),
                        .verified = NO_RANGE};
    offer general;
    if (!ask(b, source, source->sizes, true, &general) ||
        !add_offer_at(b, source, row, source->sizes, general.passed))
        return false;
    for (size_t i = 0; i < source->far_reaching.count; i++) {
        const passed_config *passed = source->far_reaching.items[i];
        if (*passed->passed_sizes && !add_passed_sizes(b, source, row, passed, general.passed))
            return false;
        if (passed == general.passed)
            break;
    }
    if (!general.passed)
        return true;
    if (c->source == b->asker)
        row.verified = index_of_range(b, general.passed->verified_range);
    add_offer(b, row, general.passed);
    *covered = true;
    return true;
}

/* ---- One device's rule ---- */

static bool settle_leaf(builder *b, const tuned_problems *stored, const device_model *device,
                        const rule_choice *wanted, header_node *leaf) {
    tuned_problem *source = stored_find_choice(stored, device, wanted);
    question asked = b->asked;
    kerf_error ignored;
    offer found = {0};
    leaf->node.number = -1;
    if (!source || !map_get(&b->selected, (uint64_t)source->id))
        return true;
    for (size_t i = 0; i < b->table->space->sizes.count; i++)
        asked.problem.slots[SLOT_SIZES + i] = value_from_number(source->sizes[i]);
    asked.size = NULL;
    bool ok = !problem_finish(&asked.problem, &ignored) ||
              offer_choice(&asked, source, wanted, &found, b->err);
    recipe_free(&found.outline);
    if (found.passed) {
        leaf->node.number = index_of_config(b, found.passed->config);
        leaf->only = index_of_range(b, found.passed->verified_range);
    }
    return ok;
}

static bool add_rule(builder *b, const tuned_problems *stored, size_t source) {
    header_table *t = b->table;
    const device_model *device = &t->devices[source].model;
    const size_rule *rule;
    if (!stored_rule(&t->stored, device, b->asked.constants, &rule, b->err))
        return false;
    if (!rule)
        return true;
    header_rule row = {b->asker, source, b->constants, index_of_range(b, &rule->range),
                       t->node_count};
    t->rules = append(b, t->rules, &t->rule_count, &row, sizeof row);
    for (const rule_node *n = rule->nodes; n < rule->nodes + rule->node_count; n++) {
        header_node own = {*n, NO_RANGE};
        if (n->test == RULE_LEAF &&
            !settle_leaf(b, stored, device, &rule->choices[n->number], &own))
            return false;
        t->nodes = append(b, t->nodes, &t->node_count, &own, sizeof own);
    }
    return true;
}

/* ---- One device's answers ---- */

static int in_order_of_lookup(const void *first, const void *second, void *context) {
    const candidate *a = first, *b = second;
    const builder *own = context;
    const tuned_problem *p = a->problem, *q = b->problem;
    if (a->source != b->source && (a->source == own->asker || b->source == own->asker))
        return a->source == own->asker ? -1 : 1;
    if (a->source != b->source)
        return device_is_closer(&own->asked.problem.device, p->device, q->device) ? -1 : 1;
    for (size_t i = 0; i < own->table->space->sizes.count; i++)
        if (p->sizes[i] != q->sizes[i])
            return p->sizes[i] > q->sizes[i] ? -1 : 1;
    return 0;
}

static size_t list_candidates(builder *b, const tuned_problems *stored, candidate *out) {
    const header_table *t = b->table;
    size_t count = 0;
    for (size_t i = 0; i < stored->count; i++) {
        tuned_problem *p = stored->items[i];
        if (p->standing != KERF_CURRENT || !map_get(&b->selected, (uint64_t)p->id) ||
            !device_may_stand_in(&b->asked.problem.device, p->device))
            continue;
        for (size_t source = 0; source + 1 < t->device_count; source++)
            if (model_same(&t->devices[source].model, p->device)) {
                out[count++] = (candidate){p, source};
                break;
            }
    }
    qsort_r(out, count, sizeof *out, in_order_of_lookup, b);
    return count;
}

/* A known device needs no stand-in beyond the first that serves every size. For an unknown one the
 * order depends on its name, so all are kept. */
static bool add_offers(builder *b) {
    tuned_problems *stored;
    if (!stored_problems(&b->table->stored, b->asked.constants, NULL, NULL, &stored, b->err))
        return false;
    candidate *candidates = calloc(stored->count + 1, sizeof *candidates);
    if (!candidates)
        return fail_memory(b->err);
    size_t count = list_candidates(b, stored, candidates), tier = 0;
    bool ok = true, covered = false, is_known = b->asker + 1 < b->table->device_count;
    for (size_t i = 0; ok && i < count; i++) {
        bool is_next_device = i > 0 && candidates[i].source != candidates[i - 1].source;
        if (is_next_device && covered && is_known)
            break;
        tier += is_next_device;
        ok = add_offers_of(b, &candidates[i], tier, &covered) &&
             ((i > 0 && !is_next_device) || add_rule(b, stored, candidates[i].source));
    }
    free(candidates);
    return ok;
}

/* Where nothing can run, a lookup fails; the header, which never does, gives the space's own. */
static bool add_default(builder *b) {
    header_table *t = b->table;
    problem *p = &b->asked.problem;
    value_index config[MAX_PARAMETERS];
    kerf_error ignored;
    if (problem_finish(p, &ignored) && recipe_default(p, config, &ignored))
        t->default_depends_on_size |= !problem_allows_any_size(p, config);
    else
        memcpy(config, t->space->default_config, sizeof config);
    const char *failure;
    if (!offer_find_failure(&b->asked, config, &failure, b->err))
        return false;
    t->defaults[b->asker * t->constants_count + b->constants] =
        (header_default){index_of_config(b, config), failure != NULL};
    if (failure)
        t->default_failure = failure;
    return true;
}

static bool answer_device(builder *b) {
    header_table *t = b->table;
    problem *p = &b->asked.problem;
    problem_init(p, t->space, &t->devices[b->asker].model);
    bool ok = selection_apply_settings(b->chosen, p, b->err);
    for (b->constants = 0; ok && b->constants < t->constants_count; b->constants++) {
        const header_constants *set = &t->constants[b->constants];
        memcpy(p->slots + SLOT_CONSTANTS, set->values, t->space->constants.count * sizeof(value));
        b->asked.constants = set->json ? set->json : "";
        ok = add_default(b) && add_offers(b);
    }
    return ok && has_memory(b);
}

bool header_table_make(const results *found, header_table *out, kerf_error *err) {
    *out = (header_table){0};
    if (!open_space(found, out, err))
        return false;
    stored_results_init(&out->stored, found->chosen->db, out->space);
    builder b = {.table = out, .chosen = found->chosen, .asked.results = &out->stored, .err = err};
    bool ok = gather(&b, found);
    out->defaults =
        arena_array(&out->memory, out->device_count * out->constants_count, sizeof *out->defaults);
    ok = ok && (out->defaults || fail_memory(err));
    for (; ok && b.asker < out->device_count; b.asker++)
        ok = answer_device(&b);
    map_free(&b.selected);
    map_free(&b.range_indexes);
    return ok;
}

void header_table_free(header_table *t) {
    stored_results_free(&t->stored);
    space_close(t->space);
    arena_free(&t->memory);
}
