/* kerf_check() */
#include "base/json.h"
#include "tuner/executor/job.h"
#include "tuner/formats/options.h"
#include "tuner/kerf_tune.h"
#include "tuner/tune_api/listener.h"

static void write_string(text *out, const char *key, const char *string) {
    if (!string)
        return;
    text_printf(out, "\"%s\": ", key);
    text_json_string(out, string);
    text_add(out, ", ");
}

static void write_request(const kerf_check_options *options, text *out) {
    const kerf_request *request = &options->request;
    size_t axes = KERF_MAX_SIZES;
    while (axes && !request->size[axes - 1])
        axes--;
    text_add(out, "{");
    write_string(out, "space", request->space);
    write_string(out, "db", options->db);
    write_string(out, "device", request->device);
    write_string(out, "backend", request->backend);
    write_string(out, "arch", options->arch);
    text_printf(out, "\"objective\": %d, \"count_only\": %s, \"default_only\": %s, \"size\": [",
                request->objective, options->count_only ? "true" : "false",
                options->default_only ? "true" : "false");
    for (size_t i = 0; i < axes; i++)
        text_printf(out, "%s%lld", i ? ", " : "", (long long)request->size[i]);
    text_add(out, "], \"settings\": [");
    for (size_t i = 0; i < request->setting_count; i++) {
        text_add(out, i ? ", {" : "{");
        write_string(out, "name", request->settings[i].name);
        write_string(out, "text", request->settings[i].text);
        text_add(out, "\"number\": ");
        json_write_number(out, request->settings[i].number);
        text_add(out, "}");
    }
    text_add(out, "]}");
}

static bool check_request(const kerf_request *request, kerf_error *err) {
    if (!request->space)
        return fail_input(err, "the request names no space");
    if ((unsigned)request->objective >= OBJECTIVE_COUNT)
        return fail_input(err, "the request's objective is unknown");
    return options_check_reserved(request->reserved, err) &&
           options_check_settings(request->settings, request->setting_count, err);
}

static bool take_reply(const cJSON *reply, const kerf_listener *listener, char **json,
                       kerf_error *err) {
    const cJSON *report = json_get(reply, "report"), *warning;
    cJSON_ArrayForEach(warning, json_get(report, "warnings")) {
        if (cJSON_IsString(warning))
            listener_note(listener, "warning: %s", warning->valuestring);
    }
    if (cJSON_IsObject(report)) {
        text written = {0};
        json_write(&written, report);
        if (!text_hand_over(&written, json, err))
            return false;
    }
    double code = cJSON_GetNumberValue(json_get(reply, "code"));
    if (!(code >= KERF_OK && code <= KERF_DEVICE_LOST))
        return fail(err, KERF_IO_ERROR, "the worker's reply makes no sense");
    return code == KERF_OK || fail(err, (kerf_status)code, "%s", json_string(reply, "message", ""));
}

static bool check(const kerf_check_options *options, char **json, kerf_error *err) {
    if (!check_request(&options->request, err))
        return false;
    text request = {0}, answer = {0};
    write_request(options, &request);
    bool ok = (!request.failed || fail_memory(err)) &&
              job_run(JOB_CHECK, request.data, &options->listener, &answer, err);
    cJSON *reply = ok ? json_parse(text_string(&answer), answer.length, err) : NULL;
    ok = reply && take_reply(reply, &options->listener, json, err);
    cJSON_Delete(reply);
    text_free(&request);
    text_free(&answer);
    return ok;
}

kerf_status kerf_check(const kerf_check_options *options, char **json, kerf_error *err) {
    api_call call;
    call_begin(&call);
    if (json)
        *json = NULL;
    return call_end(&call, OPTIONS_CHECK(options, &call.err) && check(options, json, &call.err),
                    err);
}
