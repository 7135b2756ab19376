/* The tuner's view of a problem's trials, against the database's. */
#include "base/rng.h"
#include "tuner/space/config.h"
#include "tuner/tune/ledger.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#undef fail /* cmocka has its own */
#include <cmocka.h>

static bool list_stored(void *context, const db_trial *trial) {
    text_add(context, trial->config);
    return true;
}

/* A device's timer ticks coarsely, so equal times are common. */
static void record_tied_trials(ledger *l, uint64_t seed) {
    rng random = {seed};
    for (int i = 0; i < 40; i++) {
        value_index config[MAX_PARAMETERS];
        for (size_t k = 0; k < l->space->parameter_count; k++)
            config[k] = (value_index)rng_below(&random, l->space->parameters[k].value_count);
        measurement m = {.status = TRIAL_OK, .time_ms = 1 + (double)rng_below(&random, 3)};
        entry *e = ledger_record(l, config, &m, 0);
        e->trial.rank_ms = rng_below(&random, 4) ? NAN : m.time_ms;
        ledger_queue(l, e, "");
    }
}

static void the_ranking_is_the_one_that_lookups_serve(void **state) {
    (void)state;
    char path[] = "/tmp/kerf-ledger-XXXXXX";
    kerf_error err;
    space *s = NULL;
    db *database = NULL;
    assert_int_equal(close(mkstemp(path)), 0);
    assert_true(space_open("gaussian", BACKEND_CUDA, KERF_KERNEL_TIME, &s, &err));
    assert_true(db_open(path, DB_WRITE, &database, &err));
    for (uint64_t seed = 1; seed <= 10; seed++) {
        device_model device = model_assumed(BACKEND_CUDA, "GPU");
        db_judge judge = {"", "", "", "", "", "", 1, 1};
        problem p;
        ledger l;
        problem_init(&p, s, &device);
        assert_true(problem_finish(&p, &err));
        assert_true(ledger_open(&l, database, &p, (value_index[MAX_PARAMETERS]){0}, judge, &err));
        record_tied_trials(&l, seed);
        assert_true(ledger_commit(&l, false, &err));

        text own = {0}, stored = {0};
        size_t count;
        entry **ranking = ledger_ranking(&l, &count);
        for (size_t i = 0; i < count; i++)
            config_write_json(s, ranking[i]->config, &own);
        assert_true(db_each_trial(database, l.row.id, list_stored, &stored, &err));
        assert_true(count > 0);
        assert_string_equal(text_string(&own), text_string(&stored));
        free(ranking);
        text_free(&own);
        text_free(&stored);
        ledger_close(&l);
    }
    db_close(database);
    space_close(s);
    assert_int_equal(unlink(path), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ranking_is_the_one_that_lookups_serve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
