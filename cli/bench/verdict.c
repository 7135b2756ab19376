#include "cli/bench/verdict.h"

#include "cli/table.h"

#include <math.h>
#include <string.h>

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

const char *totals_bound(const totals *t) {
    const double few_launches_ms = 0.01;
    if (t->floor_ms > fmax(t->memory_ms, t->arithmetic_ms) && t->copies_included)
        return "copies";
    if (t->served_ms / t->runs < few_launches_ms && t->floor_ms < t->served_ms / 2)
        return "launch";
    return t->floor_ms == 0 ? "unknown" : t->memory_ms > t->arithmetic_ms ? "memory" : "arithmetic";
}

static void write_bound(const totals *t, text *out) {
    const char *bound = totals_bound(t);
    double share = 100 * t->floor_ms / t->served_ms;
    if (strcmp(bound, "launch") == 0)
        text_add(out, "The work is so small that the cost of a launch bounds it.");
    else if (strcmp(bound, "unknown") == 0)
        text_add(out, "What bounds this work is unknown: give the space \"work\" counts.");
    else
        text_printf(
            out, "%s bounds this work, and it runs at %.0f%% of that limit%s.",
            *bound == 'c'   ? "Copying to and from the host"
            : *bound == 'm' ? "Memory bandwidth"
                            : "Arithmetic",
            share,
            share < 33
                ? ", so most of the time goes elsewhere: latency, indexing or special functions"
                : "");
    if (!t->copies_included && t->upload_ms + t->download_ms > t->served_ms)
        text_printf(
            out,
            " The copies take %.1fx as long as the kernel; keep the data on the device where you can.",
            (t->upload_ms + t->download_ms) / t->served_ms);
}

static void write_comparison(const char *device, double device_ms, double cpu_ms, text *out) {
    text_printf(out, "%s is %.1fx %s than the CPU reference (%s ms against %s)", device,
                fmax(cpu_ms / device_ms, device_ms / cpu_ms),
                device_ms < cpu_ms ? "faster" : "slower", figure_text(device_ms).string,
                figure_text(cpu_ms).string);
}

void totals_write_verdict(const totals *t, text *out) {
    write_bound(t, out);
    if (isnan(t->cpu_ms)) {
        text_printf(
            out,
            "\nThe space has no C reference to race; for a CPU figure, bench it on an OpenCL CPU device. Start-up takes %s ms.",
            figure_text(start_up_ms(t)).string);
        return;
    }
    double with_copies = totals_with_copies(t);
    text_add(out, "\nWith copies counted, ");
    write_comparison(t->on_cpu ? "OpenCL on this CPU" : "the GPU", with_copies, t->cpu_ms, out);
    if (!t->copies_included) {
        text_add(out, "; without them ");
        write_comparison("it", t->served_ms, t->cpu_ms, out);
    }
    text_printf(out, ".\nStart-up (context, compiling and the first run) takes %s ms, and is ",
                figure_text(start_up_ms(t)).string);
    if (with_copies < t->cpu_ms)
        text_printf(out, "repaid after %.0f runs.", totals_break_even(t));
    else
        text_add(out, "never repaid.");
}
