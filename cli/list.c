#include "base/must.h"
#include "cli/args.h"
#include "cli/table.h"
#include "db/db.h"
#include "tuner/space/space.h"

#include <string.h>

/* The problems of one space on one device model, of one kind: current, stale or imported. */
typedef struct holding {
    const char *space;
    device_model device;
    bool stale, imported;
    long long problems, passed, failed;
} holding;

typedef struct listing {
    char path[PATH_MAX];
    db *db;
    holding *holdings;
    size_t holding_count;
    bool ok;
    arena memory;
    kerf_error *err;
} listing;

/* Problems come sorted by space and device, so only the last few can match. */
static holding *holding_of(listing *l, const db_problem *p) {
    holding fresh = {.device = p->device, .stale = p->superseded, .imported = *p->origin != '\0'};
    for (size_t i = l->holding_count; i-- > 0;) {
        holding *h = &l->holdings[i];
        if (strcmp(h->space, p->space) != 0 || !model_same(&h->device, &p->device))
            break;
        if (h->stale == fresh.stale && h->imported == fresh.imported)
            return h;
    }
    fresh.space = must(arena_string(&l->memory, p->space));
    l->holdings = must(arena_grow(&l->memory, l->holdings, l->holding_count, sizeof fresh));
    l->holdings[l->holding_count] = fresh;
    return &l->holdings[l->holding_count++];
}

static bool count_problem(void *context, const db_problem *p) {
    listing *l = context;
    int64_t counts[TRIAL_STATUS_COUNT] = {0};
    holding *h = holding_of(l, p);
    l->ok = db_count_trials(l->db, p->id, counts, l->err);
    h->problems++;
    for (int status = 0; status < TRIAL_STATUS_COUNT; status++)
        *(status == TRIAL_OK ? &h->passed : &h->failed) += counts[status];
    return l->ok;
}

static bool read_database(listing *l) {
    if (!db_open(l->path, DB_READ, &l->db, l->err))
        return l->err->code == KERF_NOT_FOUND;
    bool ok = db_each_problem(l->db, NULL, count_problem, l, l->err) && l->ok;
    db_close(l->db);
    return ok;
}

/* ---- Built-ins ---- */

static void add_name(text *out, size_t index, const char *name, bool json) {
    text_add(out, index == 0 ? "" : json ? "," : "; ");
    (json ? text_json_string : text_add)(out, name);
}

static void add_builtin(text *out, const space *s, unsigned backends, bool json) {
    if (json) {
        text_add(out, "{\"name\":");
        text_json_string(out, s->name);
        text_add(out, ",\"description\":");
        text_json_string(out, s->description);
    } else {
        text_printf(out, "  %s: %s", s->name, s->description);
    }
    text_add(out, json ? ",\"backends\":[" : "\n    runs on: ");
    for (size_t i = 0, count = 0; i < BACKEND_COUNT; i++)
        if (backends & 1u << i)
            add_name(out, count++, BACKEND_NAMES[i], json);
    text_add(out, json ? "],\"size\":{" : "\n    size:    ");
    for (size_t i = 0; i < s->sizes.count; i++) {
        add_name(out, i, s->sizes.items[i].name, json);
        if (json)
            text_printf(out, ":%s", number_text(value_number(s->sizes.items[i].value)).string);
    }
    text_add(out, json ? "},\"suites\":[" : s->suite_count ? "\n    suites:  " : "");
    for (size_t i = 0; i < s->suite_count; i++)
        add_name(out, i, s->suites[i].name, json);
    text_add(out, json ? "],\"presets\":[" : s->preset_count ? "\n    presets: " : "");
    for (size_t i = 0; i < s->preset_count; i++)
        add_name(out, i, s->presets[i].name, json);
    text_add(out, json ? "]}" : "\n");
}

static bool add_builtins(text *out, bool json, kerf_error *err) {
    short_text name;
    for (size_t i = 0; space_builtin(i, &name); i++) {
        space *s;
        unsigned backends;
        /* This objective has the presets of both. */
        if (!space_backends(name.string, &backends, err) ||
            !space_open(name.string, (backend_id)(ffs((int)backends) - 1), KERF_END_TO_END, &s,
                        err))
            return false;
        text_add(out, json && i ? "," : "");
        add_builtin(out, s, backends, json);
        space_close(s);
    }
    must_succeed(!out->failed);
    return true;
}

/* ---- Output ---- */

static void print_json(const listing *l, const char *builtins) {
    text out = {0};
    text_printf(&out, "{\"spaces\":[%s],\"database\":", builtins);
    text_json_string(&out, l->path);
    text_add(&out, ",\"stored\":[");
    for (size_t i = 0; i < l->holding_count; i++) {
        const holding *h = &l->holdings[i];
        text_add(&out, i ? ",{\"space\":" : "{\"space\":");
        text_json_string(&out, h->space);
        text_add(&out, ",\"device\":");
        text_json_string(&out, h->device.name);
        text_printf(&out,
                    ",\"backend\":\"%s\",\"stale\":%s,\"imported\":%s,\"problems\":%lld,"
                    "\"trials\":%lld,\"failed\":%lld}",
                    BACKEND_NAMES[h->device.backend], h->stale ? "true" : "false",
                    h->imported ? "true" : "false", h->problems, h->passed + h->failed, h->failed);
    }
    must_succeed(!out.failed);
    printf("%s]}\n", out.data);
    text_free(&out);
}

static void print_text(const listing *l, const char *builtins) {
    printf("Built-in spaces:\n%s\n", builtins);
    if (l->holding_count == 0) {
        printf("%s holds no results yet; `kerf tune` stores some.\n", l->path);
        return;
    }
    printf("Results in %s:\n", l->path);
    table t = {0};
    table_row(&t, "  space\tdevice\tback end\tproblems\ttrials\tfailed");
    for (const holding *h = l->holdings; h < l->holdings + l->holding_count; h++)
        table_row(&t, "  %s\t%s\t%s\t%lld\t%lld\t%lld\t%s%s", h->space, h->device.name,
                  BACKEND_NAMES[h->device.backend], h->problems, h->passed + h->failed, h->failed,
                  h->stale ? "stale" : "", h->imported ? "imported, unverified" : "");
    table_print(&t, "lllrrrl", stdout);
}

static bool run_list(const args *given, kerf_error *err) {
    listing l = {.ok = true, .err = err};
    text builtins = {0};
    bool json = args_has(given, &FLAG_JSON);
    bool ok = db_resolve_path(args_text(given, &FLAG_DB), l.path, err) && read_database(&l) &&
              add_builtins(&builtins, json, err);
    if (ok)
        (json ? print_json : print_text)(&l, text_string(&builtins));
    text_free(&builtins);
    arena_free(&l.memory);
    return ok;
}

const command list_command = {
    .name = "list",
    .operands = "",
    .summary = "List the built-in spaces, and what the database holds",
    .examples = "kerf list\nkerf list --db app.db --json",
    .flags = (const flag *const[]){&FLAG_DB, &FLAG_JSON, NULL},
    .run = run_list,
};
