#include "tuner/backend/selection.h"

#include <stdio.h>
#include <string.h>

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
static bool fail_selection(const device_list *lists, const char *selector, unsigned backends,
                           kerf_error *err) {
    if (selector)
        error_set(err, KERF_NO_DEVICE, "no device matches \"%s\"", selector);
    else
        error_set(err, KERF_NO_DEVICE, "no device was found");
    for (backend_id which = 0; which < BACKEND_COUNT; which++) {
        const device_list *list = &lists[which];
        if (!(backends >> which & 1))
            continue;
        if (list->count == 0)
            error_append(err, "\n  %s: %s", BACKEND_NAMES[which], list->why_empty.message);
        for (const device_info *d = list->devices; d < list->devices + list->count; d++)
            error_append(err, "\n  %s is %s", device_id(d).string, d->model.name);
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

/* The first of the best matches, or NULL. *rival is one of another model that matches as well. */
static const device_info *best_match(const device_list *list, const char *selector, bool is_id,
                                     const device_info **rival) {
    const device_info *best = NULL;
    int best_quality = 0;
    *rival = NULL;
    for (const device_info *d = list->devices; d < list->devices + list->count; d++) {
        int quality = match(d, selector, is_id);
        if (quality > best_quality) {
            best_quality = quality;
            best = d;
            *rival = NULL;
        } else if (best && quality == best_quality && !model_same(&d->model, &best->model)) {
            *rival = d;
        }
    }
    return best;
}

bool devices_select_from(const device_list lists[BACKEND_COUNT], const char *selector,
                         unsigned backends, const device_info **out, kerf_error *err) {
    backend_id named;
    bool is_id = selector && devices_is_id(selector, &named);
    if (is_id && !(backends >> named & 1))
        return fail_input(err, "the device %s cannot serve: this needs %s", selector,
                          BACKEND_NAMES[!named]);
    backends = is_id ? 1u << named : backends;
    for (backend_id which = 0; which < BACKEND_COUNT; which++) {
        const device_info *best, *rival;
        if (!(backends >> which & 1) ||
            !(best = best_match(&lists[which], selector, is_id, &rival)))
            continue;
        if (rival && selector && !is_id)
            return fail_input(err, "\"%s\" matches both %s (%s) and %s (%s); give an id", selector,
                              best->model.name, device_id(best).string, rival->model.name,
                              device_id(rival).string);
        *out = best;
        return true;
    }
    return fail_selection(lists, selector, backends, err);
}

static bool is_taken(const device_info *device, const device_info **taken, size_t count) {
    for (size_t i = 0; i < count; i++) {
        /* NVIDIA's OpenCL may list a card whose MIG slice CUDA gave us, under another UUID. */
        bool through_cuda = taken[i]->model.backend != device->model.backend &&
                            model_compute_capability(&device->model);
        if (through_cuda || (*device->uuid && strcmp(device->uuid, taken[i]->uuid) == 0))
            return true;
    }
    return false;
}

bool devices_select_all_from(const device_list lists[BACKEND_COUNT], unsigned backends,
                             const device_info *out[MAX_DEVICES], size_t *count, kerf_error *err) {
    *count = 0;
    for (int cpus = 0; cpus < 2 && *count == 0; cpus++)
        for (backend_id which = 0; which < BACKEND_COUNT; which++) {
            const device_info *list = lists[which].devices;
            size_t listed = backends >> which & 1 ? lists[which].count : 0;
            for (size_t i = 0; i < listed && *count < MAX_DEVICES; i++)
                if (list[i].model.is_cpu == cpus && !is_taken(&list[i], out, *count))
                    out[(*count)++] = &list[i];
        }
    return *count || fail_selection(lists, NULL, backends, err);
}
