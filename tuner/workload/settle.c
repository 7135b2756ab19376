#include "tuner/workload/settle.h"

#include "tuner/lookup/find_space.h"

bool settle_size(const int64_t lengths[KERF_MAX_SIZES], problem *p, kerf_error *err) {
    const named_values *sizes = &p->space->sizes;
    size_t count = KERF_MAX_SIZES;
    while (count && lengths[count - 1] == 0)
        count--;
    if (count && count != sizes->count) {
        error_set(err, KERF_BAD_INPUT, "`size` ");
        for (size_t i = 0; i < count; i++)
            error_append(err, "%s%lld", i ? "x" : "", (long long)lengths[i]);
        error_append(err, ": %s has %zu size%s", p->space->name, sizes->count,
                     plural(sizes->count));
        for (size_t i = 0; i < sizes->count; i++)
            error_append(err, "%s%s", i ? " x " : ": ", sizes->items[i].name);
        return false;
    }
    for (size_t i = 0; i < count; i++)
        if (lengths[i] && !problem_set(p, sizes->items[i].name, value_int(lengths[i]), err))
            return false;
    return true;
}

bool settle_setting(const kerf_setting *setting, problem *p, kerf_error *err) {
    bool ok = setting->text
                  ? problem_set_text(p, setting->name, setting->text, err)
                  : problem_set(p, setting->name, value_from_number(setting->number), err);
    return ok || fail_at(err, "`settings` %s=%s", setting->name,
                         setting->text ? setting->text : number_text(setting->number).string);
}

bool settle_problem(const kerf_problem *asked, db *database, space **opened, problem *out,
                    kerf_error *err) {
    const kerf_request *request = &asked->request;
    unsigned backends;
    *opened = NULL;
    if (!find_space_backends(request->space, database, &backends, err) ||
        !find_space(request->space, database, (backend_id)__builtin_ctz(backends),
                    request->objective, opened, err))
        return false;
    device_model any = model_assumed((*opened)->backend, "");
    problem_init(out, *opened, &any);
    bool ok = settle_size(request->size, out, err);
    for (size_t i = 0; ok && i < request->setting_count; i++)
        ok = settle_setting(&request->settings[i], out, err);
    return ok;
}
