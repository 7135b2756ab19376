/* Kernel Tuner's cache files. */
#include "base/must.h"
#include "cli/foreign/dialect.h"

#include <string.h>

/* What early versions stored as a failure's time. */
static const double FAILED_TIME = 1e20;

static const struct {
    const char *name;
    trial_status status;
} FAILURES[] = {{"CompilationFailedConfig", TRIAL_COMPILE_ERROR},
                {"RuntimeFailedConfig", TRIAL_LAUNCH_ERROR},
                {"InvalidConfig", TRIAL_LAUNCH_ERROR},
                {"ErrorConfig", TRIAL_LAUNCH_ERROR}};

static void add_label(cJSON *labels, const char *name, const cJSON *value) {
    if (value && !json_get(labels, name))
        cJSON_AddItemToObject(labels, name, must(cJSON_Duplicate(value, true)));
}

/* Gathers the key's fields under "kerf", where an export has already put those it alone knows. */
static bool read_header(cJSON *header, recording *out, kerf_error *err) {
    if (!cJSON_IsArray(json_get(header, "tune_params_keys")))
        return fail_input(err, "a Kernel Tuner cache needs the list \"tune_params_keys\"");
    const char *objective = json_string(header, "objective", "time");
    if (strcmp(objective, "time") != 0)
        out->other_objective = must(arena_string(&out->memory, objective));

    if (!json_get(header, "kerf"))
        must(cJSON_AddObjectToObject(header, "kerf"));
    cJSON *labels = json_get(header, "kerf");
    if (!cJSON_IsObject(labels))
        return fail_input(err, "\"kerf\" must be an object");
    add_label(labels, "space", json_get(header, "kernel_name"));
    add_label(labels, "device", json_get(header, "device_name"));
    add_label(labels, "size", json_get(header, "problem_size"));
    return true;
}

/* A failure's name stands under "__error__" or, in older files, under the objective. */
static void read_failure(const cJSON *json, recorded_trial *out) {
    for (const cJSON *member = json->child; member; member = member->next)
        for (size_t i = 0; cJSON_IsString(member) && i < COUNT_OF(FAILURES); i++)
            if (strcmp(member->valuestring, FAILURES[i].name) == 0) {
                out->status = FAILURES[i].status;
                out->message = FAILURES[i].name;
            }
    if (out->status == TRIAL_OK && out->time_ms >= FAILED_TIME) {
        out->status = TRIAL_LAUNCH_ERROR;
        out->message = "ErrorConfig";
    }
}

static bool read_entry(const cJSON *header, const cJSON *json, entry *out, kerf_error *err) {
    for (const cJSON *name = json_get(header, "tune_params_keys")->child; name; name = name->next) {
        if (!cJSON_IsString(name))
            return fail_input(err, "\"tune_params_keys\" must be a list of names");
        const cJSON *value = json_get(json, name->valuestring);
        if (!value)
            return fail_input(err, "this entry lacks the parameter \"%s\"", name->valuestring);
        if (!entry_add_value(out, value, err))
            return false;
    }
    out->labels = json_get(header, "kerf");
    out->trial = (recorded_trial){.time_ms = positive_member(json, "time"),
                                  .compile_ms = positive_member(json, "compile_time"),
                                  .benchmark_ms = positive_member(json, "benchmark_time"),
                                  .samples = cJSON_GetArraySize(json_get(json, "times"))};
    read_failure(json, &out->trial);
    return true;
}

const dialect KERNEL_TUNER_DIALECT = {.name = "kernel-tuner",
                                      .list_key = "cache",
                                      .date_key = "timestamp",
                                      .read_header = read_header,
                                      .read_entry = read_entry};
