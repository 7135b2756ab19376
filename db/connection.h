/* The inside of a db handle, for the files of db/ alone. */
#pragma once

#include "base/rng.h"
#include "db/db.h"

#include <sqlite3.h>

enum { CACHED_STATEMENTS = 64 };

typedef struct cached_statement {
    const char *sql;
    sqlite3_stmt *statement;
    bool in_use;
} cached_statement;

/* What db_changed() compares. */
typedef struct file_stamp {
    int64_t device, inode, bytes, modified_ns;
    unsigned char header[32]; /* from byte 16: the journal mode and the change counter */
} file_stamp;

struct db {
    sqlite3 *sql;  /* where statements run: `file`, or the scratch copy of a bulk transaction */
    sqlite3 *file; /* the only descriptor: closing a second one would drop the POSIX locks */
    db_mode mode;
    char path[PATH_MAX], absolute_path[PATH_MAX];
    file_stamp stamp;

    int depth; /* of nested transactions, reading or writing */
    bool shares_reads, holds_shared_read;
    int format; /* as of this transaction; 0 for an empty file */
    cached_statement statements[CACHED_STATEMENTS];

    bool (*cancelled)(void *context);
    void *cancel_context;
    double waiting_since;
    rng jitter;
};

/* Turns an SQLite result code into a message with the cause and the remedy. Returns false. */
bool fail_sqlite(db *handle, sqlite3 *connection, int code, kerf_error *err);
/* KERF_BAD_DATABASE, with the remedy. Returns false. */
bool fail_damaged(const db *handle, const char *cause, kerf_error *err);

/* Among other things, keeps the triggers and views of a file from elsewhere from running. */
void connection_configure(sqlite3 *connection);
/* Runs statements that take no parameters. */
bool execute(db *handle, const char *sql, kerf_error *err);

/* Sets handle->format, or fails for a file that this kerf cannot use. Needs a transaction. */
bool format_check(db *handle, kerf_error *err);
/* Brings a checked file to the current format. Needs a write transaction. */
bool format_migrate(db *handle, kerf_error *err);
bool format_is_current(const db *handle);
/* Appends a WITH clause, if one is needed for `sql` to see the tables of the current format. */
void format_disguise(const db *handle, const char *sql, text *out);
