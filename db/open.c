/* Opening the file, waiting for its locks, and noticing that it changed. */
#include "base/clock.h"
#include "db/query.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READER_WAIT_S = 10, WRITER_WAIT_S = 30, STAMP_OFFSET = 16, WAL_VERSION = 2 };

bool db_resolve_path(const char *given, char out[PATH_MAX], kerf_error *err) {
    const char *path = given && *given ? given : getenv("KERF_DB");
    if (path && *path)
        return snprintf(out, PATH_MAX, "%s", path) < PATH_MAX ||
               fail_input(err, "the database's path is longer than %d bytes", PATH_MAX - 1);
    return file_xdg_path("XDG_DATA_HOME", ".local/share", "kerf/kerf.db", out) ||
           fail_input(err, "no folder for the database, as HOME is not set; set KERF_DB to a file");
}

/* Polls at short random intervals. SQLite's own time-out backs off to 100 ms, which lets busy
 * newcomers starve whoever has waited longest. */
static int wait_for_lock(void *context, int attempts) {
    db *handle = context;
    if (attempts == 0)
        handle->waiting_since = clock_now();
    double waited = clock_now() - handle->waiting_since;
    if (waited > (handle->mode == DB_READ ? READER_WAIT_S : WRITER_WAIT_S) ||
        (handle->cancelled && handle->cancelled(handle->cancel_context)))
        return 0;
    usleep((useconds_t)(200 + rng_below(&handle->jitter, 3000)));
    return 1;
}

static void stamp_path(const db *handle, file_stamp *stamp) {
    struct stat status;
    if (stat(handle->absolute_path, &status) == 0)
        *stamp =
            (file_stamp){.device = (int64_t)status.st_dev,
                         .inode = (int64_t)status.st_ino,
                         .bytes = status.st_size,
                         .modified_ns = (int64_t)((uint64_t)status.st_mtim.tv_sec * 1000000000 +
                                                  (uint64_t)status.st_mtim.tv_nsec)};
}

/* Two commits can share a timestamp, but never a change counter. */
static void stamp_header(const db *handle, file_stamp *stamp) {
    sqlite3_file *file = NULL;
    sqlite3_file_control(handle->file, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    if (file && file->pMethods)
        file->pMethods->xRead(file, stamp->header, sizeof stamp->header, STAMP_OFFSET);
}

bool db_changed(db *handle) {
    file_stamp now = {0};
    stamp_path(handle, &now);
    stamp_header(handle, &now);
    bool changed = memcmp(&now, &handle->stamp, sizeof now) != 0;
    handle->stamp = now;
    /* If another program turned on the write-ahead log, commits leave the file alone. */
    return changed || now.header[2] == WAL_VERSION;
}

/* SQLite gets an absolute path, so that no name is taken for a URI or ":memory:". */
static bool set_paths(db *handle, const char *path, kerf_error *err) {
    char folder[PATH_MAX] = "";
    if (*path != '/' && !getcwd(folder, sizeof folder))
        return fail(err, KERF_IO_ERROR, "cannot find %s: the current folder is gone", path);
    snprintf(handle->path, PATH_MAX, "%s", path);
    return snprintf(handle->absolute_path, PATH_MAX, "%s%s%s", folder, *folder ? "/" : "", path) <
               PATH_MAX ||
           fail_input(err, "the database's path is longer than %d bytes", PATH_MAX - 1);
}

static bool check_path(const db *handle, kerf_error *err) {
    struct stat status;
    const char *path = handle->path;
    if (stat(handle->absolute_path, &status) == 0)
        return S_ISREG(status.st_mode) ||
               fail(err, KERF_BAD_DATABASE, "%s is %s, not a kerf database; name a file", path,
                    S_ISDIR(status.st_mode) ? "a folder" : "a device or a pipe");
    if (errno != ENOENT)
        return fail(err, KERF_IO_ERROR, "cannot open %s: %m", path);
    if (handle->mode == DB_READ)
        return fail(err, KERF_NOT_FOUND, "there is no database at %s; `kerf tune` creates one",
                    path);
    return file_make_parents(path, 0777, err);
}

void connection_configure(sqlite3 *connection) {
    sqlite3_extended_result_codes(connection, 1);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
}

/* A reader asks for write access too, to undo what a killed writer left. Where that is denied,
 * SQLite opens the file read-only. */
static bool connect_file(db *handle, kerf_error *err) {
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                (handle->mode == DB_WRITE ? SQLITE_OPEN_CREATE : 0);
    int code = sqlite3_open_v2(handle->absolute_path, &handle->file, flags, NULL);
    handle->sql = handle->file;
    if (code == SQLITE_CANTOPEN && sqlite3_system_errno(handle->file) == ENOENT &&
        handle->mode == DB_WRITE) /* the error of SQLite's second, read-only attempt */
        return fail(err, KERF_IO_ERROR,
                    "cannot create %s: its folder is read-only or full; use another database",
                    handle->path);
    if (code != SQLITE_OK)
        return fail_sqlite(handle, handle->file, code, err);
    connection_configure(handle->file);
    sqlite3_busy_handler(handle->file, wait_for_lock, handle);
    return handle->mode == DB_WRITE || execute(handle, "PRAGMA query_only=1", err);
}

/* Checks before taking the write lock, so that a file that is refused is never written. */
static bool prepare_format(db *handle, kerf_error *err) {
    if (!db_begin_read(handle, err))
        return false;
    db_end_read(handle);
    if (handle->mode == DB_READ)
        return true;
    if (sqlite3_db_readonly(handle->file, "main") == 1)
        return fail_sqlite(handle, handle->file, SQLITE_READONLY, err);
    /* Changes wait in memory, up to 8 MB, so that readers go on until the commit. */
    return execute(handle, "PRAGMA cache_spill=-8000", err) &&
           (format_is_current(handle) || (db_begin(handle, err) && db_end(handle, true, err)));
}

bool db_open(const char *path, db_mode mode, db **out, kerf_error *err) {
    *out = NULL;
    db *handle = calloc(1, sizeof *handle);
    if (!handle)
        return fail_memory(err);
    handle->mode = mode;
    handle->jitter.state = (uint64_t)getpid() ^ (uintptr_t)handle;
    bool ok = set_paths(handle, path, err) && check_path(handle, err);
    if (ok)
        stamp_path(handle, &handle->stamp); /* first, so that a replacement is never missed */
    if (!ok || !connect_file(handle, err) || !prepare_format(handle, err)) {
        db_close(handle);
        return false;
    }
    stamp_header(handle, &handle->stamp);
    *out = handle;
    return true;
}

void db_close(db *handle) {
    if (!handle)
        return;
    query_cache_clear(handle);
    if (handle->sql != handle->file)
        sqlite3_close(handle->sql);
    sqlite3_close(handle->file);
    free(handle);
}

void db_set_cancel(db *handle, bool (*cancelled)(void *context), void *context) {
    handle->cancel_context = context;
    handle->cancelled = cancelled;
}

const char *db_path(const db *handle) {
    return handle->path;
}
