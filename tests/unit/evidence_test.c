/* Vetoes, bases and versions: what is served after tuning, merging and pruning. No kernel runs. */
#include "base/rng.h"
#include "db/maintain.h"
#include "tuner/kerf_tune.h"
#include "tuner/lookup/basis.h"
#include "tuner/lookup/find_space.h"
#include "tuner/lookup/served.h"
#include "tuner/lookup/space_store.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#undef fail /* cmocka has its own */
#include <cmocka.h>

#define assert_ok(call) assert_string_equal((call) ? "" : err.message, "")

/* What served() gives besides a mode. */
enum { DEFAULT = -1, FAILED_DEFAULT = -2 };
enum { FILES = 6, MODES = 4 };

static kerf_error err;
static arena memory;
static char folder[32];
static db *files[FILES];
static space *spaces[16];
static size_t space_count;
static text notes;

static const char *path_of(int file) {
    return arena_printf(&memory, "%s/%d.db", folder, file);
}

static int set_up(void **state) {
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/kerf-db-XXXXXX");
    return !mkdtemp(folder);
}

static void remove_file(int index) {
    db_close(files[index]);
    files[index] = NULL;
    unlink(path_of(index));
}

static int tear_down(void **state) {
    (void)state;
    for (int i = 0; i < FILES; i++)
        remove_file(i);
    while (space_count > 0)
        space_close(spaces[--space_count]);
    arena_free(&memory);
    text_free(&notes);
    return rmdir(folder);
}

static db *file(int index) {
    if (!files[index])
        assert_ok(db_open(path_of(index), DB_WRITE, &files[index], &err));
    return files[index];
}

/* y = gain * x, for both back ends. `keys` end in a comma. */
static const space *version(int gain, const char *keys) {
    const char *bundle = arena_printf(
        &memory,
        "{\"definition\":{\"name\":\"s\",\"source\":{\"cuda\":\"s.cu\",\"opencl\":\"s.cl\"},%s"
        "\"size\":{\"n\":64},\"parameters\":{\"MODE\":[0,1,2,3]},"
        "\"buffers\":{\"y\":{\"type\":\"f32\",\"shape\":[\"n\"],\"role\":\"out\"}},"
        "\"launches\":[{\"kernel\":\"k\",\"block\":[1],\"grid\":[\"n\"],\"args\":[\"y\"]}]},"
        "\"sources\":{\"s.cu\":\"int gain = %d;\",\"s.cl\":\"int gain = %d;\"}}",
        keys, gain, gain);
    assert_ok(space_from_bundle(bundle, "", BACKEND_OPENCL, KERF_KERNEL_TIME, &spaces[space_count],
                                &err));
    return spaces[space_count++];
}

static const char LOOSE[] = "\"tolerance\":{\"rel\":0.1},",
                  TIGHT[] = "\"tolerance\":{\"rel\":1e-5},";

static void store(int index, const space *s, space_provenance provenance) {
    stored_space stored;
    assert_ok(space_store(file(index), s, provenance, &stored, &err));
    stored_space_free(&stored);
}

/* Where a run takes place. */
typedef struct site {
    int file;
    const space *space;
    const char *device;
} site;

static site start(int index, const space *s) {
    store(index, s, SPACE_FROM_AUTHOR);
    return (site){index, s, "A"};
}

static const char *size_of(int n) {
    return arena_printf(&memory, "{\"n\":%d}", n);
}

static db_problem key_of(site at, int n) {
    db_problem key = {.space = "s",
                      .fingerprint = at.space->fingerprint.string,
                      .device = model_assumed(BACKEND_OPENCL, at.device),
                      .constants = "{}",
                      .size = size_of(n)};
    key.device.compute_units = 8;
    return key;
}

/* Higher modes are quicker. */
static db_trial trial_of(site at, int mode, trial_status status) {
    return (db_trial){.config = arena_printf(&memory, "{\"MODE\":%d}", mode),
                      .status = status,
                      .time_ms = 10 - mode,
                      .rank_ms = NAN,
                      .reach = status == TRIAL_OK ? DB_REACH_ANY_SIZE : DB_REACH_UNTESTED,
                      .judge = {.basis = arena_string(&memory, space_basis(at.space).string)}};
}

static void put(site at, int n, db_trial trial) {
    db_problem key = key_of(at, n);
    assert_ok(db_put_problem(file(at.file), &key, &err) &&
              db_put_trials(file(at.file), key.id, &trial, 1, false, &err));
}

static void pass(site at, int n, int mode) {
    put(at, n, trial_of(at, mode, TRIAL_OK));
}

static void go_wrong(site at, int n, int mode) {
    put(at, n, trial_of(at, mode, TRIAL_WRONG));
}

static served_config look_up(site at, int n) {
    problem p;
    served_config found = {0};
    db_problem key = key_of(at, n);
    problem_init(&p, at.space, &key.device);
    assert_ok(problem_set(&p, "n", value_int(n), &err) && problem_finish(&p, &err) &&
              served_find(file(at.file), &p, &found, &err));
    return found;
}

static int served(site at, int n) {
    served_config found = look_up(at, n);
    if (found.match != KERF_MATCH_DEFAULT)
        return found.config[0];
    return found.failed ? FAILED_DEFAULT : DEFAULT;
}

static void keep_note(void *context, const char *message) {
    text_add(context, message);
}

static void merge(int target, int source) {
    text_clear(&notes);
    kerf_merge_options options = {.db = path_of(target),
                                  .paths = (const char *[]){path_of(source)},
                                  .path_count = 1,
                                  .listener = {.context = &notes, .note = keep_note}};
    assert_ok(kerf_merge(&options, NULL, &err) == KERF_OK);
}

static void prune(int index) {
    assert_ok(kerf_prune(&(kerf_prune_options){.db = path_of(index)}, NULL, &err) == KERF_OK);
}

/* ---- Vetoes ---- */

static void a_failure_leaves_only_the_sizes_that_passed(void **state) {
    (void)state;
    site at = start(0, version(1, ""));
    db_trial quick = trial_of(at, 2, TRIAL_OK);
    quick.passed_sizes = "[{\"n\":1},{\"n\":67}]";
    put(at, 64, quick);
    pass(at, 64, 1);
    assert_int_equal(served(at, 500), 2);
    go_wrong(at, 9000, 2);
    const int expected[][2] = {{64, 2}, {1, 2}, {67, 2}, {6, 1}, {500, 1}, {9000, 1}};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(served(at, expected[i][0]), expected[i][1]);
    go_wrong(at, 67, 2);
    assert_int_equal(served(at, 64), 1);
}

static void a_pass_and_a_failure_at_one_size_serve_nowhere(void **state) {
    (void)state;
    site at = start(0, version(1, ""));
    pass(at, 64, 1);
    pass(at, 64, 2);
    pass(at, 64, 3);
    pass(at, 128, 2);
    go_wrong(at, 128, 2);
    go_wrong(at, 128, 3);
    assert_int_equal(served(at, 64), 3);
    db_trial other_scalars = trial_of(at, 3, TRIAL_OK);
    other_scalars.judge.scalars = "beta=0";
    put(at, 128, other_scalars);
    assert_int_equal(served(at, 64), 1);
    assert_int_equal(served(at, 128), 1);
}

static void only_wrong_results_and_crashes_of_its_own_making_veto(void **state) {
    (void)state;
    site at = start(0, version(1, ""));
    pass(at, 64, 1);
    db_trial out_of_memory = trial_of(at, 1, TRIAL_CRASHED);
    out_of_memory.transient = true;
    put(at, 128, out_of_memory);
    put(at, 256, trial_of(at, 1, TRIAL_TIMEOUT));
    assert_int_equal(served(at, 100), 1);
    put(at, 128, trial_of(at, 1, TRIAL_CRASHED));
    assert_int_equal(served(at, 100), DEFAULT);
}

static void a_veto_holds_on_its_model_and_for_borrowers(void **state) {
    (void)state;
    site a = start(0, version(1, "")), b = {0, a.space, "B"}, c = {0, a.space, "C"};
    put(a, 64, trial_of(a, 0, TRIAL_CRASHED));
    assert_int_equal(served(a, 128), FAILED_DEFAULT);
    assert_int_equal(served(c, 128), FAILED_DEFAULT);
    pass(b, 64, 2);
    assert_int_equal(served(a, 128), 2);
    go_wrong(a, 256, 2);
    assert_int_equal(served(b, 128), 2);
    assert_int_equal(served(c, 128), FAILED_DEFAULT);
    assert_int_equal(served(c, 64), 2);
}

static bool lift(void *context, const db_veto *veto) {
    const site *at = context;
    db_problem key = key_of(*at, 1);
    assert_true(veto->seed == UINT64_MAX && veto->signed_inputs);
    assert_string_equal(veto->checker, "racecheck");
    assert_string_equal(veto->judge.scalars, "beta=2");
    assert_ok(db_lift_veto(file(at->file), &key, veto, &err));
    return true;
}

static void a_lifted_veto_stays_lifted_until_it_fails_again(void **state) {
    (void)state;
    site at = start(0, version(1, ""));
    db_trial wrong = trial_of(at, 2, TRIAL_WRONG);
    wrong.judge.scalars = "beta=2";
    db_problem key = key_of(at, 64);
    db_veto veto = {.config = wrong.config,
                    .size = key.size,
                    .status = TRIAL_WRONG,
                    .judge = wrong.judge,
                    .seed = UINT64_MAX,
                    .signed_inputs = true,
                    .checker = "racecheck"};
    assert_ok(db_put_veto(file(0), &key, &veto, &err));
    put(at, 64, wrong);
    merge(1, 0);
    db_veto_filter all = {.space = "s", .fingerprint = key.fingerprint, .backend = BACKEND_OPENCL};
    assert_ok(db_begin(file(0), &err) &&
              db_end(file(0), db_each_veto(file(0), &all, lift, &at, &err), &err));
    pass(at, 64, 2);
    merge(0, 1);
    merge(1, 0);
    site copy = {1, at.space, "A"};
    assert_true(served(at, 99) == 2 && served(copy, 99) == 2);
    assert_ok(db_put_veto(file(0), &key, &veto, &err));
    merge(1, 0);
    assert_true(served(at, 64) == DEFAULT && served(copy, 64) == DEFAULT);
}

static void a_mended_expected_file_lifts_its_veto_but_other_data_does_not(void **state) {
    (void)state;
    site at = start(0, version(1, ""));
    db_trial trial = trial_of(at, 2, TRIAL_WRONG);
    trial.judge.reference = "mistaken";
    put(at, 64, trial);
    trial = trial_of(at, 2, TRIAL_OK);
    trial.judge.reference = "mended";
    trial.judge.inputs = "others";
    put(at, 64, trial);
    assert_int_equal(served(at, 64), DEFAULT);
    trial.judge.inputs = "";
    put(at, 64, trial);
    assert_int_equal(served(at, 64), 2);
}

/* ---- Ranges ---- */

static void a_range_that_holds_the_size_goes_before_a_nearer_one(void **state) {
    (void)state;
    site at = start(0, version(1, "")), other = {0, at.space, "B"};
    db_trial narrow = trial_of(at, 2, TRIAL_OK), wide = trial_of(at, 1, TRIAL_OK);
    narrow.verified_range = "{\"n\":[1,1000]}";
    wide.verified_range = "{\"n\":[1,5000]}";
    put(at, 900, narrow);
    put(at, 64, wide);
    const int expected[][3] = {{1000, 2, true}, {1001, 1, true}, {5001, 2, false}};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        served_config found = look_up(at, expected[i][0]);
        assert_int_equal(found.config[0], expected[i][1]);
        assert_int_equal(found.verified_here, expected[i][2]);
    }
    assert_false(look_up(other, 900).verified_here);
}

/* ---- Bases ---- */

static bool list_trial(void *context, const db_trial *trial) {
    text_printf(context, "%c%s%s ", trial->config[8], trial->other_basis ? "b" : "",
                trial->vetoed ? "v" : "");
    return true;
}

static void another_tolerance_voids_passes_and_vetoes(void **state) {
    (void)state;
    site loose = start(0, version(1, LOOSE)), tight = {0, version(1, TIGHT), "A"};
    pass(loose, 64, 3);
    go_wrong(loose, 64, 1);
    assert_int_equal(served(tight, 64), DEFAULT);
    start(0, tight.space);
    pass(tight, 64, 1);
    go_wrong(tight, 64, 2);
    pass(tight, 64, 2);
    go_wrong(tight, 64, 0);
    assert_int_equal(served(tight, 128), 1);
    assert_ok(db_each_trial(file(0), 1, list_trial, &notes, &err));
    assert_string_equal(text_string(&notes), "1 3b 2v 0v ");
    assert_int_equal(served(loose, 64), 3);
}

static void the_basis_follows_the_reference(void **state) {
    (void)state;
    const char *keys[] = {"", "\"default\":{\"MODE\":1},",
                          "\"reference\":{\"expected\":{\"y\":1}},",
                          "\"reference\":{\"expected\":{\"y\":2}},", TIGHT};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const space *s = version(1, keys[i]);
        assert_string_equal(s->fingerprint.string, spaces[0]->fingerprint.string);
        for (size_t j = 0; j < i; j++)
            assert_string_not_equal(space_basis(s).string, space_basis(spaces[j]).string);
    }
    const space *same =
        version(1, "\"default\":{\"MODE\":1},\"reference\":{\"expected\":{\"y\":1}},");
    assert_string_equal(space_basis(same).string, space_basis(spaces[2]).string);
}

static void no_date_lets_a_merge_displace_a_verdict(void **state) {
    (void)state;
    site node = start(1, version(1, LOOSE));
    for (int mode = 1; mode < MODES; mode++) {
        db_trial from_the_future = trial_of(node, mode, TRIAL_OK);
        from_the_future.measured_at = 4e9;
        put(node, 64, from_the_future);
    }
    merge(0, 1);
    site own = start(0, version(1, TIGHT));
    pass(own, 64, 1);
    go_wrong(own, 64, 2);
    merge(0, 1);
    assert_int_equal(served(own, 64), 1);
    merge(1, 0);
    assert_int_equal(served((site){1, own.space, "A"}, 64), 1);
}

/* ---- Versions ---- */

static void assert_stands_for(int index, const space *s) {
    for (backend_id backend = 0; backend < BACKEND_COUNT; backend++) {
        space *found = NULL, *wanted = NULL;
        assert_ok(find_space("s", file(index), backend, KERF_KERNEL_TIME, &found, &err) &&
                  space_from_document(s->document, backend, KERF_KERNEL_TIME, &wanted, &err));
        assert_string_equal(found->fingerprint.string, wanted->fingerprint.string);
        assert_string_equal(space_basis(found).string, space_basis(wanted).string);
        space_close(found);
        space_close(wanted);
    }
}

static void a_merge_only_moves_a_name_forward(void **state) {
    (void)state;
    enum { VENDOR, CUSTOMER };
    const space *releases[] = {version(1, ""), version(2, ""), version(2, TIGHT), version(1, "")};
    start(VENDOR, releases[0]);
    merge(CUSTOMER, VENDOR);
    for (size_t i = 1; i < COUNT_OF(releases); i++) {
        start(VENDOR, releases[i]);
        store(CUSTOMER, releases[i - 1], SPACE_BY_NAME);
        merge(VENDOR, CUSTOMER);
        assert_non_null(strstr(text_string(&notes), "a later version"));
        prune(VENDOR);
        assert_stands_for(VENDOR, releases[i]);
        merge(CUSTOMER, VENDOR);
        assert_string_equal(text_string(&notes), "");
        store(CUSTOMER, releases[i - 1], SPACE_BY_NAME);
        assert_stands_for(CUSTOMER, releases[i]);
    }
}

static void of_unrelated_versions_each_file_keeps_its_own(void **state) {
    (void)state;
    site ours = start(0, version(1, "")), theirs = start(1, version(2, ""));
    for (int round = 0; round < 2; round++) {
        merge(0, 1);
        assert_non_null(strstr(text_string(&notes), "nothing shows which is later"));
        merge(1, 0);
        assert_stands_for(0, ours.space);
        assert_stands_for(1, theirs.space);
    }
}

static void a_withdrawn_version_can_still_arrive_as_an_upgrade(void **state) {
    (void)state;
    const space *first = version(1, ""), *second = version(2, "");
    start(0, first);
    merge(1, 0);
    stored_space stored;
    assert_ok(space_store(file(0), second, SPACE_FROM_AUTHOR, &stored, &err) &&
              space_withdraw(file(0), &stored, &err));
    stored_space_free(&stored);
    assert_stands_for(0, first);
    start(1, second);
    merge(0, 1);
    assert_stands_for(0, second);
}

static void blobs_go_with_their_version(void **state) {
    (void)state;
    site at = start(0, version(1, ""));
    db_space owner = {
        .name = "s", .backend = BACKEND_OPENCL, .fingerprint = at.space->fingerprint.string};
    assert_ok(db_put_blob(file(0), &owner, "taps", "a\0b", 3, &err));
    merge(1, 0);
    bool found = false;
    assert_ok(db_get_blob(file(1), &owner, "taps", &notes, &found, &err));
    assert_true(found && notes.length == 3 && memcmp(notes.data, "a\0b", 3) == 0);
    start(1, version(2, ""));
    prune(1);
    assert_ok(db_get_blob(file(1), &owner, "taps", &notes, &found, &err));
    assert_false(found);
}

/* ---- All of it, at random ---- */

enum { DEVICES = 3, SIZES = 5, TUNED_DEVICES = 2, TUNED_SIZES = 3, SHARDS = 3 };
static const char *const DEVICE_NAMES[DEVICES] = {"A", "B", "C"};

typedef struct record {
    bool passed[DEVICES][MODES][SIZES], failed[DEVICES][MODES][SIZES];
} record;

static void tune_at_random(site at, rng *random, record *seen) {
    assert_ok(db_begin(file(at.file), &err));
    store(at.file, at.space, SPACE_FROM_AUTHOR);
    for (int run = 0; run < 8; run++) {
        size_t device = rng_below(random, TUNED_DEVICES), size = rng_below(random, TUNED_SIZES);
        int mode = (int)rng_below(random, MODES);
        bool passes = rng_below(random, 4) > 0;
        at.device = DEVICE_NAMES[device];
        db_trial trial = trial_of(at, mode, passes ? TRIAL_OK : TRIAL_WRONG);
        trial.measured_at = (double)rng_below(random, 3);
        trial.time_ms = (double)(1 + rng_below(random, 9));
        trial.reach = (db_reach)rng_below(random, DB_REACH_COUNT);
        put(at, 16 << size, trial);
        seen->passed[device][mode][size] |= passes;
        seen->failed[device][mode][size] |= !passes;
    }
    assert_ok(db_end(file(at.file), true, &err));
}

/* The rule, restated. An answer from another device must satisfy it for every device. */
static void assert_allowed(const record *seen, served_config found, int asker, int size) {
    int mode = found.config[0];
    bool is_default = found.match == KERF_MATCH_DEFAULT;
    bool is_own = found.match != KERF_MATCH_OTHER_DEVICE, passed_here = false;
    for (int device = 0; device < DEVICES; device++)
        passed_here |= (!is_own || device == asker) && seen->passed[device][mode][size];
    for (int device = 0; device < DEVICES; device++)
        for (int at = 0; at < SIZES && (!is_own || device == asker); at++) {
            if (!seen->failed[device][mode][at])
                continue;
            if (is_default)
                assert_true(found.failed);
            else
                assert_true(passed_here && at != size && !seen->passed[device][mode][at]);
        }
}

static void nothing_vetoed_is_served_in_any_order_of_merges(void **state) {
    (void)state;
    const space *s = version(1, "");
    for (uint64_t seed = 1; seed <= 20; seed++) {
        rng random = {seed};
        record seen = {0};
        for (int shard = 0; shard < SHARDS; shard++)
            tune_at_random((site){shard, s, NULL}, &random, &seen);
        for (int shard = 0; shard < SHARDS; shard++) {
            merge(SHARDS, shard);
            merge(SHARDS + 1, SHARDS - 1 - shard);
        }
        for (int device = 0; device < DEVICES; device++)
            for (int size = 0; size < SIZES; size++) {
                site one = {SHARDS, s, DEVICE_NAMES[device]}, other = one;
                other.file++;
                assert_int_equal(served(one, 16 << size), served(other, 16 << size));
                assert_allowed(&seen, look_up(one, 16 << size), device, size);
            }
        for (int i = 0; i < FILES; i++)
            remove_file(i);
    }
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_failure_leaves_only_the_sizes_that_passed),
        TEST(a_pass_and_a_failure_at_one_size_serve_nowhere),
        TEST(only_wrong_results_and_crashes_of_its_own_making_veto),
        TEST(a_veto_holds_on_its_model_and_for_borrowers),
        TEST(a_lifted_veto_stays_lifted_until_it_fails_again),
        TEST(a_mended_expected_file_lifts_its_veto_but_other_data_does_not),
        TEST(a_range_that_holds_the_size_goes_before_a_nearer_one),
        TEST(another_tolerance_voids_passes_and_vetoes),
        TEST(the_basis_follows_the_reference),
        TEST(no_date_lets_a_merge_displace_a_verdict),
        TEST(a_merge_only_moves_a_name_forward),
        TEST(of_unrelated_versions_each_file_keeps_its_own),
        TEST(a_withdrawn_version_can_still_arrive_as_an_upgrade),
        TEST(blobs_go_with_their_version),
        TEST(nothing_vetoed_is_served_in_any_order_of_merges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
