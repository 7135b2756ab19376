/* Finds the right answer before any trial runs. Where that is the default configuration's output
 * and the default fails, another configuration stands in. */
#include "tuner/tune/screening.h"

#include <math.h>

void reference_recall_stand_in(turn *t) {
    const trial_table *table = &t->trials;
    const trial *usual = trials_find(table, t->opened.reference_config);
    if (t->opened.answer != ANSWER_DEFAULT || !usual || usual->in_doubt ||
        usual->row.status == TRIAL_OK || table->items[0]->row.status != TRIAL_OK)
        return;
    /* A default that failed only a winner's checks still gives the answer that it gave. */
    t->has_stand_in = usual->row.status != TRIAL_WRONG;
    if (t->has_stand_in)
        config_copy(t->space, t->own_case.reference_config, table->items[0]->config);
}

void reference_start(screening *s) {
    turn *t = s->turn;
    bool is_news = t->is_first && t->lasting->noted_no_reference != t->space;
    if (is_news && t->opened.answer == ANSWER_DEFAULT) {
        turn_note(
            t, "the space has no reference, so the default configuration's output counts as right");
        t->lasting->noted_no_reference = t->space;
    }
    if (t->is_first && t->space->captured)
        turn_note(t, "this is a capture, so its winner is verified for the captured data alone");
    s->reference = REFERENCE_BUILDING;
    s->reference_ticket = turn_build(t, ACTION_BUILD_REFERENCE, t->own_case.reference_config);
    for (size_t i = 0; i < t->settings->device_count; i++)
        turn_run(t, (run_order){.kind = RUN_OPEN, .device = (int)i});
    if (t->opened.wants_limits && !t->budget.on_cpu && budget_allows_limits(&t->budget, t->now)) {
        turn_run(t, (run_order){.kind = RUN_LIMITS}); /* while the first programs compile */
        t->opened.wants_limits = false;
    }
}

static void prepare(screening *s) {
    s->reference = REFERENCE_PREPARING;
    s->reference_ticket =
        turn_run(s->turn, (run_order){.kind = RUN_PREPARE, .on = &s->turn->own_case});
}

static void warn_of_unwritten(turn *t) {
    for (size_t i = 0; i < t->space->buffer_count; i++)
        if (t->notes.unwritten[i] > 0.5)
            turn_note(t,
                      "warning: the reference leaves %.3g%% of %s unwritten, and that part is not "
                      "compared; check the sizes, scalars and fills",
                      floor(1000.0 * t->notes.unwritten[i]) / 10, t->space->buffers[i].name);
}

static void accept_answer(screening *s, const run_report *report) {
    turn *t = s->turn;
    s->reference = REFERENCE_READY;
    t->notes = report->notes;
    t->budget.setup_s = report->seconds;
    t->result->spent.setup += t->now - s->started_at;
    if (s->choices.known == 0)
        budget_allow_for_setup(&t->budget, t->now);
    if (t->is_first && t->has_stand_in)
        turn_note(
            t, "the default configuration fails, so the first that runs serves as the reference");
    if (t->notes.by_host_clock && !t->lasting->noted_host_clock)
        turn_note(t, "the device's timer does not agree with the host's clock, so times are by the "
                     "host's, and include the launches' delays");
    t->lasting->noted_host_clock |= t->notes.by_host_clock;
    if (t->is_first)
        warn_of_unwritten(t);
}

static void reject_answer(screening *s, const run_report *report) {
    turn *t = s->turn;
    const measurement *failure = report->results;
    if (t->opened.answer != ANSWER_DEFAULT || failure->space_is_bad) {
        kerf_error err = report->error;
        error_prefix(&err, failure->space_is_bad ? "%s" : "%s: the reference fails",
                     t->space->origin);
        turn_fail(t, &err, false);
        return;
    }
    s->reference = REFERENCE_NEEDS_STAND_IN;
    t->has_stand_in = true;
    for (candidate *c = s->candidates; c; c = c->next)
        if (configs_equal(t->space, c->config, t->own_case.reference_config)) {
            screening_finish(s, c, failure);
            return;
        }
}

/* One that passed before goes first, so that the right answer stays the same from run to run. Then
 * the candidates go in the order chosen, whichever compiles first. */
static const value_index *find_stand_in(screening *s) {
    const trial_table *table = &s->turn->trials;
    bool has_stored = table->count && table->items[0]->row.status == TRIAL_OK;
    if (has_stored && !s->tried_stored_stand_in) {
        s->tried_stored_stand_in = true;
        return table->items[0]->config;
    }
    return s->candidates && s->candidates->state == CANDIDATE_BUILT ? s->candidates->config : NULL;
}

static void take_report(screening *s, const run_report *report) {
    if (report->outcome == RUN_DONE)
        accept_answer(s, report);
    else if (report->outcome == RUN_REFERENCE_FAILED)
        reject_answer(s, report);
    else if (report->outcome == RUN_FAILED)
        turn_fail(s->turn, &report->error, false);
}

void reference_handle(screening *s, const event *e) {
    turn *t = s->turn;
    bool is_own = e->ticket == s->reference_ticket;
    if (e->kind == EVENT_RAN && is_own)
        take_report(s, e->ran);
    else if (e->kind == EVENT_RAN && e->ran->outcome == RUN_FAILED &&
             e->ran->device != CHECKER_DEVICE)
        turn_fail(t, &e->ran->error, true); /* a device would not open */
    if (s->stop)
        return;
    if (e->kind == EVENT_BUILT && is_own)
        prepare(s);
    const value_index *stand_in =
        s->reference == REFERENCE_NEEDS_STAND_IN ? find_stand_in(s) : NULL;
    if (stand_in) {
        config_copy(t->space, t->own_case.reference_config, stand_in);
        prepare(s);
    }
}
