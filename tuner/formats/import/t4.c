/* T4, the results format that Kernel Tuner and KTT share. */
#include "tuner/formats/import/dialect.h"

#include <math.h>
#include <string.h>

const char *const T4_INVALIDITIES[TRIAL_STATUS_COUNT] = {[TRIAL_OK] = "correct",
                                                         [TRIAL_WRONG] = "correctness",
                                                         [TRIAL_CRASHED] = "runtime",
                                                         [TRIAL_TIMEOUT] = "timeout",
                                                         [TRIAL_COMPILE_ERROR] = "compile",
                                                         [TRIAL_LAUNCH_ERROR] = "constraints"};

static bool unit_in_ms(const char *unit, double *out, kerf_error *err) {
    static const struct {
        const char *symbol, *start;
        double ms;
    } units[] = {{"s", "sec", 1e3}, {"ms", "mil", 1}, {"us", "mic", 1e-3}, {"ns", "nan", 1e-6}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(unit, units[i].symbol) == 0 || strncasecmp(unit, units[i].start, 3) == 0) {
            *out = units[i].ms;
            return true;
        }
    return fail_input(err,
                      "unknown unit of time \"%s\"; known: seconds, milliseconds, "
                      "microseconds, nanoseconds",
                      unit);
}

static const cJSON *find_time(const cJSON *json) {
    const cJSON *list = json_get(json, "measurements");
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next)
        if (strcmp(json_string(item, "name", ""), "time") == 0)
            return item;
    return NULL;
}

static double mean_of(const cJSON *list) {
    double sum = 0, count = 0;
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next, count++)
        sum += number_in(item);
    return count ? sum / count : NO_TIME;
}

static bool read_times(const cJSON *metadata, const cJSON *json, recorded_trial *out,
                       kerf_error *err) {
    const cJSON *times = json_get(json, "times"), *measured = find_time(json);
    const char *file_unit = json_string(metadata, "timeunit", "ms");
    const char *own_unit = json_string(measured, "unit", "");
    double file_ms, own_ms;
    if (!unit_in_ms(file_unit, &file_ms, err) ||
        !unit_in_ms(*own_unit ? own_unit : file_unit, &own_ms, err))
        return false;
    const cJSON *runs = json_get(times, "runtimes");
    double time = time_in(json_get(measured, "value")), mean = mean_of(runs);
    bool by_runs = !(time > 0 && isfinite(time)) && mean != NO_TIME;
    out->time_ms = by_runs ? mean * file_ms : time * own_ms;
    out->samples = cJSON_GetArraySize(runs);
    /* The schema says compilation_time, and Kernel Tuner writes compilation. */
    const char *compilation = json_get(times, "compilation") ? "compilation" : "compilation_time";
    out->compile_ms = positive_member(times, compilation) * file_ms;
    out->benchmark_ms = positive_member(times, "benchmark") * file_ms;
    return true;
}

static bool read_entry(const cJSON *header, const cJSON *json, entry *out, kerf_error *err) {
    const cJSON *metadata = json_get(header, "metadata");
    out->labels = json_get(metadata, "kerf");
    out->trial.message = json_string(json, "invalidity", "");
    return read_status(json, "invalidity", T4_INVALIDITIES, &out->trial.status, err) &&
           entry_add_values(out, json, "configuration", err) &&
           read_times(metadata, json, &out->trial, err);
}

const dialect T4_DIALECT = {.name = "t4",
                            .list_key = "results",
                            .date_key = "timestamp",
                            .numbers_may_be_strings = true,
                            .read_entry = read_entry};
