/* A failure on a device is held back until that device has run something right again: only then is
 * it the configuration's own. Times are trusted while a yardstick keeps its speed. */
#include "tuner/tune/screening.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_HELD = 8, MOST_DOUBTED = 32 };
static const double LONGEST_HOLD_S = 0.5, YARDSTICK_EVERY_S = 3, SLOWEST_YARDSTICK_MS = 100;

static bool is_held_on(const candidate *c, int device) {
    return c->state == CANDIDATE_HELD && c->device == device;
}

static void release_held(screening *s, int device) {
    for (candidate *c = s->candidates, *next; c; c = next) {
        next = c->next;
        if (is_held_on(c, device)) {
            measurement failure = c->failure;
            screening_finish(s, c, &failure);
        }
    }
}

/* The worker was spoilt, so each gets another run. The one that spoilt it fails first again. */
static void repeat_held(screening *s, int device) {
    candidate *first = NULL;
    for (candidate *c = s->candidates; c; c = c->next)
        if (is_held_on(c, device) && (!first || c->held_at < first->held_at))
            first = c;
    if (first && first->was_repeated) {
        measurement failure = first->failure;
        screening_finish(s, first, &failure);
    }
    for (candidate *c = s->candidates; c; c = c->next)
        if (is_held_on(c, device)) {
            c->state = CANDIDATE_BUILT;
            c->was_repeated = true;
        }
}

static void lose_device(screening *s, const run_report *report) {
    turn *t = s->turn;
    bool ran = report->outcome == RUN_DONE;
    const char *cause = ran ? report->results->message : report->error.message;
    kerf_error err;
    if (!ran && (report->error.code == KERF_NO_MEMORY || report->error.code == KERF_IO_ERROR))
        error_set(&err, report->error.code,
                  "%s; stopping, and the same command goes on from here once that is mended",
                  cause);
    else
        error_set(
            &err, KERF_DEVICE_LOST,
            "%s no longer runs what worked before (%s); stopping, since later failures would "
            "not be the configurations' own. Check the device, and run the same command again",
            t->goal->problem.device.name, cause);
    turn_fail(t, &err, true);
}

/* Runs the best configuration again, or with none, sets the problem up again. */
static void ask_for_proof(screening *s, int device, bool new_worker) {
    turn *t = s->turn;
    device_watch *w = &s->devices[device];
    run_order order = {.kind = RUN_PREPARE,
                       .device = device,
                       .urgent = true,
                       .new_worker = new_worker,
                       .on = &t->own_case};
    measure_request request = {.mode = MEASURE_VERIFY, .runs = 1};
    w->proof_is_in_new_worker = new_worker;
    if (isinf(s->best_ms)) {
        w->proof_ticket = turn_run(t, order);
        return;
    }
    if (!new_worker)
        config_copy(t->space, w->proof_config, s->best);
    w->proof_ticket = turn_run_one(t, order, request, w->proof_config);
}

/* The device set the problem up and ran it, so it is the best configuration that is unsteady. */
static void blame_best(screening *s, const value_index *config, const measurement *failure) {
    turn *t = s->turn;
    trial *own = trials_find(&t->trials, config);
    if (own->row.status == TRIAL_OK)
        turn_note_reversal(t, own, "a configuration", failure);
    if (turn_record(t, config, failure, 0))
        turn_store(t, own, failure->message, false);
    map_free(&s->twins);
    s->best_ms = INFINITY;
    for (size_t i = 0; i < t->trials.count; i++) {
        const trial *other = t->trials.items[i];
        if (!other->in_doubt && other->row.time_ms < s->best_ms) {
            s->best_ms = other->row.time_ms;
            config_copy(t->space, s->best, other->config);
        }
    }
}

static void take_proof(screening *s, int device, const run_report *report) {
    device_watch *w = &s->devices[device];
    const measurement *m = report->results;
    w->proof_ticket = 0;
    if (report->outcome == RUN_ABANDONED)
        return;
    bool ran = report->outcome == RUN_DONE;
    if (ran && m->status == TRIAL_OK) {
        if (w->proof_is_in_new_worker)
            repeat_held(s, device);
        else
            release_held(s, device);
    } else if (ran && !w->proof_is_in_new_worker) {
        ask_for_proof(s, device, true);
    } else if (ran && m->status == TRIAL_WRONG) {
        blame_best(s, w->proof_config, m);
        release_held(s, device);
    } else {
        lose_device(s, report);
    }
}

void watch_take_result(screening *s, candidate *c, const run_report *report) {
    const measurement *m = report->results;
    if (report->outcome != RUN_DONE) {
        if (report->outcome != RUN_ABANDONED)
            lose_device(s, report);
        screening_drop(s, c);
        return;
    }
    const device_watch *w = &s->devices[report->device];
    bool can_be_proved = isfinite(s->best_ms) || report->worker_lost;
    if (m->status == TRIAL_OK && !(w->proof_ticket && w->proof_is_in_new_worker))
        release_held(s, report->device);
    if (m->status == TRIAL_OK || m->transient || m->space_is_bad || !can_be_proved) {
        screening_finish(s, c, m);
        return;
    }
    c->state = CANDIDATE_HELD;
    c->failure = *m;
    c->device = report->device;
    c->held_at = s->turn->now;
}

static bool needs_proof(const screening *s, int device) {
    size_t held = 0, under_way = 0;
    double oldest = INFINITY;
    for (const candidate *c = s->candidates; c; c = c->next) {
        under_way += c->state == CANDIDATE_BUILDING || c->state == CANDIDATE_RUNNING;
        if (is_held_on(c, device)) {
            held++;
            oldest = fmin(oldest, c->held_at);
        }
    }
    bool none_will_follow = s->stop || under_way == 0;
    return held &&
           (held >= MOST_HELD || none_will_follow || s->turn->now > oldest + LONGEST_HOLD_S);
}

static bool has_drifted(const turn *t, double before_ms, double ms) {
    const double noise_ms = 0.001;
    double allowed = t->space->objective == KERF_END_TO_END ? 1.3 : 1.1;
    if (t->budget.on_cpu)
        allowed = 2;
    return ms > allowed * before_ms + noise_ms || before_ms > allowed * ms + noise_ms;
}

/* The doubt is stored, so that a run that ends now leaves it to the next. */
static void doubt_trials_since(screening *s, double since) {
    turn *t = s->turn;
    trial **recent = turn_check(t, calloc(t->trials.count + 1, sizeof *recent));
    size_t count = 0;
    if (!recent)
        return;
    for (size_t i = 0; i < t->trials.count; i++) {
        trial *own = t->trials.items[i];
        if (own->counted && own->row.status == TRIAL_OK && !own->row.doubted &&
            own->row.measured_at >= since + t->settings->unix_offset)
            recent[count++] = own;
    }
    trials_sort_by_time(recent, count);
    for (size_t i = 0; i < count && i < MOST_DOUBTED; i++) {
        recent[i]->row.doubted = true;
        turn_store(t, recent[i], "", false);
        choices_repeat(&s->choices, recent[i]->config);
    }
    free(recent);
}

static void time_yardstick(screening *s, int device) {
    turn *t = s->turn;
    device_watch *w = &s->devices[device];
    w->yardstick_ticket =
        turn_run_one(t, (run_order){.device = device, .urgent = true, .on = &t->own_case},
                     (measure_request){.mode = MEASURE_SCREEN, .best_ms = INFINITY}, w->yardstick);
}

static void take_yardstick(screening *s, int device, const run_report *report) {
    turn *t = s->turn;
    device_watch *w = &s->devices[device];
    double ms = report->outcome == RUN_DONE ? report->results->time_ms : NAN;
    bool drifted = w->yardstick_ms > 0 && has_drifted(t, w->yardstick_ms, ms);
    w->yardstick_ticket = 0;
    if (drifted && !w->seems_to_drift && !s->stop) { /* one slow time may be an interruption */
        w->seems_to_drift = true;
        time_yardstick(s, device);
        return;
    }
    if (drifted) {
        if (!t->lasting->warned_of_drift)
            turn_note(t,
                      "the device's speed has drifted (%.4g ms where it took %.4g); measuring "
                      "recent trials again",
                      ms, w->yardstick_ms);
        t->lasting->warned_of_drift = true;
        doubt_trials_since(s, w->checked_at);
        s->best_ms *= ms / w->yardstick_ms;
        map_free(&s->twins);
    }
    if (drifted || !(w->yardstick_ms > 0))
        w->yardstick_ms = ms;
    w->seems_to_drift = false;
    w->checked_at = t->now;
}

static void check_speed(screening *s, int device) {
    device_watch *w = &s->devices[device];
    bool is_due = !w->checked_at || s->turn->now >= w->checked_at + YARDSTICK_EVERY_S;
    if (s->stop || s->turn->settings->is_sweep || !s->candidates || w->yardstick_ticket || !is_due)
        return;
    if (!(w->yardstick_ms > 0)) {
        if (s->best_ms >= SLOWEST_YARDSTICK_MS)
            return;
        config_copy(s->turn->space, w->yardstick, s->best);
    }
    time_yardstick(s, device);
}

void watch_handle(screening *s, const event *e) {
    const turn *t = s->turn;
    for (int device = 0; device < (int)t->settings->device_count; device++) {
        const device_watch *w = &s->devices[device];
        if (e->kind == EVENT_RAN && e->ticket == w->proof_ticket)
            take_proof(s, device, e->ran);
        else if (e->kind == EVENT_RAN && e->ticket == w->yardstick_ticket)
            take_yardstick(s, device, e->ran);
        if (turn_is_ending(t) || t->now > t->give_up_at)
            return;
        if (!w->proof_ticket && needs_proof(s, device))
            ask_for_proof(s, device, false);
        check_speed(s, device);
    }
}
