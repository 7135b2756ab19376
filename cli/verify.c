/* kerf verify */
#include "cli/interrupt.h"
#include "cli/problems.h"
#include "cli/reply.h"
#include "cli/tune/summary.h"

#include <string.h>

static const flag FLAG_BUDGET = {
    .name = "budget", .value = "T", .help = "time for the whole command (default: what it takes)"};
static const flag FLAG_NEW_INPUTS = {
    .name = "new-inputs",
    .help = "the space's inputs were at fault: repeat failed runs on the corrected ones"};

static const flag FLAG_CARRY = {
    .name = "carry",
    .help = "check every device's winners of earlier versions, and serve those that pass"};

static void print_line(const char *heading, const char *words) {
    if (!*words)
        return;
    printf("  %s: ", heading);
    print_cause(words, stdout);
}

static void print_finding(const cJSON *finding) {
    size_t lifted = (size_t)reply_number(finding, "vetoes_lifted");
    size_t kept = (size_t)reply_number(finding, "vetoes_kept");
    text heading = {0}, range = {0};
    text_printf(&heading, "%s, %s %s: %s", json_string(finding, "label", ""),
                json_string(finding, "role", ""), json_string(finding, "config_text", ""),
                json_string(finding, "verdict", ""));
    print_cause(text_string(&heading), stdout);
    describe_sizes(json_get(finding, "verified_range"), &range);
    print_line("cause", json_string(finding, "message", ""));
    print_line("checked", json_string(finding, "checked", ""));
    print_line("not checked", json_string(finding, "unchecked", ""));
    print_line("verified for", text_string(&range));
    for (const cJSON *device = json_get(finding, "carried_to")->child; device;
         device = device->next)
        print_line("carried for", device->valuestring);
    if (lifted)
        printf("  vetoes lifted: %zu\n", lifted);
    if (kept)
        printf("  vetoes kept, since their runs could not be repeated: %zu\n", kept);
    text_free(&heading);
    text_free(&range);
}

static void print_findings(const cJSON *reply) {
    const cJSON *finding;
    cJSON_ArrayForEach(finding, json_get(reply, "results")) print_finding(finding);
    if (json_get(reply, "carried"))
        printf("Winners carried: %.0f. Left behind: %.0f.\n", reply_number(reply, "carried"),
               reply_number(reply, "not_carried"));
}

static bool run_verify(const args *given, kerf_error *err) {
    problem_list problems;
    kerf_tune_options options;
    int64_t seed = 0;
    bool ok = problems_read(given, !args_has(given, &FLAG_SIZE), &problems, err) &&
              problems_are_named(given, err) && problems_read_options(given, &options, err) &&
              args_seconds(given, &FLAG_BUDGET, &options.budget, err) &&
              args_integer(given, &FLAG_SEED, 0, INT64_MAX, &seed, err);
    if (ok) {
        char *json;
        options.seed = (uint64_t)seed;
        options.new_inputs = args_has(given, &FLAG_NEW_INPUTS);
        options.carry = args_has(given, &FLAG_CARRY);
        interrupt_catch();
        kerf_status status = kerf_verify(problems.items, problems.count, &options, &json, err);
        ok = problems_print(given, status, json, print_findings, err);
    }
    problems_free(&problems);
    return ok;
}

const command verify_command = {
    .name = "verify",
    .operands = "[SPACE...]",
    .max_operands = SIZE_MAX,
    .summary = "Check the stored winners again, under race and memory checkers too",
    .details =
        "Each runs on fresh and signed inputs, many times, at other sizes, and under\n"
        "compute-sanitizer or Oclgrind if that is installed. With no --size, every stored problem\n"
        "is checked. --set pins a configuration to check instead. A failure is stored as a veto, and\n"
        "the exit status is 1. A pass that repeats the runs behind a veto lifts it.",
    .examples = "kerf verify gaussian\n"
                "kerf verify demosaic.json --carry\n"
                "kerf verify stencil.json --set BLOCK_X=64 --json",
    .flags = (const flag *const[]){PROBLEM_FLAGS, &FLAG_CARRY, &FLAG_BUDGET, &FLAG_SEED,
                                   &FLAG_NEW_INPUTS, &FLAG_COMPILE_TIMEOUT, &FLAG_RUN_TIMEOUT,
                                   &FLAG_DB, &FLAG_JSON, NULL},
    .run = run_verify,
};
