/* Transactions. They nest, and only the outermost one reaches SQLite. */
#include "db/lookup.h"
#include "db/query.h"

static void roll_back(sqlite3 *connection) {
    if (!sqlite3_get_autocommit(connection))
        sqlite3_exec(connection, "ROLLBACK", NULL, NULL, NULL);
}

/* The format is checked under each lock, as another process may have migrated the file since. */
static bool begin(db *handle, bool writing, kerf_error *err) {
    if (handle->depth == 0) {
        roll_back(handle->sql); /* in case the last attempt ran out of memory */
        if (!execute(handle, writing ? "BEGIN IMMEDIATE" : "BEGIN", err) ||
            !format_check(handle, err) || (writing && !format_migrate(handle, err))) {
            roll_back(handle->sql);
            return false;
        }
    } else if (writing && sqlite3_get_autocommit(handle->sql)) {
        return fail(err, KERF_IO_ERROR, "cannot write %s: an earlier error ended the transaction",
                    handle->path);
    }
    handle->depth++;
    return true;
}

bool db_begin_read(db *handle, kerf_error *err) {
    if (!begin(handle, false, err))
        return false;
    if (handle->shares_reads && !handle->holds_shared_read) {
        handle->holds_shared_read = true;
        handle->depth++;
    }
    return true;
}

void db_share_reads(db *handle) {
    handle->shares_reads = true;
}

void db_end_shared_read(db *handle) {
    if (handle->holds_shared_read)
        db_end_read(handle);
    handle->holds_shared_read = false;
}

void db_stop_sharing_reads(db *handle) {
    db_end_shared_read(handle);
    handle->shares_reads = false;
}

void db_end_read(db *handle) {
    if (--handle->depth == 0)
        roll_back(handle->sql);
}

bool db_begin(db *handle, kerf_error *err) {
    return begin(handle, true, err);
}

/* ---- Bulk transactions ----
 * One large transaction must either hold its changes in memory, or write them early and lock
 * readers out until it ends. So it runs on a temporary copy, which SQLite unlinks at once, and the
 * copy's pages then replace the file's in one short transaction. */

static bool copy_pages(db *handle, sqlite3 *from, sqlite3 *to, kerf_error *err) {
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
    if (!backup)
        return fail_sqlite(handle, to, sqlite3_extended_errcode(to), err);
    int code = sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    return code == SQLITE_DONE || fail_sqlite(handle, to, code, err);
}

static void run_statements_on(db *handle, sqlite3 *connection) {
    query_cache_clear(handle);
    handle->sql = connection;
}

/* The lock goes when the file is next used. */
static void stop_holding_lock(db *handle) {
    sqlite3_exec(handle->file, "PRAGMA locking_mode=NORMAL", NULL, NULL, NULL);
}

static void leave_copy(db *handle, sqlite3 *copy) {
    run_statements_on(handle, handle->file);
    sqlite3_close(copy);
    stop_holding_lock(handle);
    sqlite3_exec(handle->file, "PRAGMA user_version", NULL, NULL, NULL);
}

/* Keeps other writers out, but not readers, with no transaction open: a backup's target may have
 * none. In this locking mode a lock outlives the transaction that took it. */
static bool hold_write_lock(db *handle, kerf_error *err) {
    if (!db_begin(handle, err))
        return false;
    bool held = execute(handle, "PRAGMA locking_mode=EXCLUSIVE", err);
    db_end(handle, false, err);
    return held;
}

bool db_begin_bulk(db *handle, kerf_error *err) {
    if (!hold_write_lock(handle, err))
        return false;
    sqlite3 *copy = NULL;
    int code = sqlite3_open_v2("", &copy, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    bool ok = code == SQLITE_OK || fail_sqlite(handle, copy, code, err);
    if (ok) {
        connection_configure(copy);
        run_statements_on(handle, copy);
    }
    ok = ok && execute(handle, "PRAGMA journal_mode=OFF", err) &&
         copy_pages(handle, handle->file, copy, err) && execute(handle, "BEGIN", err);
    if (ok)
        handle->depth = 1;
    else
        leave_copy(handle, copy);
    return ok;
}

static bool end_bulk(db *handle, bool keep, kerf_error *err) {
    sqlite3 *copy = handle->sql;
    keep = keep && execute(handle, "COMMIT", err);
    if (keep && sqlite3_total_changes(copy) > 0) {
        stop_holding_lock(handle);
        keep = copy_pages(handle, copy, handle->file, err);
    }
    leave_copy(handle, copy);
    return keep;
}

bool db_end(db *handle, bool keep, kerf_error *err) {
    if (--handle->depth > 0)
        return keep;
    if (handle->sql != handle->file)
        return end_bulk(handle, keep, err);
    keep = keep && execute(handle, "COMMIT", err);
    roll_back(handle->sql);
    return keep;
}
