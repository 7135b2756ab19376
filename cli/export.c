#include "base/file.h"
#include "cli/selection.h"

#include <string.h>

static const flag FLAG_FORMAT = {
    .name = "format",
    .value = "F",
    .help = "csv, json, markdown, header, patch, t4 or kernel-tuner (default: by -o, else csv)"};
static const flag FLAG_ALL = {.name = "all", .help = "every trial, not just the winners"};

static bool run_export(const args *given, kerf_error *err) {
    kerf_export_options options = {.format = args_text(given, &FLAG_FORMAT),
                                   .all = args_has(given, &FLAG_ALL),
                                   .output = output_read(given),
                                   .listener = TERMINAL};
    if (args_has(given, &FLAG_JSON) && options.format && strcasecmp(options.format, "json") != 0)
        return fail_input(err, "--json and --format %s disagree; give one", options.format);
    if (args_has(given, &FLAG_JSON))
        options.format = "json";
    arena memory = {0};
    kerf_manifest *manifest = NULL;
    bool ok = selection_read(given, &memory, &options.filter, err) &&
              manifest_read(given, &manifest, err);
    if (manifest) {
        const char *own_path = args_text(given, &FLAG_MANIFEST);
        ok = !options.output.path || file_check_output(options.output.path, &own_path, 1, err);
        options.filter.problems = manifest->problems;
        options.filter.problem_count = manifest->count;
    }
    ok = ok && kerf_export(&options, err) == KERF_OK;
    kerf_manifest_free(manifest);
    arena_free(&memory);
    return ok;
}

const command export_command = {
    .name = "export",
    .operands = "[SPACE]",
    .max_operands = 1,
    .summary = "Write tuning tables: the winners, or every trial",
    .details =
        "SPACE, --device, --backend, --objective, --size and --set narrow the table. --set takes a\n"
        "size, a constant or a parameter; with a parameter, the winner is the best that has it.",
    .examples = "kerf export --format csv\n"
                "kerf export gaussian --device H100 --format markdown\n"
                "kerf export gaussian --backend cuda -o gaussian_tuned.h\n"
                "kerf export blur.json --format patch | git apply\n"
                "kerf export blur.json --all --size 1920x1080 -o trials.json",
    .flags = (const flag *const[]){&FLAG_FORMAT, &FLAG_ALL, &FLAG_OUTPUT, &FLAG_JSON,
                                   &FLAG_MANIFEST, SELECTION_FLAGS, NULL},
    .run = run_export,
};
