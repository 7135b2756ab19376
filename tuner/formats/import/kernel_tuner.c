/* Kernel Tuner's cache files. */
#include "tuner/formats/import/dialect.h"

#include <math.h>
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

bool kernel_tuner_check_name(const char *name, kerf_error *err) {
    static const char *const reserved[] = {
        "time",          "times",          "compile_time", "benchmark_time", "verification_time",
        "strategy_time", "framework_time", "timestamp",    "__error__"};
    return name_index(name, reserved, COUNT_OF(reserved)) < 0 ||
           fail_input(
               err,
               "a Kernel Tuner cache keeps a measurement under \"%s\", so it cannot hold a parameter of that name; rename it, or use T4",
               name);
}

/* False when memory runs out. */
static bool add_label(cJSON *labels, const char *name, const cJSON *value) {
    if (!value || json_get(labels, name))
        return true;
    cJSON *copy = cJSON_Duplicate(value, true);
    bool added = cJSON_AddItemToObject(labels, name, copy);
    if (!added)
        cJSON_Delete(copy);
    return added;
}

/* The objective is a name, or from version 1.5 on a list of them. */
static bool read_objective(const cJSON *objective, recording *out) {
    bool listed = objective && cJSON_IsArray(objective);
    text names = {0};
    for (const cJSON *item = listed ? objective->child : objective; item;
         item = listed ? item->next : NULL)
        if (cJSON_IsString(item))
            text_printf(&names, "%s%s", names.length ? " and " : "", item->valuestring);
    bool is_time = !names.failed && (names.length == 0 || strcmp(names.data, "time") == 0);
    const char *kept = text_finish(&names, &out->memory);
    out->other_objective = is_time ? NULL : kept;
    return kept != NULL;
}

/* Gathers the key's fields under "kerf", where an export has already put those it alone knows. */
static bool read_header(cJSON *header, recording *out, kerf_error *err) {
    if (!cJSON_IsArray(json_get(header, "tune_params_keys")))
        return fail_input(err, "a Kernel Tuner cache needs the list \"tune_params_keys\"");
    for (const cJSON *name = json_get(header, "tune_params_keys")->child; name; name = name->next)
        if (cJSON_IsString(name) && !kernel_tuner_check_name(name->valuestring, err))
            return false;
    if (!read_objective(json_get(header, "objective"), out) ||
        (!json_get(header, "kerf") && !cJSON_AddObjectToObject(header, "kerf")))
        return fail_memory(err);
    cJSON *labels = json_get(header, "kerf");
    if (!cJSON_IsObject(labels))
        return fail_input(err, "\"kerf\" must be an object");
    return (add_label(labels, "space", json_get(header, "kernel_name")) &&
            add_label(labels, "device", json_get(header, "device_name")) &&
            add_label(labels, "size", json_get(header, "problem_size"))) ||
           fail_memory(err);
}

/* A failure's name stands under "__error__" or, in older files, under the objective. */
static void read_failure(const cJSON *json, recorded_trial *out) {
    for (const cJSON *member = json->child; member; member = member->next)
        for (size_t i = 0; cJSON_IsString(member) && i < COUNT_OF(FAILURES); i++)
            if (strcmp(member->valuestring, FAILURES[i].name) == 0) {
                out->status = FAILURES[i].status;
                out->message = FAILURES[i].name;
            }
    if (out->status == TRIAL_OK && isfinite(out->time_ms) && out->time_ms >= FAILED_TIME) {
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
    out->trial = (recorded_trial){.time_ms = time_in(json_get(json, "time")),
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
