#include "cli/import/filing.h"

#include "base/json.h"
#include "base/must.h"
#include "cli/settings.h"
#include "tuner/backend/devices.h"
#include "tuner/lookup/find_space.h"

#include <math.h>
#include <string.h>

const flag FLAG_IMPORT_SPACE = {
    .name = "space", .value = "SPACE", .help = "the space whose searches the results should guide"};
const flag FLAG_IMPORT_DEVICE = {
    .name = "device", .value = "NAME", .help = "the model that they were measured on"};
const flag FLAG_IMPORT_BACKEND = {.name = "backend", .value = "B", .help = "cuda or opencl"};
const flag FLAG_IMPORT_SIZE = {.name = "size", .value = "SIZE", .help = "such as 1920x1080"};
const flag FLAG_IMPORT_SET = {
    .name = "set", .value = "NAME=VALUE", .repeatable = true, .help = "a size or a constant"};

/* For the sizes of a space that kerf does not know. */
static const char *const AXES[] = {"x", "y", "z", "w", "d5", "d6", "d7", "d8"};

enum { NO_EXTENT = -1 };

typedef struct draft {
    const recorded_key *said;
    const args *given;
    const char *space, *device;
    int backend, objective;
    bool known; /* the space, which then gives the names below, and the constants' first values */
    cJSON *size, *constants; /* objects; an extent is NO_EXTENT until something gives it */
} draft;

static bool choose_word(const args *given, const flag *which, const char *said,
                        const char *const *names, size_t count, int *out, kerf_error *err) {
    if (*said && !args_has(given, which) && (*out = name_index(said, names, count)) < 0) {
        error_set(err, KERF_BAD_INPUT, "unknown \"%s\" \"%s\"", which->name, said);
        error_suggest(err, said, names, count);
        return false;
    }
    return args_choice(given, which, names, count, out, err);
}

static bool choose_name(const args *given, const flag *which, const char *said, const char **out,
                        kerf_error *err) {
    *out = args_has(given, which) ? args_text(given, which) : said;
    if (strlen(*out) >= sizeof(device_model){0}.name)
        return fail_input(err, "the %s's name is longer than %zu bytes; give another with --%s",
                          which->name, sizeof(device_model){0}.name - 1, which->name);
    return true;
}

/* Some caches leave the device's name empty. The file's name keeps two such devices apart. */
static bool choose_names(draft *d, arena *memory, kerf_error *err) {
    if (!choose_name(d->given, &FLAG_IMPORT_SPACE, d->said->space, &d->space, err) ||
        !choose_name(d->given, &FLAG_IMPORT_DEVICE, d->said->device, &d->device, err))
        return false;
    if (!*d->space)
        return fail_input(err, "it does not say what was tuned; give --space, --device and --size");
    backend_id which;
    if (args_has(d->given, &FLAG_IMPORT_DEVICE) &&
        (devices_is_id(d->device, &which) || strcasecmp(d->device, "all") == 0))
        return fail_input(err, "--device %s: give the model's name, as `kerf devices` shows it",
                          d->device);
    if (!*d->device) {
        const char *path = d->given->operands[0], *file = basename(path);
        d->device = must(arena_printf(memory, "unknown (%.200s)", file));
        say("%s names no device; filing it under \"%s\", unless you give --device", path,
            d->device);
    }
    return true;
}

/* Keeps the place of a member that it replaces. */
static void set_member(cJSON *object, const char *name, cJSON *item) {
    if (json_get(object, name))
        cJSON_ReplaceItemInObjectCaseSensitive(object, name, must(item));
    else
        cJSON_AddItemToObject(object, name, must(item));
}

static void set_members(cJSON *object, const cJSON *from) {
    for (const cJSON *item = from->child; item; item = item->next)
        set_member(object, item->string, cJSON_Duplicate(item, true));
}

/* Takes the name, sizes and constants of a space that kerf knows. Any other name is fine too, but
 * a path is followed only if it was typed, and must then lead to a space. */
static bool adopt_space(draft *d, db *stored, arena *memory, kerf_error *err) {
    const char *extension = strrchr(d->space, '.');
    bool is_path = strchr(d->space, '/') ||
                   (extension && (strcasecmp(extension, ".json") == 0 || file_exists(d->space)));
    if (is_path && !args_has(d->given, &FLAG_IMPORT_SPACE))
        return true;
    unsigned backends;
    if (!find_space_backends(d->space, stored, &backends, err))
        return !is_path && err->code == KERF_BAD_INPUT;
    backend_id available =
        (backend_id)(backends >> d->backend & 1 ? d->backend : __builtin_ctz(backends));
    if (!*d->said->backend && !args_has(d->given, &FLAG_IMPORT_BACKEND))
        d->backend = (int)available;
    space *known;
    if (!find_space(d->space, stored, available, KERF_KERNEL_TIME, &known, err))
        return false;
    d->known = true;
    d->space = must(arena_string(memory, known->name));
    for (size_t i = 0; i < known->sizes.count; i++)
        set_member(d->size, known->sizes.items[i].name, cJSON_CreateNumber(NO_EXTENT));
    for (size_t i = 0; i < known->constants.count; i++) {
        const named_value *own = &known->constants.items[i];
        set_member(d->constants, own->name,
                   value_is_number(own->value) ? cJSON_CreateNumber(value_number(own->value))
                                               : cJSON_CreateString(own->value.string));
    }
    space_close(known);
    return true;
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
static bool name_extents(draft *d, const cJSON *extents, kerf_error *err) {
    bool named = d->known || d->size->child;
    const cJSON *extent = extents->child;
    for (size_t i = 0; !named && extent && i < COUNT_OF(AXES); i++, extent = extent->next)
        must(cJSON_AddNumberToObject(d->size, AXES[i], 1));
    cJSON *slot = d->size->child;
    for (extent = extents->child; extent && slot; extent = extent->next, slot = slot->next)
        cJSON_SetNumberHelper(slot, extent->valuedouble);
    while (extent && extent->valuedouble == 1)
        extent = extent->next;
    if (!extent && !slot)
        return true;
    error_set(err, KERF_BAD_INPUT, "the size has %d extents, but that of %s has %d; give --size",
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
static void forget_namesake(draft *d) {
    d->known = false;
    cJSON *objects[] = {d->size, d->constants};
    for (size_t i = 0; i < COUNT_OF(objects); i++)
        while (objects[i]->child)
            cJSON_DeleteItemFromArray(objects[i], 0);
}

static bool take_typed_size(draft *d, const char *typed, kerf_error *err) {
    typed_size given;
    if (!size_parse(typed, &given, err))
        return false;
    cJSON *extents = must(cJSON_CreateArray());
    for (size_t i = 0; i < given.count; i++)
        cJSON_AddItemToArray(extents, must(cJSON_CreateNumber((double)given.lengths[i])));
    bool ok = name_extents(d, extents, err);
    cJSON_Delete(extents);
    return ok;
}

static bool choose_size(draft *d, kerf_error *err) {
    const char *typed = args_text(d->given, &FLAG_IMPORT_SIZE);
    cJSON *said = cJSON_Parse(d->said->size);
    bool named = cJSON_IsObject(said), fits = named && have_same_names(said, d->size), ok = true;
    if (named && !fits && !typed && !args_has(d->given, &FLAG_IMPORT_SPACE))
        forget_namesake(d);
    if (named && (fits || !d->known) && are_extents(said))
        set_members(d->size, said);
    else if (!typed && are_extents(said) && said->child)
        ok = name_extents(d, said, err);
    else if (!typed && !d->known && cJSON_GetArraySize(said) > 0)
        ok = fail_input(err, "the size %.80s is not up to %d whole numbers; give --size",
                        d->said->size, KERF_MAX_SIZES);
    cJSON_Delete(said);
    return ok && (!typed || take_typed_size(d, typed, err));
}

static bool apply_setting(draft *d, const char *typed, kerf_error *err) {
    typed_setting parsed;
    if (!setting_parse(typed, &parsed, err))
        return false;
    cJSON *owner = json_get(d->size, parsed.name) ? d->size : d->constants;
    if (d->known && !json_get(owner, parsed.name))
        return fail_input(err, "--set %s: %s has no such size or constant", typed, d->space);
    double number = value_number(value_from_text(parsed.value));
    set_member(owner, parsed.name,
               isfinite(number) ? cJSON_CreateNumber(number) : cJSON_CreateString(parsed.value));
    return true;
}

static bool choose_settings(draft *d, kerf_error *err) {
    cJSON *said = cJSON_Parse(d->said->constants);
    bool too_many = cJSON_GetArraySize(said) > MAX_CONSTANTS;
    if (cJSON_IsObject(said) && !too_many)
        set_members(d->constants, said);
    cJSON_Delete(said);
    if (too_many)
        return fail_input(err, "more constants than the limit of %d", MAX_CONSTANTS);
    for (size_t i = 0; args_nth(d->given, &FLAG_IMPORT_SET, i); i++)
        if (!apply_setting(d, args_nth(d->given, &FLAG_IMPORT_SET, i), err))
            return false;
    for (const cJSON *extent = d->size->child; extent; extent = extent->next)
        if (extent->valuedouble == NO_EXTENT)
            return fail_input(err, "it gives no number for the size %s; give --size",
                              extent->string);
    return are_extents(d->size) ||
           fail_input(err, "a size must be at most %d whole numbers above 0", KERF_MAX_SIZES);
}

static const char *keep_json(const cJSON *item, arena *memory) {
    text json = {0};
    json_write(&json, item);
    return must(text_finish(&json, memory));
}

bool filing_for(const recorded_key *said, const args *given, db *stored, arena *memory,
                db_problem *out, kerf_error *err) {
    draft d = {.said = said,
               .given = given,
               .backend = BACKEND_CUDA,
               .objective = KERF_KERNEL_TIME,
               .size = must(cJSON_CreateObject()),
               .constants = must(cJSON_CreateObject())};
    bool ok = choose_names(&d, memory, err) &&
              choose_word(given, &FLAG_IMPORT_BACKEND, said->backend, BACKEND_NAMES, BACKEND_COUNT,
                          &d.backend, err) &&
              choose_word(given, &FLAG_OBJECTIVE, said->objective, OBJECTIVE_NAMES, OBJECTIVE_COUNT,
                          &d.objective, err) &&
              adopt_space(&d, stored, memory, err) && choose_size(&d, err) &&
              choose_settings(&d, err);
    if (ok)
        *out = (db_problem){.space = must(arena_string(memory, d.space)),
                            .fingerprint = "",
                            .device = model_assumed((backend_id)d.backend, d.device),
                            .objective = (kerf_objective)d.objective,
                            .constants = keep_json(d.constants, memory),
                            .size = keep_json(d.size, memory),
                            .default_config = ""};
    cJSON_Delete(d.size);
    cJSON_Delete(d.constants);
    return ok;
}
