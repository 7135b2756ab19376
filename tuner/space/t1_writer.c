#include "tuner/space/t1_writer.h"

#include <math.h>
#include <string.h>

const cJSON *t1_get(const cJSON *object, const char *key) {
    const cJSON *member = json_get(object, key);
    return cJSON_IsNull(member) ? NULL : member;
}

bool t1_list(t1_writer *w, const cJSON *object, const char *key, const cJSON **first) {
    const cJSON *list = t1_get(object, key);
    *first = list ? list->child : NULL;
    return !list || cJSON_IsArray(list) || fail_input(w->err, "%s: expected a list, [...]", key);
}

bool t1_string(t1_writer *w, const cJSON *object, const char *key, const char **out) {
    return (*out = json_string(object, key, NULL)) ||
           fail_input(w->err, "\"%s\" is missing, or is no string", key);
}

bool t1_choice(t1_writer *w, const cJSON *object, const char *key, const char *const *names,
               size_t count, int *out) {
    const char *word;
    if (!t1_get(object, key))
        return true;
    if (!t1_string(w, object, key, &word))
        return false;
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(word, names[i]) == 0) {
            *out = (int)i;
            return true;
        }
    error_set(w->err, KERF_BAD_INPUT, "%s: \"%.100s\" is not supported", key, word);
    error_suggest(w->err, word, names, count);
    return false;
}

bool t1_expression(t1_writer *w, const cJSON *json, const char *key, text *out) {
    if (json && cJSON_IsString(json))
        text_printf(out, "(%s)", json->valuestring);
    else if (json && cJSON_IsNumber(json) && isfinite(json->valuedouble))
        text_add(out, number_text(json->valuedouble).string);
    else
        return fail_input(w->err, "%s: expected a number, or an expression in a string", key);
    return true;
}

void t1_quote(text *out, text *piece) {
    text_json_string(out, text_string(piece));
    out->failed |= piece->failed;
    text_free(piece);
}

void t1_close(text *out, const char *closing) {
    if (out->length && out->data[out->length - 1] == ',')
        out->data[--out->length] = '\0';
    text_printf(out, "%s,", closing);
}
