#include "cli/export/format.h"

#include "base/must.h"

typedef struct row_walk {
    bool all;
    result_visitor *visit;
    void *context;
    size_t rows;
} row_walk;

static bool visit_row(void *context, const result_row *row) {
    row_walk *walk = context;
    if (walk->all || row->trial->status == TRIAL_OK) {
        walk->visit(walk->context, row);
        walk->rows++;
    }
    return walk->all;
}

bool export_each_row(const export_job *job, result_visitor *visit, void *context, kerf_error *err) {
    const results *found = job->found;
    row_walk walk = {job->all, visit, context, 0};
    for (size_t i = 0; i < found->count; i++)
        if ((job->all || !found->problems[i].outranked) &&
            !results_each_trial(found, &found->problems[i], visit_row, &walk, err))
            return false;
    if (found->count > 0 && walk.rows == 0 && args_has(job->given, &FLAG_SET))
        say("no result has what --set asks for; it takes sizes, constants and parameters");
    else if (found->count > 0 && walk.rows == 0 && !job->all)
        say("no trial passed, so there is no winner; --all shows the failures");
    return true;
}

void export_flush(const export_job *job, text *pending) {
    must_succeed(!pending->failed);
    fwrite(text_string(pending), 1, pending->length, job->out);
    text_clear(pending);
}
