/* kerf_devices() */
#include "tuner/executor/device_catalog.h"
#include "tuner/executor/job.h"
#include "tuner/tune_api/listener.h"
#include "tuner/workload/goal_json.h"

static void write_device(const device_info *d, const char *compiler, text *out) {
    const device_model *m = &d->model;
    text_printf(out, "%s\n{\"id\":\"%s\"", out->length ? "," : "", device_id(d).string);
    write_string_member(out, "backend", BACKEND_NAMES[m->backend]);
    write_string_member(out, "name", m->name);
    write_string_member(out, "type", m->is_cpu ? "cpu" : "gpu");
    write_string_member(out, "arch", m->arch);
    write_string_member(out, "driver", d->driver);
    write_string_member(out, "compiler", compiler);
    write_number_member(out, "compute_units", (double)m->compute_units);
    write_number_member(out, "memory_bytes", (double)d->memory_bytes);
    write_number_member(out, "max_threads", (double)m->max_threads);
    write_number_member(out, "max_shared", (double)m->max_shared);
    write_number_member(out, "warp_size", (double)m->warp_size);
    write_json_member(out, "has_f64", m->has_f64 ? "true" : "false");
    text_add(out, "}");
}

static void write_catalog(const device_catalog *catalog, const kerf_listener *listener, text *out) {
    text found = {0}, missing = {0};
    for (backend_id which = 0; which < BACKEND_COUNT; which++) {
        const device_list *list = &catalog->lists[which];
        if (list->count == 0) {
            text_printf(&missing, "%s\"%s\":", missing.length ? "," : "", BACKEND_NAMES[which]);
            text_json_string(&missing, list->why_empty.message);
        }
        for (const device_info *d = list->devices; d < list->devices + list->count; d++) {
            const device_compiler *compiler = catalog_compiler(catalog, d);
            bool has_compiler = compiler->why_none.code == KERF_OK;
            if (!has_compiler)
                listener_note(listener, "%s cannot compile: %s", device_id(d).string,
                              compiler->why_none.message);
            write_device(d, has_compiler ? compiler->name : "", &found);
        }
    }
    text_printf(out, "{\"devices\":[%s\n],\"missing\":{%s}}\n", text_string(&found),
                text_string(&missing));
    out->failed |= found.failed || missing.failed;
    text_free(&found);
    text_free(&missing);
}

kerf_status kerf_devices(const kerf_listener *listener, char **json, kerf_error *err) {
    static const kerf_listener nobody;
    api_call call;
    text out = {0};
    call_begin(&call);
    listener = listener ? listener : &nobody;
    if (json)
        *json = NULL;
    device_catalog *catalog = catalog_open(cancel_by_listener(listener), &call.err);
    bool ok = catalog != NULL;
    for (backend_id which = 0; ok && which < BACKEND_COUNT; which++)
        ok = catalog_list(catalog, which, &call.err);
    if (ok)
        write_catalog(catalog, listener, &out);
    catalog_close(catalog);
    return call_end(&call, ok && text_hand_over(&out, json, &call.err), err);
}
