/* A kernel's source: the text that the program gave its compiler, or else a file of the user's. */
#include "base/file.h"
#include "tuner/capture/capture.h"
#include "tuner/draft/files.h"
#include "tuner/draft/launch_site.h"
#include "tuner/space/source.h"

#include <dirent.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BINARY_BYTES = 256000000 };

static const char *extension_of(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot + 1 : "";
}

static bool is_of_interest(const char *name) {
    return strcmp(name, "compile_commands.json") == 0 ||
           word_is_among(extension_of(name), "cu cuh cl ocl opencl c cc cpp cxx h hpp hxx inl");
}

typedef struct listing {
    FTS *tree;
    string_list files;
} listing;

static void list_tree(workspace *w, void *context) {
    enum { MOST_FILES = 50000 };
    listing *job = context;
    for (FTSENT *entry; (entry = fts_read(job->tree));) {
        bool is_given = entry->fts_level == 0;
        if (entry->fts_info == FTS_D && !is_given && *entry->fts_name == '.')
            fts_set(job->tree, entry, FTS_SKIP);
        if (entry->fts_info == FTS_D || !(is_given || is_of_interest(entry->fts_name)) ||
            !file_exists(entry->fts_path))
            continue;
        if (job->files.count == MOST_FILES)
            work_give_up(w, "`sources` has over %d source files; name a smaller folder",
                         MOST_FILES);
        LIST_ADD(w, job->files, work_printf(w, "%s", entry->fts_path));
    }
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

string_list source_files_list(workspace *w, const kerf_capture_options *options) {
    listing job = {0};
    for (size_t i = 0; i < options->source_count; i++) {
        char real[PATH_MAX];
        if (!realpath(options->sources[i], real) ||
            !(job.tree = fts_open((char *[]){real, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, by_name)))
            work_give_up(w, "`sources` %s: %m", options->sources[i]);
        bool ok = work_try(w, list_tree, &job);
        fts_close(job.tree);
        if (!ok)
            work_leave(w);
    }
    return job.files;
}

/* ---- Reading ---- */

typedef struct code_job {
    const capture *c;
    kernel_code *code;
} code_job;

static const char *define_lines(workspace *w, string_list defines) {
    string_list lines = {0};
    for (size_t i = 0; i < defines.count; i++) {
        const char *own = defines.items[i], *equals = strchrnul(own, '=');
        LIST_ADD(w, lines,
                 work_printf(w, "#define %.*s %s\n", (int)(equals - own), own,
                             *equals ? equals + 1 : "1"));
    }
    return work_join(w, lines, "");
}

static void read_code(workspace *w, void *context) {
    const capture *c = ((code_job *)context)->c;
    kernel_code *code = ((code_job *)context)->code;
    const char *defines = define_lines(w, code->flags.defines);
    source_place place = {.folder = "",
                          .include_folders = code->flags.folders.items,
                          .include_count = code->flags.folders.count,
                          .first_headers = code->flags.first_headers.items,
                          .first_header_count = code->flags.first_headers.count,
                          .has_toolkit_headers = BACKEND_TRAITS[c->backend].has_toolkit_headers,
                          .macros = defines};
    const kernel_source *read = source_join(&w->memory, &place, c->name.plain, code->parts.items,
                                            code->parts.count, w->err);
    if (!read)
        work_leave(w);
    for (const char *line = read->files; *line; line = code_next_line(line))
        work_add_once(w, &code->files, work_copy(w, line, strcspn(line, "\n")));
    if (read->length <= DRAFT_MAX_BYTES)
        code->reading = reading_as_built(w, c->backend, defines, read->text, c->name.qualified);
}

/* A package such as CuPy brings copies of the toolkit's C++ libraries, which are huge. */
static bool is_toolkits(workspace *w, const char *folder) {
    static const char *const signs[] = {"cuda/std/version", "cub/version.cuh", "thrust/version.h"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (file_exists(work_printf(w, "%s/%s", folder, signs[i])))
            return true;
    return source_folder_is_toolkits(folder);
}

/* The compiler has the last word, so a source that kerf's own reader cannot follow still serves. */
static bool try_reading(const capture *c, kernel_code *code) {
    string_list folders = {0};
    for (size_t i = 0; i < code->flags.folders.count; i++)
        if (!is_toolkits(c->w, code->flags.folders.items[i]))
            LIST_ADD(c->w, folders, code->flags.folders.items[i]);
    code->flags.folders = folders;
    work_try(c->w, read_code, &(code_job){c, code});
    if (code->reading.kernel &&
        entity_parameters(code->reading.u, code->reading.kernel).count != c->launch->argument_count)
        code->reading.kernel = NULL;
    return code->files.count;
}

/* ---- Compiled while the program ran ---- */

static bool has_contents(const capture *c, const char *path, const char *contents, size_t bytes) {
    text own = {0};
    kerf_error unread;
    bool is_same = file_read(path, bytes, &own, &unread) && own.length == bytes &&
                   memcmp(text_string(&own), contents, bytes) == 0;
    text_free(&own);
    work_spend(c->w, 1);
    return is_same;
}

/* The user's file of that text, which a patch can then change; or else a new one. */
static const char *file_with(const capture *c, const char *contents, size_t index) {
    size_t bytes = strlen(contents);
    for (size_t i = 0; i < c->source_files->count; i++)
        if (has_contents(c, c->source_files->items[i], contents, bytes))
            return c->source_files->items[i];
    const char *path = work_printf(c->w, "%s/%s%s%s", c->folder, c->stem,
                                   index ? work_printf(c->w, "-%zu", index + 1) : "",
                                   BACKEND_TRAITS[c->backend].extension);
    taken_write_file(c->w, path, contents, bytes);
    return path;
}

static void add_header(capture *c, const char *name, const char *contents) {
    const char *folder = work_printf(c->w, "%s/headers", c->folder);
    if (*name == '/' || strstr(name, "..") || !*name)
        return;
    taken_write_file(c->w, work_printf(c->w, "%s/%s", folder, name), contents, strlen(contents));
    work_add_once(c->w, &c->code.flags.folders, folder);
}

static void take_program(capture *c, const char *fields, size_t bytes) {
    workspace *w = c->w;
    const char *folder = "/", *header = "";
    string_list words = {0};
    for (const char *at = fields; at < fields + bytes; at += strlen(at) + 1) {
        if (*at == FIELD_FOLDER) {
            folder = at + 1;
        } else if (*at == FIELD_SOURCE) {
            const char *path = file_with(c, at + 1, c->code.parts.count);
            LIST_ADD(w, c->code.parts, path);
        } else if (*at == FIELD_HEADER_NAME) {
            header = at + 1;
        } else if (*at == FIELD_HEADER_TEXT) {
            add_header(c, header, at + 1);
        } else if (*at == FIELD_OPTION) {
            LIST_ADD(w, words, at + 1);
        } else if (*at == FIELD_OPTIONS) {
            build_flags_add(w, &c->code.flags, c->backend, words_split(w, at + 1), folder);
        }
    }
    build_flags_add(w, &c->code.flags, c->backend, words, folder);
    work_add_once(w, &c->code.flags.folders, folder);
    if (c->code.parts.count && !try_reading(c, &c->code)) {
        CAPTURE_NOTE(c, "its source cannot be used: %s", w->err->message);
        c->code = (kernel_code){0};
    }
}

/* 2 for the very code that ran, 1 for code with the kernel's name, such as its PTX; else 0. */
static int likeness(const capture *c, const char *path, const char *ran, size_t ran_bytes) {
    text code = {0};
    kerf_error unread;
    int like = 0;
    if (file_read(path, MOST_BINARY_BYTES, &code, &unread) && code.length) {
        size_t length = strlen(c->name.compiled);
        const char *end = code.data + code.length;
        for (const char *at = code.data + 1;
             !like && (at = memmem(at, (size_t)(end - at), c->name.compiled, length)); at++)
            like = !code_in_word(at[-1]) && !code_in_word(at[length]);
        like += like && ran && ran_bytes <= code.length && memcmp(ran, code.data, ran_bytes) == 0;
    }
    text_free(&code);
    return like;
}

/* The folder of the one compile by NVRTC that gave the kernel, or NULL. */
static const char *find_nvrtc_folder(const capture *c) {
    size_t bytes = 0, equals = 0;
    const char *ran = taken_read_file(c->w, work_printf(c->w, "%s/binary", c->take_folder),
                                      MOST_BINARY_BYTES, &bytes);
    char best[PATH_MAX], path[PATH_MAX];
    int most = 0;
    DIR *folder = opendir(c->session_folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        snprintf(path, sizeof path, "%s/%s/binary", c->session_folder, entry->d_name);
        int like = strncmp(entry->d_name, "nvrtc-", 6) == 0 ? likeness(c, path, ran, bytes) : 0;
        equals = like > most ? 1 : equals + (like == most);
        if (like > most)
            snprintf(best, sizeof best, "%s/%s", c->session_folder, entry->d_name);
        most = like > most ? like : most;
    }
    if (folder)
        closedir(folder);
    return most == 2 || (most == 1 && equals == 1) ? work_printf(c->w, "%s", best) : NULL;
}

/* ---- Compiled beforehand ---- */

static bool mentions(const capture *c, const char *path, const char *word) {
    text code = {0};
    kerf_error unread;
    bool is_found =
        file_read(path, SOURCE_MAX_BYTES, &code, &unread) && find_word(text_string(&code), word);
    text_free(&code);
    work_spend(c->w, 1);
    return is_found;
}

static void guess_folders(workspace *w, void *context) {
    kernel_code *code = context;
    kerf_source source = {.parts = code->parts.items, .part_count = code->parts.count};
    files_find_headers(w, &source);
    for (size_t i = 0; i < source.include_count; i++)
        LIST_ADD(w, code->flags.folders, source.include[i]);
}

/* 0 unless the file, with its headers, defines the kernel. */
static int try_file(const capture *c, const char *path, kernel_code *code) {
    LIST_ADD(c->w, code->parts, path);
    bool has_command = build_flags_look_up(c, path, &code->flags);
    if (!has_command)
        work_try(c->w, guess_folders, code);
    if (!try_reading(c, code) || !code->reading.kernel)
        return 0;
    return 1 + 4 * has_command + 2 * (strcmp(extension_of(path), "cu") == 0) +
           (c->launching_file && strcmp(path, c->launching_file) == 0);
}

static void choose_file(capture *c, string_list candidates) {
    enum { MOST_TRIED = 32 };
    int best = 0;
    const char *rival = NULL;
    for (size_t i = 0; i < candidates.count && i < MOST_TRIED; i++) {
        kernel_code code = {0};
        int score = try_file(c, candidates.items[i], &code);
        rival = score && score == best ? candidates.items[i] : score > best ? NULL : rival;
        if (score > best)
            c->code = code;
        best = score > best ? score : best;
    }
    if (rival)
        CAPTURE_NOTE(c, "it is taken from %s, but %s defines it too; `sources` can name one file",
                     *c->code.parts.items, rival);
}

void source_find(capture *c) {
    string_list candidates = {0};
    for (size_t i = 0; i < c->source_files->count; i++)
        if (mentions(c, c->source_files->items[i], c->name.plain))
            LIST_ADD(c->w, candidates, c->source_files->items[i]);
    for (size_t i = 0; i < candidates.count && !c->launching_file; i++)
        if (launch_site_is_in(c->w, candidates.items[i], c->backend, c->name.plain))
            c->launching_file = candidates.items[i];

    size_t bytes;
    const char *folder = c->backend == BACKEND_CUDA ? find_nvrtc_folder(c) : c->take_folder;
    const char *fields = folder ? taken_read_file(c->w, work_printf(c->w, "%s/program", folder),
                                                  MOST_BINARY_BYTES, &bytes)
                                : NULL;
    if (fields)
        take_program(c, fields, bytes);
    if (!c->code.parts.count)
        choose_file(c, candidates);
}
