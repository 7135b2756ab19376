#include "cli/run/jobs.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/must.h"
#include "tuner/kerf_tune.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool ends_in_slash(const char *path) {
    return *path && path[strlen(path) - 1] == '/';
}

static const char *join(job_list *list, const char *folder, const char *name) {
    return must(
        arena_printf(&list->memory, "%s%s%s", folder, ends_in_slash(folder) ? "" : "/", name));
}

static void add(job_list *list, job files) {
    list->items = must(arena_grow(&list->memory, list->items, list->count, sizeof *list->items));
    list->items[list->count++] = files;
}

/* Not hidden files, such as the "._photo.jpg" that macOS leaves beside a photograph. */
static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

/* One that is only named like an image is taken too, to be reported as damaged. */
static bool is_image(const char *path) {
    return kerf_image_format(path) || kerf_image_fit(path, NULL, NULL, NULL, NULL) == KERF_OK;
}

static void add_entry(job_list *list, const char *path, const char *output) {
    if (is_folder(path))
        return;
    if (is_image(path))
        add(list, (job){path, output, true});
    else if (list->other_count++ == 0)
        list->first_other = path;
}

static bool add_folder(job_list *list, const char *input, const char *output, kerf_error *err) {
    if (access(output, F_OK) == 0 && !is_folder(output))
        return fail_input(err, "%s is a folder, so %s must be one too", input, output);
    struct dirent **entries;
    int count = scandir(input, &entries, is_visible, alphasort);
    if (count < 0)
        return fail_input(err, "cannot read %s: %m", input);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        add_entry(list, join(list, input, name), join(list, output, name));
        free(entries[i]);
    }
    free((void *)entries);
    return list->count > 0 ||
           fail_input(
               err,
               "%s holds no PNG, JPEG, TIFF, BMP, PNM or raw images; folders inside it are not read",
               input);
}

static bool file_identity(const char *path, uint64_t *out) {
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    *out = hash_number(status.st_dev, status.st_ino);
    return true;
}

static bool fail_overwrite(const char *output, const char *input, kerf_error *err) {
    return fail_input(err, "writing %s would overwrite the input %s; name another output", output,
                      input);
}

static bool check_output(const job_list *list, const char *output, kerf_error *err) {
    uint64_t identity;
    const job *victim = file_identity(output, &identity) ? map_get(&list->inputs, identity) : NULL;
    return !victim || fail_overwrite(output, victim->input, err);
}

bool jobs_list(const char *input, const char *output, job_list *out, kerf_error *err) {
    *out = (job_list){.is_folder = is_folder(input)};
    if (!*output)
        return fail_input(err, "the output's name is empty");
    if (out->is_folder && !add_folder(out, input, output, err))
        return false;
    bool keeps_name = is_folder(output) || ends_in_slash(output);
    if (!out->is_folder)
        add(out,
            (job){input, keeps_name ? join(out, output, basename(input)) : output, keeps_name});
    uint64_t identity;
    for (size_t i = 0; i < out->count; i++)
        if (file_identity(out->items[i].input, &identity))
            must_succeed(map_put(&out->inputs, identity, &out->items[i]));
    for (size_t i = 0; i < out->count; i++)
        if (!check_output(out, out->items[i].output, err))
            return false;
    return true;
}

bool jobs_spare(const job_list *list, const char *input, kerf_error *err) {
    for (size_t i = 0; i < list->count; i++)
        if (file_same(list->items[i].output, input))
            return fail_overwrite(list->items[i].output, input, err);
    return true;
}

bool jobs_prepare_output(const job_list *list, const char *output, kerf_error *err) {
    /* Checked again, because "new/../input" leads nowhere until its folder exists. */
    return file_make_parents(output, 0777, err) && check_output(list, output, err);
}

void jobs_free(job_list *list) {
    map_free(&list->inputs);
    arena_free(&list->memory);
}
