/* Runs a winner's checks one after another, and the checkers beside them. */
#include "tuner/tune/evidence.h"

#include "tuner/tune/probes.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

enum { RUNS_AT_OWN_SIZE = 60, RUNS_AT_SMALL_SIZE = 3, RUNS_AT_LARGE_SIZE = 8, RUNS_REPEATED = 200 };
enum { MOST_REFERENCE_CRASHES = 2 }; /* each costs a new worker */

static void add_item(text *list, const char *format, ...) PRINTF_LIKE(2);
static void add_item(text *list, const char *format, ...) {
    char item[300];
    va_list args;
    va_start(args, format);
    vsnprintf(item, sizeof item, format, args);
    va_end(args);
    if (!strstr(text_string(list), item))
        text_printf(list, "%s%s", list->length ? "; " : "", item);
}

static void add_size(evidence *v, size_list *list, const problem *p) {
    turn *t = v->turn;
    int64_t lengths[MAX_SIZES] = {0};
    for (size_t i = 0; i < t->space->sizes.count; i++)
        lengths[i] = problem_size(p, i);
    for (size_t i = 0; i < list->count; i++)
        if (memcmp(list->items[i], lengths, sizeof lengths) == 0)
            return;
    void *items = turn_check(t, arena_grow(&t->memory, list->items, list->count, sizeof lengths));
    if (!items)
        return;
    list->items = items;
    memcpy(list->items[list->count++], lengths, sizeof lengths);
}

static bool is_own_size(const evidence *v, const test_case *c) {
    return same_sizes(&c->problem, &v->turn->goal->problem);
}

bool evidence_has_failure(const evidence *v) {
    return v->failed_here || v->failed.count;
}

static measurement locate_failure(const evidence *v, const test_case *on, const measurement *m) {
    text where = {0};
    if (!is_own_size(v, on)) {
        text_add(&where, "at ");
        problem_describe(&on->problem, &where);
    }
    if (on->seed && (on->signed_inputs || !where.length))
        text_printf(&where, "%son %s inputs", where.length ? " " : "",
                    on->signed_inputs ? "signed" : "other");
    measurement located = measurement_failure(m->status, "%s%s%s", text_string(&where),
                                              where.length ? ": " : "", m->message);
    located.usage = m->usage;
    text_free(&where);
    return located;
}

/* No size escapes a race, nor a failure that followed passes under the same conditions. The second
 * run is the first with other guards, so a stray access at this size alone can wait until then. */
static void take_failure(evidence *v, const test_case *on, run_checker checker,
                         const measurement *m) {
    measurement located = locate_failure(v, on, m);
    bool is_here = is_own_size(v, on) || checker == CHECKER_RACES || m->samples > 2;
    turn_act(v->turn, (action){.kind = ACTION_VETO, .veto = {v->config, on, checker, &located}});
    if (!evidence_has_failure(v) || (is_here && !v->failed_here))
        v->failure = located;
    v->failed_here |= is_here;
    if (!is_here)
        add_size(v, &v->failed, &on->problem);
    if (!is_here && !checker)
        *v->trap = (trap){true, *on};
}

static bool has_seen_enough(const evidence *v) {
    return v->failed_here || turn_is_ending(v->turn) ||
           (v->failed.count && v->only_for_other_sizes);
}

/* ---- Checkers ---- */

static void run_checker_on(evidence *v, run_checker checker, const test_case *on) {
    run_order order = {.device = CHECKER_DEVICE, .checker = checker, .on = on};
    v->checker = checker;
    v->checker_on = *on;
    v->checker_ticket = turn_run_one(
        v->turn, order, (measure_request){.mode = MEASURE_VERIFY, .runs = 1}, v->config);
}

static const char *checker_subject(run_checker checker) {
    return checker == CHECKER_RACES ? "races" : "stray memory accesses";
}

/* Tuning can afford one tool, and only for a kernel whose threads share memory. */
static bool wants_checker(const evidence *v, run_checker checker) {
    return v->target || (checker == CHECKER_RACES &&
                         trials_find(&v->turn->trials, v->config)->row.shared_bytes != 0);
}

/* First the checkers' runs among its past failures, and then each checker's usual run. */
static void start_next_checker(evidence *v) {
    const opened_problem *opened = &v->turn->opened;
    size_t past = v->target ? v->target->failure_count : 0;
    while (!v->checker_ticket && !has_seen_enough(v) &&
           v->checker_index < past + CHECKER_COUNT - 1) {
        size_t index = v->checker_index++;
        const past_failure *repeat = index < past ? &v->target->failures[index] : NULL;
        run_checker checker = repeat ? repeat->checker : (run_checker)(index - past + 1);
        if (checker == CHECKER_NONE || !wants_checker(v, checker))
            continue;
        if (opened->has_checker) {
            test_case usual = evidence_checker_case(v, false);
            run_checker_on(v, checker, repeat ? &repeat->on : &usual);
            continue;
        }
        add_item(&v->unchecked, "%s (%s is not installed)", checker_subject(checker),
                 opened->checker);
        v->cut_short |= repeat != NULL;
    }
}

static void take_checker_report(evidence *v, const run_report *report) {
    const char *subject = checker_subject(v->checker), *tool = v->turn->opened.checker;
    const measurement *m = report->results;
    bool is_repeat = v->target && v->checker_index <= v->target->failure_count;
    v->checker_ticket = 0;
    if (report->outcome == RUN_REFERENCE_FAILED && !is_own_size(v, &v->checker_on) && !is_repeat) {
        test_case own = evidence_checker_case(v, true);
        run_checker_on(v, v->checker, &own);
    } else if (report->outcome == RUN_ABANDONED) {
        add_item(&v->unchecked, "%s (no time was left for %s)", subject, tool);
        v->cut_short = true;
    } else if (report->outcome != RUN_DONE) {
        add_item(&v->unchecked, "%s (%s did not get through: %.120s)", subject, tool,
                 report->error.message);
        v->cut_short |= is_repeat;
    } else if (m->status != TRIAL_OK) {
        take_failure(v, &v->checker_on, v->checker, m);
    } else {
        add_item(&v->checked, "%s, under %s", subject, tool);
        if (*m->message)
            turn_note(v->turn, "warning: %s", m->message);
    }
}

/* ---- Runs on the device ---- */

static bool is_larger_step(const evidence *v) {
    return v->step == STEP_LONG_AXES || v->step == STEP_LARGER_SIZES;
}

static bool is_about_sizes(const evidence *v) {
    return v->step == STEP_SMALL_SIZES || is_larger_step(v);
}

static measure_request request_for(const evidence *v) {
    const double own_s = 0.05, other_s = 0.03, repeated_s = 5;
    measure_request request = {.mode = MEASURE_VERIFY, .count = 1};
    bool is_large = is_larger_step(v) || is_own_size(v, &v->on);
    request.runs = is_large ? RUNS_AT_LARGE_SIZE : RUNS_AT_SMALL_SIZE;
    request.seconds = other_s;
    if (is_own_size(v, &v->on)) {
        request.runs = RUNS_AT_OWN_SIZE;
        request.seconds = v->target ? 20 * own_s : own_s;
    }
    if (v->is_slow && !is_large)
        request.runs = RUNS_AT_OWN_SIZE;
    else if (v->is_slow && (v->was_repeated || v->step == STEP_OWN_INPUTS))
        request.runs = 1;
    if (v->step == STEP_PAST_FAILURES) {
        request.runs = RUNS_REPEATED;
        request.seconds = repeated_s;
    }
    config_copy(v->turn->space, request.configs[0], v->config);
    if (v->on.signed_inputs && evidence_invents_from_given(v) && v->step != STEP_PAST_FAILURES)
        config_copy(v->turn->space, request.configs[request.count++], v->on.reference_config);
    return request;
}

static bool is_worth_running(const evidence *v) {
    /* One failure confines it to the sizes that have passed, and more are of little use. */
    return !is_about_sizes(v) ||
           (!v->failed.count && v->reference_crashes < MOST_REFERENCE_CRASHES);
}

static void start_next_run(evidence *v) {
    turn *t = v->turn;
    while (v->step != STEP_DONE && !has_seen_enough(v)) {
        if (v->index >= evidence_step_length(v)) {
            v->step++;
            v->index = 0;
        } else if (!is_worth_running(v) || !evidence_make_case(v, &v->on)) {
            v->index = v->step == STEP_LARGER_SIZES ? SIZE_MAX : v->index + 1;
        } else {
            measure_request request = request_for(v);
            v->give_up_at = v->step == STEP_LARGER_SIZES
                                ? budget_growth_give_up_time(&t->budget, evidence_growth_end(v))
                                : INFINITY;
            v->ticket =
                turn_run(t, (run_order){.kind = RUN_MEASURE, .on = &v->on, .request = &request});
            return;
        }
    }
}

static const char *step_subject(check_step which) {
    static const char *const subjects[STEP_DONE] = {"the run that failed before",
                                                    "other sizes",
                                                    "the trials' inputs",
                                                    "smaller sizes",
                                                    "fresh inputs",
                                                    "negative inputs",
                                                    "larger sizes",
                                                    "larger sizes"};
    return subjects[which];
}

static void take_pass(evidence *v, const run_report *report) {
    bool is_here = is_own_size(v, &v->on);
    if (v->step == STEP_OWN_INPUTS)
        v->turn->notes = report->notes;
    if (v->step != STEP_NEGATIVE_INPUTS || report->notes.inputs != INPUTS_POSITIVE)
        add_item(&v->checked, "%s", step_subject(v->step));
    v->was_repeated |= report->results->samples > 1;
    if (v->was_repeated)
        add_item(&v->checked, "repeated runs");
    if (v->step == STEP_FRESH_INPUTS && report->notes.inputs != INPUTS_POSITIVE)
        add_item(&v->checked, "signed inputs");
    if (v->step == STEP_OWN_INPUTS || v->step == STEP_FRESH_INPUTS) {
        v->passed_here = true;
        v->turn->notes.padded |= report->notes.padded;
    }
    if (!is_here)
        add_size(v, &v->passed, &v->on.problem);
    bool is_largest = v->step == STEP_LARGER_SIZES ||
                      (v->step == STEP_LONG_AXES && v->turn->space->sizes.count == 1);
    if (is_largest || (is_here && v->step != STEP_PAST_FAILURES)) {
        v->largest = v->on.problem;
        /* By the worker's account, which leaves out any wait for a device that is shared. */
        const reference_notes *notes = &report->notes;
        v->largest_seconds = 2 * (notes->fill_s + notes->reference_s) + report->results->verify_s;
    }
}

static void list_the_rest_as_unchecked(evidence *v) {
    const char *waiting[3];
    size_t count = 0;
    if (v->step <= STEP_NEGATIVE_INPUTS && v->turn->opened.has_random_inputs)
        waiting[count++] = v->step == STEP_NEGATIVE_INPUTS ? "negative inputs" : "fresh inputs";
    if (!v->was_repeated)
        waiting[count++] = "repeated runs";
    if (v->turn->space->sizes.count)
        waiting[count++] = v->step > STEP_SMALL_SIZES ? "larger sizes" : "other sizes";
    text list = {0};
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            text_add(&list, i + 1 < count ? ", " : " and ");
        text_add(&list, waiting[i]);
    }
    add_item(&v->unchecked, "%s (the budget ended)",
             count ? text_string(&list) : step_subject(v->step));
    text_free(&list);
}

static void note_failing_reference(evidence *v, const char *why) {
    if (v->lacks_reference)
        return;
    v->lacks_reference = true;
    text where = {0};
    problem_describe(&v->on.problem, &where);
    add_item(&v->unchecked, "sizes at which the reference fails, such as %s (%.160s)",
             text_string(&where), why);
    text_free(&where);
}

/* The check said nothing of the configuration. */
static void take_silence(evidence *v, const run_report *report) {
    bool ran = report->outcome == RUN_DONE;
    const char *why = ran ? report->results->message : report->error.message;
    bool is_surroundings = ran ? report->results->transient : report->outcome == RUN_FAILED;
    if (v->step == STEP_LARGER_SIZES) {
        v->index = evidence_step_length(v);
    } else if (report->outcome == RUN_ABANDONED) {
        v->cut_short = true;
        list_the_rest_as_unchecked(v);
        v->step = STEP_DONE;
    } else if (v->on.signed_inputs && !is_surroundings && v->step != STEP_PAST_FAILURES) {
        v->signs_fail = true;
        add_item(&v->unchecked, "signed inputs (the %s fails on them too)",
                 ran ? "default" : "reference");
    } else if (!is_about_sizes(v) || (is_surroundings && v->step == STEP_SMALL_SIZES)) {
        v->cut_short |= is_surroundings || v->step == STEP_PAST_FAILURES;
        v->passed_here |= v->step == STEP_FRESH_INPUTS && !is_surroundings;
        add_item(&v->unchecked, "%s (%.160s)", step_subject(v->step), why);
    } else if (!ran) {
        v->reference_crashes += report->worker_lost;
        note_failing_reference(v, why);
    }
}

static bool says_nothing(const evidence *v, const run_report *report) {
    const measurement *m = report->results;
    if (report->outcome != RUN_DONE || m->transient)
        return true;
    if (m->status == TRIAL_OK || v->step == STEP_PAST_FAILURES)
        return false;
    if (v->on.signed_inputs && evidence_invents_from_given(v))
        return m[1].status != TRIAL_OK;
    /* The device's limits rule the size out, or rounding grows with it. */
    return !is_own_size(v, &v->on) &&
           (m->status == TRIAL_LAUNCH_ERROR || (m->near_miss && is_larger_step(v)));
}

static void take_report(evidence *v, const run_report *report) {
    v->ticket = 0;
    if (says_nothing(v, report))
        take_silence(v, report);
    else if (report->results->status == TRIAL_OK)
        take_pass(v, report);
    else
        take_failure(v, &v->on, CHECKER_NONE, report->results);
    v->index++;
}

static bool is_slow(const turn *t, const value_index *config) {
    const double slow_ms = 100;
    const trial *own = trials_find(&t->trials, config);
    problem small;
    return own->row.time_ms > slow_ms && probe_small_count(t->space) &&
           probe_small(&t->goal->problem, config, 0, &small);
}

void evidence_start(evidence *v, turn *t, const value_index *config, const verify_target *target,
                    bool only_for_other_sizes, trap *last_trap) {
    *v = (evidence){.turn = t,
                    .target = target,
                    .only_for_other_sizes = only_for_other_sizes,
                    .trap = last_trap,
                    .is_slow = !target && is_slow(t, config),
                    .growth_end = budget_growth_end(&t->budget, t->now, target != NULL),
                    .largest = t->goal->problem,
                    .largest_seconds = t->budget.setup_s};
    config_copy(t->space, v->config, config);
    start_next_run(v);
    if (v->step != STEP_LAST_TRAP)
        start_next_checker(v);
}

void evidence_handle(evidence *v, const event *e) {
    if (e->kind == EVENT_RAN && e->ticket == v->checker_ticket)
        take_checker_report(v, e->ran);
    if (e->kind == EVENT_RAN && e->ticket == v->ticket) {
        take_report(v, e->ran);
        start_next_run(v);
    }
    if (v->step != STEP_LAST_TRAP)
        start_next_checker(v);
    if (v->ticket && e->now > v->give_up_at) {
        turn_act(v->turn, (action){.kind = ACTION_ABANDON_RUNS, .device = 0});
        v->give_up_at = INFINITY;
    }
}

bool evidence_is_done(const evidence *v) {
    return !v->ticket && !v->checker_ticket;
}

void evidence_free(evidence *v) {
    text_free(&v->checked);
    text_free(&v->unchecked);
}
