/* What every entry point of the library does on the way in and out. */
#pragma once

#include "base/error.h"

#include <locale.h>
#include <signal.h>

typedef struct api_call {
    kerf_error err;
    locale_t caller_locale, outer_locale;
} api_call;

/* Puts the thread in the "C" locale, in which all of kerf reads and writes numbers. */
void call_begin(api_call *call);
/* For a callback: puts the thread back in the locale of the latest call's caller. Pass the result
 * to uselocale() afterwards. */
locale_t call_suspend(void);
/* Restores the locale, and hands the error, if not `ok`, to `out` (which may be NULL). */
kerf_status call_end(api_call *call, bool ok, kerf_error *out);
/* The same without the locale, for calls that must be quick and handle no number as text. */
kerf_status call_status(bool ok, const kerf_error *err, kerf_error *out);

/* OpenCL drivers built on LLVM replace signal handlers as they start and as they compile. */
typedef struct saved_signals {
    struct sigaction actions[32];
} saved_signals;

void signals_save(saved_signals *saved);
void signals_restore(const saved_signals *saved);
