/* kerf bench */
#include "cli/bench/gate.h"
#include "cli/bench/print.h"
#include "cli/interrupt.h"
#include "cli/problems.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const flag FLAG_AGAINST = {
    .name = "against",
    .value = "V",
    .help = "compare with the space's previous version, or the stored one: previous or stored"};
static const flag FLAG_MAX_SLOWDOWN = {
    .name = "max-slowdown", .value = "N%", .help = "with --against, fail past this (default: 5%)"};
static const flag FLAG_FORMAT = {
    .name = "format", .value = "F", .help = "text, json or, with --against, markdown"};

enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_MARKDOWN };

static bool read_max_slowdown(const args *given, double *out, kerf_error *err) {
    const char *typed = args_text(given, &FLAG_MAX_SLOWDOWN);
    if (!typed)
        return true;
    char *end;
    double percent = strtod(typed, &end);
    *out = fmax(percent / 100, DBL_MIN); /* 0 would mean the default */
    if (end == typed || strcmp(end + strspn(end, " "), "%") != 0 ||
        !(percent >= 0 && isfinite(percent)))
        return fail_input(err, "--max-slowdown %s: expected a percentage, such as 5%%", typed);
    return args_has(given, &FLAG_AGAINST) || fail_input(err, "--max-slowdown needs --against");
}

static bool read_format(const args *given, int *out, kerf_error *err) {
    static const char *const names[] = {"text", "json", "markdown"};
    *out = args_has(given, &FLAG_JSON) ? FORMAT_JSON : FORMAT_TEXT;
    if (!args_choice(given, &FLAG_FORMAT, names, COUNT_OF(names), out, err))
        return false;
    if (*out != FORMAT_JSON && args_has(given, &FLAG_JSON))
        return fail_input(err, "--json and --format %s disagree; give one", names[*out]);
    return *out != FORMAT_MARKDOWN || args_has(given, &FLAG_AGAINST) ||
           fail_input(err, "--format markdown needs --against");
}

static bool run_bench(const args *given, kerf_error *err) {
    problem_list problems;
    kerf_tune_options options;
    int format;
    const char *against = args_text(given, &FLAG_AGAINST);
    bool ok = problems_read(given, against && !args_has(given, &FLAG_SIZE), &problems, err) &&
              problems_are_named(given, err) && problems_read_options(given, &options, err) &&
              read_max_slowdown(given, &options.max_slowdown, err) &&
              read_format(given, &format, err);
    if (ok) {
        char *json;
        options.against = against;
        interrupt_catch();
        kerf_status status = kerf_bench(problems.items, problems.count, &options, &json, err);
        void (*print)(const cJSON *) = against ? gate_print_text : bench_print;
        if (format != FORMAT_TEXT)
            print = format == FORMAT_JSON ? NULL : gate_print_markdown;
        ok = problems_print(given, status, json, print, err);
    }
    problems_free(&problems);
    return ok;
}

const command bench_command = {
    .name = "bench",
    .operands = "[SPACE]",
    .max_operands = 1,
    .summary = "Time the presets, the default and the winner beside the CPU and the device's limit",
    .details =
        "It splits the time into compiling, the first run, the steady kernel and the copies, and\n"
        "says what bounds the work and whether the device beats the CPU. It stores nothing.\n"
        "With --against, it times two versions of the space in turns instead. The exit status is 1 if\n"
        "the new one is slower, or wrong where the other is right.",
    .examples = "kerf bench gaussian --size 1920x1080 --size 3840x2160\n"
                "kerf bench bilateral --image photo.png --objective end-to-end\n"
                "kerf bench demosaic.json --against previous --max-slowdown 5% --format markdown\n"
                "kerf bench conv2d --suite yolov4-tiny --device opencl",
    .flags = (const flag *const[]){PROBLEM_FLAGS, &FLAG_AGAINST, &FLAG_MAX_SLOWDOWN, &FLAG_FORMAT,
                                   &FLAG_COMPILE_TIMEOUT, &FLAG_RUN_TIMEOUT, &FLAG_WARM_CACHE,
                                   &FLAG_DB, &FLAG_JSON, NULL},
    .run = run_bench,
};
