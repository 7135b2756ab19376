/* kerf devices */
#include "tuner/backend/devices.h"

#include "base/must.h"
#include "cli/args.h"
#include "cli/table.h"
#include "tuner/compile/compile.h"

static void add_device(const device_info *d, table *t, text *json) {
    const device_model *m = &d->model;
    char compiler[128] = "";
    kerf_error why;
    if (!compiler_identify(d, compiler, &why))
        say("%s cannot compile: %s", device_id(d).string, why.message);
    table_row(t, "%s\t%s\t%s\t%s\t%lld\t%s\t%lld\t%lld KiB\t%s\t%s", device_id(d).string, m->name,
              m->is_cpu ? "cpu" : "gpu", m->arch, (long long)m->compute_units,
              bytes_text((double)d->memory_bytes).string, (long long)m->max_threads,
              (long long)m->max_shared / 1024, m->has_f64 ? "yes" : "no", d->driver);
    const char *const strings[][2] = {{"backend", BACKEND_NAMES[m->backend]},
                                      {"name", m->name},
                                      {"type", m->is_cpu ? "cpu" : "gpu"},
                                      {"arch", m->arch},
                                      {"driver", d->driver},
                                      {"compiler", compiler}};
    text_printf(json, "%s\n{\"id\":\"%s\"", json->length ? "," : "", device_id(d).string);
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        text_printf(json, ",\"%s\":", strings[i][0]);
        text_json_string(json, strings[i][1]);
    }
    text_printf(
        json,
        ",\"compute_units\":%lld,\"memory_bytes\":%llu,\"max_threads\":%lld,\"max_shared\":%lld,\"warp_size\":%lld,\"has_f64\":%s}",
        (long long)m->compute_units, (unsigned long long)d->memory_bytes, (long long)m->max_threads,
        (long long)m->max_shared, (long long)m->warp_size, m->has_f64 ? "true" : "false");
}

static bool run_devices(const args *given, kerf_error *err) {
    table t = {0};
    text found = {0}, missing = {0}, reasons = {0};
    table_row(&t, "id\tname\ttype\tarch\tunits\tmemory\tthreads\tshared\tf64\tdriver");
    for (backend_id which = 0; which < BACKEND_COUNT; which++) {
        const device_info *list;
        size_t count;
        if (!devices_list(which, &list, &count, err)) {
            text_printf(&reasons, "%s: none; %s\n", BACKEND_NAMES[which], err->message);
            text_printf(&missing, "%s\"%s\":", missing.length ? "," : "", BACKEND_NAMES[which]);
            text_json_string(&missing, err->message);
        }
        for (size_t i = 0; i < count; i++)
            add_device(&list[i], &t, &found);
    }
    must_succeed(!found.failed && !missing.failed && !reasons.failed);
    if (args_has(given, &FLAG_JSON)) {
        printf("{\"devices\":[%s\n],\"missing\":{%s}}\n", text_string(&found),
               text_string(&missing));
    } else {
        if (found.length)
            table_print(&t, "llllrrrrll", stdout);
        printf("%s%s", found.length && reasons.length ? "\n" : "", text_string(&reasons));
    }
    arena_free(&t.memory);
    text_free(&found);
    text_free(&missing);
    text_free(&reasons);
    return true;
}

const command devices_command = {
    .name = "devices",
    .operands = "",
    .summary = "List the devices with their ids and limits, and say why a back end is missing",
    .examples = "kerf devices\nkerf devices --json",
    .flags = (const flag *const[]){&FLAG_JSON, NULL},
    .run = run_devices,
};
