/* The store against real SQLite files. */
#include "base/rng.h"
#include "db/db.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#undef fail /* cmocka has its own */
#include <cmocka.h>

#define assert_ok(call) assert_string_equal((call) ? "" : err.message, "")

static kerf_error err;
static char folder[32], path[64];

static int make_folder(void **state) {
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/kerf-db-XXXXXX");
    return !mkdtemp(folder) || snprintf(path, sizeof path, "%s/kerf.db", folder) < 0;
}

/* Fails if a journal was left behind. */
static int remove_folder(void **state) {
    (void)state;
    unlink(path);
    return rmdir(folder);
}

static db *open_as(db_mode mode) {
    db *handle;
    assert_ok(db_open(path, mode, &handle, &err));
    return handle;
}

static bool put_problem(db *handle, const char *fingerprint, int64_t *id) {
    db_space space = {.name = "blur", .fingerprint = fingerprint, .bundle = "{}"};
    db_problem problem = {.space = "blur",
                          .fingerprint = fingerprint,
                          .device = model_assumed(BACKEND_CUDA, "GPU"),
                          .constants = "{}",
                          .size = "{\"n\":8}",
                          .origin = *fingerprint ? "" : "t4"};
    bool ok = db_put_space(handle, &space, &err) && db_put_problem(handle, &problem, &err);
    *id = problem.id;
    return ok;
}

static db_trial timed(const char *config, double time_ms) {
    return (db_trial){.config = config, .time_ms = time_ms, .rank_ms = NAN};
}

static bool list_winner(void *context, const db_problem *problem, const db_winner *winner) {
    text_printf(context, "%s%s ", winner->config, problem->superseded ? "(stale)" : "");
    return true;
}

static void assert_winners(db *handle, const char *expected) {
    text found = {0};
    assert_ok(db_each_winner(handle, "blur", list_winner, &found, &err));
    assert_string_equal(text_string(&found), expected);
    text_free(&found);
}

static bool check_round_trip(void *context, const db_trial *trial) {
    assert_string_equal(trial->message, "it's \"wrong\"");
    assert_int_equal(trial->status, TRIAL_WRONG);
    assert_true(isnan(trial->time_ms) && trial->transient);
    assert_true(trial->first_tried_at == 5 && trial->measured_at == 9);
    assert_int_equal(trial->registers, 40);
    assert_int_equal(trial->spill_bytes, -1);
    assert_string_equal(trial->judge.driver, "580");
    assert_true(trial->judge.run_timeout_s == 10);
    return ++*(int *)context;
}

static void a_replaced_trial_keeps_its_first_date(void **state) {
    (void)state;
    db *handle = open_as(DB_WRITE);
    int64_t id;
    db_trial trials[] = {{.config = "a", .time_ms = 1, .first_tried_at = 5},
                         {.config = "a",
                          .status = TRIAL_WRONG,
                          .transient = true,
                          .message = "it's \"wrong\"",
                          .registers = 40,
                          .spill_bytes = -1,
                          .first_tried_at = 9,
                          .measured_at = 9,
                          .judge = {.driver = "580", .run_timeout_s = 10}}};
    assert_ok(put_problem(handle, "1", &id) && db_put_trials(handle, id, trials, 2, false, &err));
    int seen = 0;
    assert_ok(db_each_trial(handle, id, check_round_trip, &seen, &err));
    assert_int_equal(seen, 1);
    assert_winners(handle, "");
    db_close(handle);
}

enum { CONFIGS = 12 };

static bool ranks_before(const db_trial *a, const db_trial *b) {
    if (!isnan(a->rank_ms) != !isnan(b->rank_ms))
        return isnan(b->rank_ms);
    return isnan(a->rank_ms) ? a->time_ms < b->time_ms : a->rank_ms < b->rank_ms;
}

static const db_trial *best_of(const db_trial *model, bool any_size) {
    const db_trial *best = NULL;
    for (const db_trial *t = model; t < model + CONFIGS; t++)
        if (t->config && t->status == TRIAL_OK && (!any_size || t->reach == DB_REACH_ANY_SIZE) &&
            (!best || ranks_before(t, best)))
            best = t;
    return best;
}

static void winners_follow_random_writes(void **state) {
    (void)state;
    static const char *const names[CONFIGS] = {"a", "b", "c", "d", "e", "f",
                                               "g", "h", "i", "j", "k", "l"};
    db *handle = open_as(DB_WRITE);
    db_trial model[CONFIGS] = {0};
    rng random = {7};
    int64_t id = 0;
    assert_ok(db_begin(handle, &err) && put_problem(handle, "1", &id));
    for (int step = 0; step < 2000; step++) {
        bool new_finals = rng_below(&random, 8) == 0;
        for (size_t i = 0; new_finals && i < CONFIGS; i++)
            model[i].rank_ms = NAN;
        size_t index = rng_below(&random, CONFIGS);
        db_trial *trial = &model[index];
        *trial = timed(names[index], (double)(1 + rng_below(&random, 4)));
        trial->status = rng_below(&random, 2) ? TRIAL_OK : TRIAL_TIMEOUT;
        trial->reach = (db_reach)rng_below(&random, DB_REACH_COUNT);
        trial->rank_ms = rng_below(&random, 4) ? NAN : (double)rng_below(&random, 9);
        assert_ok(db_put_trials(handle, id, trial, 1, new_finals, &err));
        const db_trial *winner = best_of(model, false), *fallback = best_of(model, true);
        char expected[8] = "";
        if (winner)
            snprintf(expected, sizeof expected, fallback && fallback != winner ? "%s %s " : "%s ",
                     winner->config, fallback ? fallback->config : "");
        assert_winners(handle, expected);
    }
    assert_ok(db_end(handle, true, &err));
    db_close(handle);
}

static void put_winner(db *handle, const char *fingerprint, const char *config) {
    int64_t id;
    db_trial trial = timed(config, 1);
    assert_ok(put_problem(handle, fingerprint, &id) &&
              db_put_trials(handle, id, &trial, 1, false, &err));
}

static void the_version_stored_last_is_current(void **state) {
    (void)state;
    db *handle = open_as(DB_WRITE);
    put_winner(handle, "1", "one");
    put_winner(handle, "2", "two");
    put_winner(handle, "", "imported");
    assert_winners(handle, "imported one(stale) two ");
    put_winner(handle, "1", "one");
    assert_winners(handle, "imported one two(stale) ");
    db_close(handle);
}

static void a_reader_creates_nothing_and_sees_later_writes(void **state) {
    (void)state;
    db *reader;
    assert_false(db_open(path, DB_READ, &reader, &err));
    assert_int_equal(err.code, KERF_NOT_FOUND);
    assert_false(file_exists(path));
    fclose(fopen(path, "w"));
    reader = open_as(DB_READ);
    assert_winners(reader, "");
    assert_false(db_changed(reader));
    db *writer = open_as(DB_WRITE);
    put_winner(writer, "1", "b");
    assert_true(db_changed(reader));
    assert_winners(reader, "b ");
    assert_false(db_changed(reader));
    put_winner(writer, "1", "a");
    assert_true(db_changed(reader));
    int64_t id;
    assert_false(put_problem(reader, "2", &id));
    unlink(path);
    assert_true(db_changed(reader));
    assert_false(put_problem(writer, "2", &id));
    assert_non_null(strstr(err.message, "moved or deleted"));
    db_close(writer);
    db_close(reader);
}

static bool give_up(void *context) {
    (void)context;
    return true;
}

static void a_bulk_transaction_admits_readers_but_no_writer(void **state) {
    (void)state;
    db *bulk = open_as(DB_WRITE), *other = open_as(DB_WRITE);
    db_set_cancel(other, give_up, NULL);
    put_winner(bulk, "1", "c");
    for (int keep = 0; keep < 2; keep++) {
        assert_ok(db_begin_bulk(bulk, &err));
        put_winner(bulk, "1", "b");
        assert_winners(other, "c ");
        assert_false(db_begin(other, &err));
        assert_int_equal(db_end(bulk, keep, &err), keep);
        assert_winners(other, keep ? "b " : "c ");
        put_winner(other, "1", "d");
    }
    db_close(other);
    db_close(bulk);
}

static void eight_processes_create_one_file(void **state) {
    (void)state;
    enum { PROCESSES = 8 };
    for (int i = 0; i < PROCESSES; i++)
        if (fork() == 0) {
            db *handle;
            int64_t id;
            db_trial trial = timed((char[]){(char)('a' + i), 0}, 1);
            _exit(!db_open(path, DB_WRITE, &handle, &err) || !put_problem(handle, "1", &id) ||
                  !db_put_trials(handle, id, &trial, 1, false, &err));
        }
    for (int i = 0, status = 0; i < PROCESSES; i++)
        assert_true(wait(&status) > 0 && status == 0);
    db *handle = open_as(DB_READ);
    int64_t counts[TRIAL_STATUS_COUNT] = {0};
    assert_ok(db_count_trials(handle, 1, counts, &err));
    assert_int_equal(counts[TRIAL_OK], PROCESSES);
    db_close(handle);
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, make_folder, remove_folder)
    const struct CMUnitTest tests[] = {
        TEST(a_replaced_trial_keeps_its_first_date),
        TEST(winners_follow_random_writes),
        TEST(the_version_stored_last_is_current),
        TEST(a_reader_creates_nothing_and_sees_later_writes),
        TEST(a_bulk_transaction_admits_readers_but_no_writer),
        TEST(eight_processes_create_one_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
