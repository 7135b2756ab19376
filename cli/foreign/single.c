#include "cli/foreign/single.h"

#include <math.h>

const result_problem *single_problem(const export_job *job, kerf_error *err) {
    const result_problem *chosen = NULL;
    size_t count = 0;
    for (size_t i = 0; i < job->found->count; i++)
        if (!job->found->problems[i].outranked) {
            chosen = &job->found->problems[i];
            count++;
        }
    if (count == 0)
        error_set(err, KERF_BAD_INPUT, "there are no results to write in this format");
    if (count > 1)
        error_set(err, KERF_BAD_INPUT,
                  "this format holds one space, device and size, but %zu are selected; narrow them "
                  "with SPACE, --device, --backend, --size, --set or --objective",
                  count);
    return count == 1 ? chosen : NULL;
}

void write_kerf_labels(text *out, const result_problem *owner) {
    const db_problem *p = &owner->stored;
    text_add(out, "\"kerf\":{\"space\":");
    text_json_string(out, p->space);
    text_add(out, ",\"device\":");
    text_json_string(out, p->device.name);
    text_printf(out, ",\"backend\":\"%s\",\"objective\":\"%s\",\"constants\":",
                BACKEND_NAMES[p->device.backend], OBJECTIVE_NAMES[p->objective]);
    json_write(out, owner->constants);
    text_add(out, ",\"size\":");
    json_write(out, owner->size);
    text_add(out, "}");
}

void write_cost(text *out, const char *name, double ms) {
    text_printf(out, ",\"%s\":%s", name, number_text(isfinite(ms) ? ms : 0).string);
}
