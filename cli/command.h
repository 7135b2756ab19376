/* A command: its flags, its help and its entry point. main.c lists them. */
#pragma once

#include "base/error.h"
#include "tuner/kerf_tune.h"

typedef struct flag {
    const char *name;  /* without the dashes */
    const char *value; /* what the help calls its value; NULL for a switch */
    const char *help;
    char letter;     /* a short form, or 0 */
    bool repeatable; /* otherwise giving it twice is an error */
} flag;

typedef struct args args;

typedef struct command {
    const char *name;
    const char *operands; /* "[SPACE...]" */
    size_t min_operands, max_operands;
    const char *summary;      /* one line */
    const char *details;      /* optional paragraphs */
    const char *examples;     /* one command a line */
    const flag *const *flags; /* ends in NULL */
    /* On failure main() prints the message and derives the exit status from the code:
     * KERF_BAD_INPUT and KERF_BAD_DATABASE give 2, KERF_NOT_FOUND 3 from `query`, the rest 1. */
    bool (*run)(const args *given, kerf_error *err);
} command;

/* Flags that several commands take. */
extern const flag FLAG_DB, FLAG_JSON, FLAG_OUTPUT, FLAG_DEVICE, FLAG_BACKEND, FLAG_OBJECTIVE,
    FLAG_SIZE, FLAG_SET, FLAG_STRATEGY, FLAG_SEED;

/* Prints "kerf: ", the message and a newline to standard error. Where the library names an option
 * as `run_timeout` and the command has such a flag, it becomes --run-timeout. */
void say(const char *format, ...) PRINTF_LIKE(1);
/* Says the library's notes, and cancels after an interrupt. */
extern const kerf_listener TERMINAL;
/* Sets the command whose flags say() knows. */
void say_flags_of(const command *running);
/* A copy of a message, reworded as say() does. The caller frees it. */
char *in_flags(const char *message);
