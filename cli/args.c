#include "cli/args.h"

#include "base/must.h"
#include "base/text.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FLAGS = 32, FIRST_LONG_CODE = 256 };

struct given_flag {
    const flag *which;
    const char *value;
};

const flag FLAG_DB = {.name = "db",
                      .value = "FILE",
                      .help = "the database (default: $KERF_DB, else ~/.local/share/kerf/kerf.db)"};
const flag FLAG_JSON = {.name = "json", .help = "print one JSON document"};
const flag FLAG_OUTPUT = {
    .name = "output", .value = "FILE", .help = "the file to write", .letter = 'o'};
const flag FLAG_DEVICE = {.name = "device",
                          .value = "D",
                          .help = "an id (cuda:0), a back end (cuda, opencl) or part of a name"};
const flag FLAG_BACKEND = {
    .name = "backend", .value = "B", .help = "cuda or opencl, for a GPU known under both"};
const flag FLAG_OBJECTIVE = {
    .name = "objective", .value = "O", .help = "kernel, or end-to-end: host memory to host memory"};
const flag FLAG_SIZE = {.name = "size",
                        .value = "SIZE",
                        .repeatable = true,
                        .help = "such as 1920x1080, in the order of the space's \"size\""};
const flag FLAG_SET = {.name = "set",
                       .value = "NAME=VALUE",
                       .repeatable = true,
                       .help = "set a size, constant or scalar, or pin a parameter"};
const flag FLAG_STRATEGY = {
    .name = "strategy", .value = "S", .help = "auto (default), random or exhaustive"};
const flag FLAG_SEED = {.name = "seed", .value = "N", .help = "seed of the search (default: 0)"};

static bool fail_unknown(const command *cmd, const char *word, kerf_error *err) {
    const char *names[MAX_FLAGS];
    size_t count = 0;
    for (; cmd->flags[count]; count++)
        names[count] = cmd->flags[count]->name;
    error_set(err, KERF_BAD_INPUT, "%s does not take %s", cmd->name, word);
    error_suggest(err, word + strspn(word, "-"), names, count);
    return false;
}

static bool check_operands(const args *given, kerf_error *err) {
    const command *cmd = given->command;
    if (given->operand_count > cmd->max_operands)
        return fail_input(err, "unexpected \"%s\"; usage: kerf %s %s [options]",
                          given->operands[cmd->max_operands], cmd->name, cmd->operands);
    if (given->operand_count < cmd->min_operands)
        return fail_input(err, "usage: kerf %s %s [options]; see kerf %s --help", cmd->name,
                          cmd->operands, cmd->name);
    return true;
}

bool args_parse(const command *cmd, int argc, char **argv, args *out, kerf_error *err) {
    *out = (args){.command = cmd, .flags = must(calloc((size_t)argc, sizeof *out->flags))};
    struct option options[MAX_FLAGS + 2] = {{"help", no_argument, NULL, 'h'}};
    char letters[2 * MAX_FLAGS + 3] = ":h", *letter = letters + 2;
    for (int i = 0; cmd->flags[i]; i++) {
        const flag *f = cmd->flags[i];
        options[i + 1] = (struct option){f->name, f->value ? required_argument : no_argument, NULL,
                                         f->letter ? f->letter : FIRST_LONG_CODE + i};
        if (f->letter)
            letter += sprintf(letter, "%c%s", f->letter, f->value ? ":" : "");
    }
    for (int code, index = -1; (code = getopt_long(argc, argv, letters, options, &index)) != -1;
         index = -1) {
        if (code == 'h')
            return out->wants_help = true;
        if (code == ':')
            return fail_input(err, "%s needs a value", argv[optind - 1]);

        const flag *f = NULL;
        for (int i = 0; cmd->flags[i]; i++)
            f = options[i + 1].val == code ? cmd->flags[i] : f;
        if (!f)
            return fail_unknown(cmd, argv[optind - 1], err);
        const char *typed = argv[optind - 1 - (f->value && optarg == argv[optind - 1])];
        /* An abbreviation would stop working once a later version had a flag that starts alike. */
        if (index >= 0 && strcspn(typed + 2, "=") != strlen(f->name))
            return fail_unknown(cmd, typed, err);
        if (f->value && !f->repeatable && args_has(out, f))
            return fail_input(err, "--%s is given twice", f->name);
        if (f->value && !*optarg)
            return fail_input(err, "--%s needs a value", f->name);
        out->flags[out->flag_count++] = (struct given_flag){f, f->value ? optarg : ""};
    }
    out->operands = argv + optind;
    out->operand_count = (size_t)(argc - optind);
    return check_operands(out, err);
}

void args_free(args *given) {
    free(given->flags);
}

const char *args_nth(const args *given, const flag *which, size_t index) {
    for (size_t i = 0; i < given->flag_count; i++)
        if (given->flags[i].which == which && index-- == 0)
            return given->flags[i].value;
    return NULL;
}

const char *args_text(const args *given, const flag *which) {
    return args_nth(given, which, 0);
}

bool args_has(const args *given, const flag *which) {
    return args_text(given, which) != NULL;
}

bool args_integer(const args *given, const flag *which, int64_t least, int64_t most, int64_t *out,
                  kerf_error *err) {
    const char *typed = args_text(given, which);
    if (!typed)
        return true;
    char *end;
    errno = 0;
    long long number = strtoll(typed, &end, 10);
    if (*end || errno || number < least || number > most)
        return fail_input(err, "--%s %s: expected a whole number from %lld to %lld", which->name,
                          typed, (long long)least, (long long)most);
    *out = number;
    return true;
}

bool args_seconds(const args *given, const flag *which, double *out, kerf_error *err) {
    static const char *const units[] = {"", "ms", "s", "sec", "m", "min", "h"};
    static const double unit_seconds[] = {1, 1e-3, 1, 1, 60, 60, 3600};
    const char *typed = args_text(given, which);
    if (!typed)
        return true;
    double total = 0;
    for (const char *at = typed; *at && !isnan(total);) {
        char *end;
        double number = strtod(at, &end), scale = NAN;
        bool has_number = end > at && number >= 0;
        end += strspn(end, " ");
        size_t length = strcspn(end, "0123456789 ");
        for (size_t i = at == typed && !*end ? 0 : 1; has_number && i < COUNT_OF(units); i++)
            if (strlen(units[i]) == length && strncasecmp(end, units[i], length) == 0)
                scale = unit_seconds[i];
        total += number * scale;
        at = end + length;
    }
    if (!(total > 0 && total < 1e9))
        return fail_input(err, "--%s %s: expected a time above 0, such as 500ms, 30s, 5m or 1h30m",
                          which->name, typed);
    *out = total;
    return true;
}

bool args_choice(const args *given, const flag *which, const char *const *names, size_t count,
                 int *out, kerf_error *err) {
    const char *typed = args_text(given, which);
    if (!typed)
        return true;
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(typed, names[i]) == 0) {
            *out = (int)i;
            return true;
        }
    error_set(err, KERF_BAD_INPUT, "--%s: unknown value \"%s\"", which->name, typed);
    error_suggest(err, typed, names, count);
    return false;
}
