/* The code that goes with a capture. A file of the user's is copied to its whole path under the
 * capture's "files", so that every #include still leads where it did. */
#include "base/file.h"
#include "base/hex.h"
#include "tuner/capture/capture.h"
#include "tuner/space/source.h"

#include <string.h>
#include <unistd.h>

static bool is_inside(const capture *c, const char *path) {
    return strncmp(path, c->folder, strlen(c->folder)) == 0;
}

/* From the capture's folder; it starts with a slash. */
static const char *place_of(const capture *c, const char *path) {
    if (is_inside(c, path))
        return path + strlen(c->folder);
    char *tidy = (char *)work_printf(c->w, "%s", path);
    source_tidy_path(tidy);
    return work_printf(c->w, "/" CAPTURE_COPIES "%s", tidy);
}

static const char *path_in_space(const capture *c, const char *path) {
    return *path == '/' ? work_printf(c->w, "%s%s", c->stem, place_of(c, path)) : path;
}

static void copy_file(const capture *c, const char *path) {
    size_t bytes;
    const char *contents = taken_read_file(c->w, path, SOURCE_MAX_BYTES, &bytes);
    if (!contents)
        work_give_up(c->w, "cannot read %s", path);
    taken_write_file(c->w, work_printf(c->w, "%s%s", c->folder, place_of(c, path)), contents,
                     bytes);
}

static void add_list(const capture *c, string_list *keys, const char *key, string_list items) {
    string_list quoted = {0};
    for (size_t i = 0; i < items.count; i++)
        LIST_ADD(c->w, quoted, work_quote(c->w, items.items[i]));
    layout_add_group(c->w, keys, key, "[]", quoted);
}

/* A space works out what stands between braces. */
static const char *as_option(workspace *w, const char *flag, const char *given) {
    text option = {0};
    text_add(&option, flag);
    for (; *given; given++)
        if (*given == '{')
            text_add(&option, "{'{'}");
        else
            text_append(&option, given, 1);
    return work_take(w, &option);
}

static string_list list_options(const capture *c, const variation *varied) {
    workspace *w = c->w;
    const build_flags *flags = &c->code.flags;
    string_list options = {0};
    for (size_t i = 0; i < flags->others.count; i++)
        LIST_ADD(w, options, as_option(w, "", flags->others.items[i]));
    for (size_t i = 0; i < flags->defines.count; i++) {
        const char *own = flags->defines.items[i], *name = work_copy(w, own, strcspn(own, "="));
        if (name_index(name, varied->parameter_names.items, varied->parameter_names.count) < 0)
            LIST_ADD(w, options, as_option(w, "-D", own));
    }
    for (size_t i = 0; i < flags->first_headers.count; i++)
        LIST_ADD(w, options,
                 as_option(w, "-include ", path_in_space(c, flags->first_headers.items[i])));
    return options;
}

void code_write_source(capture *c, const variation *varied, string_list *keys) {
    workspace *w = c->w;
    string_list parts = {0}, folders = {0};
    for (size_t i = 0; i < c->code.files.count; i++)
        if (!is_inside(c, c->code.files.items[i]))
            copy_file(c, c->code.files.items[i]);
    for (size_t i = 0; i < c->code.parts.count; i++)
        LIST_ADD(w, parts, work_quote(w, path_in_space(c, c->code.parts.items[i])));
    for (size_t i = 0; i < c->code.flags.folders.count; i++) {
        const char *folder = c->code.flags.folders.items[i];
        if (access(work_printf(w, "%s%s", c->folder, place_of(c, folder)), F_OK) == 0)
            work_add_once(w, &folders, path_in_space(c, folder));
    }
    LIST_ADD(
        w, *keys,
        work_printf(w, parts.count > 1 ? "\"source\": {\"%s\": [%s]}" : "\"source\": {\"%s\": %s}",
                    BACKEND_NAMES[c->backend], work_join(w, parts, ", ")));
    add_list(c, keys, "include", folders);
    add_list(c, keys, "options", list_options(c, varied));
}

/* In the form that tuner/compile/prebuilt.c reads. */
void code_write_binary(capture *c, string_list *keys) {
    enum { LINE_BYTES = 4096, MOST_BYTES = SOURCE_MAX_BYTES / 2 - 100000 };
    workspace *w = c->w;
    size_t bytes;
    const char *taken = work_printf(w, "%s/binary", c->take_folder);
    const char *code = taken_read_file(w, taken, MOST_BYTES, &bytes);
    if (!code)
        work_give_up(
            w,
            "it has no source that kerf can use, and its compiled code %s; give the source with `sources`",
            file_exists(taken) ? "is over 7.9 MB" : "could not be read");
    text file = {0};
    text_add(&file, c->name.compiled);
    for (uint32_t i = 0; i < c->launch->argument_count; i++)
        text_add(&file, " ?0");
    for (size_t at = 0; at < bytes; at += LINE_BYTES) {
        text_add(&file, "\n");
        hex_write(&file, code + at, bytes - at < LINE_BYTES ? bytes - at : LINE_BYTES);
    }
    const char *written = work_take(w, &file);
    taken_write_file(w, work_printf(w, "%s/binary.txt", c->folder), written, strlen(written));
    LIST_ADD(w, *keys,
             work_printf(w, "\"source\": {\"%s\": \"%s/binary.txt\"}", BACKEND_NAMES[c->backend],
                         c->stem));
    LIST_ADD(w, *keys, "\"compiler\": \"none\"");
}
