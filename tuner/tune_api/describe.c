#include "tuner/api/request.h"
#include "tuner/formats/holdings.h"
#include "tuner/formats/options.h"
#include "tuner/formats/space_json.h"
#include "tuner/lookup/find_space.h"
#include "tuner/tune_api/listener.h"

/* Unlike a lookup, it leaves the problem unfinished: a refusal is part of the description. */
static bool apply_request(const kerf_request *request, problem *p, kerf_error *err) {
    const space *s = p->space;
    for (size_t i = 0; i < KERF_MAX_SIZES; i++) {
        if (request->size[i] && i >= s->sizes.count)
            return fail_input(err, "%s has %zu sizes, but the request gives %zu or more", s->name,
                              s->sizes.count, i + 1);
        if (request->size[i] &&
            !problem_set(p, s->sizes.items[i].name, value_int(request->size[i]), err))
            return false;
    }
    for (size_t i = 0; i < request->setting_count; i++) {
        const kerf_setting *setting = &request->settings[i];
        if (!problem_set(p, setting->name, options_setting_value(setting), err))
            return false;
    }
    return true;
}

static bool write_space(const kerf_request *request, db *database, text *out, kerf_error *err) {
    unsigned backends;
    if (!request_check(request, err) ||
        !find_space_backends(request->space, database, &backends, err))
        return false;
    int which = __builtin_ctz(backends);
    space *s;
    if (!options_choose("backend", request->backend, BACKEND_NAMES, BACKEND_COUNT, &which, err) ||
        !find_space(request->space, database, (backend_id)which, request->objective, &s, err))
        return false;
    device_model any = model_assumed(s->backend, "");
    problem asked;
    problem_init(&asked, s, &any);
    bool ok = apply_request(request, &asked, err);
    if (ok)
        space_json_write(&asked, backends, out);
    space_close(s);
    return ok;
}

static bool write_everything(const char *path, db *database, text *out, kerf_error *err) {
    text_add(out, "{\"spaces\":[");
    short_text name;
    for (size_t i = 0; space_builtin(i, &name); i++) {
        text_add(out, i ? "," : "");
        /* This objective has the presets of both. */
        kerf_request builtin = {.space = name.string, .objective = KERF_END_TO_END};
        if (!write_space(&builtin, NULL, out, err))
            return false;
    }
    text_add(out, "],\"database\":");
    text_json_string(out, path);
    text_add(out, ",\"stored\":");
    bool ok = holdings_write(database, out, err);
    text_add(out, "}");
    return ok;
}

static bool describe(const kerf_describe_options *options, text *out, kerf_error *err) {
    char path[PATH_MAX];
    db *database = NULL;
    if (!db_resolve_path(options->db, path, err) ||
        !(db_open(path, DB_READ, &database, err) || err->code == KERF_NOT_FOUND))
        return false;
    bool ok = options->request.space ? write_space(&options->request, database, out, err)
                                     : write_everything(path, database, out, err);
    db_close(database);
    return ok;
}

kerf_status kerf_describe(const kerf_describe_options *options, char **json, kerf_error *err) {
    api_call call;
    call_begin(&call);
    text out = {0};
    if (json)
        *json = NULL;
    bool ok = OPTIONS_CHECK(options, &call.err) && describe(options, &out, &call.err) &&
              text_hand_over(&out, json, &call.err);
    text_free(&out);
    return call_end(&call, ok, err);
}
