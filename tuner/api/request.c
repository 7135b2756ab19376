#include "tuner/api/request.h"

#include "base/call.h"
#include "tuner/backend/devices.h"
#include "tuner/lookup/likeness.h"

#include <string.h>

bool request_check(const kerf_request *request, kerf_error *err) {
    if (!request || !request->space)
        return fail_input(err, "the request names no space");
    if ((unsigned)request->objective >= OBJECTIVE_COUNT)
        return fail_input(err, "the request's objective is unknown");
    bool newer = request->flags & ~(unsigned)(KERF_REQUIRE_EXACT | KERF_ALLOW_HINTS | KERF_MEASURE);
    for (size_t i = 0; i < COUNT_OF(request->reserved); i++)
        newer |= request->reserved[i] != NULL;
    if (newer)
        return fail_input(
            err, "the request was not zeroed first, or is for a kerf newer than " KERF_VERSION);
    for (size_t i = 0; i < request->setting_count; i++)
        if (!request->settings || !request->settings[i].name)
            return fail_input(err, "setting %zu of the request has no name", i);
    return true;
}

static bool narrow_backends(const kerf_request *request, unsigned *backends, kerf_error *err) {
    const char *name = request->cl_device ? "opencl" : request->backend;
    backend_id which;
    if (!name)
        return true;
    if (!devices_is_id(name, &which) || strchr(name, ':'))
        return fail_input(err, "unknown back end \"%s\"; known: cuda, opencl", name);
    *backends &= 1u << which;
    return *backends || fail_input(err, "%s has no %s source", request->space, name);
}

bool request_find_present(kerf_db *h, const kerf_request *request, unsigned backends,
                          device_info *out, kerf_error *err) {
    if (!narrow_backends(request, &backends, err))
        return false;
    if (h->file) /* a driver may take seconds to start, and writers would wait */
        db_end_shared_read(h->file);
    if (request->cl_device) {
        if (h->described.handle != request->cl_device &&
            !BACKENDS[BACKEND_OPENCL]->describe(request->cl_device, &h->described, err))
            return false;
        *out = h->described;
        return true;
    }
    /* Drivers start on the first listing, so later ones need no care. */
    static _Atomic bool started[BACKEND_COUNT];
    backend_id named;
    bool cuda_alone =
        backends == 1u << BACKEND_CUDA ||
        (request->device && devices_is_id(request->device, &named) && named == BACKEND_CUDA);
    bool careful = !cuda_alone && !started[BACKEND_OPENCL] &&
                   !(started[BACKEND_CUDA] && !request->device && (backends & 1u << BACKEND_CUDA));
    saved_signals signals;
    const device_info *found;
    if (careful)
        signals_save(&signals);
    bool ok = devices_select(request->device, backends, &found, err);
    if (careful)
        signals_restore(&signals);
    if (ok) {
        *out = *found;
        started[found->model.backend] = true;
    }
    return ok;
}

static bool has_results(kerf_db *h, const kerf_request *request, held_space *held,
                        const device_model *device, bool *found, kerf_error *err) {
    held_view *view;
    *found = false;
    return handle_find_view(h, held, device->backend, request->objective, &view, err) &&
           stored_device_is_tuned(&view->stored, device, found, err);
}

/* Of the devices with the name, one with results for the space comes first, and then CUDA. */
static bool search_names(kerf_db *h, const kerf_request *request, held_space *held,
                         const char *name, unsigned backends, const device_model **found,
                         kerf_error *err) {
    const device_model *rival = NULL;
    int best = 0;
    for (size_t i = 0; i < h->stored_device_count; i++) {
        const device_model *device = &h->stored_devices[i];
        int match = backends >> device->backend & 1 ? model_name_match(device->name, name) : 0;
        bool tuned = false;
        if (!match)
            continue;
        if (!has_results(h, request, held, device, &tuned, err))
            return false;
        int merit = 2 * match + tuned;
        if (merit > best) {
            best = merit;
            *found = device;
            rival = NULL;
        } else if (*found && merit == best && strcmp(device->name, (*found)->name) != 0) {
            rival = device;
        }
    }
    return !rival || fail_input(err, "\"%s\" matches both %s and %s; give more of the name", name,
                                (*found)->name, rival->name);
}

/* A name that the database lacks gets the back end of the most similar device with results. */
static bool assume_model(kerf_db *h, const kerf_request *request, held_space *held,
                         const char *name, unsigned backends, device_model *out, kerf_error *err) {
    const device_model *nearest = NULL, wanted = model_assumed(BACKEND_CUDA, name);
    for (size_t i = 0; i < h->stored_device_count; i++) {
        const device_model *device = &h->stored_devices[i];
        bool tuned = false;
        if (!(backends >> device->backend & 1) ||
            (nearest && (strcmp(device->name, nearest->name) == 0 ||
                         !device_is_closer(&wanted, device, nearest))))
            continue;
        if (!has_results(h, request, held, device, &tuned, err))
            return false;
        nearest = tuned ? device : nearest;
    }
    *out = model_assumed(nearest ? nearest->backend : (backend_id)__builtin_ctz(backends), name);
    return true;
}

bool request_find_device(kerf_db *h, const kerf_request *request, held_space *held,
                         device_info *out, kerf_error *err) {
    const char *name = request->device;
    unsigned backends = held->backends;
    backend_id which;
    if (request->cl_device || !name || devices_is_id(name, &which)) {
        if (request_find_present(h, request, backends, out, err))
            return true;
        if (name || request->cl_device || err->code != KERF_NO_DEVICE)
            return false;
        name = ""; /* a machine with no device still gets an answer */
    }
    const device_model *found = NULL;
    if (!narrow_backends(request, &backends, err) || !handle_read_devices(h, err) ||
        !search_names(h, request, held, name, backends, &found, err))
        return false;
    *out = (device_info){0};
    if (found)
        out->model = *found;
    return found || assume_model(h, request, held, name, backends, &out->model, err);
}

bool request_make_problem(const kerf_request *request, const space *s, const device_model *device,
                          arena *memory, problem *out, kerf_error *err) {
    problem_init(out, s, device);
    for (size_t i = 0; i < MAX_SIZES; i++) {
        if (request->size[i] && i >= s->sizes.count)
            return fail_input(err, "%s has %zu sizes, but the request gives %zu or more", s->name,
                              s->sizes.count, i + 1);
        if (request->size[i] &&
            !problem_set(out, s->sizes.items[i].name, value_int(request->size[i]), err))
            return false;
    }
    for (size_t i = 0; i < request->setting_count; i++) {
        const kerf_setting *setting = &request->settings[i];
        const char *typed = setting->text ? arena_string(memory, setting->text) : NULL;
        if (setting->text && !typed)
            return fail_memory(err);
        if (typed ? !problem_set_text(out, setting->name, typed, err)
                  : !problem_set(out, setting->name, value_from_number(setting->number), err))
            return false;
    }
    return problem_finish(out, err);
}
