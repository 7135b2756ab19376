/* libkerf-tune: tunes, checks and drafts spaces, and manages the database that libkerf reads.
 *
 * The library never prints or exits, and loads no GPU driver or compiler into your process: those
 * run in worker processes, so a kernel that crashes or hangs costs one trial.
 *
 * Errors are as in kerf.h. A message names a field of an options struct in `backticks`.
 * Options: start from all zeros, since a field left out means the default. Nothing in them is kept
 * by a call. Later versions take new fields from `reserved`.
 * Threads: any number of calls may run at once. */
#ifndef KERF_TUNE_H
#define KERF_TUNE_H

#include "kerf.h"

#ifdef __cplusplus
extern "C" {
#endif

/* How a call reports while it works. Each function may be NULL. They are called on the thread that
 * made the call, with no lock held, and in the caller's locale. */
typedef struct kerf_listener {
    void *context;
    /* A remark or a warning, with no newline at its end. */
    void (*note)(void *context, const char *message);
    /* Asked several times a second. Not 0 ends the call early, with the work so far stored. */
    int (*cancelled)(void *context);
} kerf_listener;

/* Frees a string that a function of this library returned through a `char **`. */
KERF_API void kerf_text_free(char *string);

#ifdef __cplusplus
}
#endif
#endif
