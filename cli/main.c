/* Finds the command, prints help, and turns errors into exit statuses. */
#include "base/must.h"
#include "base/text.h"
#include "cli/args.h"
#include "cli/interrupt.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COMMAND(name) extern const command name##_command;
#include "cli/commands.def"
#undef COMMAND

static const command *const COMMANDS[] = {
#define COMMAND(name) &name##_command,
#include "cli/commands.def"
};

enum { EXIT_FAILED = 1, EXIT_BAD_INPUT = 2, EXIT_NO_MATCH = 3, EXIT_INTERRUPTED = 130 };

void exit_for_lack_of_memory(void) {
    fputs("kerf: out of memory\n", stderr);
    _exit(EXIT_FAILED);
}

static void print_overview(FILE *out) {
    fputs("kerf finds the fastest correct launch configuration of a GPU kernel, and remembers it.\n"
          "\nUsage: kerf COMMAND [options]\n\nCommands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        fprintf(out, "  %-9s%s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    fputs("\nExamples:\n  kerf tune gaussian --size 1920x1080\n"
          "  kerf query gaussian --size 1920x1080\n  kerf export --format csv\n"
          "\nkerf COMMAND --help describes one; kerf --version prints the version.\n",
          out);
}

static void print_help(const command *cmd) {
    printf("Usage: kerf %s %s%s[options]\n\n%s\n", cmd->name, cmd->operands,
           *cmd->operands ? " " : "", cmd->summary);
    if (cmd->details)
        printf("\n%s\n", cmd->details);
    puts("\nOptions:");
    for (const flag *const *f = cmd->flags; *f; f++) {
        int width = (*f)->letter ? printf("  -%c, ", (*f)->letter) : printf("  ");
        width += printf("--%s %s", (*f)->name, (*f)->value ? (*f)->value : "");
        printf("%*s  %s\n", width < 22 ? 22 - width : 0, "", (*f)->help);
    }
    puts("\nExamples:");
    for (const char *line = cmd->examples; *line;) {
        size_t length = strcspn(line, "\n");
        printf("  %.*s\n", (int)length, line);
        line += length + (line[length] != '\0');
    }
}

static const command *find_command(const char *name, kerf_error *err) {
    const char *names[COUNT_OF(COMMANDS)];
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        names[i] = COMMANDS[i]->name;
    int index = name_index(name, names, COUNT_OF(names));
    if (index >= 0)
        return COMMANDS[index];
    error_set(err, KERF_BAD_INPUT, "unknown command \"%s\"", name);
    error_suggest(err, name, names, COUNT_OF(names));
    return NULL;
}

static bool dispatch(int argc, char **argv, kerf_error *err) {
    static const char *const help_words[] = {"help", "--help", "-h"};
    bool help = name_index(argv[0], help_words, COUNT_OF(help_words)) >= 0;
    if (strcmp(argv[0], "--version") == 0) {
        puts("kerf " KERF_VERSION);
        return true;
    }
    if (help && argc == 1) {
        print_overview(stdout);
        return true;
    }
    const command *cmd = find_command(argv[help], err);
    if (!cmd)
        return false;
    say_flags_of(cmd);
    args given = {.wants_help = true};
    bool ok = help || args_parse(cmd, argc, argv, &given, err);
    if (ok && given.wants_help)
        print_help(cmd);
    else if (ok)
        ok = cmd->run(&given, err);
    args_free(&given);
    return ok;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_BAD_INPUT;
    }
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on file size is reported like a full disk */
    kerf_error err = {0};
    bool ok = dispatch(argc - 1, argv + 1, &err);
    if (ok && (fflush(stdout) != 0 || ferror(stdout)))
        ok = fail(&err, KERF_IO_ERROR, "cannot write to standard output: %m");
    if (!ok)
        say("%s", err.message);
    if (interrupt_was_requested())
        return EXIT_INTERRUPTED;
    if (ok)
        return 0;
    if (err.code == KERF_NOT_FOUND && strcmp(argv[1], "query") == 0)
        return EXIT_NO_MATCH;
    return err.code == KERF_BAD_INPUT || err.code == KERF_BAD_DATABASE ? EXIT_BAD_INPUT
                                                                       : EXIT_FAILED;
}
