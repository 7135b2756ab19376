#include "cli/bench/print.h"

#include "cli/reply.h"
#include "cli/table.h"

#include <math.h>
#include <string.h>

static short_text figure_of(const cJSON *object, const char *key) {
    return figure_text(reply_number(object, key));
}

static const char *unit_of(const char *rate) {
    if (strcmp(rate, "mpix_per_s") == 0)
        return "Mpix/s";
    return strcmp(rate, "gflops") == 0 ? "GFLOP/s" : "GB/s";
}

static short_text share_text(double share) {
    short_text out = {"-"};
    if (!isnan(share))
        snprintf(out.string, sizeof out.string, "%.1f%%", 100 * share);
    return out;
}

static const char *match_remark(const cJSON *sheet) {
    static const char *const remarks[][2] = {{"nearest-size", "tuned at another size"},
                                             {"other-device", "tuned on another device"},
                                             {"default", "not tuned yet"}};
    for (size_t i = 0; i < COUNT_OF(remarks); i++)
        if (strcmp(json_string(sheet, "match", ""), remarks[i][0]) == 0)
            return remarks[i][1];
    return "";
}

static void print_conclusion(const cJSON *totals, const cJSON *sheet) {
    printf("\nThe device's measured limits: %s GB/s, %s GFLOP/s.\n",
           figure_of(sheet, "limit_gb_per_s").string, figure_of(sheet, "limit_gflops").string);
    printf("In ms: context %s, compile %s, first run %s, steady %s %s, upload %s, download %s.\n",
           figure_of(totals, "context_ms").string, figure_of(totals, "compile_ms").string,
           figure_of(totals, "first_run_ms").string,
           cJSON_IsTrue(json_get(totals, "copies_included")) ? "host to host" : "kernel",
           figure_of(totals, "time_ms").string, figure_of(totals, "upload_ms").string,
           figure_of(totals, "download_ms").string);
    printf("\n%s\n\n", json_string(totals, "verdict", ""));
}

static void add_timed_row(table *rows, const cJSON *sheet, const char *name, double ms,
                          double share, const char *remark) {
    double rate_at_1_ms =
        reply_number(sheet, json_string(sheet, "rate", "")) * reply_number(sheet, "time_ms");
    table_row(rows, "%s\t%s\t%s\t%s\t%s\t%s", name, figure_text(ms).string,
              figure_text(rate_at_1_ms / ms).string, figure_text(1e3 / ms).string,
              share_text(share).string, remark);
}

static void describe_row(const cJSON *sheet, const cJSON *row, text *remark) {
    const char *status = json_string(row, "status", "");
    if (strcmp(status, "ok") != 0)
        text_printf(remark, "%s: %s", status, json_string(row, "message", ""));
    else if (!row->next)
        text_add(remark, json_string(sheet, "config_text", ""));
    if (!row->next && *match_remark(sheet))
        text_printf(remark, " (%s)", match_remark(sheet));
}

static void print_sheet(const cJSON *sheet, const cJSON *cpu) {
    const char *rate = json_string(sheet, "rate", "");
    table rows = {0};
    text remark = {0};
    const cJSON *row;
    printf("%s on %s, through %s\n\n", json_string(sheet, "label", ""),
           json_string(sheet, "device", ""), json_string(sheet, "backend", ""));
    table_row(&rows, "\tms\t%s\t%s/s\tof limit", unit_of(rate),
              strcmp(rate, "mpix_per_s") == 0 ? "frames" : "runs");
    cJSON_ArrayForEach(row, json_get(sheet, "rows")) {
        describe_row(sheet, row, &remark);
        add_timed_row(&rows, sheet, json_string(row, "name", ""), reply_number(row, "time_ms"),
                      reply_number(row, "share_of_limit"), text_string(&remark));
        text_clear(&remark);
    }
    text_printf(&remark, "%s, %.0f threads", json_string(cpu, "name", ""),
                reply_number(cpu, "threads"));
    if (!isnan(reply_number(sheet, "cpu_ms")))
        add_timed_row(&rows, sheet, "CPU", reply_number(sheet, "cpu_ms"), NAN,
                      text_string(&remark));
    text_free(&remark);
    table_print(&rows, "lrrrrl", stdout);
    print_conclusion(sheet, sheet);
}

static void add_suite_row(table *rows, const char *name, const char *weight, const cJSON *totals,
                          const char *rate) {
    table_row(rows, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", name, weight,
              figure_of(totals, "default_ms").string, figure_of(totals, "time_ms").string,
              share_text(reply_number(totals, "share_of_total")).string,
              figure_of(totals, "with_copies_ms").string, figure_of(totals, "cpu_ms").string,
              figure_of(totals, rate).string,
              share_text(reply_number(totals, "share_of_limit")).string, match_remark(totals));
}

static void print_suite(const cJSON *sheets, const cJSON *total, const cJSON *cpu) {
    const char *rate = json_string(total, "rate", "");
    const cJSON *sheet = sheets->child;
    table rows = {0};
    printf("%s on %s, through %s", json_string(sheet, "space", ""),
           json_string(sheet, "device", ""), json_string(sheet, "backend", ""));
    if (!isnan(reply_number(total, "cpu_ms")))
        printf("; the CPU is %s, %.0f threads", json_string(cpu, "name", ""),
               reply_number(cpu, "threads"));
    puts("\n");
    table_row(
        &rows,
        "problem\tweight\tdefault ms\twinner ms\tof total\twith copies ms\tCPU ms\t%s\tof limit",
        unit_of(rate));
    cJSON_ArrayForEach(sheet, sheets) {
        add_suite_row(&rows, json_string(sheet, "label", ""),
                      number_text(reply_number(sheet, "weight")).string, sheet, rate);
    }
    add_suite_row(&rows, "weighted total", "", total, rate);
    table_print(&rows, "lrrrrrrrrl", stdout);
    print_conclusion(total, sheets->child);
}

void bench_print(const cJSON *reply) {
    const cJSON *sheets = json_get(reply, "results"), *total = json_get(reply, "total"), *sheet;
    if (total)
        print_suite(sheets, total, json_get(reply, "cpu"));
    else
        cJSON_ArrayForEach(sheet, sheets) print_sheet(sheet, json_get(reply, "cpu"));
}
