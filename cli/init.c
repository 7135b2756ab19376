/* kerf init */
#include "base/must.h"
#include "cli/reply.h"
#include "tuner/kerf_tune.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const flag FLAG_KERNEL = {
    .name = "kernel", .value = "NAME", .help = "which of the file's kernels (default: the first)"};
static const flag FLAG_DRAFT = {.name = "output",
                                .value = "FILE",
                                .letter = 'o',
                                .help = "default: the last file, as .json; - prints it"};

static const flag FLAG_INCLUDE = {.name = "include",
                                  .value = "DIR",
                                  .letter = 'I',
                                  .repeatable = true,
                                  .help = "a folder to search for #include"};

/* The file must be new, so no input is ever overwritten. */
static bool write_new(const char *path, const char *contents, kerf_error *err) {
    FILE *file = fopen(path, "wxe");
    if (!file && errno == EEXIST)
        return fail_input(err, "%s exists already; remove it, or name another with -o", path);
    if (!file)
        return fail(err, KERF_IO_ERROR, "cannot write %s: %m", path);
    bool written = fputs(contents, file) >= 0;
    if (fclose(file) == 0 && written)
        return true;
    error_set(err, KERF_IO_ERROR, "cannot write %s: %m", path);
    remove(path);
    return false;
}

static void say_guesses(const cJSON *reply, const char *drafted) {
    const char *kernel = json_string(reply, "kernel", "");
    const cJSON *item;
    text others = {0};
    say("drafted %s for %s, on these guesses:", drafted, kernel);
    cJSON_ArrayForEach(item, json_get(reply, "guesses")) {
        fprintf(stderr, "  %s\n", item->valuestring);
    }
    cJSON_ArrayForEach(item, json_get(reply, "kernels")) {
        if (strcmp(item->valuestring, kernel) != 0)
            text_printf(&others, "%s%s", others.length ? ", " : "", item->valuestring);
    }
    if (others.length)
        say("--kernel picks one of the others: %s", others.data);
    say("correct what is wrong, then run `kerf check` and `kerf tune` on it");
    text_free(&others);
}

static bool draft(const kerf_draft_options *options, kerf_error *err) {
    char *space, *json;
    if (kerf_draft(options, &space, &json, err) != KERF_OK)
        return false;
    cJSON *reply = reply_parse(json, err);
    bool ok = reply && (!options->path || write_new(options->path, space, err));
    if (ok && !options->path)
        fputs(space, stdout);
    if (ok)
        say_guesses(reply, options->path ? options->path : "a space");
    cJSON_Delete(reply);
    kerf_text_free(space);
    return ok;
}

static const char *usual_path(arena *memory, const char *file) {
    const char *extension = strrchr(file, '.');
    int kept =
        (int)(extension && !strchr(extension, '/') ? (size_t)(extension - file) : strlen(file));
    return must(arena_printf(memory, "%.*s.json", kept, file));
}

static bool run_init(const args *given, kerf_error *err) {
    arena memory = {0};
    const char **folders = must(arena_array(&memory, given->flag_count, sizeof *folders));
    const char *path = args_text(given, &FLAG_DRAFT);
    kerf_draft_options options = {.source = {.parts = (const char *const *)given->operands,
                                             .part_count = given->operand_count,
                                             .include = folders,
                                             .kernel = args_text(given, &FLAG_KERNEL),
                                             .backend = args_text(given, &FLAG_BACKEND)},
                                  .listener = TERMINAL};
    for (const char *folder;
         (folder = args_nth(given, &FLAG_INCLUDE, options.source.include_count));)
        folders[options.source.include_count++] = folder;
    path = path ? path : usual_path(&memory, given->operands[given->operand_count - 1]);
    options.path = strcmp(path, "-") == 0 ? NULL : path;
    bool ok = draft(&options, err);
    arena_free(&memory);
    return ok;
}

const command init_command = {
    .name = "init",
    .operands = "KERNEL_FILE...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "Draft a space from a CUDA or OpenCL kernel",
    .details =
        "Shapes come from the kernel's indices; sizes, block and grid from the file's own launch,\n"
        "if it has one; parameters from the definitions and template parameters that the kernel\n"
        "uses. Several files are joined in order. Says what it guessed, and never overwrites a\n"
        "file.",
    .examples = "kerf init src/stencil.cu -I include\n"
                "kerf init filters.cl --kernel blur -o blur.json",
    .flags = (const flag *const[]){&FLAG_DRAFT, &FLAG_KERNEL, &FLAG_INCLUDE, &FLAG_BACKEND, NULL},
    .run = run_init,
};
