#include "cli/reply.h"
#include "cli/table.h"
#include "tuner/kerf_tune.h"

/* A list's strings, or an object's keys. */
static void print_names(const char *label, const cJSON *names) {
    for (const cJSON *name = names->child; name; name = name->next)
        printf("%s%s%s", name == names->child ? label : "",
               name->string ? name->string : name->valuestring, name->next ? "; " : "\n");
}

static void print_stored(const cJSON *stored) {
    table t = {0};
    table_row(&t, "  space\tdevice\tback end\tproblems\ttrials\tfailed");
    for (const cJSON *row = stored->child; row; row = row->next)
        table_row(&t, "  %s\t%s\t%s\t%.0f\t%.0f\t%.0f\t%s%s", json_string(row, "space", ""),
                  json_string(row, "device", ""), json_string(row, "backend", ""),
                  reply_number(row, "problems"), reply_number(row, "trials"),
                  reply_number(row, "failed"), cJSON_IsTrue(json_get(row, "stale")) ? "stale" : "",
                  cJSON_IsTrue(json_get(row, "imported")) ? "imported, unverified" : "");
    table_print(&t, "lllrrrl", stdout);
}

static void print_text(const cJSON *reply) {
    puts("Built-in spaces:");
    for (const cJSON *s = json_get(reply, "spaces")->child; s; s = s->next) {
        printf("  %s: %s\n", json_string(s, "name", ""), json_string(s, "description", ""));
        print_names("    runs on: ", json_get(s, "backends"));
        print_names("    size:    ", json_get(s, "size"));
        print_names("    suites:  ", json_get(s, "suites"));
        print_names("    presets: ", json_get(s, "presets"));
    }
    const char *path = json_string(reply, "database", "");
    const cJSON *stored = json_get(reply, "stored");
    if (stored->child) {
        printf("\nResults in %s:\n", path);
        print_stored(stored);
    } else {
        printf("\n%s holds no results yet; `kerf tune` stores some.\n", path);
    }
}

static bool run_list(const args *given, kerf_error *err) {
    kerf_describe_options options = {.db = args_text(given, &FLAG_DB)};
    char *json;
    return kerf_describe(&options, &json, err) == KERF_OK &&
           reply_print(given, json, print_text, err);
}

const command list_command = {
    .name = "list",
    .operands = "",
    .summary = "List the built-in spaces, and what the database holds",
    .examples = "kerf list\nkerf list --db app.db --json",
    .flags = (const flag *const[]){&FLAG_DB, &FLAG_JSON, NULL},
    .run = run_list,
};
