#include "cli/selection.h"

static bool run_report(const args *given, kerf_error *err) {
    if (!args_has(given, &FLAG_OUTPUT))
        return fail_input(err, "name the page to write, as in: kerf report -o report.html");
    kerf_report_options options = {.output = output_read(given), .listener = TERMINAL};
    arena memory = {0};
    bool ok = selection_read(given, &memory, &options.filter, err) &&
              kerf_report(&options, err) == KERF_OK;
    if (ok && options.output.path)
        say("wrote %s", options.output.path);
    arena_free(&memory);
    return ok;
}

const command report_command = {
    .name = "report",
    .operands = "[SPACE]",
    .max_operands = 1,
    .summary = "Write the results as one self-contained HTML page",
    .details = "The page lists the winners, and for each one draws how the search went, which\n"
               "parameters matter and what failed. It uses no network. The options narrow it as\n"
               "they do `kerf export`.",
    .examples = "kerf report -o report.html\nkerf report gaussian --device H100 -o gaussian.html",
    .flags = (const flag *const[]){&FLAG_OUTPUT, SELECTION_FLAGS, NULL},
    .run = run_report,
};
