/* The gate's statistics, on seeded times with noise and interruptions. */
#include "base/rng.h"
#include "tuner/bench/slowdown.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static double noisy(rng *random, double ms, double noise) {
    double interruption = rng_below(random, 20) == 0 ? 3 : 1;
    return ms * (1 + noise * rng_unit(random)) * interruption;
}

/* Of 1,000 gates with a limit of 5%. */
static int count_failures(double factor, double noise) {
    rng random = {1};
    int failures = 0;
    for (int gate = 0; gate < 1000; gate++) {
        pairs timed = {0};
        do {
            timed.before_ms[timed.count] = noisy(&random, 1, noise);
            timed.after_ms[timed.count++] = noisy(&random, factor, noise);
        } while (timed.count < LEAST_PAIRS ||
                 (timed.count < MOST_PAIRS && !slowdown_is_settled(slowdown_of(&timed), 0.05)));
        slowdown found = slowdown_of(&timed);
        assert_true(found.least <= found.median && found.median <= found.greatest);
        failures += found.least > 0.05;
    }
    return failures;
}

static void noise_seldom_fails_a_gate(void **state) {
    (void)state;
    assert_int_equal(count_failures(1, 0.03), 0);
    assert_in_range(count_failures(1, 0.5), 0, 25);
}

static void a_slowdown_shows_through_interruptions(void **state) {
    (void)state;
    assert_in_range(count_failures(1.1, 0.03), 995, 1000);
    assert_in_range(count_failures(2, 0.5), 995, 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(noise_seldom_fails_a_gate),
                                       cmocka_unit_test(a_slowdown_shows_through_interruptions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
