/* A Kernel Tuner cache: always every trial, since that is what a cache is for. */
#include "base/hash.h"
#include "base/map.h"
#include "tuner/formats/as_text.h"
#include "tuner/formats/export/single_problem.h"
#include "tuner/formats/import/dialect.h"
#include "tuner/formats/spellings.h"
#include "tuner/space/space.h"

#include <stdlib.h>
#include <string.h>

typedef struct cache_writer {
    const result_problem *owner;
    cJSON *definition; /* of the space; NULL for imported results */
    cJSON *values;     /* each parameter's list, in the order of the cache's keys */
    cJSON *spellings;  /* or NULL */
    map seen_values;
    text scratch;
    size_t noted; /* trials */
    bool mixed;   /* the trials do not all have the same parameters */
    bool out_of_memory;
} cache_writer;

/* False when memory runs out. */
static bool note_value(cache_writer *w, const cJSON *item) {
    cJSON *list = json_get(w->values, item->string);
    w->mixed |= !list && w->noted > 0;
    list = list ? list : cJSON_AddArrayToObject(w->values, item->string);
    text_clear(&w->scratch);
    json_write(&w->scratch, item);
    if (!list || w->scratch.failed)
        return false;
    uint64_t hash = hash_string(hash_string(0, item->string), text_string(&w->scratch));
    return map_get(&w->seen_values, hash) ||
           (map_put(&w->seen_values, hash, list) &&
            cJSON_AddItemToArray(list, cJSON_Duplicate(item, true)));
}

static bool note_values(void *context, const result_row *row) {
    cache_writer *w = context;
    for (const cJSON *item = row->config->child; item; item = item->next)
        w->out_of_memory |= !note_value(w, item);
    w->mixed |= cJSON_GetArraySize(row->config) != cJSON_GetArraySize(w->values);
    w->noted++;
    return !w->mixed && !w->out_of_memory;
}

static int compare_values(const void *first, const void *second) {
    const cJSON *a = *(cJSON *const *)first, *b = *(cJSON *const *)second;
    if (cJSON_IsString(a) && cJSON_IsString(b))
        return strcmp(a->valuestring, b->valuestring);
    if (a->type != b->type)
        return a->type - b->type;
    return (a->valuedouble > b->valuedouble) - (a->valuedouble < b->valuedouble);
}

/* Kernel Tuner's strategies take values that are next to each other in a list to be alike. */
static bool sort_values(cJSON *list) {
    size_t count = (size_t)cJSON_GetArraySize(list);
    cJSON **items = calloc(count, sizeof *items);
    if (!items)
        return false;
    for (size_t i = 0; i < count; i++)
        items[i] = cJSON_DetachItemFromArray(list, 0);
    qsort(items, count, sizeof *items, compare_values);
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(list, items[i]);
    free(items);
    return true;
}

/* Kernel Tuner refuses a cache whose parameters are in another order than its script's, and the
 * space's order is the likeliest. */
static bool order_parameters(cache_writer *w) {
    const cJSON *declared = json_get(w->definition, "parameters");
    for (const cJSON *name = declared ? declared->child : NULL; name; name = name->next) {
        cJSON *list = json_get(w->values, name->string);
        if (list)
            cJSON_AddItemToArray(w->values, cJSON_DetachItemViaPointer(w->values, list));
    }
    for (cJSON *list = w->values->child; list; list = list->next)
        if (!sort_values(list))
            return false;
    return true;
}

static bool find_definition(void *context, const db_space *stored) {
    cache_writer *w = context;
    const db_problem *p = &w->owner->stored;
    if (stored->backend != p->device.backend || strcmp(stored->fingerprint, p->fingerprint) != 0)
        return true;
    kerf_error unread;
    cJSON *bundle = json_parse(stored->bundle, strlen(stored->bundle), &unread);
    w->out_of_memory |= !bundle && unread.code == KERF_NO_MEMORY;
    w->definition = cJSON_DetachItemFromObjectCaseSensitive(bundle, "definition");
    cJSON_Delete(bundle);
    return false;
}

/* The kernel of a space with one step, and else the space's name. */
static const char *kernel_name(const cache_writer *w) {
    const cJSON *steps = json_get(w->definition, "launches");
    return json_string(cJSON_GetArraySize(steps) == 1 ? steps->child : NULL, "kernel",
                       w->owner->stored.space);
}

/* A space's file has them all. Its stored definition has lost the point of a 1.0. */
static bool find_spellings(cache_writer *w, const char *space_path, kerf_error *err) {
    text json = {0}, spelt = {0};
    bool ok = true;
    if (w->owner->imported)
        text_add(&spelt, w->owner->stored.spellings);
    else if (space_path && file_exists(space_path))
        ok = file_read(space_path, SPACE_MAX_BYTES, &json, err);
    else
        json_write(&json, w->definition);
    spellings_of_space(text_string(&json), &spelt);
    ok = ok && ((!json.failed && !spelt.failed) || fail_memory(err));
    if (ok && spelt.length > 0) {
        w->spellings = json_parse(spelt.data, spelt.length, err);
        ok = w->spellings != NULL;
    }
    text_free(&json);
    text_free(&spelt);
    return ok;
}

static void write_value_lists(const cache_writer *w, text *out) {
    text_add(out, "{");
    for (const cJSON *list = w->values->child; list; list = list->next) {
        text_json_string(out, list->string);
        text_add(out, ":[");
        for (const cJSON *item = list->child; item; item = item->next) {
            spell_as_json(out, w->spellings, list->string, item);
            text_add(out, item->next ? "," : "");
        }
        text_add(out, list->next ? "]," : "]");
    }
    text_add(out, "}");
}

static void write_header(cache_writer *w) {
    text *out = &w->scratch;
    text_clear(out);
    text_add(out, "{\"device_name\":");
    text_json_string(out, w->owner->stored.device.name);
    text_add(out, ",\n\"kernel_name\":");
    text_json_string(out, kernel_name(w));
    text_add(out, w->owner->size->child ? ",\n\"problem_size\":[" : ",\n\"problem_size\":[1");
    for (const cJSON *extent = w->owner->size->child; extent; extent = extent->next) {
        json_write(out, extent);
        text_add(out, extent->next ? "," : "");
    }
    text_add(out, "],\n\"tune_params_keys\":[");
    for (const cJSON *list = w->values->child; list; list = list->next) {
        text_json_string(out, list->string);
        text_add(out, list->next ? "," : "");
    }
    text_add(out, "],\n\"tune_params\":");
    write_value_lists(w, out);
    text_add(out, ",\n\"objective\":\"time\",\n");
    write_kerf_labels(out, w->owner);
    text_add(out, ",\n\"cache\":{");
}

static void write_key_and_values(cache_writer *w, const cJSON *config, text *line) {
    text *key = &w->scratch;
    text_clear(key);
    for (const cJSON *list = w->values->child; list; list = list->next) {
        spell_as_python(key, w->spellings, list->string, json_get(config, list->string));
        text_add(key, list->next ? "," : "");
    }
    line->failed |= key->failed;
    text_json_string(line, text_string(key));
    text_add(line, ":{");
    for (const cJSON *list = w->values->child; list; list = list->next) {
        text_json_string(line, list->string);
        text_add(line, ":");
        spell_as_json(line, w->spellings, list->string, json_get(config, list->string));
        text_add(line, ",");
    }
}

static void write_entry(void *context, const result_row *row, text *line) {
    const db_trial *trial = row->trial;
    bool ok = trial->status == TRIAL_OK;
    text_add(line, "\n");
    write_key_and_values(context, row->config, line);
    /* Older versions look for a failure under "time", and newer ones under "__error__". */
    const char *failure =
        trial->status == TRIAL_COMPILE_ERROR ? "CompilationFailedConfig" : "RuntimeFailedConfig";
    short_text time = number_text(trial->time_ms);
    /* Kernel Tuner passes over a time that Python reads as an integer. */
    const char *point = strpbrk(time.string, ".e") ? "" : ".0";
    if (ok)
        text_printf(line, "\"time\":%s%s,\"times\":[%s]", time.string, point, time.string);
    else
        text_printf(line, "\"time\":\"%s\",\"__error__\":\"%s\"", failure, failure);
    write_cost(line, "compile_time", trial->compile_ms);
    write_cost(line, "benchmark_time", trial->time_ms * (double)trial->samples);
    text_printf(line,
                ",\"verification_time\":0,\"strategy_time\":0,\"framework_time\":0,"
                "\"timestamp\":\"%s\"}",
                date_text(trial->measured_at).string);
}

static bool write_cache(cache_writer *w, const export_job *job, kerf_error *err) {
    const results *found = job->found;
    if (!db_each_space(found->chosen->db, w->owner->stored.space, find_definition, w, err) ||
        !results_each_trial(found, w->owner, note_values, w, err))
        return false;
    if (w->out_of_memory)
        return fail_memory(err);
    for (const cJSON *list = w->values->child; list; list = list->next)
        if (!kernel_tuner_check_name(list->string, err))
            return false;
    if (w->mixed)
        return fail_input(err, "these trials do not all have the same parameters, which a Kernel "
                               "Tuner cache needs; use `format` t4");
    if (!order_parameters(w))
        return fail_memory(err);
    if (!find_spellings(w, found->chosen->filter->space, err))
        return false;
    write_header(w);
    bool ok = export_flush(job, &w->scratch, err) && export_rows(job, ",", write_entry, w, err);
    fputs("}\n}", job->out); /* by these three bytes Kernel Tuner knows a finished file */
    return ok;
}

bool export_kernel_tuner(const export_job *job, kerf_error *err) {
    results one;
    if (!single_problem(job, &one, err))
        return false;
    export_job every_trial = {&one, true, job->out};
    cache_writer w = {.owner = one.problems, .values = cJSON_CreateObject()};
    bool ok = w.values ? write_cache(&w, &every_trial, err) : fail_memory(err);
    cJSON_Delete(w.definition);
    cJSON_Delete(w.values);
    cJSON_Delete(w.spellings);
    map_free(&w.seen_values);
    text_free(&w.scratch);
    return ok;
}
