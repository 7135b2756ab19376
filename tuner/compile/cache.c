#include "tuner/compile/cache.h"

#include "base/hash.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Raise it when the layout of an entry, or what kerf passes to a compiler, changes. */
enum { ENTRY_VERSION = 2, MAX_ENTRY_BYTES = 256000000 };
static const char EXTENSION[] = ".kbin";

typedef struct entry_header {
    uint64_t checksum; /* of the key and all that follows */
    uint64_t compiler, entries_bytes;
} entry_header;

uint64_t cache_key(const device_info *device, const program *source) {
    bool cuda = device->model.backend == BACKEND_CUDA;
    const char *const parts[] = {device->model.arch,
                                 cuda ? "" : device->model.name,
                                 cuda ? "" : device->driver,
                                 source->prologue,
                                 source->options,
                                 source->kernels,
                                 source->symbols};
    uint64_t key = hash_number(ENTRY_VERSION, source->source_hash);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        key = hash_string(key, parts[i]);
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

static uint64_t checksum(uint64_t key, const entry_header *header, const binary *code) {
    uint64_t hash =
        hash_bytes(hash_number(key, header->compiler), code->entries.data, code->entries.length);
    return hash_bytes(hash, code->code.data, code->code.length);
}

bool cache_get(uint64_t key, const char *compiler, binary *out) {
    char path[PATH_MAX];
    text file = {0};
    entry_header header;
    kerf_error ignored;
    bool hit = entry_path(key, false, path) && file_read(path, MAX_ENTRY_BYTES, &file, &ignored) &&
               file.length > sizeof header;
    if (hit) {
        memcpy(&header, file.data, sizeof header);
        hit = header.entries_bytes < file.length - sizeof header &&
              (!compiler || header.compiler == hash_string(0, compiler));
    }
    if (hit) {
        size_t code_at = sizeof header + header.entries_bytes;
        text_append(&out->entries, file.data + sizeof header, header.entries_bytes);
        text_append(&out->code, file.data + code_at, file.length - code_at);
        hit = header.checksum == checksum(key, &header, out);
    }
    text_free(&file);
    if (hit)
        utimensat(AT_FDCWD, path, NULL, 0);
    else
        binary_free(out);
    return hit;
}

/* False if it could not be written, which costs only time. */
static bool cache_put(uint64_t key, const char *compiler, const binary *code) {
    char path[PATH_MAX];
    output_file file;
    kerf_error ignored;
    if (!entry_path(key, true, path) || !output_open(&file, path, &ignored))
        return false;
    entry_header header = {.compiler = hash_string(0, compiler),
                           .entries_bytes = code->entries.length};
    header.checksum = checksum(key, &header, code);
    fwrite(&header, sizeof header, 1, file.stream);
    fputs(text_string(&code->entries), file.stream);
    fwrite(code->code.data, 1, code->code.length, file.stream);
    return output_close(&file, true, &ignored);
}

bool cache_compile(gpu_context *ctx, const program *source, binary *out, kerf_error *err) {
    char compiler[128];
    if (!ctx->backend->compiler(&ctx->device, compiler, err) ||
        !ctx->backend->compile(ctx, source, out, err))
        return false;
    cache_put(cache_key(&ctx->device, source), compiler, out);
    return true;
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
