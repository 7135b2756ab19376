/* kerf_lookup() */
#include "base/call.h"
#include "tuner/api/answer.h"
#include "tuner/api/record.h"
#include "tuner/api/request.h"

#include <string.h>

static bool check_exact(const kerf_answer *answer, const char *name, kerf_error *err) {
    return (answer->match == KERF_MATCH_EXACT && answer->standing == KERF_CURRENT) ||
           fail(err, KERF_NOT_FOUND,
                "%s has no exact, current result for this device and size; the best there is: %s",
                name, answer->reason);
}

static bool check_not_failed(const kerf_answer *answer, const char *name, kerf_error *err) {
    return !answer->failure ||
           fail(err, KERF_NOT_FOUND,
                "%s has nothing that is known to work here, so tune it for this device and size; "
                "the best there is: %s",
                name, answer->reason);
}

/* What is wanted of an answer. */
typedef struct demand {
    const problem *problem;
    const char *driver; /* NULL unless the device is present */
    choice_scope scope;
    bool exact, runnable;
    const char *trouble; /* why a default would be given, if that is known already */
    value_index *config; /* gets the configuration, unless it is NULL */
    kerf_answer **out;
} demand;

static bool meet(stored_results *stored, const demand *wanted, kerf_error *err) {
    choice chosen;
    kerf_answer *answer = NULL;
    const char *name = wanted->problem->space->name;
    bool ok = choose(stored, wanted->problem, wanted->driver, wanted->scope, &chosen, err) &&
              answer_make(&chosen, wanted->trouble, &answer, err) &&
              (!wanted->exact || check_exact(answer, name, err)) &&
              (!wanted->runnable || check_not_failed(answer, name, err));
    recipe_free(&chosen.outline);
    if (wanted->config)
        memcpy(wanted->config, chosen.config, sizeof chosen.config);
    if (ok)
        *wanted->out = answer;
    else
        kerf_answer_free(answer);
    return ok;
}

static demand demand_of(const kerf_db *h, const problem *p, const char *driver, unsigned flags,
                        kerf_answer **out) {
    return (demand){.problem = p,
                    .driver = driver,
                    .scope = flags & KERF_ALLOW_HINTS ? CHOOSE_WITH_HINTS : CHOOSE_CURRENT,
                    .exact = flags & KERF_REQUIRE_EXACT,
                    .trouble = h->file ? NULL : h->trouble.message,
                    .out = out};
}

bool answer_for_plan(kerf_db *h, held_view *view, const problem *p, const char *driver,
                     unsigned flags, value_index *config, kerf_answer **out, kerf_error *err) {
    demand wanted = demand_of(h, p, driver, flags & KERF_REQUIRE_EXACT, out);
    wanted.runnable = true;
    wanted.config = config;
    return meet(&view->stored, &wanted, err);
}

static bool meet_afresh(kerf_db *h, const kerf_request *unused, void *context, kerf_error *err) {
    (void)unused;
    const demand *wanted = context;
    stored_results stored;
    stored_results_init(&stored, h->file, wanted->problem->space);
    bool ok = meet(&stored, wanted, err);
    stored_results_free(&stored);
    return ok;
}

bool answer_default_for_plan(kerf_db *h, const problem *p, const char *trouble, value_index *config,
                             kerf_answer **out, kerf_error *err) {
    demand wanted = {.problem = p, .scope = CHOOSE_DEFAULT, .runnable = true, .trouble = trouble};
    wanted.config = config;
    wanted.out = out;
    return with_handle(h, &(kerf_request){.space = p->space->name}, meet_afresh, &wanted, err);
}

/* Its reads share a transaction, which is quicker than one each. */
static bool work_on_file(kerf_db *h, const kerf_request *request, handle_work *work, void *out,
                         kerf_error *err) {
    if (h->file)
        db_share_reads(h->file);
    bool ok = work(h, request, out, err);
    if (h->file)
        db_stop_sharing_reads(h->file);
    return ok;
}

bool with_handle(kerf_db *h, const kerf_request *request, handle_work *work, void *out,
                 kerf_error *err) {
    kerf_db *own = NULL;
    if (!request_check(request, err) || (!h && kerf_open(NULL, &own, err) != KERF_OK))
        return false;
    h = h ? h : own;
    pthread_mutex_lock(&h->lock);
    bool ok =
        handle_refresh(h, err) && (work_on_file(h, request, work, out, err) ||
                                   (handle_give_up_file(h, err) && work(h, request, out, err)));
    pthread_mutex_unlock(&h->lock);
    kerf_close(own);
    return ok;
}

static bool look_up(kerf_db *h, const kerf_request *request, void *out, kerf_error *err) {
    held_space *held;
    held_view *view;
    device_info device;
    problem p;
    arena strings = {0};
    bool ok = handle_find_space(h, request->space, &held, err) &&
              request_find_device(h, request, held, &device, err) &&
              handle_find_view(h, held, device.model.backend, request->objective, &view, err) &&
              request_make_problem(request, view->space, &device.model, &strings, &p, err);
    if (ok) {
        record_request(h, request, &p);
        demand wanted =
            demand_of(h, &p, *device.driver ? device.driver : NULL, request->flags, out);
        ok = meet(&view->stored, &wanted, err);
    }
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
