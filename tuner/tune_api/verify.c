/* kerf_verify() */
#include "tuner/lookup/find_space.h"
#include "tuner/tune_api/tuning_call.h"
#include "tuner/workload/goal_json.h"

#include <stdlib.h>

/* The checks end by themselves, so this only bounds a run that has gone astray. */
static const double SECONDS_A_PROBLEM = 600;

typedef struct findings {
    text json;
    size_t count, failed, unfinished, still_vetoed;
    size_t carried, not_carried;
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
    text *out = &all->json;
    text_add(out, all->count++ ? ",\n{" : "\n{");
    goal_write_identity(finding->goal, out);
    write_config_members(out, s, evidence->config);
    write_string_member(out, "role", finding->role);
    write_string_member(out, "verdict", verdict_of(evidence));
    write_string_member(out, "message", evidence->message);
    write_string_member(out, "checked", evidence->checked);
    write_string_member(out, "unchecked", evidence->unchecked);
    write_json_member(out, "verified_range", evidence->verified_range);
    write_number_member(out, "vetoes_lifted", (double)finding->lifted);
    write_number_member(out, "vetoes_kept", (double)finding->kept);
    text_printf(out, ",\"carried_to\":[%s]}", finding->carried_to);
    all->carried += finding->carried;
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
    return true;
}

static bool check_problems(const kerf_problem *problems, size_t count,
                           const kerf_tune_options *options, findings *all, bool *has_begun,
                           kerf_error *err) {
    tuning_call call;
    workload *w = &call.work;
    executor_settings *settings = &call.settings;
    bool ok = tuning_call_open(&call, problems, count, options,
                               options->carry ? UNSIZED_IS_EVER_STORED : UNSIZED_IS_STORED, err);
    if (ok) {
        if (!settings->loop.budget_s)
            settings->loop.budget_s = SECONDS_A_PROBLEM * (double)(w->groups->goal_count + 1);
        settings->loop.verify_only = *has_begun = true;
        settings->carry = options->carry;
        settings->found = add_finding;
        settings->found_context = all;
        settings->not_carried = &all->not_carried;
        ok = tuning_call_conclude(
            &call, executor_run(w->groups, w->group_count, w->catalog, settings, err), err);
    }
    tuning_call_close(&call);
    return ok;
}

static bool note_backend(void *backends, const db_problem *stored) {
    *(unsigned *)backends |= *stored->origin ? 0 : 1u << stored->device.backend;
    return true;
}

/* For each problem, a bit for each back end that its space has, and has results on. */
static bool find_tuned_backends(const kerf_problem *problems, size_t count, const char *given_db,
                                unsigned *out, kerf_error *err) {
    char path[PATH_MAX];
    db *database = NULL;
    bool ok = db_resolve_path(given_db, path, err) && db_open(path, DB_READ, &database, err),
         has_any = false;
    for (size_t i = 0; ok && i < count; i++) {
        const char *spec = problems[i].request.space;
        unsigned own;
        space *s = NULL;
        ok =
            (spec || fail_input(err, "`carry` needs a `space`")) &&
            find_space_backends(spec, database, &own, err) &&
            find_space(spec, database, (backend_id)__builtin_ctz(own), KERF_KERNEL_TIME, &s, err) &&
            db_each_problem(database, s->name, note_backend, &out[i], err);
        has_any |= ok && (out[i] &= own);
        space_close(s);
    }
    db_close(database);
    if (!ok && err->code == KERF_NOT_FOUND)
        err->code = KERF_BAD_INPUT;
    return ok &&
           (has_any || fail_input(err, "`carry`: %s holds no earlier version's results", path));
}

/* A winner is checked through its own back end. `chosen` has room for all the problems. */
static bool carry_on_each_backend(const kerf_problem *problems, size_t count, const unsigned *tuned,
                                  kerf_problem *chosen, const kerf_tune_options *options,
                                  findings *all, bool *has_begun, kerf_error *err) {
    kerf_error missing = {0};
    for (int which = 0; which < BACKEND_COUNT; which++) {
        size_t taken = 0;
        for (size_t i = 0; i < count; i++) {
            chosen[taken] = problems[i];
            chosen[taken].request.backend = BACKEND_NAMES[which];
            taken += tuned[i] >> which & 1;
        }
        if (!taken || check_problems(chosen, taken, options, all, has_begun, err))
            continue;
        if (err->code != KERF_NO_DEVICE)
            return false;
        error_set(&missing, err->code, "the %s results were not carried: %s", BACKEND_NAMES[which],
                  err->message);
    }
    *err = missing;
    if (missing.code && *has_begun)
        listener_note(&options->listener, "%s", missing.message);
    return *has_begun;
}

static bool carry(const kerf_problem *problems, size_t count, const kerf_tune_options *options,
                  findings *all, bool *has_begun, kerf_error *err) {
    unsigned *tuned = calloc(count, sizeof *tuned);
    kerf_problem *chosen = calloc(count, sizeof *chosen);
    bool ok = ((tuned && chosen) || fail_memory(err)) &&
              find_tuned_backends(problems, count, options->db, tuned, err);
    if (ok && (problems->request.device || problems->request.backend))
        ok = check_problems(problems, count, options, all, has_begun, err);
    else if (ok)
        ok = carry_on_each_backend(problems, count, tuned, chosen, options, all, has_begun, err);
    free(tuned);
    free(chosen);
    return ok;
}

static bool verify(const kerf_problem *problems, size_t count, const kerf_tune_options *options,
                   char **json, kerf_error *err) {
    findings all = {0};
    bool has_begun = false, ok;
    text_add(&all.json, "{\"results\":[");
    if (options->carry && problems && count)
        ok = carry(problems, count, options, &all, &has_begun, err);
    else
        ok =
            check_problems(problems, count, options, &all, &has_begun, err) &&
            (all.count || fail(err, KERF_LAUNCH_FAILED, "no configuration can run on this device"));
    ok = ok && judge_findings(&all, err);
    text_add(&all.json, "\n]");
    if (options->carry)
        text_printf(&all.json, ",\"carried\":%zu,\"not_carried\":%zu", all.carried,
                    all.not_carried);
    text_printf(&all.json, ",\"passed\":%s}\n", ok ? "true" : "false");
    return hand_over_anyway(&all.json, has_begun ? json : NULL, ok, err);
}

kerf_status kerf_verify(const kerf_problem *problems, size_t count,
                        const kerf_tune_options *options, char **json, kerf_error *err) {
    static const kerf_tune_options defaults;
    api_call entry;
    call_begin(&entry);
    if (json)
        *json = NULL;
    return call_end(&entry,
                    verify(problems, count, options ? options : &defaults, json, &entry.err), err);
}
