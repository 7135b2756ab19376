#include "base/text.h"
#include "cli/args.h"
#include "db/maintain.h"

#include <string.h>

/* Before the target is created. */
static bool check_inputs(const args *given, kerf_error *err) {
    for (size_t i = 0; i < given->operand_count; i++) {
        const char *path = given->operands[i];
        db *source;
        if (!db_open(path, DB_READ, &source, err))
            return err->code == KERF_NOT_FOUND
                       ? fail_input(err, "cannot merge %s: there is no such file", path)
                       : false;
        db_close(source);
    }
    return true;
}

typedef struct staleness {
    db *target;
    const char *path;
    const db_space *newest; /* in that file */
} staleness;

static bool warn_if_superseded(void *context, const db_space *merged) {
    const staleness *s = context;
    if (merged->superseded && merged->backend == s->newest->backend &&
        strcmp(merged->fingerprint, s->newest->fingerprint) == 0)
        say("the %s results of %s in %s are stale, since another version of it was tuned later",
            BACKEND_NAMES[merged->backend], merged->name, s->path);
    return true;
}

static bool check_version(void *context, const db_space *version) {
    staleness *s = context;
    kerf_error ignored;
    s->newest = version;
    return version->superseded || !*version->fingerprint ||
           db_each_space(s->target, version->name, warn_if_superseded, s, &ignored);
}

/* Shards that ran on both sides of an edit would otherwise pass for one search. */
static void warn_of_stale(const args *given, db *target) {
    for (size_t i = 0; i < given->operand_count; i++) {
        staleness s = {.target = target, .path = given->operands[i]};
        db *source;
        kerf_error ignored;
        if (!db_open(s.path, DB_READ, &source, &ignored))
            continue;
        db_each_space(source, NULL, check_version, &s, &ignored);
        db_close(source);
    }
}

static void print_outcome(const args *given, const char *path, int64_t added, int64_t total) {
    size_t count = given->operand_count;
    if (args_has(given, &FLAG_JSON)) {
        printf("{\"databases\":%zu,\"new_trials\":%lld,\"trials\":%lld}\n", count, (long long)added,
               (long long)total);
        return;
    }
    printf("Merged %zu database%s into %s: %lld new trials, %lld in all.\n", count, plural(count),
           path, (long long)added, (long long)total);
    if (count > 1 && added > 0)
        puts(
            "If they were shards, the same `kerf tune` with --trials 0 times their finalists together.");
}

static bool run_merge(const args *given, kerf_error *err) {
    char path[PATH_MAX];
    db *target = NULL;
    int64_t before = 0, after = 0;
    bool ok = db_resolve_path(args_text(given, &FLAG_DB), path, err) && check_inputs(given, err) &&
              db_open(path, DB_WRITE, &target, err) && db_begin_bulk(target, err) &&
              db_end(target,
                     db_total_trials(target, &before, err) &&
                         db_merge(target, (const char *const *)given->operands, given->operand_count, err) &&
                         db_total_trials(target, &after, err),
                     err);
    if (ok)
        warn_of_stale(given, target);
    db_close(target);
    if (ok)
        print_outcome(given, path, after - before, after);
    return ok;
}

const command merge_command = {
    .name = "merge",
    .operands = "DB...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "Add other kerf databases to this one",
    .details =
        "Either every file is merged or none is, and they are only read. Their order does not\n"
        "matter, and merging one again changes nothing. Where two hold the same configuration,\n"
        "the later measurement is kept.",
    .examples = "kerf merge shard-*.db\nkerf merge lab.db laptop.db --db app.db",
    .flags = (const flag *const[]){&FLAG_DB, &FLAG_JSON, NULL},
    .run = run_merge,
};
