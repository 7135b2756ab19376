/* kerf_answer_json() */
#include "base/call.h"
#include "tuner/api/answer.h"

#include <math.h>
#include <stdio.h>

static void write_flag(text *out, const char *key, bool is_set) {
    text_printf(out, ",\"%s\":%s", key, is_set ? "true" : "false");
}

static void write_string(text *out, const char *key, const char *string) {
    text_printf(out, ",\"%s\":", key);
    if (string)
        text_json_string(out, string);
    else
        text_add(out, "null");
}

static void write_values(text *out, const char *key, value_list values) {
    text_printf(out, ",\"%s\":{", key);
    for (size_t i = 0; i < values.count; i++) {
        const kerf_value *v = &values.items[i];
        text_printf(out, "%s\"%s\":", i ? "," : "", v->name);
        if (isnan(v->number))
            text_json_string(out, v->text);
        else
            text_add(out, v->text);
    }
    text_add(out, "}");
}

static void write_axes(text *out, const char *key, const uint64_t axes[3]) {
    text_printf(out, ",\"%s\":[%llu,%llu,%llu]", key, (unsigned long long)axes[0],
                (unsigned long long)axes[1], (unsigned long long)axes[2]);
}

static void write_launches(text *out, const kerf_answer *a) {
    text_add(out, ",\"launches\":[");
    for (size_t i = 0; i < a->launch_count; i++) {
        const kerf_launch *own = &a->launches[i];
        text_add(out, i ? ",{\"kernel\":" : "{\"kernel\":");
        text_json_string(out, own->kernel);
        write_axes(out, "grid", own->grid);
        write_axes(out, "block", own->block);
        text_printf(out, ",\"shared_bytes\":%llu}", (unsigned long long)own->shared_bytes);
    }
    text_add(out, "]");
}

static void write_evidence(text *out, const kerf_answer *a) {
    write_flag(out, "verified_here", a->verified_here);
    text_add(out, a->has_range ? ",\"verified_range\":{" : ",\"verified_range\":null");
    for (size_t i = 0; a->has_range && i < a->size.count; i++)
        text_printf(out, "%s\"%s\":[%lld,%lld]", i ? "," : "", a->size.items[i].name,
                    (long long)a->verified_range.least[i],
                    (long long)a->verified_range.greatest[i]);
    text_add(out, a->has_range ? "}" : "");
    write_flag(out, "confirmed", a->confirmed);
    write_string(out, "unchecked", a->unchecked);
    text_printf(out, ",\"ties\":[%s]", a->ties);
    write_flag(out, "failed", a->failure != NULL);
    write_string(out, "failure", a->failure);
}

static void write_answer(text *out, const kerf_answer *a) {
    text_printf(out, "{\"match\":\"%s\"", MATCH_NAMES[a->match]);
    write_flag(out, "stale", a->standing == KERF_STALE);
    write_flag(out, "imported", a->standing == KERF_IMPORTED);
    write_flag(out, "carried", a->carried);
    write_string(out, "reason", a->reason);
    write_string(out, "device", a->device);
    write_string(out, "backend", a->backend);
    write_values(out, "config", a->parameters);
    write_values(out, "constants", a->constants);
    write_values(out, "size", a->size);
    text_add(out, ",\"time_ms\":");
    json_write_number(out, a->time_ms);
    if (a->match == KERF_MATCH_DEFAULT)
        text_add(out, ",\"tuned_size\":null");
    else
        write_values(out, "tuned_size", a->tuned_size);
    write_launches(out, a);
    write_evidence(out, a);
    text_add(out, "}");
}

size_t kerf_answer_json(const kerf_answer *answer, char *json, size_t capacity) {
    api_call call;
    call_begin(&call);
    text out = {0};
    write_answer(&out, answer);
    size_t length = out.failed ? 0 : out.length;
    if (capacity > 0)
        snprintf(json, capacity, "%s", length ? out.data : "");
    text_free(&out);
    call_end(&call, true, NULL);
    return length;
}
