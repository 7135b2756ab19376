#include "tuner/formats/options.h"

#include <string.h>

bool options_check_reserved(void *const *reserved, kerf_error *err) {
    for (size_t i = 0; i < RESERVED_FIELDS; i++)
        if (reserved[i])
            return fail_input(
                err,
                "the options were not zeroed first, or are for a kerf newer than " KERF_VERSION);
    return true;
}

bool options_choose(const char *field, const char *given, const char *const *names, size_t count,
                    int *out, kerf_error *err) {
    if (!given)
        return true;
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(given, names[i]) == 0) {
            *out = (int)i;
            return true;
        }
    error_set(err, KERF_BAD_INPUT, "`%s`: unknown value \"%s\"", field, given);
    error_suggest(err, given, names, count);
    return false;
}

bool options_check_strings(const char *field, const char *const *strings, size_t count,
                           kerf_error *err) {
    for (size_t i = 0; i < count; i++)
        if (!strings || !strings[i])
            return fail_input(err, "item %zu of `%s` is NULL", i, field);
    return true;
}

bool options_check_settings(const kerf_setting *settings, size_t count, kerf_error *err) {
    for (size_t i = 0; i < count; i++)
        if (!settings || !settings[i].name)
            return fail_input(err, "setting %zu has no name", i);
    return true;
}

value options_setting_value(const kerf_setting *setting) {
    return setting->text ? value_from_text(setting->text) : value_from_number(setting->number);
}

bool options_apply_settings(const kerf_setting *settings, size_t count, problem *p,
                            kerf_error *err) {
    for (size_t i = 0; i < count; i++) {
        value wanted = options_setting_value(&settings[i]);
        short_text digits;
        if (!problem_set(p, settings[i].name, wanted, err))
            return fail_at(err, "`settings` %s=%s", settings[i].name, value_text(wanted, &digits));
    }
    return true;
}

size_t options_size_axes(const kerf_size *size) {
    size_t count = 0;
    while (count < KERF_MAX_SIZES && size->lengths[count])
        count++;
    return count;
}
