#include "cli/report/survey.h"

#include "base/hash.h"
#include "base/must.h"
#include "cli/export/describe.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_MESSAGE_BYTES = 1200 };

#define APPEND(s, items, count)                                                                    \
    ((items) = must(arena_grow(&(s)->memory, items, count, sizeof *(items))), &(items)[(count)++])

static const char *keep(survey *s, const char *string) {
    return must(arena_string(&s->memory, string));
}

static const char *keep_scratch(survey *s) {
    must_succeed(!s->scratch.failed);
    const char *kept = keep(s, text_string(&s->scratch));
    text_clear(&s->scratch);
    return kept;
}

static value_index index_of_value(survey *s, size_t parameter, const cJSON *item) {
    survey_parameter *p = &s->parameters[parameter];
    uint64_t seed = hash_number(parameter, (uint64_t)item->type);
    uint64_t key = cJSON_IsString(item)
                       ? hash_string(seed, item->valuestring)
                       : hash_bytes(seed, &item->valuedouble, sizeof item->valuedouble);
    survey_value *value = map_get(&s->known, key);
    if (value || p->value_count == MAX_VALUES)
        return value ? value->index : NO_VALUE;
    describe_value(&s->scratch, item);
    value = must(arena_array(&s->memory, 1, sizeof *value));
    *value = (survey_value){keep_scratch(s), cJSON_IsNumber(item) ? item->valuedouble : NAN,
                            (value_index)p->value_count};
    *APPEND(s, p->values, p->value_count) = value;
    must_succeed(map_put(&s->known, key, value));
    return value->index;
}

static const value_index *index_config(survey *s, const cJSON *config) {
    value_index *indices = must(arena_array(&s->memory, s->parameter_count, sizeof *indices));
    const cJSON *item = config->child; /* nearly always in the first trial's order */
    for (size_t i = 0; i < s->parameter_count; i++, item = item ? item->next : NULL) {
        if (!item || strcmp(item->string, s->parameters[i].name) != 0)
            item = json_get(config, s->parameters[i].name);
        indices[i] = item ? index_of_value(s, i, item) : NO_VALUE;
    }
    return indices;
}

/* Of the message's words, without those that hold a digit or stand for a number. */
static uint64_t cause_key(const db_trial *trial) {
    static const char gaps[] = " \t\n,:;()[]";
    uint64_t key = hash_number(MAX_PARAMETERS, trial->status);
    for (const char *word = trial->message; *(word += strspn(word, gaps));) {
        size_t length = strcspn(word, gaps);
        bool numeric =
            length == 3 && (!strncasecmp(word, "nan", 3) || !strncasecmp(word, "inf", 3));
        for (size_t i = 0; i < length; i++)
            numeric |= isdigit((unsigned char)word[i]) != 0;
        key = numeric ? key : hash_bytes(key, word, length);
        word += length;
    }
    return key;
}

static void note_failure(survey *s, const result_row *row) {
    const db_trial *trial = row->trial;
    uint64_t key = cause_key(trial);
    survey_cause *cause = map_get(&s->known, key);
    if (!cause) {
        describe_settings(&s->scratch, row->config);
        cause = must(arena_array(&s->memory, 1, sizeof *cause));
        *cause = (survey_cause){
            .status = trial->status,
            .message = must(arena_printf(&s->memory, "%.*s", MAX_MESSAGE_BYTES, trial->message)),
            .config = keep_scratch(s)};
        *APPEND(s, s->causes, s->cause_count) = cause;
        must_succeed(map_put(&s->known, key, cause));
    }
    cause->count++;
}

static void note_winner(survey *s, const result_row *row) {
    describe_settings(&s->scratch, row->config);
    s->winner = *row->trial;
    s->winner.config = keep_scratch(s);
    s->winner.message = "";
    s->winner.judge = (db_judge){.driver = keep(s, row->trial->judge.driver),
                                 .compiler = keep(s, row->trial->judge.compiler)};
}

static bool note_trial(void *context, const result_row *row) {
    survey *s = context;
    for (const cJSON *item = row->config->child;
         item && s->point_count == 0 && s->parameter_count < MAX_PARAMETERS; item = item->next)
        s->parameters[s->parameter_count++].name = keep(s, item->string);
    bool ok = row->trial->status == TRIAL_OK;
    if (!ok)
        note_failure(s, row);
    else if (s->ok_count++ == 0)
        note_winner(s, row);
    /* Times are drawn on a logarithmic scale. */
    survey_point point = {ok ? fmax(row->trial->time_ms, 1e-9) : NAN, row->trial->first_tried_at,
                          index_config(s, row->config)};
    *APPEND(s, s->points, s->point_count) = point;
    return true;
}

static int by_frequency(const void *left, const void *right) {
    const survey_cause *a = *(survey_cause *const *)left, *b = *(survey_cause *const *)right;
    return a->count != b->count ? (a->count < b->count ? 1 : -1) : strcmp(a->config, b->config);
}

bool survey_take(const results *found, const result_problem *owner, survey *out, kerf_error *err) {
    *out = (survey){0};
    if (!results_each_trial(found, owner, note_trial, out, err))
        return false;
    if (out->causes)
        qsort(out->causes, out->cause_count, sizeof *out->causes, by_frequency);
    return true;
}

void survey_free(survey *s) {
    arena_free(&s->memory);
    map_free(&s->known);
    text_free(&s->scratch);
}
