/* Carries out each of the loop's actions, or starts to. */
#include "base/clock.h"
#include "base/hash.h"
#include "tuner/executor/group_run.h"
#include "tuner/executor/sweep.h"
#include "tuner/plan/stored_binaries.h"
#include "tuner/space/config.h"
#include "tuner/tune/trials.h"
#include "tuner/tune_api/listener.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void group_fail(group_run *g, const kerf_error *err) {
    if (!g->must_report_failure)
        g->failure = *err;
    g->must_report_failure = true;
}

static void check_memory(group_run *g, bool allocated) {
    if (!allocated)
        group_fail(g, &(kerf_error){KERF_NO_MEMORY, "out of memory"});
}

static void check_database(group_run *g, bool ok, const kerf_error *err) {
    g->database_failed |= !ok;
    if (!ok)
        group_fail(g, err);
}

void group_note_once(group_run *g, const char *topic, const char *format, ...) {
    executor *shared = g->shared;
    uint64_t key = hash_string((uintptr_t)g, topic);
    if (map_get(&shared->notes_given, key))
        return;
    check_memory(g, map_put(&shared->notes_given, key, g));
    char note[1400];
    va_list args;
    va_start(args, format);
    vsnprintf(note, sizeof note, format, args);
    va_end(args);
    listener_note(shared->settings->listener, "%s: %s", g->open.goal->label, note);
}

void group_commit(group_run *g, bool new_finals) {
    open_problem *open = &g->open;
    kerf_error err;
    double start = clock_now();
    if (!g->database_failed)
        check_database(g, rows_commit(&open->rows, new_finals, &err), &err);
    open->goal->result.spent.storing += clock_now() - start;
}

static void store(group_run *g, const action *what) {
    kerf_error err;
    if (what->store.new_finals)
        group_commit(g, false);
    for (size_t i = 0; i < what->store.count && !g->database_failed; i++)
        check_database(g, rows_queue(&g->open.rows, &what->store.trials[i], &err), &err);
    if (what->store.new_finals)
        group_commit(g, true);
}

/* The loop counts on a report for each run, so one that cannot even be made ends the loop. */
static void order_run(group_run *g, uint64_t ticket, const run_order *order) {
    queued_run *run = queued_run_make(ticket, order);
    if (!run) {
        check_memory(g, false);
        g->lost_a_run = true;
        return;
    }
    run_report *report = &run->report;
    if (order->kind < RUN_PREPARE ||
        (run->arrays = data_set_arrays(&g->open.data, order->on, &report->error))) {
        run_queue_add(g->runs, run);
        return;
    }
    run->results[0] = measurement_from_error(&report->error);
    report->outcome = run->results[0].transient ? RUN_FAILED : RUN_REFERENCE_FAILED;
    run_queue_add_finished(g->runs, run);
}

/* For each device that won with this configuration. Appends their names. */
static void carry_winners(group_run *g, verify_finding *finding, text *names) {
    open_problem *open = &g->open;
    const evidence_report *evidence = finding->evidence;
    bool was_confined = true;
    for (const earlier_winner *own = open->earlier.items;
         own < open->earlier.items + open->earlier.count; own++) {
        if (!configs_equal(open->goal->problem.space, own->config, evidence->config))
            continue;
        kerf_error err;
        if (evidence->holds_here && !g->database_failed)
            check_database(g, carry_store(&open->rows, g->group->devices[0], own, evidence, &err),
                           &err);
        if (!evidence->holds_here || g->database_failed) {
            ++*g->shared->settings->not_carried;
            continue;
        }
        was_confined &= own->trial.reach != DB_REACH_ANY_SIZE;
        text_add(names, finding->carried++ ? "," : "");
        text_json_string(names, own->device.name);
    }
    /* A failure at another size is no news for one that was never served there. */
    finding->decides = !(finding->carried && was_confined);
    check_memory(g, !names->failed);
}

static void report_finding(group_run *g, const evidence_report *evidence) {
    open_problem *open = &g->open;
    const executor_settings *settings = g->shared->settings;
    size_t index = open->findings++;
    const target_vetoes *vetoes = &open->targets.vetoes[index];
    verify_finding finding = {.goal = open->goal,
                              .evidence = evidence,
                              .role = TARGET_ROLE_NAMES[vetoes->role],
                              .decides = vetoes->role != TARGET_DOUBTED,
                              .kept = vetoes->kept};
    kerf_error err;
    if (evidence->complete && !evidence->failed && !g->database_failed) {
        check_database(g, targets_lift_vetoes(&open->targets, index, &open->rows, &err), &err);
        finding.lifted = g->database_failed ? 0 : open->targets.items[index].failure_count;
    }
    text names = {0};
    if (settings->carry)
        carry_winners(g, &finding, &names);
    finding.carried_to = text_string(&names);
    settings->found(settings->found_context, &finding);
    text_free(&names);
}

/* A plan may want the winner or the default on a machine that cannot compile them. */
static bool store_binaries(group_run *g, kerf_error *err) {
    db *handle = g->shared->database.handle;
    const goal *own = g->open.goal;
    const device_info *device = g->group->devices[0];
    return !own->result.has_winner ||
           (winner_store_binaries(handle, device, &own->problem, own->result.winner, err) &&
            winner_store_binaries(handle, device, &own->problem, g->open.view.default_config, err));
}

static bool store_rule(group_run *g, goal *last, const size_rule *rule, kerf_error *err) {
    const problem *p = &last->problem;
    rule_key key = rule_key_of(p->space, &p->device, g->open.rows.row.constants);
    db *handle = g->shared->database.handle;
    for (const rule_choice *own = rule->choices; own < rule->choices + rule->choice_count; own++) {
        value_index config[MAX_PARAMETERS];
        bool is_whole;
        if (strcmp(own->size, g->open.rows.row.size) == 0 &&
            !(config_read_json(p->space, own->config, config, &is_whole, err) &&
              winner_store_binaries(handle, g->group->devices[0], p, config, err)))
            return false;
    }
    text described = {0};
    rule_describe(rule, &p->space->sizes, &described);
    return ((last->result.rule = text_finish(&described, g->shared->settings->results_memory)) ||
            fail_memory(err)) &&
           rule_store(handle, &key, &p->space->sizes, rule, err);
}

static bool finish_rows(group_run *g, bool nothing_is_right, kerf_error *err) {
    problem_rows *rows = &g->open.rows;
    db *handle = g->shared->database.handle;
    if (g->shared->settings->loop.verify_only || !rows->row.id)
        return true;
    if (nothing_is_right)
        return space_withdraw(handle, &rows->version, err);
    rows->row.limit_gb_per_s = g->limit_gb_per_s;
    rows->row.limit_gflops = g->limit_gflops;
    return store_binaries(g, err) &&
           (!g->limit_gb_per_s || db_put_problem(handle, &rows->row, err));
}

static void close_problem(group_run *g, goal *which, bool nothing_is_right) {
    kerf_error err;
    compile_totals compiled = pool_take_totals(g->shared->pool, g->builds.device);
    which->result.compiled += compiled.programs;
    which->result.spent.compiling += compiled.seconds;
    g->shared->has_compiled |= compiled.seconds > 0;
    group_commit(g, false);
    if (!g->database_failed)
        check_database(g, finish_rows(g, nothing_is_right, &err), &err);
    problem_close(&g->open);
}

static void carry_out(group_run *g, const action *what) {
    const problem *p = &what->goal->problem;
    kerf_error err;
    switch (what->kind) {
    case ACTION_OPEN:
        g->to_open = what->goal;
        break;
    case ACTION_BUILD:
        check_memory(g, builds_add(&g->builds, what->ticket, p, what->config));
        break;
    case ACTION_BUILD_REFERENCE:
        check_memory(g, builds_add_reference(&g->builds, what->ticket, p, what->config,
                                             g->open.view.answer));
        break;
    case ACTION_CANCEL_BUILDS:
        builds_cancel(&g->builds, what->running_too);
        break;
    case ACTION_RUN:
        order_run(g, what->ticket, &what->run);
        break;
    case ACTION_DROP_RUNS:
        run_queue_drop_waiting(g->runs);
        break;
    case ACTION_ABANDON_RUNS:
        run_queue_abandon(g->runs, what->device);
        break;
    case ACTION_STORE:
        if (g->shared->settings->sweep)
            sweep_report_failure(g, what->store.trials);
        else
            store(g, what);
        break;
    case ACTION_VETO:
        if (!g->database_failed)
            check_database(g,
                           rows_put_veto(&g->open.rows, what->veto.config, what->veto.on,
                                         what->veto.checker, what->veto.failure, &err),
                           &err);
        break;
    case ACTION_STORE_RULE:
        if (!g->database_failed)
            check_database(g, store_rule(g, what->goal, what->rule, &err), &err);
        break;
    case ACTION_RANK:
        g->must_rank = true;
        break;
    case ACTION_REPORT_EVIDENCE:
        report_finding(g, what->evidence);
        break;
    case ACTION_NOTE:
        listener_note(g->shared->settings->listener, "%s: %s", what->goal->label, what->note);
        break;
    case ACTION_CLOSE:
        close_problem(g, what->goal, what->nothing_is_right);
        break;
    }
}

void group_act(void *context, const action *what) {
    group_run *g = context;
    double start = clock_now();
    carry_out(g, what);
    g->acting_s += clock_now() - start;
}
