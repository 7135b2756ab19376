#include "tuner/formats/import/filing.h"

#include "base/json.h"
#include "tuner/backend/devices.h"
#include "tuner/formats/options.h"
#include "tuner/lookup/find_space.h"
#include "tuner/tune_api/listener.h"

#include <math.h>
#include <string.h>

/* For the sizes of a space that kerf does not know. */
static const char *const AXES[] = {"x", "y", "z", "w", "d5", "d6", "d7", "d8"};

enum { NO_EXTENT = -1 };

typedef struct filing {
    const recorded_key *said;
    const kerf_import_options *given;
    const char *space, *device;
    int backend, objective;
    bool known; /* the space, which then gives the names below, and the constants' first values */
    cJSON *size, *constants; /* objects; an extent is NO_EXTENT until something gives it */
    bool out_of_memory;      /* so those two lack members */
} filing;

static bool choose_word(const char *field, const char *given, const char *said,
                        const char *const *names, size_t count, int *out, kerf_error *err) {
    if (given || !*said)
        return options_choose(field, given, names, count, out, err);
    *out = name_index(said, names, count);
    if (*out >= 0)
        return true;
    error_set(err, KERF_BAD_INPUT, "unknown \"%s\" \"%s\"", field, said);
    error_suggest(err, said, names, count);
    return false;
}

static bool choose_name(const char *field, const char *given, const char *said, const char **out,
                        kerf_error *err) {
    *out = given ? given : said;
    if (strlen(*out) >= sizeof(device_model){0}.name)
        return fail_input(err, "the %s's name is longer than %zu bytes; give another with `%s`",
                          field, sizeof(device_model){0}.name - 1, field);
    return true;
}

/* Some caches leave the device's name empty. The file's name keeps two such devices apart. */
static bool choose_names(filing *d, arena *memory, kerf_error *err) {
    if (!choose_name("space", d->given->space, d->said->space, &d->space, err) ||
        !choose_name("device", d->given->device, d->said->device, &d->device, err))
        return false;
    if (!*d->space)
        return fail_input(err, "it does not say what was tuned; give `space`, `device` and `size`");
    backend_id which;
    if (d->given->device && (devices_is_id(d->device, &which) || strcasecmp(d->device, "all") == 0))
        return fail_input(err, "`device` %s: give the model's name, as `kerf devices` shows it",
                          d->device);
    if (*d->device)
        return true;
    const char *path = d->given->path;
    d->device = arena_printf(memory, "unknown (%.200s)", basename(path));
    if (!d->device)
        return fail_memory(err);
    listener_note(&d->given->listener,
                  "%s names no device; filing it under \"%s\", unless you give `device`", path,
                  d->device);
    return true;
}

/* Takes `item`, and keeps the place of a member that it replaces. */
static void set_member(filing *d, cJSON *object, const char *name, cJSON *item) {
    cJSON *old = json_get(object, name);
    if (!cJSON_AddItemToObject(object, name, item)) {
        cJSON_Delete(item);
        d->out_of_memory = true;
    } else if (old) {
        cJSON_ReplaceItemViaPointer(object, old, cJSON_DetachItemViaPointer(object, item));
    }
}

static cJSON *json_of_value(value v) {
    return value_is_number(v) ? cJSON_CreateNumber(value_number(v)) : cJSON_CreateString(v.string);
}

/* NULL for "", which is a label that the file does not have. */
static cJSON *parse_label(filing *d, const char *json) {
    kerf_error unread;
    cJSON *parsed = *json ? json_parse(json, strlen(json), &unread) : NULL;
    d->out_of_memory |= *json && !parsed;
    return parsed;
}

static void set_members(filing *d, cJSON *object, const cJSON *from) {
    for (const cJSON *item = from->child; item; item = item->next)
        set_member(d, object, item->string, cJSON_Duplicate(item, true));
}

/* Takes the name, sizes and constants of a space that kerf knows. Any other name is fine too, but
 * a path is followed only if it was typed, and must then lead to a space. */
static bool adopt_space(filing *d, db *stored, arena *memory, kerf_error *err) {
    const char *extension = strrchr(d->space, '.');
    bool is_path = strchr(d->space, '/') ||
                   (extension && (strcasecmp(extension, ".json") == 0 || file_exists(d->space)));
    if (is_path && !d->given->space)
        return true;
    unsigned backends;
    if (!find_space_backends(d->space, stored, &backends, err))
        return !is_path && err->code == KERF_BAD_INPUT;
    backend_id available =
        (backend_id)(backends >> d->backend & 1 ? d->backend : __builtin_ctz(backends));
    if (!*d->said->backend && !d->given->backend)
        d->backend = (int)available;
    space *known;
    if (!find_space(d->space, stored, available, KERF_KERNEL_TIME, &known, err))
        return false;
    d->known = true;
    d->space = arena_string(memory, known->name);
    for (size_t i = 0; i < known->sizes.count; i++)
        set_member(d, d->size, known->sizes.items[i].name, cJSON_CreateNumber(NO_EXTENT));
    for (size_t i = 0; i < known->first_optional; i++)
        set_member(d, d->constants, known->constants.items[i].name,
                   json_of_value(known->constants.items[i].value));
    space_close(known);
    return d->space || fail_memory(err);
}

static bool is_extent(const cJSON *item) {
    double number = cJSON_GetNumberValue(item);
    return number >= 1 && number <= 0x1p53 && number == floor(number);
}

static bool are_extents(const cJSON *items) {
    for (const cJSON *item = items ? items->child : NULL; item; item = item->next)
        if (!is_extent(item))
            return false;
    return items && cJSON_GetArraySize(items) <= KERF_MAX_SIZES;
}

/* Gives the extents the names that the size already has, or else the axes'. Kernel Tuner pads a
 * size with ones. */
static bool name_extents(filing *d, const cJSON *extents, kerf_error *err) {
    bool named = d->known || d->size->child;
    const cJSON *extent = extents->child;
    for (size_t i = 0; !named && extent && i < COUNT_OF(AXES); i++, extent = extent->next)
        set_member(d, d->size, AXES[i], cJSON_CreateNumber(1));
    cJSON *slot = d->size->child;
    for (extent = extents->child; extent && slot; extent = extent->next, slot = slot->next)
        cJSON_SetNumberHelper(slot, extent->valuedouble);
    while (extent && extent->valuedouble == 1)
        extent = extent->next;
    if (!extent && !slot)
        return true;
    error_set(err, KERF_BAD_INPUT, "the size has %d extents, but that of %s has %d; give `size`",
              cJSON_GetArraySize(extents), d->space, cJSON_GetArraySize(d->size));
    for (slot = d->size->child; slot; slot = slot->next)
        error_append(err, "%s%s", slot == d->size->child ? " as " : " x ", slot->string);
    return false;
}

static bool have_same_names(const cJSON *a, const cJSON *b) {
    for (const cJSON *item = a->child; item; item = item->next)
        if (!json_get(b, item->string))
            return false;
    return cJSON_GetArraySize(a) == cJSON_GetArraySize(b);
}

/* A file whose sizes have other names is of another space that is called the same. */
static void forget_namesake(filing *d) {
    d->known = false;
    cJSON *objects[] = {d->size, d->constants};
    for (size_t i = 0; i < COUNT_OF(objects); i++)
        while (objects[i]->child)
            cJSON_DeleteItemFromArray(objects[i], 0);
}

static bool take_given_size(filing *d, kerf_error *err) {
    double lengths[KERF_MAX_SIZES];
    size_t axes = options_size_axes(&d->given->size);
    for (size_t i = 0; i < axes; i++)
        lengths[i] = (double)d->given->size.lengths[i];
    cJSON *extents = cJSON_CreateDoubleArray(lengths, (int)axes);
    bool ok = extents ? name_extents(d, extents, err) : fail_memory(err);
    cJSON_Delete(extents);
    return ok;
}

static bool choose_size(filing *d, kerf_error *err) {
    bool typed = options_size_axes(&d->given->size) > 0;
    cJSON *said = parse_label(d, d->said->size);
    bool named = cJSON_IsObject(said), fits = named && have_same_names(said, d->size), ok = true;
    if (named && !fits && !typed && !d->given->space)
        forget_namesake(d);
    if (named && (fits || !d->known) && are_extents(said))
        set_members(d, d->size, said);
    else if (!typed && are_extents(said) && said->child)
        ok = name_extents(d, said, err);
    else if (!typed && !d->known && cJSON_GetArraySize(said) > 0)
        ok = fail_input(err, "the size %.80s is not up to %d whole numbers; give `size`",
                        d->said->size, KERF_MAX_SIZES);
    cJSON_Delete(said);
    return ok && (!typed || take_given_size(d, err));
}

static bool apply_setting(filing *d, const kerf_setting *setting, kerf_error *err) {
    cJSON *owner = json_get(d->size, setting->name) ? d->size : d->constants;
    value wanted = options_setting_value(setting);
    short_text digits;
    if (d->known && !json_get(owner, setting->name))
        return fail_input(err, "`settings` %s=%s: %s has no such size or constant", setting->name,
                          value_text(wanted, &digits), d->space);
    set_member(d, owner, setting->name, json_of_value(wanted));
    return true;
}

static bool choose_settings(filing *d, kerf_error *err) {
    cJSON *said = parse_label(d, d->said->constants);
    bool too_many = cJSON_GetArraySize(said) > MAX_CONSTANTS;
    if (cJSON_IsObject(said) && !too_many)
        set_members(d, d->constants, said);
    cJSON_Delete(said);
    if (too_many)
        return fail_input(err, "more constants than the limit of %d", MAX_CONSTANTS);
    for (size_t i = 0; i < d->given->setting_count; i++)
        if (!apply_setting(d, &d->given->settings[i], err))
            return false;
    for (const cJSON *extent = d->size->child; extent; extent = extent->next)
        if (extent->valuedouble == NO_EXTENT)
            return fail_input(err, "it gives no number for the size %s; give `size`",
                              extent->string);
    return are_extents(d->size) ||
           fail_input(err, "a size must be at most %d whole numbers above 0", KERF_MAX_SIZES);
}

static const char *keep_json(const cJSON *item, arena *memory) {
    text json = {0};
    json_write(&json, item);
    return text_finish(&json, memory);
}

static bool choose_key(filing *d, db *stored, arena *memory, db_problem *out, kerf_error *err) {
    if (!choose_names(d, memory, err) ||
        !choose_word("backend", d->given->backend, d->said->backend, BACKEND_NAMES, BACKEND_COUNT,
                     &d->backend, err) ||
        !choose_word("objective", d->given->objective, d->said->objective, OBJECTIVE_NAMES,
                     OBJECTIVE_COUNT, &d->objective, err) ||
        !adopt_space(d, stored, memory, err) || !choose_size(d, err) || !choose_settings(d, err))
        return false;
    *out = (db_problem){.space = d->space,
                        .fingerprint = "",
                        .device = model_assumed((backend_id)d->backend, d->device),
                        .objective = (kerf_objective)d->objective,
                        .constants = keep_json(d->constants, memory),
                        .size = keep_json(d->size, memory),
                        .default_config = ""};
    return (out->constants && out->size) || fail_memory(err);
}

bool filing_for(const recorded_key *said, const kerf_import_options *given, db *stored,
                arena *memory, db_problem *out, kerf_error *err) {
    filing d = {.said = said,
                .given = given,
                .backend = BACKEND_CUDA,
                .objective = KERF_KERNEL_TIME,
                .size = cJSON_CreateObject(),
                .constants = cJSON_CreateObject()};
    d.out_of_memory = !d.size || !d.constants;
    bool ok = !d.out_of_memory && choose_key(&d, stored, memory, out, err);
    cJSON_Delete(d.size);
    cJSON_Delete(d.constants);
    return d.out_of_memory ? fail_memory(err) : ok;
}
