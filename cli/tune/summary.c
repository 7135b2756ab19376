#include "cli/tune/summary.h"

#include "base/hash.h"
#include "base/json.h"
#include "base/map.h"
#include "base/must.h"
#include "cli/table.h"
#include "tuner/formats/as_text.h"
#include "tuner/space/config.h"
#include "tuner/tune/ledger.h"

#include <math.h>

#define FOR_EACH_GOAL(g, w)                                                                        \
    for (const team *each = (w)->teams; each < (w)->teams + (w)->team_count; each++)               \
        for (const goal *(g) = each->goals; (g) < each->goals + each->goal_count; (g)++)

static const struct {
    const char *key;
    size_t offset;
} TIME_PARTS[] = {
#define PART(name)                                                                                 \
    { #name, offsetof(time_spent, name) }
    PART(total),     PART(setup),  PART(finals),    PART(compiling), PART(loading),
    PART(verifying), PART(timing), PART(searching), PART(storing)};

static double part_of(const time_spent *spent, size_t index) {
    return *(const double *)((const char *)spent + TIME_PARTS[index].offset);
}

static void add_row(table *t, const goal *g) {
    static const char *const endings[STOP_REASON_COUNT] = {
        "not started", "all tried",   "stopped early", "--trials",
        "--budget",    "interrupted", "failed"};
    const tune_result *r = &g->result;
    text config = {0}, trials = {0};
    if (r->has_winner)
        config_describe(g->problem.space, r->winner, &config);
    text_printf(&trials, r->reused ? "%zu + %zu stored" : "%zu", new_trials(r), r->reused);
    double best = r->has_winner ? r->time_ms : NAN, usual = r->has_winner ? r->default_ms : NAN;
    char gain[32] = "-";
    if (!isnan(usual / best))
        snprintf(gain, sizeof gain, "%.2fx", usual / best);
    table_row(t, "%s\t%s\t%s\t%s\t%s\t%s\t%s", g->label, figure_text(usual).string,
              figure_text(best).string, gain, text_string(&trials), endings[r->stop],
              text_string(&config));
    text_free(&config);
    text_free(&trials);
}

void summary_print_table(const workload *w, size_t jobs, FILE *out) {
    table t = {0};
    time_spent sum = {0};
    size_t compiled = 0, converged = 0;
    table_row(&t, "problem\tdefault ms\twinner ms\tgain\ttrials\tended by\tconfiguration");
    FOR_EACH_GOAL(g, w) {
        add_row(&t, g);
        compiled += g->result.compiled;
        converged += g->result.stop == STOP_CONVERGED;
        for (size_t i = 0; i < COUNT_OF(TIME_PARTS); i++)
            *(double *)((char *)&sum + TIME_PARTS[i].offset) += part_of(&g->result.spent, i);
    }
    table_print(&t, "lrrrrll", out);
    if (converged)
        fputs(
            "\nThe search stopped early where more trials were unlikely to help; --trials N goes on regardless.\n",
            out);
    fprintf(
        out,
        "\nTime: %.1f s, of which set-up %.1f and finals %.1f. Meanwhile %zu compile%s took %.1f s on %zu worker%s;\n"
        "the device spent %.1f loading, %.1f verifying and %.1f timing; the search took %.1f and the database %.1f.\n",
        sum.total, sum.setup, sum.finals, compiled, plural(compiled), sum.compiling, jobs,
        plural(jobs), sum.loading, sum.verifying, sum.timing, sum.searching, sum.storing);
}

void summary_warn_of_unfinished(const workload *w) {
    size_t cut_short = 0, not_started = 0;
    FOR_EACH_GOAL(g, w) {
        cut_short +=
            g->result.stop == STOP_BUDGET && g->result.has_winner && g->result.lacks_presets;
        not_started += g->result.stop == STOP_NOT_STARTED;
    }
    if (cut_short)
        say("the budget ended before the default and presets of %zu problem%s were all tried, so a winner may lose to one; the same command goes on from there",
            cut_short, plural(cut_short));
    if (not_started)
        say("%zu problem%s did not start; any results stored earlier stand", not_started,
            plural(not_started));
}

static void print_cause(const char *cause, FILE *out) {
    for (; *cause; cause++)
        if (*cause == '\n')
            fputs("\n      ", out);
        else
            fputc((unsigned char)*cause < ' ' ? ' ' : *cause, out);
    fputc('\n', out);
}

void summary_print_failures(const workload *w, FILE *out) {
    map shown = {0};
    FOR_EACH_GOAL(g, w) {
        const tune_result *r = &g->result;
        if (new_trials(r) > r->trials[TRIAL_OK])
            fprintf(out, "\nFailures of %s:\n", g->label);
        for (int status = TRIAL_OK + 1; status < TRIAL_STATUS_COUNT; status++) {
            uint64_t key = hash_string(0, r->first_cause[status]);
            if (!r->trials[status])
                continue;
            fprintf(out, "  %zu %s: ", r->trials[status], TRIAL_STATUS_NAMES[status]);
            print_cause(map_get(&shown, key) ? "as above" : r->first_cause[status], out);
            must_succeed(map_put(&shown, key, &shown));
        }
    }
    map_free(&shown);
}

void summary_write_identity(const problem *p, text *out) {
    arena memory = {0};
    db_problem key = ledger_key(p, &memory);
    describe_key(out, &key);
    arena_free(&memory);
}

static void write_result(const goal *g, text *out) {
    const tune_result *r = &g->result;
    text_add(out, "{");
    summary_write_identity(&g->problem, out);
    text_add(out, r->has_winner ? ",\"config\":" : ",\"config\":null");
    if (r->has_winner)
        config_write_json(g->problem.space, r->winner, out);
    text_add(out, ",\"time_ms\":");
    json_write_number(out, r->has_winner ? r->time_ms : NAN);
    text_add(out, ",\"default_ms\":");
    json_write_number(out, r->has_winner ? r->default_ms : NAN);
    text_printf(out, ",\"reach\":\"%s\",\"trials\":{", DB_REACH_NAMES[r->reach]);
    for (int status = 0; status < TRIAL_STATUS_COUNT; status++)
        text_printf(out, "%s\"%s\":%zu", status ? "," : "", TRIAL_STATUS_NAMES[status],
                    r->trials[status]);
    text_printf(
        out,
        "},\"reused\":%zu,\"compiled\":%zu,\"configurations\":%s,\"ended_by\":\"%s\",\"seconds\":{",
        r->reused, (size_t)r->compiled, number_text(r->configurations).string,
        STOP_REASON_NAMES[r->stop]);
    for (size_t i = 0; i < COUNT_OF(TIME_PARTS); i++)
        text_printf(out, "%s\"%s\":%.3f", i ? "," : "", TIME_PARTS[i].key, part_of(&r->spent, i));
    text_add(out, "}}");
}

void summary_print_json(const workload *w, FILE *out) {
    text json = {0};
    FOR_EACH_GOAL(g, w) {
        text_add(&json, json.length ? ",\n" : "\n");
        write_result(g, &json);
    }
    must_succeed(!json.failed);
    fprintf(out, "{\"results\":[%s\n]}\n", text_string(&json));
    text_free(&json);
}
