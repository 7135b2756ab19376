#include "tuner/search/regression.h"
#include "tuner/search/search.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { VALUES = 8, MOST_PARAMETERS = 12, MOST_LISTED = 4096, MOST_PENDING = 32 };
static const double NUMBERS[VALUES] = {8, 1, 2, 3, 4, 6, 12, 16};

/* Every combination of VALUES values whose first two indices differ. */
typedef struct grid {
    search_domain domain;
    search_parameter parameters[MOST_PARAMETERS];
    value_index listed[MOST_LISTED * 4];
    uint64_t walked, size;
} grid;

static bool allows(void *context, const value_index *config) {
    (void)context;
    return config[0] != config[1];
}

static void decode(const grid *g, uint64_t index, value_index *config) {
    for (size_t p = 0; p < g->domain.parameter_count; p++, index /= VALUES)
        config[p] = index % VALUES;
}

static uint64_t encode(const grid *g, const value_index *config) {
    uint64_t index = 0;
    for (size_t p = g->domain.parameter_count; p-- > 0;)
        index = index * VALUES + config[p];
    return index;
}

static bool sample(void *context, rng *random, value_index *config) {
    decode(context, rng_next(random), config);
    while (!allows(context, config))
        decode(context, rng_next(random), config);
    return true;
}

static bool next(void *context, value_index *config) {
    grid *g = context;
    while (g->walked < g->size) {
        decode(g, g->walked++, config);
        if (allows(g, config))
            return true;
    }
    return false;
}

static const search_domain *grid_init(grid *g, size_t parameter_count, bool listed) {
    *g = (grid){.domain = {.parameter_count = parameter_count,
                           .parameters = g->parameters,
                           .context = g,
                           .allows = allows,
                           .sample = sample,
                           .next = next},
                .size = UINT64_C(1) << (3 * parameter_count)};
    for (size_t p = 0; p < parameter_count; p++)
        g->parameters[p] = (search_parameter){VALUES, NUMBERS};
    for (value_index config[MOST_PARAMETERS] = {0}; listed && next(g, config);)
        memcpy(g->listed + g->domain.listed_count++ * parameter_count, config,
               parameter_count * sizeof *config);
    g->domain.listed = listed ? g->listed : NULL;
    return &g->domain;
}

/* 1 at best. Only the first four parameters matter, and the best has values that are not round. */
static double bowl(const value_index *config) {
    static const double best[] = {6, 2, 12, 4};
    double time = 1;
    for (size_t p = 0; p < COUNT_OF(best); p++)
        time += 0.3 * fabs(log2(NUMBERS[config[p]] / best[p]));
    return time;
}

static search_outcome plain(const value_index *config) {
    return (search_outcome){bowl(config), 0};
}

typedef struct search_summary {
    double best;
    size_t trials, failures, slow_compiles;
    uint64_t checksum;
} search_summary;

/* Keeps `pending` outstanding and answers them in random order. With no count, until converged. */
static search_summary run(const search_domain *domain, search_params params, size_t trials,
                          size_t pending, search_outcome (*measure)(const value_index *)) {
    search *s = search_create(domain, &params);
    value_index queue[MOST_PENDING][MOST_PARAMETERS] = {{0}};
    search_summary seen = {.best = INFINITY};
    rng random = {params.seed};
    for (size_t i = 0; i < pending; i++)
        assert_true(search_ask(s, queue[i]));
    for (; trials ? seen.trials < trials : !search_converged(s, 0); seen.trials++) {
        value_index *config = queue[rng_below(&random, pending)];
        assert_true(allows(NULL, config));
        search_outcome outcome = measure(config);
        search_tell(s, config, outcome);
        seen.best = fmin(seen.best, outcome.time);
        seen.failures += isnan(outcome.time) ? 1 : 0;
        seen.slow_compiles += outcome.compile_ms > 1000;
        seen.checksum = 31 * seen.checksum + encode(domain->context, config);
        assert_true(search_ask(s, config));
    }
    search_destroy(s);
    return seen;
}

static void check_covers_once(search_strategy strategy, bool listed) {
    grid g;
    search *s = search_create(grid_init(&g, 3, listed), &(search_params){.strategy = strategy});
    bool seen[VALUES * VALUES * VALUES] = {false};
    value_index config[MOST_PARAMETERS] = {0, 1, 2}, outside[MOST_PARAMETERS] = {3, 3, 3};
    assert_true(search_claim(s, config));
    assert_false(search_claim(s, config));
    seen[encode(&g, config)] = true;
    search_tell(s, outside, (search_outcome){0.5, 0});
    size_t count = 1;
    for (; search_ask(s, config); count++) {
        assert_true(allows(NULL, config));
        assert_false(seen[encode(&g, config)]);
        seen[encode(&g, config)] = true;
        if (count % 3) /* the rest stay outstanding */
            search_tell(s, config, (search_outcome){count % 5 ? bowl(config) : NAN, 0});
    }
    assert_int_equal(count, VALUES * (VALUES - 1) * VALUES);
    assert_false(search_ask(s, config));
    search_destroy(s);
}

static void every_strategy_covers_the_domain_once(void **state) {
    (void)state;
    for (search_strategy strategy = 0; strategy < SEARCH_STRATEGY_COUNT; strategy++)
        for (int listed = 0; listed < 2; listed++)
            check_covers_once(strategy, listed);
}

static bool always(void *context, const value_index *config) {
    (void)context, (void)config;
    return true;
}

static void domains_of_one_or_none_end(void **state) {
    (void)state;
    value_index config[1] = {0};
    for (size_t count = 0; count < 2; count++) {
        search_domain domain = {.listed = config, .listed_count = count, .allows = always};
        search *s = search_create(&domain, &(search_params){0});
        assert_int_equal(search_ask(s, config), count);
        assert_false(search_ask(s, config));
        search_destroy(s);
    }
}

static void the_seed_decides(void **state) {
    (void)state;
    grid g;
    grid_init(&g, 4, true);
    uint64_t first = run(&g.domain, (search_params){.seed = 1}, 30, 4, plain).checksum;
    assert_true(first == run(&g.domain, (search_params){.seed = 1}, 30, 4, plain).checksum);
    assert_true(first != run(&g.domain, (search_params){.seed = 2}, 30, 4, plain).checksum);
}

static void auto_finds_one_in_thousands(void **state) {
    (void)state;
    grid g;
    search_params params = {.seed = 1};
    assert_true(run(grid_init(&g, 4, true), params, 60, 1, plain).best == 1);
    assert_true(run(grid_init(&g, 4, true), params, 150, MOST_PENDING, plain).best == 1);
    assert_true(run(grid_init(&g, MOST_PARAMETERS, false), params, 400, 16, plain).best == 1);
}

static search_outcome with_traps(const value_index *config) {
    return (search_outcome){config[4] < VALUES / 2 ? NAN : bowl(config),
                            config[5] < VALUES / 2 ? 5000 : 50};
}

static void auto_avoids_failures_and_slow_compiles(void **state) {
    (void)state;
    grid g;
    search_summary seen = run(grid_init(&g, 8, false), (search_params){0}, 300, 1, with_traps);
    assert_true(seen.best == 1);
    assert_in_range(seen.failures, 0, 300 / 4); /* at random, half */
    assert_in_range(seen.slow_compiles, 0, 300 / 3);
}

static search_prior prior_of(const grid *g, double *times, double exponent) {
    for (size_t i = 0; i < g->domain.listed_count; i++)
        times[i] = pow(bowl(g->listed + 4 * i), exponent);
    return (search_prior){g->listed, times, g->domain.listed_count, false};
}

static void good_priors_help_and_bad_ones_cost_little(void **state) {
    (void)state;
    grid g;
    double times[MOST_LISTED];
    grid_init(&g, 4, true);
    search_prior known = prior_of(&g, times, 2);
    search_params params = {.priors = &known, .prior_count = 1};
    assert_true(run(&g.domain, params, 1, 1, plain).best == 1);
    known = prior_of(&g, times, -1);
    assert_true(run(&g.domain, params, 80, 1, plain).best == 1);
}

static void this_devices_best_come_first(void **state) {
    (void)state;
    grid g;
    const value_index near[] = {1, 2, 3, 4, /* invalid: */ 5, 5, 5, 5, 2, 3, 4, 5, 3, 4, 5, 6};
    const value_index far[] = {7, 6, 5, 4};
    search_prior priors[] = {{far, (double[]){1}, 1, false},
                             {near, (double[]){3, 1, 2, NAN}, 4, true}};
    search *s =
        search_create(grid_init(&g, 4, true), &(search_params){.priors = priors, .prior_count = 2});
    const value_index *expected[] = {near + 8, near, far};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        value_index config[4];
        assert_true(search_ask(s, config));
        assert_memory_equal(config, expected[i], sizeof config);
    }
    search_destroy(s);
}

static void partial_and_empty_priors_are_used_where_they_can_be(void **state) {
    (void)state;
    grid g;
    const value_index partial[] = {5, 2, 6, NO_VALUE, 0, 1, 1, NO_VALUE};
    const value_index foreign[] = {NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE};
    search_prior priors[] = {{NULL, NULL, 0, true},
                             {foreign, (double[]){1}, 1, true},
                             {partial, (double[]){NAN, NAN}, 2, true},
                             {partial, (double[]){1, 9}, 2, false}};
    search_params params = {.priors = priors, .prior_count = COUNT_OF(priors)};
    assert_true(run(grid_init(&g, 4, true), params, 1, 1, plain).best <= 1.6 + 1e-9);
    assert_true(run(&g.domain, params, 60, 1, plain).best == 1);
}

static void auto_stops_once_it_has_the_best(void **state) {
    (void)state;
    grid g;
    search_summary seen = run(grid_init(&g, 4, true), (search_params){0}, 0, 16, plain);
    assert_true(seen.best == 1);
    assert_in_range(seen.trials, 200, 1000);
}

static void a_resumed_search_looks_again_before_it_stops(void **state) {
    (void)state;
    grid g;
    search *s = search_create(grid_init(&g, 4, true), &(search_params){0});
    search_tell(s, (value_index[]){5, 2, 6, 4}, (search_outcome){1, 0});
    for (size_t i = 0; i < 2000; i++)
        search_tell(s, g.listed + 4 * i, plain(g.listed + 4 * i));
    size_t trials = 0;
    for (value_index config[4]; !search_converged(s, 0) && search_ask(s, config); trials++)
        search_tell(s, config, plain(config));
    assert_in_range(trials, 50, 250);
    assert_false(search_converged(s, MOST_LISTED));
    search_destroy(s);
}

static void the_process_interpolates_and_inverts(void **state) {
    (void)state;
    enum { SEEN = 20, ALL = 300 };
    grid g;
    arena memory = {0};
    feature_set set;
    features_init(&set, grid_init(&g, 4, true), &memory);
    points all = {0};
    points_reset(&all, &set, ALL);
    for (size_t i = 0; i < ALL; i++)
        points_add(&all, &set, g.listed + 4 * (i * 997 % g.domain.listed_count));
    regression process = {0};
    regression_reset(&process, &set, &all, SEEN - 1, SEEN);
    regression_observe(&process, SEEN - 1);

    float results[SEEN], weights[SEEN], means[ALL], precision[SEEN * SEEN], row[SEEN];
    for (size_t i = 0; i < SEEN; i++)
        results[i] = sinf((float)i);
    regression_surprises(&process, NULL, results, weights);
    regression_means(&process, NULL, weights, means);
    regression_weights(&process, weights);
    regression_precision(&process, precision);
    for (size_t i = 0; i < ALL; i++) {
        covariance_decaying(&set, &all, i, &all, 0, SEEN, row);
        covariance_add_lines(&set, &all, i, &all, 0, SEEN, row);
        float mean = 0, weight = 0;
        for (size_t j = 0; j < SEEN; j++) {
            mean += row[j] * weights[j];
            weight += precision[i % SEEN * SEEN + j] * results[j];
        }
        assert_float_equal(mean, means[i], 1e-3);
        assert_float_equal(weight, weights[i % SEEN], 1e-3);
        if (i < SEEN)
            assert_float_equal(mean + set.noise * weight, results[i], 1e-3);
    }
    regression_free(&process);
    free(all.columns);
    arena_free(&memory);
}

static bool allows_all(void *context, const value_index *config) {
    (void)context, (void)config;
    return true;
}

static bool prefers_middle_value(void *context, const value_index *config) {
    (void)context;
    return config[0] == 1;
}

static void what_the_domain_prefers_comes_first_and_the_rest_follows(void **state) {
    (void)state;
    static const double numbers[] = {1, 2, 3};
    const search_parameter parameters[] = {{3, numbers}, {3, numbers}};
    value_index listed[9][2], config[MAX_PARAMETERS];
    for (size_t i = 0; i < COUNT_OF(listed); i++) {
        listed[i][0] = (value_index)(i / 3);
        listed[i][1] = (value_index)(i % 3);
    }
    search_domain domain = {.parameter_count = 2,
                            .parameters = parameters,
                            .listed = *listed,
                            .listed_count = 9,
                            .allows = allows_all,
                            .prefers = prefers_middle_value};
    search *s = search_create(&domain, &(search_params){.strategy = SEARCH_AUTO});
    assert_true(search_claim(s, listed[4]));
    for (int asked = 0; asked < 8; asked++) {
        assert_true(search_ask(s, config));
        assert_int_equal(config[0] == 1, asked < 2);
        search_tell(s, config, (search_outcome){1 + config[1], 0});
    }
    assert_false(search_ask(s, config));
    search_destroy(s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_strategy_covers_the_domain_once),
        cmocka_unit_test(domains_of_one_or_none_end),
        cmocka_unit_test(the_seed_decides),
        cmocka_unit_test(what_the_domain_prefers_comes_first_and_the_rest_follows),
        cmocka_unit_test(auto_finds_one_in_thousands),
        cmocka_unit_test(auto_avoids_failures_and_slow_compiles),
        cmocka_unit_test(good_priors_help_and_bad_ones_cost_little),
        cmocka_unit_test(this_devices_best_come_first),
        cmocka_unit_test(partial_and_empty_priors_are_used_where_they_can_be),
        cmocka_unit_test(auto_stops_once_it_has_the_best),
        cmocka_unit_test(a_resumed_search_looks_again_before_it_stops),
        cmocka_unit_test(the_process_interpolates_and_inverts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
