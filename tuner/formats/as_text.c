#include "tuner/formats/as_text.h"

#include <time.h>

void describe_value(text *out, const cJSON *item) {
    if (cJSON_IsString(item))
        text_add(out, item->valuestring);
    else
        json_write(out, item);
}

void describe_size(text *out, const cJSON *size) {
    for (const cJSON *item = size->child; item; item = item->next) {
        describe_value(out, item);
        text_add(out, item->next ? "x" : "");
    }
}

void describe_settings(text *out, const cJSON *object) {
    for (const cJSON *item = object->child; item; item = item->next) {
        text_add(out, item->string);
        text_add(out, "=");
        describe_value(out, item);
        text_add(out, item->next ? " " : "");
    }
}

void describe_range(text *out, const cJSON *range) {
    for (int end = 0; range && range->child && end < 2; end++) {
        text_add(out, end ? ".." : "");
        for (const cJSON *axis = range->child; axis; axis = axis->next) {
            json_write(out, cJSON_GetArrayItem(axis, end));
            text_add(out, axis->next ? "x" : "");
        }
    }
}

void describe_key(text *out, const db_problem *p) {
    text_add(out, "\"space\":");
    text_json_string(out, p->space);
    text_add(out, ",\"device\":");
    text_json_string(out, p->device.name);
    text_printf(out, ",\"backend\":\"%s\",\"objective\":\"%s\",\"size\":%s,\"constants\":%s",
                BACKEND_NAMES[p->device.backend], OBJECTIVE_NAMES[p->objective], p->size,
                p->constants);
}

short_text date_text(double unix_seconds) {
    short_text out = {""};
    struct tm date;
    if (unix_seconds > 0 && unix_seconds < 1e11 && gmtime_r(&(time_t){(time_t)unix_seconds}, &date))
        strftime(out.string, sizeof out.string, "%FT%TZ", &date);
    return out;
}
