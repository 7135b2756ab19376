/* T4 results, one a line. */
#include "tuner/formats/as_text.h"
#include "tuner/formats/export/single_problem.h"
#include "tuner/formats/import/dialect.h"

/* kerf keeps a trial's median and not its samples, so that is the one run time. */
static void write_result(void *context, const result_row *row, text *line) {
    (void)context;
    const db_trial *trial = row->trial;
    bool ok = trial->status == TRIAL_OK;
    short_text time = ok ? number_text(trial->time_ms) : (short_text){""};
    text_printf(line,
                "\n{\"timestamp\":\"%s\",\"configuration\":", date_text(trial->measured_at).string);
    json_write(line, row->config);
    text_printf(line, ",\"times\":{\"runtimes\":[%s]", time.string);
    write_cost(line, "compilation_time", trial->compile_ms);
    text_printf(line,
                "},\"invalidity\":\"%s\",\"correctness\":%d,\"objectives\":[\"time\"],"
                "\"measurements\":[",
                T4_INVALIDITIES[trial->status], ok);
    if (ok)
        text_printf(line, "{\"name\":\"time\",\"value\":%s,\"unit\":\"ms\"}", time.string);
    text_add(line, "]}");
}

bool export_t4(const export_job *job, kerf_error *err) {
    results one;
    if (!single_problem(job, &one, err))
        return false;
    text head = {0};
    text_add(&head, "{\"schema_version\":\"1.0.0\",\"metadata\":{\"timeunit\":\"milliseconds\",");
    write_kerf_labels(&head, one.problems);
    text_add(&head, "},\n\"results\":[");
    bool ok = export_flush(job, &head, err);
    text_free(&head);
    export_job narrowed = {&one, job->all, job->out};
    ok = ok && export_rows(&narrowed, ",", write_result, NULL, err);
    fputs("\n]}\n", job->out);
    return ok;
}
