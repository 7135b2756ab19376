/* Named configurations and named problems: the default, presets and suites. */
#include "tuner/space/reader.h"

#include <string.h>

static bool read_change(reader *r, const cJSON *member, value_index *config) {
    const space *s = r->space;
    const char *names[MAX_PARAMETERS];
    for (size_t i = 0; i < s->parameter_count; i++)
        names[i] = s->parameters[i].name;
    int index;
    value wanted;
    if (!read_choice(r, &(cJSON){.type = cJSON_String, .valuestring = member->string}, names,
                     s->parameter_count, &index) ||
        !read_value(r, member, &wanted))
        return false;
    short_text digits;
    config[index] = parameter_find(&s->parameters[index], wanted);
    return config[index] != NO_VALUE || fail_input(r->err, "%s is not among the parameter's values",
                                                   value_text(wanted, &digits));
}

static bool read_changes(reader *r, const cJSON *json, void *out) {
    if (!cJSON_IsObject(json))
        return fail_input(r->err, "expected an object, {...}");
    for (const cJSON *member = json->child; member; member = member->next)
        if (!space_lacks_for_objective(r->space, member->string) && !read_change(r, member, out))
            return fail_at(r->err, "%s", member->string);
    return true;
}

static bool read_label(reader *r, const cJSON *member, const char **out) {
    return read_string(r, &(cJSON){.type = cJSON_String, .valuestring = member->string}, out);
}

/* Leaves the name NULL in a preset for the other objective. */
static bool read_preset(reader *r, const cJSON *json, void *out) {
    preset *p = out;
    memcpy(p->config, r->space->default_config, sizeof p->config);
    if (!read_changes(r, json, p->config))
        return false;
    for (const cJSON *member = json->child; member; member = member->next)
        if (space_lacks_for_objective(r->space, member->string))
            return true;
    return read_label(r, json, &p->name);
}

static bool read_presets(reader *r, const cJSON *json, void *out) {
    space *s = out;
    size_t total;
    if (!read_list(r, json, (list_shape){true, sizeof *s->presets, MAX_LIST_ITEMS, read_preset},
                   &s->presets, &total))
        return false;
    for (size_t i = 0; i < total; i++)
        if (s->presets[i].name)
            s->presets[s->preset_count++] = s->presets[i];
    return true;
}

static bool read_setting(reader *r, const cJSON *json, void *out) {
    const space *s = r->space;
    named_value *setting = out;
    if (named_values_find(&s->sizes, json->string) < 0 &&
        named_values_find(&s->constants, json->string) < 0 &&
        named_values_find(&s->scalars, json->string) < 0)
        return fail_input(r->err, "this is no size, constant or scalar");
    return read_key(r, json, &setting->name) && read_value(r, json, &setting->value);
}

static bool read_settings(reader *r, const cJSON *json, void *out) {
    named_values *settings = out;
    return read_list(r, json, (list_shape){true, sizeof *settings->items, SLOT_COUNT, read_setting},
                     &settings->items, &settings->count);
}

static bool read_suite_entry(reader *r, const cJSON *json, void *out) {
    static const char *const keys[] = {"name", "set", "weight", NULL};
    suite_entry *entry = out;
    *entry = (suite_entry){.name = "", .weight = 1};
    return json_check_keys(json, keys, r->err) &&
           read_optional(r, json, "name", read_string, &entry->name) &&
           read_required(r, json, "set", read_settings, &entry->settings) &&
           read_optional(r, json, "weight", read_amount, &entry->weight);
}

static bool read_suite(reader *r, const cJSON *json, void *out) {
    suite *s = out;
    list_shape shape = {false, sizeof *s->entries, MAX_LIST_ITEMS, read_suite_entry};
    return read_label(r, json, &s->name) && read_list(r, json, shape, &s->entries, &s->count) &&
           (s->count || fail_input(r->err, "the suite is empty"));
}

static bool read_suites(reader *r, const cJSON *json, void *out) {
    space *s = out;
    return read_list(r, json, (list_shape){true, sizeof *s->suites, MAX_LIST_ITEMS, read_suite},
                     &s->suites, &s->suite_count);
}

bool read_choices(reader *r, const cJSON *root) {
    space *s = r->space;
    return read_optional(r, root, "default", read_changes, s->default_config) &&
           read_optional(r, root, "presets", read_presets, s) &&
           read_optional(r, root, "suites", read_suites, s);
}
