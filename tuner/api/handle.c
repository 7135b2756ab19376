#include "tuner/api/handle.h"

#include "base/call.h"
#include "tuner/api/record.h"
#include "tuner/lookup/find_space.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void forget_views(held_space *held, bool spaces_too) {
    for (int which = 0; which < BACKEND_COUNT; which++)
        for (held_view *view = held->views[which]; view < held->views[which] + OBJECTIVE_COUNT;
             view++) {
            stored_results_free(&view->stored);
            if (spaces_too) {
                space_close(view->space);
                space_close(view->for_plans);
                view->space = view->for_plans = NULL;
            }
        }
}

static void forget(kerf_db *h, bool files_too) {
    for (held_space **link = &h->spaces, *held; (held = *link);) {
        bool gone = files_too || !held->document;
        forget_views(held, gone);
        if (gone) {
            *link = held->next;
            space_document_close(held->document);
            free(held);
        } else {
            link = &held->next;
        }
    }
    arena_free(&h->stored_memory);
    h->stored_devices = NULL;
    h->stored_device_count = 0;
    h->devices_were_read = false;
}

static void close_file(kerf_db *h) {
    db_close(h->file);
    h->file = NULL;
    forget(h, false);
}

bool handle_refresh(kerf_db *h, kerf_error *err) {
    if (h->file && db_changed(h->file))
        close_file(h);
    if (h->file || !*h->path)
        return true;
    if (!db_open(h->path, DB_READ, &h->file, &h->trouble)) {
        h->file = NULL;
        return h->trouble.code != KERF_NO_MEMORY || fail_memory(err);
    }
    forget(h, false);
    return true;
}

bool handle_give_up_file(kerf_db *h, const kerf_error *err) {
    if (!h->file || (err->code != KERF_BAD_DATABASE && err->code != KERF_IO_ERROR))
        return false;
    h->trouble = *err;
    close_file(h);
    return true;
}

/* The handle outlives any change of the working folder. */
static void resolve_path(kerf_db *h, const char *given) {
    char path[PATH_MAX], folder[PATH_MAX];
    if (!db_resolve_path(given, path, &h->trouble)) {
        h->trouble.code = KERF_NOT_FOUND;
        return;
    }
    bool relative = *path != '/' && getcwd(folder, sizeof folder);
    snprintf(h->path, sizeof h->path, "%s%s%s", relative ? folder : "", relative ? "/" : "", path);
}

kerf_status kerf_open(const char *path, kerf_db **out, kerf_error *err) {
    api_call call;
    call_begin(&call);
    if (!out)
        return call_end(&call, fail_input(&call.err, "kerf_open: `out` is NULL"), err);
    kerf_db *h = *out = calloc(1, sizeof *h);
    if (!h)
        return call_end(&call, fail_memory(&call.err), err);
    pthread_mutex_init(&h->lock, NULL);
    pthread_mutex_init(&h->kept.lock, NULL);
    resolve_path(h, path);
    record_start(h);
    return call_end(&call, true, err);
}

kerf_status kerf_db_check(kerf_db *h, kerf_error *err) {
    api_call call;
    call_begin(&call);
    if (!h)
        return call_end(&call, fail_input(&call.err, "kerf_db_check: `db` is NULL"), err);
    pthread_mutex_lock(&h->lock);
    bool ok = handle_refresh(h, &call.err) &&
              (h->file || fail(&call.err, h->trouble.code, "%s", h->trouble.message)) &&
              handle_read_devices(h, &call.err);
    pthread_mutex_unlock(&h->lock);
    return call_end(&call, ok, err);
}

void kerf_close(kerf_db *h) {
    if (!h)
        return;
    close_file(h);
    forget(h, true);
    kept_release(&h->kept);
    map_free(&h->recorded);
    pthread_mutex_destroy(&h->kept.lock);
    pthread_mutex_destroy(&h->lock);
    free(h);
}

bool handle_find_space(kerf_db *h, const char *spec, held_space **out, kerf_error *err) {
    for (*out = h->spaces; *out; *out = (*out)->next)
        if (strcmp((*out)->spec, spec) == 0)
            return true;
    space_document *document;
    if (!space_document_open(spec, &document, err) && err->code != KERF_NOT_FOUND)
        return false;
    unsigned backends = document ? space_document_backends(document) : 0;
    if (!document && !find_space_backends(spec, h->file, &backends, err)) {
        if (!h->file && err->code == KERF_BAD_INPUT)
            error_append(err, " (%s)", h->trouble.message);
        return false;
    }
    held_space *held = calloc(1, sizeof *held + strlen(spec) + 1);
    if (!held) {
        space_document_close(document);
        return fail_memory(err);
    }
    held->next = h->spaces;
    held->backends = backends;
    held->document = document;
    memcpy(held->spec, spec, strlen(spec) + 1);
    *out = h->spaces = held;
    return true;
}

bool handle_find_view(kerf_db *h, held_space *held, backend_id which, kerf_objective objective,
                      held_view **out, kerf_error *err) {
    held_view *view = *out = &held->views[which][objective];
    if (!view->space &&
        !(held->document ? space_from_document(held->document, which, objective, &view->space, err)
                         : find_space(held->spec, h->file, which, objective, &view->space, err)))
        return false;
    if (!view->stored.space)
        stored_results_init(&view->stored, h->file, view->space);
    return true;
}

static bool add_device(void *context, const device_model *device) {
    kerf_db *h = context;
    h->stored_devices =
        arena_grow(&h->stored_memory, h->stored_devices, h->stored_device_count, sizeof *device);
    if (h->stored_devices)
        h->stored_devices[h->stored_device_count++] = *device;
    return h->stored_devices;
}

bool handle_read_devices(kerf_db *h, kerf_error *err) {
    if (h->devices_were_read || !h->file)
        return true;
    device_model placeholder;
    h->stored_devices = &placeholder; /* so that NULL afterwards means that memory ran out */
    h->devices_were_read =
        db_each_device(h->file, add_device, h, err) && (h->stored_devices || fail_memory(err));
    if (!h->devices_were_read || h->stored_device_count == 0) {
        h->stored_devices = NULL;
        h->stored_device_count = 0;
    }
    return h->devices_were_read;
}

const char *kerf_version(void) {
    return KERF_VERSION;
}
