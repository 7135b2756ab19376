#include "tuner/backend/devices.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool devices_list(backend_id which, const device_info **out, size_t *count, kerf_error *err) {
    static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;
    static struct known {
        bool asked;
        device_info devices[MAX_DEVICES];
        size_t count;
        kerf_error reason;
    } known[BACKEND_COUNT];
    struct known *list = &known[which];
    pthread_mutex_lock(&listing);
    if (!list->asked && !BACKENDS[which]->list(list->devices, &list->count, &list->reason))
        list->count = 0;
    list->asked = true;
    pthread_mutex_unlock(&listing);
    *out = list->devices;
    *count = list->count;
    return list->count || fail(err, KERF_NO_DEVICE, "%s", list->reason.message);
}

short_text device_id(const device_info *device) {
    short_text id;
    snprintf(id.string, sizeof id.string, "%s:%d", BACKEND_NAMES[device->model.backend],
             device->ordinal);
    return id;
}

bool devices_is_id(const char *selector, backend_id *which) {
    for (*which = 0; *which < BACKEND_COUNT; ++*which) {
        size_t length = strlen(BACKEND_NAMES[*which]);
        if (strncasecmp(selector, BACKEND_NAMES[*which], length) == 0 &&
            (selector[length] == '\0' || selector[length] == ':'))
            return true;
    }
    return false;
}

/* Says what there is instead: each back end's devices, or why it has none. */
static bool fail_selection(const char *selector, unsigned backends, kerf_error *err) {
    if (selector)
        error_set(err, KERF_NO_DEVICE, "no device matches \"%s\"", selector);
    else
        error_set(err, KERF_NO_DEVICE, "no device was found");
    for (backend_id which = 0; which < BACKEND_COUNT; which++) {
        const device_info *list;
        size_t count = 0;
        kerf_error reason;
        if ((backends >> which & 1) && !devices_list(which, &list, &count, &reason))
            error_append(err, "\n  %s: %s", BACKEND_NAMES[which], reason.message);
        for (size_t i = 0; i < count; i++)
            error_append(err, "\n  %s is %s", device_id(&list[i]).string, list[i].model.name);
    }
    return false;
}

/* Higher is better; 0 is no match. */
static int match(const device_info *device, const char *selector, bool is_id) {
    if (!selector || (is_id && !strchr(selector, ':')))
        return device->model.is_cpu ? 1 : 2;
    if (is_id)
        return strcasecmp(selector, device_id(device).string) == 0;
    return model_name_match(device->model.name, selector);
}

bool devices_select(const char *selector, unsigned backends, const device_info **out,
                    kerf_error *err) {
    backend_id named;
    bool is_id = selector && devices_is_id(selector, &named);
    if (is_id && !(backends >> named & 1))
        return fail_input(err, "the device %s cannot serve: this needs %s", selector,
                          BACKEND_NAMES[!named]);
    backends = is_id ? 1u << named : backends;
    for (backend_id which = 0; which < BACKEND_COUNT; which++) {
        const device_info *list, *rival = NULL;
        size_t count;
        int best = 0;
        if (!(backends >> which & 1) || !devices_list(which, &list, &count, err))
            continue;
        for (const device_info *device = list; device < list + count; device++) {
            int quality = match(device, selector, is_id);
            if (quality > best)
                best = quality, *out = device, rival = NULL;
            else if (quality && quality == best && !model_same(&device->model, &(*out)->model))
                rival = device;
        }
        if (rival && selector && !is_id)
            return fail_input(err, "\"%s\" matches both %s (%s) and %s (%s); give an id", selector,
                              (*out)->model.name, device_id(*out).string, rival->model.name,
                              device_id(rival).string);
        if (best)
            return true;
    }
    return fail_selection(selector, backends, err);
}

static bool is_taken(const device_info *device, const device_info **taken, size_t count) {
    for (size_t i = 0; i < count; i++) {
        /* NVIDIA's OpenCL may list a card whose MIG slice CUDA gave us, under another UUID. */
        bool through_cuda = taken[i]->model.backend != device->model.backend &&
                            strncmp(device->model.arch, "sm_", 3) == 0;
        if (through_cuda || (*device->uuid && strcmp(device->uuid, taken[i]->uuid) == 0))
            return true;
    }
    return false;
}

bool devices_select_all(unsigned backends, const device_info *out[MAX_DEVICES], size_t *count,
                        kerf_error *err) {
    *count = 0;
    for (int cpus = 0; cpus < 2 && *count == 0; cpus++)
        for (backend_id which = 0; which < BACKEND_COUNT; which++) {
            const device_info *list;
            size_t listed;
            if (!(backends >> which & 1) || !devices_list(which, &list, &listed, err))
                continue;
            for (size_t i = 0; i < listed && *count < MAX_DEVICES; i++)
                if (list[i].model.is_cpu == cpus && !is_taken(&list[i], out, *count))
                    out[(*count)++] = &list[i];
        }
    return *count || fail_selection(NULL, backends, err);
}
