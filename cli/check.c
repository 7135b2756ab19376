/* kerf check */
#include "base/json.h"
#include "base/must.h"
#include "cli/check/targets.h"
#include "cli/check/trial_build.h"
#include "cli/constant_arrays.h"
#include "cli/settings.h"
#include "cli/table.h"
#include "tuner/compile/compile.h"
#include "tuner/images/picture.h"
#include "tuner/lookup/find_space.h"
#include "tuner/space/config.h"
#include "tuner/space/fill.h"
#include "tuner/space/walk.h"
#include "tuner/worker/nvcc.h"
#include "tuner/worker/worker.h"

#include <stdlib.h>
#include <string.h>

static const double COUNT_SECONDS = 3;

typedef struct checker {
    const args *given;
    bool count_only, json;
    text members, compiled; /* of the JSON document */
    text warnings;          /* one a line */
    bool varied;
    kerf_error *err;
} checker;

static void report_constraints(checker *c, const space *s, walk *w) {
    table shares = {0};
    table_row(&shares, "removes\tconstraint");
    text_add(&c->members, ", \"constraints\": [");
    for (size_t i = 0; i < s->constraints.count; i++) {
        double share = walk_share_removed(w, i);
        table_row(&shares, "%.3g%%\t%s", 100 * share, s->constraints.items[i]->source);
        text_printf(&c->members, "%s{\"expression\": ", i ? ", " : "");
        text_json_string(&c->members, s->constraints.items[i]->source);
        text_printf(&c->members, ", \"removes\": %s}", number_text(share).string);
    }
    text_add(&c->members, "]");
    if (!c->json && s->constraints.count)
        table_print(&shares, "rl", stdout);
    else
        arena_free(&shares.memory);
}

static bool count(checker *c, const problem *p) {
    walk *w = must(walk_create(p));
    walk_count found = walk_count_all(w, COUNT_SECONDS);
    text_add(&c->members, "\"space\": ");
    text_json_string(&c->members, p->space->name);
    text_printf(&c->members, ", \"configurations\": %.0f, \"exact\": %s, \"combinations\": %.0f",
                found.configurations, found.exact ? "true" : "false", found.combinations);
    if (!c->json)
        printf(found.exact ? "%s: %.0f configurations, of %.15g combinations, on %s\n"
                           : "%s: about %.3g configurations, of %.3g combinations, on %s\n",
               p->space->name, found.configurations, found.combinations, p->device.name);
    if (!c->count_only)
        report_constraints(c, p->space, w);
    bool empty = found.exact && found.configurations == 0;
    value_index config[MAX_PARAMETERS];
    /* That tells a constraint that cannot be evaluated from one that is false. */
    if (empty && recipe_default(p, config, c->err))
        walk_explain_empty(w, c->err);
    walk_destroy(w);
    return !empty;
}

/* All of a file, and the start of anything else. */
static bool check_fill(const problem *p, const buffer *b, const fill *f, kerf_error *err) {
    enum { SAMPLE_BYTES = 1 << 16 };
    size_t bytes;
    if (!problem_buffer_bytes(p, b, &bytes, err))
        return false;
    bytes = f->kind == FILL_FILE || f->normalise || bytes < SAMPLE_BYTES ? bytes : SAMPLE_BYTES;
    void *data = malloc(bytes + 1);
    bool ok = data ? fill_generate(p, b, f, picture_decode, data, bytes, err) : fail_memory(err);
    free(data);
    return ok;
}

static bool check_fills(const problem *p, const value_index *config, kerf_error *err) {
    problem bound = *p;
    problem_bind(&bound, config);
    for (const buffer *b = p->space->buffers; b < p->space->buffers + p->space->buffer_count; b++)
        if (((buffer_is_input(b) || b->role == ROLE_TABLE) &&
             !check_fill(&bound, b, &b->fill, err)) ||
            (b->expected && !check_fill(&bound, b, b->expected, err)))
            return false;
    return true;
}

static void report_compiled(checker *c, const problem *p, const value_index *config) {
    text described = {0};
    config_describe(p->space, config, &described);
    if (!c->json)
        printf("The default compiles for %s, and its arguments match%s%s\n", p->device.name,
               described.length ? ": " : "", text_string(&described));
    text_printf(&c->compiled, "%s\"%s\"", c->compiled.length ? ", " : "",
                BACKEND_NAMES[p->device.backend]);
    text_free(&described);
}

static bool compile(checker *c, const target *t, const problem *p, const value_index *config) {
    trial_builder builder = {0};
    uint64_t identity;
    bool ok = context_open_to_compile(&builder.context, &t->device, c->err) &&
              trial_build(&builder, p, config, false, &identity, c->err) &&
              (p->space->reference != REFERENCE_LAUNCHES ||
               trial_build(&builder, p, config, true, &identity, c->err));
    if (ok)
        report_compiled(c, p, config);
    fflush(stdout);
    if (ok && !c->varied)
        trial_vary_parameters(&builder, p, config, &c->warnings);
    c->varied = true;
    trial_builder_close(&builder);
    return ok || fail_at(c->err, "%s, for %s", p->space->origin, p->device.name);
}

static bool check_space(checker *c, const space *s, const target *t, bool first) {
    const char *size = args_text(c->given, &FLAG_SIZE);
    value_index config[MAX_PARAMETERS] = {0};
    problem p;
    problem_init(&p, s, &t->device.model);
    if ((s->reference == REFERENCE_FUNCTION && !worker_find_reference(&WORKER_TOOLS, s, c->err)) ||
        (size && !size_apply(size, &p, c->err)) || !settings_apply(c->given, &p, c->err) ||
        !problem_finish(&p, c->err) || (first && !count(c, &p)))
        return false;
    /* OpenCL's assumed limits are a floor, so a launch beyond them is no fault of the space. */
    if (t->assumed && s->backend == BACKEND_OPENCL)
        p.device.max_threads = p.device.max_block[0] = p.device.max_block[1] = p.device.max_shared =
            INT32_MAX;
    if (!recipe_default(&p, config, c->err))
        return false;
    if (c->count_only)
        return true;
    constant_arrays_warn(s, &c->warnings);
    if (t->no_compiler.code != KERF_OK)
        text_printf(&c->warnings, "not compiled for %s: %s\n", BACKEND_NAMES[s->backend],
                    t->no_compiler.message);
    return (t->no_compiler.code != KERF_OK || compile(c, t, &p, config)) &&
           (!first || check_fills(&p, config, c->err));
}

static bool check_targets(checker *c, db *database) {
    const char *spec = c->given->operands[0];
    target targets[BACKEND_COUNT];
    size_t target_count;
    unsigned backends;
    int objective = KERF_KERNEL_TIME;
    bool ok = args_choice(c->given, &FLAG_OBJECTIVE, OBJECTIVE_NAMES, OBJECTIVE_COUNT, &objective,
                          c->err) &&
              find_space_backends(spec, database, &backends, c->err) &&
              targets_choose(c->given, backends, targets, &target_count, c->err);
    if (ok && args_has(c->given, &FLAG_ARCH) && targets->no_compiler.code != KERF_OK)
        return *c->err = targets->no_compiler, false;
    for (size_t i = 0; ok && i < target_count && (i == 0 || !c->count_only); i++) {
        space *s = NULL;
        ok = find_space(spec, database, targets[i].device.model.backend, (kerf_objective)objective,
                        &s, c->err) &&
             check_space(c, s, &targets[i], i == 0);
        space_close(s);
    }
    return ok;
}

static void finish_report(checker *c) {
    text list = {0};
    fflush(stdout);
    char *rest = c->warnings.data;
    for (const char *line; (line = strsep(&rest, "\n")) && *line;) {
        say("warning: %s", line);
        text_add(&list, list.length ? ", " : "");
        text_json_string(&list, line);
    }
    if (c->json && c->members.length)
        printf("{%s, \"compiled_for\": [%s], \"warnings\": [%s]}\n", text_string(&c->members),
               text_string(&c->compiled), text_string(&list));
    text *const used[] = {&list, &c->members, &c->compiled, &c->warnings};
    for (size_t i = 0; i < COUNT_OF(used); i++)
        text_free(used[i]);
}

static bool run_check(const args *given, kerf_error *err) {
    compilers_add_nvcc(&NVCC_COMPILER);
    checker c = {.given = given,
                 .count_only = args_has(given, &FLAG_COUNT_ONLY),
                 .json = args_has(given, &FLAG_JSON),
                 .err = err};
    db *database = NULL;
    unsigned backends;
    if (args_nth(given, &FLAG_SIZE, 1))
        return fail_input(err, "check takes one --size");
    bool ok = (space_backends(given->operands[0], &backends, err) ||
               (err->code == KERF_NOT_FOUND && settings_open_database(given, &database, err))) &&
              check_targets(&c, database);
    finish_report(&c);
    db_close(database);
    return ok;
}

const command check_command = {
    .name = "check",
    .operands = "SPACE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Validate, count and test-compile a space, with no GPU",
    .details =
        "Says what share of all combinations each constraint removes by itself. Compiles the\n"
        "default and the reference for each back end, checks their arguments, reads the data\n"
        "files, and warns of a parameter that changes nothing. No kernel is run.",
    .examples = "kerf check stencil.json\n"
                "kerf check stencil.json --arch sm_75 --size 4096x4096\n"
                "kerf check conv2d --count-only --json",
    .flags =
        (const flag *const[]){&FLAG_COUNT_ONLY, &FLAG_ARCH, &FLAG_DEVICE, &FLAG_BACKEND, &FLAG_SIZE,
                              &FLAG_SET, &FLAG_OBJECTIVE, &FLAG_DB, &FLAG_JSON, NULL},
    .run = run_check,
};
