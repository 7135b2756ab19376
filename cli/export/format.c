#include "cli/export/format.h"

#include "base/must.h"

typedef struct row_walk {
    const export_job *job;
    const char *separator;
    row_writer *write;
    void *context;
    text line;
    size_t rows;
} row_walk;

static bool visit_row(void *context, const result_row *row) {
    row_walk *walk = context;
    if (walk->job->all || row->trial->status == TRIAL_OK) {
        text_add(&walk->line, walk->rows++ ? walk->separator : "");
        walk->write(walk->context, row, &walk->line);
        export_flush(walk->job, &walk->line);
    }
    return walk->job->all;
}

bool export_rows(const export_job *job, const char *separator, row_writer *write, void *context,
                 kerf_error *err) {
    const results *found = job->found;
    row_walk walk = {.job = job, .separator = separator, .write = write, .context = context};
    bool ok = true;
    for (size_t i = 0; ok && i < found->count; i++)
        if (job->all || !found->problems[i].outranked)
            ok = results_each_trial(found, &found->problems[i], visit_row, &walk, err);
    text_free(&walk.line);
    if (!ok || found->count == 0 || walk.rows > 0)
        return ok;
    if (args_has(job->given, &FLAG_SET))
        say("no result has what --set asks for; it takes sizes, constants and parameters");
    else if (!job->all)
        say("no trial passed, so there is no winner; --all shows the failures");
    return true;
}

void export_flush(const export_job *job, text *pending) {
    must_succeed(!pending->failed);
    fwrite(text_string(pending), 1, pending->length, job->out);
    text_clear(pending);
}
