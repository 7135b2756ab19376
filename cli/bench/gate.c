#include "cli/bench/gate.h"

#include "base/must.h"
#include "cli/reply.h"
#include "cli/table.h"
#include "cli/tune/summary.h"

#include <math.h>

static short_text time_of(const cJSON *result, const char *version) {
    return figure_text(reply_number(json_get(result, version), "time_ms"));
}

static short_text change_of(const cJSON *result) {
    short_text out = {"-"};
    if (!isnan(reply_number(result, "slowdown")))
        snprintf(out.string, sizeof out.string, "%+.1f%% (%+.1f to %+.1f)",
                 100 * reply_number(result, "slowdown"),
                 100 * reply_number(result, "least_slowdown"),
                 100 * reply_number(result, "greatest_slowdown"));
    return out;
}

static const char *outcome_of(const cJSON *reply) {
    return cJSON_IsTrue(json_get(reply, "passed")) ? "passed" : "failed";
}

static void describe_regression(const cJSON *result, const cJSON *wrong, text *out) {
    text_clear(out);
    text_printf(out, "%s: %s was right, and now is not (%s) %s", json_string(result, "label", ""),
                json_string(wrong, "config_text", ""), json_string(wrong, "status", ""),
                json_string(wrong, "message", ""));
}

void gate_print_text(const cJSON *reply) {
    const cJSON *results = json_get(reply, "results");
    table rows = {0};
    text line = {0};
    table_row(&rows, "problem\tbefore ms\tafter ms\tchange (95%% interval)\tverdict");
    for (const cJSON *own = results->child; own; own = own->next)
        table_row(&rows, "%s\t%s\t%s\t%s\t%s", json_string(own, "label", ""),
                  time_of(own, "before").string, time_of(own, "after").string,
                  change_of(own).string, json_string(own, "verdict", ""));
    table_print(&rows, "lrrrl", stdout);
    for (const cJSON *own = results->child; own; own = own->next) {
        for (const cJSON *wrong = json_get(own, "now_wrong")->child; wrong; wrong = wrong->next) {
            describe_regression(own, wrong, &line);
            print_cause(text_string(&line), stdout);
        }
    }
    printf("\nThe gate %s. Its limit is %.3g%% slower.\n", outcome_of(reply),
           round(1e4 * reply_number(reply, "max_slowdown")) / 100);
    text_free(&line);
}

void gate_print_markdown(const cJSON *reply) {
    const cJSON *results = json_get(reply, "results");
    text out = {0}, line = {0};
    text_printf(&out, "### kerf: %s\n\nOn ", outcome_of(reply));
    text_markdown(&out, json_string(results->child, "device", "no device"));
    text_printf(&out, ", with a limit of %.3g%% slower.\n\n",
                round(1e4 * reply_number(reply, "max_slowdown")) / 100);
    text_add(
        &out,
        "| problem | before, ms | after, ms | change (95% interval) | verdict |\n|---|--:|--:|--:|---|\n");
    for (const cJSON *own = results->child; own; own = own->next) {
        const char *verdict = json_string(own, "verdict", ""),
                   *stress = word_is_among(verdict, "slower wrong") ? "**" : "";
        text_add(&out, "| ");
        text_markdown(&out, json_string(own, "label", ""));
        text_printf(&out, " | %s | %s | %s | %s%s%s |\n", time_of(own, "before").string,
                    time_of(own, "after").string, change_of(own).string, stress, verdict, stress);
    }
    for (const cJSON *own = results->child; own; own = own->next) {
        for (const cJSON *wrong = json_get(own, "now_wrong")->child; wrong; wrong = wrong->next) {
            describe_regression(own, wrong, &line);
            text_add(&out, "\n- ");
            text_markdown(&out, text_string(&line));
        }
    }
    must_succeed(!out.failed);
    puts(out.data);
    text_free(&out);
    text_free(&line);
}
