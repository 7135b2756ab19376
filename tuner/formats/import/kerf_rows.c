/* The rows of `kerf export --format json`. */
#include "tuner/formats/import/dialect.h"

static bool read_entry(const cJSON *header, const cJSON *json, entry *out, kerf_error *err) {
    (void)header;
    double samples = positive_member(json, "samples");
    out->labels = json;
    out->trial = (recorded_trial){.message = json_string(json, "message", ""),
                                  .time_ms = time_in(json_get(json, "time_ms")),
                                  .compile_ms = positive_member(json, "compile_ms"),
                                  .samples = samples < INT32_MAX ? (int64_t)samples : 0};
    return read_status(json, "status", TRIAL_STATUS_NAMES, &out->trial.status, err) &&
           entry_add_values(out, json, "config", err);
}

const dialect KERF_DIALECT = {
    .name = "kerf", .list_key = "rows", .date_key = "measured_at", .read_entry = read_entry};
