#include "tuner/check/job.h"

#include "base/json.h"
#include "tuner/check/constant_arrays.h"
#include "tuner/check/declared.h"
#include "tuner/check/targets.h"
#include "tuner/check/trial_build.h"
#include "tuner/formats/options.h"
#include "tuner/images/picture.h"
#include "tuner/lookup/find_space.h"
#include "tuner/space/config.h"
#include "tuner/space/fill.h"
#include "tuner/space/walk.h"
#include "tuner/worker/worker.h"

#include <stdlib.h>
#include <string.h>

static const double COUNT_SECONDS = 3;

typedef struct checker {
    const cJSON *request;
    target_request targets;
    text counted, backends, defaults; /* parts of the report */
    text warnings;                    /* one a line */
    bool default_only, has_varied;
    kerf_error *err;
} checker;

static void report_constraints(checker *c, const space *s, walk *w) {
    text_add(&c->counted, ", \"constraints\": [");
    for (size_t i = 0; i < s->constraints.count; i++) {
        text_printf(&c->counted, "%s{\"expression\": ", i ? ", " : "");
        text_json_string(&c->counted, s->constraints.items[i]->source);
        text_printf(&c->counted, ", \"removes\": %s}",
                    number_text(walk_share_removed(w, i)).string);
    }
    text_add(&c->counted, "]");
}

static bool count(checker *c, const problem *p) {
    walk *w = walk_create(p);
    if (!w)
        return fail_memory(c->err);
    walk_count found = walk_count_all(w, COUNT_SECONDS);
    text_add(&c->counted, "\"space\": ");
    text_json_string(&c->counted, p->space->name);
    text_add(&c->counted, ", \"device\": ");
    text_json_string(&c->counted, p->device.name);
    text_printf(&c->counted, ", \"configurations\": %.0f, \"exact\": %s, \"combinations\": %.0f",
                found.configurations, found.exact ? "true" : "false", found.combinations);
    if (!c->targets.count_only)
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
    const char *separator = c->backends.length ? ", " : "";
    text described = {0};
    config_describe(p->space, config, &described);
    text_printf(&c->backends, "%s\"%s\"", separator, BACKEND_NAMES[p->device.backend]);
    text_printf(&c->defaults, "%s{\"device\": ", separator);
    text_json_string(&c->defaults, p->device.name);
    text_add(&c->defaults, ", \"configuration\": ");
    text_json_string(&c->defaults, text_string(&described));
    text_add(&c->defaults, "}");
    c->defaults.failed |= described.failed;
    text_free(&described);
}

static bool compile(checker *c, const target *t, const problem *p, const value_index *config) {
    trial_builder builder = {0};
    uint64_t identity;
    bool ok = context_open_to_compile(&builder.context, &t->device, c->err) &&
              trial_build(&builder, p, config, false, &identity, c->err) &&
              (p->space->reference != REFERENCE_LAUNCHES ||
               trial_build(&builder, p, config, true, &identity, c->err)) &&
              declared_check(p, config, &c->warnings, c->err);
    if (ok)
        report_compiled(c, p, config);
    if (ok && !c->has_varied && !c->default_only)
        trial_vary_parameters(&builder, p, config, &c->warnings);
    c->has_varied = true;
    trial_builder_close(&builder);
    return ok;
}

static bool apply_size(const cJSON *lengths, problem *p, kerf_error *err) {
    const named_values *sizes = &p->space->sizes;
    size_t given = (size_t)cJSON_GetArraySize(lengths);
    if (given && given != sizes->count) {
        error_set(err, KERF_BAD_INPUT, "`size`: %s has %zu size%s", p->space->name, sizes->count,
                  plural(sizes->count));
        for (size_t i = 0; i < sizes->count; i++)
            error_append(err, "%s%s", i ? " x " : ": ", sizes->items[i].name);
        return false;
    }
    for (size_t i = 0; i < given; i++) {
        double length = cJSON_GetNumberValue(cJSON_GetArrayItem(lengths, (int)i));
        if (length != 0 && !problem_set(p, sizes->items[i].name, value_from_number(length), err))
            return false;
    }
    return true;
}

static bool apply_settings(const cJSON *settings, problem *p, kerf_error *err) {
    const cJSON *item;
    cJSON_ArrayForEach(item, settings) {
        kerf_setting setting = {.name = json_string(item, "name", ""),
                                .number = cJSON_GetNumberValue(json_get(item, "number")),
                                .text = json_string(item, "text", NULL)};
        if (!options_apply_settings(&setting, 1, p, err))
            return false;
    }
    return true;
}

static bool check_space(checker *c, const space *s, const target *t, bool first) {
    value_index config[MAX_PARAMETERS] = {0};
    problem p;
    problem_init(&p, s, &t->device.model);
    if ((s->reference == REFERENCE_FUNCTION && !worker_find_reference(&WORKER_TOOLS, s, c->err)) ||
        !apply_size(json_get(c->request, "size"), &p, c->err) ||
        !apply_settings(json_get(c->request, "settings"), &p, c->err) ||
        !problem_finish(&p, c->err) || (first && !count(c, &p)))
        return false;
    /* OpenCL's assumed limits are a floor, so a launch beyond them is no fault of the space. */
    if (t->assumed && s->backend == BACKEND_OPENCL)
        p.device.max_threads = p.device.max_block[0] = p.device.max_block[1] = p.device.max_shared =
            INT32_MAX;
    if (!recipe_default(&p, config, c->err))
        return false;
    if (c->targets.count_only)
        return true;
    constant_arrays_warn(s, &c->warnings);
    bool can_compile = t->no_compiler.code == KERF_OK;
    if (!can_compile)
        text_printf(&c->warnings, "not compiled for %s: %s\n", BACKEND_NAMES[s->backend],
                    t->no_compiler.message);
    if (can_compile ? !compile(c, t, &p, config)
                    : !declared_check(&p, config, &c->warnings, c->err))
        return fail_at(c->err, "%s, for %s", s->origin, p.device.name);
    return !first || c->default_only || check_fills(&p, config, c->err);
}

static bool check_targets(checker *c, const char *spec, db *database) {
    target targets[BACKEND_COUNT];
    size_t target_count;
    unsigned backends;
    kerf_objective objective =
        (kerf_objective)cJSON_GetNumberValue(json_get(c->request, "objective"));
    bool ok = find_space_backends(spec, database, &backends, c->err) &&
              targets_choose(&c->targets, backends, targets, &target_count, c->err);
    if (ok && c->targets.arch && targets->no_compiler.code != KERF_OK) {
        *c->err = targets->no_compiler;
        return false;
    }
    for (size_t i = 0; ok && i < target_count && (i == 0 || !c->targets.count_only); i++) {
        space *s = NULL;
        ok = find_space(spec, database, targets[i].device.model.backend, objective, &s, c->err) &&
             check_space(c, s, &targets[i], i == 0);
        space_close(s);
    }
    return ok;
}

/* It is opened only for a name that is no built-in's and no file's. It need not exist. */
static bool open_database(const checker *c, const char *spec, db **out) {
    char path[PATH_MAX];
    unsigned backends;
    if (space_backends(spec, &backends, c->err))
        return true;
    return c->err->code == KERF_NOT_FOUND &&
           db_resolve_path(json_string(c->request, "db", NULL), path, c->err) &&
           (db_open(path, DB_READ, out, c->err) || c->err->code == KERF_NOT_FOUND);
}

static void write_report(checker *c, text *out) {
    if (!c->counted.length) {
        text_add(out, "null");
        return;
    }
    text_printf(out, "{%s, \"compiled_for\": [%s], \"defaults\": [%s], \"warnings\": [",
                c->counted.data, text_string(&c->backends), text_string(&c->defaults));
    char *rest = c->warnings.data;
    for (const char *line; (line = strsep(&rest, "\n")) && *line;) {
        text_add(out, line == c->warnings.data ? "" : ", ");
        text_json_string(out, line);
    }
    text_add(out, "]}");
}

bool check_job(const char *request_json, text *reply_json, kerf_error *err) {
    cJSON *request = json_parse(request_json, strlen(request_json), err);
    if (!request)
        return false;
    kerf_error verdict = {0};
    checker c = {.request = request,
                 .targets = {.device = json_string(request, "device", NULL),
                             .backend = json_string(request, "backend", NULL),
                             .arch = json_string(request, "arch", NULL),
                             .count_only = cJSON_IsTrue(json_get(request, "count_only"))},
                 .default_only = cJSON_IsTrue(json_get(request, "default_only")),
                 .err = &verdict};
    const char *spec = json_string(request, "space", "");
    db *database = NULL;
    if (open_database(&c, spec, &database) && check_targets(&c, spec, database))
        verdict = (kerf_error){0};
    db_close(database);
    text_printf(reply_json, "{\"code\": %d, \"message\": ", verdict.code);
    text_json_string(reply_json, verdict.message);
    text_add(reply_json, ", \"report\": ");
    write_report(&c, reply_json);
    text_add(reply_json, "}");
    text *const used[] = {&c.counted, &c.backends, &c.defaults, &c.warnings};
    for (size_t i = 0; i < COUNT_OF(used); i++) {
        reply_json->failed |= used[i]->failed;
        text_free(used[i]);
    }
    cJSON_Delete(request);
    return !reply_json->failed || fail_memory(err);
}
