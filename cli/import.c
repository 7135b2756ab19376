/* kerf import: other tuners' results into the database. */
#include "cli/reply.h"
#include "cli/selection.h"
#include "cli/table.h"

static const flag FLAG_IMPORT_SPACE = {
    .name = "space", .value = "SPACE", .help = "the space whose searches the results should guide"};
static const flag FLAG_IMPORT_DEVICE = {
    .name = "device", .value = "NAME", .help = "the model that they were measured on"};
static const flag FLAG_IMPORT_BACKEND = {.name = "backend", .value = "B", .help = "cuda or opencl"};
static const flag FLAG_IMPORT_SIZE = {.name = "size", .value = "SIZE", .help = "such as 1920x1080"};
static const flag FLAG_IMPORT_SET = {
    .name = "set", .value = "NAME=VALUE", .repeatable = true, .help = "a size or a constant"};

static void add_result(table *rows, const cJSON *result) {
    const cJSON *counts = json_get(result, "trials");
    double trials = 0;
    for (const cJSON *item = counts->child; item; item = item->next)
        trials += item->valuedouble;
    text size = {0};
    for (const cJSON *item = json_get(result, "size")->child; item; item = item->next)
        text_printf(&size, "%s%.0f", size.length ? "x" : "", item->valuedouble);
    table_row(rows, "%s\t%s\t%s\t%s\t%.0f\t%.0f\t%s", json_string(result, "space", ""),
              json_string(result, "device", ""), json_string(result, "backend", ""),
              size.length ? size.data : "-", trials, trials - reply_number(counts, "ok"),
              figure_text(reply_number(result, "time_ms")).string);
    text_free(&size);
}

static void print_text(const cJSON *reply) {
    table rows = {0};
    table_row(&rows, "space\tdevice\tback end\tsize\ttrials\tfailed\tbest ms");
    for (const cJSON *result = json_get(reply, "results")->child; result; result = result->next)
        add_result(&rows, result);
    table_print(&rows, "llllrrr", stdout);
    puts("\nImported, unverified: they guide `kerf tune` and never displace a measured winner.");
}

static bool run_import(const args *given, kerf_error *err) {
    kerf_import_options options = {.path = given->operands[0],
                                   .db = args_text(given, &FLAG_DB),
                                   .space = args_text(given, &FLAG_IMPORT_SPACE),
                                   .device = args_text(given, &FLAG_IMPORT_DEVICE),
                                   .backend = args_text(given, &FLAG_IMPORT_BACKEND),
                                   .objective = args_text(given, &FLAG_OBJECTIVE),
                                   .listener = TERMINAL};
    const char *size = args_text(given, &FLAG_IMPORT_SIZE);
    arena memory = {0};
    char *json;
    bool ok = (!size || size_read(size, &options.size, err)) &&
              settings_read_all(given, &FLAG_IMPORT_SET, &memory, &options.settings,
                                &options.setting_count, err) &&
              kerf_import(&options, &json, err) == KERF_OK &&
              reply_print(given, json, print_text, err);
    arena_free(&memory);
    return ok;
}

const command import_command = {
    .name = "import",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Add another tuner's results to the database",
    .details =
        "FILE is a Kernel Tuner cache, T4 results or the output of `kerf export --format json`,\n"
        "gzipped or not. The options say what the file does not, and override what it does.\n"
        "Importing a file again adds nothing.",
    .examples = "kerf import cache.json.gz --space blur.json\n"
                "kerf import t4.json --space blur --device \"NVIDIA A100\" --size 4096x4096",
    .flags = (const flag *const[]){&FLAG_IMPORT_SPACE, &FLAG_IMPORT_DEVICE, &FLAG_IMPORT_BACKEND,
                                   &FLAG_IMPORT_SIZE, &FLAG_IMPORT_SET, &FLAG_OBJECTIVE, &FLAG_DB,
                                   &FLAG_JSON, NULL},
    .run = run_import};
