/* A parsed command line. Strings point into argv. The typed readers leave *out alone when the flag
 * is absent, and fail with a message that names the flag. */
#pragma once

#include "cli/command.h"

struct args {
    const command *command;
    char **operands;
    size_t operand_count;
    struct given_flag *flags;
    size_t flag_count;
    bool wants_help;
};

/* argv[0] is the command's name. Free the result with args_free(), after a failure too. */
bool args_parse(const command *cmd, int argc, char **argv, args *out, kerf_error *err);
void args_free(args *given);

bool args_has(const args *given, const flag *which);
/* The value, or NULL. */
const char *args_text(const args *given, const flag *which);
/* The `index`th value of a repeatable flag, or NULL past the last. */
const char *args_nth(const args *given, const flag *which, size_t index);
bool args_integer(const args *given, const flag *which, int64_t least, int64_t most, int64_t *out,
                  kerf_error *err);
/* "500ms", "30s", "5m", "1h30m", or plain seconds; above 0. */
bool args_seconds(const args *given, const flag *which, double *out, kerf_error *err);
/* The index of the value among `names`, in any letter case. */
bool args_choice(const args *given, const flag *which, const char *const *names, size_t count,
                 int *out, kerf_error *err);
