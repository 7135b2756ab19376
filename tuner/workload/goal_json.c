#include "tuner/workload/goal_json.h"

#include "tuner/executor/problem_rows.h"
#include "tuner/formats/as_text.h"
#include "tuner/space/config.h"

#include <math.h>

void write_number_member(text *out, const char *key, double number) {
    text_printf(out, ",\"%s\":", key);
    json_write_number(out, number);
}

void write_string_member(text *out, const char *key, const char *string) {
    text_printf(out, ",\"%s\":", key);
    text_json_string(out, string);
}

void write_json_member(text *out, const char *key, const char *json) {
    text_printf(out, ",\"%s\":%s", key, *json ? json : "null");
}

void write_config_members(text *out, const space *s, const value_index *config) {
    text described = {0};
    text_add(out, ",\"config\":");
    config_write_json(s, config, out);
    config_describe(s, config, &described);
    write_string_member(out, "config_text", text_string(&described));
    out->failed |= described.failed;
    text_free(&described);
}

void goal_write_identity(const goal *g, text *out) {
    arena memory = {0};
    db_problem key;
    kerf_error ignored;
    if (problem_key(&g->problem, &memory, &key, &ignored))
        describe_key(out, &key);
    else
        out->failed = true;
    write_string_member(out, "label", g->label);
    arena_free(&memory);
}

static void write_winner(const goal *g, text *out) {
    const tune_result *r = &g->result;
    if (r->has_winner)
        write_config_members(out, g->problem.space, r->winner);
    else
        text_add(out, ",\"config\":null,\"config_text\":\"\"");
    write_number_member(out, "time_ms", r->has_winner ? r->time_ms : NAN);
    write_number_member(out, "default_ms", r->has_winner ? r->default_ms : NAN);
    write_string_member(out, "reach", DB_REACH_NAMES[r->reach]);
    write_json_member(out, "confirmed", r->confirmed ? "true" : "false");
    write_json_member(out, "verified_range", r->verified_range);
    write_string_member(out, "unchecked", r->unchecked);
    write_number_member(out, "ties", (double)r->ties);
    write_json_member(out, "ties_with_default", r->ties_with_default ? "true" : "false");
}

static void write_trials(const tune_result *r, text *out) {
    for (int status = 0; status < TRIAL_STATUS_COUNT; status++)
        text_printf(out, "%s\"%s\":%zu", status ? "," : ",\"trials\":{", TRIAL_STATUS_NAMES[status],
                    r->trials[status]);
    text_add(out, "},\"first_failures\":{");
    for (int status = TRIAL_OK + 1, written = 0; status < TRIAL_STATUS_COUNT; status++)
        if (r->trials[status]) {
            text_printf(out, "%s\"%s\":", written++ ? "," : "", TRIAL_STATUS_NAMES[status]);
            text_json_string(out, r->first_cause[status]);
        }
    text_add(out, "}");
    write_number_member(out, "unjudged", (double)r->unjudged);
    write_string_member(out, "unjudged_cause", r->unjudged_cause);
    write_number_member(out, "reused", (double)r->reused);
    write_number_member(out, "compiled", (double)r->compiled);
    write_number_member(out, "configurations", r->configurations);
}

static void write_seconds(const time_spent *spent, text *out) {
    text_printf(out,
                ",\"seconds\":{\"total\":%.3f,\"setup\":%.3f,\"finals\":%.3f,\"evidence\":%.3f,"
                "\"compiling\":%.3f,\"loading\":%.3f,\"verifying\":%.3f,\"timing\":%.3f,"
                "\"searching\":%.3f,\"storing\":%.3f}",
                spent->total, spent->setup, spent->finals, spent->evidence, spent->compiling,
                spent->loading, spent->verifying, spent->timing, spent->searching, spent->storing);
}

void goal_write_result(const goal *g, text *out) {
    text_add(out, "{");
    goal_write_identity(g, out);
    write_winner(g, out);
    write_trials(&g->result, out);
    write_string_member(out, "ended_by", STOP_REASON_NAMES[g->result.stop]);
    write_seconds(&g->result.spent, out);
    if (g->result.rule) {
        write_json_member(out, "rule", g->result.rule);
        write_number_member(out, "surveyed_sizes", (double)g->result.surveyed_sizes);
    }
    text_add(out, "}");
}
