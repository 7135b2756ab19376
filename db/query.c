#include "db/query.h"

#include <string.h>

static void check(query *q, int code) {
    if (code == SQLITE_OK || q->failed)
        return;
    q->failed = true;
    fail_sqlite(q->handle, q->handle->sql, code, q->err);
}

bool execute(db *handle, const char *sql, kerf_error *err) {
    int code = sqlite3_exec(handle->sql, sql, NULL, NULL, NULL);
    return code == SQLITE_OK || fail_sqlite(handle, handle->sql, code, err);
}

/* An idle copy of the statement, else an empty slot, else NULL. */
static cached_statement *find_slot(db *handle, const char *sql) {
    for (size_t i = 0; i < CACHED_STATEMENTS; i++) {
        cached_statement *slot = &handle->statements[i];
        if (!slot->in_use && (slot->sql == sql || !slot->statement))
            return slot;
    }
    return NULL;
}

static void prepare(query *q, const char *sql, bool disguised) {
    text whole = {0};
    if (disguised)
        format_disguise(q->handle, sql, &whole);
    text_add(&whole, sql);
    check(q, whole.failed
                 ? SQLITE_NOMEM
                 : sqlite3_prepare_v2(q->handle->sql, whole.data, -1, &q->statement, NULL));
    text_free(&whole);
}

static query start(db *handle, const char *sql, bool disguised, kerf_error *err) {
    query q = {.handle = handle, .err = err, .cached = find_slot(handle, sql)};
    if (q.cached && q.cached->statement)
        q.statement = q.cached->statement;
    else
        prepare(&q, sql, disguised);
    if (q.cached)
        *q.cached = (cached_statement){sql, q.statement, true};
    return q;
}

query query_start(db *handle, const char *sql, kerf_error *err) {
    return start(handle, sql, false, err);
}

query query_start_reading(db *handle, const char *sql, kerf_error *err) {
    if (!db_begin_read(handle, err))
        return (query){.failed = true};
    query q = handle->format ? start(handle, sql, true, err) : (query){.handle = handle};
    q.reading = true;
    return q;
}

static bool is_live(const query *q) {
    return q->statement && !q->failed;
}

bool query_row(query *q) {
    if (!is_live(q))
        return false;
    q->column = 0;
    int code = sqlite3_step(q->statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        check(q, code);
    return code == SQLITE_ROW;
}

bool query_end(query *q) {
    if (q->cached) {
        sqlite3_reset(q->statement);
        q->cached->in_use = false;
    } else {
        sqlite3_finalize(q->statement);
    }
    if (q->reading)
        db_end_read(q->handle);
    return !q->failed;
}

bool query_run(query *q) {
    query_row(q);
    return query_end(q);
}

bool query_integer(query *q, int64_t *out) {
    *out = query_row(q) ? column_integer(q, 0) : 0;
    return query_end(q);
}

void query_damaged(query *q, const char *cause) {
    if (!q->failed)
        fail_damaged(q->handle, cause, q->err);
    q->failed = true;
}

void query_cache_clear(db *handle) {
    for (size_t i = 0; i < CACHED_STATEMENTS; i++)
        sqlite3_finalize(handle->statements[i].statement);
    memset(handle->statements, 0, sizeof handle->statements);
}

void bind_text(query *q, const char *string) {
    if (is_live(q))
        check(q, sqlite3_bind_text(q->statement, ++q->parameter, string, -1, SQLITE_STATIC));
}

void bind_integer(query *q, int64_t number) {
    if (is_live(q))
        check(q, sqlite3_bind_int64(q->statement, ++q->parameter, number));
}

void bind_real(query *q, double number) {
    if (is_live(q))
        check(q, sqlite3_bind_double(q->statement, ++q->parameter, number));
}

void bind_blob(query *q, const void *data, size_t bytes) {
    if (is_live(q))
        check(q, sqlite3_bind_blob64(q->statement, ++q->parameter, bytes ? data : "", bytes,
                                     SQLITE_STATIC));
}

const void *column_blob(query *q, size_t *bytes) {
    const void *data = sqlite3_column_blob(q->statement, q->column);
    if (!data && sqlite3_errcode(q->handle->sql) == SQLITE_NOMEM)
        check(q, SQLITE_NOMEM);
    *bytes = data ? (size_t)sqlite3_column_bytes(q->statement, q->column) : 0;
    q->column++;
    return data ? data : "";
}

const char *column_text(query *q) {
    const char *string = (const char *)sqlite3_column_text(q->statement, q->column++);
    if (!string && sqlite3_errcode(q->handle->sql) == SQLITE_NOMEM)
        check(q, SQLITE_NOMEM);
    return string ? string : "";
}

int64_t column_integer(query *q, int64_t if_null) {
    sqlite3_value *value = sqlite3_column_value(q->statement, q->column++);
    return sqlite3_value_type(value) == SQLITE_INTEGER ? sqlite3_value_int64(value) : if_null;
}

double column_real(query *q, double if_null) {
    sqlite3_value *value = sqlite3_column_value(q->statement, q->column++);
    int type = sqlite3_value_type(value);
    return type == SQLITE_FLOAT || type == SQLITE_INTEGER ? sqlite3_value_double(value) : if_null;
}

int column_choice(query *q, const char *const *names, size_t count) {
    int index = name_index(column_text(q), names, count);
    if (index < 0)
        query_damaged(q, "a row has an unknown status, reach, back end or objective");
    return index < 0 ? 0 : index;
}
