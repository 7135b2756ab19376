/* kerf_verify() */
#include "tuner/space/config.h"
#include "tuner/tune_api/tuning_call.h"
#include "tuner/workload/goal_json.h"

/* The checks end by themselves, so this only bounds a run that has gone astray. */
static const double SECONDS_A_PROBLEM = 600;

typedef struct findings {
    text json;
    size_t count, failed, unfinished, still_vetoed;
} findings;

static const char *verdict_of(const evidence_report *evidence) {
    if (evidence->failed)
        return "failed";
    return evidence->complete ? "passed" : "unfinished";
}

static void add_finding(void *context, const verify_finding *finding) {
    findings *all = context;
    const evidence_report *evidence = finding->evidence;
    const space *s = finding->goal->problem.space;
    text *out = &all->json, described = {0};
    text_add(out, all->count++ ? ",\n{" : "\n{");
    goal_write_identity(finding->goal, out);
    text_add(out, ",\"config\":");
    config_write_json(s, evidence->config, out);
    config_describe(s, evidence->config, &described);
    write_string_member(out, "config_text", text_string(&described));
    write_string_member(out, "role", finding->role);
    write_string_member(out, "verdict", verdict_of(evidence));
    write_string_member(out, "message", evidence->message);
    write_string_member(out, "checked", evidence->checked);
    write_string_member(out, "unchecked", evidence->unchecked);
    write_json_member(out, "verified_range", evidence->verified_range);
    write_number_member(out, "vetoes_lifted", (double)finding->lifted);
    write_number_member(out, "vetoes_kept", (double)finding->kept);
    text_add(out, "}");
    out->failed |= described.failed;
    text_free(&described);
    if (!finding->decides)
        return;
    all->failed += evidence->failed;
    all->unfinished += !evidence->failed && !evidence->complete;
    all->still_vetoed += !evidence->failed && finding->kept;
}

static bool judge_findings(const findings *all, kerf_error *err) {
    if (all->failed)
        return fail(err, KERF_LAUNCH_FAILED, "%zu of %zu configuration%s failed, and %s now vetoed",
                    all->failed, all->count, plural(all->count), all->failed == 1 ? "is" : "are");
    if (all->unfinished)
        return fail(err, KERF_LAUNCH_FAILED,
                    "the checks of %zu configuration%s could not be finished", all->unfinished,
                    plural(all->unfinished));
    if (all->still_vetoed)
        return fail(err, KERF_LAUNCH_FAILED,
                    "a configuration failed before on other inputs, so that run could not be "
                    "repeated; give those inputs again, or `new_inputs` if they were at fault");
    return all->count || fail(err, KERF_LAUNCH_FAILED, "no configuration can run on this device");
}

static bool verify(tuning_call *call, char **json, kerf_error *err) {
    workload *w = &call->work;
    executor_settings *settings = &call->settings;
    findings all = {0};
    if (!settings->loop.budget_s)
        settings->loop.budget_s = SECONDS_A_PROBLEM * (double)(w->groups->goal_count + 1);
    settings->loop.verify_only = true;
    settings->found = add_finding;
    settings->found_context = &all;
    text_add(&all.json, "{\"results\":[");
    bool ok = executor_run(w->groups, w->group_count, w->catalog, settings, err);
    ok = tuning_call_conclude(call, ok, err) && judge_findings(&all, err);
    text_printf(&all.json, "\n],\"passed\":%s}\n", ok ? "true" : "false");
    return hand_over_anyway(&all.json, json, ok, err);
}

kerf_status kerf_verify(const kerf_problem *problems, size_t count,
                        const kerf_tune_options *options, char **json, kerf_error *err) {
    api_call entry;
    tuning_call call;
    call_begin(&entry);
    if (json)
        *json = NULL;
    bool ok = tuning_call_open(&call, problems, count, options, true, &entry.err) &&
              verify(&call, json, &entry.err);
    tuning_call_close(&call);
    return call_end(&entry, ok, err);
}
