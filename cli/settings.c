#include "cli/settings.h"

#include "tuner/lookup/find_space.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double parse_length(const char **at) {
    char digits[32] = "", *end;
    *at += strspn(*at, " ");
    size_t length = strspn(*at, "0123456789eE^-");
    snprintf(digits, sizeof digits, "%.*s", (int)length, *at); /* strtod() would read 0x10 as one */
    *at += length + strspn(*at + length, " ");
    double number = strtod(digits, &end);
    if (end > digits && *end == '^' && end[1])
        number = pow(number, strtod(end + 1, &end));
    return *end || end == digits ? NAN : number;
}

bool size_parse(const char *typed, typed_size *out, kerf_error *err) {
    static const char times[] = "\xC3\x97";
    *out = (typed_size){{0}, 0};
    for (const char *at = typed;; at += *at == times[0] ? 2 : 1) {
        double length = parse_length(&at);
        if (length != floor(length) || out->count == MAX_SIZES ||
            (*at && !strchr("xX*", *at) && strncmp(at, times, 2) != 0))
            return fail_input(
                err, "--size %s: expected whole numbers joined by x, such as 1920x1080", typed);
        if (length < 1 || length > 0x1p53)
            return fail_input(err, "--size %s: a size must be %s", typed,
                              length < 1 ? "above 0" : "below 2^53");
        out->lengths[out->count++] = (int64_t)length;
        if (!*at)
            return true;
    }
}

bool size_apply(const char *typed, problem *p, kerf_error *err) {
    const named_values *sizes = &p->space->sizes;
    typed_size size;
    if (!size_parse(typed, &size, err))
        return false;
    if (size.count != sizes->count) {
        error_set(err, KERF_BAD_INPUT, "--size %s: %s has %zu size%s", typed, p->space->name,
                  sizes->count, plural(sizes->count));
        for (size_t i = 0; i < sizes->count; i++)
            error_append(err, "%s%s", i ? " x " : ": ", sizes->items[i].name);
        return false;
    }
    for (size_t i = 0; i < size.count; i++)
        p->slots[SLOT_SIZES + i] = value_int(size.lengths[i]);
    return true;
}

bool setting_parse(const char *typed, typed_setting *out, kerf_error *err) {
    const char *equals = strchr(typed, '=');
    if (!equals || sscanf(typed, " %255[^= ]", out->name) != 1)
        return fail_input(err, "--set %s: expected NAME=VALUE", typed);
    out->value = equals + 1 + strspn(equals + 1, " ");
    return true;
}

bool settings_apply(const args *given, problem *p, kerf_error *err) {
    const char *typed;
    for (size_t i = 0; (typed = args_nth(given, &FLAG_SET, i)); i++) {
        typed_setting setting;
        if (!setting_parse(typed, &setting, err))
            return false;
        if (!problem_set(p, setting.name, value_from_text(setting.value), err))
            return fail_at(err, "--set %s", typed);
    }
    return true;
}

bool settings_backends(const args *given, unsigned *mask, kerf_error *err) {
    int which = -1;
    if (!args_choice(given, &FLAG_BACKEND, BACKEND_NAMES, BACKEND_COUNT, &which, err))
        return false;
    *mask &= which < 0 ? ~0u : 1u << which;
    return *mask || fail_input(err, "--backend %s: the space has no source for it",
                               args_text(given, &FLAG_BACKEND));
}

bool settings_open_database(const args *given, db **out, kerf_error *err) {
    char path[PATH_MAX];
    *out = NULL;
    return db_resolve_path(args_text(given, &FLAG_DB), path, err) &&
           (db_open(path, DB_READ, out, err) || err->code == KERF_NOT_FOUND);
}

bool settings_open_space(const args *given, backend_id preferred, kerf_objective objective,
                         space **out, kerf_error *err) {
    const char *spec = given->operands[0];
    db *database;
    unsigned backends;
    bool ok =
        settings_open_database(given, &database, err) &&
        find_space_backends(spec, database, &backends, err) &&
        find_space(spec, database,
                   backends >> preferred & 1 ? preferred : (backend_id)__builtin_ctz(backends),
                   objective, out, err);
    db_close(database);
    return ok;
}
