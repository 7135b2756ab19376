#include "tuner/tune/turn.h"

#include <stdarg.h>
#include <string.h>

const char *const STOP_REASON_NAMES[STOP_REASON_COUNT] = {
    "not-started", "exhausted", "converged", "trials", "budget", "interrupted", "failed"};
const char *const CHECKER_NAMES[CHECKER_COUNT] = {"", "races", "memory"};

void turn_act(turn *t, action what) {
    what.goal = t->goal;
    t->settings->act(t->settings->context, &what);
}

uint64_t turn_build(turn *t, action_kind kind, const value_index *config) {
    uint64_t ticket = ++t->lasting->last_ticket;
    turn_act(t, (action){.kind = kind, .ticket = ticket, .config = config});
    return ticket;
}

uint64_t turn_run(turn *t, run_order order) {
    uint64_t ticket = ++t->lasting->last_ticket;
    if (order.device == CHECKER_DEVICE)
        t->checker_runs_out++;
    else
        t->runs_out++;
    turn_act(t, (action){.kind = ACTION_RUN, .ticket = ticket, .run = order});
    return ticket;
}

uint64_t turn_run_one(turn *t, run_order order, measure_request request,
                      const value_index *config) {
    request.count = 1;
    config_copy(t->space, request.configs[0], config);
    order.kind = RUN_MEASURE;
    order.request = &request;
    return turn_run(t, order);
}

trial *turn_record(turn *t, const value_index *config, const measurement *m, double compile_ms) {
    double unix_time = t->now + t->settings->unix_offset;
    return turn_check(t, trials_record(&t->trials, config, m, compile_ms, unix_time));
}

void turn_store(turn *t, const trial *which, const char *cause, bool is_new) {
    trial_update update = {.config = which->config, .row = which->row, .is_new = is_new};
    update.row.message = cause;
    turn_act(t, (action){.kind = ACTION_STORE, .store = {.trials = &update, .count = 1}});
}

void turn_note_reversal(turn *t, const trial *which, const char *role, const measurement *failure) {
    tune_result *result = t->result;
    if (result->trials[failure->status] == 0 || !*result->first_cause[failure->status]) {
        turn_note(t, "%s that passed before is now %s: %s", role,
                  TRIAL_STATUS_NAMES[failure->status], failure->message);
        memcpy(result->first_cause[failure->status], failure->message, sizeof failure->message);
    }
    if (which->counted) {
        result->trials[TRIAL_OK]--;
        result->trials[failure->status]++;
    }
}

void turn_note(turn *t, const char *format, ...) {
    char note[1400];
    va_list args;
    va_start(args, format);
    vsnprintf(note, sizeof note, format, args);
    va_end(args);
    turn_act(t, (action){.kind = ACTION_NOTE, .note = note});
}

void turn_fail(turn *t, const kerf_error *err, bool ends_run) {
    if (t->failed)
        return;
    t->failed = true;
    t->ends_run = ends_run;
    t->error = *err;
}

void *turn_check(turn *t, void *allocation) {
    if (!allocation)
        turn_fail(t, &(kerf_error){KERF_NO_MEMORY, "out of memory"}, true);
    return allocation;
}

bool turn_is_ending(const turn *t) {
    return t->failed || t->lasting->cancelled;
}

bool turn_allows(const turn *t, const value_index *config) {
    return t->opened.domain->allows(t->opened.domain->context, config);
}

bool turn_is_untried(const turn *t, const value_index *config) {
    return !trials_find(&t->trials, config) && turn_allows(t, config);
}
