#include "tuner/formats/holdings.h"

#include <string.h>

/* The problems of one space on one device model, of one kind: current, stale or imported. */
typedef struct holding {
    const char *space;
    device_model device;
    bool stale, imported;
    long long problems, trials, failed;
} holding;

typedef struct listing {
    db *db;
    holding *holdings;
    size_t count;
    bool ok;
    arena memory;
    kerf_error *err;
} listing;

/* Problems come sorted by space and device, so only the last few can match. */
static holding *holding_of(listing *l, const db_problem *p) {
    holding fresh = {.device = p->device, .stale = p->superseded, .imported = *p->origin != '\0'};
    for (size_t i = l->count; i-- > 0;) {
        holding *h = &l->holdings[i];
        if (strcmp(h->space, p->space) != 0 || !model_same(&h->device, &p->device))
            break;
        if (h->stale == fresh.stale && h->imported == fresh.imported)
            return h;
    }
    fresh.space = arena_string(&l->memory, p->space);
    l->holdings = arena_grow(&l->memory, l->holdings, l->count, sizeof fresh);
    if (!fresh.space || !l->holdings)
        return NULL;
    l->holdings[l->count] = fresh;
    return &l->holdings[l->count++];
}

static bool count_problem(void *context, const db_problem *p) {
    listing *l = context;
    int64_t counts[TRIAL_STATUS_COUNT] = {0};
    holding *h = holding_of(l, p);
    l->ok = h ? db_count_trials(l->db, p->id, counts, l->err) : fail_memory(l->err);
    if (!l->ok)
        return false;
    h->problems++;
    for (int status = 0; status < TRIAL_STATUS_COUNT; status++) {
        h->trials += counts[status];
        h->failed += status == TRIAL_OK ? 0 : counts[status];
    }
    return true;
}

static void write_holding(text *out, const holding *h) {
    text_add(out, "{\"space\":");
    text_json_string(out, h->space);
    text_add(out, ",\"device\":");
    text_json_string(out, h->device.name);
    text_printf(out,
                ",\"backend\":\"%s\",\"stale\":%s,\"imported\":%s,\"problems\":%lld,"
                "\"trials\":%lld,\"failed\":%lld}",
                BACKEND_NAMES[h->device.backend], h->stale ? "true" : "false",
                h->imported ? "true" : "false", h->problems, h->trials, h->failed);
}

bool holdings_write(db *database, text *out, kerf_error *err) {
    listing l = {.db = database, .ok = true, .err = err};
    bool ok = !database || (db_each_problem(database, NULL, count_problem, &l, err) && l.ok);
    text_add(out, "[");
    for (size_t i = 0; ok && i < l.count; i++) {
        text_add(out, i ? "," : "");
        write_holding(out, &l.holdings[i]);
    }
    text_add(out, "]");
    arena_free(&l.memory);
    return ok;
}
