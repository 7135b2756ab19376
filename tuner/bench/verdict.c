#include "tuner/bench/verdict.h"

#include <math.h>
#include <string.h>

static bool wants_tuning(const sheet *s) {
    const measurement *served = &s->served->result;
    for (const sheet_row *row = s->rows; row < s->rows + s->row_count; row++)
        if (row->result.time_ms + row->result.spread_ms <
            0.95 * served->time_ms - served->spread_ms)
            return true;
    return s->match != KERF_MATCH_EXACT;
}

static void add_sheet(totals *t, const sheet *s, double weight) {
    double memory_ms = s->limits.gb_per_s ? 1e-6 * s->bytes / s->limits.gb_per_s : 0;
    double arithmetic_ms = s->limits.gflops ? 1e-6 * s->flop / s->limits.gflops : 0;
    double copies_ms = t->copies_included ? fmax(s->parts.upload_ms, s->parts.download_ms) : 0;
    t->default_ms += weight * s->usual->result.time_ms;
    t->served_ms += weight * s->served->result.time_ms;
    t->cpu_ms += weight * s->parts.cpu_ms;
    t->upload_ms += weight * s->parts.upload_ms;
    t->download_ms += weight * s->parts.download_ms;
    t->context_ms = s->parts.context_ms;
    t->compile_ms += s->parts.compile_ms;
    t->first_run_ms += s->parts.first_run_ms;
    t->memory_ms += weight * memory_ms;
    t->arithmetic_ms += weight * arithmetic_ms;
    t->floor_ms += weight * fmax(copies_ms, fmax(memory_ms, arithmetic_ms));
    t->bytes += weight * s->bytes;
    t->flop += weight * s->flop;
    t->pixels += weight * s->pixels;
    t->runs += weight;
    t->spread_ms += weight * (s->served->result.spread_ms + s->parts.cpu_spread_ms);
    if (weight * s->served->result.time_ms > t->largest_ms) {
        t->largest_ms = weight * s->served->result.time_ms;
        t->largest = s->goal;
    }
    t->slower_than_cpu += s->served->result.time_ms > s->parts.cpu_ms;
    t->problems++;
    t->untuned += wants_tuning(s);
}

totals totals_of(const sheet *sheets, size_t count, bool weighted) {
    const problem *p = &sheets->goal->problem;
    totals t = {.copies_included = p->space->objective == KERF_END_TO_END,
                .on_cpu = p->device.is_cpu};
    for (size_t i = 0; i < count; i++)
        add_sheet(&t, &sheets[i], weighted ? sheets[i].goal->weight : 1);
    return t;
}

double totals_with_copies(const totals *t) {
    return t->served_ms + (t->copies_included ? 0 : t->upload_ms + t->download_ms);
}

static double start_up_ms(const totals *t) {
    return t->context_ms + t->compile_ms + t->first_run_ms;
}

double totals_break_even(const totals *t) {
    double saved = t->cpu_ms - totals_with_copies(t);
    return saved > 0 ? ceil(start_up_ms(t) / saved) : NAN;
}

const char *totals_nearest_limit(const totals *t) {
    const double few_launches_ms = 0.01;
    if (t->floor_ms > fmax(t->memory_ms, t->arithmetic_ms) && t->copies_included)
        return "copies";
    if (t->served_ms / t->runs < few_launches_ms && t->floor_ms < t->served_ms / 2)
        return "launch";
    if (t->floor_ms == 0)
        return "unknown";
    return t->memory_ms > t->arithmetic_ms ? "memory" : "arithmetic";
}

static void write_ratio(double device_ms, double cpu_ms, text *out) {
    text_printf(out, "%.1fx %s", fmax(cpu_ms / device_ms, device_ms / cpu_ms),
                device_ms < cpu_ms ? "faster" : "slower");
}

static void write_comparison(const totals *t, text *out) {
    if (isnan(t->cpu_ms)) {
        text_add(
            out,
            "The space has no C reference to race; for a CPU figure, bench it on an OpenCL CPU device.\n");
        return;
    }
    double with_copies = totals_with_copies(t);
    text_printf(out, "With copies counted, %s is ", t->on_cpu ? "OpenCL on this CPU" : "the GPU");
    write_ratio(with_copies, t->cpu_ms, out);
    text_printf(out, " than the CPU reference (%s ms against %s)", figure_text(with_copies).string,
                figure_text(t->cpu_ms).string);
    if (with_copies > 1.05 * t->served_ms) {
        text_add(out, "; without them, ");
        write_ratio(t->served_ms, t->cpu_ms, out);
    }
    text_add(out, ".\n");
    if (fabs(with_copies - t->cpu_ms) < t->spread_ms)
        text_add(
            out,
            "The samples vary by more than that difference, so neither is surely the faster.\n");
}

static void write_limit(const totals *t, text *out) {
    const char *limit = totals_nearest_limit(t);
    const char *rate = "the device's arithmetic rate";
    if (strcmp(limit, "copies") == 0)
        rate = "the rate of copies to and from the host";
    else if (strcmp(limit, "memory") == 0)
        rate = "the device's memory bandwidth";
    double share = 100 * t->floor_ms / t->served_ms;
    if (strcmp(limit, "launch") == 0)
        text_add(out, "The work is so small that the cost of a launch bounds it.\n");
    else if (strcmp(limit, "unknown") == 0)
        text_add(out, "What bounds this work is unknown: give the space \"work\" counts.\n");
    else if (share >= 33)
        text_printf(out, "What bounds this work is %s, of which it reaches %.0f%%.\n", rate, share);
    else
        text_printf(
            out,
            "No limit of the device bounds this work: it reaches %.0f%% of the nearest, %s. "
            "The rest is lost inside the kernel, as to latency, barriers or idle lanes.\n",
            share, rate);
    if (share > 110)
        text_add(out,
                 "A share above 100% comes from caches, tensor cores, less work than the space "
                 "counts, or a limit that was measured while the device was busy.\n");
    if (t->on_cpu && t->floor_ms > 0 && !t->copies_included && !isnan(t->cpu_ms))
        text_printf(out, "The reference, on the same cores, reaches %.0f%%.\n",
                    100 * t->floor_ms / t->cpu_ms);
    if (t->copies_included)
        return;
    double copies_share = 100 * (t->upload_ms + t->download_ms) / totals_with_copies(t);
    text_printf(out, "Upload and download take %.0f%% of the time%s.\n", copies_share,
                copies_share > 50 ? "; keep the data on the device where you can" : "");
}

static void write_start_up(const totals *t, text *out) {
    text_printf(out, "Start-up (context, compiling and the first run) takes %s ms",
                figure_text(start_up_ms(t)).string);
    if (totals_break_even(t) > 0)
        text_printf(out, ", and is repaid after %.0f run%s", totals_break_even(t),
                    plural((size_t)totals_break_even(t)));
    else if (!isnan(t->cpu_ms))
        text_add(out, ", and is never repaid");
    text_add(out, ".");
}

static void write_shares(const totals *t, text *out) {
    if (t->problems < 2 || !t->largest)
        return;
    text_printf(out, "The largest share of the time, %.0f%%, goes to %s.\n",
                100 * t->largest_ms / t->served_ms, t->largest->label);
    if (t->slower_than_cpu)
        text_printf(
            out,
            "Even without copies, the CPU reference is the faster on %zu of the %zu problems.\n",
            t->slower_than_cpu, t->problems);
    if (t->largest->is_layer)
        text_add(
            out,
            "Copies are counted for every layer, with its weights. A network that stays on the device needs next to none.\n");
}

void totals_write_verdict(const totals *t, text *out) {
    write_comparison(t, out);
    write_shares(t, out);
    write_limit(t, out);
    write_start_up(t, out);
    if (t->untuned && t->problems > 1)
        text_printf(
            out,
            "\nFor %zu of %zu problems, kerf tune with the same options should find a faster configuration.",
            t->untuned, t->problems);
    else if (t->untuned)
        text_add(out, "\nkerf tune with the same options should find a faster configuration.");
}
