/* Fitting a rule to the times of a survey. */
#include "base/rng.h"
#include "tuner/tune/rule_fit.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { CHOICES = 4 };

/* 0 suits small images, 1 large aligned ones and 2 large unaligned ones. 3 is never the best. */
static surveyed_size draw(rng *random, double noise) {
    surveyed_size own = {.lengths = {(int64_t)(64 * pow(120, rng_unit(random))),
                                     (int64_t)(64 * pow(68, rng_unit(random)))}};
    own.lengths[0] -= rng_next(random) & 1 ? own.lengths[0] % 4 : 0;
    size_t best = own.lengths[0] * own.lengths[1] < 400000 ? 0 : 1 + (own.lengths[0] % 4 != 0);
    for (size_t i = 0; i < CHOICES; i++)
        own.time_ms[i] = (i == best ? 1 : 1.2) * (1 + noise * rng_unit(random));
    return own;
}

static void a_rule_is_found_through_noise_and_holds_at_new_sizes(void **state) {
    enum { SURVEYED = 150, NEW = 400 };
    (void)state;
    for (uint64_t seed = 0; seed < 5; seed++) {
        rng random = {seed};
        surveyed_size sizes[SURVEYED];
        for (size_t i = 0; i < SURVEYED; i++)
            sizes[i] = draw(&random, 0.02);
        size_rule rule;
        rule_fit(&(fit_input){sizes, SURVEYED, 2, CHOICES}, RULE_CROSS_VALIDATED, &rule);
        assert_in_range(rule.node_count, 5, 11);
        double regret = 0;
        for (size_t i = 0; i < NEW; i++) {
            surveyed_size own = draw(&random, 0);
            regret += rule_regret(&own, CHOICES, rule_choose(&rule, own.lengths, 2)) / NEW;
        }
        assert_true(regret < 0.01);
    }
}

static void noise_alone_makes_no_rule(void **state) {
    (void)state;
    rng random = {7};
    surveyed_size sizes[MAX_SURVEYED_SIZES];
    for (size_t i = 0; i < MAX_SURVEYED_SIZES; i++) {
        sizes[i] = draw(&random, 0);
        for (size_t c = 0; c < CHOICES; c++)
            sizes[i].time_ms[c] = (c == 2 ? 1 : 1.03) * (1 + 0.03 * rng_unit(&random));
    }
    size_rule rule;
    rule_fit(&(fit_input){sizes, MAX_SURVEYED_SIZES, 2, CHOICES}, RULE_CROSS_VALIDATED, &rule);
    assert_int_equal(rule.node_count, 1);
    assert_int_equal(rule.nodes->number, 2);
}

static void heavy_noise_makes_a_far_smaller_rule_than_a_quick_fit(void **state) {
    enum { SURVEYED = 100 };
    (void)state;
    size_t nodes[2] = {0};
    for (uint64_t seed = 0; seed < 5; seed++) {
        rng random = {seed};
        surveyed_size sizes[SURVEYED];
        for (size_t i = 0; i < SURVEYED; i++) {
            sizes[i] = draw(&random, 0);
            for (size_t c = 0; c < CHOICES; c++)
                sizes[i].time_ms[c] = (c == 2 ? 1 : 1.05) * (1 + 0.3 * rng_unit(&random));
        }
        for (rule_care care = RULE_QUICK; care <= RULE_CROSS_VALIDATED; care++) {
            size_rule rule;
            rule_fit(&(fit_input){sizes, SURVEYED, 2, CHOICES}, care, &rule);
            nodes[care] += rule.node_count;
        }
    }
    assert_true(3 * nodes[RULE_CROSS_VALIDATED] < nodes[RULE_QUICK]);
}

static void a_choice_is_kept_from_where_it_cannot_be_served(void **state) {
    enum { SURVEYED = 60 };
    (void)state;
    surveyed_size sizes[SURVEYED];
    for (int64_t i = 0; i < SURVEYED; i++)
        sizes[i] = (surveyed_size){{100 * i + 1}, {i < 40 ? 1 : NAN, 1.5}};
    size_rule rule;
    rule_fit(&(fit_input){sizes, SURVEYED, 1, 2}, RULE_CROSS_VALIDATED, &rule);
    assert_int_equal(rule_choose(&rule, (int64_t[]){3000}, 1), 0);
    assert_int_equal(rule_choose(&rule, (int64_t[]){4500}, 1), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rule_is_found_through_noise_and_holds_at_new_sizes),
        cmocka_unit_test(noise_alone_makes_no_rule),
        cmocka_unit_test(heavy_noise_makes_a_far_smaller_rule_than_a_quick_fit),
        cmocka_unit_test(a_choice_is_kept_from_where_it_cannot_be_served),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
