#include "cli/run/params.h"

#include "base/file.h"
#include "base/must.h"

#include <string.h>

static char *trim(char *string) {
    static const char blanks[] = " \t";
    string += strspn(string, blanks);
    for (char *end = string + strlen(string); end > string && strchr(blanks, end[-1]); end--)
        end[-1] = '\0';
    return string;
}

void params_start(params *list, const kerf_describe_options *asked, const cJSON *space) {
    static const char *const kinds[] = {"size", "constants", "scalars", "parameters"};
    *list = (params){.asked = *asked, .space = space};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        for (const cJSON *item = json_get(space, kinds[i])->child; item; item = item->next) {
            list->names =
                must(arena_grow(&list->memory, list->names, list->name_count, sizeof *list->names));
            list->names[list->name_count++] = item->string;
        }
    list->items = must(arena_array(&list->memory, list->name_count, sizeof *list->items));
}

/* The first two names are the width and the height. */
static bool is_set_by_image(const params *list, const char *name) {
    return strcasecmp(name, list->names[0]) == 0 || strcasecmp(name, list->names[1]) == 0 ||
           strcasecmp(name, "CHANNELS") == 0;
}

/* The space's own spelling of a setting; NULL if there is none. */
static const char *find_name(const params *list, const char *typed, kerf_error *err) {
    const char **names = list->names, *found = NULL;
    size_t count = list->name_count;
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i], typed) == 0 || (!found && strcasecmp(names[i], typed) == 0))
            found = names[i];
    if (!found) {
        error_set(err, KERF_BAD_INPUT, "%s has no setting \"%.100s\"",
                  json_string(list->space, "name", ""), typed);
        error_suggest(err, typed, names, count);
    }
    return found;
}

/* `line` is cut up, and must outlive the setting. */
static bool parse(const params *list, char *line, kerf_setting *out, kerf_error *err) {
    char *equals = strchr(line, '=');
    if (!equals)
        return fail_input(err, "expected name = value, not \"%.100s\"", line);
    *equals = '\0';
    const char *name = trim(line), *typed = trim(equals + 1);
    if (is_set_by_image(list, name))
        return fail_input(err, "%s comes from the image, and cannot be set", name);
    if (!(name = find_name(list, name, err)))
        return false;
    *out = (kerf_setting){.name = name, .text = typed};
    kerf_describe_options alone = list->asked;
    alone.request.settings = out;
    alone.request.setting_count = 1;
    return kerf_describe(&alone, NULL, err) == KERF_OK;
}

bool params_has(const params *list, const char *name) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, name) == 0)
            return true;
    return false;
}

static kerf_setting *place_for(params *list, const char *name) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, name) == 0)
            return &list->items[i];
    return &list->items[list->count++];
}

bool params_add(params *list, const char *assignment, kerf_error *err) {
    kerf_setting setting;
    if (!parse(list, must(arena_string(&list->memory, assignment)), &setting, err))
        return fail_at(err, "--set %.100s", assignment);
    *place_for(list, setting.name) = setting;
    return true;
}

static bool read_line(params *list, char *line, kerf_error *err) {
    line[strcspn(line, "#")] = '\0';
    kerf_setting setting;
    if (!*(line = trim(line)))
        return true;
    if (!parse(list, line, &setting, err))
        return false;
    kerf_setting *place = place_for(list, setting.name);
    if (place->name)
        return fail_input(err, "%s is given twice; keep one", setting.name);
    *place = setting;
    return true;
}

bool params_read(params *list, const char *path, kerf_error *err) {
    char *rest = file_read_lines(path, PARAMS_MAX_BYTES, &list->memory, err);
    if (!rest)
        return false;
    for (size_t number = 1; *rest; number++)
        if (!read_line(list, cut_line(&rest), err))
            return fail_at(err, "%s:%zu", path, number);
    return true;
}

void params_free(params *list) {
    arena_free(&list->memory);
}
