/* kerf init */
#include "base/file.h"
#include "base/must.h"
#include "cli/init/draft.h"
#include "cli/settings.h"
#include "tuner/space/space.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { INIT_MAX_BYTES = 2000000 };

static const flag FLAG_KERNEL = {
    .name = "kernel", .value = "NAME", .help = "which of the file's kernels (default: the first)"};
static const flag FLAG_DRAFT = {.name = "output",
                                .value = "FILE",
                                .letter = 'o',
                                .help = "default: the kernel's file, as .json; - prints it"};

static const flag FLAG_INCLUDE = {.name = "include",
                                  .value = "DIR",
                                  .letter = 'I',
                                  .repeatable = true,
                                  .help = "a folder to search for #include"};

static const char *file_name_of(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static bool real_folder(arena *memory, const char *path, char out[PATH_MAX], kerf_error *err) {
    const char *folder =
        must(arena_printf(memory, "%.*s.", (int)(file_name_of(path) - path), path));
    return realpath(folder, out) || fail_input(err, "cannot use the folder of %s: %m", path);
}

/* The way to the kernel from the folder of the space. */
static const char *path_from(arena *memory, const char *space_path, const char *kernel_path,
                             kerf_error *err) {
    char from[PATH_MAX], to[PATH_MAX];
    if (!real_folder(memory, space_path, from, err) || !real_folder(memory, kernel_path, to, err))
        return NULL;
    const char *up = must(arena_printf(memory, "%s/", from[1] ? from : ""));
    const char *down =
        must(arena_printf(memory, "%s/%s", to[1] ? to : "", file_name_of(kernel_path)));
    size_t shared = 0;
    for (size_t i = 0; up[i] && up[i] == down[i]; i++)
        shared = up[i] == '/' ? i + 1 : shared;
    text path = {0};
    for (up += shared; *up; up++)
        text_add(&path, *up == '/' ? "../" : "");
    text_add(&path, down + shared);
    return must(text_finish(&path, memory));
}

static bool write_new(const char *path, const text *contents, kerf_error *err) {
    if (strcmp(path, "-") == 0)
        return fputs(contents->data, stdout), true;
    FILE *file = fopen(path, "wxe");
    if (!file)
        return errno == EEXIST
                   ? fail_input(err, "%s exists already; remove it, or name another with -o", path)
                   : fail(err, KERF_IO_ERROR, "cannot write %s: %m", path);
    bool written = fputs(contents->data, file) >= 0;
    if (fclose(file) == 0 && written)
        return true;
    error_set(err, KERF_IO_ERROR, "cannot write %s: %m", path);
    remove(path);
    return false;
}

static void say_guesses(const kernel_sketch *k, const char *path, const text *guesses) {
    say("drafted %s for %s, on these guesses:", strcmp(path, "-") == 0 ? "a space" : path,
        k->qualified_name);
    for (const char *line = guesses->data; *line; line = strchr(line, '\n') + 1)
        fprintf(stderr, "  %.*s\n", (int)strcspn(line, "\n"), line);
    if (*k->others)
        say("--kernel picks one of the others: %s", k->others);
    say("correct what is wrong, then run `kerf check` and `kerf tune` on it");
}

/* From the folders of -I to the space's "include". */
static bool list_includes(kernel_sketch *k, const source_place *place, const char *path,
                          kerf_error *err) {
    k->includes = must(arena_array(&k->memory, place->include_count, sizeof *k->includes));
    for (; k->include_count < place->include_count; k->include_count++) {
        const char *inside =
            must(arena_printf(&k->memory, "%s/", place->include_folders[k->include_count]));
        const char *relative = path_from(&k->memory, path, inside, err);
        if (!relative)
            return false;
        k->includes[k->include_count] = *relative ? relative : ".";
    }
    return true;
}

/* Whatever they define is unknown to the guesses. */
static void say_missing_headers(const kernel_source *source) {
    const char *at = strstr(source->text, "#include \"");
    if (at)
        say("cannot find the header %.*s; if it is your own, give its folder with -I",
            (int)strcspn(at + 10, "\"\n"), at + 10);
}

static bool draft(kernel_sketch *k, const char *kernel_path, const char *path, kerf_error *err) {
    const char *relative = path_from(&k->memory, path, kernel_path, err);
    if (!relative)
        return false;
    text json = {0}, guesses = {0};
    space *parsed = NULL;
    draft_write(k, relative, &json, &guesses);
    must_succeed(!json.failed && !guesses.failed);
    bool ok =
        (space_parse(json.data, json.length, path, k->backend, KERF_KERNEL_TIME, &parsed, err) ||
         fail_at(err, "cannot draft a space for %s", k->qualified_name)) &&
        write_new(path, &json, err);
    if (ok)
        say_guesses(k, path, &guesses);
    space_close(parsed);
    text_free(&json);
    text_free(&guesses);
    return ok;
}

static bool init_from(const args *given, kernel_sketch *k, kerf_error *err) {
    const char *kernel_path = given->operands[0], *path = args_text(given, &FLAG_DRAFT);
    const char *name = file_name_of(kernel_path), *extension = strrchr(name, '.');
    extension = extension ? extension : strchr(name, '\0');
    source_place place = {.folder = "",
                          .include_folders =
                              must(arena_array(&k->memory, given->flag_count, sizeof(char *)))};
    for (const char *folder; (folder = args_nth(given, &FLAG_INCLUDE, place.include_count));)
        place.include_folders[place.include_count++] = folder;
    const kernel_source *source = source_read(&k->memory, &place, kernel_path, err);
    if (!source)
        return false;
    say_missing_headers(source);
    if (source->length > INIT_MAX_BYTES)
        return fail_input(err,
                          "%s: with its headers it passes the limit of %s; write the space by hand",
                          kernel_path, bytes_text(INIT_MAX_BYTES).string);
    bool cuda = strcasecmp(extension, ".cu") == 0 ||
                (strcasecmp(extension, ".cl") != 0 && find_word(source->text, "__global__"));
    int which = cuda ? BACKEND_CUDA : BACKEND_OPENCL;
    if (!args_choice(given, &FLAG_BACKEND, BACKEND_NAMES, BACKEND_COUNT, &which, err))
        return false;
    k->backend = (backend_id)which;
    if (!sketch_read(k, source->text, args_text(given, &FLAG_KERNEL), err) ||
        !sketch_find_macros(k, err))
        return fail_at(err, "%s", kernel_path);
    if (!path)
        path = must(
            arena_printf(&k->memory, "%.*s.json", (int)(extension - kernel_path), kernel_path));
    return list_includes(k, &place, path, err) && draft(k, kernel_path, path, err);
}

static bool run_init(const args *given, kerf_error *err) {
    kernel_sketch k = {0};
    bool ok = init_from(given, &k, err);
    map_free(&k.definitions);
    arena_free(&k.memory);
    return ok;
}

const command init_command = {
    .name = "init",
    .operands = "KERNEL_FILE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Draft a space from a CUDA or OpenCL kernel",
    .details =
        "Buffers, sizes and scalars come from the kernel's signature. Parameters come from its\n"
        "template parameters, and from macros that are undefined or under #ifndef. Says what\n"
        "it guessed, and never overwrites a file.",
    .examples = "kerf init src/stencil.cu -I include\n"
                "kerf init filters.cl --kernel blur -o blur.json",
    .flags = (const flag *const[]){&FLAG_DRAFT, &FLAG_KERNEL, &FLAG_INCLUDE, &FLAG_BACKEND, NULL},
    .run = run_init,
};
