#include "tuner/lookup/choose.h"

#include "tuner/lookup/likeness.h"
#include "tuner/space/config.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct contender {
    shelf_item *item;
    bool same_device;
    double distance;
} contender;

typedef struct chooser {
    shelf *shelf;
    db *database;
    problem problem;
    choice *out;
    bool found;
    kerf_error *err;
} chooser;

static bool goes_before(const problem *p, const contender *a, const contender *b) {
    if (a->item->standing != b->item->standing)
        return a->item->standing < b->item->standing;
    if (a->same_device != b->same_device)
        return a->same_device;
    if (!a->same_device && a->item->device != b->item->device)
        return device_is_closer(&p->device, a->item->device, b->item->device);
    if (fabs(a->distance - b->distance) > 1e-9)
        return a->distance < b->distance;
    for (size_t i = 0; i < p->space->sizes.count; i++)
        if (a->item->sizes[i] != b->item->sizes[i])
            return a->item->sizes[i] > b->item->sizes[i];
    return a->item->id > b->item->id;
}

/* Sets c->found if it is valid here. False only for want of memory. */
static bool try_config(chooser *c, stored_config *stored) {
    const space *s = c->problem.space;
    kerf_error why;
    if (!stored->was_read &&
        !config_read_json(s, stored->json, stored->config, &stored->is_listed, c->err))
        return false;
    stored->was_read = true;
    if (!stored->is_listed || !problem_meets_pins(&c->problem, stored->config))
        return true;
    c->found = !problem_broken_constraint(&c->problem, stored->config, &why) &&
               recipe_outline(&c->problem, stored->config, &c->out->outline, &why);
    if (!c->found) {
        recipe_free(&c->out->outline);
        return why.code != KERF_NO_MEMORY || fail_memory(c->err);
    }
    c->out->time_ms = stored->time_ms;
    memcpy(c->out->config, stored->config, sizeof stored->config);
    return true;
}

static bool try_contender(chooser *c, const contender *own) {
    shelf_item *item = own->item;
    /* An imported result was never verified, at any size. */
    bool any_will_do = own->distance == 0 || item->standing == KERF_IMPORTED;
    stored_config *first = any_will_do || item->winner.any_size ? &item->winner : &item->general;
    if (!first->json)
        return true;
    if (!try_config(c, first) ||
        (!c->found && !shelf_read_ranking(c->shelf, item, c->database, c->err)))
        return false;
    for (size_t i = 0; !c->found && i < item->ranking_count; i++)
        if ((any_will_do || item->ranking[i].any_size) && !try_config(c, &item->ranking[i]))
            return false;
    return true;
}

/* With `only`, that device's current results alone. */
static bool gather(chooser *c, const char *constants, bool allow_hints, const shelf_device *only,
                   contender *out, size_t *count) {
    const problem *p = &c->problem;
    bool present = p->device.compute_units > 0;
    size_t end = only ? only->end_current : c->shelf->count;
    for (size_t i = only ? only->first_current : 0; i < end; i++) {
        shelf_item *item = &c->shelf->items[i];
        if (only && (item->device != only->model || item->standing != KERF_CURRENT))
            continue;
        bool imported = item->standing == KERF_IMPORTED;
        bool same_constants = strcmp(item->constants, constants) == 0 ||
                              (imported && strcmp(item->constants, "{}") == 0);
        c->out->has_other_constants |= !same_constants;
        c->out->has_stale |= same_constants && item->standing == KERF_STALE;
        if (!same_constants || (item->standing != KERF_CURRENT && !allow_hints) ||
            (present && !imported && item->device->is_cpu != p->device.is_cpu))
            continue;
        if (!item->size_was_read && !size_read_json(p->space, item->size, item->sizes, c->err))
            return false;
        item->size_was_read = true;
        out[(*count)++] = (contender){item,
                                      imported ? strcmp(item->device->name, p->device.name) == 0
                                               : model_same(item->device, &p->device),
                                      size_distance(p, item->sizes)};
    }
    return true;
}

static bool try_in_order(chooser *c, contender *contenders, size_t count) {
    while (count > 0) {
        contender *best = contenders;
        for (contender *other = contenders + 1; other < contenders + count; other++)
            best = goes_before(&c->problem, other, best) ? other : best;
        if (!try_contender(c, best))
            return false;
        if (c->found) {
            c->out->item = best->item;
            c->out->match = !best->same_device    ? KERF_MATCH_OTHER_DEVICE
                            : best->distance == 0 ? KERF_MATCH_EXACT
                                                  : KERF_MATCH_NEAREST_SIZE;
            return true;
        }
        c->out->has_refused = true;
        *best = contenders[--count];
    }
    return true;
}

/* The device's own results come first, and usually answer, so the rest need not be looked at. */
static bool try_stored(chooser *c, const char *constants, bool allow_hints, contender *contenders) {
    const shelf_device *own = shelf_find_tuned(c->shelf, &c->problem.device);
    size_t own_count = 0, count = 0;
    if (own && !(gather(c, constants, allow_hints, own, contenders, &own_count) &&
                 try_in_order(c, contenders, own_count)))
        return false;
    return c->found || (gather(c, constants, allow_hints, NULL, contenders, &count) &&
                        try_in_order(c, contenders, count));
}

bool choose(shelf *winners, db *database, const problem *p, bool allow_hints, choice *out,
            kerf_error *err) {
    *out = (choice){.match = KERF_MATCH_DEFAULT, .time_ms = NAN};
    chooser c = {.shelf = winners, .database = database, .problem = *p, .out = out, .err = err};
    text constants = {0};
    problem_write_constants(p, &constants);
    contender *contenders = malloc((winners->count + 1) * sizeof *contenders);
    bool ok = ((contenders && !constants.failed) || fail_memory(err)) &&
              try_stored(&c, constants.data, allow_hints, contenders);
    free(contenders);
    text_free(&constants);
    return ok && (c.found || (recipe_default(p, out->config, err) &&
                              recipe_outline(p, out->config, &out->outline, err)));
}
