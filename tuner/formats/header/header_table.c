#include "tuner/formats/header/header_table.h"

#include "base/map.h"
#include "base/must.h"
#include "tuner/lookup/find_space.h"
#include "tuner/lookup/likeness.h"
#include "tuner/plan/recipe.h"
#include "tuner/space/config.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define APPEND(t, list, count, item)                                                               \
    ((t)->list = must(arena_grow(&(t)->memory, (t)->list, (t)->count, sizeof *(t)->list)),         \
     (t)->list[(t)->count++] = (item))

typedef struct candidate {
    shelf_item *item;
    size_t source, constants;
} candidate;

typedef struct builder {
    header_table *table;
    const selection *chosen;
    candidate *candidates;
    size_t count;
    problem asked; /* on the device, and with the constants, being worked out */
    size_t asker;
    kerf_error *err;
} builder;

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
    if (model->backend == b->table->space->backend && selection_has_device(b->chosen, model))
        APPEND(b->table, devices, device_count, (header_device){.model = *model});
    return true;
}

static size_t intern_constants(header_table *t, const cJSON *stored) {
    const named_values *own = &t->space->constants;
    value values[MAX_CONSTANTS];
    for (size_t i = 0; i < own->count; i++) {
        const cJSON *item = json_get(stored, own->items[i].name);
        bool may_be_text = !value_is_number(own->items[i].value);
        values[i] = cJSON_IsString(item) && may_be_text ? value_string(item->valuestring)
                    : cJSON_IsNumber(item)              ? value_from_number(item->valuedouble)
                                                        : own->items[i].value;
    }
    for (size_t set = 0; set < t->constants_count; set++) {
        size_t same = 0;
        while (same < own->count && value_equal(t->constants[set][same], values[same]))
            same++;
        if (same == own->count)
            return set;
    }
    APPEND(t, constants, constants_count,
           must(arena_copy(&t->memory, values, own->count * sizeof *values)));
    return t->constants_count - 1;
}

static int intern_config(header_table *t, const value_index *config) {
    size_t bytes = t->space->parameter_count * sizeof *config;
    for (size_t i = 0; i < t->config_count; i++)
        if (memcmp(t->configs[i], config, bytes) == 0)
            return (int)i;
    APPEND(t, configs, config_count, must(arena_copy(&t->memory, config, bytes)));
    return (int)t->config_count - 1;
}

static bool add_candidate(builder *b, shelf_item *item, const result_problem *selected) {
    header_table *t = b->table;
    if (!size_read_json(t->space, item->size, item->sizes, b->err))
        return false;
    for (size_t i = 0; i < t->space->sizes.count; i++)
        if (!(item->sizes[i] < 0x1p63))
            return true;
    for (size_t i = 0; i < t->device_count; i++)
        if (model_same(&t->devices[i].model, item->device)) {
            t->devices[i].tuned = true;
            b->candidates[b->count++] =
                (candidate){item, i, intern_constants(t, selected->constants)};
        }
    return true;
}

static bool gather(builder *b, const results *found) {
    header_table *t = b->table;
    if (!shelf_load(&t->winners, b->chosen->db, t->space, b->err) ||
        !db_each_device(b->chosen->db, add_device, b, b->err))
        return false;
    map selected = {0};
    for (size_t i = 0; i < found->count; i++)
        must_succeed(map_put(&selected, found->problems[i].stored.id, &found->problems[i]));
    intern_constants(t, NULL);
    b->candidates = must(arena_array(&t->memory, t->winners.count, sizeof *b->candidates));
    bool ok = true;
    for (size_t i = 0; ok && i < t->winners.count; i++) {
        shelf_item *item = &t->winners.items[i];
        const result_problem *owner = map_get(&selected, item->id);
        ok = !owner || item->standing != KERF_CURRENT || add_candidate(b, item, owner);
    }
    map_free(&selected);
    APPEND(t, devices, device_count,
           (header_device){.model = model_assumed(t->space->backend, "")});
    return ok;
}

static int in_order_of_lookup(const void *first, const void *second, void *context) {
    const candidate *a = first, *b = second;
    const builder *own = context;
    if (a->source != b->source && (a->source == own->asker || b->source == own->asker))
        return a->source == own->asker ? -1 : 1;
    if (a->source != b->source)
        return device_is_closer(&own->asked.device, a->item->device, b->item->device) ? -1 : 1;
    for (size_t i = 0; i < own->table->space->sizes.count; i++)
        if (a->item->sizes[i] != b->item->sizes[i])
            return a->item->sizes[i] > b->item->sizes[i] ? -1 : 1;
    return 0;
}

/* Fills what is still missing from the offer, if this configuration will do. */
static void consider(header_table *t, const problem *p, const stored_config *stored,
                     header_offer *offer) {
    value_index config[MAX_PARAMETERS];
    kerf_error ignored;
    bool listed;
    if (offer->exact != NO_CONFIG && !stored->any_size)
        return;
    must_succeed(config_read_json(t->space, stored->json, config, &listed, &ignored));
    if (!listed || !recipe_is_possible(p, config, &ignored))
        return;
    if (offer->exact == NO_CONFIG)
        offer->exact = intern_config(t, config);
    if (stored->any_size && problem_allows_any_size(p, config))
        offer->general = intern_config(t, config);
}

static bool fill_offer(builder *b, shelf_item *item, header_offer *offer) {
    header_table *t = b->table;
    problem p = b->asked;
    kerf_error ignored;
    for (size_t i = 0; i < t->space->sizes.count; i++)
        p.slots[SLOT_SIZES + i] = value_int((int64_t)item->sizes[i]);
    if (!problem_finish(&p, &ignored))
        return true;
    consider(t, &p, &item->winner, offer);
    if (offer->general == NO_CONFIG &&
        !shelf_read_ranking(&t->winners, item, b->chosen->db, b->err))
        return false;
    for (size_t i = 0; offer->general == NO_CONFIG && i < item->ranking_count; i++)
        consider(t, &p, &item->ranking[i], offer);
    return true;
}

/* A known device needs no stand-in beyond the first that serves every size. For an unknown one the
 * order depends on its name, so all are kept. */
static bool add_offers(builder *b, size_t constants) {
    header_table *t = b->table;
    const device_model *asker = &b->asked.device;
    bool is_known = b->asker + 1 < t->device_count, covered = false;
    size_t tier = 0;
    for (const candidate *c = b->candidates; c < b->candidates + b->count; c++) {
        if (c > b->candidates && c->source != c[-1].source) {
            if (covered && is_known)
                break;
            tier++;
        }
        if (c->constants != constants ||
            (asker->compute_units > 0 && c->item->device->is_cpu != asker->is_cpu))
            continue;
        header_offer offer = {b->asker,       c->source, constants, tier,
                              c->item->sizes, NO_CONFIG, NO_CONFIG};
        if (!fill_offer(b, c->item, &offer))
            return false;
        if (offer.exact != NO_CONFIG)
            APPEND(t, offers, offer_count, offer);
        covered |= offer.general != NO_CONFIG;
    }
    return true;
}

/* Where nothing can run, a lookup fails; the header, which never does, gives the space's own. */
static int find_default(builder *b) {
    header_table *t = b->table;
    value_index config[MAX_PARAMETERS];
    kerf_error ignored;
    if (!problem_finish(&b->asked, &ignored) || !recipe_default(&b->asked, config, &ignored))
        return intern_config(t, t->space->default_config);
    t->default_depends_on_size |= !problem_allows_any_size(&b->asked, config);
    return intern_config(t, config);
}

static bool answer_device(builder *b) {
    header_table *t = b->table;
    problem_init(&b->asked, t->space, &t->devices[b->asker].model);
    if (!selection_apply_settings(b->chosen, &b->asked, b->err))
        return false;
    qsort_r(b->candidates, b->count, sizeof *b->candidates, in_order_of_lookup, b);
    for (size_t set = 0; set < t->constants_count; set++) {
        memcpy(b->asked.slots + SLOT_CONSTANTS, t->constants[set],
               t->space->constants.count * sizeof(value));
        t->defaults[b->asker * t->constants_count + set] = find_default(b);
        if (!add_offers(b, set))
            return false;
    }
    return true;
}

bool header_table_make(const results *found, header_table *out, kerf_error *err) {
    *out = (header_table){0};
    builder b = {.table = out, .chosen = found->chosen, .err = err};
    if (!open_space(found, out, err) || !gather(&b, found))
        return false;
    out->defaults = must(
        arena_array(&out->memory, out->device_count * out->constants_count, sizeof *out->defaults));
    for (; b.asker < out->device_count; b.asker++)
        if (!answer_device(&b))
            return false;
    return true;
}

void header_table_free(header_table *t) {
    shelf_free(&t->winners);
    space_close(t->space);
    arena_free(&t->memory);
}
