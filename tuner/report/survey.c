#include "tuner/report/survey.h"

#include "base/hash.h"
#include "tuner/formats/as_text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_MESSAGE_BYTES = 1200 };

/* Notes a failed allocation, after which the survey is thrown away. */
static void *checked(survey *s, void *allocation) {
    s->out_of_memory |= !allocation;
    return allocation;
}

static const char *keep(survey *s, const char *string) {
    const char *kept = checked(s, arena_string(&s->memory, string));
    return kept ? kept : "";
}

static const char *keep_scratch(survey *s) {
    s->out_of_memory |= s->scratch.failed;
    const char *kept = keep(s, text_string(&s->scratch));
    text_clear(&s->scratch);
    return kept;
}

static const char *keep_message(survey *s, const char *message) {
    text_printf(&s->scratch, "%.*s", MAX_MESSAGE_BYTES, message);
    return keep_scratch(s);
}

static value_index index_of_value(survey *s, size_t parameter, const cJSON *item) {
    survey_parameter *p = &s->parameters[parameter];
    uint64_t seed = hash_number(parameter, (uint64_t)item->type);
    uint64_t key = cJSON_IsString(item)
                       ? hash_string(seed, item->valuestring)
                       : hash_bytes(seed, &item->valuedouble, sizeof item->valuedouble);
    survey_value *met = map_get(&s->known, key);
    if (met || p->value_count == MAX_VALUES)
        return met ? met->index : NO_VALUE;
    describe_value(&s->scratch, item);
    survey_value fresh = {keep_scratch(s), cJSON_IsNumber(item) ? item->valuedouble : NAN,
                          (value_index)p->value_count};
    met = checked(s, arena_copy(&s->memory, &fresh, sizeof fresh));
    p->values = checked(s, arena_grow(&s->memory, p->values, p->value_count, sizeof met));
    if (!met || !p->values)
        return NO_VALUE;
    p->values[p->value_count++] = met;
    s->out_of_memory |= !map_put(&s->known, key, met);
    return met->index;
}

static const value_index *index_config(survey *s, const cJSON *config) {
    value_index *indices = checked(s, arena_array(&s->memory, s->parameter_count, sizeof *indices));
    if (!indices)
        return NULL;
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
        survey_cause fresh = {.status = trial->status, .config = keep_scratch(s)};
        fresh.message = keep_message(s, trial->message);
        cause = checked(s, arena_copy(&s->memory, &fresh, sizeof fresh));
        s->causes = checked(s, arena_grow(&s->memory, s->causes, s->cause_count, sizeof cause));
        if (!cause || !s->causes)
            return;
        s->causes[s->cause_count++] = cause;
        s->out_of_memory |= !map_put(&s->known, key, cause);
    }
    cause->count++;
}

static void note_winner(survey *s, const result_row *row) {
    const db_trial *trial = row->trial;
    s->winner = (survey_winner){.trial = *trial,
                                .stored_config = keep(s, trial->config),
                                .driver = keep(s, trial->judge.driver),
                                .compiler = keep(s, trial->judge.compiler),
                                .veto = keep_message(s, row->veto),
                                .unchecked = keep_message(s, trial->unchecked),
                                .ties = row->ties,
                                .tied_with_default = row->tied_with_default,
                                .stale = row->stale};
    describe_settings(&s->scratch, row->config);
    s->winner.config = keep_scratch(s);
    describe_range(&s->scratch, row->verified_range);
    s->winner.verified_range = keep_scratch(s);
}

static bool add_point(survey *s, const result_row *row) {
    bool ok = row->trial->status == TRIAL_OK;
    /* Times are drawn on a logarithmic scale. */
    survey_point point = {ok ? fmax(row->trial->time_ms, 1e-9) : NAN, row->trial->first_tried_at,
                          index_config(s, row->config)};
    s->points = checked(s, arena_grow(&s->memory, s->points, s->point_count, sizeof point));
    if (!s->points)
        return false;
    s->points[s->point_count++] = point;
    if (ok) {
        s->points[s->point_count - 1] = s->points[s->ok_count];
        s->points[s->ok_count++] = point;
    }
    return !s->out_of_memory;
}

/* The first in the ranking names the parameters, and is the winner if it passed. */
static bool note_first(void *context, const result_row *row) {
    survey *s = context;
    for (const cJSON *item = row->config->child; item && s->parameter_count < MAX_PARAMETERS;
         item = item->next)
        s->parameters[s->parameter_count++].name = keep(s, item->string);
    if (row->trial->status == TRIAL_OK) {
        note_winner(s, row);
        add_point(s, row);
    }
    return false;
}

static bool note_trial(void *context, const result_row *row) {
    survey *s = context;
    const char *winner = s->winner.stored_config;
    if (row->trial->status != TRIAL_OK)
        note_failure(s, row);
    else if (!winner || strcmp(row->trial->config, winner) == 0)
        return true;
    return add_point(s, row);
}

static int by_frequency(const void *left, const void *right) {
    const survey_cause *a = *(survey_cause *const *)left, *b = *(survey_cause *const *)right;
    if (a->count != b->count)
        return a->count < b->count ? 1 : -1;
    return strcmp(a->config, b->config);
}

bool survey_take(const results *found, const result_problem *owner, survey *out, kerf_error *err) {
    *out = (survey){0};
    if (!results_each_trial(found, owner, note_first, out, err) ||
        (!out->out_of_memory && !results_each_trial_unranked(found, owner, note_trial, out, err)))
        return false;
    if (out->out_of_memory)
        return fail_memory(err);
    if (out->causes)
        qsort(out->causes, out->cause_count, sizeof *out->causes, by_frequency);
    return true;
}

void survey_free(survey *s) {
    arena_free(&s->memory);
    map_free(&s->known);
    text_free(&s->scratch);
}
