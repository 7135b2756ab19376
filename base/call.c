#include "base/call.h"

#include <pthread.h>

static locale_t c_locale;
static _Thread_local locale_t latest_caller_locale;

static void make_c_locale(void) {
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

void call_begin(api_call *call) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_c_locale);
    call->err.code = KERF_OK;
    call->caller_locale = uselocale(c_locale);
    call->outer_locale = latest_caller_locale;
    latest_caller_locale = call->caller_locale;
}

locale_t call_suspend(void) {
    return uselocale(latest_caller_locale);
}

kerf_status call_status(bool ok, const kerf_error *err, kerf_error *out) {
    if (out && ok)
        out->code = KERF_OK, out->message[0] = '\0';
    else if (out)
        error_set(out, err->code, "%s", err->message);
    return ok ? KERF_OK : err->code;
}

kerf_status call_end(api_call *call, bool ok, kerf_error *out) {
    latest_caller_locale = call->outer_locale;
    uselocale(call->caller_locale);
    return call_status(ok, &call->err, out);
}

void signals_save(saved_signals *saved) {
    for (int number = 1; number < (int)COUNT_OF(saved->actions); number++)
        if (number != SIGKILL && number != SIGSTOP)
            sigaction(number, NULL, &saved->actions[number]);
}

void signals_restore(const saved_signals *saved) {
    struct sigaction now;
    for (int number = 1; number < (int)COUNT_OF(saved->actions); number++)
        if (number != SIGKILL && number != SIGSTOP && sigaction(number, NULL, &now) == 0 &&
            now.sa_handler != saved->actions[number].sa_handler)
            sigaction(number, &saved->actions[number], NULL);
}
