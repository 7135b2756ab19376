/* Opens the spaces and images that the problems name, and gives each group of devices its goals. */
#include "tuner/workload/workload.h"
#include "tuner/check/constant_arrays.h"

#include "tuner/executor/job.h"
#include "tuner/formats/options.h"
#include "tuner/lookup/find_space.h"
#include "tuner/lookup/space_store.h"
#include "tuner/tune_api/listener.h"

#include <math.h>
#include <string.h>

typedef struct reader {
    const workload_request *asked;
    workload *work;
    db *database; /* or NULL */
    goal_maker maker;
} reader;

static bool same_text(const char *a, const char *b) {
    return a == b || (a && b && strcmp(a, b) == 0);
}

static bool check_problems(const workload_request *asked, kerf_error *err) {
    if (!asked->problems || asked->count == 0)
        return fail_input(err, "there is no problem to work on");
    const kerf_request *first = &asked->problems->request;
    for (const kerf_problem *own = asked->problems; own < asked->problems + asked->count; own++) {
        const kerf_request *request = &own->request;
        if (!options_check_reserved(own->reserved, err) ||
            !options_check_reserved(request->reserved, err) ||
            !options_check_settings(request->settings, request->setting_count, err))
            return false;
        if ((unsigned)request->objective >= OBJECTIVE_COUNT)
            return fail_input(err, "`objective` %d is unknown", (int)request->objective);
        if (!(own->weight >= 0 && isfinite(own->weight)))
            return fail_input(err, "`weight` must be a number from 0 up");
        if (request->cl_device || request->cl_context)
            return fail_input(err, "kernels are tuned in other processes, which cannot use "
                                   "`cl_device` or `cl_context`; name the `device`");
        if (!same_text(request->device, first->device) ||
            !same_text(request->backend, first->backend) || !request->space != !first->space)
            return fail_input(err, "the problems of one call must have the same `device` and "
                                   "`backend`, and must all name a space or all name none");
    }
    return true;
}

/* People name a suite where its space belongs. Returns false. */
static bool suggest_suite(const char *spec, kerf_error *err) {
    short_text name;
    kerf_error ignored;
    space *s;
    for (size_t i = 0; space_builtin(i, &name) &&
                       space_open(name.string, BACKEND_OPENCL, KERF_KERNEL_TIME, &s, &ignored);
         i++) {
        for (size_t j = 0; j < s->suite_count; j++)
            if (strcasecmp(s->suites[j].name, spec) == 0)
                error_set(err, KERF_BAD_INPUT, "%s is a suite; try `command` %s `suite` %s", spec,
                          s->name, spec);
        space_close(s);
    }
    return false;
}

static bool find_backends(const reader *r, unsigned *backends, kerf_error *err) {
    const kerf_problem *problems = r->asked->problems;
    *backends = ALL_BACKENDS;
    for (size_t i = 0; i < r->asked->count && !r->work->is_everything; i++) {
        const char *spec = problems[i].request.space;
        unsigned own = ALL_BACKENDS;
        bool is_new = i == 0 || strcmp(spec, problems[i - 1].request.space) != 0;
        if (is_new && !find_space_backends(spec, r->database, &own, err))
            return suggest_suite(spec, err);
        *backends &= own;
    }
    if (!*backends)
        return fail_input(err, "these spaces have no back end in common; give them one at a time");
    const char *named = problems->request.backend;
    int which = -1;
    if (!options_choose("backend", named, BACKEND_NAMES, BACKEND_COUNT, &which, err))
        return false;
    *backends &= which < 0 ? ALL_BACKENDS : 1u << which;
    return *backends || fail_input(err, "`backend` %s: the space has no source for it", named);
}

static const image *find_image(const workload *w, const char *path) {
    for (size_t i = 0; path && i < w->image_count; i++)
        if (strcmp(w->images[i].path, path) == 0)
            return &w->images[i].picture;
    return NULL;
}

static bool read_images(const workload_request *asked, workload *w, kerf_error *err) {
    if (!(w->images = arena_array(&w->memory, asked->count, sizeof *w->images)))
        return fail_memory(err);
    for (const kerf_problem *own = asked->problems; own < asked->problems + asked->count; own++) {
        if (!own->image || find_image(w, own->image))
            continue;
        if (!image_read(own->image, &w->images[w->image_count].picture, err))
            return false;
        w->images[w->image_count++].path = own->image;
    }
    return true;
}

static void warn_of_space(const workload *w, const char *spec, const space *s) {
    if (space_provenance_of(s) == SPACE_BY_NAME)
        listener_note(w->listener,
                      "using %s as the database holds it; give its file for edits to count", spec);
    text warnings = {0};
    constant_arrays_warn(s, &warnings);
    char *rest = warnings.data;
    for (const char *line; (line = strsep(&rest, "\n")) && *line;)
        listener_note(w->listener, "warning: %s", line);
    text_free(&warnings);
}

static const space *open_space(reader *r, const char *spec, kerf_objective objective,
                               kerf_error *err) {
    workload *w = r->work;
    backend_id which = r->maker.group->devices[0]->model.backend;
    bool was_opened = false;
    for (const opened_space *own = w->spaces; own < w->spaces + w->space_count; own++) {
        if (strcmp(own->spec, spec) != 0)
            continue;
        if (own->space->backend == which && own->space->objective == objective)
            return own->space;
        was_opened = true;
    }
    opened_space *spaces = arena_grow(&w->memory, w->spaces, w->space_count, sizeof *spaces);
    opened_space own = {.spec = arena_string(&w->memory, spec)};
    if (!spaces || !own.spec) {
        (void)fail_memory(err);
        return NULL;
    }
    w->spaces = spaces;
    if (!find_space(spec, r->database, which, objective, &own.space, err))
        return NULL;
    w->spaces[w->space_count++] = own;
    if (!was_opened && !w->is_everything)
        warn_of_space(w, spec, own.space);
    return own.space;
}

static bool add_problem(reader *r, const kerf_problem *asked, const char *spec,
                        kerf_objective objective, kerf_error *err) {
    bool is_wanted = asked->request.objective == objective;
    if (!is_wanted && !asked->both_objectives)
        return true;
    if (!(r->maker.space = open_space(r, spec, objective, err)))
        return false;
    if (objective == KERF_END_TO_END && !r->maker.space->halo &&
        (!is_wanted || r->work->is_everything))
        return true;
    r->maker.asked = asked;
    r->maker.picture = find_image(r->work, asked->image);
    return goals_add(&r->maker, err);
}

/* Problems `first` to `end` are for one space, whose goals stay together under each objective. */
static bool add_space(reader *r, const char *spec, size_t first, size_t end, kerf_error *err) {
    for (int objective = 0; objective < OBJECTIVE_COUNT; objective++)
        for (size_t i = first; i < end; i++)
            if (!add_problem(r, &r->asked->problems[i], spec, (kerf_objective)objective, err))
                return false;
    return true;
}

static bool add_built_ins(reader *r, kerf_error *err) {
    short_text name;
    for (size_t i = 0; space_builtin(i, &name); i++) {
        if (add_space(r, name.string, 0, r->asked->count, err))
            continue;
        if (err->code != KERF_BAD_INPUT)
            return false;
        /* The size or the settings were for other built-ins. */
        listener_note(r->work->listener, "skipping %s: %s", name.string, err->message);
    }
    return true;
}

static bool add_named_spaces(reader *r, kerf_error *err) {
    const kerf_problem *problems = r->asked->problems;
    for (size_t first = 0, end = 0; first < r->asked->count; first = end) {
        const char *spec = problems[first].request.space;
        while (end < r->asked->count && strcmp(problems[end].request.space, spec) == 0)
            end++;
        if (!add_space(r, spec, first, end, err))
            return false;
    }
    return true;
}

static bool fill_groups(reader *r, kerf_error *err) {
    workload *w = r->work;
    size_t goals = 0;
    r->maker = (goal_maker){
        .work = w, .stored = r->asked->unsized ? r->database : NULL, .unsized = r->asked->unsized};
    for (size_t i = 0; i < w->group_count; goals += w->groups[i++].goal_count) {
        r->maker.group = &w->groups[i];
        if (!(w->is_everything ? add_built_ins(r, err) : add_named_spaces(r, err)))
            return false;
    }
    const kerf_error *skipped = &r->maker.skipped;
    if (goals && skipped->code != KERF_OK)
        listener_note(w->listener, "skipping %s", skipped->message);
    if (goals)
        return true;
    if (skipped->code == KERF_OK)
        return fail_input(err, "no built-in takes these options; name a space");
    *err = *skipped;
    return false;
}

bool workload_read(const workload_request *asked, workload *out, kerf_error *err) {
    *out = (workload){.listener = asked->listener};
    if (!check_problems(asked, err))
        return false;
    out->is_everything = !asked->problems->request.space;
    reader r = {.asked = asked, .work = out};
    unsigned backends;
    bool ok = (db_open(asked->db_path, DB_READ, &r.database, err) || err->code == KERF_NOT_FOUND) &&
              find_backends(&r, &backends, err) && read_images(asked, out, err) &&
              (out->catalog = catalog_open(cancel_by_listener(asked->listener), err));
    if (ok)
        out->catalog->worker.has_low_priority = asked->has_low_priority;
    ok = ok && workload_form_groups(out, asked->problems->request.device, backends, err) &&
         fill_groups(&r, err);
    db_close(r.database);
    return ok;
}

void workload_free(workload *w) {
    for (size_t i = 0; i < w->space_count; i++)
        space_close(w->spaces[i].space);
    for (size_t i = 0; i < w->image_count; i++)
        image_free(&w->images[i].picture);
    catalog_close(w->catalog);
    arena_free(&w->memory);
}
