/* Lists the devices for the controller, and finds again one that it chose. */
#include "tuner/backend/devices.h"

#include "base/clock.h"
#include "base/must.h"
#include "tuner/compile/compile.h"
#include "tuner/compile/surroundings.h"
#include "tuner/worker/worker.h"

#include <stdlib.h>
#include <string.h>

static double listing_ms;

double driver_start_ms(void) {
    return listing_ms;
}

static const device_list *list_devices(backend_id which) {
    double start = clock_now();
    const device_list *list = devices_of(which);
    listing_ms += 1e3 * (clock_now() - start);
    return list;
}

/* A driver that cannot load for want of something just seems to have no device. */
static void explain_absence(kerf_error *err) {
    kerf_error why;
    if (surroundings_are_short(&why))
        error_set(err, why.code, "the driver did not start: %s", why.message);
}

void serve_devices(message *m) {
    backend_id which;
    message_take(m, &which, sizeof which);
    devices_reply *reply = must(calloc(1, sizeof *reply));
    reply->list = *list_devices(which);
    for (size_t i = 0; i < reply->list.count; i++) {
        device_compiler *own = &reply->compilers[i];
        if (compiler_identify(&reply->list.devices[i], own->name, &own->why_none))
            own->why_none = (kerf_error){0};
    }
    message_start(m, REQUEST_DEVICES, reply, sizeof *reply);
    free(reply);
}

/* The host may change which devices are visible, and so their numbers, while it tunes. */
static bool is_same_device(const device_info *a, const device_info *b) {
    return model_same(&a->model, &b->model) && strcmp(a->uuid, b->uuid) == 0;
}

bool worker_find_device(device_info *device, kerf_error *err) {
    const device_list *list = list_devices(device->model.backend);
    const device_info *found = NULL;
    for (const device_info *d = list->devices; d < list->devices + list->count; d++)
        if (is_same_device(device, d) && (!found || d->ordinal == device->ordinal))
            found = d;
    if (found) {
        *device = *found;
        return true;
    }
    error_set(err, KERF_NO_DEVICE, "%s is no longer there", device->model.name);
    explain_absence(err);
    return false;
}
