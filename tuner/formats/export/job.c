#include "tuner/formats/export/job.h"

typedef struct row_walk {
    const export_job *job;
    const char *separator;
    row_writer *write;
    void *context;
    text line;
    size_t rows;
    bool ok;
    kerf_error *err;
} row_walk;

static bool visit_row(void *context, const result_row *row) {
    row_walk *walk = context;
    if (walk->job->all || row->trial->status == TRIAL_OK) {
        text_add(&walk->line, walk->rows++ ? walk->separator : "");
        walk->write(walk->context, row, &walk->line);
        walk->ok = export_flush(walk->job, &walk->line, walk->err);
    }
    return walk->ok && walk->job->all;
}

bool export_rows(const export_job *job, const char *separator, row_writer *write, void *context,
                 kerf_error *err) {
    const results *found = job->found;
    row_walk walk = {.job = job,
                     .separator = separator,
                     .write = write,
                     .context = context,
                     .ok = true,
                     .err = err};
    bool ok = true;
    for (size_t i = 0; ok && i < found->count; i++)
        if (job->all || !found->problems[i].outranked)
            ok = results_each_trial(found, &found->problems[i], visit_row, &walk, err) && walk.ok;
    text_free(&walk.line);
    if (!ok || found->count == 0 || walk.rows > 0 || found->chosen->left_out_outdated)
        return ok;
    if (found->chosen->filter->setting_count > 0)
        selection_note(
            found->chosen,
            "no result has what `settings` asks for; it takes sizes, constants and parameters");
    else if (!job->all)
        selection_note(found->chosen,
                       "no trial passed, so there is no winner; `all` shows the failures");
    return true;
}

bool export_flush(const export_job *job, text *pending, kerf_error *err) {
    if (pending->failed)
        return fail_memory(err);
    fwrite(text_string(pending), 1, pending->length, job->out);
    text_clear(pending);
    return true;
}
