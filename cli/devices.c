/* kerf devices */
#include "cli/reply.h"
#include "cli/table.h"

static void add_device(table *t, const cJSON *d) {
    table_row(t, "%s\t%s\t%s\t%s\t%.0f\t%s\t%.0f\t%lld KiB\t%s\t%s", json_string(d, "id", ""),
              json_string(d, "name", ""), json_string(d, "type", ""), json_string(d, "arch", ""),
              reply_number(d, "compute_units"), bytes_text(reply_number(d, "memory_bytes")).string,
              reply_number(d, "max_threads"), (long long)reply_number(d, "max_shared") / 1024,
              cJSON_IsTrue(json_get(d, "has_f64")) ? "yes" : "no", json_string(d, "driver", ""));
}

static void print_devices(const cJSON *reply) {
    const cJSON *devices = json_get(reply, "devices"), *missing = json_get(reply, "missing"), *item;
    if (devices->child) {
        table t = {0};
        table_row(&t, "id\tname\ttype\tarch\tunits\tmemory\tthreads\tshared\tf64\tdriver");
        cJSON_ArrayForEach(item, devices) add_device(&t, item);
        table_print(&t, "llllrrrrll", stdout);
    }
    if (devices->child && missing->child)
        putchar('\n');
    cJSON_ArrayForEach(item, missing) printf("%s: none; %s\n", item->string, item->valuestring);
}

static bool run_devices(const args *given, kerf_error *err) {
    char *json;
    return kerf_devices(&TERMINAL, &json, err) == KERF_OK &&
           reply_print(given, json, print_devices, err);
}

const command devices_command = {
    .name = "devices",
    .operands = "",
    .summary = "List the devices with their ids and limits, and say why a back end is missing",
    .examples = "kerf devices\nkerf devices --json",
    .flags = (const flag *const[]){&FLAG_JSON, NULL},
    .run = run_devices,
};
