/* The file format and its migrations. docs/database.md describes each column. */
#include "db/rows.h"

#include <string.h>
#include <sys/stat.h>

enum { APPLICATION_ID = 0x6B657266 }; /* "kerf" */

/* Every open parses this text, so it carries no comments or checks. A pruned problem's id is never
 * used again, since a running tuner may still hold it. */
static const char FORMAT_1[] =
    "CREATE TABLE devices(id INTEGER PRIMARY KEY, backend TEXT, name TEXT, arch TEXT,\n"
    " compute_units INT, is_cpu INT, has_f64 INT, warp_size INT, max_threads INT,\n"
    " max_block_x INT, max_block_y INT, max_block_z INT,\n"
    " max_grid_x INT, max_grid_y INT, max_grid_z INT, max_shared INT,\n"
    " UNIQUE(backend, name, arch, compute_units));"

    "CREATE TABLE spaces(id INTEGER PRIMARY KEY, name TEXT, backend TEXT, fingerprint TEXT,\n"
    " stale INT, stored_at REAL, bundle TEXT, UNIQUE(name, backend, fingerprint));"

    "CREATE TABLE problems(id INTEGER PRIMARY KEY AUTOINCREMENT, space_id INT, device_id INT,\n"
    " objective TEXT, constants TEXT, size TEXT, origin TEXT, stored_at REAL,\n"
    " default_config TEXT, work_bytes REAL, work_flop REAL, limit_gb_per_s REAL, limit_gflops REAL,\n"
    " UNIQUE(space_id, device_id, objective, constants, size, origin));"

    "CREATE TABLE judges(id INTEGER PRIMARY KEY, reference TEXT, tolerance TEXT, inputs TEXT,\n"
    " scalars TEXT, driver TEXT, compiler TEXT, compile_timeout_s REAL, run_timeout_s REAL);"

    "CREATE TABLE trials(problem_id INT, config TEXT, status TEXT, transient INT,\n"
    " time_ms REAL, spread_ms REAL, samples INT, rank_ms REAL, reach TEXT, compile_ms REAL,\n"
    " registers INT, shared_bytes INT, spill_bytes INT, first_tried_at REAL, measured_at REAL,\n"
    " judge_id INT, message TEXT, PRIMARY KEY(problem_id, config)) WITHOUT ROWID;"

    CREATE_RANKING

    "CREATE INDEX any_size ON trials(problem_id) WHERE reach = 'any-size';"

    "CREATE TABLE winners(problem_id INTEGER PRIMARY KEY, config TEXT, time_ms REAL, reach TEXT,\n"
    " any_size_config TEXT, any_size_time_ms REAL);"

    "CREATE VIEW best AS SELECT s.name space, d.name device, d.backend, arch, compute_units,\n"
    " objective, constants, size, config, time_ms, reach, origin <> '' imported, problem_id\n"
    " FROM winners JOIN problems p ON p.id = problem_id JOIN spaces s ON s.id = space_id\n"
    " JOIN devices d ON d.id = device_id WHERE NOT stale;";

/* Format 1 noted a failure at a ragged size only in a message, "at 263x67: ...". */
#define RAGGED_LENGTHS                                                                             \
    "'[' || replace(substr(message, 4, min(instr(message, ':'), "                                  \
    "instr(substr(message, 4) || ' ', ' ') + 3) - 4), 'x', ',') || ']'"
#define RAGGED_SIZE                                                                                 \
    "(SELECT json_group_object(axis.key, length.value) FROM (SELECT key, row_number() OVER () - 1 " \
    "place FROM json_each(p.size)) axis JOIN json_each(" RAGGED_LENGTHS ") length "                 \
    "ON length.key = place)"

/* The failures that the rows of format 1 show, as rows of `vetoes`. */
#define VETOES_OF_FORMAT_1                                                                          \
    "SELECT space_id, config, device_id, constants, "                                               \
    "iif(status = 'ok', " RAGGED_SIZE ", size) size, ifnull(judge_id, 0) judge_id, 0 seed, "        \
    "0 signed_inputs, '' checker, iif(status = 'ok', 'wrong', status) status, message, "            \
    "0 also_passed, 0 changes FROM main.problems p CROSS JOIN main.trials ON problem_id = p.id "    \
    "WHERE origin = '' AND iif(status = 'ok', reach = 'exact-size' AND message GLOB 'at [1-9]*:*' " \
    "AND json_valid(p.size) AND json_valid(" RAGGED_LENGTHS "), "                                   \
    "status IN ('wrong', 'crashed') AND transient IS NOT 1)"

/* Every version in a file of format 1 came before the current one. */
#define HISTORY_OF_FORMAT_1                                                                        \
    "SELECT name, backend, fingerprint, '' edition, 1 times FROM main.spaces WHERE fingerprint <> ''"

static const char FORMAT_2[] =
    "ALTER TABLE spaces ADD basis TEXT; ALTER TABLE spaces ADD tolerances TEXT;"
    "ALTER TABLE problems ADD spellings TEXT;"
    "ALTER TABLE judges ADD basis TEXT;"
    "ALTER TABLE trials ADD doubted INT; ALTER TABLE trials ADD confirmed INT;"
    "ALTER TABLE trials ADD tied INT; ALTER TABLE trials ADD verified_range TEXT;"
    "ALTER TABLE trials ADD passed_sizes TEXT; ALTER TABLE trials ADD unchecked TEXT;"
    "ALTER TABLE trials ADD carried INT; ALTER TABLE winners ADD verified_range TEXT;"

    "CREATE INDEX other_sizes ON trials(problem_id) WHERE passed_sizes IS NOT NULL;"

    "CREATE TABLE vetoes(space_id INT, config TEXT, device_id INT, constants TEXT, size TEXT,\n"
    " judge_id INT, seed INT, signed_inputs INT, checker TEXT, status TEXT, message TEXT,\n"
    " also_passed INT, changes INT, PRIMARY KEY(" VETO_KEY ")) WITHOUT ROWID;"

    "CREATE TABLE history(name TEXT, backend TEXT, fingerprint TEXT, edition TEXT, times INT,\n"
    " PRIMARY KEY(name, backend, fingerprint, edition)) WITHOUT ROWID;"

    "CREATE TABLE blobs(space_id INT, key TEXT, data BLOB, UNIQUE(space_id, key));"

    "INSERT OR IGNORE INTO vetoes " VETOES_OF_FORMAT_1 ";"
    "INSERT OR IGNORE INTO history " HISTORY_OF_FORMAT_1 ";";

/* What FORMAT_2 would make of each table, for readers, which change nothing. */
static const char *const FORMAT_1_DISGUISES[][2] = {
    {"spaces", "SELECT *, NULL basis, NULL tolerances FROM main.spaces"},
    {"problems", "SELECT *, NULL spellings FROM main.problems"},
    {"judges", "SELECT *, NULL basis FROM main.judges"},
    {"trials", "SELECT *, NULL doubted, NULL confirmed, NULL tied, NULL verified_range, "
               "NULL passed_sizes, NULL unchecked, NULL carried FROM main.trials"},
    {"winners", "SELECT *, NULL verified_range FROM main.winners"},
    {"vetoes", VETOES_OF_FORMAT_1},
    {"history", HISTORY_OF_FORMAT_1},
    {"blobs", "SELECT 0 space_id, '' key, x'' data WHERE 0"}};

/* Entry N takes format N to N + 1. A released entry never changes: add one, and a file of the new
 * format to tests/fixtures. Readers never migrate, so each older format needs a
 * disguise. */
static const char *const MIGRATIONS[] = {FORMAT_1, FORMAT_2};
enum { CURRENT_FORMAT = COUNT_OF(MIGRATIONS) };

static bool read_integer(db *handle, const char *sql, int64_t *out, kerf_error *err) {
    query q = query_start(handle, sql, err);
    return query_integer(&q, out);
}

/* SQLite notices missing pages, but reads the missing end of the last one as zeros. */
static bool check_length(db *handle, kerf_error *err) {
    int64_t page_bytes;
    struct stat status;
    if (!read_integer(handle, "PRAGMA page_size", &page_bytes, err))
        return false;
    if (page_bytes <= 0 || stat(handle->absolute_path, &status) != 0 ||
        status.st_size % page_bytes == 0)
        return true;
    return fail_sqlite(handle, handle->file, status.st_size == 1 ? SQLITE_NOTADB : SQLITE_CORRUPT,
                       err);
}

bool format_check(db *handle, kerf_error *err) {
    int64_t application, format, schema_changes = 0;
    if (!read_integer(handle, "PRAGMA application_id", &application, err) ||
        !read_integer(handle, "PRAGMA user_version", &format, err) || !check_length(handle, err) ||
        (!format && !read_integer(handle, "PRAGMA schema_version", &schema_changes, err)))
        return false;
    bool empty = !application && !format && !schema_changes;
    if (!empty && (application != APPLICATION_ID || format < 1))
        return fail(err, KERF_BAD_DATABASE,
                    "%s is not a kerf database, but another program's SQLite file; name another "
                    "file",
                    handle->path);
    if (format > CURRENT_FORMAT)
        return fail(err, KERF_BAD_DATABASE,
                    "%s is from a newer kerf (format %lld; kerf " KERF_VERSION
                    " reads up to %d); upgrade kerf, or use another database",
                    handle->path, (long long)format, CURRENT_FORMAT);
    if (handle->format != format)
        query_cache_clear(handle); /* its statements may wear another format's disguise */
    handle->format = (int)format;
    return true;
}

bool format_is_current(const db *handle) {
    return handle->format == CURRENT_FORMAT;
}

void format_disguise(const db *handle, const char *sql, text *out) {
    if (format_is_current(handle))
        return;
    const char *before = "WITH";
    for (size_t i = 0; i < COUNT_OF(FORMAT_1_DISGUISES); i++) {
        const char *table = FORMAT_1_DISGUISES[i][0];
        if (!strstr(sql, table))
            continue;
        text_printf(out, "%s %s AS NOT MATERIALIZED (%s) ", before, table,
                    FORMAT_1_DISGUISES[i][1]);
        before = ",";
    }
}

bool format_migrate(db *handle, kerf_error *err) {
    if (format_is_current(handle))
        return true;
    query_cache_clear(handle);
    for (; handle->format < CURRENT_FORMAT; handle->format++) {
        char marks[80];
        snprintf(marks, sizeof marks, "PRAGMA application_id=%d; PRAGMA user_version=%d",
                 APPLICATION_ID, handle->format + 1);
        if (!execute(handle, MIGRATIONS[handle->format], err) || !execute(handle, marks, err))
            return false;
    }
    return refresh_all_winners(handle, err);
}
