#include "capture/files.h"

#include "capture/session.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

typedef struct path_text {
    char string[PATH_MAX];
} path_text;

static path_text path_of(const char *folder, const char *name) {
    path_text path;
    snprintf(path.string, sizeof path.string, "%s/%s/%s", session_get()->folder, folder, name);
    return path;
}

static bool fail_writing(int cause, kerf_error *err) {
    if (cause == ENOSPC || cause == EDQUOT)
        return fail(err, KERF_IO_ERROR, "the disk is full; free some space, or write to another");
    if (cause == EFBIG)
        return fail(err, KERF_IO_ERROR, "a file would be too large; raise the limit (ulimit -f)");
    errno = cause;
    return fail(err, KERF_IO_ERROR, "cannot write its data: %m");
}

bool files_make_folder(const char *name, kerf_error *err) {
    return mkdir(path_of(name, "").string, 0700) == 0 || fail_writing(errno, err);
}

void files_remove_folder(const char *name) {
    DIR *folder = opendir(path_of(name, "").string);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    rmdir(path_of(name, "").string);
}

int files_create(const char *folder, const char *name, kerf_error *err) {
    int file = open(path_of(folder, name).string, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        fail_writing(errno, err);
    return file;
}

int files_open(const char *folder, const char *name, kerf_error *err) {
    int file = open(path_of(folder, name).string, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        error_set(err, KERF_IO_ERROR, "cannot read its data back: %m");
    return file;
}

bool files_set_length(int file, uint64_t bytes, kerf_error *err) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur)
        return fail_writing(EFBIG, err);
    return ftruncate(file, (off_t)bytes) == 0 || fail_writing(errno, err);
}

/* The program may be writing to the same disk. */
static bool leaves_room(int file, size_t bytes) {
    enum { MOST_SPARED = 256 << 20, SHARE_SPARED = 20 };
    struct statvfs disk;
    if (fstatvfs(file, &disk) != 0 || disk.f_blocks == 0)
        return true;
    uint64_t spared = disk.f_blocks * disk.f_frsize / SHARE_SPARED;
    return disk.f_bavail * disk.f_frsize >= bytes + (spared < MOST_SPARED ? spared : MOST_SPARED);
}

static bool is_zero(const char *data, size_t bytes) {
    return *data == 0 && memcmp(data, data + 1, bytes - 1) == 0;
}

bool files_write_at(int file, uint64_t offset, const void *data, size_t bytes, kerf_error *err) {
    enum { PIECE = 1 << 20 };
    for (size_t done = 0; done < bytes;) {
        const char *next = (const char *)data + done;
        size_t count = bytes - done < PIECE ? bytes - done : PIECE;
        if (is_zero(next, count)) {
            done += count;
            continue;
        }
        if (!leaves_room(file, count))
            return fail_writing(ENOSPC, err);
        ssize_t written = TEMP_FAILURE_RETRY(pwrite(file, next, count, (off_t)(offset + done)));
        if (written <= 0)
            return fail_writing(errno, err);
        done += (size_t)written;
    }
    return true;
}

bool files_save(const char *folder, const char *name, const void *data, size_t bytes,
                kerf_error *err) {
    char unfinished[64];
    snprintf(unfinished, sizeof unfinished, "%s.part", name);
    int file = files_create(folder, unfinished, err);
    if (file < 0)
        return false;
    bool ok = files_set_length(file, bytes, err) && files_write_at(file, 0, data, bytes, err);
    if (close(file) != 0 && ok)
        return fail_writing(errno, err);
    return ok && (rename(path_of(folder, unfinished).string, path_of(folder, name).string) == 0 ||
                  fail_writing(errno, err));
}

void program_add_field(text *program, program_field field, const char *content) {
    text_printf(program, "%c", field);
    text_append(program, content, strlen(content) + 1);
}

void program_add_folder(text *program) {
    char folder[PATH_MAX];
    program_add_field(program, FIELD_FOLDER, getcwd(folder, sizeof folder) ? folder : "/");
}
