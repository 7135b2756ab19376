/* kerf_tune() */
#include "tuner/tune/budget.h"
#include "tuner/tune_api/tuning_call.h"
#include "tuner/workload/goal_json.h"

#include <math.h>

static double usual_budget(const workload *w) {
    double most = 0;
    for (const device_group *g = w->groups; g < w->groups + w->group_count; g++)
        most = fmax(most, budget_default(g->goals, g->goal_count, w->is_everything));
    return most;
}

static void write_results(const tuning_call *call, text *out) {
    const workload *w = &call->work;
    const char *separator = "\n";
    text_add(out, "{\"results\":[");
    for (const device_group *group = w->groups; group < w->groups + w->group_count; group++)
        for (const goal *g = group->goals; g < group->goals + group->goal_count; g++) {
            text_add(out, separator);
            goal_write_result(g, out);
            separator = ",\n";
        }
    text_printf(out, "\n],\"jobs\":%zu}\n", call->settings.loop.jobs);
}

static void note_unfinished(const workload *w) {
    size_t cut_short = 0, not_started = 0;
    for (const device_group *group = w->groups; group < w->groups + w->group_count; group++)
        for (const goal *g = group->goals; g < group->goals + group->goal_count; g++) {
            const tune_result *r = &g->result;
            cut_short += r->stop == STOP_BUDGET && r->has_winner && r->lacks_presets;
            not_started += r->stop == STOP_NOT_STARTED;
            if (r->unjudged && r->has_winner)
                listener_note(w->listener,
                              "%s: %zu configuration%s could not be judged, and the next run tries "
                              "again: %s",
                              g->label, r->unjudged, plural(r->unjudged), r->unjudged_cause);
            if (r->has_winner && *r->unchecked)
                listener_note(w->listener, "%s: left unchecked: %s%s", g->label, r->unchecked,
                              r->reach == DB_REACH_ANY_SIZE || !g->problem.space->sizes.count
                                  ? ""
                                  : "; so the winner is served only at sizes at which it passed");
        }
    if (cut_short)
        listener_note(w->listener,
                      "the budget ended before the default and presets of %zu problem%s were all "
                      "tried, so a winner may lose to one; the same command goes on from there",
                      cut_short, plural(cut_short));
    if (not_started)
        listener_note(w->listener, "%zu problem%s did not start; any results stored earlier stand",
                      not_started, plural(not_started));
}

static bool tune(tuning_call *call, char **json, kerf_error *err) {
    workload *w = &call->work;
    loop_settings *settings = &call->settings.loop;
    settings->budget_is_soft = !settings->budget_s;
    if (settings->budget_is_soft)
        settings->budget_s = usual_budget(w);
    bool ok = executor_run(w->groups, w->group_count, w->catalog, &call->settings, err);
    note_unfinished(w);
    text results = {0};
    write_results(call, &results);
    return hand_over_anyway(&results, json, tuning_call_conclude(call, ok, err), err);
}

kerf_status kerf_tune(const kerf_problem *problems, size_t count, const kerf_tune_options *options,
                      char **json, kerf_error *err) {
    api_call entry;
    tuning_call call;
    call_begin(&entry);
    if (json)
        *json = NULL;
    bool ok = tuning_call_open(&call, problems, count, options, UNSIZED_IS_OWN_SIZE, &entry.err) &&
              tune(&call, json, &entry.err);
    tuning_call_close(&call);
    return call_end(&entry, ok, err);
}
