#include "tuner/formats/export/patch_winner.h"

#include "tuner/formats/options.h"
#include "tuner/lookup/served.h"
#include "tuner/space/config.h"

#include <string.h>

enum { MOST_DEVICES = 16 };

/* Those that have a current winner of kerf's own. */
typedef struct tuned_devices {
    const selection *chosen;
    kerf_objective objective;
    device_model models[MOST_DEVICES];
    size_t count;
    bool has_stale;
} tuned_devices;

static bool note_device(void *context, const db_problem *p, const db_winner *winner) {
    (void)winner;
    tuned_devices *tuned = context;
    if (*p->origin || p->objective != tuned->objective ||
        !selection_has_device(tuned->chosen, &p->device))
        return true;
    if (selection_is_stale(tuned->chosen, p->device.backend, p->fingerprint, p->superseded)) {
        tuned->has_stale = true;
        return true;
    }
    for (size_t i = 0; i < tuned->count; i++)
        if (model_same(&tuned->models[i], &p->device))
            return true;
    tuned->models[tuned->count++] = p->device;
    return tuned->count < MOST_DEVICES;
}

/* As in a lookup, a model that is known under both back ends means CUDA. */
static bool choose_device(const selection *chosen, kerf_objective objective, device_model *out,
                          kerf_error *err) {
    tuned_devices tuned = {.chosen = chosen, .objective = objective};
    if (!db_each_winner(chosen->db, chosen->space_name, note_device, &tuned, err))
        return false;
    if (tuned.count == 0)
        return fail_input(err, "%s has no winner for the objective %s%s; run `kerf tune` first",
                          chosen->space_name, OBJECTIVE_NAMES[objective],
                          tuned.has_stale ? " since its source last changed" : "");
    bool is_one_model = true;
    *out = tuned.models[0];
    for (size_t i = 1; i < tuned.count; i++) {
        is_one_model &= strcmp(tuned.models[i].name, out->name) == 0;
        *out = tuned.models[i].backend < out->backend ? tuned.models[i] : *out;
    }
    if (is_one_model)
        return true;
    error_set(err, KERF_BAD_INPUT, "a patch holds one device's winner; choose with `device` among");
    for (size_t i = 0; i < tuned.count; i++)
        error_append(err, "%s %s (%s)", i ? "," : "", tuned.models[i].name,
                     BACKEND_NAMES[tuned.models[i].backend]);
    return false;
}

typedef struct stored_search {
    backend_id backend;
    kerf_objective objective;
    space **out;
} stored_search;

/* The database does not know where a space's files are, but the working folder may have them. */
static bool open_in_working_folder(void *context, const db_space *stored) {
    stored_search *search = context;
    if (stored->backend != search->backend || stored->superseded || !*stored->bundle)
        return true;
    kerf_error unread;
    cJSON *bundle = json_parse(stored->bundle, strlen(stored->bundle), &unread);
    text definition = {0};
    json_write(&definition, json_get(bundle, "definition"));
    space *s;
    if (space_parse(text_string(&definition), definition.length, stored->name, search->backend,
                    search->objective, &s, &unread)) {
        if (strcmp(s->fingerprint.string, stored->fingerprint) == 0)
            *search->out = s;
        else
            space_close(s);
    }
    text_free(&definition);
    cJSON_Delete(bundle);
    return false;
}

static bool open_from_files(const selection *chosen, backend_id backend, kerf_objective objective,
                            space **out, kerf_error *err) {
    const char *spec = chosen->filter->space;
    if (space_open(spec, backend, objective, out, err))
        return true;
    *out = NULL;
    stored_search search = {backend, objective, out};
    if (err->code != KERF_NOT_FOUND ||
        !db_each_space(chosen->db, spec, open_in_working_folder, &search, err))
        return false;
    return *out ||
           fail_input(
               err,
               "a patch is made from the sources of %s, which are not in this folder as they were tuned; give the path of its space file",
               spec);
}

static bool apply_size(const kerf_size *size, problem *p, kerf_error *err) {
    const named_values *sizes = &p->space->sizes;
    if (options_size_axes(size) != sizes->count)
        return fail_input(err, "`sizes`: %s has %zu size%s", p->space->name, sizes->count,
                          plural(sizes->count));
    for (size_t i = 0; i < sizes->count; i++)
        if (!problem_set(p, sizes->items[i].name, value_int(size->lengths[i]), err))
            return false;
    return true;
}

/* The device's current problem that agrees with the settings, if it has just one. */
static const result_problem *find_only_problem(const results *found, const problem *asked) {
    const result_problem *only = NULL;
    for (const result_problem *p = found->problems; p < found->problems + found->count; p++) {
        if (p->imported || p->stored.objective != asked->space->objective ||
            !model_same(&p->stored.device, &asked->device))
            continue;
        if (only)
            return NULL;
        only = p;
    }
    return only;
}

static bool apply_members(const cJSON *object, problem *p, kerf_error *err) {
    for (const cJSON *item = object->child; item; item = item->next) {
        value stored = cJSON_IsString(item) ? value_string(item->valuestring)
                                            : value_from_number(item->valuedouble);
        if (!problem_set(p, item->string, stored, err))
            return false;
    }
    return true;
}

static bool note_choice(selection *chosen, bool is_only, const problem *p,
                        const served_config *served, kerf_error *err) {
    text note = {0};
    config_describe(p->space, served->config, &note);
    text_printf(&note, ": the winner on %s (%s) for %s", p->device.name,
                BACKEND_NAMES[p->device.backend], p->space->captured ? "the captured data" : "");
    problem_describe(p, &note);
    if (chosen->filter->size_count == 0 && !is_only)
        text_add(&note, ", the space's own size (`sizes` picks another)");
    if (served->match == KERF_MATCH_NEAREST_SIZE)
        text_add(&note, ", taken from the nearest tuned size");
    if (served->match == KERF_MATCH_OTHER_DEVICE)
        text_add(&note, ", taken from another device");
    if (!served->verified_here)
        text_add(&note, "; it is not verified at this size");
    bool ok = !note.failed || fail_memory(err);
    selection_note(chosen, "%s", text_string(&note));
    text_free(&note);
    return ok;
}

bool patch_find_winner(const results *found, space **opened, problem *out, kerf_error *err) {
    selection *chosen = found->chosen;
    const kerf_filter *filter = chosen->filter;
    kerf_objective objective =
        chosen->objective < 0 ? KERF_KERNEL_TIME : (kerf_objective)chosen->objective;
    device_model device;
    *opened = NULL;
    if (!choose_device(chosen, objective, &device, err) ||
        !open_from_files(chosen, device.backend, objective, opened, err))
        return false;
    problem_init(out, *opened, &device);
    const result_problem *only = filter->size_count ? NULL : find_only_problem(found, out);
    if (only && (!apply_members(only->size, out, err) || !apply_members(only->constants, out, err)))
        return false;
    served_config served;
    if ((filter->size_count > 0 && !apply_size(filter->sizes, out, err)) ||
        !selection_apply_settings(chosen, out, err) || !problem_finish(out, err) ||
        !served_find(chosen->db, out, &served, err))
        return false;
    if (served.match == KERF_MATCH_DEFAULT)
        return fail_input(
            err,
            "no winner of %s may be served at %s with these settings; tune that, or give `sizes` and `settings` as they were tuned",
            chosen->space_name, filter->size_count ? "this size" : "its own size");
    problem_bind(out, served.config);
    return note_choice(chosen, only != NULL, out, &served, err);
}
