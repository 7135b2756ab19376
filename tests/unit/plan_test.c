/* Spaces worked out without a device: counting, bands, swaps, defaults and fingerprints. */
#include "base/hash.h"
#include "base/map.h"
#include "tuner/plan/recipe.h"
#include "tuner/space/config.h"
#include "tuner/space/walk.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#undef fail /* cmocka has its own */
#include <cmocka.h>

static const char LAUNCH[] = "{'kernel':'k','block':[1],'grid':[1],'args':['a','b']}";
static const char PAIR[] = "'a':{'type':'f32','shape':['n'],'role':'inout'},"
                           "'b':{'type':'f32','shape':['n'],'role':'%s'}";

/* `members` is JSON with single quotes. */
static space *open_space(const char *members, const char *b_role, const char *steps,
                         kerf_objective objective) {
    text bundle = {0};
    text_printf(
        &bundle,
        "{'sources':{'k.cl':'A'},'definition':{'name':'t','source':'k.cl','size':{'n':100},%s,'buffers':{",
        members);
    text_printf(&bundle, PAIR, b_role);
    text_printf(&bundle, "},'launches':[%s]}}", steps);
    for (char *at = bundle.data; (at = strchr(at, '\''));)
        *at = '"';
    space *s = NULL;
    kerf_error err = {0};
    if (!space_from_bundle(bundle.data, "", BACKEND_OPENCL, objective, &s, &err))
        fail_msg("%s", err.message);
    text_free(&bundle);
    return s;
}

static problem problem_of(const space *s) {
    device_model device = model_assumed(BACKEND_OPENCL, "test");
    problem p;
    problem_init(&p, s, &device);
    return p;
}

static space *random_space(rng *random) {
    static const char *const forms[] = {"%c * %c <= 12", "%c %% %c == 0", "%c != %c",
                                        "12 // (%c - %c) > 2"};
    text members = {0};
    text_add(&members, "'parameters':{");
    for (int i = 0; i < 5; i++)
        text_printf(&members, "%s'%c':'range(1,%d)'", i ? "," : "", 'A' + i,
                    2 + (int)rng_below(random, 5));
    text_add(&members, "},'constraints':['n'");
    for (uint64_t left = rng_below(random, 4); left > 0; left--) {
        text_add(&members, ",'");
        int first = 'A' + (int)rng_below(random, 5), second = 'A' + (int)rng_below(random, 5);
        text_printf(&members, forms[rng_below(random, COUNT_OF(forms))], first, second);
        text_add(&members, "'");
    }
    text_add(&members, "]");
    space *s = open_space(members.data, "in", LAUNCH, KERF_KERNEL_TIME);
    text_free(&members);
    return s;
}

static size_t count_by_brute_force(problem *p) {
    value_index config[MAX_PARAMETERS] = {0};
    kerf_error err;
    for (size_t valid = 0;;) {
        valid += problem_meets_pins(p, config) && !problem_broken_constraint(p, config, &err);
        size_t i = 0;
        for (; i < p->space->parameter_count && ++config[i] == p->space->parameters[i].value_count;
             i++)
            config[i] = 0;
        if (i == p->space->parameter_count)
            return valid;
    }
}

static void counting_listing_and_sampling_agree_with_brute_force(void **state) {
    (void)state;
    rng random = {7};
    for (int round = 0; round < 200; round++) {
        space *s = random_space(&random);
        problem p = problem_of(s);
        if (round % 3 == 0)
            p.pins[rng_below(&random, 5)] = 0;
        size_t valid = count_by_brute_force(&p);
        walk *w = walk_create(&p);
        walk_count counted = walk_count_all(w, 60);
        assert_true(counted.exact && counted.configurations == (double)valid);
        map seen = {0};
        value_index config[MAX_PARAMETERS], sampled[MAX_PARAMETERS];
        kerf_error err;
        while (walk_next(w, INFINITY, config)) {
            assert_true(recipe_is_possible(&p, config, &err));
            assert_true(walk_sample(w, &random, sampled) && recipe_is_possible(&p, sampled, &err));
            assert_null(map_get(&seen, config_hash(s, config)));
            assert_true(map_put(&seen, config_hash(s, config), w));
        }
        assert_int_equal(seen.count, valid);
        map_free(&seen);
        walk_destroy(w);
        space_close(s);
    }
}

static void bands_cover_every_row_once_with_their_halos(void **state) {
    (void)state;
    space *s = open_space(
        "'constants':{'H':0},'pipeline':{'split':'n','halo':'H','streams':[1,4],'bands':'range(1,41)'}",
        "in", LAUNCH, KERF_END_TO_END);
    rng random = {3};
    for (int round = 0; round < 500; round++) {
        problem p = problem_of(s);
        size_t rows = 1 + rng_below(&random, 100), halo = rng_below(&random, 20), next = 0;
        p.slots[SLOT_SIZES] = value_int((int64_t)rows);
        p.slots[SLOT_CONSTANTS] = value_int((int64_t)halo);
        recipe r;
        kerf_error err;
        assert_true(recipe_make(&p, (value_index[]){round % 2, (value_index)rng_below(&random, 40)},
                                &r, &err));
        for (const band *b = r.bands; b < r.bands + r.band_count; b++) {
            assert_true(b->own_first == next && b->own_count > 0);
            assert_int_equal(b->first, next > halo ? next - halo : 0);
            next += b->own_count;
            assert_int_equal(b->first + b->count, next + halo < rows ? next + halo : rows);
            assert_int_equal(r.schedules[b->schedule].store_bytes[0], 4 * b->count);
        }
        assert_true(next == rows && r.stream_count <= r.band_count && r.program_count == 1);
        recipe_free(&r);
    }
    space_close(s);
}

/* Plays the schedule on numbers: each launch sets its second buffer to its first plus 1. */
static void play(const schedule *steps, int *stores) {
    for (const operation *op = steps->operations; op < steps->operations + steps->count; op++)
        if (op->kind == STEP_COPY)
            stores[op->store] = stores[op->from];
        else
            stores[op->bindings[1].store] = stores[op->bindings[0].store] + 1;
}

static void outputs_come_home_after_any_number_of_swaps(void **state) {
    (void)state;
    char steps[256];
    snprintf(steps, sizeof steps, "{'repeat':'P','swap':['a','b'],'steps':[%s]}", LAUNCH);
    for (int both_are_outputs = 0; both_are_outputs < 2; both_are_outputs++) {
        space *s = open_space("'parameters':{'P':'range(1,6)'}",
                              both_are_outputs ? "inout" : "scratch", steps, KERF_KERNEL_TIME);
        problem p = problem_of(s);
        for (value_index choice = 0; choice < 5; choice++) {
            recipe r;
            kerf_error err;
            int stores[MAX_STORES] = {0};
            assert_true(recipe_outline(&p, &choice, &r, &err));
            play(&r.schedules[0], stores);
            assert_int_equal(stores[0], choice + 1);
            assert_true(!both_are_outputs || stores[1] == choice);
            recipe_free(&r);
        }
        space_close(s);
    }
}

static void a_refused_default_gives_way_to_the_nearest(void **state) {
    (void)state;
    space *s = open_space("'parameters':{'X':[1024,32,256,64],'Y':[1,2]}", "in",
                          "{'kernel':'k','block':['X','Y'],'grid':[1]}", KERF_KERNEL_TIME);
    problem p = problem_of(s);
    value_index config[MAX_PARAMETERS];
    kerf_error err;
    assert_true(recipe_default(&p, config, &err));
    assert_true(config[0] == 2 && config[1] == 0);
    assert_true(problem_set(&p, "Y", value_int(2), &err) && recipe_default(&p, config, &err));
    assert_true(config[0] == 3 && config[1] == 1);
    space_close(s);
}

static short_text fingerprint_of(const char *members, const char *steps, kerf_objective objective) {
    space *s = open_space(members, "in", steps, objective);
    short_text fingerprint = s->fingerprint;
    space_close(s);
    return fingerprint;
}

/* Databases hold fingerprints. If this value changes, every stored result goes stale. */
static void fingerprints_are_fixed_and_cover_only_what_runs(void **state) {
    (void)state;
    const char *plain =
        "'parameters':{'A':[1],'B':[2]},'pipeline':{'split':'n','streams':[1],'bands':[1]}";
    const char *other_lists =
        "'parameters':{'B':[3,4],'A':[5]},'constraints':['A < B'],'tolerance':{'abs':1},"
        "'pipeline':{'split':'n','streams':[2],'bands':[9]}";
    short_text fixed = fingerprint_of(plain, LAUNCH, KERF_KERNEL_TIME);
    assert_string_equal(fixed.string, "6b05dd8294f04c17");
    short_text same = fingerprint_of(other_lists, LAUNCH, KERF_END_TO_END);
    assert_string_equal(same.string, fixed.string);
    short_text other = fingerprint_of(
        plain, "{'kernel':'k','block':[2],'grid':[1],'args':['a','b']}", KERF_KERNEL_TIME);
    assert_string_not_equal(other.string, fixed.string);
}

static void fingerprints_tell_which_repeat_an_index_counts(void **state) {
    (void)state;
    short_text fingerprints[2];
    for (int order = 0; order < 2; order++) {
        char steps[200];
        snprintf(steps, sizeof steps,
                 "{'repeat':2,'index':'%c','steps':[{'repeat':3,'index':'%c','steps':["
                 "{'kernel':'k','block':[1],'grid':['s + 1'],'args':['a','b']}]}]}",
                 "st"[order], "ts"[order]);
        fingerprints[order] = fingerprint_of("'parameters':{'A':[1]}", steps, KERF_KERNEL_TIME);
    }
    assert_string_not_equal(fingerprints[0].string, fingerprints[1].string);
}

static void every_half_survives_a_round_trip(void **state) {
    (void)state;
    for (unsigned bits = 0; bits <= UINT16_MAX; bits++) {
        uint16_t half = (uint16_t)bits, again;
        double number = element_load(TYPE_F16, &half);
        element_store(TYPE_F16, &again, value_real(number));
        assert_true(isnan(number) ? (bits & 0x7FFF) > 0x7C00 : again == half);
    }
    assert_true(element_load(TYPE_F16, &(uint16_t){0xC000}) == -2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counting_listing_and_sampling_agree_with_brute_force),
        cmocka_unit_test(bands_cover_every_row_once_with_their_halos),
        cmocka_unit_test(outputs_come_home_after_any_number_of_swaps),
        cmocka_unit_test(a_refused_default_gives_way_to_the_nearest),
        cmocka_unit_test(fingerprints_are_fixed_and_cover_only_what_runs),
        cmocka_unit_test(fingerprints_tell_which_repeat_an_index_counts),
        cmocka_unit_test(every_half_survives_a_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
