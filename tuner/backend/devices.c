#include "tuner/backend/devices.h"

#include <pthread.h>

static device_list known[BACKEND_COUNT];

const device_list *devices_of(backend_id which) {
    static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;
    static bool asked[BACKEND_COUNT];
    device_list *list = &known[which];
    pthread_mutex_lock(&listing);
    if (!asked[which] && !BACKENDS[which]->list(list->devices, &list->count, &list->why_empty))
        list->count = 0;
    asked[which] = true;
    pthread_mutex_unlock(&listing);
    return list;
}

bool devices_list(backend_id which, const device_info **out, size_t *count, kerf_error *err) {
    const device_list *list = devices_of(which);
    *out = list->devices;
    *count = list->count;
    return list->count || fail(err, KERF_NO_DEVICE, "%s", list->why_empty.message);
}

bool devices_select(const char *selector, unsigned backends, const device_info **out,
                    kerf_error *err) {
    backend_id named;
    if (selector && devices_is_id(selector, &named)) {
        if (backends >> named & 1)
            devices_of(named);
        return devices_select_from(known, selector, backends, out, err);
    }
    /* A later back end's driver is opened only if the earlier ones have no match. */
    for (backend_id which = 0; which < BACKEND_COUNT; which++) {
        if (!(backends >> which & 1) || devices_of(which)->count == 0)
            continue;
        if (devices_select_from(known, selector, 1u << which, out, err))
            return true;
        if (err->code != KERF_NO_DEVICE)
            return false;
    }
    return devices_select_from(known, selector, backends, out, err);
}

bool devices_select_all(unsigned backends, const device_info *out[MAX_DEVICES], size_t *count,
                        kerf_error *err) {
    for (backend_id which = 0; which < BACKEND_COUNT; which++)
        if (backends >> which & 1)
            devices_of(which);
    return devices_select_all_from(known, backends, out, count, err);
}
