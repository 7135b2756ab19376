#include "cli/bench/print.h"

#include "base/json.h"
#include "base/must.h"
#include "cli/bench/verdict.h"
#include "cli/table.h"
#include "cli/tune/summary.h"
#include "tuner/space/config.h"

#include <math.h>

typedef struct rate {
    const char *unit;
    double per_ms; /* the rate at one millisecond */
} rate;

/* In the unit that suits the work. */
static rate rate_of(const totals *t) {
    if (t->pixels)
        return (rate){"Mpix/s", 1e-3 * t->pixels};
    if (t->arithmetic_ms > t->memory_ms)
        return (rate){"GFLOP/s", 1e-6 * t->flop};
    return (rate){"GB/s", t->bytes ? 1e-6 * t->bytes : NAN};
}

static short_text share_text(const totals *t, double ms) {
    short_text share = {"-"};
    if (t->floor_ms > 0 && !isnan(ms))
        snprintf(share.string, sizeof share.string, "%.1f%%", 100 * t->floor_ms / ms);
    return share;
}

static void add_timed_row(table *rows, const totals *t, const char *name, double ms, bool on_device,
                          const char *remark) {
    table_row(rows, "%s\t%s\t%s\t%s\t%s\t%s", name, figure_text(ms).string,
              figure_text(rate_of(t).per_ms / ms).string, figure_text(1e3 / ms).string,
              share_text(t, on_device ? ms : NAN).string, remark);
}

static void print_conclusion(const totals *t, const sheet *s) {
    printf("\nThe device's measured limits: %s GB/s, %s GFLOP/s.\n",
           figure_text(s->limits.gb_per_s).string, figure_text(s->limits.gflops).string);
    printf("In ms: context %s, compile %s, first run %s, steady %s %s, upload %s, download %s.\n",
           figure_text(t->context_ms).string, figure_text(t->compile_ms).string,
           figure_text(t->first_run_ms).string, t->copies_included ? "host to host" : "kernel",
           figure_text(t->served_ms).string, figure_text(t->upload_ms).string,
           figure_text(t->download_ms).string);
    text verdict = {0};
    totals_write_verdict(t, &verdict);
    printf("\n%s\n\n", text_string(&verdict));
    text_free(&verdict);
}

static const char *match_remark(const sheet *s) {
    static const char *const remarks[] = {"", "tuned at another size", "tuned on another device",
                                          "not tuned yet"};
    return remarks[s->match];
}

void print_sheet(const sheet *s, const char *cpu) {
    const problem *p = &s->goal->problem;
    totals t = totals_of(s, 1, false);
    table rows = {0};
    text remark = {0};
    printf("%s on %s, through %s\n\n", s->goal->label, p->device.name,
           BACKEND_NAMES[p->device.backend]);
    table_row(&rows, "\tms\t%s\t%s/s\tof limit", rate_of(&t).unit, t.pixels ? "frames" : "runs");
    for (const sheet_row *row = s->rows; row < s->rows + s->row_count; row++, text_clear(&remark)) {
        bool is_last = row + 1 == s->rows + s->row_count;
        if (row->result.status != TRIAL_OK)
            text_printf(&remark, "%s: %s", TRIAL_STATUS_NAMES[row->result.status],
                        row->result.message);
        else if (is_last)
            config_describe(p->space, row->config, &remark);
        if (is_last && *match_remark(s))
            text_printf(&remark, " (%s)", match_remark(s));
        add_timed_row(&rows, &t, row->name, row->result.time_ms, true, text_string(&remark));
    }
    text_printf(&remark, "%s, %d threads", cpu, s->parts.cpu_threads);
    if (!isnan(t.cpu_ms))
        add_timed_row(&rows, &t, "CPU", t.cpu_ms, false, text_string(&remark));
    text_free(&remark);
    table_print(&rows, "lrrrrl", stdout);
    print_conclusion(&t, s);
}

static void add_suite_row(table *rows, const char *name, const char *weight, const totals *t,
                          rate unit, const char *remark) {
    table_row(rows, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", name, weight,
              figure_text(t->default_ms).string, figure_text(t->served_ms).string,
              figure_text(totals_with_copies(t)).string, figure_text(t->cpu_ms).string,
              figure_text(unit.per_ms / t->served_ms).string, share_text(t, t->served_ms).string,
              remark);
}

void print_suite(const sheet *sheets, size_t count, const char *cpu) {
    const problem *p = &sheets->goal->problem;
    totals all = totals_of(sheets, count, true);
    table rows = {0};
    printf("%s on %s, through %s", p->space->name, p->device.name,
           BACKEND_NAMES[p->device.backend]);
    printf(isnan(all.cpu_ms) ? "\n\n" : "; the CPU is %s, %d threads\n\n", cpu,
           sheets->parts.cpu_threads);
    table_row(&rows, "problem\tweight\tdefault ms\twinner ms\twith copies ms\tCPU ms\t%s\tof limit",
              rate_of(&all).unit);
    for (const sheet *s = sheets; s < sheets + count; s++) {
        totals own = totals_of(s, 1, false), in_common_unit = own;
        in_common_unit.arithmetic_ms = all.arithmetic_ms;
        in_common_unit.memory_ms = all.memory_ms;
        add_suite_row(&rows, s->goal->label, number_text(s->goal->weight).string, &own,
                      rate_of(&in_common_unit), match_remark(s));
    }
    add_suite_row(&rows, "weighted total", "", &all, rate_of(&all), "");
    table_print(&rows, "lrrrrrrrl", stdout);
    print_conclusion(&all, sheets);
}

static void write_member(text *out, const char *key, double number) {
    text_printf(out, ",\"%s\":", key);
    json_write_number(out, number);
}

static void write_rates(const totals *t, double ms, text *out) {
    write_member(out, "mpix_per_s", t->pixels ? 1e-3 * t->pixels / ms : NAN);
    write_member(out, "gb_per_s", t->bytes ? 1e-6 * t->bytes / ms : NAN);
    write_member(out, "gflops", t->flop ? 1e-6 * t->flop / ms : NAN);
    write_member(out, "share_of_limit", t->floor_ms ? t->floor_ms / ms : NAN);
}

static void write_totals(const totals *t, text *out) {
    text_printf(out, "\"nearest_limit\":\"%s\"", totals_nearest_limit(t));
    write_rates(t, t->served_ms, out);
    write_member(out, "default_ms", t->default_ms);
    write_member(out, "time_ms", t->served_ms);
    write_member(out, "with_copies_ms", totals_with_copies(t));
    write_member(out, "cpu_ms", t->cpu_ms);
    write_member(out, "context_ms", t->context_ms);
    write_member(out, "compile_ms", t->compile_ms);
    write_member(out, "first_run_ms", t->first_run_ms);
    write_member(out, "upload_ms", t->upload_ms);
    write_member(out, "download_ms", t->download_ms);
    write_member(out, "break_even_runs", totals_break_even(t));
    text verdict = {0};
    totals_write_verdict(t, &verdict);
    text_add(out, ",\"verdict\":");
    text_json_string(out, text_string(&verdict));
    text_free(&verdict);
}

static void write_sheet(const sheet *s, text *out) {
    totals t = totals_of(s, 1, false);
    text_add(out, "{");
    summary_write_identity(&s->goal->problem, out);
    text_add(out, ",\"name\":");
    text_json_string(out, s->goal->name);
    text_printf(out, ",\"match\":\"%s\",\"config\":", MATCH_NAMES[s->match]);
    config_write_json(s->goal->problem.space, s->served->config, out);
    write_member(out, "weight", s->goal->weight);
    write_member(out, "limit_gb_per_s", s->limits.gb_per_s);
    write_member(out, "limit_gflops", s->limits.gflops);
    text_add(out, ",\"rows\":[");
    for (const sheet_row *row = s->rows; row < s->rows + s->row_count; row++) {
        text_printf(out, "%s{\"kind\":\"%s\",\"name\":", row > s->rows ? "," : "", row->kind);
        text_json_string(out, row->name);
        text_printf(out, ",\"status\":\"%s\",\"config\":", TRIAL_STATUS_NAMES[row->result.status]);
        config_write_json(s->goal->problem.space, row->config, out);
        write_member(out, "time_ms", row->result.time_ms);
        write_rates(&t, row->result.time_ms, out);
        text_add(out, "}");
    }
    text_add(out, "],");
    write_totals(&t, out);
    text_add(out, "}");
}

void print_json(const sheet *sheets, size_t count, bool is_suite, const char *cpu) {
    text out = {0};
    text_add(&out, "{\"cpu\":{\"name\":");
    text_json_string(&out, cpu);
    write_member(&out, "threads",
                 sheets->parts.cpu_threads ? (double)sheets->parts.cpu_threads : NAN);
    text_add(&out, "},\"results\":[");
    for (size_t i = 0; i < count; i++) {
        text_add(&out, i ? ",\n" : "\n");
        write_sheet(&sheets[i], &out);
    }
    text_add(&out, is_suite ? "\n],\"total\":{" : "\n]");
    totals all = totals_of(sheets, count, true);
    if (is_suite)
        write_totals(&all, &out);
    must_succeed(!out.failed);
    printf("%s%s}\n", out.data, is_suite ? "}" : "");
    text_free(&out);
}
