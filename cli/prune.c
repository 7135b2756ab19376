#include "base/must.h"
#include "cli/args.h"
#include "cli/table.h"
#include "db/maintain.h"
#include "tuner/formats/selection.h"

static const flag FLAG_DRY_RUN = {
    .name = "dry-run", .help = "list what would be deleted, and change nothing", .letter = 'n'};

typedef struct stale_version {
    db_space space;
    int64_t problems, trials;
} stale_version;

typedef struct pruning {
    selection chosen;
    stale_version *versions;
    size_t count;
    bool ok;
    kerf_error *err;
} pruning;

static bool note_if_stale(void *context, const db_space *found) {
    pruning *p = context;
    if (!selection_is_stale(&p->chosen, found->backend, found->fingerprint, found->superseded))
        return true;
    arena *memory = &p->chosen.memory;
    p->versions = must(arena_grow(memory, p->versions, p->count, sizeof *p->versions));
    stale_version *version = &p->versions[p->count++];
    *version =
        (stale_version){.space = {.name = must(arena_string(memory, found->name)),
                                  .backend = found->backend,
                                  .fingerprint = must(arena_string(memory, found->fingerprint))}};
    return p->ok =
               db_count_space(p->chosen.db, found, &version->problems, &version->trials, p->err);
}

static bool find_stale(pruning *p) {
    return db_each_space(p->chosen.db, p->chosen.space_name, note_if_stale, p, p->err) && p->ok;
}

/* What is stale is decided under the write lock, as a tuner may be making a version current. */
static bool delete_stale(pruning *p) {
    db *handle = p->chosen.db;
    if (!db_begin_bulk(handle, p->err))
        return false;
    bool ok = find_stale(p);
    for (size_t i = 0; ok && i < p->count; i++)
        ok = db_remove_space(handle, &p->versions[i].space, p->err);
    return db_end(handle, ok && (p->count == 0 || db_compact(handle, p->err)), p->err);
}

static void print_json(const pruning *p, bool dry_run) {
    text out = {0};
    text_printf(&out, "{\"dry_run\":%s,\"stale\":[", dry_run ? "true" : "false");
    for (const stale_version *v = p->versions; v && v < p->versions + p->count; v++) {
        text_add(&out, v > p->versions ? ",{\"space\":" : "{\"space\":");
        text_json_string(&out, v->space.name);
        text_printf(&out, ",\"backend\":\"%s\",\"fingerprint\":", BACKEND_NAMES[v->space.backend]);
        text_json_string(&out, v->space.fingerprint);
        text_printf(&out, ",\"problems\":%lld,\"trials\":%lld}", (long long)v->problems,
                    (long long)v->trials);
    }
    must_succeed(!out.failed);
    printf("%s]}\n", out.data);
    text_free(&out);
}

static void print_table(const pruning *p, bool dry_run) {
    if (p->count == 0) {
        puts("Nothing is stale.");
        return;
    }
    table t = {0};
    long long trials = 0;
    table_row(&t, "space\tback end\tfingerprint\tproblems\ttrials");
    for (const stale_version *v = p->versions; v < p->versions + p->count; v++) {
        table_row(&t, "%s\t%s\t%s\t%lld\t%lld", v->space.name, BACKEND_NAMES[v->space.backend],
                  v->space.fingerprint, (long long)v->problems, (long long)v->trials);
        trials += v->trials;
    }
    table_print(&t, "lllrr", stdout);
    printf("%s %lld stale trials.\n", dry_run ? "Would delete" : "Deleted", trials);
}

static bool run_prune(const args *given, kerf_error *err) {
    bool dry_run = args_has(given, &FLAG_DRY_RUN);
    pruning p = {.ok = true, .err = err};
    kerf_filter filter = {.db = args_text(given, &FLAG_DB),
                          .space = given->operand_count ? given->operands[0] : NULL};
    bool ok = selection_open(&p.chosen, &filter, &TERMINAL, dry_run ? DB_READ : DB_WRITE, err) &&
              (dry_run ? find_stale(&p) : delete_stale(&p));
    if (ok)
        (args_has(given, &FLAG_JSON) ? print_json : print_table)(&p, dry_run);
    selection_close(&p.chosen);
    return ok;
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
