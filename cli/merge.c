#include "cli/reply.h"
#include "tuner/kerf_tune.h"

#include <stdio.h>

static void print_outcome(const cJSON *reply) {
    size_t count = (size_t)reply_number(reply, "databases");
    double added = reply_number(reply, "new_trials");
    printf("Merged %zu database%s into %s: %.0f new trials, %.0f in all.\n", count, plural(count),
           json_string(reply, "database", ""), added, reply_number(reply, "trials"));
    if (count > 1 && added > 0)
        puts(
            "If they were shards, the same `kerf tune` with --trials 0 times their finalists together.");
}

static bool run_merge(const args *given, kerf_error *err) {
    kerf_merge_options options = {.db = args_text(given, &FLAG_DB),
                                  .paths = (const char *const *)given->operands,
                                  .path_count = given->operand_count,
                                  .listener = TERMINAL};
    char *json;
    return kerf_merge(&options, &json, err) == KERF_OK &&
           reply_print(given, json, print_outcome, err);
}

const command merge_command = {
    .name = "merge",
    .operands = "DB...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "Add other kerf databases to this one",
    .details =
        "Either every file is merged or none is, and they are only read. Merging one again\n"
        "changes nothing. A recorded failure outweighs a pass, and a space's name only moves on\n"
        "to a later version.",
    .examples = "kerf merge shard-*.db\nkerf merge lab.db laptop.db --db app.db",
    .flags = (const flag *const[]){&FLAG_DB, &FLAG_JSON, NULL},
    .run = run_merge,
};
