/* kerf check */
#include "base/model.h"
#include "cli/reply.h"
#include "cli/selection.h"
#include "cli/table.h"
#include "tuner/kerf_tune.h"

#include <stdio.h>
#include <string.h>

static const flag FLAG_ARCH = {
    .name = "arch", .value = "sm_XX", .help = "the CUDA architecture to assume (default: sm_90)"};
static const flag FLAG_COUNT_ONLY = {.name = "count-only",
                                     .help = "validate and count, but do not compile"};

static void print_constraints(const cJSON *constraints) {
    table shares = {0};
    const cJSON *item;
    table_row(&shares, "removes\tconstraint");
    cJSON_ArrayForEach(item, constraints) {
        table_row(&shares, "%.3g%%\t%s", 100 * reply_number(item, "removes"),
                  json_string(item, "expression", ""));
    }
    table_print(&shares, "rl", stdout);
}

static void print_report(const cJSON *report) {
    printf(cJSON_IsTrue(json_get(report, "exact"))
               ? "%s: %.0f configurations, of %.15g combinations, on %s\n"
               : "%s: about %.3g configurations, of %.3g combinations, on %s\n",
           json_string(report, "space", ""), reply_number(report, "configurations"),
           reply_number(report, "combinations"), json_string(report, "device", ""));
    if (cJSON_GetArraySize(json_get(report, "constraints")))
        print_constraints(json_get(report, "constraints"));
    const cJSON *item;
    cJSON_ArrayForEach(item, json_get(report, "defaults")) {
        const char *configuration = json_string(item, "configuration", "");
        printf("The default compiles for %s, and its arguments match%s%s\n",
               json_string(item, "device", ""), *configuration ? ": " : "", configuration);
    }
}

static bool read_request(const args *given, arena *memory, kerf_request *out, kerf_error *err) {
    const char *typed = args_text(given, &FLAG_SIZE);
    kerf_size size = {0};
    int objective = KERF_KERNEL_TIME;
    if (args_nth(given, &FLAG_SIZE, 1))
        return fail_input(err, "check takes one --size");
    if ((typed && !size_read(typed, &size, err)) ||
        !args_choice(given, &FLAG_OBJECTIVE, OBJECTIVE_NAMES, OBJECTIVE_COUNT, &objective, err))
        return false;
    *out = (kerf_request){.space = given->operands[0],
                          .device = args_text(given, &FLAG_DEVICE),
                          .backend = args_text(given, &FLAG_BACKEND),
                          .objective = (kerf_objective)objective};
    memcpy(out->size, size.lengths, sizeof out->size);
    return settings_read_all(given, &FLAG_SET, memory, &out->settings, &out->setting_count, err);
}

static bool run_check(const args *given, kerf_error *err) {
    arena memory = {0};
    kerf_check_options options = {.db = args_text(given, &FLAG_DB),
                                  .arch = args_text(given, &FLAG_ARCH),
                                  .count_only = args_has(given, &FLAG_COUNT_ONLY),
                                  .listener = TERMINAL};
    char *json = NULL;
    bool ok = read_request(given, &memory, &options.request, err) &&
              kerf_check(&options, &json, err) == KERF_OK;
    arena_free(&memory);
    kerf_error unprinted;
    return (!json || reply_print(given, json, print_report, ok ? err : &unprinted)) && ok;
}

const command check_command = {
    .name = "check",
    .operands = "SPACE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Validate, count and test-compile a space, with no GPU",
    .details =
        "Says what share of all combinations each constraint removes by itself. Compiles the\n"
        "default and the reference for each back end, checks their arguments, types and\n"
        "blocks against the kernels, reads the data files, and warns of a parameter that changes\n"
        "nothing. No kernel is run.",
    .examples = "kerf check stencil.json\n"
                "kerf check stencil.json --arch sm_75 --size 4096x4096\n"
                "kerf check conv2d --count-only --json",
    .flags =
        (const flag *const[]){&FLAG_COUNT_ONLY, &FLAG_ARCH, &FLAG_DEVICE, &FLAG_BACKEND, &FLAG_SIZE,
                              &FLAG_SET, &FLAG_OBJECTIVE, &FLAG_DB, &FLAG_JSON, NULL},
    .run = run_check,
};
