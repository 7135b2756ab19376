#include "tuner/lookup/shelf.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RANKED = 4096 };

typedef struct loader {
    shelf *shelf;
    const space *space;
    shelf_item *item;
    size_t capacity; /* of the shelf's items */
    bool out_of_memory;
} loader;

static shelf_device *find_device(const shelf *winners, const device_model *model) {
    for (size_t i = winners->device_count; i-- > 0;)
        if (model_same(winners->devices[i].model, model))
            return &winners->devices[i];
    return NULL;
}

const shelf_device *shelf_find_tuned(const shelf *winners, const device_model *model) {
    const shelf_device *device = find_device(winners, model);
    return device && device->end_current ? device : NULL;
}

/* For the shelf's last item. */
static const device_model *share_device(shelf *winners, const device_model *model) {
    shelf_device *device = find_device(winners, model);
    if (!device) {
        const device_model *copy = arena_copy(&winners->memory, model, sizeof *model);
        winners->devices =
            arena_grow(&winners->memory, winners->devices, winners->device_count, sizeof *device);
        if (!copy || !winners->devices)
            return NULL;
        device = &winners->devices[winners->device_count++];
        *device = (shelf_device){.model = copy};
    }
    if (winners->items[winners->count - 1].standing == KERF_CURRENT) {
        device->first_current = device->end_current ? device->first_current : winners->count - 1;
        device->end_current = winners->count;
    }
    return device->model;
}

static bool keep_config(loader *l, const char *json, double time_ms, db_reach reach,
                        stored_config *out) {
    out->json = arena_string(&l->shelf->memory, json);
    out->time_ms = time_ms;
    out->any_size = reach == DB_REACH_ANY_SIZE;
    l->out_of_memory |= !out->json;
    return !l->out_of_memory;
}

/* Items are large, and an arena would clear and keep every outgrown array. */
static bool make_room(loader *l) {
    if (l->shelf->count < l->capacity)
        return true;
    l->capacity = l->capacity ? 2 * l->capacity : 128;
    shelf_item *items = reallocarray(l->shelf->items, l->capacity, sizeof *items);
    if (items)
        l->shelf->items = items;
    return items;
}

static bool add_winner(void *context, const db_problem *row, const db_winner *winner) {
    loader *l = context;
    shelf *winners = l->shelf;
    if (row->device.backend != l->space->backend || row->objective != l->space->objective)
        return true;
    if (l->item && l->item->id == row->id)
        return keep_config(l, winner->config, winner->time_ms, winner->reach, &l->item->general);
    if ((l->out_of_memory = !make_room(l)))
        return false;
    shelf_item *item = l->item = &winners->items[winners->count++];
    *item = (shelf_item){.id = row->id};
    item->standing = *row->origin                                                  ? KERF_IMPORTED
                     : strcmp(row->fingerprint, l->space->fingerprint.string) == 0 ? KERF_CURRENT
                                                                                   : KERF_STALE;
    item->device = share_device(winners, &row->device);
    item->constants = arena_string(&winners->memory, row->constants);
    item->size = arena_string(&winners->memory, row->size);
    l->out_of_memory = !item->device || !item->constants || !item->size;
    return keep_config(l, winner->config, winner->time_ms, winner->reach, &item->winner);
}

bool shelf_load(shelf *out, db *database, const space *s, kerf_error *err) {
    loader l = {.shelf = out, .space = s};
    *out = (shelf){0};
    bool ok = db_each_winner(database, s->name, add_winner, &l, err) &&
              (!l.out_of_memory || fail_memory(err));
    if (!ok)
        shelf_free(out);
    return ok;
}

void shelf_free(shelf *winners) {
    free(winners->items);
    arena_free(&winners->memory);
    *winners = (shelf){0};
}

static bool add_ranked(void *context, const db_trial *trial) {
    loader *l = context;
    shelf_item *item = l->item;
    if (trial->status != TRIAL_OK || item->ranking_count == MOST_RANKED)
        return false;
    item->ranking =
        arena_grow(&l->shelf->memory, item->ranking, item->ranking_count, sizeof(stored_config));
    l->out_of_memory = !item->ranking;
    return item->ranking && keep_config(l, trial->config, trial->time_ms, trial->reach,
                                        &item->ranking[item->ranking_count++]);
}

bool shelf_read_ranking(shelf *winners, shelf_item *item, db *database, kerf_error *err) {
    loader l = {.shelf = winners, .item = item};
    if (item->ranking_was_read)
        return true;
    item->ranking_was_read = db_each_trial(database, item->id, add_ranked, &l, err) &&
                             (!l.out_of_memory || fail_memory(err));
    if (!item->ranking_was_read) {
        item->ranking = NULL;
        item->ranking_count = 0;
    }
    return item->ranking_was_read;
}
