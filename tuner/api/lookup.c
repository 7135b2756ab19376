/* kerf_lookup() */
#include "base/call.h"
#include "tuner/api/answer.h"
#include "tuner/api/request.h"

#include <string.h>

bool answer_look_up(kerf_db *h, held_view *view, const problem *p, unsigned flags,
                    value_index *config, kerf_answer **out, kerf_error *err) {
    choice chosen;
    bool ok = choose(&view->winners, h->file, p, flags & KERF_ALLOW_HINTS, &chosen, err) &&
              answer_make(&chosen, h->file ? NULL : h->trouble.message, out, err);
    recipe_free(&chosen.outline);
    memcpy(config, chosen.config, sizeof chosen.config);
    if (!ok || !(flags & KERF_REQUIRE_EXACT) ||
        (chosen.match == KERF_MATCH_EXACT && chosen.item->standing == KERF_CURRENT))
        return ok;
    error_set(err, KERF_NOT_FOUND,
              "%s has no exact, current result for this device and size; the best there is: %s",
              p->space->name, kerf_answer_reason(*out));
    kerf_answer_free(*out);
    *out = NULL;
    return false;
}

bool with_handle(kerf_db *h, const kerf_request *request, handle_work *work, void *out,
                 kerf_error *err) {
    kerf_db *own = NULL;
    if (!request_check(request, err) || (!h && kerf_open(NULL, &own, err) != KERF_OK))
        return false;
    h = h ? h : own;
    pthread_mutex_lock(&h->lock);
    bool ok =
        handle_refresh(h, err) &&
        (work(h, request, out, err) || (handle_give_up_file(h, err) && work(h, request, out, err)));
    pthread_mutex_unlock(&h->lock);
    kerf_close(own);
    return ok;
}

static bool look_up(kerf_db *h, const kerf_request *request, void *out, kerf_error *err) {
    held_space *held;
    held_view *view;
    device_model device;
    problem p;
    value_index config[MAX_PARAMETERS];
    arena strings = {0};
    bool ok = handle_find_space(h, request->space, &held, err) &&
              request_find_model(h, request, held, &device, err) &&
              handle_find_view(h, held, device.backend, request->objective, &view, err) &&
              request_make_problem(request, view->space, &device, &strings, &p, err) &&
              answer_look_up(h, view, &p, request->flags, config, out, err);
    arena_free(&strings);
    return ok;
}

kerf_status kerf_lookup(kerf_db *h, const kerf_request *request, kerf_answer **out,
                        kerf_error *err) {
    api_call call;
    call_begin(&call);
    if (!out)
        return call_end(&call, fail_input(&call.err, "kerf_lookup: `out` is NULL"), err);
    *out = NULL;
    return call_end(&call, with_handle(h, request, look_up, out, &call.err), err);
}
