#include "cli/export/deliver.h"

#include <string.h>

typedef struct export_format {
    const char *name;
    const char *extension; /* of an -o file that picks this format; or NULL */
    export_writer *write;
} export_format;

/* The first is the default. */
static const export_format FORMATS[] = {
    {"csv", ".csv", export_csv},
    {"json", ".json", export_json},
    {"markdown", ".md", export_markdown},
    {"header", ".h", export_header},
    {"t4", NULL, export_t4},
    {"kernel-tuner", NULL, export_kernel_tuner},
};

static const flag FLAG_FORMAT = {
    .name = "format",
    .value = "F",
    .help = "csv, json, markdown, header, t4 or kernel-tuner (default: by -o, else csv)"};
static const flag FLAG_ALL = {.name = "all", .help = "every trial, not just the winners"};

static bool choose_format(const args *given, int *index, kerf_error *err) {
    const char *path = args_text(given, &FLAG_OUTPUT), *names[COUNT_OF(FORMATS)];
    const char *extension = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        names[i] = FORMATS[i].name;
        if (extension && FORMATS[i].extension && strcasecmp(extension, FORMATS[i].extension) == 0)
            *index = (int)i;
    }
    if (args_has(given, &FLAG_JSON))
        *index = name_index("json", names, COUNT_OF(names));
    if (!args_choice(given, &FLAG_FORMAT, names, COUNT_OF(names), index, err))
        return false;
    return !args_has(given, &FLAG_JSON) || FORMATS[*index].write == export_json ||
           fail_input(err, "--json and --format %s disagree; give one", names[*index]);
}

static bool run_export(const args *given, kerf_error *err) {
    int index = 0;
    return choose_format(given, &index, err) &&
           deliver_results(given, args_has(given, &FLAG_ALL), FORMATS[index].write, err);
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
                "kerf export blur.json --all --size 1920x1080 -o trials.json",
    .flags = (const flag *const[]){&FLAG_FORMAT, &FLAG_ALL, &FLAG_OUTPUT, &FLAG_JSON,
                                   SELECTION_FLAGS, NULL},
    .run = run_export,
};
