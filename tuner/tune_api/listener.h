/* The caller's listener, as the library's code uses it: on the calling thread, inside a call. */
#pragma once

#include "base/call.h"
#include "base/text.h"
#include "tuner/kerf_tune.h"

void listener_note(const kerf_listener *listener, const char *format, ...) PRINTF_LIKE(2);
bool listener_is_cancelled(const kerf_listener *listener);

/* Moves a finished text to the caller, who frees it with kerf_text_free(). `out` may be NULL. */
bool text_hand_over(text *in, char **out, kerf_error *err);
