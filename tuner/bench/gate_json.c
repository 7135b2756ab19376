#include "tuner/bench/gate.h"
#include "tuner/space/config.h"
#include "tuner/workload/goal_json.h"

#include <math.h>

static const char *const VERDICT_NAMES[GATE_VERDICT_COUNT] = {"ok",  "unclear", "unchanged",
                                                              "new", "slower",  "wrong"};

static void write_version(const char *key, const space *s, const value_index *config, double ms,
                          text *out) {
    text_printf(out, ",\"%s\":{\"fingerprint\":\"%s\"", key, s->fingerprint.string);
    write_config_members(out, s, config);
    write_number_member(out, "time_ms", ms);
    text_add(out, "}");
}

static void write_result(const gate_result *r, text *out) {
    const space *s = r->goal->problem.space;
    slowdown change = r->pair_count ? r->change : (slowdown){NAN, NAN, NAN, NAN, NAN};
    text_add(out, "{");
    goal_write_identity(r->goal, out);
    write_string_member(out, "verdict", VERDICT_NAMES[r->verdict]);
    if (r->baseline) {
        write_version("before", r->baseline, r->before, change.before_ms, out);
        write_version("after", s, r->after, change.after_ms, out);
    } else {
        text_add(out, ",\"before\":null,\"after\":null");
    }
    write_json_member(out, "retuned", r->is_retuned ? "true" : "false");
    write_number_member(out, "slowdown", change.median);
    write_number_member(out, "least_slowdown", change.least);
    write_number_member(out, "greatest_slowdown", change.greatest);
    write_number_member(out, "pairs", (double)r->pair_count);
    write_number_member(out, "checked", (double)r->checked);
    text_add(out, ",\"now_wrong\":[");
    for (size_t i = 0; i < r->regression_count; i++) {
        const regression *own = &r->regressions[i];
        text_printf(out, "%s{\"status\":\"%s\"", i ? "," : "",
                    TRIAL_STATUS_NAMES[own->failure.status]);
        write_config_members(out, s, own->config);
        write_string_member(out, "message", own->failure.message);
        text_add(out, "}");
    }
    text_add(out, "]}");
}

void gate_write_json(const gate_result *results, size_t count, double max_slowdown, bool passed,
                     text *out) {
    text_add(out, "{\"results\":[");
    for (size_t i = 0; i < count; i++) {
        text_add(out, i ? ",\n" : "\n");
        write_result(&results[i], out);
    }
    text_add(out, "\n]");
    write_number_member(out, "max_slowdown", max_slowdown);
    text_printf(out, ",\"passed\":%s}\n", passed ? "true" : "false");
}
