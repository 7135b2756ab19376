#include "tuner/space/config.h"

#include "base/hash.h"
#include "base/json.h"

void config_write_json(const space *s, const value_index *config, text *out) {
    size_t order[MAX_PARAMETERS];
    for (size_t i = 0; i < s->parameter_count; i++) {
        size_t at = i;
        for (; at && strcmp(s->parameters[order[at - 1]].name, s->parameters[i].name) > 0; at--)
            order[at] = order[at - 1];
        order[at] = i;
    }
    text_add(out, "{");
    for (size_t i = 0; i < s->parameter_count; i++) {
        const parameter *p = &s->parameters[order[i]];
        text_printf(out, "%s\"%s\":", i ? "," : "", p->name);
        value_write_json(out, p->values[config[order[i]]]);
    }
    text_add(out, "}");
}

void config_describe(const space *s, const value_index *config, text *out) {
    short_text digits;
    for (size_t i = 0; i < s->parameter_count; i++)
        text_printf(out, "%s%s=%s", i ? " " : "", s->parameters[i].name,
                    value_text(s->parameters[i].values[config[i]], &digits));
}

bool config_read_json(const space *s, const char *json, value_index *config, bool *whole,
                      kerf_error *err) {
    cJSON *root = json_parse(json, strlen(json), err);
    if (!root && err->code == KERF_NO_MEMORY)
        return false;
    *whole = root && (size_t)cJSON_GetArraySize(root) == s->parameter_count;
    for (size_t i = 0; i < s->parameter_count; i++) {
        const cJSON *item = json_get(root, s->parameters[i].name);
        value v = cJSON_IsString(item) ? value_string(item->valuestring)
                                       : value_from_number(cJSON_GetNumberValue(item));
        config[i] = item ? parameter_find(&s->parameters[i], v) : NO_VALUE;
        *whole &= config[i] != NO_VALUE;
    }
    cJSON_Delete(root);
    return true;
}

bool config_adopt(const space *s, const char *json, value_index *config, bool *is_listed,
                  kerf_error *err) {
    cJSON *root = json_parse(json, strlen(json), err);
    bool ok =
        (root || err->code != KERF_NO_MEMORY) && config_read_json(s, json, config, is_listed, err);
    *is_listed = ok && root;
    for (size_t i = 0; ok && i < s->parameter_count; i++) {
        if (!json_get(root, s->parameters[i].name))
            config[i] = s->default_config[i];
        *is_listed &= config[i] != NO_VALUE;
    }
    cJSON_Delete(root);
    return ok;
}

uint64_t config_hash(const space *s, const value_index *config) {
    return hash_bytes(0, config, s->parameter_count * sizeof *config);
}
