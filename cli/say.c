/* Messages on standard error, in the command line's terms. */
#include "base/must.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/interrupt.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const command *running_command;

void say_flags_of(const command *running) {
    running_command = running;
}

static bool is_field_of(const flag *f, const char *field, size_t length) {
    if (strlen(f->name) != length)
        return false;
    for (size_t i = 0; i < length; i++)
        if (field[i] != (f->name[i] == '-' ? '_' : f->name[i]))
            return false;
    return true;
}

/* The flag that the `field` at the start of `at` stands for, or NULL. */
static const flag *find_flag(const char *at) {
    const char *end = *at == '`' && running_command ? strchr(at + 1, '`') : NULL;
    for (size_t i = 0; end && running_command->flags[i]; i++)
        if (is_field_of(running_command->flags[i], at + 1, (size_t)(end - at - 1)))
            return running_command->flags[i];
    return NULL;
}

char *in_flags(const char *message) {
    text reworded = {0};
    for (const char *at = message; *at; at++) {
        const flag *named = find_flag(at);
        if (named) {
            text_printf(&reworded, "--%s", named->name);
            at += strlen(named->name) + 1;
        } else {
            text_append(&reworded, at, 1);
        }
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
