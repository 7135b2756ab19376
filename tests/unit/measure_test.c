/* The arithmetic of judging: slack, sorting and signed inputs. */
#include "tuner/measure/inputs.h"
#include "tuner/measure/numbers.h"
#include "tuner/measure/slack.h"
#include "tuner/measure/sorting.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { COUNT = 3000, ROUNDS = 40 };

static double normal(rng *random) {
    double radius = sqrt(-2 * log(1 - rng_unit(random)));
    return radius * cos(2 * M_PI * rng_unit(random));
}

static slack slack_of(const double *expected, size_t count) {
    slack s = {.type = TYPE_F64, .count = count, .precision = 1e-4};
    assert_true(slack_from_neighbours(&s, expected));
    return s;
}

static void slack_covers_cancellation_whatever_outliers_there_are(void **state) {
    (void)state;
    rng random = {1};
    static double expected[COUNT];
    for (int round = 0; round < ROUNDS; round++) {
        double unit = pow(10, 500 * rng_unit(&random) - 250), masked = 0.8 * rng_unit(&random),
               mask = -unit * pow(10, 4 + 20 * rng_unit(&random));
        size_t count = 200 + rng_below(&random, COUNT - 200);
        for (size_t i = 0; i < count; i++)
            expected[i] = rng_unit(&random) < masked ? mask : unit * normal(&random);
        expected[rng_below(&random, count)] = round % 2 ? INFINITY : mask;
        slack s = slack_of(expected, count);
        for (size_t i = 0; i < count; i++) {
            double own = number_at(TYPE_F64, s.values, i);
            assert_true(own > 1e-6 * unit && own < 1e-2 * unit);
            assert_true(own <= s.usual_most);
        }
        slack_free(&s);
    }
}

static void slack_follows_a_decaying_tail(void **state) {
    (void)state;
    static double expected[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        expected[i] = exp(-0.02 * (double)i);
    slack s = slack_of(expected, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        assert_true(number_at(TYPE_F64, s.values, i) < 0.1 * expected[i]);
    slack_free(&s);
}

static void the_rms_neither_overflows_nor_underflows(void **state) {
    (void)state;
    for (int exponent = -300; exponent <= 300; exponent += 100) {
        double unit = pow(10, exponent), data[] = {0, 3 * unit, NAN, -4 * unit, INFINITY, 0};
        assert_true(fabs(root_mean_square(TYPE_F64, data, COUNT_OF(data)) / unit - 2.5) < 1e-12);
    }
}

static void spread_only_raises_slack_and_only_so_far(void **state) {
    (void)state;
    double values[] = {1, 1, 1, 1}, a[] = {0, 0, 0, 0}, b[] = {0.1, -2, 50, INFINITY};
    slack s = {.type = TYPE_F64, .count = 4, .sensitive_most = 10, .values = values};
    assert_true(slack_add_spread(&s, (void *[]){a, b}, 2, 2));
    assert_memory_equal(values, ((double[]){1, 4, 10, 1}), sizeof values);
}

static void unstable_elements_are_excused_only_when_rare(void **state) {
    (void)state;
    enum { LENGTH = 64 };
    double values[LENGTH] = {0}, expected[LENGTH] = {0}, nudged[LENGTH] = {[3] = 5, [9] = 0.5};
    slack s = {.type = TYPE_F64, .count = LENGTH, .sensitive_most = 1, .values = values};
    slack_excuse_unstable(&s, expected, (void *[]){nudged}, 1);
    for (size_t i = 0; i < LENGTH; i++)
        assert_true(values[i] == (i == 3 ? INFINITY : 0));
    nudged[4] = nudged[5] = 5;
    slack_excuse_unstable(&s, expected, (void *[]){nudged}, 1);
    assert_true(values[4] == 0 && values[5] == 0);
}

static void any_order_of_every_type_sorts_to_the_same(void **state) {
    (void)state;
    enum { ROWS = 7, LENGTH = 11, PITCH = 13, ELEMENTS = ROWS * LENGTH };
    rng random = {2};
    for (element_type type = 0; type < TYPE_COUNT; type++) {
        element_type part = type_component(type);
        size_t width = type_bytes(type);
        bool has_signs = type_is_float(type) || type <= TYPE_I64;
        buffer_layout layout = {type, ROWS, LENGTH, PITCH, width * ROWS * PITCH, width};
        char *one = calloc(1, layout.bytes), *other = calloc(1, layout.bytes);
        for (size_t i = 0; i < ELEMENTS; i++) {
            size_t j = i * 5 % ELEMENTS;
            char *element = one + (i / LENGTH * PITCH + i % LENGTH) * width;
            for (size_t k = 0; k < width / type_bytes(part); k++)
                number_set(part, element, k, (double)rng_below(&random, 9) - 4 * has_signs);
            memcpy(other + (j / LENGTH * PITCH + j % LENGTH) * width, element, width);
        }
        assert_true(elements_sort(&layout, 0xA5A5A5A5u, one));
        assert_true(elements_sort(&layout, 0xA5A5A5A5u, other));
        assert_memory_equal(one, other, layout.bytes);
        double last = -INFINITY;
        for (size_t i = 0; i < ELEMENTS; i++) {
            double number = number_at(type, one, i / LENGTH * PITCH + i % LENGTH);
            assert_true(number >= last);
            last = number;
        }
        free(one);
        free(other);
    }
}

static void signs_keep_magnitudes_and_ties_are_few(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 8; seed++) {
        float plain[COUNT], tied[COUNT];
        for (size_t i = 0; i < COUNT; i++)
            plain[i] = tied[i] = (float)i + 1;
        input_add_signs(TYPE_F32, INPUTS_SIGNED, seed, "x", plain, sizeof plain);
        input_add_signs(TYPE_F32, INPUTS_WITH_TIES, seed, "x", tied, sizeof tied);
        size_t negatives = 0, zeros = 0, repeats = 0;
        for (size_t i = 0; i < COUNT; i++) {
            assert_true(fabsf(plain[i]) == (float)i + 1);
            negatives += plain[i] < 0;
            zeros += tied[i] == 0;
            repeats += i > 0 && tied[i] == tied[i - 1];
        }
        if (seed % 4 == 0) {
            assert_int_equal(negatives, COUNT);
            assert_int_equal(zeros, 0);
        } else {
            assert_in_range(negatives, COUNT / 2, 3 * COUNT / 4);
            assert_in_range(zeros, 1, COUNT / 20);
            assert_in_range(repeats, 1, COUNT / 20);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slack_covers_cancellation_whatever_outliers_there_are),
        cmocka_unit_test(slack_follows_a_decaying_tail),
        cmocka_unit_test(the_rms_neither_overflows_nor_underflows),
        cmocka_unit_test(spread_only_raises_slack_and_only_so_far),
        cmocka_unit_test(unstable_elements_are_excused_only_when_rare),
        cmocka_unit_test(any_order_of_every_type_sorts_to_the_same),
        cmocka_unit_test(signs_keep_magnitudes_and_ties_are_few),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
