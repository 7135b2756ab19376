#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_read(const char *path, size_t limit, text *out, kerf_error *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_input(err, "cannot read %s: %m", path);
    struct stat status;
    bool too_long = fstat(fd, &status) == 0 && (size_t)status.st_size > limit;
    char chunk[1 << 15];
    ssize_t got = 0;
    for (size_t total = 0; !too_long && !out->failed; too_long = total > limit) {
        got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
        if (got <= 0)
            break;
        text_append(out, chunk, (size_t)got);
        total += (size_t)got;
    }
    if (got < 0)
        error_set(err, KERF_BAD_INPUT, "cannot read %s: %m", path);
    close(fd);
    if (too_long)
        return fail_input(err, "%s is larger than the limit of %s", path,
                          bytes_text((double)limit).string);
    return out->failed ? fail_memory(err) : got == 0;
}

bool file_same(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool file_make_parents(const char *path, unsigned mode, kerf_error *err) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    for (char *slash = strchr(folder, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (*folder && access(folder, F_OK) != 0 && mkdir(folder, mode) != 0 && errno != EEXIST)
            return fail(err, KERF_IO_ERROR, "cannot create the folder %s: %m", folder);
        *slash = '/';
    }
    return true;
}

bool file_xdg_path(const char *variable, const char *fallback, const char *tail,
                   char out[PATH_MAX]) {
    const char *folder = getenv(variable), *home = getenv("HOME");
    if (folder && *folder == '/')
        return snprintf(out, PATH_MAX, "%s/%s", folder, tail) < PATH_MAX;
    return home && *home && snprintf(out, PATH_MAX, "%s/%s/%s", home, fallback, tail) < PATH_MAX;
}

bool output_open(output_file *out, const char *path, kerf_error *err) {
    static atomic_uint serial;
    *out = (output_file){0};
    struct stat status;
    bool exists = stat(path, &status) == 0, in_place = exists && !S_ISREG(status.st_mode);
    if (in_place || !realpath(path, out->path)) /* through a link, replace what it points to */
        snprintf(out->path, sizeof out->path, "%s", path);
    if (!in_place)
        snprintf(out->temporary, sizeof out->temporary, "%.4000s.%ld-%u.tmp", out->path,
                 (long)getpid(), serial++);
    out->stream = fopen(in_place ? path : out->temporary, "we");
    if (!out->stream)
        return fail(err, KERF_IO_ERROR, "cannot write %s: %m", path);
    if (exists && !in_place)
        fchmod(fileno(out->stream), status.st_mode & 0777);
    return true;
}

bool output_close(output_file *out, bool keep, kerf_error *err) {
    bool written = fflush(out->stream) == 0 && !ferror(out->stream);
    written = fclose(out->stream) == 0 && written;
    if (keep && written && *out->temporary)
        written = rename(out->temporary, out->path) == 0;
    if (keep && !written)
        error_set(err, KERF_IO_ERROR, "cannot write %s: %m", out->path);
    if (!(keep && written) && *out->temporary)
        unlink(out->temporary);
    return keep && written;
}

bool file_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

char *file_read_lines(const char *path, size_t limit, arena *memory, kerf_error *err) {
    text file = {0};
    bool ok = file_read(path, limit, &file, err);
    size_t length = file.length;
    char *lines = text_finish(&file, memory);
    ok = ok && (lines || fail_memory(err)) &&
         (strlen(lines) == length ||
          fail_input(err, "%s is UTF-16, or not text; save it as UTF-8", path));
    return ok ? lines + bom_length(lines) : NULL;
}
