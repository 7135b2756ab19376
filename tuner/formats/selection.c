#include "tuner/formats/selection.h"

#include "tuner/backend/selection.h"
#include "tuner/executor/device_catalog.h"
#include "tuner/executor/problem_rows.h"
#include "tuner/formats/options.h"
#include "tuner/lookup/basis.h"
#include "tuner/tune_api/listener.h"
#include "tuner/workload/settle.h"

#include <stdarg.h>
#include <string.h>

typedef struct name_list {
    arena *memory;
    const char **names;
    size_t count;
    bool out_of_memory;
} name_list;

/* Equal names come one after another. */
static bool add_name(name_list *list, const char *name) {
    if (list->count > 0 && strcmp(list->names[list->count - 1], name) == 0)
        return true;
    const char *kept = arena_string(list->memory, name);
    list->names = arena_grow(list->memory, list->names, list->count, sizeof *list->names);
    list->out_of_memory = !kept || !list->names;
    if (!list->out_of_memory)
        list->names[list->count++] = kept;
    return !list->out_of_memory;
}

static bool add_space_name(void *context, const db_space *stored) {
    return add_name(context, stored->name);
}

static bool add_device_name(void *context, const device_model *device) {
    return add_name(context, device->name);
}

static bool choose_stored_space(selection *chosen, const char *name, kerf_error *err) {
    name_list stored = {.memory = &chosen->memory};
    if (!db_each_space(chosen->db, NULL, add_space_name, &stored, err))
        return false;
    if (stored.out_of_memory)
        return fail_memory(err);
    chosen->space_name = name;
    if (name_index(name, stored.names, stored.count) >= 0)
        return true;
    error_set(err, KERF_BAD_INPUT, "\"%s\" is not a built-in space, a file, or a space in %s", name,
              db_path(chosen->db));
    error_suggest(err, name, stored.names, stored.count);
    return false;
}

static bool choose_space(selection *chosen, const char *spec, kerf_error *err) {
    unsigned backends;
    if (!space_backends(spec, &backends, err))
        return err->code == KERF_NOT_FOUND && choose_stored_space(chosen, spec, err);
    for (int which = 0; which < BACKEND_COUNT; which++) {
        space *s;
        if (!(backends & 1u << which))
            continue;
        if (!space_open(spec, (backend_id)which, KERF_KERNEL_TIME, &s, err))
            return false;
        chosen->space_name = arena_string(&chosen->memory, s->name);
        chosen->fingerprints[which] = arena_string(&chosen->memory, s->fingerprint.string);
        db_basis *basis = &chosen->bases[which];
        basis->whole = arena_string(&chosen->memory, space_basis(s).string);
        basis->tolerances = arena_string(&chosen->memory, space_tolerances(s).string);
        space_close(s);
        if (!chosen->space_name || !chosen->fingerprints[which] || !basis->whole ||
            !basis->tolerances)
            return fail_memory(err);
    }
    return true;
}

static bool describe_wanted(selection *chosen, const kerf_problem *asked, const problem *p,
                            wanted_problem *out, kerf_error *err) {
    db_problem key;
    if (!problem_key(p, &chosen->memory, &key, err))
        return false;
    *out = (wanted_problem){.space = arena_string(&chosen->memory, key.space),
                            .objective = key.objective,
                            .constants = asked->suite || asked->image ? NULL : key.constants,
                            .size = asked->request.size[0] ? key.size : NULL};
    for (backend_id which = 0; which < BACKEND_COUNT; which++) {
        space *s;
        kerf_error ignored;
        if (space_from_document(p->space->document, which, key.objective, &s, &ignored)) {
            out->fingerprints[which] = arena_string(&chosen->memory, s->fingerprint.string);
            space_close(s);
        }
    }
    return out->space || fail_memory(err);
}

static bool choose_problems(selection *chosen, kerf_error *err) {
    const kerf_filter *filter = chosen->filter;
    bool ok = (chosen->wanted =
                   arena_array(&chosen->memory, filter->problem_count, sizeof *chosen->wanted)) ||
              fail_memory(err);
    for (size_t i = 0; ok && i < filter->problem_count; i++) {
        const kerf_problem *asked = filter->problems ? &filter->problems[i] : NULL;
        if (!asked || !asked->request.space)
            return fail_input(err, "each of the filter's problems needs a `space`");
        space *s;
        problem p;
        ok = settle_problem(asked, chosen->db, &s, &p, err) &&
             describe_wanted(chosen, asked, &p, &chosen->wanted[i], err);
        space_close(s);
    }
    return ok;
}

static bool choose_backend(selection *chosen, backend_id which, const char *typed,
                           kerf_error *err) {
    if (chosen->backend >= 0 && chosen->backend != (int)which)
        return fail_input(err, "`device` %s and `backend` %s disagree", typed,
                          BACKEND_NAMES[chosen->backend]);
    chosen->backend = (int)which;
    return true;
}

/* A whole name picks that device alone, even where it is part of another's. */
static bool choose_stored_device(selection *chosen, const char *typed, kerf_error *err) {
    name_list stored = {.memory = &chosen->memory};
    if (!db_each_device(chosen->db, add_device_name, &stored, err))
        return false;
    if (stored.out_of_memory)
        return fail_memory(err);
    for (size_t i = 0; i < stored.count; i++) {
        if (model_name_match(stored.names[i], typed))
            chosen->device = typed;
        chosen->whole_device_name |= strcasecmp(stored.names[i], typed) == 0;
    }
    if (chosen->device)
        return true;
    error_set(err, KERF_BAD_INPUT, "`device` %s: %s holds no such device", typed,
              db_path(chosen->db));
    error_suggest(err, typed, stored.names, stored.count);
    return false;
}

static bool choose_device(selection *chosen, const char *typed, kerf_error *err) {
    if (!typed || strcasecmp(typed, "all") == 0)
        return true;
    backend_id which;
    if (!devices_is_id(typed, &which))
        return choose_stored_device(chosen, typed, err);
    if (!choose_backend(chosen, which, typed, err))
        return false;
    if (!strchr(typed, ':')) /* a back end, which this machine need not have */
        return true;
    device_model present;
    if (!find_present_model(typed, &present, err))
        return false;
    chosen->device = arena_string(&chosen->memory, present.name);
    chosen->whole_device_name = true;
    return chosen->device || fail_memory(err);
}

static bool open_existing(selection *chosen, db_mode mode, kerf_error *err) {
    char path[PATH_MAX];
    if (!db_resolve_path(chosen->filter->db, path, err))
        return false;
    if (db_open(path, file_exists(path) ? mode : DB_READ, &chosen->db, err))
        return true;
    if (err->code == KERF_NOT_FOUND)
        err->code = KERF_BAD_INPUT;
    return false;
}

bool selection_open(selection *chosen, const kerf_filter *filter, const kerf_listener *listener,
                    db_mode mode, kerf_error *err) {
    *chosen = (selection){.filter = filter, .listener = listener, .backend = -1, .objective = -1};
    if (filter->size_count && !filter->sizes)
        return fail_input(err, "`size_count` is not 0, but there are no sizes");
    return options_choose("backend", filter->backend, BACKEND_NAMES, BACKEND_COUNT,
                          &chosen->backend, err) &&
           options_choose("objective", filter->objective, OBJECTIVE_NAMES, OBJECTIVE_COUNT,
                          &chosen->objective, err) &&
           options_check_settings(filter->settings, filter->setting_count, err) &&
           open_existing(chosen, mode, err) &&
           (!filter->space || choose_space(chosen, filter->space, err)) &&
           choose_problems(chosen, err) && choose_device(chosen, filter->device, err);
}

void selection_close(selection *chosen) {
    db_close(chosen->db);
    for (size_t at = 0; at < chosen->notes.length; at += strlen(chosen->notes.data + at) + 1)
        listener_note(chosen->listener, "%s", chosen->notes.data + at);
    text_free(&chosen->notes);
    arena_free(&chosen->memory);
}

void selection_note(selection *chosen, const char *format, ...) {
    char note[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(note, sizeof note, format, args);
    va_end(args);
    text_append(&chosen->notes, note, strlen(note) + 1);
}

bool selection_apply_settings(const selection *chosen, problem *p, kerf_error *err) {
    return options_apply_settings(chosen->filter->settings, chosen->filter->setting_count, p, err);
}

bool selection_is_stale(const selection *chosen, backend_id which, const char *fingerprint,
                        bool superseded) {
    const char *current = chosen->fingerprints[which];
    return current && *fingerprint ? strcmp(current, fingerprint) != 0 : superseded;
}

bool selection_is_outdated(const selection *chosen, const db_problem *owner,
                           const db_trial *trial) {
    db_basis present = chosen->bases[owner->device.backend];
    return trial->other_basis || (present.whole && !db_basis_holds(present, &trial->judge));
}

bool selection_wants(const selection *chosen, const db_problem *stored, bool *is_stale) {
    for (size_t i = 0; i < chosen->filter->problem_count; i++) {
        const wanted_problem *own = &chosen->wanted[i];
        if (strcmp(own->space, stored->space) != 0 || own->objective != stored->objective ||
            (own->constants && strcmp(own->constants, stored->constants) != 0) ||
            (own->size && strcmp(own->size, stored->size) != 0))
            continue;
        const char *current = own->fingerprints[stored->device.backend];
        if (current && *stored->fingerprint)
            *is_stale = strcmp(current, stored->fingerprint) != 0;
        return true;
    }
    return chosen->filter->problem_count == 0;
}

bool selection_has_device(const selection *chosen, const device_model *device) {
    if (chosen->backend >= 0 && (int)device->backend != chosen->backend)
        return false;
    return !chosen->device ||
           (chosen->whole_device_name ? strcasecmp(device->name, chosen->device) == 0
                                      : model_name_match(device->name, chosen->device));
}
