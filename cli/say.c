/* Messages on standard error, in the command line's terms. */
#include "base/must.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/interrupt.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FIELD = 32 };

static const command *running_command;

void say_flags_of(const command *running) {
    running_command = running;
}

/* Fields whose flag has another name. */
static const char *const FLAG_OF_FIELD[][2] = {{"sizes", "size"},
                                               {"settings", "set"},
                                               {"kernels", "kernel"},
                                               {"sources", "source"},
                                               {"folder", "output"}};

static const flag *find_flag(const char *field) {
    for (size_t i = 0; i < COUNT_OF(FLAG_OF_FIELD); i++)
        if (strcmp(field, FLAG_OF_FIELD[i][0]) == 0)
            field = FLAG_OF_FIELD[i][1];
    char name[MAX_FIELD];
    snprintf(name, sizeof name, "%s", field);
    for (char *at = name; (at = strchr(at, '_'));)
        *at = '-';
    for (size_t i = 0; running_command && running_command->flags[i]; i++)
        if (strcmp(running_command->flags[i]->name, name) == 0)
            return running_command->flags[i];
    return NULL;
}

/* If `at` starts with a field in backticks that the command has a word for, appends that word and
 * returns the field's length. Else 0. */
static int reword_field(const char *at, text *out) {
    char field[MAX_FIELD];
    int length = 0;
    if (sscanf(at, "`%31[a-z_]`%n", field, &length) != 1 || !length)
        return 0;
    const flag *named = find_flag(field);
    if (named)
        text_printf(out, "--%s", named->name);
    else if (strcmp(field, "space") == 0)
        text_add(out, "SPACE");
    else if (strcmp(field, "command") == 0 && running_command)
        text_printf(out, "kerf %s", running_command->name);
    else
        return 0;
    return length;
}

char *in_flags(const char *message) {
    text reworded = {0};
    for (const char *at = message; *at;) {
        int length = *at == '`' ? reword_field(at, &reworded) : 0;
        if (length)
            at += length;
        else
            text_append(&reworded, at++, 1);
    }
    text_append(&reworded, "", 1);
    must_succeed(!reworded.failed);
    return reworded.data;
}

void say(const char *format, ...) {
    char *message;
    va_list list;
    va_start(list, format);
    must_succeed(vasprintf(&message, format, list) >= 0);
    va_end(list);
    char *reworded = in_flags(message);
    fprintf(stderr, "kerf: %s\n", reworded);
    free(reworded);
    free(message);
}

static void say_note(void *unused, const char *message) {
    (void)unused;
    say("%s", message);
}

static int was_interrupted(void *unused) {
    (void)unused;
    return interrupt_was_requested();
}

const kerf_listener TERMINAL = {.note = say_note, .cancelled = was_interrupted};
