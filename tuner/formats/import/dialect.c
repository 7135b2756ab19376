#include "tuner/formats/import/dialect.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool entry_add_value(entry *out, const cJSON *member, kerf_error *err) {
    if (out->value_count == MAX_PARAMETERS)
        return fail_input(err, "more parameters than the limit of %d", MAX_PARAMETERS);
    out->values[out->value_count++] = member;
    return true;
}

bool entry_add_values(entry *out, const cJSON *json, const char *key, kerf_error *err) {
    const cJSON *object = json_get(json, key);
    if (!object || !cJSON_IsObject(object))
        return fail_input(err, "\"%s\" must be an object of parameters and their values", key);
    for (const cJSON *member = object->child; member; member = member->next)
        if (!entry_add_value(out, member, err))
            return false;
    return true;
}

bool read_status(const cJSON *json, const char *key, const char *const words[TRIAL_STATUS_COUNT],
                 trial_status *out, kerf_error *err) {
    const char *word = json_string(json, key, "");
    int status = name_index(word, words, TRIAL_STATUS_COUNT);
    if (status < 0) {
        error_set(err, KERF_BAD_INPUT, "unknown \"%s\" \"%s\"", key, word);
        error_suggest(err, word, words, TRIAL_STATUS_COUNT);
        return false;
    }
    *out = (trial_status)status;
    return true;
}

double number_in(const cJSON *item) {
    const char *string = cJSON_GetStringValue(item);
    if (!string)
        return cJSON_GetNumberValue(item);
    char *end;
    double number = strtod(string, &end);
    return end > string && !*end && !string[strspn(string, "+-.0123456789eE")] ? number : NAN;
}

double time_in(const cJSON *item) {
    return item ? number_in(item) : NO_TIME;
}

double positive_member(const cJSON *object, const char *key) {
    double number = number_in(json_get(object, key));
    return isfinite(number) && number > 0 ? number : 0;
}

static int compare_names(const void *a, const void *b) {
    return strcmp((*(const cJSON *const *)a)->string, (*(const cJSON *const *)b)->string);
}

/* kerf's values are numbers or strings: a truth value becomes 1 or 0, and a list its JSON text. */
static void write_value(text *out, const cJSON *value, const dialect *format) {
    double number = cJSON_IsBool(value) ? cJSON_IsTrue(value) : cJSON_GetNumberValue(value);
    if (cJSON_IsString(value) && format->numbers_may_be_strings)
        number = number_in(value);
    if (isfinite(number)) {
        json_write_number(out, number);
    } else if (cJSON_IsString(value)) {
        text_json_string(out, value->valuestring);
    } else {
        text spelled = {0};
        json_write(&spelled, value);
        text_json_string(out, text_string(&spelled));
        out->failed |= spelled.failed;
        text_free(&spelled);
    }
}

bool entry_write_config(entry *in, const dialect *format, text *out, kerf_error *err) {
    qsort(in->values, in->value_count, sizeof *in->values, compare_names);
    text_add(out, "{");
    for (size_t i = 0; i < in->value_count; i++) {
        const char *name = in->values[i]->string;
        if (i > 0 && in->values[i - 1] == in->values[i])
            return fail_input(err, "the parameter \"%s\" is listed twice", name);
        text_add(out, i ? "," : "");
        text_json_string(out, name);
        text_add(out, ":");
        write_value(out, in->values[i], format);
    }
    text_add(out, "}");
    return true;
}
