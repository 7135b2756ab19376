#include "cli/reply.h"
#include "cli/table.h"
#include "tuner/kerf_tune.h"

static const flag FLAG_DRY_RUN = {
    .name = "dry-run", .help = "list what would be deleted, and change nothing", .letter = 'n'};

static void print_table(const cJSON *reply) {
    const cJSON *versions = json_get(reply, "stale");
    if (cJSON_GetArraySize(versions) == 0) {
        puts("Nothing is stale.");
        return;
    }
    table t = {0};
    double trials = 0;
    table_row(&t, "space\tback end\tfingerprint\tproblems\ttrials");
    for (const cJSON *v = versions->child; v; v = v->next) {
        table_row(&t, "%s\t%s\t%s\t%.0f\t%.0f", json_string(v, "space", ""),
                  json_string(v, "backend", ""), json_string(v, "fingerprint", ""),
                  reply_number(v, "problems"), reply_number(v, "trials"));
        trials += reply_number(v, "trials");
    }
    table_print(&t, "lllrr", stdout);
    printf("%s %.0f stale trials.\n",
           cJSON_IsTrue(json_get(reply, "dry_run")) ? "Would delete" : "Deleted", trials);
}

static bool run_prune(const args *given, kerf_error *err) {
    kerf_prune_options options = {.db = args_text(given, &FLAG_DB),
                                  .space = given->operand_count ? given->operands[0] : NULL,
                                  .dry_run = args_has(given, &FLAG_DRY_RUN),
                                  .listener = TERMINAL};
    char *json;
    return kerf_prune(&options, &json, err) == KERF_OK &&
           reply_print(given, json, print_table, err);
}

const command prune_command = {
    .name = "prune",
    .operands = "[SPACE]",
    .max_operands = 1,
    .summary = "Delete stale results from the database",
    .details =
        "Results are stale once another version of their space has been tuned. Given a space file\n"
        "or a built-in, every version but that one is stale. Imported results are kept.",
    .examples = "kerf prune --dry-run\nkerf prune\nkerf prune blur.json",
    .flags = (const flag *const[]){&FLAG_DRY_RUN, &FLAG_DB, &FLAG_JSON, NULL},
    .run = run_prune,
};
