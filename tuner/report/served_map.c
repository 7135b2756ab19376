#include "tuner/report/served_map.h"

#include "base/hash.h"
#include "tuner/executor/earlier.h"
#include "tuner/lookup/choose.h"
#include "tuner/lookup/find_space.h"
#include "tuner/space/config.h"

#include <math.h>

enum {
    MAX_AXES_DRAWN = 2,
    MAX_TUNED_LENGTHS = 8,
    STEPS = 12,
    MAX_LENGTHS = MAX_TUNED_LENGTHS + STEPS
};

typedef struct axis {
    int64_t lengths[MAX_LENGTHS];
    size_t count;
} axis;

typedef struct served_map {
    arena memory;
    problem problem;
    stored_results stored;
    axis axes[MAX_AXES_DRAWN];
    text cells, configs;
    uint64_t seen[MAX_LENGTHS * MAX_LENGTHS]; /* a hash for each of `configs` */
    size_t seen_count;
} served_map;

uint64_t served_map_key(const db_problem *p) {
    const char *parts[] = {p->space, p->fingerprint, p->device.name, p->device.arch, p->constants};
    uint64_t hash = hash_number(hash_number(p->device.backend, p->objective),
                                (uint64_t)p->device.compute_units);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = hash_string(hash, parts[i]);
    return hash;
}

static void add_length(axis *own, double length) {
    size_t at = 0;
    while (at < own->count && (double)own->lengths[at] < length)
        at++;
    if (!(length >= 1 && length <= 0x1p53) ||
        (at < own->count && (double)own->lengths[at] == length))
        return;
    memmove(own->lengths + at + 1, own->lengths + at, (own->count++ - at) * sizeof *own->lengths);
    own->lengths[at] = (int64_t)length;
}

/* Some tuned lengths, and others from an eighth of the least to four times the greatest. Every
 * other one of those is odd, since a rule may tell them apart. */
static void choose_lengths(const results *found, uint64_t key, int index, axis *out) {
    double least = INFINITY, greatest = 0;
    for (const result_problem *p = found->problems; p < found->problems + found->count; p++) {
        if (served_map_key(&p->stored) != key)
            continue;
        double length = cJSON_GetNumberValue(cJSON_GetArrayItem(p->size, index));
        least = fmin(least, length);
        greatest = fmax(greatest, length);
        if (out->count < MAX_TUNED_LENGTHS)
            add_length(out, length);
    }
    least = fmax(least / 8, 1);
    for (int i = 0; i < STEPS; i++) {
        double length = least * pow(4 * greatest / least, i / (STEPS - 1.0)),
               unit = exp2(floor(log2(length)) - 2);
        add_length(out, ceil(round(length / unit) * unit) + (i % 2 && length >= 8));
    }
}

static size_t index_of_config(served_map *m, const choice *chosen) {
    const space *s = m->problem.space;
    bool is_default = chosen->match == KERF_MATCH_DEFAULT;
    uint64_t hash = hash_number(config_hash(s, chosen->config), is_default);
    for (size_t i = 0; i < m->seen_count; i++)
        if (m->seen[i] == hash)
            return i;
    text described = {0};
    config_describe(s, chosen->config, &described);
    text_add(&described, is_default ? " (the default)" : "");
    text_add(&m->configs, m->seen_count ? "," : "");
    text_json_string(&m->configs, text_string(&described));
    m->configs.failed |= described.failed;
    text_free(&described);
    m->seen[m->seen_count] = hash;
    return m->seen_count++;
}

static bool add_cell(served_map *m, size_t across, size_t down, kerf_error *err) {
    problem p = m->problem;
    choice chosen = {0};
    kerf_error why = {0};
    for (size_t i = 0; i < p.space->sizes.count; i++)
        p.slots[SLOT_SIZES + i] = value_int(m->axes[i].lengths[i ? down : across]);
    text_add(&m->cells, m->cells.length ? "," : "");
    if (problem_finish(&p, &why) && choose(&m->stored, &p, NULL, CHOOSE_CURRENT, &chosen, &why) &&
        !chosen.failure)
        text_printf(&m->cells, "%zu", 2 * index_of_config(m, &chosen) + chosen.verified_here);
    else
        text_add(&m->cells, "null");
    recipe_free(&chosen.outline);
    return why.code != KERF_NO_MEMORY || fail_memory(err);
}

static void write_map(const served_map *m, const size_rule *rule, text *out) {
    const named_values *sizes = &m->problem.space->sizes;
    text_add(out, "{\"axes\":[");
    for (size_t i = 0; i < sizes->count; i++) {
        text_printf(out, "%s{\"name\":\"%s\",\"lengths\":[", i ? "," : "", sizes->items[i].name);
        for (size_t k = 0; k < m->axes[i].count; k++)
            text_printf(out, "%s%lld", k ? "," : "", (long long)m->axes[i].lengths[k]);
        text_add(out, "]}");
    }
    text_printf(out, "],\"configs\":[%s],\"cells\":[%s],\"rule\":", text_string(&m->configs),
                text_string(&m->cells));
    if (rule)
        rule_describe(rule, sizes, out);
    text_add(out, rule ? "}" : "null}");
    out->failed |= m->configs.failed || m->cells.failed;
}

static bool draw(served_map *m, const results *found, const db_problem *owner, text *out,
                 kerf_error *err) {
    size_t axes = m->problem.space->sizes.count;
    const size_rule *rule = NULL;
    bool ok = problem_restore(&m->problem, found->chosen->db, owner->constants, &m->memory, err) &&
              stored_rule(&m->stored, &owner->device, owner->constants, &rule, err);
    for (size_t i = 0; i < axes; i++)
        choose_lengths(found, served_map_key(owner), (int)i, &m->axes[i]);
    for (size_t down = 0; ok && down < (axes == 2 ? m->axes[1].count : 1); down++)
        for (size_t across = 0; ok && across < m->axes[0].count; across++)
            ok = add_cell(m, across, down, err);
    if (ok)
        write_map(m, rule, out);
    return ok;
}

bool served_map_write(const results *found, const result_problem *owner, text *out,
                      kerf_error *err) {
    const db_problem *p = &owner->stored;
    const char *spec = found->chosen->filter->space ? found->chosen->filter->space : p->space;
    int axes = cJSON_GetArraySize(owner->size);
    space *s = NULL;
    kerf_error ignored;
    if (owner->stale || owner->imported || axes < 1 || axes > MAX_AXES_DRAWN ||
        !find_space(spec, found->chosen->db, p->device.backend, p->objective, &s, &ignored) ||
        strcmp(s->fingerprint.string, p->fingerprint) != 0 || s->sizes.count != (size_t)axes) {
        text_add(out, "null");
        space_close(s);
        return true;
    }
    served_map m = {0};
    problem_init(&m.problem, s, &p->device);
    stored_results_init(&m.stored, found->chosen->db, s);
    bool ok = draw(&m, found, p, out, err);
    stored_results_free(&m.stored);
    text_free(&m.cells);
    text_free(&m.configs);
    arena_free(&m.memory);
    space_close(s);
    return ok;
}
