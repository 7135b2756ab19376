/* SQLite's result codes, as causes and remedies. */
#include "base/clock.h"
#include "db/connection.h"

#include <errno.h>
#include <string.h>

bool fail_damaged(const db *handle, const char *cause, kerf_error *err) {
    return fail(err, KERF_BAD_DATABASE,
                "%s is damaged (%s); restore it from a copy, or move it away to start a new one",
                handle->path, cause);
}

static bool fail_locked(const db *handle, kerf_error *err) {
    if (handle->cancelled && handle->cancelled(handle->cancel_context))
        return fail(err, KERF_IO_ERROR, "stopped while waiting for another process to unlock %s",
                    handle->path);
    return fail(err, KERF_IO_ERROR,
                "%s is locked by another process (waited %.0f s); try again when it has finished, "
                "or use another database",
                handle->path, handle->waiting_since ? clock_now() - handle->waiting_since : 0);
}

/* Whether the failure was that of undoing a killed writer's transaction. */
static bool needs_recovery(const db *handle, sqlite3 *connection, int code) {
    char journal[PATH_MAX + 16];
    snprintf(journal, sizeof journal, "%s-journal", handle->absolute_path);
    return code == SQLITE_READONLY_ROLLBACK ||
           ((code == SQLITE_CANTOPEN || code == SQLITE_IOERR_DELETE) && connection &&
            file_exists(journal));
}

static bool fail_storage(const db *handle, sqlite3 *connection, int code, kerf_error *err) {
    const char *path = handle->path;
    int number = code == SQLITE_FULL ? ENOSPC : sqlite3_system_errno(connection);
    const char *cause = number ? strerror(number) : sqlite3_errstr(code);
    if (connection != handle->file)
        return fail(err, KERF_IO_ERROR,
                    "cannot write a temporary copy of %s: %s; set TMPDIR to a folder with room "
                    "for it. The database is as it was",
                    path, cause);
    if (number == ENOSPC || number == EDQUOT || number == EFBIG)
        return fail(err, KERF_IO_ERROR,
                    "cannot write %s: the disk or a quota is full (%s); free some space and run "
                    "this again. What was stored before is kept",
                    path, cause);
    if ((code & 0xFF) == SQLITE_CANTOPEN)
        return fail(err, KERF_IO_ERROR,
                    "cannot open %s: %s; check its permissions and its folder's, or use another "
                    "database",
                    path, cause);
    return fail(err, KERF_IO_ERROR,
                "cannot read or write %s: %s; check that its file system works and supports locks",
                path, cause);
}

static bool fail_read_only(const db *handle, int code, kerf_error *err) {
    if (code == SQLITE_READONLY_DBMOVED)
        return fail(err, KERF_IO_ERROR,
                    "%s was moved or deleted while in use; run this again to go on", handle->path);
    return fail(err, KERF_IO_ERROR,
                "cannot write %s: %s is read-only; make it writable, or use another database",
                handle->path, code == SQLITE_READONLY_DIRECTORY ? "its folder" : "the file");
}

bool fail_sqlite(db *handle, sqlite3 *connection, int code, kerf_error *err) {
    if (code == SQLITE_NOMEM || code == SQLITE_IOERR_NOMEM)
        return fail_memory(err);
    if (needs_recovery(handle, connection, code))
        return fail(err, KERF_IO_ERROR,
                    "%s has an unfinished write, and undoing it needs write access to the file and "
                    "its folder; run `kerf list` on it as their owner, or copy it together with "
                    "%s-journal to a writable folder",
                    handle->path, handle->path);
    switch (code & 0xFF) {
    case SQLITE_BUSY:
        return fail_locked(handle, err);
    case SQLITE_READONLY:
        return fail_read_only(handle, code, err);
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
    case SQLITE_PERM:
        return fail_storage(handle, connection, code, err);
    case SQLITE_NOTADB:
        return fail(err, KERF_BAD_DATABASE,
                    "%s is not a kerf database, nor any SQLite file; name another file",
                    handle->path);
    case SQLITE_CORRUPT:
        return fail_damaged(handle, "truncated or overwritten", err);
    default: /* kerf's SQL is fixed, so the tables are not what it made */
        return fail_damaged(handle, sqlite3_errmsg(connection), err);
    }
}
