#include "tuner/tune/trials.h"

#include "tuner/space/config.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool configs_equal(const space *s, const value_index *a, const value_index *b) {
    return memcmp(a, b, s->parameter_count * sizeof *a) == 0;
}

void config_copy(const space *s, value_index *to, const value_index *from) {
    memcpy(to, from, s->parameter_count * sizeof *from);
}

bool trial_is_finalist(const trial *t) {
    return !isnan(t->row.rank_ms);
}

trial *trials_find(const trial_table *table, const value_index *config) {
    return map_get(&table->by_config, config_hash(table->space, config));
}

static trial *add_trial(trial_table *table, const value_index *config) {
    size_t bytes = table->space->parameter_count * sizeof *config;
    trial *t = arena_array(&table->memory, 1, sizeof *t + bytes);
    trial **items = arena_grow(&table->memory, table->items, table->count, sizeof t);
    if (!t || !items || !map_put(&table->by_config, config_hash(table->space, config), t))
        return NULL;
    config_copy(table->space, t->config, config);
    table->items = items;
    table->items[table->count++] = t;
    return t;
}

bool trials_load(trial_table *table, const space *s, const stored_trial *stored, size_t count) {
    *table = (trial_table){.space = s};
    for (const stored_trial *own = stored; own < stored + count; own++) {
        if (trials_find(table, own->config))
            continue;
        trial *t = add_trial(table, own->config);
        if (!t)
            return false;
        t->row = own->row;
        t->in_doubt = own->in_doubt;
        t->judged_otherwise = own->judged_otherwise;
    }
    return true;
}

void trials_free(trial_table *table) {
    map_free(&table->by_config);
    arena_free(&table->memory);
}

static void keep_evidence(db_trial *row, const db_trial *before) {
    row->reach = before->reach;
    row->confirmed = before->confirmed;
    row->verified_range = before->verified_range;
    row->passed_sizes = before->passed_sizes;
    row->unchecked = before->unchecked;
}

trial *trials_record(trial_table *table, const value_index *config, const measurement *m,
                     double compile_ms, double unix_time) {
    trial *t = trials_find(table, config);
    db_trial before = t ? t->row : (db_trial){.first_tried_at = unix_time};
    bool ok = m->status == TRIAL_OK;
    bool evidence_holds = ok && t && before.status == TRIAL_OK && !t->judged_otherwise;
    if (!t && !(t = add_trial(table, config)))
        return NULL;
    t->row = (db_trial){.status = m->status,
                        .transient = m->transient,
                        .message = "",
                        .time_ms = ok ? m->time_ms : NAN,
                        .spread_ms = ok ? m->spread_ms : NAN,
                        .samples = ok ? m->samples : 0,
                        .rank_ms = NAN,
                        .verified_range = "",
                        .passed_sizes = "",
                        .unchecked = "",
                        .compile_ms = compile_ms > 0 ? compile_ms : before.compile_ms,
                        .registers = m->usage.registers,
                        .shared_bytes = m->usage.shared_bytes,
                        .spill_bytes = m->usage.spill_bytes,
                        .first_tried_at = before.first_tried_at,
                        .measured_at = unix_time};
    if (evidence_holds)
        keep_evidence(&t->row, &before);
    t->in_doubt = t->judged_otherwise = false;
    return t;
}

static int quickest_first(const void *a, const void *b) {
    double x = (*(trial *const *)a)->row.time_ms, y = (*(trial *const *)b)->row.time_ms;
    return (x > y) - (x < y);
}

void trials_sort_by_time(trial **list, size_t count) {
    qsort(list, count, sizeof *list, quickest_first);
}
