#include "tuner/bench/sheet_json.h"

#include "tuner/bench/verdict.h"
#include "tuner/space/config.h"
#include "tuner/workload/goal_json.h"

#include <math.h>
#include <string.h>
#include <sys/utsname.h>

/* The rate that suits the work. */
static const char *rate_key(const totals *t) {
    if (t->pixels)
        return "mpix_per_s";
    return t->arithmetic_ms > t->memory_ms ? "gflops" : "gb_per_s";
}

static void write_rates(const totals *t, double ms, text *out) {
    write_number_member(out, "mpix_per_s", t->pixels ? 1e-3 * t->pixels / ms : NAN);
    write_number_member(out, "gb_per_s", t->bytes ? 1e-6 * t->bytes / ms : NAN);
    write_number_member(out, "gflops", t->flop ? 1e-6 * t->flop / ms : NAN);
    write_number_member(out, "share_of_limit", t->floor_ms ? t->floor_ms / ms : NAN);
}

static void write_totals(const totals *t, text *out) {
    text_printf(out, "\"nearest_limit\":\"%s\"", totals_nearest_limit(t));
    write_rates(t, t->served_ms, out);
    write_number_member(out, "default_ms", t->default_ms);
    write_number_member(out, "time_ms", t->served_ms);
    write_number_member(out, "with_copies_ms", totals_with_copies(t));
    write_number_member(out, "cpu_ms", t->cpu_ms);
    write_number_member(out, "context_ms", t->context_ms);
    write_number_member(out, "compile_ms", t->compile_ms);
    write_number_member(out, "first_run_ms", t->first_run_ms);
    write_number_member(out, "upload_ms", t->upload_ms);
    write_number_member(out, "download_ms", t->download_ms);
    write_number_member(out, "break_even_runs", totals_break_even(t));
    write_json_member(out, "copies_included", t->copies_included ? "true" : "false");
    write_string_member(out, "rate", rate_key(t));
    text verdict = {0};
    totals_write_verdict(t, &verdict);
    text_add(out, ",\"verdict\":");
    text_json_string(out, text_string(&verdict));
    out->failed |= verdict.failed;
    text_free(&verdict);
}

static void write_config_text(const sheet *s, text *out) {
    text described = {0};
    config_describe(s->goal->problem.space, s->rows[s->row_count - 1].config, &described);
    write_string_member(out, "config_text", text_string(&described));
    out->failed |= described.failed;
    text_free(&described);
}

static void write_sheet(const sheet *s, double total_ms, text *out) {
    totals t = totals_of(s, 1, false);
    text_add(out, "{");
    goal_write_identity(s->goal, out);
    text_add(out, ",\"name\":");
    text_json_string(out, s->goal->name);
    text_printf(out, ",\"match\":\"%s\",\"config\":", MATCH_NAMES[s->match]);
    config_write_json(s->goal->problem.space, s->served->config, out);
    write_config_text(s, out);
    write_number_member(out, "weight", s->goal->weight);
    write_number_member(out, "share_of_total", s->goal->weight * t.served_ms / total_ms);
    write_number_member(out, "limit_gb_per_s", s->limits.gb_per_s);
    write_number_member(out, "limit_gflops", s->limits.gflops);
    text_add(out, ",\"rows\":[");
    for (const sheet_row *row = s->rows; row < s->rows + s->row_count; row++) {
        text_printf(out, "%s{\"kind\":\"%s\",\"name\":", row > s->rows ? "," : "", row->kind);
        text_json_string(out, row->name);
        text_printf(out, ",\"status\":\"%s\",\"config\":", TRIAL_STATUS_NAMES[row->result.status]);
        config_write_json(s->goal->problem.space, row->config, out);
        write_number_member(out, "time_ms", row->result.time_ms);
        write_rates(&t, row->result.time_ms, out);
        write_string_member(out, "message", row->result.message);
        text_add(out, "}");
    }
    text_add(out, "],");
    write_totals(&t, out);
    text_add(out, "}");
}

static void write_cpu_name(text *out) {
    text info = {0};
    kerf_error ignored;
    struct utsname system = {0};
    char name[128] = "";
    file_read("/proc/cpuinfo", 1 << 24, &info, &ignored);
    const char *line = strstr(text_string(&info), "model name");
    if (!line || sscanf(line, "%*[^:]: %127[^\n]", name) != 1) /* Arm has no such line */
        snprintf(name, sizeof name, "%s", uname(&system) == 0 ? system.machine : "unknown");
    text_free(&info);
    text_json_string(out, name);
}

void sheets_write_json(const sheet *sheets, size_t count, bool with_total, text *out) {
    totals all = totals_of(sheets, count, true);
    int threads = sheets->parts.cpu_threads;
    text_add(out, "{\"cpu\":{\"name\":");
    write_cpu_name(out);
    write_number_member(out, "threads", threads ? (double)threads : NAN);
    text_add(out, "},\"results\":[");
    for (size_t i = 0; i < count; i++) {
        text_add(out, i ? ",\n" : "\n");
        write_sheet(&sheets[i], with_total ? all.served_ms : NAN, out);
    }
    text_add(out, "\n]");
    if (with_total) {
        text_add(out, ",\"total\":{");
        write_totals(&all, out);
        text_add(out, "}");
    }
    text_add(out, "}\n");
}
