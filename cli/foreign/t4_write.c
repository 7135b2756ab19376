/* T4 results, one a line. */
#include "cli/export/fields.h"
#include "cli/foreign/dialect.h"
#include "cli/foreign/single.h"

typedef struct t4_writer {
    const export_job *job;
    text line;
    size_t rows;
} t4_writer;

/* kerf keeps a trial's median and not its samples, so that is the one run time. */
static bool write_result(void *context, const result_row *row) {
    t4_writer *w = context;
    const db_trial *trial = row->trial;
    bool ok = trial->status == TRIAL_OK;
    if (!ok && !w->job->all)
        return false;
    short_text time = ok ? number_text(trial->time_ms) : (short_text){""};
    text_printf(&w->line, "%s\n{\"timestamp\":\"%s\",\"configuration\":", w->rows++ ? "," : "",
                date_text(trial->measured_at).string);
    json_write(&w->line, row->config);
    text_printf(&w->line, ",\"times\":{\"runtimes\":[%s]", time.string);
    write_cost(&w->line, "compilation_time", trial->compile_ms);
    text_printf(&w->line,
                "},\"invalidity\":\"%s\",\"correctness\":%d,\"objectives\":[\"time\"],"
                "\"measurements\":[",
                T4_INVALIDITIES[trial->status], ok);
    if (ok)
        text_printf(&w->line, "{\"name\":\"time\",\"value\":%s,\"unit\":\"ms\"}", time.string);
    text_add(&w->line, "]}");
    export_flush(w->job, &w->line);
    return w->job->all;
}

bool export_t4(const export_job *job, kerf_error *err) {
    const result_problem *owner = single_problem(job, err);
    if (!owner)
        return false;
    t4_writer w = {.job = job};
    text_add(&w.line, "{\"schema_version\":\"1.0.0\",\"metadata\":{\"timeunit\":\"milliseconds\",");
    write_kerf_labels(&w.line, owner);
    text_add(&w.line, "},\n\"results\":[");
    bool ok = results_each_trial(job->found, owner, write_result, &w, err);
    text_add(&w.line, "\n]}\n");
    export_flush(job, &w.line);
    text_free(&w.line);
    return ok;
}
