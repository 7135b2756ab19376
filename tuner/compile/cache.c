#include "tuner/compile/cache.h"

#include "base/hash.h"
#include "tuner/compile/transfer.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Raise it when the layout of an entry, or what kerf passes to a compiler, changes. */
enum { ENTRY_VERSION = 4, MAX_ENTRY_BYTES = 256000000 };
static const char EXTENSION[] = ".kbin";

uint64_t cache_key(const device_info *device, const program *source) {
    uint64_t key =
        hash_string(hash_number(ENTRY_VERSION, program_hash(source)), device->model.arch);
    if (BACKEND_TRAITS[device->model.backend].driver_compiles)
        key = hash_string(hash_string(key, device->model.name), device->driver);
    return key;
}

bool cache_folder(bool create, char out[PATH_MAX], kerf_error *err) {
    const char *chosen = getenv("KERF_CACHE");
    if (chosen && *chosen)
        snprintf(out, PATH_MAX, "%s/kernels/", chosen);
    else if (!file_xdg_path("XDG_CACHE_HOME", ".cache", "kerf/kernels/", out))
        return fail(err, KERF_IO_ERROR, "neither KERF_CACHE nor HOME is set");
    if (create && !file_make_parents(out, 0700, err))
        return false;
    struct stat status;
    if (stat(out, &status) != 0 || (create && access(out, W_OK) != 0))
        return fail(err, KERF_IO_ERROR, "cannot use %s: %m", out);
    if (status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH))
        return fail(err, KERF_IO_ERROR, "%s is not private to this user", out);
    return true;
}

static bool entry_path(uint64_t key, bool create, char out[PATH_MAX]) {
    kerf_error ignored;
    if (!cache_folder(create, out, &ignored))
        return false;
    size_t used = strlen(out);
    return snprintf(out + used, PATH_MAX - used, "%s%s", hash_text(key).string, EXTENSION) <
           (int)(PATH_MAX - used);
}

/* `list` is as compiler_identify() gives it. */
static bool names_compiler(const char *list, const text *name) {
    for (const char *at = list; name->length && (at = strstr(at, name->data)); at++)
        if ((at == list || at[-1] == ' ') && (!at[name->length] || at[name->length] == ','))
            return true;
    return false;
}

bool cache_get(uint64_t key, const char *compilers, binary *out) {
    char path[PATH_MAX];
    text file = {0};
    kerf_error ignored;
    bool hit = entry_path(key, false, path) && file_read(path, MAX_ENTRY_BYTES, &file, &ignored) &&
               binary_read(file.data, file.length, key, out) &&
               (!compilers || names_compiler(compilers, &out->compiler));
    text_free(&file);
    if (hit)
        utimensat(AT_FDCWD, path, NULL, 0);
    else
        binary_free(out);
    return hit;
}

void cache_put(uint64_t key, const binary *code) {
    char path[PATH_MAX];
    output_file file;
    kerf_error ignored;
    text bytes = {0};
    binary_write(code, key, &bytes);
    if (!bytes.failed && entry_path(key, true, path) && output_open(&file, path, &ignored)) {
        fwrite(bytes.data, 1, bytes.length, file.stream);
        output_close(&file, true, &ignored);
    }
    text_free(&bytes);
}

typedef struct entry_use {
    const char *name;
    double used_at, bytes;
} entry_use;

static int most_recent_first(const void *a, const void *b) {
    double first = ((const entry_use *)a)->used_at, second = ((const entry_use *)b)->used_at;
    return (first < second) - (first > second);
}

/* Entries, and the temporary files of writers that were killed. */
static entry_use *list_entries(arena *memory, DIR *folder, size_t *count) {
    entry_use *entries = NULL;
    for (const struct dirent *file; (file = readdir(folder));) {
        struct stat status;
        if (strstr(file->d_name, CACHE_SCRATCH))
            unlinkat(dirfd(folder), file->d_name, 0);
        if (!strstr(file->d_name, EXTENSION) ||
            fstatat(dirfd(folder), file->d_name, &status, 0) != 0)
            continue;
        const char *name = arena_string(memory, file->d_name);
        if (!name || !(entries = arena_grow(memory, entries, *count, sizeof *entries)))
            return NULL;
        entries[(*count)++] =
            (entry_use){name, (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec,
                        (double)status.st_size};
    }
    return entries;
}

void cache_trim(void) {
    char path[PATH_MAX], *end = NULL;
    kerf_error ignored;
    DIR *folder = cache_folder(false, path, &ignored) ? opendir(path) : NULL;
    if (!folder)
        return;
    const char *chosen = getenv("KERF_CACHE_MB");
    double megabytes = chosen ? strtod(chosen, &end) : 0;
    double room = 1e6 * (chosen && end != chosen ? megabytes : 1024);
    arena memory = {0};
    size_t count = 0;
    entry_use *entries = list_entries(&memory, folder, &count);
    if (entries)
        qsort(entries, count, sizeof *entries, most_recent_first);
    for (size_t i = 0; entries && i < count; i++)
        if ((room -= entries[i].bytes) < 0)
            unlinkat(dirfd(folder), entries[i].name, 0);
    arena_free(&memory);
    closedir(folder);
}
