/* One SQL statement, from its parameters to its rows, for the files of db/ alone. Parameters are
 * bound, and columns read, from left to right. The first failure fills `err` and turns later calls
 * into no-ops, so query_end() is the only one to check. */
#pragma once

#include "db/connection.h"

typedef struct query {
    db *handle;
    kerf_error *err;
    sqlite3_stmt *statement;
    cached_statement *cached;
    int parameter, column;
    bool failed, reading; /* `reading`: it holds a read transaction */
} query;

/* `sql` is a static string: its address is the key of the handle's cache. */
query query_start(db *handle, const char *sql, kerf_error *err);
/* The same, in a read transaction that lasts until query_end(). An empty file gives no rows,
 * and one of an older format reads as the current. `sql` starts with SELECT. */
query query_start_reading(db *handle, const char *sql, kerf_error *err);
/* Moves to the next row. False after the last one, and on failure. */
bool query_row(query *q);
bool query_end(query *q);
/* Runs a statement that gives no rows, and ends it. */
bool query_run(query *q);
/* Runs a statement that gives one integer, and ends it. *out is 0 if it gives none. */
bool query_integer(query *q, int64_t *out);
/* Fails the query for a value that kerf never stores. */
void query_damaged(query *q, const char *cause);
void query_cache_clear(db *handle);

/* The string must last until query_end(). NULL, like NaN, binds SQL's NULL. */
void bind_text(query *q, const char *string);
void bind_integer(query *q, int64_t number);
void bind_real(query *q, double number);
void bind_blob(query *q, const void *data, size_t bytes);

/* NULL reads as "". */
const char *column_text(query *q);
const void *column_blob(query *q, size_t *bytes);
int64_t column_integer(query *q, int64_t if_null);
double column_real(query *q, double if_null);
/* The index of the text among `names`. Any other text is damage, and gives 0. */
int column_choice(query *q, const char *const *names, size_t count);
