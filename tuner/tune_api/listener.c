#include "tuner/tune_api/listener.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void listener_note(const kerf_listener *listener, const char *format, ...) {
    if (!listener->note)
        return;
    char note[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(note, sizeof note, format, args);
    va_end(args);
    locale_t own = call_suspend();
    listener->note(listener->context, note);
    uselocale(own);
}

bool listener_is_cancelled(const kerf_listener *listener) {
    if (!listener->cancelled)
        return false;
    locale_t own = call_suspend();
    bool cancelled = listener->cancelled(listener->context) != 0;
    uselocale(own);
    return cancelled;
}

bool text_hand_over(text *in, char **out, kerf_error *err) {
    text_append(in, "", 1);
    bool ok = !in->failed || fail_memory(err);
    if (ok && out) {
        *out = in->data;
        *in = (text){0};
    }
    text_free(in);
    return ok;
}

void kerf_text_free(char *string) {
    free(string);
}
