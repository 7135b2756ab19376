#include "tuner/executor/device_catalog.h"

#include "tuner/compile/surroundings.h"
#include "tuner/executor/job.h"
#include "tuner/executor/replies.h"
#include "tuner/executor/spawn.h"

#include <stdlib.h>
#include <string.h>

static const double LONGEST_LISTING_S = 120;

device_catalog *catalog_open(cancel_check cancel, kerf_error *err) {
    device_catalog *catalog = calloc(1, sizeof *catalog);
    if (!catalog) {
        (void)fail_memory(err);
        return NULL;
    }
    catalog->cancel = cancel;
    if (worker_find(catalog->worker.path, err))
        return catalog;
    free(catalog);
    return NULL;
}

void catalog_close(device_catalog *catalog) {
    for (backend_id which = 0; catalog && which < BACKEND_COUNT; which++)
        child_free(&catalog->listers[which]);
    free(catalog);
}

bool catalog_list(device_catalog *catalog, backend_id which, kerf_error *err) {
    if (catalog->listed >> which & 1)
        return true;
    devices_reply *reply = malloc(sizeof *reply);
    if (!reply)
        return fail_memory(err);
    child *lister = &catalog->listers[which];
    device_list *list = &catalog->lists[which];
    lister->program = &catalog->worker;
    message_start(&lister->message, REQUEST_DEVICES, &which, sizeof which);
    call_result result = child_call(lister, LONGEST_LISTING_S, catalog->cancel, err);
    if (result == CALL_ANSWERED && !reply_take_devices(&lister->message, which, reply))
        result = child_reject_reply(lister, err);
    if (result == CALL_ANSWERED) {
        *list = reply->list;
        memcpy(catalog->compilers[which], reply->compilers, sizeof reply->compilers);
        if (list->count == 0) /* as when a driver could not be loaded */
            surroundings_explain_size(lister->held, &list->why_empty);
    } else {
        error_set(&list->why_empty, KERF_NO_DEVICE, "while listing them, %s", err->message);
    }
    free(reply);
    if (list->count == 0)
        child_free(lister);
    if (result == CALL_ABANDONED)
        return fail_cancelled(err);
    if (result == CALL_HINDERED)
        return false;
    catalog->listed |= 1u << which;
    return true;
}

bool catalog_select(device_catalog *catalog, const char *selector, unsigned backends,
                    const device_info **out, kerf_error *err) {
    backend_id named;
    bool is_id = selector && devices_is_id(selector, &named);
    if (is_id && backends >> named & 1 && !catalog_list(catalog, named, err))
        return false;
    for (backend_id which = 0; !is_id && which < BACKEND_COUNT; which++) {
        if (!(backends >> which & 1))
            continue;
        if (!catalog_list(catalog, which, err))
            return false;
        if (devices_select_from(catalog->lists, selector, 1u << which, out, err))
            return true;
        if (err->code != KERF_NO_DEVICE)
            return false;
    }
    return devices_select_from(catalog->lists, selector, backends, out, err);
}

bool catalog_select_all(device_catalog *catalog, unsigned backends,
                        const device_info *out[MAX_DEVICES], size_t *count, kerf_error *err) {
    for (backend_id which = 0; which < BACKEND_COUNT; which++)
        if (backends >> which & 1 && !catalog_list(catalog, which, err))
            return false;
    return devices_select_all_from(catalog->lists, backends, out, count, err);
}

const device_compiler *catalog_compiler(const device_catalog *catalog, const device_info *device) {
    backend_id which = device->model.backend;
    return &catalog->compilers[which][device - catalog->lists[which].devices];
}

child catalog_take_worker(device_catalog *catalog, backend_id which) {
    child taken = catalog->listers[which];
    catalog->listers[which] = (child){0};
    taken.program = &catalog->worker;
    return taken;
}

bool find_present_model(const char *selector, device_model *out, kerf_error *err) {
    device_catalog *catalog = catalog_open((cancel_check){0}, err);
    const device_info *found;
    bool ok = catalog && catalog_select(catalog, selector, ALL_BACKENDS, &found, err);
    if (ok)
        *out = found->model;
    catalog_close(catalog);
    return ok;
}
