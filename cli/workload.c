#include "cli/workload.h"

#include "base/must.h"
#include "cli/constant_arrays.h"
#include "tuner/backend/devices.h"
#include "tuner/compile/compile.h"
#include "tuner/executor/pool.h"
#include "tuner/images/picture.h"
#include "tuner/lookup/find_space.h"
#include "tuner/space/document.h"

#include <math.h>
#include <string.h>

const flag FLAG_IMAGE = {
    .name = "image",
    .value = "FILE",
    .repeatable = true,
    .help = "its pixels, channels and size; with --size, cropped or mirrored to that"};
const flag FLAG_SUITE = {
    .name = "suite", .value = "NAME", .help = "every problem of one of the space's suites"};
const flag FLAG_COMPILE_TIMEOUT = {
    .name = "compile-timeout", .value = "T", .help = "for one compile (default: 60s)"};
const flag FLAG_RUN_TIMEOUT = {
    .name = "run-timeout", .value = "T", .help = "for one run (default: 10s)"};
const flag FLAG_WARM_CACHE = {.name = "warm-cache",
                              .help = "do not empty the GPU's L2 cache before each timed run"};

/* One space on one team. */
typedef struct builder {
    const args *given;
    workload *work;
    team *team;
    const space *space;
    bool everything; /* no space was named */
    kerf_error skipped;
    kerf_error *err;
} builder;

bool workload_read_timeouts(const args *given, timeouts *out, kerf_error *err) {
    *out = (timeouts){.compile_s = 60, .run_s = 10};
    return args_seconds(given, &FLAG_COMPILE_TIMEOUT, &out->compile_s, err) &&
           args_seconds(given, &FLAG_RUN_TIMEOUT, &out->run_s, err);
}

size_t workload_default_jobs(const workload *w) {
    const double most = 64, context_bytes = 2e9; /* of a GPU's memory, for each OpenCL compiler */
    double jobs = fmin((double)pool_available_cores(), most);
    for (const team *t = w->teams; t < w->teams + w->team_count; t++) {
        const device_info *device = t->devices[0];
        if (compiler_needs_context(device->model.backend) && !device->model.is_cpu)
            jobs = fmin(jobs, ceil((double)device->memory_bytes / context_bytes));
    }
    return (size_t)fmax(jobs, 1);
}

static bool has_compiler(const device_info *device, kerf_error *err) {
    char name[128];
    return compiler_identify(device, name, err);
}

/* The device for these back ends and --device, which has a compiler; said aloud if it is a guess.
 */
static bool choose_device(const args *given, unsigned backends, const device_info **out,
                          kerf_error *err) {
    const char *selector = args_text(given, &FLAG_DEVICE);
    kerf_error ignored;
    if (!devices_select(selector, backends, out, err))
        return false;
    if (!has_compiler(*out, err)) {
        if (selector || !devices_select(NULL, backends & ~(1u << BACKEND_CUDA), out, &ignored))
            return false;
        say("%s; falling back to OpenCL, so give --device opencl to other commands too",
            err->message);
    }
    if (!selector)
        say("using %s, %s%s", device_id(*out).string, (*out)->model.name,
            (*out)->model.is_cpu ? " (the CPU: no GPU was found)" : "");
    return true;
}

static void join_team(workload *w, const device_info *device) {
    team *t = w->teams;
    while (t < w->teams + w->team_count && !model_same(&t->devices[0]->model, &device->model))
        t++;
    w->team_count += t == w->teams + w->team_count;
    t->devices[t->device_count++] = device;
}

static bool form_teams(const args *given, unsigned backends, workload *w, kerf_error *err) {
    const char *selector = args_text(given, &FLAG_DEVICE);
    const device_info *devices[MAX_DEVICES];
    size_t count = 1;
    bool all = selector && strcasecmp(selector, "all") == 0;
    if (all ? !devices_select_all(backends, devices, &count, err)
            : !choose_device(given, backends, devices, err))
        return false;
    w->teams = must(arena_array(&w->memory, count, sizeof *w->teams));
    for (size_t i = 0; i < count; i++) {
        if (all)
            say("using %s, %s", device_id(devices[i]).string, devices[i]->model.name);
        join_team(w, devices[i]);
    }
    return true;
}

static const char *make_label(builder *b, const problem *p, const char *name) {
    text label = {0};
    text_printf(&label, p->space->sizes.count ? "%s " : "%s", p->space->name);
    problem_describe(p, &label);
    if (*name)
        text_printf(&label, " (%s)", name);
    if (p->space->objective == KERF_END_TO_END)
        text_add(&label, " end-to-end");
    if (b->work->team_count > 1)
        text_printf(&label, " on %s", device_id(b->team->devices[0]).string);
    return must(text_finish(&label, &b->work->memory));
}

/* Sizes alone can rule a problem out, before any launch is looked at. */
static bool check_fit(const device_info *device, const problem *p, kerf_error *err) {
    recipe usual = {.problem = *p, .schedules = &(schedule){0}};
    value_index config[MAX_PARAMETERS];
    for (size_t i = 0; i < p->space->buffer_count; i++)
        if (buffer_is_external(&p->space->buffers[i]) &&
            !problem_buffer_bytes(p, &p->space->buffers[i], &usual.schedules->store_bytes[i], err))
            return fail_at(err, "%s", p->space->origin);
    if (!runner_check_fit(device, &usual, err) || !recipe_default(p, config, err))
        return false;
    bool ok = recipe_outline(p, config, &usual, err) && runner_check_fit(device, &usual, err);
    recipe_free(&usual);
    return ok;
}

static bool is_repeat(const team *t, const goal *g) {
    for (const goal *other = t->goals; other < t->goals + t->goal_count; other++)
        if (other->problem.space == g->problem.space && other->image.picture == g->image.picture &&
            strcmp(other->label, g->label) == 0)
            return true;
    return false;
}

static bool add_goal(builder *b, const image *picture, const suite_entry *entry, const char *size) {
    goal g = {.name = entry ? entry->name : "", .weight = entry ? entry->weight : 1};
    problem *p = &g.problem;
    problem_init(p, b->space, &b->team->devices[0]->model);
    if (picture) {
        g.image = (goal_image){.render = picture_render, .picture = picture};
        if (!picture_find_buffer(p->space, &g.image.buffer_index, b->err) ||
            !picture_apply(picture, p, b->err))
            return false;
    }
    for (size_t i = 0; entry && i < entry->settings.count; i++)
        if (!problem_set(p, entry->settings.items[i].name, entry->settings.items[i].value, b->err))
            return fail_at(b->err, "%s: suites", b->space->origin);
    if ((size && !size_apply(size, p, b->err)) || !settings_apply(b->given, p, b->err))
        return false;
    g.label = make_label(b, p, g.name);
    if (is_repeat(b->team, &g))
        return true;
    b->work->named += b->team == b->work->teams;
    if (!problem_finish(p, b->err) || !check_fit(b->team->devices[0], p, b->err)) {
        if (b->err->code == KERF_BAD_INPUT)
            return false;
        if (b->skipped.code != KERF_OK) /* the last is kept back, in case it is the only one */
            say("skipping %s", b->skipped.message);
        error_set(&b->skipped, b->err->code, "%s: %s", g.label, b->err->message);
        return true;
    }
    b->team->goals =
        must(arena_grow(&b->work->memory, b->team->goals, b->team->goal_count, sizeof g));
    memcpy(&b->team->goals[b->team->goal_count++], &g, sizeof g);
    return true;
}

static bool find_suite(const builder *b, const suite **out) {
    const space *s = b->space;
    const char *wanted = args_text(b->given, &FLAG_SUITE), *names[MAX_LIST_ITEMS];
    *out = !wanted && b->everything && s->suite_count && !args_has(b->given, &FLAG_SIZE) &&
                   !b->work->image_count
               ? s->suites
               : NULL;
    for (size_t i = 0; wanted && i < s->suite_count; i++)
        if (strcasecmp(wanted, names[i] = s->suites[i].name) == 0)
            *out = &s->suites[i];
    if (*out || !wanted)
        return true;
    error_set(b->err, KERF_BAD_INPUT, "%s has no suite \"%s\"", s->name, wanted);
    error_suggest(b->err, wanted, names, s->suite_count);
    return false;
}

static bool add_goals(builder *b) {
    const suite *chosen;
    if (!find_suite(b, &chosen))
        return false;
    for (size_t i = 0; i < b->work->image_count || i == 0; i++) {
        const image *picture = b->work->image_count ? &b->work->images[i] : NULL;
        const char *size;
        for (size_t j = 0; chosen && j < chosen->count; j++)
            if (!add_goal(b, picture, &chosen->entries[j], NULL))
                return false;
        for (size_t j = 0; (size = args_nth(b->given, &FLAG_SIZE, j)) || (j == 0 && !chosen); j++)
            if (!add_goal(b, picture, NULL, size))
                return false;
    }
    return true;
}

/* Once for each space, whatever its devices and objectives. */
static void warn_of_space(const char *spec, const space *s) {
    if (s->document->bundled_sources)
        say("using %s as the database holds it; give its file for edits to count", spec);
    text warnings = {0};
    constant_arrays_warn(s, &warnings);
    char *rest = warnings.data;
    for (const char *line; (line = strsep(&rest, "\n")) && *line;)
        say("warning: %s", line);
    text_free(&warnings);
}

static bool add_space(builder *b, const char *spec, db *database, kerf_objective objective) {
    workload *w = b->work;
    space *opened;
    if (!find_space(spec, database, b->team->devices[0]->model.backend, objective, &opened, b->err))
        return false;
    w->spaces = must(arena_grow(&w->memory, w->spaces, w->space_count, sizeof opened));
    b->space = w->spaces[w->space_count++] = opened;
    if (!b->everything && b->team == w->teams)
        warn_of_space(spec, opened);
    if (b->everything && objective == KERF_END_TO_END && !opened->halo)
        return true;
    bool added = add_goals(b);
    if (!added && b->everything &&
        b->err->code == KERF_BAD_INPUT) { /* the flags were for other built-ins */
        say("skipping %s: %s", spec, b->err->message);
        return true;
    }
    return added;
}

static bool fill_team(builder *b, const char *const *specs, size_t count, db *database) {
    int only = b->everything ? -1 : KERF_KERNEL_TIME;
    if (!args_choice(b->given, &FLAG_OBJECTIVE, OBJECTIVE_NAMES, OBJECTIVE_COUNT, &only, b->err))
        return false;
    for (size_t i = 0; i < count; i++)
        for (int objective = 0; objective < OBJECTIVE_COUNT; objective++)
            if ((only < 0 || only == objective) &&
                !add_space(b, specs[i], database, (kerf_objective)objective))
                return false;
    return true;
}

static bool read_images(const args *given, workload *w, kerf_error *err) {
    for (const char *path; (path = args_nth(given, &FLAG_IMAGE, w->image_count));
         w->image_count++) {
        w->images = must(arena_grow(&w->memory, w->images, w->image_count, sizeof *w->images));
        if (!image_read(path, &w->images[w->image_count], err))
            return false;
    }
    return true;
}

/* People name a suite where its space belongs. Returns false. */
static bool suggest_suite(const args *given, const char *spec, kerf_error *err) {
    short_text name;
    kerf_error ignored;
    space *s;
    for (size_t i = 0; space_builtin(i, &name) &&
                       space_open(name.string, BACKEND_OPENCL, KERF_KERNEL_TIME, &s, &ignored);
         i++) {
        for (size_t j = 0; j < s->suite_count; j++)
            if (strcasecmp(s->suites[j].name, spec) == 0)
                error_set(err, KERF_BAD_INPUT, "%s is a suite; try kerf %s %s --suite %s", spec,
                          given->command->name, s->name, spec);
        space_close(s);
    }
    return false;
}

bool workload_read(const args *given, db *database, workload *out, kerf_error *err) {
    *out = (workload){0};
    const char **specs = (const char **)given->operands;
    size_t count = given->operand_count, goals = 0;
    for (short_text name; !given->operand_count && space_builtin(count, &name); count++) {
        specs = must(arena_grow(&out->memory, specs, count, sizeof *specs));
        specs[count] = must(arena_string(&out->memory, name.string));
    }
    unsigned backends = ALL_BACKENDS, own;
    for (size_t i = 0; i < count; backends &= own, i++)
        if (!find_space_backends(specs[i], database, &own, err))
            return suggest_suite(given, specs[i], err);
    if (!backends)
        return fail_input(err, "these spaces have no back end in common; give them one at a time");
    if (!settings_backends(given, &backends, err) || !read_images(given, out, err) ||
        !form_teams(given, backends, out, err))
        return false;
    builder b = {.given = given, .work = out, .everything = !given->operand_count, .err = err};
    for (b.team = out->teams; b.team < out->teams + out->team_count; goals += b.team++->goal_count)
        if (!fill_team(&b, specs, count, database))
            return false;
    if (goals && b.skipped.code != KERF_OK)
        say("skipping %s", b.skipped.message);
    if (!goals && b.skipped.code != KERF_OK)
        *err = b.skipped;
    return goals || (b.skipped.code == KERF_OK &&
                     fail_input(err, "no built-in takes these options; name a space"));
}

void workload_free(workload *w) {
    for (size_t i = 0; i < w->space_count; i++)
        space_close(w->spaces[i]);
    for (size_t i = 0; i < w->image_count; i++)
        image_free(&w->images[i]);
    arena_free(&w->memory);
}
