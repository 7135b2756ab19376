#include "tuner/draft/files.h"

#include "base/file.h"
#include "tuner/formats/options.h"
#include "tuner/space/source.h"

#include <limits.h>
#include <stdlib.h>

const char *files_name(const kerf_source *source) {
    const char *last = source->parts[source->part_count - 1];
    return source_is_text(last) ? "the source" : last;
}

static backend_id choose_backend(workspace *w, const kerf_source *source, const char *code) {
    const char *extension = strrchr(files_name(source), '.');
    extension = extension ? extension : "";
    bool is_cuda = strcasecmp(extension, ".cu") == 0 ||
                   (strcasecmp(extension, ".cl") != 0 && find_word(code, "__global__"));
    int which = is_cuda ? BACKEND_CUDA : BACKEND_OPENCL;
    if (!options_choose("backend", source->backend, BACKEND_NAMES, BACKEND_COUNT, &which, w->err))
        work_leave(w);
    return (backend_id)which;
}

static const char *file_name_of(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static const char *read_code(workspace *w, const kerf_source *source) {
    source_place place = {.folder = "",
                          .include_folders = (const char **)source->include,
                          .include_count = source->include_count};
    const kernel_source *read = source_join(&w->memory, &place, files_name(source), source->parts,
                                            source->part_count, w->err);
    if (!read)
        work_leave(w);
    if (read->length > DRAFT_MAX_BYTES)
        work_give_up(w, "%s: with its headers it passes the limit of %s; write the space by hand",
                     files_name(source), bytes_text(DRAFT_MAX_BYTES).string);
    return read->text;
}

/* Looks beside the kernel's file and up to four folders above it, but never in the system's own
 * folders, whose headers are the compiler's to find. `header` is what follows #include. */
static const char *find_folder(workspace *w, const char *path, const char *header) {
    enum { MOST_LEVELS = 4 };
    static const char *const usual[] = {".", "include", "inc", "common", "Common", "common/inc"};
    int length = (int)strcspn(header + 1, "\">\n");
    const char *above = work_printf(w, "%.*s", (int)(file_name_of(path) - path), path);
    for (int level = 0; level <= MOST_LEVELS; level++, above = work_printf(w, "%s../", above))
        for (size_t i = 0; i < COUNT_OF(usual); i++) {
            const char *folder = work_printf(w, "%s%s", above, usual[i]);
            char real[PATH_MAX];
            if (file_exists(work_printf(w, "%s/%.*s", folder, length, header + 1)) &&
                realpath(folder, real) && !word_is_among(real, "/usr/include /usr/local/include") &&
                !file_exists(work_printf(w, "%s/cuda_runtime.h", folder)))
                return folder;
        }
    return NULL;
}

static bool add_include_folder(workspace *w, kerf_source *source, const char *code) {
    enum { MOST_HEADERS = 100 };
    string_list folders = {0};
    for (size_t i = 0; i < source->include_count; i++)
        LIST_ADD(w, folders, source->include[i]);
    size_t headers = 0;
    for (const char *line = code; *line && headers < MOST_HEADERS; line = code_next_line(line)) {
        const char *header = code_directive(line, "include");
        if (!header || (*header != '"' && *header != '<'))
            continue;
        headers++;
        const char *folder = find_folder(w, files_name(source), header);
        if (folder)
            work_add_once(w, &folders, folder);
    }
    bool has_added = folders.count > source->include_count;
    source->include = folders.items;
    source->include_count = folders.count;
    return has_added;
}

const char *files_find_headers(workspace *w, kerf_source *source) {
    enum { MOST_SEARCHES = 3 };
    const char *code = read_code(w, source);
    bool is_file = !source_is_text(source->parts[source->part_count - 1]);
    for (int i = 0; is_file && i < MOST_SEARCHES && add_include_folder(w, source, code); i++)
        code = read_code(w, source);
    return code;
}

reading files_read_kernel(workspace *w, kerf_source *source) {
    const char *code = files_find_headers(w, source);
    backend_id backend = choose_backend(w, source, code);
    w->place = files_name(source);
    return reading_find_kernel(w, backend, code, source->kernel);
}

/* Ends in a slash. */
static const char *real_folder(workspace *w, const char *path) {
    char real[PATH_MAX];
    if (!realpath(work_printf(w, "%.*s.", (int)(file_name_of(path) - path), path), real))
        work_give_up(w, "cannot use the folder of %s: %m", path);
    return work_printf(w, "%s/", real[1] ? real : "");
}

static const char *path_from(workspace *w, const char *space_path, const char *path) {
    const char *up = real_folder(w, space_path);
    const char *down = work_printf(w, "%s%s", real_folder(w, path), file_name_of(path));
    size_t shared = 0;
    for (size_t i = 0; up[i] && up[i] == down[i]; i++)
        shared = up[i] == '/' ? i + 1 : shared;
    string_list steps = {0};
    for (up += shared; *up; up++)
        if (*up == '/')
            LIST_ADD(w, steps, "../");
    LIST_ADD(w, steps, down + shared);
    const char *way = work_join(w, steps, "");
    return *way ? way : ".";
}

void files_describe(workspace *w, const kerf_source *source, const char *path,
                    const char **source_json, const char **include_json) {
    string_list parts = {0}, folders = {0};
    for (size_t i = 0; i < source->part_count; i++) {
        const char *part = source->parts[i];
        LIST_ADD(w, parts, work_quote(w, source_is_text(part) ? part : path_from(w, path, part)));
    }
    for (size_t i = 0; i < source->include_count; i++)
        LIST_ADD(w, folders,
                 work_quote(w, path_from(w, path, work_printf(w, "%s/", source->include[i]))));
    *source_json = work_printf(w, parts.count > 1 ? "[%s]" : "%s", work_join(w, parts, ", "));
    *include_json = folders.count ? work_printf(w, "[%s]", work_join(w, folders, ", ")) : NULL;
}
