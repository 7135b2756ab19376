#include "cli/export/selection.h"

#include "base/must.h"
#include "cli/settings.h"
#include "tuner/backend/devices.h"
#include "tuner/space/space.h"

#include <string.h>

const flag FLAG_STALE = {.name = "stale", .help = "include results for other versions of a space"};

typedef struct name_list {
    arena *memory;
    const char **names;
    size_t count;
} name_list;

/* Equal names come one after another. */
static bool add_name(name_list *list, const char *name) {
    if (list->count > 0 && strcmp(list->names[list->count - 1], name) == 0)
        return true;
    list->names = must(arena_grow(list->memory, list->names, list->count, sizeof *list->names));
    list->names[list->count++] = must(arena_string(list->memory, name));
    return true;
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
        chosen->space_name = must(arena_string(&chosen->memory, s->name));
        chosen->fingerprints[which] = must(arena_string(&chosen->memory, s->fingerprint.string));
        space_close(s);
    }
    return true;
}

static bool choose_backend(selection *chosen, backend_id which, const char *typed,
                           kerf_error *err) {
    if (chosen->backend >= 0 && chosen->backend != (int)which)
        return fail_input(err, "--device %s and --backend %s disagree", typed,
                          BACKEND_NAMES[chosen->backend]);
    chosen->backend = (int)which;
    return true;
}

/* A whole name picks that device alone, even where it is part of another's. */
static bool choose_stored_device(selection *chosen, const char *typed, kerf_error *err) {
    name_list stored = {.memory = &chosen->memory};
    if (!db_each_device(chosen->db, add_device_name, &stored, err))
        return false;
    for (size_t i = 0; i < stored.count; i++) {
        if (model_name_match(stored.names[i], typed))
            chosen->device = typed;
        chosen->whole_device_name |= strcasecmp(stored.names[i], typed) == 0;
    }
    if (chosen->device)
        return true;
    error_set(err, KERF_BAD_INPUT, "--device %s: %s holds no such device", typed,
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
    const device_info *present;
    if (!devices_select(typed, ALL_BACKENDS, &present, err))
        return false;
    chosen->device = present->model.name;
    chosen->whole_device_name = true;
    return true;
}

static bool read_filters(selection *chosen, kerf_error *err) {
    const args *given = chosen->given;
    chosen->sizes = must(arena_array(&chosen->memory, given->flag_count, sizeof *chosen->sizes));
    chosen->settings =
        must(arena_array(&chosen->memory, given->flag_count, sizeof *chosen->settings));
    for (const char *typed; (typed = args_nth(given, &FLAG_SIZE, chosen->size_count));)
        if (!size_parse(typed, &chosen->sizes[chosen->size_count++], err))
            return false;
    for (const char *typed; (typed = args_nth(given, &FLAG_SET, chosen->setting_count));)
        if (!setting_parse(typed, &chosen->settings[chosen->setting_count++], err))
            return false;
    return true;
}

static bool open_existing(selection *chosen, db_mode mode, kerf_error *err) {
    char path[PATH_MAX];
    if (!db_resolve_path(args_text(chosen->given, &FLAG_DB), path, err))
        return false;
    if (db_open(path, file_exists(path) ? mode : DB_READ, &chosen->db, err))
        return true;
    if (err->code == KERF_NOT_FOUND)
        err->code = KERF_BAD_INPUT;
    return false;
}

bool selection_open(selection *chosen, const args *given, db_mode mode, kerf_error *err) {
    *chosen = (selection){.given = given, .backend = -1, .objective = -1};
    return args_choice(given, &FLAG_BACKEND, BACKEND_NAMES, BACKEND_COUNT, &chosen->backend, err) &&
           args_choice(given, &FLAG_OBJECTIVE, OBJECTIVE_NAMES, OBJECTIVE_COUNT, &chosen->objective,
                       err) &&
           read_filters(chosen, err) && open_existing(chosen, mode, err) &&
           (given->operand_count == 0 || choose_space(chosen, given->operands[0], err)) &&
           choose_device(chosen, args_text(given, &FLAG_DEVICE), err);
}

void selection_close(selection *chosen) {
    db_close(chosen->db);
    arena_free(&chosen->memory);
}

bool selection_is_stale(const selection *chosen, backend_id which, const char *fingerprint,
                        bool superseded) {
    const char *current = chosen->fingerprints[which];
    return current && *fingerprint ? strcmp(current, fingerprint) != 0 : superseded;
}

bool selection_has_device(const selection *chosen, const device_model *device) {
    if (chosen->backend >= 0 && (int)device->backend != chosen->backend)
        return false;
    return !chosen->device ||
           (chosen->whole_device_name ? strcasecmp(device->name, chosen->device) == 0
                                      : model_name_match(device->name, chosen->device));
}
