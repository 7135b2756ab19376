#include "tuner/executor/job.h"

#include "tuner/executor/replies.h"
#include "tuner/executor/spawn.h"
#include "tuner/tune_api/listener.h"

#include <math.h>

static bool ask_listener(void *listener) {
    return listener_is_cancelled(listener);
}

cancel_check cancel_by_listener(const kerf_listener *listener) {
    return (cancel_check){ask_listener, (void *)listener};
}

bool fail_cancelled(kerf_error *err) {
    return fail(err, KERF_CANCELLED, "interrupted");
}

bool job_run(job_kind kind, const char *request_json, const kerf_listener *listener, text *reply,
             kerf_error *err) {
    worker_program found = {0};
    if (!worker_find(found.path, err))
        return false;
    child worker = {.program = &found};
    message_start(&worker.message, REQUEST_JOB, &kind, sizeof kind);
    message_add_string(&worker.message, request_json);
    call_result result = child_call(&worker, INFINITY, cancel_by_listener(listener), err);
    if (result == CALL_ANSWERED && !reply_take_error(&worker.message, err))
        result = child_reject_reply(&worker, err);
    if (result == CALL_ANSWERED)
        text_add(reply, message_take_string(&worker.message));
    child_free(&worker);
    if (result == CALL_ABANDONED)
        return fail_cancelled(err);
    return result == CALL_ANSWERED && err->code == KERF_OK && (!reply->failed || fail_memory(err));
}
