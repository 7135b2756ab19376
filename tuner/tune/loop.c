/* Gives the problems their turns, and takes each turn through its stages. */
#include "tuner/tune/screening.h"
#include "tuner/tune/survey.h"
#include "tuner/tune/winners.h"

#include <math.h>
#include <stdlib.h>

typedef enum stage {
    STAGE_BETWEEN_TURNS,
    STAGE_OPENING,
    STAGE_SCREENING,
    STAGE_RANKING, /* the stages after screening each start from the database's ranking */
    STAGE_FINALS,
    STAGE_CHECKING,
    STAGE_VERIFYING,
    STAGE_SURVEYING,
    STAGE_CLOSING,
    STAGE_DONE
} stage;

struct loop {
    loop_settings settings;
    goal *goals;
    budget budget;
    loop_memory lasting;
    bool failed;
    kerf_error error;

    stage stage;
    turn turn;
    screening screening;
    finals finals;
    winners winners;
    survey survey;
    size_t next_target;
    bool is_survey, finals_were_cut, anything_is_right;
    double stage_started_at, screened_at;

    double claims[];
};

loop *loop_create(const loop_settings *settings, goal *goals, size_t goal_count) {
    loop *l = calloc(1, sizeof *l + goal_count * sizeof *l->claims);
    if (!l)
        return NULL;
    bool may_return = settings->strategy == SEARCH_AUTO && settings->trial_limit == SIZE_MAX &&
                      !settings->verify_only;
    l->settings = *settings;
    l->goals = goals;
    l->budget = budget_make(settings->started_at, settings->budget_s, goals, goal_count, l->claims,
                            may_return);
    if (settings->budget_is_soft)
        l->budget.last_call = INFINITY;
    return l;
}

static void free_turn(loop *l) {
    screening_end(&l->screening);
    evidence_free(&l->winners.evidence);
    evidence_free(&l->survey.portfolio.evidence);
    trials_free(&l->turn.trials);
    arena_free(&l->turn.memory);
}

void loop_destroy(loop *l) {
    if (l)
        free_turn(l);
    free(l);
}

bool loop_is_done(const loop *l) {
    return l->stage == STAGE_DONE;
}

const kerf_error *loop_error(const loop *l) {
    return l->failed ? &l->error : NULL;
}

static void enter_stage(loop *l, stage next) {
    l->stage = next;
    l->stage_started_at = l->turn.now;
}

static void start_turn(loop *l, double now) {
    size_t index = 0;
    double deadline = now;
    l->is_survey = l->is_survey || !budget_next_turn(&l->budget, now, &index, &deadline);
    if (l->failed || l->lasting.cancelled ||
        (l->is_survey && !budget_next_survey(&l->budget, now, &index, &deadline))) {
        l->stage = STAGE_DONE;
        return;
    }
    goal *g = &l->goals[index];
    l->turn = (turn){.settings = &l->settings,
                     .lasting = &l->lasting,
                     .goal = g,
                     .space = g->problem.space,
                     .result = &g->result,
                     .is_first = g->result.stop == STOP_NOT_STARTED,
                     .is_last = budget_is_at_last_turn(&l->budget),
                     .now = now,
                     .budget = {.started_at = now,
                                .deadline = deadline,
                                .last_call = l->budget.last_call,
                                .on_cpu = g->problem.device.is_cpu,
                                .only_screens = l->settings.is_sweep},
                     .give_up_at = INFINITY};
    l->finals = (finals){0};
    l->winners = (winners){0};
    l->next_target = 0;
    l->screened_at = 0;
    l->finals_were_cut = l->anything_is_right = false;
    g->result.time_ms = g->result.has_winner ? g->result.time_ms : NAN;
    enter_stage(l, STAGE_OPENING);
    turn_act(&l->turn, (action){.kind = ACTION_OPEN});
}

static void explain_no_winner(turn *t) {
    const tune_result *result = t->result;
    if (t->settings->is_shard && result->stop != STOP_BUDGET && !result->unjudged) {
        turn_note(t, "this shard holds no configuration that is right");
        return;
    }
    kerf_error err = {KERF_LAUNCH_FAILED, "no configuration was verified"};
    size_t tried = new_trials(result);
    const db_trial *stored = t->opened.stored_count ? &t->opened.stored->row : NULL;
    if (result->unjudged)
        error_append(&err, ": %s", result->unjudged_cause);
    else if (tried && tried == result->trials[TRIAL_COMPILE_ERROR])
        error_set(&err, KERF_COMPILE_FAILED,
                  "no configuration was verified; none that was tried compiles");
    else if (t->settings->trial_limit == 0)
        error_append(&err, "; `trials` 0 needs stored ones, so give the `sizes`, `suite` and "
                           "`settings` that they were tuned with");
    else if (result->trials[TRIAL_OK] || (stored && stored->vetoed && stored->status == TRIAL_OK))
        error_append(&err, "; those that pass now have failed before, and stay vetoed until kerf "
                           "verify has repeated those runs");
    else if (result->stop == STOP_BUDGET && tried == 0)
        error_append(&err,
                     "; the budget ended before the first trial did. Try a `budget` of %.0fs, or "
                     "none, which waits for a winner",
                     budget_to_suggest(t->settings->budget_s, t->now - t->budget.started_at));
    else if (result->stop != STOP_EXHAUSTED)
        error_append(&err, "; try again with a larger `%s`",
                     result->stop == STOP_TRIALS ? "trials" : "budget");
    else if (!tried && stored)
        error_append(&err, "; all have failed before, the first with: %s", stored->message);
    turn_fail(t, &err, false);
}

static void close_turn(loop *l) {
    turn *t = &l->turn;
    tune_result *result = t->result;
    if (l->lasting.cancelled)
        result->stop = STOP_INTERRUPTED;
    else if (!t->failed && !result->has_winner && !l->settings.verify_only && !l->settings.is_sweep)
        explain_no_winner(t);
    if (t->failed) {
        result->stop = STOP_FAILED;
        result->error = t->error;
    }
    if (t->ends_run) {
        l->failed = true;
        l->error = t->error;
    }
    result->spent.total += t->now - t->budget.started_at;
    result->spent.finals += l->screened_at ? t->now - l->screened_at : 0;
    free_turn(l);
    turn_act(t, (action){.kind = ACTION_CLOSE,
                         .nothing_is_right = !l->anything_is_right && !l->settings.verify_only});
    l->stage = STAGE_BETWEEN_TURNS;
}

static void start_closing(loop *l) {
    turn *t = &l->turn;
    /* Also ends a checker that was started and never needed. */
    turn_act(t, (action){.kind = ACTION_ABANDON_RUNS, .device = CHECKER_DEVICE});
    if (t->opened.wants_limits && t->notes.stored && !turn_is_ending(t) &&
        budget_allows_limits(&t->budget, t->now))
        turn_run(t, (run_order){.kind = RUN_LIMITS});
    enter_stage(l, STAGE_CLOSING);
}

static void ask_for_ranking(loop *l) {
    enter_stage(l, STAGE_RANKING);
    turn_act(&l->turn, (action){.kind = ACTION_RANK});
}

static void verify_next_target(loop *l) {
    turn *t = &l->turn;
    if (l->next_target == t->opened.target_count || turn_is_ending(t)) {
        t->result->stop = STOP_EXHAUSTED;
        start_closing(l);
        return;
    }
    const verify_target *target = &t->opened.targets[l->next_target++];
    evidence_start(&l->winners.evidence, t, target->config, target, false, &l->winners.trap);
    enter_stage(l, STAGE_VERIFYING);
}

static void end_survey_if_done(loop *l) {
    if (!survey_is_done(&l->survey))
        return;
    survey_conclude(&l->survey);
    l->anything_is_right = true;
    start_closing(l);
}

static void take_opened(loop *l, const opened_problem *opened) {
    turn *t = &l->turn;
    t->opened = *opened;
    t->own_case = (test_case){.problem = t->goal->problem};
    config_copy(t->space, t->own_case.reference_config, opened->reference_config);
    t->result->spent.setup += t->now - t->budget.started_at;
    if (!trials_load(&t->trials, t->space, opened->stored, opened->stored_count))
        turn_check(t, NULL);
    reference_recall_stand_in(t);
    if (l->settings.verify_only) {
        t->give_up_at = t->budget.last_call;
        verify_next_target(l);
        return;
    }
    if (l->is_survey) {
        t->give_up_at = t->budget.last_call;
        survey_start(&l->survey, t, l->goals);
        enter_stage(l, STAGE_SURVEYING);
        return;
    }
    screening_start(&l->screening, t);
    enter_stage(l, STAGE_SCREENING);
}

static void take_ranking(loop *l, const event *e) {
    turn *t = &l->turn;
    ranking ranked = {.items = turn_check(t, calloc(e->ranked.count + 1, sizeof *ranked.items))};
    for (size_t i = 0; ranked.items && i < e->ranked.count; i++) {
        trial *own = trials_find(&t->trials, e->ranked.configs[i]);
        if (own && own->row.status == TRIAL_OK) /* another process may be storing its own */
            ranked.items[ranked.count++] = own;
    }
    l->anything_is_right |= ranked.count > 0;
    bool has_time = !turn_is_ending(t) && t->now < t->budget.last_call;
    if (has_time && !l->finals_were_cut && !l->winners.crowned &&
        finals_start(&l->finals, t, &ranked)) {
        enter_stage(l, STAGE_FINALS);
    } else if (has_time && winners_start_next(&l->winners, t, &ranked)) {
        enter_stage(l, STAGE_CHECKING);
    } else if (!t->failed && winners_fall_back(&l->winners, t, &ranked)) {
        ask_for_ranking(l);
    } else {
        winners_report(t, &ranked);
        start_closing(l);
    }
    free(ranked.items);
}

static bool screen(loop *l, const event *e) {
    bool has_more = screening_handle(&l->screening, e);
    if (screening_is_done(&l->screening)) {
        screening_end(&l->screening);
        l->screened_at = e->now;
        l->turn.give_up_at = l->turn.budget.last_call;
        if (l->settings.is_sweep)
            start_closing(l);
        else
            ask_for_ranking(l);
    }
    return has_more;
}

static void check(loop *l, const event *e) {
    turn *t = &l->turn;
    evidence_handle(&l->winners.evidence, e);
    if (!evidence_is_done(&l->winners.evidence))
        return;
    t->result->spent.evidence += t->now - l->stage_started_at;
    if (l->stage == STAGE_VERIFYING) {
        evidence_conclude(&l->winners.evidence);
        verify_next_target(l);
    } else {
        winners_take_evidence(&l->winners, t);
        ask_for_ranking(l);
    }
}

/* Returns true if the stage has more to do at once. */
static bool advance(loop *l, const event *e) {
    turn *t = &l->turn;
    switch (l->stage) {
    case STAGE_BETWEEN_TURNS:
        start_turn(l, e->now);
        break;
    case STAGE_OPENING:
        if (e->kind == EVENT_OPENED)
            take_opened(l, e->opened);
        else if (t->failed)
            start_closing(l);
        break;
    case STAGE_SCREENING:
        return screen(l, e);
    case STAGE_RANKING:
        if (e->kind == EVENT_RANKED)
            take_ranking(l, e);
        break;
    case STAGE_FINALS:
        if (e->kind == EVENT_RAN && e->ticket == l->finals.ticket) {
            l->finals_were_cut = !finals_finish(&l->finals, t, e->ran);
            ask_for_ranking(l);
        }
        break;
    case STAGE_CHECKING:
    case STAGE_VERIFYING:
        check(l, e);
        break;
    case STAGE_SURVEYING:
        survey_handle(&l->survey, e);
        end_survey_if_done(l);
        break;
    case STAGE_CLOSING:
        if (t->runs_out == 0 && t->checker_runs_out == 0)
            close_turn(l);
        break;
    case STAGE_DONE:
        break;
    }
    return false;
}

static void give_up_if_due(loop *l) {
    turn *t = &l->turn;
    bool is_due = turn_is_ending(t) || t->now > t->give_up_at;
    /* A checker that is starting up is no trial, and may outlast the screening. */
    if (is_due && t->runs_out)
        turn_act(t, (action){.kind = ACTION_ABANDON_RUNS, .device = ANY_DEVICE});
    if (is_due && t->checker_runs_out && l->stage != STAGE_SCREENING)
        turn_act(t, (action){.kind = ACTION_ABANDON_RUNS, .device = CHECKER_DEVICE});
}

bool loop_handle(loop *l, const event *e) {
    turn *t = &l->turn;
    stage before = l->stage;
    t->now = e->now;
    if (e->kind == EVENT_CANCELLED) {
        l->lasting.cancelled = true;
    } else if (e->kind == EVENT_RAN) {
        size_t *out = e->ran->device == CHECKER_DEVICE ? &t->checker_runs_out : &t->runs_out;
        --*out;
    } else if (e->kind == EVENT_FAILED && l->stage != STAGE_BETWEEN_TURNS &&
               l->stage != STAGE_DONE) {
        turn_fail(t, e->failed.error, e->failed.ends_run);
    } else if (e->kind == EVENT_FAILED && !l->failed) {
        l->failed = true;
        l->error = *e->failed.error;
    }
    bool has_more = advance(l, e);
    give_up_if_due(l);
    return has_more || l->stage != before;
}
