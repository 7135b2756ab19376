/* The tuning loop's policies, on a virtual clock: no assertion here depends on real time. */
#include "tests/unit/virtual_tune.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#undef fail /* cmocka has its own */
#include <cmocka.h>

enum { CONFIGURATIONS = VIRTUAL_VALUES * VIRTUAL_VALUES };

#define assert_contains(words, part)                                                               \
    assert_string_equal(strstr(words, part) ? (part) : (words), part)

static void assert_winner(const outcome *out, int a, int b) {
    const tune_result *result = &out->goals[0].result;
    assert_true(result->has_winner);
    assert_int_equal(result->winner[0], a);
    assert_int_equal(result->winner[1], b);
}

/* What docs/commands.md allows a run to take. */
static double allowed_s(double budget_s) {
    return budget_s + fmax(2, 0.1 * budget_s);
}

static void start_again(void **state) {
    assert_false(virtual_tear_down(state) || virtual_set_up(state));
}

static void the_quickest_wins_with_its_evidence(void **state) {
    (void)state;
    const outcome *out = virtual_tune((scenario){.budget_s = 600, .compile_s = 0.1});
    const tune_result *result = &out->goals[0].result;
    assert_winner(out, 13, 6);
    assert_true(result->confirmed);
    assert_contains(result->verified_range, "{\"n\":[1,");
    assert_int_equal(result->stop, STOP_EXHAUSTED);
    assert_int_equal(virtual_count_trials("status = 'ok'"), CONFIGURATIONS);

    out = virtual_tune((scenario){.budget_s = 600, .compile_s = 0.1});
    assert_winner(out, 13, 6);
    assert_int_equal(out->builds, 0);
    assert_int_equal(out->goals[0].result.reused, CONFIGURATIONS);
}

static void a_slow_compiler_is_kept_busy(void **state) {
    (void)state;
    const scenario slow = {.budget_s = 300, .compile_s = 20, .jobs = 8};
    const outcome *out = virtual_tune(slow);
    assert_true(out->goals[0].result.confirmed);
    assert_true(out->compiling_s > 0.9 * slow.budget_s * (double)slow.jobs);
    assert_true(out->ended_at < allowed_s(slow.budget_s));
}

static void a_compiler_slower_than_the_budget_is_named_as_the_budget(void **state) {
    (void)state;
    const outcome *out = virtual_tune((scenario){.budget_s = 5, .compile_s = 30});
    assert_contains(out->goals[0].result.error.message, "the budget ended before the first trial");
    assert_true(out->ended_at < allowed_s(5));
    assert_int_equal(virtual_count_trials("1"), 0);
}

static void with_no_budget_given_a_slow_compiler_is_waited_for(void **state) {
    (void)state;
    const outcome *out =
        virtual_tune((scenario){.budget_s = 5, .budget_is_soft = true, .compile_s = 30});
    assert_true(out->goals[0].result.has_winner && out->goals[0].result.confirmed);
}

/* ---- A device that changes ---- */

static void slow_down_after_4_s(const situation *at, measurement *m) {
    m->time_ms *= at->now > 4 ? 1.5 : 1;
}

static void after_drift_recent_trials_are_measured_again(void **state) {
    (void)state;
    const outcome *out = virtual_tune((scenario){.behave = slow_down_after_4_s,
                                                 .budget_s = 60,
                                                 .compile_s = 0.1,
                                                 .strategy = SEARCH_EXHAUSTIVE});
    assert_contains(out->notes, "speed has drifted");
    assert_winner(out, 13, 6);
    assert_float_equal(out->goals[0].result.time_ms, 1.5, 1e-6);
    assert_int_equal(virtual_count_trials("doubted"), 0);
}

static void doubt_outlasts_the_run(void **state) {
    (void)state;
    scenario drifting = {
        .behave = slow_down_after_4_s, .budget_s = 60, .compile_s = 0.4, .cancel_at = 7};
    assert_contains(virtual_tune(drifting)->notes, "speed has drifted");
    assert_true(virtual_count_trials("doubted") > 0);
    virtual_tune((scenario){.budget_s = 60, .compile_s = 0.4});
    assert_int_equal(virtual_count_trials("doubted"), 0);
}

static void die_after_2_s(const situation *at, measurement *m) {
    m->status = at->now > 2 ? TRIAL_LAUNCH_ERROR : TRIAL_OK;
}

static void a_dying_device_is_not_blamed_on_configurations(void **state) {
    (void)state;
    const outcome *out = virtual_tune(
        (scenario){.behave = die_after_2_s, .budget_s = 60, .compile_s = 0.1, .problems = 2});
    assert_int_equal(out->error.code, KERF_DEVICE_LOST);
    assert_true(out->ended_at < 4);
    assert_int_equal(out->goals[1].result.stop, STOP_NOT_STARTED);
    assert_int_equal(virtual_count_trials("status != 'ok'"), 0);
    assert_true(virtual_count_trials("status = 'ok'") > 20);
    assert_winner(virtual_tune((scenario){.budget_s = 60, .compile_s = 0.1}), 13, 6);
}

static void crash_when_a_is_odd(const situation *at, measurement *m) {
    m->status = at->a % 2 ? TRIAL_CRASHED : TRIAL_OK;
}

static void failures_on_a_sound_device_are_the_configurations_own(void **state) {
    (void)state;
    const outcome *out = virtual_tune((scenario){.behave = crash_when_a_is_odd,
                                                 .budget_s = 60,
                                                 .compile_s = 0.01,
                                                 .strategy = SEARCH_EXHAUSTIVE});
    assert_int_equal(out->error.code, KERF_OK);
    assert_int_equal(virtual_count_trials("status = 'crashed'"), CONFIGURATIONS / 2);
    assert_int_equal(out->goals[0].result.winner[0] % 2, 0);
}

static void fill_the_disk_after_1_s(const situation *at, measurement *m) {
    m->transient = at->now > 1;
    m->status = m->transient ? TRIAL_COMPILE_ERROR : TRIAL_OK;
}

static void the_surroundings_leave_no_verdict(void **state) {
    (void)state;
    const outcome *out = virtual_tune(
        (scenario){.behave = fill_the_disk_after_1_s, .budget_s = 60, .compile_s = 0.1});
    assert_contains(out->goals[0].result.error.message, "once that is mended");
    assert_int_equal(virtual_count_trials("status != 'ok'"), 0);
}

/* ---- Ties ---- */

static void take_the_same_time_within_noise(const situation *at, measurement *m) {
    m->time_ms = 1 + 0.002 * sin(1e3 * at->now + at->a + 31 * at->b);
    m->spread_ms = 0.02;
}

static void among_equals_the_default_wins_every_time(void **state) {
    for (uint64_t seed = 0; seed < 4; seed++) {
        const outcome *out = virtual_tune((scenario){.behave = take_the_same_time_within_noise,
                                                     .budget_s = 4,
                                                     .compile_s = 0.1,
                                                     .seed = seed});
        assert_winner(out, 0, 0);
        assert_true(out->goals[0].result.ties > 0);
        start_again(state);
    }
}

static void tie_all_but_the_default(const situation *at, measurement *m) {
    take_the_same_time_within_noise(at, m);
    m->time_ms *= at->a || at->b ? 1 : 2;
}

static void a_winner_stays_through_later_ties(void **state) {
    (void)state;
    scenario more = {.behave = tie_all_but_the_default, .budget_s = 60, .trial_limit = 30};
    tune_result first = virtual_tune(more)->goals[0].result;
    assert_false(first.ties_with_default);
    for (more.seed = 1; more.seed < 4; more.seed++)
        assert_winner(virtual_tune(more), first.winner[0], first.winner[1]);
}

/* ---- Evidence ---- */

static void be_wrong_on_signed_inputs_when_quick(const situation *at, measurement *m) {
    m->status = at->signed_inputs && at->a >= 13 && at->a <= 14 ? TRIAL_WRONG : TRIAL_OK;
}

static void a_winner_that_fails_its_checks_gives_way(void **state) {
    (void)state;
    const outcome *out = virtual_tune((scenario){.behave = be_wrong_on_signed_inputs_when_quick,
                                                 .budget_s = 60,
                                                 .strategy = SEARCH_EXHAUSTIVE});
    assert_winner(out, 12, 6);
    assert_true(out->goals[0].result.confirmed);
    assert_true(out->vetoes > 0);
}

static void drop_the_tail_when_quickest(const situation *at, measurement *m) {
    m->status = at->n % 64 && at->a == 13 && at->b == 6 ? TRIAL_WRONG : TRIAL_OK;
}

static void a_winner_that_fails_at_another_size_has_no_range(void **state) {
    (void)state;
    const outcome *out = virtual_tune((scenario){
        .behave = drop_the_tail_when_quickest, .budget_s = 60, .strategy = SEARCH_EXHAUSTIVE});
    assert_winner(out, 13, 6);
    assert_int_equal(out->goals[0].result.reach, DB_REACH_EXACT_SIZE);
    assert_string_equal(out->goals[0].result.verified_range, "");
    assert_int_equal(virtual_count_trials("verified_range != ''"), 1);
}

/* The quickest drops its tail, and the next is wrong on negative inputs alone. */
static void fail_in_two_ways(const situation *at, measurement *m) {
    drop_the_tail_when_quickest(at, m);
    if (at->b == 6 && abs(at->a - 13) == 1 && at->negative_inputs)
        m->status = TRIAL_WRONG;
}

static void one_that_was_checked_only_in_part_is_not_confirmed(void **state) {
    (void)state;
    virtual_tune(
        (scenario){.behave = fail_in_two_ways, .budget_s = 60, .strategy = SEARCH_EXHAUSTIVE});
    assert_int_equal(virtual_count_trials("confirmed AND config LIKE '%\"A\":12,\"B\":6}'"), 0);
    assert_int_equal(virtual_count_trials("confirmed"), 2);
}

/* ---- The budget ---- */

static void take_a_tenth_of_a_second(const situation *at, measurement *m) {
    m->time_ms = 100 * virtual_bowl_ms(at->a, at->b, at->n);
}

/* The shortest end while compiling, the next in the set-up, and so on up to the last checks. */
static void a_budget_may_end_in_any_phase(void **state) {
    size_t without_winner = 0, unconfirmed = 0, confirmed = 0;
    for (int i = 0; i < 24; i++) {
        double budget_s = 0.1 * pow(1.3, i);
        const outcome *out = virtual_tune((scenario){.behave = take_a_tenth_of_a_second,
                                                     .budget_s = budget_s,
                                                     .compile_s = 1.5,
                                                     .setup_s = 1.2});
        const tune_result *result = &out->goals[0].result;
        assert_true(out->ended_at < allowed_s(budget_s));
        assert_int_equal(virtual_count_trials("1"), new_trials(result));
        assert_int_equal(virtual_count_trials("status != 'ok'"), 0);
        if (!result->has_winner) {
            assert_contains(result->error.message, "`budget`");
            without_winner++;
        } else if (!result->confirmed) {
            assert_true(*result->unchecked);
            assert_string_equal(result->verified_range, "");
            unconfirmed++;
        } else {
            confirmed++;
        }
        start_again(state);
    }
    assert_true(without_winner && unconfirmed && confirmed);
}

static void cancelling_ends_any_phase_at_once_and_loses_nothing(void **state) {
    for (int i = 1; i <= 16; i++) {
        scenario cancelled = {.budget_s = 4, .compile_s = 0.3, .setup_s = 0.1};
        cancelled.cancel_at = i < 8 ? 0.1 * i : 3 + 0.08 * (i - 8);
        const outcome *out = virtual_tune(cancelled);
        assert_int_equal(out->goals[0].result.stop, STOP_INTERRUPTED);
        assert_true(out->ended_at < cancelled.cancel_at + 0.1);
        assert_int_equal(virtual_count_trials("1"), new_trials(&out->goals[0].result));
        start_again(state);
    }
}

static void take_a_second(const situation *at, measurement *m) {
    m->time_ms = 1000 * virtual_bowl_ms(13, 6, at->n);
}

static void a_slow_kernel_alone_is_not_run_on_and_on(void **state) {
    (void)state;
    const outcome *out =
        virtual_tune((scenario){.behave = take_a_second, .budget_s = 600, .trial_limit = 1});
    assert_true(out->goals[0].result.confirmed);
    assert_true(out->ended_at < 15);
}

static void several_problems_share_one_budget(void **state) {
    (void)state;
    const outcome *out =
        virtual_tune((scenario){.budget_s = 40, .compile_s = 0.5, .setup_s = 0.02, .problems = 4});
    assert_true(out->ended_at < allowed_s(40));
    assert_true(out->turns > 4);
    for (size_t i = 0; i < 4; i++) {
        const tune_result *result = &out->goals[i].result;
        assert_true(result->confirmed);
        assert_true(result->spent.total > 4);
        assert_true(result->time_ms < 0.8 * result->default_ms);
    }
}

static void fail_to_compile(const situation *at, measurement *m) {
    m->status = at->tuned_n == 1048576 ? TRIAL_COMPILE_ERROR : TRIAL_OK;
}

static void a_hopeless_problem_leaves_its_time_to_the_rest(void **state) {
    (void)state;
    const outcome *out = virtual_tune(
        (scenario){.behave = fail_to_compile, .budget_s = 20, .compile_s = 0.5, .problems = 2});
    assert_int_equal(out->goals[0].result.error.code, KERF_COMPILE_FAILED);
    assert_true(out->goals[1].result.confirmed);
    assert_true(out->goals[1].result.spent.total > 2 * out->goals[0].result.spent.total);
}

static void a_problem_whose_setup_fills_its_turn_is_still_searched(void **state) {
    (void)state;
    const outcome *out = virtual_tune((scenario){.budget_s = 4, .compile_s = 0.01, .setup_s = 3.5});
    assert_true(new_trials(&out->goals[0].result) > 50);
}

static void odd_suits_large_sizes(const situation *at, measurement *m) {
    m->time_ms *= (at->n > 1500000) == at->a % 2 ? 1 : 2;
}

/* Only a survey races at another size than the tuned one. */
static void odd_is_wrong_in_a_survey(const situation *at, measurement *m) {
    odd_suits_large_sizes(at, m);
    if (at->a % 2 && at->n % 8 == 3 && at->mode == MEASURE_RACE)
        m->status = TRIAL_WRONG;
}

/* Each of the two searched sizes has a winner of its own, which is slow at any other. */
static void winners_suit_only_their_own_size(const situation *at, measurement *m) {
    int suited = at->a == 13 && at->b == 6 ? 1 : at->a == 12 && at->b == 6 ? 2 : 0;
    if (suited)
        m->time_ms *= at->n == suited * INT64_C(1048576) ? 0.8 : 1.5;
}

static void runners_up_fail_on_signed_inputs(const situation *at, measurement *m) {
    winners_suit_only_their_own_size(at, m);
    if (at->signed_inputs && !(at->b == 6 && (at->a == 12 || at->a == 13)))
        m->status = TRIAL_WRONG;
}

static const size_range RANGE = {{500000}, {4000000}};

static void a_range_ends_with_a_rule_within_its_budget(void **state) {
    (void)state;
    const outcome *out = virtual_tune((scenario){.behave = odd_suits_large_sizes,
                                                 .budget_s = 20,
                                                 .compile_s = 0.5,
                                                 .problems = 2,
                                                 .range = &RANGE});
    assert_true(out->ended_at < 20.5);
    assert_int_equal(out->rule.node_count, 3);
    assert_in_range(out->rule.nodes->number, 1400000, 1600000);
}

static void a_failure_in_the_survey_is_a_veto_and_leaves_the_rule(void **state) {
    (void)state;
    const outcome *out = virtual_tune((scenario){.behave = odd_is_wrong_in_a_survey,
                                                 .trial_limit = 100,
                                                 .budget_s = 20,
                                                 .compile_s = 0.5,
                                                 .problems = 2,
                                                 .range = &RANGE});
    assert_int_equal(out->vetoes, 1);
    assert_int_equal(out->rule.node_count, 1);
    assert_int_equal(out->rule.nodes->number, 0);
}

static const outcome *tune_range_at_length(void (*behave)(const situation *, measurement *)) {
    return virtual_tune((scenario){
        .behave = behave, .budget_s = 60, .compile_s = 0.2, .problems = 2, .range = &RANGE});
}

static void a_runner_up_that_suits_more_sizes_is_checked_and_chosen(void **state) {
    (void)state;
    const outcome *out = tune_range_at_length(winners_suit_only_their_own_size);
    assert_true(out->ended_at < 60.5);
    assert_int_equal(out->rule.choice_count, 3);
    assert_int_equal(out->rule.node_count, 1);
    assert_int_equal(out->rule.nodes->number, 2);
    assert_int_equal(virtual_count_trials("verified_range != '' AND config ->> 'A' = 14"), 1);
}

static void a_runner_up_that_fails_its_checks_is_not_chosen(void **state) {
    (void)state;
    const outcome *out = tune_range_at_length(runners_up_fail_on_signed_inputs);
    assert_true(out->vetoes > 0);
    assert_int_equal(out->rule.choice_count, 2);
}

#define virtual_test(name) cmocka_unit_test_setup_teardown(name, virtual_set_up, virtual_tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        virtual_test(a_problem_whose_setup_fills_its_turn_is_still_searched),
        virtual_test(a_range_ends_with_a_rule_within_its_budget),
        virtual_test(a_runner_up_that_suits_more_sizes_is_checked_and_chosen),
        virtual_test(a_runner_up_that_fails_its_checks_is_not_chosen),
        virtual_test(a_failure_in_the_survey_is_a_veto_and_leaves_the_rule),
        virtual_test(the_quickest_wins_with_its_evidence),
        virtual_test(a_slow_compiler_is_kept_busy),
        virtual_test(a_compiler_slower_than_the_budget_is_named_as_the_budget),
        virtual_test(with_no_budget_given_a_slow_compiler_is_waited_for),
        virtual_test(after_drift_recent_trials_are_measured_again),
        virtual_test(doubt_outlasts_the_run),
        virtual_test(a_dying_device_is_not_blamed_on_configurations),
        virtual_test(failures_on_a_sound_device_are_the_configurations_own),
        virtual_test(the_surroundings_leave_no_verdict),
        virtual_test(among_equals_the_default_wins_every_time),
        virtual_test(a_winner_stays_through_later_ties),
        virtual_test(a_winner_that_fails_its_checks_gives_way),
        virtual_test(a_winner_that_fails_at_another_size_has_no_range),
        virtual_test(one_that_was_checked_only_in_part_is_not_confirmed),
        virtual_test(a_budget_may_end_in_any_phase),
        virtual_test(cancelling_ends_any_phase_at_once_and_loses_nothing),
        virtual_test(a_slow_kernel_alone_is_not_run_on_and_on),
        virtual_test(several_problems_share_one_budget),
        virtual_test(a_hopeless_problem_leaves_its_time_to_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
